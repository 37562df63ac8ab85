"""The test blocks' outcomes by participant, as the paper scores its transfer phase."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.task.design import Design
from lvoc.task.inclusion import analysed
from lvoc.task.plan import POOLED_TYPES, Plan
from lvoc.task.schedule import kinds
from lvoc.task.scoring import NONE
from lvoc.task.table import coded, levels_of, named
from lvoc.task.table_design import design_of, with_design

ANALYSED_TYPES = ("both", "neither", "either", "wr_control", "cn_control")  # the paper's
SIMULATED_KINDS = ("agent", "simulated")

_NAMES = ("participant", "phase", "trial_type")
_NUMBERS = ("group", "trial", "rt_ms", "points", "goal_consistent")
_OPTIONAL = (
    *("kind", "phase_trial", "word", "ink", "rewarded_task", "stake"),
    *("response", "choice", "reshown", "jitter_ms"),
)


def type_name(trial_type: str) -> str:
    """A trial type as the paper writes it, such as WR CONTROL."""
    return trial_type.upper().replace("_", " ")


TYPE_NAMES = {name: type_name(name) for name in ANALYSED_TYPES}


def pooled_types(types: Iterable[str]) -> tuple[str, ...]:
    """Trial types as they are analysed, with the two kinds of EITHER trial as one."""
    return tuple(dict.fromkeys(POOLED_TYPES.get(name, name) for name in types))


def is_simulated(table: pd.DataFrame) -> bool:
    """Whether any row of a table with a `kind` column is a model's, not a person's."""
    return "kind" in table and bool(table["kind"].isin(SIMULATED_KINDS).any())


def transfer_outcomes(
    trials: pd.DataFrame,
    plan: Plan | None = None,
    *,
    everybody: bool = False,
    phases: Iterable[str] | None = None,
) -> pd.DataFrame:
    """The test blocks (or other `phases`) of those who are in the tests, or of `everybody`.

    Rows are in the order played. `trial_type` is pooled and `subtype` is not, `seen` counts that
    type's trials so far, from 1, and `level` is the level of the design's factor. `error` is 1 for
    a goal-inconsistent response and 0 for a goal-consistent one. It is NaN for other keys and
    time-outs, as is `analysed_rt_ms`, which is also NaN for a reshown stimulus. A table that is
    already of outcomes is returned as it is.
    """
    if isinstance(trials, pd.DataFrame) and "analysed_rt_ms" in trials:
        return trials
    check_columns(trials)
    design = design_of(trials)
    trials = trials if everybody else analysed(with_design(trials, design), plan)
    kept = trials["phase"].isin(design.test_phases if phases is None else list(phases))
    cues = [cue.name for cue in design.cues]
    rows = trials.filter([*_NAMES, *_NUMBERS, *_OPTIONAL, *cues]).assign(level=levels_of(trials))
    rows = _in_playing_order(rows[kept.to_numpy()])
    rows["subtype"] = rows["trial_type"]
    rows["trial_type"] = _pooled(rows["trial_type"], design)
    by_type = rows.groupby(["participant", "trial_type"], observed=True, dropna=False)
    rows["seen"] = by_type.cumcount() + 1
    rows["error"] = 1 - rows.pop("goal_consistent").to_numpy(float, na_value=np.nan)
    timed = rows["error"].notna()
    if "reshown" in rows:
        timed &= rows["reshown"].fillna(0) != 1
    rows["analysed_rt_ms"] = rows["rt_ms"].where(timed)
    return with_design(rows, design)


def check_columns(trials: pd.DataFrame) -> None:
    advice = "lvoc.read_trials gives a whole trial table"
    if not isinstance(trials, pd.DataFrame):
        raise InputError(f"trials must be a DataFrame; {advice}")
    if absent := [name for name in (*_NAMES, *_NUMBERS) if name not in trials]:
        raise InputError(f"the trials have no {', '.join(absent)}; {advice}")
    if text := [name for name in _NUMBERS if trials[name].dtype == "str"]:
        raise InputError(f"{text[0]} holds text, not numbers; {advice}")


def _in_playing_order(rows: pd.DataFrame) -> pd.DataFrame:
    who, number = pd.factorize(rows["participant"])[0], rows["trial"].to_numpy()
    order = np.lexsort((number, who))
    if (again := (np.diff(who[order]) == 0) & (np.diff(number[order]) == 0)).any():
        row = rows.iloc[order[again.argmax()]]
        raise InputError(
            f"participant {row['participant']} has trial {row['trial']} twice; "
            "each person needs an ID of their own"
        )
    return rows.take(order).reset_index(drop=True)


def _pooled(types: pd.Series, design: Design) -> pd.Categorical:
    names = pooled_types(design.trial_types)
    known = (*design.trial_types, *POOLED_TYPES.values())
    codes = coded(types, known)
    if (unknown := (codes == NONE) & types.notna()).any():
        raise InputError(
            f"a transfer trial has the trial_type {types[unknown].iloc[0]!r}, "
            f"not one of {', '.join(design.trial_types)}"
        )
    places = [names.index(POOLED_TYPES.get(name, name)) for name in known]
    return named(np.array([*places, NONE], np.int8)[codes], names)


def error_rates(
    trials: pd.DataFrame, plan: Plan | None = None, *, everybody: bool = False
) -> pd.DataFrame:
    """A row per participant, level and trial type: `responses`, `error_rate` and mean `rt_ms`."""
    outcomes = transfer_outcomes(trials, plan, everybody=everybody)
    keys = outcomes.filter(["participant", "kind", "group", "level", "trial_type"]).columns.tolist()
    cells = outcomes[[*keys, "error", "analysed_rt_ms"]].dropna(subset="error")
    rates = cells.groupby(keys, observed=True).agg(
        responses=("error", "size"), error_rate=("error", "mean"), rt_ms=("analysed_rt_ms", "mean")
    )
    return with_design(rates.reset_index(), design_of(outcomes))


@lru_cache(maxsize=16)
def offers_are_equal(design: Design) -> bool:
    """Whether a test trial is worth the same on average at every level of the design's factor."""
    offers: dict[int, list[tuple[float, int]]] = {}
    for group in design.groups:
        for kind in kinds(design, group):
            if (block := design.block(kind.phase)).test:
                level = group if block.level is None else block.level
                offers.setdefault(level, []).append((kind.stake * kind.chance, kind.trials))
    means = [np.average(worth, weights=n) for worth, n in map(np.transpose, offers.values())]
    return bool(np.allclose(means, means[0]))


def reward_rates(trials: pd.DataFrame, design: Design | None = None) -> pd.DataFrame:
    """A row per participant and level: test points over the seconds of RT, feedback and blank.

    Other keys count, and a time-out lasts until the deadline. A reshown trial has no usable
    time, so its points are left out with it.
    """
    outcomes = transfer_outcomes(trials)
    design = design_of(trials, design)
    if "reshown" in outcomes:
        outcomes = outcomes[outcomes["reshown"].fillna(0) != 1]
    waited = outcomes["rt_ms"].fillna(design.deadline_ms) + outcomes.get("jitter_ms", 0)
    outcomes = outcomes.assign(seconds=(waited + design.feedback_ms + design.blank_ms) / 1000)
    keys = outcomes.filter(["participant", "kind", "group", "level"]).columns.tolist()
    totals = outcomes.groupby(keys, observed=True)[["points", "seconds"]].sum().reset_index()
    return totals.assign(reward_rate=totals["points"] / totals["seconds"])
