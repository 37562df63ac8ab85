"""Who took part, who and what was left out and why, and what the rest did."""

import pandas as pd

from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.wording import counted, for_reading
from lvoc.reports.html import Page
from lvoc.task import quality
from lvoc.task.inclusion import STATUSES
from lvoc.task.outcomes import error_rates
from lvoc.task.plan import ROUTINE

_DECISIONS = {"manual": "excluded", "restored": "restored"}


def write(page: Page, sample: Sample, departures: pd.DataFrame | None) -> None:
    page.heading("Participants")
    _flow(page, sample)
    _exclusions(page, sample)
    _departures(page, sample, departures)
    _flags(page, sample)
    if not sample.trials.empty:
        page.heading("Descriptives")
        _trials_left_out(page, sample)
        _descriptives(page, sample)


def _with_total(counts: pd.DataFrame) -> pd.DataFrame:
    total = counts.sum().to_frame("all").T
    return pd.concat([counts, total]).rename_axis("group").reset_index()


def _by_group(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    """A design with one group shows only the total."""
    return for_reading(table if len(sample.design.groups) > 1 else table[-1:], sample.design)


def _flow(page: Page, sample: Sample) -> None:
    runs = sample.participants
    marks = pd.DataFrame({"started": 1, **{name: runs["status"] == name for name in STATUSES}})
    marks["partial"] = marks["analysed"] & ~runs["complete"]
    flow = _with_total(marks.groupby(runs["group"]).sum())
    shown = flow.loc[:, flow.any() | flow.columns.isin(["group", "started", "analysed"])]
    shown = shown.rename(columns=STATUSES | {"partial": "Analysed, but unfinished"})
    page.table(
        "flow",
        flow,
        "The flow of participants: how many started in each group, and what became of them. People "
        "who withdrew, or left before their first trial, are not counted.",
        shown=_by_group(shown, sample),
    )
    page.attach("participant_list", runs)


def _exclusions(page: Page, sample: Sample) -> None:
    page.heading("Exclusions", 3)
    rules = quality.plan_rules(sample.plan)
    if rules:
        page.text(f"The plan excludes a run with {'; or '.join(rules)}.")
    elif sample.planned:
        page.text("The plan excludes nobody for their responses, as in the paper.")
    else:
        page.text("No plan was given, so nobody is excluded for their responses.")
    left_out = sample.participants[sample.participants["status"] != "analysed"]
    if left_out.empty:
        page.text("Every participant is analysed.")
        return
    reason = left_out["reason"].where(left_out["status"] == "rule", "")
    reason = reason.fillna("Marked in the export; give the study to see its thresholds")
    reason = reason.mask(left_out["status"] == "manual", "See the departures")
    table = left_out[["participant", "group", "rewarded_trials", "status"]].assign(reason=reason)
    shown = for_reading(table.assign(status=table["status"].map(STATUSES)), sample.design)
    page.table("exclusions", table, "Participants who are not analysed.", shown=shown)


def _departures(page: Page, sample: Sample, log: pd.DataFrame | None) -> None:
    page.heading("Departures from the plan", 3)
    decided = sample.participants[sample.participants["exclusion"].isin(list(_DECISIONS))]
    if log is not None and "action" in log:
        log = log[~log["action"].isin(ROUTINE)]
    if log is not None and "participant" in log:
        decided = decided[~decided["participant"].isin(log["participant"].astype("str"))]
    unlogged = pd.DataFrame(
        {
            "participant": decided["participant"],
            "action": decided["exclusion"].map(_DECISIONS),
            "reason": "Not in a trial table; the report on the admin page has it",
        }
    )
    parts = [part for part in (log, unlogged) if part is not None and len(part)]
    if not parts:
        page.text("None is recorded. Nobody was excluded or restored by hand.")
        return
    table = pd.concat(parts, ignore_index=True)
    page.table(
        "departures", table, "What researchers did by hand.", shown=for_reading(table), whole=True
    )


def _flags(page: Page, sample: Sample) -> None:
    page.heading("Quality flags", 3)
    flags = quality.flags(sample.everybody, sample.plan)
    if flags.empty:
        page.text("No run is flagged.")
        return
    status = sample.participants.set_index("participant")["status"]
    flags["analysed"] = flags["participant"].map(status) == "analysed"
    page.table(
        "quality_flags",
        flags,
        f"Flags were raised for {counted(flags['participant'].nunique(), 'run')}. A flag points to "
        "something unusual for you to weigh, and excludes nobody.",
        shown=for_reading(flags.assign(flag=flags["flag"].map(quality.FLAGS))),
    )


def _trials_left_out(page: Page, sample: Sample) -> None:
    outcomes = sample.outcomes
    marks = pd.DataFrame(
        {
            "transfer_trials": 1,
            "timeouts": outcomes["choice"] == "timeout",
            "other_keys": outcomes["choice"] == "other",
            "choices_analysed": outcomes["error"].notna(),
            "reshown": outcomes["error"].notna() & outcomes["analysed_rt_ms"].isna(),
            "times_analysed": outcomes["analysed_rt_ms"].notna(),
        }
    )
    table = _with_total(marks.groupby(outcomes["group"]).sum())
    page.table(
        "trials_left_out",
        table,
        f"The regressions leave out time-outs ({marks['timeouts'].mean():.1%} of trials; 0.2% in "
        "the paper) and keys that fit neither the ink nor the word "
        f"({marks['other_keys'].mean():.1%}; 1% in the paper). If a stimulus was shown again, as "
        "after a reload, its choice counts but its time does not.",
        shown=_by_group(table.rename(columns={"timeouts": "time-outs"}), sample),
    )


def _descriptives(page: Page, sample: Sample) -> None:
    rates = error_rates(sample.outcomes)
    keys = ["trial_type", "level" if sample.design.varies_within else "group"]
    table = (
        rates.groupby(keys, observed=True)
        .agg(
            participants=("participant", "size"),
            responses=("responses", "sum"),
            error_rate=("error_rate", "mean"),
            error_rate_sd=("error_rate", "std"),
            rt_ms=("rt_ms", "mean"),
            rt_ms_sd=("rt_ms", "std"),
        )
        .reset_index()
    )
    headings = {
        "error_rate": "Errors",
        "error_rate_sd": "SD",
        "rt_ms": "RT (ms)",
        "rt_ms_sd": "SD (ms)",
    }
    page.table(
        "descriptives",
        table,
        "Errors and response times (RT) for each type of trial. Each is the mean of the "
        "participants' own means, followed by their standard deviation (SD).",
        shown=for_reading(table.rename(columns=headings), sample.design),
        formats={"Errors": ".1%", "SD": ".1%", "RT (ms)": ",.0f", "SD (ms)": ",.0f"},
    )
    page.attach("participant_rates", rates)
