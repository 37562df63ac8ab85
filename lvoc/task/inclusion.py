"""Who is in the tests. The report, the figures, the Results page and exports share this rule."""

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.task.plan import Plan
from lvoc.task.quality import plan_exclusions, plan_rules
from lvoc.task.table_design import design_of

EXCLUDED = ("rule", "manual")
STATUSES = {
    "screened_out": "Failed training",
    "unfinished": "Did not finish",
    "no_transfer": "No transfer trials",
    "rule": "Excluded by the plan",
    "manual": "Excluded by a researcher",
    "analysed": "Analysed",
}
# Of the longest run. Other software may leave out a last trial or two that timed out.
FINISHED_SHARE = 0.98


def plan_of(trials: pd.DataFrame) -> Plan | None:
    """The plan that an export carries."""
    cells = trials["plan"].dropna().unique() if "plan" in trials else []
    if len(cells) > 1:
        raise InputError("the trials come from studies with different plans; give the one to apply")
    return Plan.from_cell(cells[0]) if len(cells) else None


def standings(trials: pd.DataFrame, plan: Plan | None = None) -> pd.DataFrame:
    """A row per participant, with a `status` from STATUSES and the plan's `reason`, if it has one.

    The server's decisions on an export stand. The plan's thresholds judge only the runs that it
    has not judged. Where a table does not say who finished, it is those who got to its end.
    """
    plan = plan or plan_of(trials) or Plan()
    who, names = pd.factorize(trials["participant"])
    firsts = np.empty(len(names), np.intp)
    firsts[who[::-1]] = np.arange(len(who))[::-1]

    def of_runs(column: str) -> pd.Series:
        values = trials[column].array.take(firsts) if column in trials else [None] * len(names)
        return pd.Series(values, dtype=object)

    rewarded = (trials["phase"] != "training").to_numpy()
    played = np.bincount(who[rewarded], minlength=len(names))
    in_test = trials["phase"].isin(design_of(trials).test_phases).to_numpy()
    tested = np.bincount(who[in_test], minlength=len(names))
    last = np.zeros(len(names), np.int64)
    np.maximum.at(last, who[rewarded], trials["trial"].to_numpy(np.int64)[rewarded])

    state, exclusion = of_runs("run_state"), of_runs("exclusion")
    judged = exclusion.notna() | ((state == "finished") & ("exclusion" in trials))
    at_the_end = last >= FINISHED_SHARE * last.max(initial=0)
    state = state.where(state.notna(), np.where(at_the_end, "finished", "active"))
    broken = plan_exclusions(trials, plan) if plan_rules(plan) else {}
    reason = pd.Series([broken.get(name) for name in names], dtype=object)
    status = np.select(
        [
            exclusion.isin(EXCLUDED),
            state == "screened_out",
            ~state.isin(plan.analysed_states),
            tested == 0,
            reason.notna() & ~judged,
        ],
        [exclusion, "screened_out", "unfinished", "no_transfer", "rule"],
        "analysed",
    )
    return pd.DataFrame(
        {
            "participant": np.asarray(names),
            "group": trials["group"].to_numpy()[firsts],
            "exclusion": exclusion,
            "rewarded_trials": played,
            "transfer_trials": tested,
            "missing_trials": last - played,
            "complete": state == "finished",
            "status": status,
            "reason": reason,
        }
    )


def analysed(trials: pd.DataFrame, plan: Plan | None = None) -> pd.DataFrame:
    """The trials of those who are in the tests."""
    runs = standings(trials, plan)
    left_out = runs.loc[runs["status"] != "analysed", "participant"]
    return trials[~trials["participant"].isin(left_out)] if len(left_out) else trials
