"""The transfer phase's outcomes by participant, as the paper scores them."""

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.task.design import Design
from lvoc.task.inclusion import EXCLUDED as EXCLUDED
from lvoc.task.inclusion import analysed
from lvoc.task.plan import Plan
from lvoc.task.schedule import TRIAL_TYPES
from lvoc.task.scoring import NONE
from lvoc.task.table import coded, named
from lvoc.task.table_design import design_of

# The paper analyses the two kinds of EITHER trial as one.
ANALYSED_TYPES = ("both", "neither", "either", "wr_control", "cn_control")
TYPE_NAMES = {name: name.upper().replace("_", " ") for name in ANALYSED_TYPES}
SIMULATED_KINDS = ("agent", "simulated")

# For each place in TRIAL_TYPES, its place in ANALYSED_TYPES.
POOLED = np.array(
    [ANALYSED_TYPES.index("either" if "either_" in name else name) for name in TRIAL_TYPES], np.int8
)

_NAMES = ("participant", "trial_type")
_NUMBERS = ("group", "trial", "phase_trial", "rt_ms", "points", "goal_consistent")
_OPTIONAL = ("kind", "word", "ink", "response", "choice", "reshown")


def is_simulated(table: pd.DataFrame) -> bool:
    """Whether any row of a table with a `kind` column is a model's, not a person's."""
    return "kind" in table and bool(table["kind"].isin(SIMULATED_KINDS).any())


def transfer_outcomes(
    trials: pd.DataFrame, plan: Plan | None = None, *, everybody: bool = False
) -> pd.DataFrame:
    """The transfer trials of those who are in the tests (or of `everybody`), as played.

    `trial_type` is one of ANALYSED_TYPES, and `seen` counts that type's trials so far, from 1.
    `error` is 1 for a goal-inconsistent response and 0 for a goal-consistent one. It is NaN for
    other keys and time-outs, as is `analysed_rt_ms`, which is also NaN for a reshown stimulus.
    """
    _check_columns(trials)
    trials = trials if everybody else analysed(trials, plan)
    kept = trials["phase"] == "transfer"
    rows = trials.filter([*_NAMES, *_NUMBERS, *_OPTIONAL])[kept.to_numpy()]
    rows = _in_playing_order(rows)
    rows["trial_type"] = _pooled(rows["trial_type"])
    rows["seen"] = rows.groupby(["participant", "trial_type"], observed=True).cumcount() + 1
    rows["error"] = 1 - rows.pop("goal_consistent").to_numpy(float, na_value=np.nan)
    timed = rows["error"].notna()
    if "reshown" in rows:
        timed &= rows["reshown"].fillna(0) != 1
    rows["analysed_rt_ms"] = rows["rt_ms"].where(timed)
    return rows


def _check_columns(trials: pd.DataFrame) -> None:
    advice = "lvoc.read_trials gives a whole trial table"
    if not isinstance(trials, pd.DataFrame):
        raise InputError(f"trials must be a DataFrame; {advice}")
    if absent := [name for name in ("phase", *_NAMES, *_NUMBERS) if name not in trials]:
        raise InputError(f"the trials have no {', '.join(absent)}; {advice}")
    if text := [name for name in _NUMBERS if trials[name].dtype == "str"]:
        raise InputError(f"{text[0]} holds text, not numbers; {advice}")


def _in_playing_order(rows: pd.DataFrame) -> pd.DataFrame:
    who, number = pd.factorize(rows["participant"])[0], rows["phase_trial"].to_numpy()
    order = np.lexsort((number, who))
    if (again := (np.diff(who[order]) == 0) & (np.diff(number[order]) == 0)).any():
        row = rows.iloc[order[again.argmax()]]
        raise InputError(
            f"participant {row['participant']} has transfer trial {row['phase_trial']} twice; "
            "each person needs an ID of their own"
        )
    return rows.take(order).reset_index(drop=True)


def _pooled(types: pd.Series) -> pd.Categorical:
    codes = coded(types, (*TRIAL_TYPES, "either"))
    if (unknown := codes == NONE).any():
        raise InputError(
            f"a transfer trial has the trial_type {types[unknown].iloc[0]!r}, "
            f"not one of {', '.join(TRIAL_TYPES)}"
        )
    return named(np.append(POOLED, ANALYSED_TYPES.index("either"))[codes], ANALYSED_TYPES)


def error_rates(
    trials: pd.DataFrame, plan: Plan | None = None, *, everybody: bool = False
) -> pd.DataFrame:
    """A row per participant and trial type: `responses`, `error_rate` and mean `rt_ms`."""
    outcomes = transfer_outcomes(trials, plan, everybody=everybody).dropna(subset="error")
    keys = outcomes.filter(["participant", "kind", "group", "trial_type"]).columns.tolist()
    cells = outcomes.groupby(keys, observed=True)
    return cells.agg(
        responses=("error", "size"), error_rate=("error", "mean"), rt_ms=("analysed_rt_ms", "mean")
    ).reset_index()


def reward_rates(trials: pd.DataFrame, design: Design | None = None) -> pd.DataFrame:
    """A row per participant: transfer points over the seconds of RT, feedback and blank.

    Other keys count, and a time-out lasts until the deadline. A reshown trial has no usable
    time, so its points are left out with it.
    """
    outcomes, design = transfer_outcomes(trials), design_of(trials, design)
    if "reshown" in outcomes:
        outcomes = outcomes[outcomes["reshown"].fillna(0) != 1]
    waited = outcomes["rt_ms"].fillna(design.deadline_ms)
    outcomes = outcomes.assign(seconds=(waited + design.feedback_ms + design.blank_ms) / 1000)
    keys = outcomes.filter(["participant", "kind", "group"]).columns.tolist()
    totals = outcomes.groupby(keys, observed=True)[["points", "seconds"]].sum().reset_index()
    return totals.assign(reward_rate=totals["points"] / totals["seconds"])
