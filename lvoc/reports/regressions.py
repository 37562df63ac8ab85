"""Run the report's tests on a trial table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from math import isinf
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc import stats
from lvoc.errors import InputError
from lvoc.reports.hypotheses import (
    DEFAULT_TESTS,
    TESTS,
    Spec,
    chosen_tests,
    described,
    planned_tests,
)
from lvoc.reports.key_history import key_history
from lvoc.stats.regression import NotEstimable, Regression
from lvoc.task.design import Design
from lvoc.task.inclusion import analysed, plan_of
from lvoc.task.outcomes import (
    check_columns,
    offers_are_equal,
    reward_rates,
    transfer_outcomes,
)
from lvoc.task.plan import Plan, Selection
from lvoc.task.quality import refuse_impossible
from lvoc.task.table_design import design_of, with_design

Outcome = Literal["error", "analysed_rt_ms"]
Columns = dict[str, NDArray[Any]]


FEWEST_FOR_A_MEAN = 4  # a t test on means of one or two choices is far from its level
_COLUMNS = [
    *("estimate", "se", "statistic", "df", "p", "low", "high", "bayes_factor"),
    *("observations", "participants", "formula", "note"),
]


def regressions(
    trials: pd.DataFrame,
    tests: Iterable[str] | None = None,
    *,
    design: Design | None = None,
    plan: Plan | None = None,
    outcome: Outcome = "error",
    alpha: float | None = None,
    bayes_factors: bool = False,
    corrected: bool = True,
) -> pd.DataFrame:
    """A row for each test, indexed by its name, with two-sided p and a 1 − alpha interval.

    By default the tests are those that hold their level, and the plan's contrasts. Logistic tests
    are corrected for the number of participants; `corrected=False` gives the paper's z tests. A
    test that the data cannot support has NaN for its numbers and the reason in `note`.
    """
    if outcome not in get_args(Outcome):
        raise InputError(f"outcome is {' or '.join(get_args(Outcome))}, not {outcome!r}")
    if alpha is not None and not 0 < alpha < 1:
        raise InputError(f"alpha is a share between 0 and 1, such as 0.05, not {alpha}")
    check_columns(trials)
    design, plan = design_of(trials, design), plan or plan_of(trials) or Plan()
    plan.check(design)
    planned = planned_tests(plan)
    specs = chosen_tests([*DEFAULT_TESTS, *planned] if tests is None else tests, TESTS | planned)
    included = analysed(with_design(trials, design), plan)
    refuse_impossible(included)
    return Responses(included, design).test(
        specs, outcome, alpha or plan.alpha, bayes_factors=bayes_factors, corrected=corrected
    )


class Selector:
    """A table's columns as arrays, and its chosen rows. Tests ask often, and pandas is slow."""

    def __init__(self, table: pd.DataFrame, design: Design) -> None:
        self._blocks: Selection = {"phase": design.test_phases} if "phase" in table else {}
        self.column = cache(lambda name: table[name].to_numpy())
        self._matches = cache(lambda name, values: table[name].isin(values).to_numpy())
        self.who = pd.factorize(table["participant"])[0]

    def chosen(self, selection: Selection, rows: slice = slice(None)) -> NDArray[np.bool_]:
        """A selection that names no phase is of the test blocks."""
        chosen = np.ones(len(self.who[rows]), bool)
        for name, values in (self._blocks | selection).items():
            columns = (name, "subtype") if name == "trial_type" else (name,)
            chosen &= np.logical_or.reduce([self._matches(each, values)[rows] for each in columns])
        return chosen


