"""Linear regression: ordinary, and mixed as lme4's lmer with lmerTest's degrees of freedom."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lvoc.stats.newton import DIFFERENCE, maximise
from lvoc.stats.random_effects import (
    factors,
    grouped,
    inverse_and_log_det,
    lower,
    singular_notes,
    spare_groups,
)
from lvoc.stats.regression import Floats, NotEstimable, Regression
from lvoc.stats.terms import (
    Terms,
    columns_in,
    complete_rows,
    listed,
    orthogonal,
    outcome_in,
    term_columns,
)


def linear(data: pd.DataFrame, outcome: str, fixed: Sequence[str]) -> Regression:
    """Fit `outcome ~ fixed` by least squares. A term is a column, or "a:b" for a product."""
    fixed = listed(fixed)
    data, notes = complete_rows(data, [outcome, *columns_in(data, fixed)])
    x = orthogonal(term_columns(data, fixed))
    observed = outcome_in(data, outcome)
    beta, residuals = _least_squares(x, observed)
    rows, count = x.matrix.shape
    squares = float(residuals @ residuals)
    variance = squares / (rows - count)
    return Regression(
        terms=x.names,
        estimates=x.unscale @ beta,
        covariance=x.unscale @ x.unscale.T * variance / rows,
        df=np.full(count, float(rows - count)),
        log_likelihood=float(_normal_log_likelihood(np.array(squares), rows)),
        parameters=count + 1,
        outcome=observed,
        residual_sd=variance**0.5,
        notes=tuple(notes),
    )


def mixed_linear(
    data: pd.DataFrame, outcome: str, fixed: Sequence[str], group: str, slopes: Sequence[str] = ()
) -> Regression:
    """Fit `outcome ~ fixed + (1 + slopes | group)` by REML, with Satterthwaite's t tests.

    The log likelihood is that of a second, maximum-likelihood fit, so that BICs can be compared.
    """
    rows = grouped(data, outcome, fixed, group, slopes)
    x, z = orthogonal(rows.fixed), orthogonal(rows.random)
    spare_groups(x, z, rows.group, group)
    # Fitting what least squares leaves keeps the sums of squares from cancelling.
    beta, residuals = _least_squares(x, rows.outcome)
    xy = np.column_stack([x.matrix, residuals])

    def by_group(columns: Floats) -> Floats:
        sums = [[np.bincount(rows.group, one * other) for one in z.matrix.T] for other in columns.T]
        return np.array(sums).T

    sums = _Sums(len(xy), xy.T @ xy, by_group(xy), by_group(z.matrix))
    size = len(z.names)
    best = maximise(partial(_objective, sums, True), 0.5 * np.eye(size)[lower(size)])
    unrestricted = maximise(partial(_objective, sums, False), best.point)

    steps = DIFFERENCE * np.eye(len(best.point) + 1, len(best.point), k=-1)
    near = _profile(sums, True, best.point + steps)
    covariances = x.unscale @ near.covariance @ x.unscale.T
    log_variances = np.log(np.diagonal(covariances, axis1=1, axis2=2))
    slope = (log_variances[1:] - log_variances[0]) / DIFFERENCE
    uncertainty = (slope * (best.covariance @ slope)).sum(axis=0) + 2 / (len(xy) - len(beta))

    factor = factors(best.point, size)
    singular = singular_notes(factor, group)
    return Regression(
        terms=x.names,
        estimates=x.unscale @ (beta + near.beta[0]),
        covariance=covariances[0],
        df=2 / uncertainty,
        log_likelihood=unrestricted.value,
        parameters=len(beta) + len(best.point) + 1,
        outcome=rows.outcome,
        groups=rows.groups,
        random_terms=z.names,
        random_covariance=near.variance[0] * z.unscale @ factor @ factor.T @ z.unscale.T,
        residual_sd=float(np.sqrt(near.variance[0])),
        singular=bool(singular),
        notes=(*rows.notes, *singular),
    )


def _least_squares(x: Terms, outcome: pd.Series) -> tuple[Floats, Floats]:
    y = outcome.to_numpy()
    if len(y) <= len(x.names):
        raise NotEstimable(f"{len(y)} rows are too few to test {len(x.names)} coefficients.")
    beta = y @ x.matrix / len(y)
    residuals = y - x.matrix @ beta
    if np.linalg.norm(residuals) <= 1e-11 * np.linalg.norm(y):
        raise NotEstimable(
            f"The terms fit {outcome.name} exactly, so there is no error to test against."
        )
    return beta, residuals


def _normal_log_likelihood(squares: Floats, df: int) -> Floats:
    return np.asarray(-df / 2 * (1 + np.log(2 * np.pi * squares / df)))


class _Sums(NamedTuple):
    """All that the likelihood needs of the rows, with C = [X y]."""

    rows: int
    cc: Floats
    zc: Floats  # by group
    zz: Floats  # by group


class _Profile(NamedTuple):
    value: Floats
    gradient: Floats
    beta: Floats
    covariance: Floats
    variance: Floats


def _objective(sums: _Sums, restricted: bool, points: Floats) -> tuple[Floats, Floats]:
    return _profile(sums, restricted, points)[:2]


@np.errstate(invalid="ignore", divide="ignore")  # the search steps back from a point that fails
def _profile(sums: _Sums, restricted: bool, points: Floats) -> _Profile:
    """The likelihood at each factor L, with β and σ² at their best; Var(y) = σ²(I + ZLL'Z')."""
    size = sums.zz.shape[-1]
    factor = factors(points[:, None], size)
    inverse, log_det = inverse_and_log_det(factor.mT @ sums.zz @ factor + np.eye(size))
    shrink = factor @ inverse @ factor.mT
    explained = shrink @ sums.zc
    cvc = sums.cc - np.einsum("gzi,pgzj->pij", sums.zc, explained, optimize=True)
    zvc, zvz = sums.zc - sums.zz @ explained, sums.zz - sums.zz @ shrink @ sums.zz

    unscaled, log_det_x = inverse_and_log_det(cvc[:, :-1, :-1])
    beta = unscaled @ cvc[:, :-1, -1:]
    squares = (cvc[:, -1:, -1:] - cvc[:, -1:, :-1] @ beta)[:, 0, 0]
    df = sums.rows - restricted * unscaled.shape[-1]
    value = _normal_log_likelihood(squares, df) - (log_det.sum(axis=1) + restricted * log_det_x) / 2

    variance = (squares / df)[:, None, None]
    zvx = zvc[..., :-1]
    zvr = zvc[..., -1:] - zvx @ beta[:, None]
    by_covariance = zvr * zvr.mT / variance[:, None] - zvz
    if restricted:
        by_covariance += zvx @ unscaled[:, None] @ zvx.mT
    gradient = (by_covariance.sum(axis=1) @ factor[:, 0])[(..., *lower(size))]
    return _Profile(value, gradient, beta[..., 0], variance * unscaled, variance[:, 0, 0])
