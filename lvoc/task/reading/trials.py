"""From a file's cells to the trial table, checking each row on the way."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.columns import COLUMNS, CORE, EXPORT, KINDS, SIMULATION, TIMING
from lvoc.task.design import PAPER, Design
from lvoc.task.guessed_design import ADVICE, guessed_design
from lvoc.task.inclusion import EXCLUDED
from lvoc.task.quality import SECONDS_BELOW
from lvoc.task.reading import identities, stimuli
from lvoc.task.reading.cells import Cells
from lvoc.task.reading.files import cells_of_file, cells_of_frame, mistakes_in
from lvoc.task.reading.layouts import TRIALS
from lvoc.task.schedule import TRAINING
from lvoc.task.scoring import NONE
from lvoc.task.table import named, trial_table
from lvoc.task.table_design import (
    GUESSED,
    carried_design,
    check_design,
    design_of,
    timings_of,
    with_design,
    with_timings,
)

TrialSource: TypeAlias = pd.DataFrame | Path | str

MOST_TRIALS = 10_000
DEADLINE_SLACK_MS = 100  # software sees the deadline a frame or two early or late


def read_trials(source: TrialSource, design: Design | None = None) -> pd.DataFrame:
    """The trial table of a CSV, TSV, xlsx, Parquet or Psych-DS zip file, or of a DataFrame.

    Only `participant`, `group`, `trial`, `word`, `ink`, `response` and `rt_ms` are needed; the
    design supplies the rest and travels with the result. Rows come back ordered by participant
    and trial. A mistake raises an `InputError` with its row, counted as a spreadsheet does.
    """
    if isinstance(source, pd.DataFrame):
        return _scored(cells_of_frame(source, TRIALS), design)
    if not isinstance(source, str | PathLike):
        raise InputError(f"trials are a DataFrame or a file's path, not a {type(source).__name__}")
    with mistakes_in(path := Path(source)):
        return _scored(cells_of_file(path, TRIALS), design)


def as_trial_table(source: TrialSource, design: Design | None = None) -> pd.DataFrame:
    """A table that lvoc made, as it is; anything else, read and checked.

    A DataFrame's rows keep their order.
    """
    if not isinstance(source, pd.DataFrame):
        return read_trials(source, design)
    if source.empty:
        raise InputError("there are no trials")
    types = dict(zip(source.columns, source.dtypes.tolist(), strict=True))
    if "design" in source.attrs and all(str(types.get(c.name)) == c.dtype for c in CORE):
        return source
    return _scored(cells_of_frame(source, TRIALS), design, sort=False)


def _scored(cells: Cells, given: Design | None, *, sort: bool = True) -> pd.DataFrame:
    extras = _extra_columns(cells)
    stated = _stated_design(cells, extras, given)
    trial, group = cells.whole("trial", 1, MOST_TRIALS), identities.groups(cells, stated)
    phase = None
    if "phase" in cells:
        phases = (stated or PAPER).phase_names
        phase = cells.codes("phase", phases, required=True, advice="" if stated else ADVICE)
        training = phase == TRAINING
    else:
        training = cells.names("word").isin(stimuli.NO_WORD)  # XXXXX, and not merely empty
    slot = trial + MOST_TRIALS * ~training
    who = identities.participants(cells, slot)
    identities.refuse_two_values(cells, who, "group", group)
    order = identities.playing_order(cells, who, slot)
    kind = np.full(len(trial), KINDS.index("imported"), np.int8)
    if "kind" in cells:
        kind = cells.codes("kind", KINDS, required=True)
        identities.refuse_two_values(cells, who, "kind", kind)

    # The stimuli must fit `rules`, which are the file's own where it spells out the paper's kind.
    rules = stated
    spelled_out = phase is not None and "rewarded_task" in cells
    if rules is None or (given and spelled_out and not given.blocks):
        known = pd.DataFrame({"participant": who, "group": group, "trial": trial, **extras})
        rules = _guessed(cells, known, phase, stated)
    design = stated or rules
    if phase is None:
        phase = stimuli.phases_by_number(cells, trial, training, design)
    shown = stimuli.in_design(cells, who, group, phase, rules)
    response = stimuli.color_codes(cells, "response", design)
    stimuli.refuse_wrong_groups(cells, who, group, shown, rules)
    table = trial_table(
        design,
        participant=who,
        kind=named(kind, KINDS),
        group=group,
        trial=trial,
        phase_trial=_phase_trials(cells, who, trial, phase, rules),
        shown=shown,
        response=response,
        rt_ms=_response_times(cells, who, response, phase, design),
    ).assign(**extras)
    if sort and (np.diff(order) != 1).any():
        table = table.take(order).reset_index(drop=True)
    table.attrs = dict(cells.carried)
    if given:
        table.attrs.pop(GUESSED, None)
    elif stated is None:
        table.attrs[GUESSED] = "yes"
    return with_design(with_timings(table, design), design)


def _stated_design(cells: Cells, extras: pd.DataFrame, given: Design | None) -> Design | None:
    """The design that was given, or else the one that came with the file."""
    check_design(given)
    written = pd.DataFrame({"design": cells.text("design")} if "design" in cells else {})
    written.attrs = dict(cells.carried)
    design = given or carried_design(written)
    if "payable" in cells and not (design and design.probabilistic):
        cells.refuse(
            cells.names("payable").isin(["0", "0.0", "false"]),
            lambda at: f"payable is 0, but in this design the right answer always pays; {ADVICE}",
        )
    return design and design_of(extras, design)


def _guessed(
    cells: Cells, known: pd.DataFrame, phase: NDArray[np.int8] | None, base: Design | None
) -> Design:
    timings = timings_of(known)
    if phase is None:
        return PAPER.changed(groups=np.unique(known["group"]).tolist(), **timings)
    outline = known.assign(
        phase=named(phase, PAPER.phase_names),
        phase_trial=_phase_trials(
            cells, known["participant"].array, known["trial"].to_numpy(), phase, PAPER
        ),
    )
    if "stake" in cells:
        outline["stake"] = cells.whole("stake", 0, 100, np.nan_to_num(cells.numbers("stake")))
    if "rewarded_task" in cells:
        outline["rewarded_task"] = cells.names("rewarded_task")
        names = base.color_names if base else stimuli.commonest_colors(cells)
        for part in ("word", "ink", "response"):
            outline[part] = (
                named(stimuli.color_codes(cells, part, base), names)
                if base
                else cells.names(part).set_categories(names)
            )
    return guessed_design(outline, timings, base)


def _phase_trials(
    cells: Cells,
    who: pd.Categorical,
    trial: NDArray[np.int64],
    phase: NDArray[np.int8],
    design: Design,
) -> NDArray[np.int64]:
    if "phase_trial" in cells:
        return cells.whole("phase_trial", 1, MOST_TRIALS)
    if "phase" in cells:
        alike = [phase, who.codes] if len(design.orders) > 1 else phase
        before = pd.Series(trial).groupby(alike).transform("min").to_numpy() - 1
    else:
        starts, so_far = np.zeros(len(design.phase_names), np.int64), 0
        for block in design.played_blocks:
            starts[design.phase_names.index(block.name)] = so_far
            so_far += block.trials
        before = starts[phase]
    return np.where(phase == TRAINING, trial, trial - before)


def _response_times(
    cells: Cells,
    who: pd.Categorical,
    response: NDArray[np.int8],
    phase: NDArray[np.int8],
    design: Design,
) -> NDArray[np.float64]:
    rt_ms, pressed, deadline = cells.numbers("rt_ms"), response != NONE, design.deadline_ms

    def refuse(wrong: NDArray[np.bool_], why: str) -> None:
        cells.refuse(wrong, lambda at: f"rt_ms is {cells.cell('rt_ms', at)}, {why}")

    refuse(pressed & np.isnan(rt_ms), "but there is a response")
    refuse(pressed & (rt_ms < 0), "which is negative")
    if "run_state" not in cells:  # the server's own times are milliseconds, however odd
        times = pd.Series(np.where(pressed, rt_ms, np.nan))
        median = (
            times.groupby(who.codes.astype(np.int64) * len(design.phase_names) + phase)
            .transform("median")
            .to_numpy()
        )
        cells.refuse(
            pressed & (median < SECONDS_BELOW),
            lambda at: (
                f"rt_ms is {cells.cell('rt_ms', at)}, and participant {who[at]}'s median is "
                f"{median[at]:.3g} in {design.phase_names[phase[at]]}, so these are seconds; "
                "multiply them by 1000"
            ),
        )
    refuse(
        pressed & (phase != TRAINING) & (rt_ms > deadline + DEADLINE_SLACK_MS),
        f"past the deadline of {deadline} ms; give the study, if its deadline was longer",
    )
    refuse(
        ~pressed & (rt_ms > 0) & (rt_ms < deadline - DEADLINE_SLACK_MS),
        f"but response is empty, which means a time-out at {deadline} ms",
    )
    return rt_ms


def _extra_columns(cells: Cells) -> pd.DataFrame:
    """The further columns of an export or a simulation, with their declared types."""
    extras = {}
    for name in (column.name for column in (*SIMULATION, *TIMING, *EXPORT) if column.name in cells):
        try:
            extras[name] = _typed(cells, name)
        except InputError as error:
            raise InputError(f"{error}. Rename the column if it means something else") from None
    return pd.DataFrame(extras, pd.RangeIndex(len(cells.rows)), copy=False)


def _typed(cells: Cells, name: str) -> object:
    dtype = COLUMNS[name].dtype
    if name == "exclusion":
        values = (*EXCLUDED, "restored")
        return named(cells.codes(name, values, required=False), values)
    if dtype == "category":
        return cells.text(name, missing={"", "na"})
    if dtype == "str":
        return cells.table[name].cast("string").to_pandas().astype("str")
    numbers = cells.numbers(name)
    if dtype == "float64":
        return numbers
    empty = np.isnan(numbers)
    whole = cells.whole(name, 0, 10**9, np.nan_to_num(numbers))
    return pd.arrays.IntegerArray(whole, empty) if empty.any() else whole
