"""The report's regressions, declared once, for the analysis and for power alike."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from math import isinf
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc import stats
from lvoc.errors import InputError
from lvoc.reports.key_history import HABITS, LINKS, VALUES, key_history
from lvoc.stats.regression import NotEstimable, Regression
from lvoc.task.design import Design
from lvoc.task.inclusion import analysed, plan_of
from lvoc.task.outcomes import (
    check_columns,
    offers_are_equal,
    pooled_types,
    reward_rates,
    transfer_outcomes,
    type_name,
)
from lvoc.task.plan import Contrast, Plan, Selection
from lvoc.task.quality import refuse_impossible
from lvoc.task.table_design import design_of, with_design

Outcome = Literal["error", "analysed_rt_ms"]


class Spec(NamedTuple):
    """A test of `trials` `against` others, of a `slope`, or of how the two's slopes differ."""

    label: str
    trials: Selection
    against: Selection | None = None
    slope: str | None = None
    covariates: tuple[str, ...] = ()
    random_slopes: bool = True  # for whatever is tested within a person
    by_participant: bool = False  # a t test on a number per participant
    direction: int = 1  # the sign that is predicted
    outcome: str | None = None  # if it is not the caller's to choose

    @property
    def types(self) -> list[str]:
        sides = (self.trials, self.against or {})
        return [str(name) for side in sides for name in side.get("trial_type", ())]

    @property
    def adjusts_for_keys(self) -> bool:
        return VALUES[0] in self.covariates

    @property
    def names_a_block(self) -> bool:
        return "phase" in self.trials or "phase" in (self.against or {})

    def suits(self, design: Design) -> bool:
        """Whether the design has the trial types."""
        tested = {*design.tested_types, *pooled_types(design.tested_types)}
        return self.names_a_block or set(self.types) <= tested

    def on_means(self) -> "Spec":
        label = f"{self.label}, participants' means"
        return self._replace(label=label, covariates=(), by_participant=True)


def _of(trial_type: str) -> Selection:
    return {"trial_type": (trial_type,)}


def _slope(trial_type: str, direction: int = 1) -> Spec:
    return Spec(type_name(trial_type), _of(trial_type), slope="level", direction=direction)


_MALTRANSFER = Spec("BOTH against WR CONTROL", _of("both"), _of("wr_control"), None, ("level",))
_SHARED = Spec("NEITHER against BOTH", _of("neither"), _of("both"), None, ("level",), direction=-1)
_INTERACTION = Spec("BOTH against WR CONTROL × frequency", _of("both"), _of("wr_control"), "level")
_KEYS = (*VALUES, *HABITS)

PAPER_TESTS = {
    "all_transfer": Spec("All transfer trials", {}, slope="level"),
    "reward_rate": Spec(
        "Reward rate", {}, slope="level", by_participant=True, direction=-1, outcome="reward_rate"
    ),
    "both": _slope("both"),
    "neither": _slope("neither"),
    "either": _slope("either", -1),
    "wr_control": _slope("wr_control"),
    "cn_control": _slope("cn_control"),
    "both_learning": Spec(
        "BOTH, per trial seen", _of("both"), None, "seen", ("level",), direction=-1
    ),
    "both_vs_wr_control": _MALTRANSFER._replace(random_slopes=False),
    "neither_vs_both": _SHARED._replace(random_slopes=False),
}
FURTHER_TESTS = {
    "interaction": _INTERACTION,
    "both_vs_wr_control_slopes": _MALTRANSFER._replace(
        label="BOTH against WR CONTROL, random slopes"
    ),
    "neither_vs_both_slopes": _SHARED._replace(label="NEITHER against BOTH, random slopes"),
    # These hold their level with few participants, and survive a cell without errors.
    "both_means": _slope("both").on_means(),
    "both_vs_wr_control_means": _MALTRANSFER.on_means(),
    "interaction_means": _INTERACTION.on_means(),
}
KEY_TESTS = {
    "both_vs_wr_control_adjusted": _MALTRANSFER._replace(
        label="BOTH against WR CONTROL, adjusted for key history", covariates=("level", *_KEYS)
    ),
    "both_vs_wr_control_links": _MALTRANSFER._replace(
        label="BOTH against WR CONTROL, also adjusted for links to keys",
        covariates=("level", *_KEYS, *LINKS),
    ),
}
TESTS = PAPER_TESTS | FURTHER_TESTS | KEY_TESTS
# Without a random slope, a contrast is significant far too often when people differ.
DEFAULT_TESTS = tuple(name for name, spec in TESTS.items() if spec.random_slopes)

