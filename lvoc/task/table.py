"""Build the trial table from codes, for the simulator, the server and the importer alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from lvoc.errors import InputError
from lvoc.task.columns import KINDS, columns_for
from lvoc.task.cues import CUE_FIELDS
from lvoc.task.design import Design
from lvoc.task.schedule import PLAIN, TRAINING, Schedule, plain_fields, varying_fields
from lvoc.task.scoring import CHOICES, CN, NONE, OTHER, WR, choice_of, points_for


def trial_table(
    design: Design,
    *,
    participant: pd.Categorical,
    kind: pd.Categorical,
    group: ArrayLike,
    trial: ArrayLike,
    phase_trial: ArrayLike,
    shown: Schedule,
    response: NDArray[np.integer],
    rt_ms: ArrayLike,
) -> pd.DataFrame:
    """Score flat arrays, an item per trial, into the core columns and the design's own.

    A time-out has the response `NONE`. Callers add their own columns to the result.
    """
    colors = design.color_names
    choice = choice_of(shown.word, shown.ink, response)
    rewarded = shown.phase != TRAINING
    task = np.where(rewarded, np.where(shown.cn_pays, CN, WR), NONE)
    points = points_for(shown.word, shown.ink, shown.cn_pays, shown.stake, response, shown.payable)
    return pd.DataFrame(
        {
            "participant": participant,
            "kind": kind.set_categories(KINDS),
            "group": np.asarray(group, np.int64),
            "phase": named(shown.phase, design.phase_names),
            "trial": np.asarray(trial, np.int64),
            "phase_trial": np.asarray(phase_trial, np.int64),
            "trial_type": named(shown.trial_type, design.trial_types),
            "word": named(shown.word, colors),
            "ink": named(shown.ink, colors),
            "rewarded_task": named(task, CHOICES[:OTHER]),
            "stake": shown.stake.astype(np.int64),
            "response": named(response, colors),
            "rt_ms": np.where(response == NONE, np.nan, rt_ms),
            "choice": named(choice, CHOICES),
            "points": points.astype(np.int64),
            "goal_consistent": pd.arrays.IntegerArray(
                (choice == task).astype(np.int64), ~rewarded | (choice >= OTHER)
            ),
            **_designed_columns(design, shown, np.asarray(group), np.asarray(phase_trial)),
        },
        copy=False,
    )


def _designed_columns(
    design: Design, shown: Schedule, group: NDArray[np.integer], phase_trial: NDArray[np.integer]
) -> dict[str, Any]:
    columns: dict[str, Any] = {
        cue.name: named(getattr(shown, field), cue.levels)
        for cue, field in zip(design.cues, CUE_FIELDS, strict=False)
    }
    for name in (column.name for column in columns_for(design)):
        if name in Schedule._fields:
            columns[name] = getattr(shown, name).astype(np.int64)
        elif name == "level":
            levels = [None, *(block.level for block in design.all_blocks)]
            own = np.array([NONE if level is None else level for level in levels])[shown.phase]
            columns[name] = np.where(own == NONE, group, own).astype(np.int64)
        elif name == "design":
            first = np.where(phase_trial == 1, np.int8(0), np.int8(NONE))
            columns[name] = named(first, [design.model_dump_json(exclude_defaults=True)])
    return columns


def levels_of(trials: pd.DataFrame) -> pd.Series:
    """The level of the design's factor on each trial."""
    return trials["level" if "level" in trials else "group"]


def named(codes: ArrayLike, names: Sequence[str]) -> pd.Categorical:
    """Codes as names; `NONE` is empty."""
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def coded(column: pd.Series, names: Sequence[str]) -> NDArray[np.int8]:
    """Names as codes; what is empty is `NONE`."""
    values = (column if column.dtype == "category" else column.astype("category")).array
    code = {name: place for place, name in enumerate(names)}
    recoded = [code.get(name, NONE) for name in values.categories.tolist()]
    return np.asarray(np.array([*recoded, NONE], np.int8)[values.codes])


def schedule_of(trials: pd.DataFrame, design: Design) -> Schedule:
    """What a trial table's rows showed, as codes. A cue's column may go by its field's name."""
    added = plain_fields(len(trials))
    for cue, field in zip(design.cues, CUE_FIELDS, strict=False):
        added[field] = coded(_needed(trials, field if field in trials else cue.name), cue.levels)
    for field in ("payable", "jitter_ms"):
        if field in varying_fields(design):
            column = _needed(trials, field).astype(float).fillna(PLAIN[field])
            added[field] = column.to_numpy(added[field].dtype)
    return Schedule(
        phase=coded(trials["phase"], design.phase_names),
        trial_type=coded(trials["trial_type"], design.trial_types),
        word=coded(trials["word"], design.color_names),
        ink=coded(trials["ink"], design.color_names),
        cn_pays=(coded(trials["rewarded_task"], CHOICES) != WR).astype(np.int8),
        stake=trials["stake"].to_numpy(np.int8),
        **added,
    )


def _needed(trials: pd.DataFrame, column: str) -> pd.Series:
    if column not in trials:
        raise InputError(f"the trials have no column {column}, which their design needs")
    return trials[column]