class Responses:
    """The scored trials of those who are in the tests, prepared once for any number of tests."""

    def __init__(self, trials: pd.DataFrame, design: Design) -> None:
        self.trials, self.design = with_design(trials, design), design
        self.outcomes = transfer_outcomes(self.trials, everybody=True)
        self._in_test_blocks = Selector(self.outcomes, design)

    @cached_property
    def _in_every_block(self) -> Selector:
        phases = self.design.rewarded_phases
        return Selector(transfer_outcomes(self.trials, everybody=True, phases=phases), self.design)

    @cached_property
    def _reward_rates(self) -> Selector:
        if not offers_are_equal(self.design):
            raise NotEstimable(
                "The points on offer differ between the levels, so reward rates would differ "
                "whatever people did."
            )
        return Selector(reward_rates(self.outcomes), self.design)

    @cached_property
    def _with_key_history(self) -> Selector:
        columns = ["participant", "phase", "trial", "word", "ink", "response", "points"]
        columns += [cue.name for cue in self.design.cues]
        played = self.trials.loc[self.trials["phase"] != "training", columns].reset_index(drop=True)
        history = played[["participant", "trial"]].join(key_history(played, self.design))
        tested = history[played["phase"].isin(self.design.test_phases)]
        return Selector(self.outcomes.merge(tested, on=["participant", "trial"]), self.design)

    def test(
        self,
        specs: Mapping[str, Spec],
        outcome: Outcome,
        alpha: float,
        *,
        bayes_factors: bool = False,
        corrected: bool = True,
        people: range | None = None,
    ) -> pd.DataFrame:
        """`people` are places in the table's order of participants; the default is all of them."""
        results = []
        for spec in specs.values():
            try:
                rows = self.rows(spec, outcome, people)
                result = _result(spec, rows, spec.outcome or outcome, self.design)
                results.append(result.summary(alpha, bayes_factors, corrected))
            except NotEstimable as reason:
                results.append({"note": str(reason)})
            results[-1]["note"] = _in_plain_words(results[-1]["note"])
        return pd.DataFrame(results, pd.Index(list(specs), name="test"), _COLUMNS)

    def rows(self, spec: Spec, outcome: Outcome = "error", people: range | None = None) -> Columns:
        """What a test sees: `participant`, the outcome, its terms, and `contrast` (1 or 0)."""
        measure = spec.outcome or outcome
        if measure == "reward_rate":
            table = self._reward_rates
        elif spec.names_a_block:
            table = self._in_every_block
        else:
            table = self._with_key_history if spec.adjusts_for_keys else self._in_test_blocks
        own = slice(*table.who.searchsorted([people.start, people.stop]) if people else [None])
        usable, sides = ~np.isnan(table.column(measure)[own]), []
        for selection in (spec.trials, spec.against) if spec.against else (spec.trials,):
            sides.append(usable & table.chosen(selection, own))
            if not sides[-1].any():
                raise NotEstimable(f"There are no {described(selection)} to analyse.")
        kept = np.flatnonzero(np.logical_or.reduce(sides))
        names = (measure, "level", *spec.covariates, spec.slope or "level")
        columns: Columns = {"participant": table.who[own][kept], "contrast": 1.0 * sides[0][kept]}
        return columns | {name: table.column(name)[own][kept] for name in names}


class _Result(NamedTuple):
    rows: pd.DataFrame
    outcome: str
    fixed: list[str]  # the tested term is the last
    slopes: list[str] | None  # None where there is one row for each participant
    between: int  # the coefficients that the participants' own effects are spent on
    notes: list[str]

    def fit(self, fixed: list[str]) -> Regression:
        if self.slopes is None:
            return stats.linear(self.rows, self.outcome, fixed)
        mixed = stats.mixed_logistic if self.outcome == "error" else stats.mixed_linear
        return mixed(self.rows, self.outcome, fixed, "participant", self.slopes)

    def summary(self, alpha: float, bayes_factors: bool, corrected: bool) -> dict[str, Any]:
        full = self.fit(self.fixed)
        notes, tested = [*full.notes, *self.notes], full
        if corrected and isinf(full.df[0]):
            tested = _for_few_participants(full, self.between)
            notes = [note for note in notes if "z tests give" not in note]
        result: dict[str, Any] = tested.test(full.terms[-1], alpha)._asdict()
        if bayes_factors and self.fixed:
            try:
                result["bayes_factor"] = stats.bic_bayes_factor(full, self.fit(self.fixed[:-1]))
            except NotEstimable as reason:
                notes.append(f"No Bayes factor, as the model without the term failed: {reason}")
        formula = f"{self.outcome.removeprefix('analysed_')} ~ {' + '.join(self.fixed) or 1}"
        if self.slopes is not None:
            formula += f" + ({' + '.join(['1', *self.slopes])} | participant)"
        return result | {
            "observations": full.observations,
            "participants": full.groups or full.observations,
            "formula": formula,
            "note": " ".join(notes),
        }


