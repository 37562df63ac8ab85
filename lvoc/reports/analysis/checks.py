"""What the paper does not test: specificity, random slopes, key learning, and the Stroop effect."""

from typing import Any

import numpy as np
import pandas as pd

from lvoc import stats
from lvoc.reports.analysis import wording
from lvoc.reports.analysis.behavior import Tests, write_tests
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.html import Page
from lvoc.reports.hypotheses import FURTHER_TESTS, KEY_TESTS
from lvoc.reports.key_history import has_key_confound
from lvoc.reports.questions import GROWTH
from lvoc.stats.regression import NotEstimable
from lvoc.task.design import COLOR_COUNT
from lvoc.task.table import coded

_KEY_HEADINGS = {
    "pays_on_paid_keys": "Trials that pay on the two keys",
    "presses_on_paid_keys": "Presses on the two keys",
    "presses_on_unpaid_keys": "Presses on the keys that never pay",
    "wr_control_errors": "WR CONTROL errors",
    "cn_control_errors": "CN CONTROL errors",
    "key_preference": "Key preference",
    "ink_preference": "Ink preference",
}


def write(page: Page, sample: Sample, tests: Tests) -> None:
    page.heading("Beyond the paper")
    further, alpha = list(FURTHER_TESTS), sample.plan.alpha
    if tests.corrected.loc[further, "suits"].any():
        page.text(
            "The answer rests on these tests. A random slope lets each person have an effect of "
            "their own, and the t distribution allows for the number of participants, so a test "
            "is significant by chance about as often as it should be. The interaction (×) asks "
            "whether the gap between BOTH and WR CONTROL trials changes with "
            f"{sample.design.factor}, which the paper did not test."
        )
    write_tests(
        page,
        "further_tests",
        tests.corrected.loc[[GROWTH.model, *further]].rename({GROWTH.model: "both_corrected"}),
        alpha,
        "Tests of errors. In the mixed models β is in log odds. The tests on participants' means "
        "are t tests, where β is a proportion of errors.",
    )
    caption = "The same tests on response times, in milliseconds."
    write_tests(page, "further_tests_rt", tests.times.loc[further], alpha, caption)
    _write_key_history(page, sample, tests)
    if sample.trials.empty:
        return
    if not sample.design.blocks:
        _write_key_use(page, sample)
    _write_stroop_effect(page, sample)


def _write_key_history(page: Page, sample: Sample, tests: Tests) -> None:
    adjusted = tests.corrected.loc[list(KEY_TESTS)]
    if not adjusted["suits"].any():
        return
    page.heading("Could learning about the keys explain it?", 3)
    page.text(
        "People may favour keys that they pressed lately, keys that paid lately, or keys that paid "
        "for stimuli with the same features, without learning anything about control. The adjusted "
        "tests hold all three constant, and the answer is yes only if the effect survives that."
    )
    if has_key_confound(sample.design):
        page.text(
            "In this design, BOTH and WR CONTROL trials are answered on different keys, which have "
            "paid at different rates. The adjustment therefore removes most of a real effect too, "
            "so failing it does not show that there is none."
        )
    else:
        page.text(
            "In this design, BOTH and WR CONTROL trials have the same inks and words, and so the "
            "same keys. The adjustment therefore leaves a real effect nearly as it is."
        )
    caption = "Mixed logistic regressions of errors, with each key's history as covariates."
    write_tests(page, "key_history_tests", adjusted, sample.plan.alpha, caption)


def key_use(sample: Sample) -> pd.DataFrame:
    """By group, the mean of each participant's use of the control colours' keys in transfer."""
    outcomes = sample.outcomes
    who = outcomes["participant"].cat.codes.to_numpy()
    word, ink, response = (
        coded(outcomes[part], sample.design.color_names) for part in ("word", "ink", "response")
    )
    reads, names = (
        (outcomes["trial_type"] == name).to_numpy() for name in ("wr_control", "cn_control")
    )
    # Read from each run's own control trials, since counterbalancing moves the roles.
    paid, unpaid = np.zeros((2, who.max() + 1, COLOR_COUNT), bool)
    control = reads | names
    paid[who[control], np.where(reads, word, ink)[control]] = True
    unpaid[who[control], np.where(reads, ink, word)[control]] = True
    marks = pd.DataFrame(
        {
            "pays_on_paid_keys": control,
            "presses_on_paid_keys": np.where(response >= 0, paid[who, response], np.nan),
            "presses_on_unpaid_keys": np.where(response >= 0, unpaid[who, response], np.nan),
            "wr_control_errors": outcomes["error"].where(reads),
            "cn_control_errors": outcomes["error"].where(names),
        }
    )
    people = marks.groupby([outcomes["group"], who]).mean()
    wr_errors, cn_errors = people["wr_control_errors"], people["cn_control_errors"]
    people["key_preference"] = 1 - (wr_errors + cn_errors) / 2
    people["ink_preference"] = (wr_errors + 1 - cn_errors) / 2
    return people.groupby("group").mean().reset_index()


