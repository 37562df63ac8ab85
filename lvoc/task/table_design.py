"""Which design a trial table follows: the one given, the one it carries, or the one it shows."""

from functools import lru_cache

import pandas as pd
from pydantic import ValidationError

from lvoc.errors import InputError
from lvoc.settings import mistakes
from lvoc.task.columns import TIMING
from lvoc.task.design import PAPER, Design
from lvoc.task.guessed_design import guessed_design

GUESSED = "design_guessed"  # among a table's attributes


def with_design(trials: pd.DataFrame, design: Design) -> pd.DataFrame:
    """The table with a design that travels with it, through selections and Parquet files."""
    carrying = trials.copy(deep=False)
    carrying.attrs["design"] = design.model_dump_json()
    return carrying


def design_is_guessed(trials: pd.DataFrame) -> bool:
    """If so, what no trial shows, such as the rules of the training, is merely the paper's."""
    return GUESSED in trials.attrs or carried_design(trials) is None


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
    carried = carried_design(trials)
    if design and carried:
        _refuse_other_blocks(carried, design)
    design = design or carried
    if design is None:
        return guessed_design(trials, timings_of(trials))
    for name, value in timings_of(trials).items():
        if value != getattr(design, name):
            raise InputError(
                f"the trials ran with {name} = {value}, but the design says "
                f"{getattr(design, name)}; give the study that they came from, or none"
            )
    return design


def _refuse_other_blocks(carried: Design, given: Design) -> None:
    """Read with other blocks, cues or chances, the trials would be scored wrongly in silence."""
    for what, of in {
        "blocks": "phase_names",
        "cues": "cues",
        "chance of pay": "probabilistic",
    }.items():
        if getattr(carried, of) != getattr(given, of):
            raise InputError(
                f"the trials' own design and the one given differ in their {what}; "
                "give the study that they came from, or none"
            )


def carried_design(trials: pd.DataFrame) -> Design | None:
    """The design in the table's attributes, or else in its design column."""
    if "design" in trials.attrs:
        return _parsed(trials.attrs["design"])
    if "design" not in trials:
        return None
    written = trials["design"].dropna().unique()
    if not len(written) and trials["design"].dtype == "category":  # its rows were filtered out
        written = trials["design"].cat.categories
    # Other software may have a column of this name, with "within" or the like.
    designs = {_parsed(text) for text in written if str(text).startswith("{")}
    if len(designs) > 1:
        raise InputError(f"the trials mix {len(designs)} designs; take one study at a time")
    return next(iter(designs), None)


@lru_cache(maxsize=16)
def _parsed(text: str) -> Design:
    try:
        return Design.model_validate_json(text)
    except ValidationError as error:
        why = ": ".join(filter(None, mistakes(error)[0]))
        raise InputError(f"the design stored with the trials is not valid: {why}") from None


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
