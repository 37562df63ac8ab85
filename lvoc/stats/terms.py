"""Turn a table and the names of terms into checked, well-conditioned matrices."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import model_matrix
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.stats.regression import Floats, NotEstimable

MAX_COEFFICIENTS = 200
MAX_FACTORS = 6  # in one term
MAX_RANDOM_TERMS = 8
COLLINEAR = 1e-7  # R's tolerance: the share of a column that the columns before it leave


class Terms(NamedTuple):
    """Orthogonal columns with a mean square of 1; `unscale @ b` are the terms' coefficients."""

    names: tuple[str, ...]
    matrix: Floats
    unscale: Floats


def listed(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def check_frame(data: object) -> None:
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"data must be a DataFrame, not a {type(data).__name__}.")


def check_columns(data: pd.DataFrame, columns: Sequence[str]) -> None:
    if missing := [name for name in columns if name not in data.columns]:
        raise InputError(
            f"There is no column {missing[0]!r}. There are: {', '.join(map(str, data.columns))}."
        )


def complete_rows(data: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The rows with a value in every one of `columns`, and a note if any were left out."""
    check_columns(data, columns)
    empty = np.logical_or.reduce([pd.isna(data[name].array) for name in columns])
    if empty.all():
        raise NotEstimable(f"No row has a value for each of {', '.join(dict.fromkeys(columns))}.")
    if not empty.any():
        return data, []
    return data[~empty], [f"Rows left out for an empty value: {empty.sum():,}."]


def columns_in(data: pd.DataFrame, terms: Sequence[str]) -> list[str]:
    """The columns that terms use; "a:b" is the product of two."""
    check_frame(data)
    return [name for term in terms for name in ([term] if term in data else term.split(":"))]


def numbers(data: pd.DataFrame, name: str) -> Floats:
    try:
        values: Floats = data[name].to_numpy(np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers.") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} has an infinite value.")
    return values


def outcome_in(data: pd.DataFrame, name: str) -> pd.Series:
    return pd.Series(numbers(data, name), data.index, name=name)


def term_columns(data: pd.DataFrame, terms: Sequence[str]) -> dict[str, Floats]:
    """The intercept and each term's columns, coded as in an R formula."""
    names = list(dict.fromkeys(columns_in(data, terms)))
    variables = [_variable(data, name) for name in names]
    places = tuple(tuple(map(names.index, columns_in(data, [term]))) for term in terms)
    sizes = tuple(len(variable.levels) for variable in variables)
    fewest = 1
    for term, own in zip(terms, places, strict=True):
        if len(set(own)) < len(own):
            raise InputError(f"{term} names a column twice. For a square, add a column with it.")
        fewest += prod(max(sizes[place] - 1, 1) for place in own)
        if fewest > MAX_COEFFICIENTS or len(own) > MAX_FACTORS:
            raise InputError(
                f"With {term}, there are more than {MAX_COEFFICIENTS} coefficients, "
                f"or more than {MAX_FACTORS} columns in one term."
            )
    coding = _coding(places, sizes)
    if len(coding) >= MAX_COEFFICIENTS:
        raise InputError(f"These terms have more than {MAX_COEFFICIENTS} coefficients.")
    columns: dict[str, Floats] = {"Intercept": np.ones(len(data))}
    for parts in coding:
        named = (variables[at].part(level, against_first) for at, level, against_first in parts)
        labels, values = zip(*named, strict=True)
        columns[":".join(labels)] = np.prod(values, axis=0)
    return columns


class _Variable(NamedTuple):
    name: str
    values: NDArray[Any]  # numbers, or places in `levels`
    levels: Sequence[Any] = ()

    def part(self, level: int | None, against_first: bool) -> tuple[str, Floats]:
        if level is None:
            return self.name, self.values
        is_flag = against_first and isinstance(self.levels[level], bool)
        label = self.name if is_flag else f"{self.name}[{self.levels[level]}]"
        return label, 1.0 * (self.values == level)


def _variable(data: pd.DataFrame, name: str) -> _Variable:
    if pd.api.types.is_any_real_numeric_dtype(data[name]):
        return _Variable(name, numbers(data, name))
    codes, levels = pd.factorize(data[name], sort=True)
    if len(levels) == 1:
        raise NotEstimable(f"{name} has only one value, so its effect cannot be estimated.")
    if len(levels) > MAX_COEFFICIENTS:
        raise InputError(f"{name} holds text, with {len(levels):,} different values.")
    return _Variable(name, codes, levels.tolist())


@lru_cache(maxsize=256)
def _coding(
    terms: tuple[tuple[int, ...], ...], sizes: tuple[int, ...]
) -> list[list[tuple[int, int | None, bool]]]:
    """The variables and levels whose product is each coefficient's column, by formulaic's rules.

    They depend only on the numbers of levels (0 for a number), so a power analysis asks once.
    """
    example = pd.DataFrame(
        {
            f"x{at}": pd.Categorical([0], range(size)) if size else [1.0]
            for at, size in enumerate(sizes)
        }
    )
    formula = " + ".join(["1", *(":".join(f"x{at}" for at in term) for term in terms)])
    return [
        [
            (int(at), int(level) if level else None, bool(contrast))
            for at, contrast, level in re.findall(r"x(\d+)(?:\[(T\.)?(\d+)])?", column)
        ]
        for column in model_matrix(formula, example, context={}).columns[1:]
    ]


def orthogonal(columns: dict[str, Floats], rows: NDArray[np.intp] | slice = slice(None)) -> Terms:
    """Some rows of the columns, in the basis in which the fit does not depend on their units."""
    names, matrix = tuple(columns), np.column_stack([column[rows] for column in columns.values()])
    centre = matrix.mean(axis=0) * (np.arange(len(names)) > 0)
    centred = matrix - centre
    triangle = np.asarray(np.linalg.qr(centred, mode="r"))
    for place, name in enumerate(names[1:], 1):
        if np.ptp(matrix[:, place]) <= 1e-12 * abs(centre[place]):
            raise NotEstimable(f"{name} has only one value, so its effect cannot be estimated.")
        size = np.linalg.norm(triangle[:, place])
        if place == len(matrix) or abs(triangle[place, place]) < COLLINEAR * size:
            raise NotEstimable(
                f"{name} is collinear with the terms before it ({', '.join(names[:place])}), "
                "so their effects cannot be told apart."
            )
    unscale = np.linalg.inv(triangle) * np.sqrt(len(matrix))
    scaled = centred @ unscale
    unscale[0] -= centre @ unscale
    return Terms(names, scaled, unscale)