FEWEST_FOR_A_MEAN = 4  # a t test on means of one or two choices is far from its level
_COLUMNS = [
    *("estimate", "se", "statistic", "df", "p", "low", "high", "bayes_factor"),
    *("observations", "participants", "formula", "note"),
]


def planned_tests(plan: Plan) -> dict[str, Spec]:
    """The plan's contrasts. One that has the name of a built-in test is `planned_NAME`."""
    return {
        "planned_" * (contrast.name in TESTS) + contrast.name: _planned(contrast)
        for contrast in plan.contrasts
    }


def _planned(contrast: Contrast) -> Spec:
    return Spec(
        contrast.name,
        contrast.trials,
        contrast.against or None,
        contrast.slope,
        direction=1 if contrast.expect == "higher" else -1,
        outcome="error" if contrast.outcome == "error" else "analysed_rt_ms",
    )


def chosen_tests(names: Iterable[str], known: Mapping[str, Spec]) -> dict[str, Spec]:
    names = [names] if isinstance(names, str) else list(names)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"there is no test {unknown[0]!r}; there are {', '.join(known)}")
    return {name: known[name] for name in names}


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


class _Table:
    """Outcomes as arrays. Many tests ask for the same trials, and pandas is slow to find them."""

    def __init__(self, outcomes: pd.DataFrame, design: Design) -> None:
        self._outcomes, self._design = outcomes, design
        self._chosen: dict[str, NDArray[np.bool_]] = {}
        self.who = pd.factorize(outcomes["participant"])[0]
        self.column = cache(lambda name: outcomes[name].to_numpy())

    def chosen(self, selection: Selection) -> NDArray[np.bool_]:
        if (key := repr(selection)) not in self._chosen:
            self._chosen[key] = among(self._outcomes, selection, self._design)
        return self._chosen[key]


class Responses:
    """The scored trials of those who are in the tests, prepared once for any number of tests."""

    def __init__(self, trials: pd.DataFrame, design: Design) -> None:
        self.trials, self.design = with_design(trials, design), design
        self.outcomes = transfer_outcomes(self.trials, everybody=True)
        self._in_test_blocks = _Table(self.outcomes, design)

    @cached_property
    def _in_every_block(self) -> _Table:
        phases = self.design.rewarded_phases
        return _Table(transfer_outcomes(self.trials, everybody=True, phases=phases), self.design)

    @cached_property
    def _with_key_history(self) -> _Table:
        columns = ["participant", "phase", "trial", "word", "ink", "response", "points"]
        played = self.trials.loc[self.trials["phase"] != "training", columns].reset_index(drop=True)
        history = played[["participant", "trial"]].join(key_history(played, self.design))
        tested = history[played["phase"].isin(self.design.test_phases)]
        return _Table(self.outcomes.merge(tested, on=["participant", "trial"]), self.design)

    def test(
        self,
        specs: Mapping[str, Spec],
        outcome: Outcome,
        alpha: float,
        *,
        bayes_factors: bool = False,
        corrected: bool = True,
    ) -> pd.DataFrame:
        results = []
        for spec in specs.values():
            try:
                rows = self.rows(spec, outcome)
                result = _result(spec, rows, spec.outcome or outcome, self.design)
                results.append(result.summary(alpha, bayes_factors, corrected))
            except NotEstimable as reason:
                results.append({"note": str(reason)})
            results[-1]["note"] = _in_plain_words(results[-1]["note"])
        return pd.DataFrame(results, pd.Index(list(specs), name="test"), _COLUMNS)

    def rows(self, spec: Spec, outcome: Outcome = "error") -> pd.DataFrame:
        """What a test sees: `participant`, the outcome, its terms, and `contrast` (1 or 0)."""
        measure = spec.outcome or outcome
        if measure == "reward_rate":
            if not offers_are_equal(self.design):
                raise NotEstimable(
                    "The points on offer differ between the levels, so reward rates would differ "
                    "whatever people did."
                )
            table = _Table(reward_rates(self.outcomes), self.design)
        elif spec.names_a_block:
            table = self._in_every_block
        else:
            table = self._with_key_history if spec.adjusts_for_keys else self._in_test_blocks
        usable, sides = ~np.isnan(table.column(measure)), []
        for selection in (spec.trials, spec.against) if spec.against else (spec.trials,):
            sides.append(usable & table.chosen(selection))
            if not sides[-1].any():
                raise NotEstimable(f"There are no {described(selection)} to analyse.")
        kept = np.logical_or.reduce(sides)
        names = (measure, "level", *spec.covariates, spec.slope or "level")
        columns = {"participant": table.who[kept], "contrast": 1.0 * sides[0][kept]}
        return pd.DataFrame(
            columns | {name: table.column(name)[kept] for name in names}, copy=False
        )


