"""Guess how the paper's design was resized and recoloured, from a table that does not say."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count, permutations
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.design import COLOR_COUNT, PAPER, PHASES, Color, Design
from lvoc.task.schedule import stimuli
from lvoc.task.table import coded

# A rewarded stimulus with its rule: phase, word, ink, and whether colour naming pays.
_SHAPE = (len(PHASES), COLOR_COUNT, COLOR_COUNT, 2)
MOST_CASTS_TRIED = 64
ADVICE = "give the study, if its design is not the paper's"


def guessed_design(
    trials: pd.DataFrame, timings: Mapping[str, int], base: Design | None = None
) -> Design:
    """`base` (the paper's, with the table's colours, by default) adjusted to the rows."""
    _refuse_other_designs(trials)
    values: dict[str, Any] = dict(timings)
    if len(trials):
        groups = sorted(map(int, trials["group"].unique()))
        values |= {"groups": groups, **_phases_shown(trials, groups), **_stakes_shown(trials)}
    if len(trials) and "rewarded_task" in trials:
        values["colors"] = colors = _colors_shown(trials) if base is None else base.colors
        values |= _roles_shown(trials, [color.name for color in colors])
    try:
        return (base or PAPER).changed(**values)
    except InputError as error:
        raise InputError(f"the trials fit no design of this experiment: {error}") from None


def _refuse_other_designs(trials: pd.DataFrame) -> None:
    if own := [phase for phase in trials["phase"].dropna().unique() if phase not in PHASES]:
        raise InputError(f"the paper's design has no phase {own[0]}; {ADVICE}")
    if "payable" in trials and (trials["payable"] == 0).any():
        raise InputError(f"some trials are not payable, as all of the paper's are; {ADVICE}")


def _stakes_shown(trials: pd.DataFrame) -> dict[str, int]:
    if "stake" not in trials:
        return {}
    stakes = trials.groupby("phase", observed=True)["stake"].max()
    return {
        "transfer_stake" if phase == "transfer" else "mapping_stake": int(stake)
        for phase, stake in stakes.items()
        if phase != "training" and stake > 0
    }


def _phases_shown(trials: pd.DataFrame, groups: list[int]) -> dict[str, Any]:
    """The phases with their counts, from as much of them as anybody played."""
    numbers = trials[["phase", "phase_trial"]].assign(
        before=trials["trial"] - trials["phase_trial"]
    )
    most = numbers.groupby("phase", observed=True).max().drop("training", errors="ignore")
    mapping = [phase for phase in ("mapping_color", "mapping_word") if phase in most.index]
    before = int(np.max(most["before"].to_numpy(), initial=0))
    if "transfer" in most.index:
        played = int(most.loc["transfer", "phase_trial"])
        if before and not mapping:  # the mapping phases ran, but their rows were left out
            mapping = ["mapping_color", "mapping_word"][: 1 + (before % 32 == 0)]
        length = before / len(mapping) if before else PAPER.mapping_trials
    else:  # nobody got that far, so what was to come is taken to be the paper's
        played = PAPER.transfer_trials
        if before or mapping != ["mapping_word"]:
            mapping = ["mapping_color", "mapping_word"]
        length = before or np.max(most["phase_trial"].to_numpy(), initial=PAPER.mapping_trials)

    def possible(length: int) -> bool:
        return length % 10 == 0 and not any(length * group % 200 for group in groups)

    nobody_finished = "run_state" in trials and not (trials["run_state"] == "finished").any()
    if nobody_finished or not possible(played):
        played = next(filter(possible, count(max(played, PAPER.transfer_trials))))
    return {
        "phases": ("training", *mapping, "transfer"),
        "mapping_trials": 16 * ceil(length / 16),
        "transfer_trials": played,
    }


def _colors_shown(trials: pd.DataFrame) -> list[Color]:
    """The paper's colours, with any others in the places of those that do not appear."""
    seen = {
        name for column in ("word", "ink", "response") for name in trials[column].dropna().unique()
    }
    if len(seen) > COLOR_COUNT:
        raise InputError(
            f"the trials have {len(seen)} colours, not eight: {', '.join(sorted(seen)[:12])}"
        )
    new = sorted(seen - set(PAPER.color_names), reverse=True)
    names = [name if name in seen or not new else new.pop() for name in PAPER.color_names]
    return [
        Color.parse({"name": name, "word": name.upper(), "ink": color.ink})
        for name, color in zip(names, PAPER.colors, strict=True)
    ]


