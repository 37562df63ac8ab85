"""The models that the reproduction compares, and the values to which each was calibrated."""

import json
from pathlib import Path
from typing import NamedTuple

from lvoc.fitting.calibration import calibrate
from lvoc.fitting.simulation_search import Values
from lvoc.models import resolve
from lvoc.models.seeds import seed_sequence, stream
from lvoc.progress import Progress

STORED = Path(__file__).with_name("calibrations.json")

DIFFUSION = ("threshold", "drift_controlled", "drift_automatic")
CONTROL = ("prior_mean", "prior_sd", *DIFFUSION)
NO_CONTROL = ("threshold", "drift")
ASSOCIATIONS = ("association_weight", "association_rate")
HABIT = ("habit_weight", "habit_rate")
KEY_VALUES = ("key_weight", "key_rate")
DISCOURAGEMENT = ("discouragement", "discouragement_rate")
HYBRID = (*CONTROL, *ASSOCIATIONS, *HABIT)


class Candidate(NamedTuple):
    title: str
    model: str
    free: tuple[str, ...]  # with none, the model has the paper's own values
    explorations: int = 1
    parent: str = ""  # whose values a search also starts from; otherwise the model's defaults
    left_out: tuple[str, ...] = ()

    @property
    def held(self) -> Values:
        """A mechanism that is not free is switched off."""
        model = resolve(self.model)
        if not self.free:
            published = model.values(1, preset="published")
            return {name: float(published[name][0]) for name in model.fitted}
        known = {parameter.name for parameter in model.parameters} - set(self.free)
        gains = (each[0] for each in (ASSOCIATIONS, HABIT, KEY_VALUES, DISCOURAGEMENT))
        return {name: 0.0 for name in gains if name in known}


def _whole(model: str, free: tuple[str, ...], explorations: int = 1) -> Candidate:
    return Candidate(resolve(model).title, model, free, explorations)


MAIN = {
    "hybrid": _whole("hybrid", HYBRID, 2),
    "lvoc": _whole("lvoc", CONTROL, 2),
    "keys": _whole("keys", (*NO_CONTROL, *ASSOCIATIONS, *HABIT, *KEY_VALUES, *DISCOURAGEMENT), 2),
}
MECHANISMS = {
    "no_control": Candidate(
        "Without learning of control", "keys", (*NO_CONTROL, *ASSOCIATIONS, *HABIT)
    ),
    "no_associations": Candidate("Without associations", "hybrid", (*CONTROL, *HABIT), 1, "lvoc"),
    "no_habit": Candidate("Without habit", "hybrid", (*CONTROL, *ASSOCIATIONS)),
    "pairs": Candidate(
        "With weights for ink-word pairs", "hybrid", (*HYBRID, "pair_prior_sd"), 0, "hybrid"
    ),
    "key_values": Candidate("With key values", "hybrid", (*HYBRID, *KEY_VALUES), 0, "hybrid"),
    "discouragement": Candidate(
        "With discouragement", "hybrid", (*HYBRID, *DISCOURAGEMENT), 0, "hybrid"
    ),
}
PAPERS = {
    "published": Candidate("LVOC with the paper's values", "lvoc", ()),
    "global_published": Candidate("Global variant with the paper's values", "lvoc-global", ()),
    "global": Candidate("Global variant", "lvoc-global", (*CONTROL, "global_prior_sd"), 1, "lvoc"),
    "wsls": _whole("wsls", DIFFUSION),
    "sr": _whole("sr", ("learning_rate", "inverse_temperature")),
}
# Results about one type of trial overlap, so they are left out together.
FOLDS = {
    "BOTH": ("both", "both_learning", "both_0_to_20", "both_20_to_50"),
    "NEITHER": ("neither", "neither_vs_both", "neither_0_to_20", "neither_20_to_50"),
    "WR CONTROL": ("wr_control", "both_vs_wr_control", "wr_control_0_to_20", "wr_control_20_to_50"),
    "EITHER and CN CONTROL": ("either", "cn_control", "either_20_to_50", "cn_control_0_to_20"),
    "All trials": ("all_transfer", "reward_rate", "threshold_0_to_20", "threshold_20_to_50"),
}
LEFT_OUT = {
    f"{name} without {fold}": main._replace(explorations=0, parent=name, left_out=results)
    for name, main in MAIN.items()
    for fold, results in FOLDS.items()
}
CANDIDATES = MAIN | MECHANISMS | PAPERS | LEFT_OUT


def stored_values() -> dict[str, Values]:
    values: dict[str, Values] = json.loads(STORED.read_text("utf-8"))
    return values


def calibrated_values(
    name: str, earlier: dict[str, Values], seed: int, workers: int | None, progress: Progress
) -> Values:
    """One candidate's free parameters, to three digits. `earlier` has those of its parent."""
    candidate = CANDIDATES[name]
    if not candidate.free:
        return {}
    defaults = resolve(candidate.model).values()
    start = {key: float(defaults[key][0]) for key in candidate.free}
    found = calibrate(
        candidate.model,
        candidate.free,
        candidate.held,
        stream(seed_sequence(seed), name, "search"),
        starts=[start | earlier.get(candidate.parent, {})],
        explorations=candidate.explorations,
        left_out=candidate.left_out,
        workers=workers,
        progress=lambda stage, *count: progress(f"{stage} ({name})", *count),
    )
    return {key: float(f"{value:.3g}") for key, value in found.items()}
