"""What every regression returns."""

from dataclasses import dataclass, field
from math import isinf, log
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from lvoc.errors import InputError

Floats = NDArray[np.float64]


class NotEstimable(InputError):
    """These data cannot answer the question, and the message says why."""


class Test(NamedTuple):
    """One coefficient's two-sided Wald test and confidence interval."""

    estimate: float
    se: float
    statistic: float  # z where df is infinite, otherwise t
    df: float
    p: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    """A fitted regression. `notes` holds whatever a reader of its numbers must know."""

    terms: tuple[str, ...]
    estimates: Floats
    covariance: Floats
    df: Floats
    log_likelihood: float  # always the maximum likelihood, never REML's, so that fits compare
    parameters: int
    outcome: pd.Series  # of the rows that were fitted
    groups: int = 0
    random_terms: tuple[str, ...] = ()
    random_covariance: Floats = field(default_factory=lambda: np.empty((0, 0)))
    residual_sd: float | None = None
    singular: bool = False
    notes: tuple[str, ...] = ()

    @property
    def observations(self) -> int:
        return len(self.outcome)

    def test(self, term: str, alpha: float = 0.05) -> Test:
        if term not in self.terms:
            raise InputError(f"There is no term {term!r}. There are: {', '.join(self.terms)}.")
        place = self.terms.index(term)
        estimate, df = float(self.estimates[place]), float(self.df[place])
        se = float(np.sqrt(self.covariance[place, place]))
        p = 2 * float(stdtr(df, -abs(estimate) / se))
        margin = se * float(stdtrit(df, 1 - alpha / 2))
        return Test(estimate, se, estimate / se, df, p, estimate - margin, estimate + margin)

    @property
    def summary(self) -> pd.DataFrame:
        """A row per fixed term: estimate, se, z (t for a linear model) and p."""
        tests = pd.DataFrame([self.test(term) for term in self.terms], index=list(self.terms))
        statistic = "z" if isinf(self.df[0]) else "t"
        return tests[["estimate", "se", "statistic", "p"]].rename(columns={"statistic": statistic})

    @property
    def bic(self) -> float:
        return self.parameters * log(self.observations) - 2 * self.log_likelihood

    @property
    def random_sd(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(self.random_covariance)), list(self.random_terms))

    @property
    def random_correlation(self) -> pd.DataFrame:
        sd = self.random_sd
        return pd.DataFrame(self.random_covariance, sd.index, sd.index).div(sd, axis=0) / sd

    def __repr__(self) -> str:
        facts = f"{self.observations:,} rows, log likelihood {self.log_likelihood:.2f}"
        spreads = [f"SD of the random {term}: {sd:.3g}" for term, sd in self.random_sd.items()]
        return "\n".join([self.summary.to_string(), facts, *spreads, *self.notes])
