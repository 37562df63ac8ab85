"""Which design a trial table follows: the one given, the one it carries, or the one it shows."""

from functools import lru_cache
from itertools import count
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.task.columns import TIMING
from lvoc.task.design import PAPER, Design
from lvoc.task.table_colors import colors_shown, roles_shown


def with_design(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The table with a design that travels with it, through selections and Parquet files."""
    carrying = trials.copy(deep=False)
    carrying.attrs["design"] = design.model_dump_json()
    return carrying


def with_timings(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The table with timing columns, unless the timings are the paper's.

    Columns survive a merge or a CSV file, which lose the design that travels with the table.
    """
    timings = {column.name: getattr(design, column.name) for column in TIMING}
    if all(value == getattr(PAPER, name) for name, value in timings.items()):
        return trials
    return trials.assign(**timings)


def check_design(design: object) -> None:
    if design is not None and not isinstance(design, Design):
        raise InputError(
            f"design must be a lvoc.Design, such as lvoc.Design(deadline_ms=2000), not {design!r}"
        )


def design_of(trials: pd.DataFrame, design: Design | None = None) -> Design:
    """`design`, else the table's own, else the paper's adjusted to what the rows show.

    Timing columns that contradict the design are refused: the deadline is part of every
    likelihood, and feedback and blank are part of the reward rate.
    """
    check_design(design)
    design = design or carried_design(trials)
    if design is None:
        return design_shown(trials)
    for name, value in timings_of(trials).items():
        if value != getattr(design, name):
            raise InputError(
                f"the trials ran with {name} = {value}, but the design says "
                f"{getattr(design, name)}; give the study that they came from, or none"
            )
    return design


def carried_design(trials: pd.DataFrame) -> Design | None:
    """The design in the table's attributes, or else in its design column."""
    if "design" in trials.attrs:
        return _parsed(trials.attrs["design"])
    written = trials["design"].dropna().unique() if "design" in trials else ()
    designs = {_parsed(text) for text in written if str(text).startswith("{")}
    if len(designs) > 1:
        raise InputError(f"the trials mix {len(designs)} designs; take one study at a time")
    return next(iter(designs), None)


@lru_cache(maxsize=16)
def _parsed(text: str) -> Design:
    try:
        return Design.model_validate_json(text)
    except ValueError as error:
        raise InputError(f"the design stored with the trials is not valid: {error}") from None


def timings_of(trials: pd.DataFrame) -> dict[str, int]:
    """The settings that the table's timing columns hold; an empty cell is the paper's."""
    timings = {}
    for name in (column.name for column in TIMING if column.name in trials):
        least, most = trials[name].min(), trials[name].max()
        if pd.isna(least):
            continue
        if trials[name].hasnans:
            least, most = min(least, getattr(PAPER, name)), max(most, getattr(PAPER, name))
        if least != most:
            raise InputError(
                f"the trials mix studies with different timings ({name} is {least:g} and "
                f"{most:g}); take one study at a time"
            )
        timings[name] = int(least)
    return timings


def design_shown(trials: pd.DataFrame, base: Design | None = None) -> Design:
    """`base` (the paper's, with the table's colours, by default) adjusted to the rows."""
    values: dict[str, Any] = dict(timings_of(trials))
    if len(trials):
        groups = sorted(map(int, trials["group"].unique()))
        values |= {"groups": groups, **_phases_shown(trials, groups), **_stakes_shown(trials)}
    if len(trials) and "rewarded_task" in trials:
        values["colors"] = colors = colors_shown(trials) if base is None else base.colors
        values |= roles_shown(trials, [color.name for color in colors])
    try:
        return (base or PAPER).changed(**values)
    except InputError as error:
        raise InputError(f"the trials fit no design of this experiment: {error}") from None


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
