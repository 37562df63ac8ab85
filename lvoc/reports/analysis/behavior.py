"""The plan's contrasts, and the paper's regressions beside its published values, with figures."""

from typing import NamedTuple

import pandas as pd

from lvoc.figures.behavior import (
    CAPTIONS,
    both_course_figure,
    contrast_figure,
    error_rate_caption,
    error_rate_figure,
    reward_rate_figure,
)
from lvoc.figures.features import feature_history_figure
from lvoc.progress import Progress
from lvoc.reports.analysis import wording
from lvoc.reports.analysis.sample import Sample
from lvoc.reports.html import Page, cell_text
from lvoc.reports.hypotheses import (
    FURTHER_TESTS,
    KEY_TESTS,
    PAPER_TESTS,
    Spec,
    described,
    planned_tests,
)
from lvoc.reports.questions import GROWTH
from lvoc.reports.regressions import Outcome
from lvoc.task import published
from lvoc.task.design import PAPER
from lvoc.task.outcomes import offers_are_equal, reward_rates


class Tests(NamedTuple):
    """Each table has a `label`, and `suits`, which says whether the design has the trial types."""

    paper: pd.DataFrame  # on errors, as the paper ran them
    corrected: pd.DataFrame  # on errors, holding their level; and the plan's, on their own outcome
    times: pd.DataFrame
    planned: list[str]  # the rows of `corrected` that are the plan's


def run_tests(sample: Sample, progress: Progress) -> Tests:
    def run(specs: dict[str, Spec], outcome: Outcome, corrected: bool = True) -> pd.DataFrame:
        alpha, design = sample.plan.alpha, sample.design
        table = sample.responses.test(
            specs, outcome, alpha, bayes_factors=True, corrected=corrected
        )
        labels = [
            spec.label.replace("× frequency", f"× {design.factor}") for spec in specs.values()
        ]
        return table.assign(label=labels, suits=[spec.suits(design) for spec in specs.values()])

    planned: dict[str, Spec] = {}
    for name, spec in planned_tests(sample.plan).items():
        planned |= {name: spec, f"{name} means": spec.on_means()}
    growth = {GROWTH.model: PAPER_TESTS[GROWTH.model]}
    timed = {name: spec for name, spec in (PAPER_TESTS | FURTHER_TESTS).items() if not spec.outcome}
    progress("Running the regressions", 0, 3)
    paper = run(PAPER_TESTS, "error", corrected=False)
    progress("Running the regressions", 1, 3)
    corrected = run(growth | FURTHER_TESTS | KEY_TESTS | planned, "error")
    progress("Running the regressions", 2, 3)
    return Tests(paper, corrected, run(timed, "analysed_rt_ms"), list(planned))


def write(page: Page, sample: Sample, tests: Tests, model: pd.DataFrame | None) -> None:
    if not sample.trials.empty:
        _figures(page, sample, model)
    if tests.planned:
        _write_planned(page, sample, tests)
    design, alpha = sample.design, sample.plan.alpha
    page.heading("The paper's tests")
    if len(design.levels) > 1:
        page.text(
            f"Most of the paper's regressions ask whether errors change with {design.factor}, and "
            f"β is the change in the log odds of an error per {wording.one_unit(design)}. For "
            "reward rate, β is in points per second."
        )
    if PAPER_TESTS["both"].suits(design):
        page.text(
            "A test of one type against another gives the first minus the second. Use this table "
            "to compare with the paper, and the next section to draw conclusions. The tests are "
            "run as the paper ran them, so the p values are a little too small with few "
            "participants. They are far too small for the tests of one type against another, "
            "which assume that it affects everybody alike."
        )
    else:
        page.text("Only those of the paper's tests whose trial types this design has are run.")
    errors = tests.paper
    if (design.factor, design.factor_unit) == (PAPER.factor, PAPER.factor_unit):
        printed = pd.DataFrame(published.REGRESSIONS.values(), list(PAPER_TESTS), dtype=float)
        errors = errors.join(printed.add_prefix("published_"))
    write_tests(
        page,
        "regressions",
        errors,
        alpha,
        "Mixed logistic regressions of errors. SE is the standard error of β. The Bayes factor "
        "BF₁₀ says how many times more likely the data are with an effect than without one. It "
        "is approximated from the BIC, which leans toward no effect.",
    )
    page.heading("The same tests on response times", 3)
    write_tests(
        page,
        "regressions_rt",
        tests.times.loc[[name for name in PAPER_TESTS if name in tests.times.index]],
        alpha,
        "Mixed linear regressions of response times, so β is in milliseconds. The paper does not "
        "print its values for these.",
    )


