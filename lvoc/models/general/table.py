"""A paradigm's trial table, checked and split by participant."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.models.general.belief import Floats
from lvoc.models.general.stimuli import Stimuli
from lvoc.models.model import Run
from lvoc.task.reading.layouts import Layout
from lvoc.task.reading.tables import read_table

LONGEST_MS = 600_000
FASTEST_MEDIAN_MS = 20
# `response` is 1 if correct and 0 if wrong. Without a response it is −1, and `rt` is NaN.
TRIAL = np.dtype([("stimulus", np.int32), ("response", np.int8), ("rt", np.float64)])
_LAYOUT = Layout("trials", ["participant"], (), ["trial", "correct", "rt_ms"], reads_others=True)


def checked_table(trials: pd.DataFrame | Path | str) -> pd.DataFrame:
    if isinstance(trials, Path | str):
        trials = read_table(trials, _LAYOUT, text=["participant"])
    if not isinstance(trials, pd.DataFrame) or trials.empty:
        raise InputError("the trials must be a pandas table with at least one row")
    if "participant" not in trials or trials["participant"].isna().any():
        raise InputError("every row of the table needs a participant")
    return trials


def runs_of(stimuli: Stimuli, table: pd.DataFrame, *, scored: bool = True) -> list[Run]:
    """Each participant's trials, in the order of `trial` or else in the table's."""
    keys = table.filter(["participant", "trial"]).reset_index(drop=True)
    keys["trial"] = pd.to_numeric(keys.get("trial", keys.index), errors="coerce")
    if keys["trial"].isna().any() or keys.duplicated().any():
        raise InputError("trial must number each participant's trials, with no repeats")
    trials = np.zeros(len(table), TRIAL)
    trials["stimulus"] = stimuli.numbers(table)
    if scored:
        trials["response"], trials["rt"] = _outcomes(table)
    runs = []
    for who, own in keys.groupby("participant", sort=False)["trial"]:
        rows = own.sort_values().index.to_numpy()
        answered = trials["rt"][rows][trials["rt"][rows] > 0]
        if len(answered) and 1000 * np.median(answered) < FASTEST_MEDIAN_MS:
            raise InputError(
                f"rt_ms looks like seconds for participant {who}; it must be in milliseconds"
            )
        runs.append(Run(str(who), rows, trials[rows], len(answered), 0, 0, math.inf))
    return runs


def _outcomes(table: pd.DataFrame) -> tuple[Floats, Floats]:
    correct, rt_ms = _column(table, "correct"), _column(table, "rt_ms")
    if (odd := ~np.isin(correct, (0, 1)) & ~np.isnan(correct)).any():
        raise InputError(f"correct must be 1, 0 or empty, but row {odd.argmax() + 1} is not")
    if (odd := (rt_ms <= 0) | (rt_ms > LONGEST_MS)).any():
        raise InputError(
            f"rt_ms must be above 0 and at most {LONGEST_MS:,}, or empty for no response, "
            f"but row {odd.argmax() + 1} has {rt_ms[odd][0]:g}"
        )
    if (unanswered := np.isnan(correct + rt_ms)).all():
        raise InputError("the table has no responses")
    return np.where(unanswered, -1, correct), np.where(unanswered, np.nan, rt_ms / 1000)


def _column(table: pd.DataFrame, name: str) -> Floats:
    if name not in table:
        raise InputError(f"the table needs a column {name}")
    try:
        values: Floats = table[name].to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers") from None
    return values
