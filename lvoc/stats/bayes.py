"""Bayes factors. Each is BF₁₀: above 1 favours an effect, below 1 favours none."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from lvoc.errors import InputError
from lvoc.stats.regression import Regression

MIN_NEARBY_DRAWS = 50


def bic_bayes_factor(fit: Regression, null: Regression) -> float:
    """exp((BIC₀ − BIC₁) / 2), for two fits to the same rows (Wagenmakers, 2007)."""
    if fit.observations != null.observations:
        raise InputError(
            f"The fits have {fit.observations:,} and {null.observations:,} rows, "
            "so their BICs cannot be compared."
        )
    if not _same_values(fit.outcome, null.outcome):
        names = dict.fromkeys((fit.outcome.name, null.outcome.name))
        raise InputError(
            f"The fits are to different outcomes or rows ({' and '.join(names)}), "
            "so their BICs cannot be compared."
        )
    if np.isinf(fit.df[0]) != np.isinf(null.df[0]):
        raise InputError("A logistic fit's BIC cannot be compared with a linear fit's.")
    return _exp((null.bic - fit.bic) / 2)


def _same_values(one: pd.Series, other: pd.Series) -> bool:
    """In the same order, or under the same row labels."""
    if np.array_equal(one, other):
        return True
    first, second = (np.sort(pd.util.hash_pandas_object(values)) for values in (one, other))
    return np.array_equal(first, second)


def savage_dickey(draws: ArrayLike, prior_density: float) -> float:
    """The prior's density at zero over the posterior's, from draws of an effect.

    The posterior's is a Gaussian kernel estimate, shrunk so that it keeps the draws' variance.
    Where few draws come near zero it passes into a normal approximation, so a very large factor
    is an order of magnitude only.
    """
    values = np.ravel(np.asarray(draws, np.float64))
    if len(values) < 2 or not np.isfinite(values).all() or np.ptp(values) == 0:
        raise InputError("A Savage-Dickey ratio needs finite draws that differ.")
    if not prior_density > 0:
        raise InputError("The prior's density at zero must be positive.")
    mean, sd = values.mean(), values.std()
    width = len(values) ** -0.2
    if (np.abs(values) < 2 * width * sd).sum() < MIN_NEARBY_DRAWS:
        width = 1.0
    centres = mean + (values - mean) * np.sqrt(1 - width**2)
    log_sum = logsumexp(-0.5 * (centres / (width * sd)) ** 2)
    return _exp(np.log(prior_density * len(values) * width * sd * np.sqrt(2 * np.pi)) - log_sum)


def _exp(log_factor: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(log_factor))
