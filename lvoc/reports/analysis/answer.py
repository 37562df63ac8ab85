"""The opening answer, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from lvoc.reports.analysis.sample import Sample
from lvoc.reports.analysis.wording import (
    interval,
    level,
    listed,
    number,
    one_unit,
    p_equals,
    question_of,
)
from lvoc.reports.html import Page
from lvoc.reports.hypotheses import TESTS, Spec, planned_tests
from lvoc.reports.key_history import has_key_confound
from lvoc.reports.questions import GROWTH, MALTRANSFER, SPECIFICITY, Question, Verdict, sign_of
from lvoc.task.outcomes import error_rates, type_name

_MALTRANSFER: dict[Verdict, str] = {
    "yes": "There is maltransfer.",
    "keys": "BOTH trials have more errors than WR CONTROL trials, but learning which keys pay "
    "could explain that.",
    "opposite": "There is no maltransfer: the difference runs the other way.",
    "not shown": "These data do not show maltransfer.",
    "unclear": "It is unclear whether there is maltransfer.",
    "untestable": "Maltransfer cannot be tested in these data.",
}
_GROWTH: dict[Verdict, str] = {
    "yes": "Errors on BOTH trials grow with {factor}.",
    "opposite": "Errors on BOTH trials fall with {factor}, against the prediction.",
    "not shown": "These data do not show that errors on BOTH trials grow with {factor}.",
    "unclear": "It is unclear whether errors on BOTH trials change with {factor}.",
    "untestable": "Growth with {factor} cannot be tested in these data.",
}
_GAP = "the gap between BOTH and WR CONTROL trials"
_SPECIFIC: dict[Verdict, str] = {
    "yes": f"{{factor}} widens {_GAP}, as transfer through shared features predicts.",
    "keys": f"{{factor}} widens {_GAP}, but learning which keys pay could explain that.",
    "opposite": f"{{factor}} narrows {_GAP}, against transfer through shared features.",
    "not shown": f"These data do not show that {{factor}} widens {_GAP}, so any growth may "
    "be a general shift toward naming the ink.",
    "unclear": f"It is unclear whether {{factor}} changes {_GAP}.",
    "untestable": "Whether growth is specific to shared features cannot be tested in these data.",
}
READING_NUMBERS = (
    "Effects on errors are given in log odds, which are log(errors ÷ correct responses). Zero "
    "means no effect, and a positive effect means more errors: adding 0.7 doubles the odds of an "
    "error, as from 20% to 33%. A mixed model is a regression on single trials that allows for "
    "people differing from each other."
)
_PLANNED = {
    1: "is supported",
    -1: "came out against the prediction",
    0: "is not significant",
    None: "cannot be tested in these data",
}


class Paragraph(NamedTuple):
    headline: str
    detail: str

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def paragraphs(sample: Sample, tests: pd.DataFrame) -> list[Paragraph]:
    """The paper's questions, where the design has their trial types, and then the plan's."""
    if sample.trials.empty:
        return [
            Paragraph(
                "Nothing can be tested.", "Nobody is analysed; the participants' table says why."
            )
        ]
    design, alpha = sample.design, sample.plan.alpha
    rates = error_rates(sample.outcomes)
    growth, unit = _by_level(sample, rates, "both"), f"per {one_unit(design)}"
    questions = [
        (MALTRANSFER, _MALTRANSFER, _by_type(rates), "The difference in log odds"),
        (GROWTH, _GROWTH, growth, f"The slope, in log odds {unit},"),
        (
            SPECIFICITY,
            _SPECIFIC,
            _by_level(sample, rates, "wr_control"),
            "The difference in slopes",
        ),
    ]
    found, verdicts = [], {}
    for question, headlines, facts, what in questions[: 3 if growth else 2]:
        if not TESTS[question.model].suits(design):
            continue
        verdicts[question] = verdict = question.verdict(tests, alpha)
        detail = [
            facts,
            _evidence(what, tests.loc[question.model], tests.loc[question.means], alpha),
        ]
        if verdict in ("yes", "keys"):
            detail.append(_beyond_keys(question, tests, alpha))
        headline = headlines[verdict].format(factor=design.factor)
        found.append(Paragraph(headline[0].upper() + headline[1:], " ".join(filter(None, detail))))
    planned = planned_tests(sample.plan)
    found += [_planned(sample, name, spec, tests) for name, spec in planned.items()]
    if not found:
        advice = (
            "The design lacks the paper's trial types, and its plan names no contrasts. To get an "
            "answer, add [[plan.contrasts]] to the study file, as the manual's page on the "
            "analysis shows."
        )
        return [Paragraph("No question is tested.", advice)]
    if limits := " ".join(_limits(sample, verdicts)):
        found.append(Paragraph("What the tests cannot show.", limits))
    return found


def _by_type(rates: pd.DataFrame) -> str:
    means = rates.groupby("trial_type", observed=True)["error_rate"].mean()
    if not {"both", "wr_control"} <= set(means.index):
        return ""
    return (
        f"Participants chose the task that did not pay on {means['both']:.0%} of BOTH trials and "
        f"{means['wr_control']:.0%} of WR CONTROL trials."
    )


def _by_level(sample: Sample, rates: pd.DataFrame, trial_type: str) -> str:
    means = rates[rates["trial_type"] == trial_type].groupby("level")["error_rate"].mean()
    if len(means) < 2:
        return ""
    shares, levels = (f"{rate:.0%}" for rate in means), map(sample.design.level_label, means.index)
    units = "blocks" if sample.design.varies_within else "groups"
    return f"{type_name(trial_type)} errors were {listed(shares)} in the {listed(levels)} {units}."


def _estimate(test: pd.Series, alpha: float) -> str:
    spread = f"{level(alpha)} interval {interval(test['low'], test['high'])}"
    return f"{number(test['estimate'])} ({spread}, {p_equals(test['p'])})"


def _evidence(what: str, model: pd.Series, means: pd.Series, alpha: float) -> str:
    if pd.isna(model["p"]) and pd.isna(means["p"]):
        return str(model["note"])
    if pd.isna(means["p"]):
        check = f"Participants' means cannot confirm this. {means['note']}"
    else:
        check = f"A t test on participants' means gives {p_equals(means['p'])}."
    if pd.isna(model["p"]):
        return f"The mixed model has no estimate. {model['note']} {check}"
    return f"{what} is {_estimate(model, alpha)}. {check}"


def _beyond_keys(question: Question, tests: pd.DataFrame, alpha: float) -> str:
    if not question.adjusted:
        return "This says that errors grow, and not why: learning about the keys can do that too."
    if pd.isna((adjusted := tests.loc[question.adjusted])["p"]):
        return f"It could not be adjusted for each key's history. {adjusted['note']}"
    return (
        "After allowing for how often each key had been pressed and had paid, in general and for "
        f"stimuli with the same features, it is {_estimate(adjusted, alpha)}."
    )


def _planned(sample: Sample, name: str, spec: Spec, tests: pd.DataFrame) -> Paragraph:
    """The mixed model decides, or the participants' means where it has no estimate."""
    model, means, alpha = tests.loc[name], tests.loc[f"{name} means"], sample.plan.alpha
    sign = sign_of(means if pd.isna(model["p"]) else model, alpha)
    units = "log odds" if spec.outcome == "error" else "milliseconds"
    evidence = _evidence(f"The estimate, in {units},", model, means, alpha)
    return Paragraph(
        f"The planned contrast “{spec.label}” {_PLANNED[sign and sign * spec.direction]}.",
        f"The plan predicted that {question_of(spec, sample.design)}. {evidence}",
    )


def _limits(sample: Sample, verdicts: dict[Question, Verdict]) -> Iterator[str]:
    if "keys" in verdicts.values() and has_key_confound(sample.design):
        yield (
            "In this design, BOTH and WR CONTROL trials are answered on different keys, so people "
            "who learn only which keys pay would give this result too. That does not rule out "
            "maltransfer, because allowing for the keys also removes most of a real effect. A "
            "design such as the cued example (lvoc study --example cued) can tell the two apart."
        )
    if verdicts.get(MALTRANSFER) == "yes":
        yield (
            "Maltransfer does not single out the LVOC model, since other ways of learning from "
            "a stimulus's features can produce it."
        )
    if "not shown" in verdicts.values():
        yield (
            "A test that is not significant does not show that there is no effect; its interval "
            "says how large an effect could have been missed."
        )
    if verdicts and set(sample.design.rewarded_phases) == set(sample.design.test_phases):
        yield "This design has no mapping phases, so transfer can come only from EITHER trials."


def write(page: Page, found: list[Paragraph], warnings: list[str]) -> None:
    page.heading("The answer")
    for warning in warnings:
        page.warning(warning)
    for headline, detail in found:
        page.text(detail, lead=headline)