def _for_few_participants(fit: Regression, between: int) -> Regression:
    """Allow for the spread between people being an estimate, as a t test on their means does.

    Maximum likelihood divides that variance by n, where n − `between` is unbiased.
    """
    if (df := fit.groups - between) < 1:
        raise NotEstimable(f"{fit.groups} participants are too few for this test.")
    return replace(fit, covariance=fit.covariance * fit.groups / df, df=np.full(len(fit.df), df))


def _result(spec: Spec, rows: Columns, outcome: str, design: Design) -> _Result:
    factors = ["contrast"] * bool(spec.against) + ([spec.slope] if spec.slope else [])
    if spec.slope and (only := rows[spec.slope].min()) == rows[spec.slope].max():
        if spec.slope == "level" and not design.varies_within:
            group = design.level_label(only)
            raise NotEstimable(f"Only the {group} group has these trials; a slope needs two.")
        raise NotEstimable(f"These trials all have one {spec.slope}; a slope needs two.")
    same = np.diff(rows["participant"]) == 0  # a participant's rows are together
    within = [name for name in factors if np.diff(rows[name])[same].any()]
    across = [name for name in factors if name not in within]
    if spec.by_participant:
        means = pd.DataFrame(_by_participant(rows, outcome, within, across), copy=False)
        return _Result(means, outcome, _crossed(across), None, 0, [])
    fixed = [name for name in spec.covariates if np.ptp(rows[name])] + _crossed(factors)
    slopes = _crossed(within) if spec.random_slopes else []
    notes = _one_sided_cells(spec, rows, design) if outcome == "error" and spec.types else []
    return _Result(pd.DataFrame(rows, copy=False), outcome, fixed, slopes, 2 ** len(across), notes)


def _crossed(factors: list[str]) -> list[str]:
    return factors + [":".join(factors)] * (len(factors) > 1)


@np.errstate(invalid="ignore")  # a person who lacks a cell, or a slope, gets NaN
def _by_participant(rows: Columns, outcome: str, within: list[str], across: list[str]) -> Columns:
    """Each participant's own mean, slope, or difference between two of those."""
    _, firsts, who = np.unique(rows["participant"], return_index=True, return_inverse=True)
    sides = 2 if "contrast" in within else 1
    cell = sides * who + (sides - 1) * rows["contrast"].astype(np.intp)
    total = partial(np.bincount, cell, minlength=sides * len(firsts))
    values = total(rows[outcome]) / total()
    if slope := next((name for name in within if name != "contrast"), None):
        centred = rows[slope] - (total(rows[slope]) / total())[cell]
        values = total(centred * rows[outcome]) / total(centred**2)
    if outcome != "reward_rate":
        values[total() < FEWEST_FOR_A_MEAN] = np.nan
    if sides == 2:
        values = values[1::2] - values[::2]
    if not (known := ~np.isnan(values)).any():
        raise NotEstimable(f"Nobody has the {FEWEST_FOR_A_MEAN} responses that a mean needs.")
    return {name: rows[name][firsts[known]] for name in across} | {outcome: values[known]}


def _one_sided_cells(spec: Spec, rows: Columns, design: Design) -> list[str]:
    """A cell of all or no errors has no log odds, though a line through the others may."""
    cell = 2 * rows["level"] + rows["contrast"].astype(np.intp)
    responses, errors = np.bincount(cell), np.bincount(cell, rows["error"])
    one_sided = np.flatnonzero((responses > 0) & ((errors == 0) | (errors == responses)))
    return [
        f"At {design.level_label(int(level))} there were {'only' if errors[place] else 'no'} "
        f"errors on {described(spec.trials if first else spec.against or {})}, so the "
        "estimate's size rests on the model."
        for place, level, first in zip(one_sided, *divmod(one_sided, 2), strict=True)
    ]


def _in_plain_words(note: str) -> str:
    for name, words in {
        "values of participant": "participants",
        "analysed_rt_ms": "RT",
        "reward_rate": "reward rate",
        "contrast:": "the kind of trial × ",
        "contrast": "the kind of trial",
    }.items():
        note = note.replace(name, words)
    return note
