"""Mixed logistic regression, as lme4's glmer fits it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from lvoc.errors import InputError
from lvoc.stats.laplace import Laplace
from lvoc.stats.newton import maximise
from lvoc.stats.random_effects import (
    Grouped,
    factors,
    grouped,
    lower,
    singular_notes,
    spare_groups,
)
from lvoc.stats.regression import Floats, NotEstimable, Regression
from lvoc.stats.terms import Terms, orthogonal

FEW_GROUPS = 10
FEW_EVENTS_PER_TERM = 5
WIDE_SD = 5.0  # in log odds: nearly every group then gives a single outcome


def mixed_logistic(
    data: pd.DataFrame, outcome: str, fixed: Sequence[str], group: str, slopes: Sequence[str] = ()
) -> Regression:
    """Fit `outcome ~ fixed + (1 + slopes | group)` by the Laplace approximation.

    `outcome` holds 0 and 1. A term is a column, or "a:b" for a product. Standard errors come from
    the Hessian in the fixed and random parameters together. Separation, collinearity, too few
    groups and a failure to converge raise `NotEstimable`; lesser doubts are in the `notes`.
    """
    rows = grouped(data, outcome, fixed, group, slopes)
    if not np.isin(rows.outcome, (0, 1)).all():
        raise InputError(f"{outcome} must hold only 0 and 1.")
    firsts, trials, events = _pooled(rows)
    x, z, codes = (
        orthogonal(rows.fixed, firsts),
        orthogonal(rows.random, firsts),
        rows.group[firsts],
    )
    spare = spare_groups(x, z, codes, group)
    start = _ordinary_logistic(x, trials, events, outcome)
    rates = np.bincount(codes, events) / np.bincount(codes, trials)
    if ((rates == 0) | (rates == 1)).all():
        raise NotEstimable(
            f"Separation: {outcome} never varies within a {group}, so there is no finite estimate."
        )

    count, size = len(x.names), len(z.names)
    best = maximise(
        Laplace(x.matrix, z.matrix, codes, trials, events),
        np.concatenate([start, 0.7 * np.eye(size)[lower(size)]]),
    )
    covariance = best.covariance[:count, :count]
    if np.linalg.cond(covariance) > 1e10:
        raise NotEstimable("The likelihood is flat in the fixed effects: they cannot be estimated.")
    factor = factors(best.point[count:], size)
    singular = singular_notes(factor, group)
    rarer = int(min(events.sum(), (trials - events).sum()))
    doubts = {
        f"With only {rows.groups} values of {group}, z tests give p values that are too small.": (
            spare < FEW_GROUPS
        ),
        f"Only {rarer} rows have the rarer outcome, too few for a reliable z test.": (
            rarer < FEW_EVENTS_PER_TERM * count
        ),
        f"Near separation: {outcome} hardly varies within a {group}, so the Laplace "
        "approximation and its standard errors are unreliable.": np.linalg.norm(factor) > WIDE_SD,
    }
    return Regression(
        terms=x.names,
        estimates=x.unscale @ best.point[:count],
        covariance=x.unscale @ covariance @ x.unscale.T,
        df=np.full(count, np.inf),
        log_likelihood=best.value,
        parameters=len(best.point),
        outcome=rows.outcome,
        groups=rows.groups,
        random_terms=z.names,
        random_covariance=z.unscale @ factor @ factor.T @ z.unscale.T,
        singular=bool(singular),
        notes=(*rows.notes, *singular, *(note for note, holds in doubts.items() if holds)),
    )


def _pooled(rows: Grouped) -> tuple[NDArray[np.intp], Floats, Floats]:
    """One row for each set that agrees in group and terms, by group; its trials and events."""
    keys = [*list((rows.fixed | rows.random).values())[1:], rows.group]
    order = np.lexsort(keys)
    changes = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    starts = np.flatnonzero(np.concatenate([[True], changes]))
    trials = np.diff(starts, append=len(order)).astype(np.float64)
    return order[starts], trials, np.add.reduceat(rows.outcome.to_numpy()[order], starts)


def _ordinary_logistic(x: Terms, trials: Floats, events: Floats, outcome: str) -> Floats:
    """The fit without random effects. Newton's steps shrink unless the outcomes are separated."""
    if events.sum() in (0, trials.sum()):
        raise NotEstimable(
            f"Separation: {outcome} is {int(events.any())} in every row, "
            "so there is no finite estimate."
        )
    beta = np.zeros(len(x.names))
    for _ in range(25):
        chance = expit(x.matrix @ beta)
        information = x.matrix.T * (trials * chance * (1 - chance) + 1e-14) @ x.matrix
        step = np.linalg.solve(information, (events - trials * chance) @ x.matrix)
        beta += step
        if np.abs(step).max() < 1e-4:
            return beta
    runaway = np.abs(x.unscale @ step) / np.linalg.norm(x.unscale, axis=1)
    named = [
        name for name, rate in zip(x.names, runaway / runaway.max(), strict=True) if rate > 0.01
    ]
    raise NotEstimable(
        f"Separation: at some values of {', '.join(n for n in named if n != 'Intercept')}, "
        f"{outcome} is always 0 or always 1, so there is no finite estimate."
    )
