"""Who is analysed: one kind of run, less those whom the plan or a researcher leaves out."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from lvoc.errors import InputError
from lvoc.reports.analysis.wording import counted, listed
from lvoc.reports.regressions import Responses
from lvoc.task import published
from lvoc.task.design import Design
from lvoc.task.inclusion import plan_of, standings
from lvoc.task.outcomes import SIMULATED_KINDS
from lvoc.task.plan import Plan
from lvoc.task.quality import refuse_impossible
from lvoc.task.table_design import design_of

PEOPLE_FIRST = ("live", "imported", "pilot", "agent", "simulated")


class Sample(NamedTuple):
    trials: pd.DataFrame  # the rewarded trials of those analysed
    everybody: pd.DataFrame  # every trial of the chosen kind
    participants: pd.DataFrame  # a row each, with a `status` from STATUSES and its `reason`
    kind: str
    design: Design
    plan: Plan
    planned: bool  # whether the plan is a study's, and not merely the default
    fingerprint: str | None
    warnings: list[str]
    study: str | None
    responses: Responses

    @property
    def outcomes(self) -> pd.DataFrame:
        return self.responses.outcomes

    @property
    def simulated(self) -> bool:
        return self.kind in SIMULATED_KINDS

    @property
    def analysed(self) -> pd.DataFrame:
        return self.participants[self.participants["status"] == "analysed"]

    @property
    def summary(self) -> str:
        who = {"pilot": "pilot participant", "agent": "agent", "simulated": "simulated participant"}
        size = counted(len(self.analysed), who.get(self.kind, "participant"))
        levels = listed(map(self.design.level_label, sorted(self.outcomes["level"].unique())))
        return f"{size} analysed" + (f", with {self.design.factor} at {levels}" if levels else "")


def select(
    trials: pd.DataFrame,
    kind: str | None,
    plan: Plan | None,
    fingerprint: str | None,
    study: str | None = None,
) -> Sample:
    if plan is not None and not isinstance(plan, Plan):
        raise InputError(f"plan must be a lvoc.Plan, such as lvoc.Plan(alpha=0.01), not {plan!r}")
    design, warnings = design_of(trials), []
    carried = trials.attrs.get("fingerprint")
    if fingerprint and carried and fingerprint != carried:
        warnings.append(
            f"The study given has the fingerprint {fingerprint}, but the data were collected under "
            f"{carried}. This is not the pre-registered analysis."
        )
    if plan is None:
        plan = plan_of(trials)
    elif carried and not fingerprint and plan != plan_of(trials):
        carried = None  # the data's fingerprint vouches only for the data's own plan

    runs = trials.drop_duplicates("participant")["kind"].value_counts()
    kinds = [name for name in PEOPLE_FIRST if runs.get(name, 0)]
    kind = kind or kinds[0]
    if kind not in kinds:
        raise InputError(f"there are no runs of the kind {kind}; there are {listed(kinds)} runs")
    if others := [counted(runs[name], f"{name} run") for name in kinds if name != kind]:
        warnings.append(
            f"Only the {kind} runs are analysed. The data also hold {listed(others)}; different "
            "kinds are never pooled."
        )
        trials = trials[trials["kind"] == kind]

    planned, plan = plan is not None, plan or Plan()
    plan.check(design)
    participants = standings(trials, plan)
    analysed = participants.loc[participants["status"] == "analysed", "participant"]
    kept = trials[trials["participant"].isin(analysed) & (trials["phase"] != "training")]
    # With the plan that chose them, any figure or fit of these trials keeps the same people.
    kept = kept.reset_index(drop=True).assign(
        participant=lambda rows: rows["participant"].cat.remove_unused_categories(),
        plan=pd.Categorical([plan.as_cell()]).repeat(len(kept)),
    )
    refuse_impossible(kept)
    studies = sorted(trials["study"].dropna().unique()) if "study" in trials else []
    if len(studies) > 1:
        warnings.append(f"The data pool several studies: {listed(studies)}.")
    warnings += _doubts(participants, plan)
    return Sample(
        kept,
        trials,
        participants,
        kind,
        design,
        plan,
        planned,
        fingerprint or carried,
        warnings,
        study or listed(studies) or None,
        Responses(kept, design),
    )


def _doubts(participants: pd.DataFrame, plan: Plan) -> Iterator[str]:
    analysed = participants[participants["status"] == "analysed"]
    size = len(analysed)
    if unfinished := (participants["status"] == "unfinished").sum():
        yield (
            f"The tests leave out {counted(unfinished, 'run')} that did not reach the end, since "
            "the plan does not set include_unfinished."
        )
    if overruled := (analysed["reason"].notna() & analysed["exclusion"].isna()).sum():
        yield (
            f"The plan given would exclude {counted(overruled, 'participant')} whom the export "
            "includes. The export's decision stands; participant_list.csv has the reasons."
        )
    if manual := participants["exclusion"].isin(["manual", "restored"]).sum():
        yield f"A researcher excluded or restored {counted(manual, 'run')}; see the departures."
    if plan.target_size and size < plan.target_size:
        yield (
            f"The plan stops at {plan.target_size:,} participants, and this analysis has {size:,}. "
            "If the result decides whether to go on, its p values are too small."
        )
    if 0 < size < published.PARTICIPANTS / 2:
        yield (
            f"With {counted(size, 'participant')} (the paper had {published.PARTICIPANTS}), the "
            "estimates are rough, and only a large effect could be found."
        )
    if gaps := (analysed["missing_trials"] > 0).sum():
        yield (
            f"Trials are missing from the start or the middle of {counted(gaps, 'run')}. Reward "
            "rates and the learning models see only the trials that are there."
        )
