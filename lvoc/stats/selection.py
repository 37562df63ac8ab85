"""Random-effects model selection (Stephan et al., 2009; Rigoux et al., 2014).

Each person follows one of the models, and the models' frequencies in the population are unknown.
Their Dirichlet prior gives each of K models a count of 1/K, as the VBA toolbox does.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from lvoc.errors import InputError

Floats = NDArray[np.float64]

_TAILS = (0.05, 0.95)
_MOST_STEPS, _SETTLED = 10_000, 1e-10
_NODES = 512


def model_selection(log_evidence: pd.DataFrame | ArrayLike) -> pd.DataFrame:
    """From a table of log evidences, people by models, to a row for each model.

    `frequency` is the share of the population that follows the model, and `frequency_low` and
    `frequency_high` are its 90% interval. `exceedance` is the probability that the model is the
    most frequent. `protected_exceedance` also allows that all models are equally frequent.
    """
    evidence, models = _checked(log_evidence)
    counts, assigned = _posterior(evidence)
    size, exceedance = len(models), _exceedance(counts)
    if_equal = (special.logsumexp(evidence, axis=1) - np.log(size)).sum()
    risk = special.expit(if_equal - _free_energy(evidence, counts, assigned))
    low, high = (special.betaincinv(counts, counts.sum() - counts, tail) for tail in _TAILS)
    columns = {
        "frequency": counts / counts.sum(),
        "frequency_low": low,
        "frequency_high": high,
        "exceedance": exceedance,
        "protected_exceedance": (1 - risk) * exceedance + risk / size,
    }
    return pd.DataFrame(columns, index=models)


def _checked(log_evidence: pd.DataFrame | ArrayLike) -> tuple[Floats, pd.Index]:
    """The log evidences, less each person's best, and the models' names."""
    try:
        table = pd.DataFrame(log_evidence)
        evidence = table.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"log_evidence must be a table of numbers alone: {error}") from None
    if len(table) < 1 or table.shape[1] < 2:
        raise InputError("log_evidence needs a row for each person, and two or more model columns")
    if not np.isfinite(evidence).all():
        row, column = np.argwhere(~np.isfinite(evidence))[0]
        raise InputError(
            f"row {table.index[row]} has no finite log evidence for model {table.columns[column]}"
        )
    return evidence - evidence.max(axis=1, keepdims=True), table.columns.rename("model")


def _posterior(evidence: Floats) -> tuple[Floats, Floats]:
    """The Dirichlet's counts, and each person's probability of following each model."""
    size = evidence.shape[1]
    counts = np.full(size, 1 / size)
    for _ in range(_MOST_STEPS):
        assigned = special.softmax(evidence + special.digamma(counts), axis=1)
        before, counts = counts, 1 / size + assigned.sum(axis=0)
        if np.abs(counts - before).max() < _SETTLED:
            break
    return counts, assigned


def _free_energy(evidence: Floats, counts: Floats, assigned: Floats) -> float:
    """The variational bound on the log evidence that frequencies differ, at its fixed point."""
    size = len(counts)
    log_beta = special.gammaln(counts).sum() - special.gammaln(counts.sum())
    people = (assigned * evidence + special.entr(assigned)).sum()
    return float(people + log_beta - size * special.gammaln(1 / size))


def _exceedance(counts: Floats) -> Floats:
    """A Dirichlet is a set of gamma variables over their sum, so ask which of them is greatest."""
    nodes, weights = special.roots_legendre(_NODES)
    own = special.gammaincinv(counts[:, None], (nodes + 1) / 2)
    below = special.gammainc(counts[:, None, None], own)
    below[np.diag_indices(len(counts))] = 1
    chances: Floats = below.prod(axis=0) @ weights
    return chances / float(chances.sum())