def among(table: pd.DataFrame, selection: Selection, design: Design) -> NDArray[np.bool_]:
    """Which outcomes are chosen. A selection that names no phase is of the test blocks."""
    chosen = np.ones(len(table), bool)
    blocks: Selection = {"phase": design.test_phases} if "phase" in table else {}
    for column, values in (blocks | selection).items():
        matches = table[column].isin(values).to_numpy()
        if column == "trial_type":
            matches = matches | table["subtype"].isin(values).to_numpy()
        chosen &= matches
    return chosen


def described(selection: Selection) -> str:
    """Chosen trials in words, such as "BOTH trials with stake 20"."""
    types = " or ".join(type_name(str(name)) for name in selection.get("trial_type", ()))
    others = " and ".join(
        f"{column.replace('_', ' ')} {' or '.join(map(str, values))}"
        for column, values in selection.items()
        if column != "trial_type"
    )
    return f"{types} trials".strip() + (f" with {others}" if others else "")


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


def _result(spec: Spec, rows: pd.DataFrame, outcome: str, design: Design) -> _Result:
    factors = ["contrast"] * bool(spec.against) + ([spec.slope] if spec.slope else [])
    values = {name: rows[name].to_numpy() for name in (*factors, *spec.covariates)}
    if spec.slope and (only := values[spec.slope].min()) == values[spec.slope].max():
        if spec.slope == "level" and not design.varies_within:
            group = design.level_label(only)
            raise NotEstimable(f"Only the {group} group has these trials; a slope needs two.")
        raise NotEstimable(f"These trials all have one {spec.slope}; a slope needs two.")
    same = np.diff(rows["participant"].to_numpy()) == 0  # a participant's rows are together
    within = [name for name in factors if np.diff(values[name])[same].any()]
    across = [name for name in factors if name not in within]
    if spec.by_participant:
        return _Result(
            _by_participant(rows, outcome, within, across), outcome, _crossed(across), None, 0, []
        )
    covariates = [name for name in spec.covariates if np.ptp(values[name])]
    slopes = _crossed(within) if spec.random_slopes else []
    notes = _one_sided_cells(spec, rows, design) if outcome == "error" and spec.types else []
    return _Result(rows, outcome, covariates + _crossed(factors), slopes, 2 ** len(across), notes)


def _crossed(factors: list[str]) -> list[str]:
    return factors + [":".join(factors)] * (len(factors) > 1)


def _by_participant(
    rows: pd.DataFrame, outcome: str, within: list[str], across: list[str]
) -> pd.DataFrame:
    """Each participant's own mean, slope, or difference between two of those."""
    keys = ["participant", *across, *(["contrast"] if "contrast" in within else [])]
    cells = rows.groupby(keys)
    values = cells[outcome].mean()
    if slope := next((name for name in within if name != "contrast"), None):
        centred = rows[slope] - cells[slope].transform("mean")
        products = rows.assign(xy=centred * rows[outcome], xx=centred**2).groupby(keys)
        spread = products["xx"].sum()
        values = products["xy"].sum() / spread.where(spread > 0)
    if outcome != "reward_rate":
        values = values.where(cells.size() >= FEWEST_FOR_A_MEAN)
    if "contrast" in within:
        sides = values.unstack("contrast")
        values = sides[1] - sides[0]
    if values.isna().all():
        raise NotEstimable(f"Nobody has the {FEWEST_FOR_A_MEAN} responses that a mean needs.")
    return values.dropna().rename(outcome).reset_index()


def _one_sided_cells(spec: Spec, rows: pd.DataFrame, design: Design) -> list[str]:
    """A cell of all or no errors has no log odds, though a line through the others may."""
    cell = 2 * rows["level"].to_numpy() + rows["contrast"].to_numpy(np.intp)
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