def _write_key_use(page: Page, sample: Sample) -> None:
    page.heading("Key use by group", 3)
    roles = sample.design.roles
    keys = "" if sample.design.counterbalance else f" ({wording.listed(roles.paid_controls)})"
    page.text(
        f"Every control trial pays on the same two keys{keys}, and higher groups have fewer "
        "control trials. If those keys lose favour, errors rise on WR CONTROL and CN CONTROL "
        "alike. If naming the ink gains favour, they rise on WR CONTROL and fall on CN CONTROL. "
        "A group without CN CONTROL trials cannot tell the two apart."
    )
    table = key_use(sample)
    page.table(
        "key_use",
        table,
        "Each number is a share of transfer trials, averaged over participants. Key preference is "
        "the share of control trials answered with a key that pays, and ink preference is the "
        "share answered with the ink. For either, 50% means no preference. Learning the control "
        "stimuli raises the key preference too.",
        shown=wording.for_reading(table.rename(columns=_KEY_HEADINGS), sample.design),
        formats=dict.fromkeys(_KEY_HEADINGS.values(), ".1%"),
    )
    outcomes = sample.outcomes
    presses = outcomes.groupby(["group", "response"], observed=True).size()
    page.attach("presses_by_color", presses.rename("presses").reset_index())


def stroop_effect(sample: Sample) -> pd.DataFrame:
    """Paired t tests of participants' mean RTs for paid ink naming against paid word reading."""
    trials = sample.trials
    usable = trials["goal_consistent"].fillna(0) == 1
    if "reshown" in trials:
        usable &= trials["reshown"].fillna(0) != 1
    paid = trials.loc[usable, ["participant", "phase", "choice", "rt_ms"]]
    transfer, rows = paid["phase"].isin(sample.design.test_phases), []
    for phases, part in (("all", paid), ("mapping", paid[~transfer]), ("transfer", paid[transfer])):
        if part.empty and phases != "all":
            continue
        means = part.groupby(["participant", "choice"], observed=True)["rt_ms"].mean().unstack()
        means = means.reindex(columns=["cn", "wr"]).dropna()
        row: dict[str, Any] = {"phases": phases, "participants": len(means)}
        row |= {"naming_ms": means["cn"].mean(), "reading_ms": means["wr"].mean()}
        try:
            fit = stats.linear(means.assign(cost=means["cn"] - means["wr"]), "cost", [])
            row |= fit.test("Intercept", sample.plan.alpha)._asdict()
        except NotEstimable:
            row["note"] = "Too few participants were paid for both tasks, or their times are equal."
        rows.append(row)
    columns = ["phases", "participants", "naming_ms", "reading_ms", "estimate", "se", "statistic"]
    return pd.DataFrame(rows, columns=[*columns, "df", "p", "low", "high", "note"])


def _write_stroop_effect(page: Page, sample: Sample) -> None:
    page.heading("Was naming the ink slower than reading?", 3)
    table = stroop_effect(sample)
    overall = table.iloc[0]
    if pd.isna(overall["p"]):
        page.text(f"This cannot be tested. {overall['note']}")
    elif overall["p"] < sample.plan.alpha and overall["estimate"] > 0:
        page.text(
            f"Yes, by {overall['estimate']:,.0f} ms ({wording.p_equals(overall['p'])}), as it "
            "should be if naming the ink is the task that needs control."
        )
    else:
        page.warning(
            f"Naming the ink was not reliably slower than reading (the difference is "
            f"{wording.number(overall['estimate'])} ms, {wording.p_equals(overall['p'])}). The "
            "account in terms of control assumes that it is the harder task."
        )
    shown = pd.DataFrame(
        {
            "Phases": table["phases"],
            "Participants": table["participants"],
            "Naming (ms)": table["naming_ms"],
            "Reading (ms)": table["reading_ms"],
            "Difference": table["estimate"],
            f"{wording.level(sample.plan.alpha)} interval": list(
                map(wording.interval, table["low"], table["high"])
            ),
            "Statistic": list(map(wording.statistic, table["statistic"], table["df"])),
            "p": table["p"],
        }
    )
    caption = "Paired t tests on each participant's mean times, for responses that were correct."
    page.table("stroop_effect", table, caption, shown=shown, formats={"p": wording.p_value})