def _write_planned(page: Page, sample: Sample, tests: Tests) -> None:
    page.heading("The planned contrasts")
    write_tests(
        page,
        "planned_contrasts",
        tests.corrected.loc[tests.planned],
        sample.plan.alpha,
        "The tests that the plan names. Each is a mixed model, where β is in log odds of an error "
        "or in milliseconds. A t test on participants' means follows as a check, with errors as "
        "a proportion. The p values are not corrected for the number of tests.",
    )
    for name, spec in planned_tests(sample.plan).items():
        if tests.corrected.loc[[name, f"{name} means"], "p"].isna().all():
            continue
        labels = [described(side) for side in (spec.trials, spec.against) if side is not None]
        slope = (spec.slope, wording.slope_name(spec.slope, sample.design)) if spec.slope else None
        rows, outcome = pd.DataFrame(sample.responses.rows(spec)), spec.outcome or "error"
        page.figure(
            f"contrast_{name}",
            contrast_figure(rows, outcome, labels, slope, simulated=sample.simulated),
            f"The planned contrast “{spec.label}”. {CAPTIONS['contrast']} The plan predicted that "
            f"{wording.question_of(spec, sample.design)}.",
        )


def write_tests(page: Page, name: str, tests: pd.DataFrame, alpha: float, caption: str) -> None:
    """A table of tests, with their doubts and the reasons for their gaps as notes below it."""
    table = tests.drop(columns=["label", "suits"]).reset_index()
    table.insert(1, "label", tests["label"].to_numpy())
    tests = tests[tests["suits"]]
    if tests.empty:
        page.attach(name, table)
        return
    labels = tests["label"]
    notes = list(dict.fromkeys(note for note in tests["note"] if note))
    marks = [f" [{notes.index(note) + 1}]" if note else "" for note in tests["note"]]
    shown = pd.DataFrame(
        {
            "Test": [label + mark for label, mark in zip(labels, marks, strict=True)],
            "β": tests["estimate"],
            "SE": tests["se"],
            f"{wording.level(alpha)} interval": list(
                map(wording.interval, tests["low"], tests["high"])
            ),
            "Statistic": list(map(wording.statistic, tests["statistic"], tests["df"])),
            "p": tests["p"],
            "BF₁₀": tests["bayes_factor"],
        }
    )
    shown["Statistic"] = shown["Statistic"].replace("", "not estimable")
    if "published_beta" in tests:
        shown["Published β"] = list(map(_as_printed, tests.index))
    formats = {"β": wording.number, "SE": wording.number, "p": wording.p_value}
    page.table(name, table, caption, shown=shown, formats=formats | {"BF₁₀": wording.bayes_factor})
    page.notes(f"[{number}] {note}" for number, note in enumerate(notes, 1))


def _as_printed(test: str) -> str:
    beta, se, statistic = published.REGRESSIONS[test]
    letter = "t" if test == "reward_rate" else "z"
    detail = f"SE {se}" if statistic is None else f"{letter} = {cell_text(statistic, '.2f')}"
    return f"{cell_text(beta, 'g')} ({detail})"


def _figures(page: Page, sample: Sample, model: pd.DataFrame | None) -> None:
    outcomes = sample.outcomes
    hollow = "" if model is None else " Hollow marks are the group fit of LVOC."
    page.figure(
        "figure4",
        error_rate_figure(outcomes, model),
        f"{error_rate_caption(sample.design)}{hollow} Compare the paper's Figure 4.",
    )
    if offers_are_equal(sample.design):
        caption = f"{CAPTIONS['reward_rate']} Compare the paper's Figure 2."
        page.figure("figure2", reward_rate_figure(outcomes), caption)
    page.attach("reward_rates", reward_rates(outcomes))
    if "both" not in sample.design.tested_types:
        return
    page.figure(
        "figure5",
        both_course_figure(outcomes),
        f"{CAPTIONS['both_course']} Compare the paper's Figure 5.",
    )
    page.figure(
        "figure3",
        feature_history_figure(sample.trials),
        f"{CAPTIONS['feature_history']} The participant has the median BOTH error rate at the "
        f"highest {sample.design.factor}. Compare the paper's Figure 3.",
    )
