"""What the mixed models share: groups of rows, and the random effects' Cholesky factor."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.stats.regression import Floats, NotEstimable
from lvoc.stats.terms import (
    MAX_RANDOM_TERMS,
    Terms,
    columns_in,
    complete_rows,
    listed,
    outcome_in,
    term_columns,
)

SINGULAR = 1e-4  # lme4's tolerance


class Grouped(NamedTuple):
    """A mixed model's rows."""

    outcome: pd.Series
    fixed: dict[str, Floats]
    random: dict[str, Floats]
    group: NDArray[np.intp]
    groups: int
    notes: list[str]


def grouped(
    data: pd.DataFrame, outcome: str, fixed: Sequence[str], group: str, slopes: Sequence[str]
) -> Grouped:
    fixed, slopes = listed(fixed), listed(slopes)
    data, notes = complete_rows(data, [outcome, group, *columns_in(data, fixed + slopes)])
    codes, levels = pd.factorize(data[group].array)
    random = term_columns(data, slopes)
    if len(random) > MAX_RANDOM_TERMS:
        raise InputError(f"A model may have {MAX_RANDOM_TERMS - 1} random slopes at most.")
    if len(data) <= len(levels) * len(random):
        raise NotEstimable(
            f"{len(data):,} rows are too few for {len(levels) * len(random):,} random effects."
        )
    return Grouped(
        outcome_in(data, outcome), term_columns(data, fixed), random, codes, len(levels), notes
    )


def spare_groups(fixed: Terms, random: Terms, codes: NDArray[np.intp], group: str) -> int:
    """The groups left to estimate the spread from, after the terms that vary only between them.

    With none left, a difference between two people would pass for the effect of their condition.
    """
    firsts = np.unique(codes, return_index=True)[1]

    def constant_within(matrix: Floats) -> int:
        within = matrix - matrix[firsts[codes]]
        return int((np.linalg.eigvalsh(within.T @ within) < 1e-12 * len(matrix)).sum())

    spare = len(firsts) - constant_within(fixed.matrix)
    if spare < 1:
        raise NotEstimable(
            f"There are too few values of {group} ({len(firsts)}) to tell the effects from "
            f"differences between one {group} and another."
        )
    if constant_within(random.matrix) > 1:
        raise NotEstimable(f"A random slope needs a term that varies within a {group}.")
    return spare


@cache
def lower(size: int) -> tuple[NDArray[np.intp], ...]:
    return np.tril_indices(size)


def factors(theta: Floats, size: int) -> Floats:
    """Lower triangles from their entries. Signs are free, so zero variance is not a boundary."""
    factor = np.zeros((*theta.shape[:-1], size, size))
    rows, columns = lower(size)
    factor[..., rows, columns] = theta
    return factor


def inverse_and_log_det(matrices: Floats) -> tuple[Floats, Floats]:
    """Of stacked positive definite matrices; LAPACK's overhead would dominate the small sizes."""
    if matrices.shape[-1] == 1:
        return 1 / matrices, np.log(matrices[..., 0, 0])
    if matrices.shape[-1] == 2:
        det = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] ** 2
        inverse = matrices[..., ::-1, ::-1] / det[..., None, None]
        inverse[..., 0, 1] = inverse[..., 1, 0] = -inverse[..., 0, 1]
        return inverse, np.log(det)
    return np.asarray(np.linalg.inv(matrices), np.float64), np.linalg.slogdet(matrices)[1]


def singular_notes(factor: Floats, group: str) -> list[str]:
    if np.linalg.svd(factor, compute_uv=False)[-1] >= SINGULAR:
        return []
    if len(factor) == 1:
        return [
            f"Singular fit: the variance between one {group} and another is estimated as zero, "
            "so this is an ordinary regression and its standard errors may be too small."
        ]
    return [
        "Singular fit: a random effect's variance is estimated as zero, or a correlation as ±1. "
        "The data do not support all the random slopes."
    ]
