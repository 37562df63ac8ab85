"""What the report tests, declared once, for the analysis and for power alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lvoc.errors import InputError
from lvoc.reports.key_history import PULLS
from lvoc.task.design import Design
from lvoc.task.outcomes import pooled_types, type_name
from lvoc.task.plan import Contrast, Plan, Selection


class Spec(NamedTuple):
    """A test of `trials` `against` others, of a `slope`, or of how the two's slopes differ."""

    label: str
    trials: Selection
    against: Selection | None = None
    slope: str | None = None
    covariates: tuple[str, ...] = ()
    random_slopes: bool = True  # for whatever is tested within a person
    by_participant: bool = False  # a t test on a number per participant
    direction: int = 1  # the sign that is predicted
    outcome: str | None = None  # if it is not the caller's to choose

    @property
    def types(self) -> list[str]:
        sides = (self.trials, self.against or {})
        return [str(name) for side in sides for name in side.get("trial_type", ())]

    @property
    def adjusts_for_keys(self) -> bool:
        return PULLS[0] in self.covariates

    @property
    def names_a_block(self) -> bool:
        return "phase" in self.trials or "phase" in (self.against or {})

    def suits(self, design: Design) -> bool:
        """Whether the design has the trial types."""
        tested = {*design.tested_types, *pooled_types(design.tested_types)}
        return self.names_a_block or set(self.types) <= tested

    def adjusted(self) -> "Spec":
        label = f"{self.label}, adjusted for key history"
        return self._replace(label=label, covariates=(*self.covariates, *PULLS))

    def on_means(self) -> "Spec":
        label = f"{self.label}, participants' means"
        return self._replace(label=label, covariates=(), by_participant=True)


def _of(trial_type: str) -> Selection:
    return {"trial_type": (trial_type,)}


def _slope(trial_type: str, direction: int = 1) -> Spec:
    return Spec(type_name(trial_type), _of(trial_type), slope="level", direction=direction)


_MALTRANSFER = Spec("BOTH against WR CONTROL", _of("both"), _of("wr_control"), None, ("level",))
_SHARED = Spec("NEITHER against BOTH", _of("neither"), _of("both"), None, ("level",), direction=-1)
_INTERACTION = Spec("BOTH against WR CONTROL × frequency", _of("both"), _of("wr_control"), "level")

PAPER_TESTS = {
    "all_transfer": Spec("All transfer trials", {}, slope="level"),
    "reward_rate": Spec(
        "Reward rate", {}, slope="level", by_participant=True, direction=-1, outcome="reward_rate"
    ),
    "both": _slope("both"),
    "neither": _slope("neither"),
    "either": _slope("either", -1),
    "wr_control": _slope("wr_control"),
    "cn_control": _slope("cn_control"),
    "both_learning": Spec(
        "BOTH, per trial seen", _of("both"), None, "seen", ("level",), direction=-1
    ),
    "both_vs_wr_control": _MALTRANSFER._replace(random_slopes=False),
    "neither_vs_both": _SHARED._replace(random_slopes=False),
}
FURTHER_TESTS = {
    "interaction": _INTERACTION,
    "both_vs_wr_control_slopes": _MALTRANSFER._replace(
        label="BOTH against WR CONTROL, random slopes"
    ),
    "neither_vs_both_slopes": _SHARED._replace(label="NEITHER against BOTH, random slopes"),
    # These hold their level with few participants, and survive a cell without errors.
    "both_means": _slope("both").on_means(),
    "both_vs_wr_control_means": _MALTRANSFER.on_means(),
    "interaction_means": _INTERACTION.on_means(),
}
KEY_TESTS = {
    "both_vs_wr_control_adjusted": _MALTRANSFER.adjusted(),
    "interaction_adjusted": _INTERACTION.adjusted(),
}
TESTS = PAPER_TESTS | FURTHER_TESTS | KEY_TESTS
# Without a random slope, a contrast is significant far too often when people differ.
DEFAULT_TESTS = tuple(name for name, spec in TESTS.items() if spec.random_slopes)


def planned_tests(plan: Plan) -> dict[str, Spec]:
    """The plan's contrasts. One that has the name of a built-in test is `planned_NAME`."""
    return {
        "planned_" * (contrast.name in TESTS) + contrast.name: _planned(contrast)
        for contrast in plan.contrasts
    }


def _planned(contrast: Contrast) -> Spec:
    return Spec(
        contrast.name,
        contrast.trials,
        contrast.against or None,
        contrast.slope,
        direction=1 if contrast.expect == "higher" else -1,
        outcome="error" if contrast.outcome == "error" else "analysed_rt_ms",
    )


def chosen_tests(names: Iterable[str], known: Mapping[str, Spec]) -> dict[str, Spec]:
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no test {unknown[0]!r}; there are {', '.join(known)}")
    return {name: known[name] for name in names}


def described(selection: Selection) -> str:
    """Chosen trials in words, such as "BOTH trials with stake 20"."""
    types = " or ".join(type_name(str(name)) for name in selection.get("trial_type", ()))
    others = " and ".join(
        f"{column.replace('_', ' ')} {' or '.join(map(str, values))}"
        for column, values in selection.items()
        if column != "trial_type"
    )
    return f"{types} trials".strip() + (f" with {others}" if others else "")