def _roles_shown(trials: pd.DataFrame, names: Sequence[str]) -> dict[str, Any]:
    """The settings `roles` and `counterbalance` that best explain which task paid."""
    rewarded = (trials["phase"] != "training").to_numpy()
    who = pd.factorize(trials["participant"])[0][rewarded]
    parts = (
        coded(trials["phase"], PHASES),
        coded(trials["word"], names),
        coded(trials["ink"], names),
        (trials["rewarded_task"] == "cn").to_numpy(np.int8),
    )
    met = np.zeros((who.max(initial=0) + 1, np.prod(_SHAPE)), bool)
    met[who, np.ravel_multi_index([part[rewarded] for part in parts], _SHAPE, mode="clip")] = True

    cast, rotates = _best_cast(met)
    a, b, c, d, e, f, g, h = (names[code] for code in cast)
    roles = {"both": a, "ink_only": b, "word_only": c, "neither": d}
    return {
        "roles": roles | {"paid_controls": (e, f), "unpaid_controls": (g, h)},
        "counterbalance": rotates,
    }


def _best_cast(met: NDArray[np.bool_]) -> tuple[NDArray[np.intp], bool]:
    """The colours in the order of their roles, and whether they rotate between participants.

    `met` marks each participant's stimuli. The fewest misfits win, so that a reader can point
    to the odd row; ties go to the paper's cast (0 to 7), and to no rotation.
    """
    anybody = np.asarray(met.any(axis=0))
    shown = met[:, anybody].astype(np.float32)

    def best_of(casts: NDArray[np.intp]) -> tuple[float, bool, int]:
        scores = []
        for place, cast in enumerate(casts):
            turns = np.array([np.roll(cast, -turn) for turn in range(COLOR_COUNT)])
            misfits = shown @ ~_allowed(turns, anybody).T
            scores += [(misfits[:, 0].sum(), False, place), (misfits.min(1).sum(), True, place)]
        return min(scores)

    casts = np.arange(COLOR_COUNT)[None]
    misfits, rotates, place = best_of(casts)
    if misfits:
        every = np.array(list(permutations(range(COLOR_COUNT))))
        fits_fullest = _allowed(every, met[met.sum(axis=1).argmax()]).sum(axis=1)
        fits_all = _allowed(every, anybody).sum(axis=1)
        casts = np.vstack([casts, every[np.lexsort((-fits_all, -fits_fullest))[:MOST_CASTS_TRIED]]])
        misfits, rotates, place = best_of(casts)
    return casts[place], rotates


def _allowed(casts: NDArray[np.intp], met: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each cast, whether each stimulus that was met belongs to the design with its rule."""
    phase, word, ink, cn_pays = np.unravel_index(np.flatnonzero(met), _SHAPE)
    role = np.argsort(casts, axis=1).astype(np.int8)
    return _paper_rules()[phase, role[:, word], role[:, ink], cn_pays]


@cache
def _paper_rules() -> NDArray[np.bool_]:
    """The paper's colours stand in the order of their roles, so its rules hold for any cast."""
    every = stimuli(PAPER)
    rewarded = every.take(np.flatnonzero(every.phase))
    rules = np.zeros(_SHAPE, bool)
    rules[rewarded.phase, rewarded.word, rewarded.ink, rewarded.cn_pays] = True
    return rules
