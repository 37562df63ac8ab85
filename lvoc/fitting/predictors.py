"""From columns that describe people to the design matrix of a population's fit."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from python_calamine import CalamineError

from lvoc.errors import InputError
from lvoc.task.spreadsheets import without_apostrophe

Floats = NDArray[np.float64]
PeopleSource: TypeAlias = pd.DataFrame | Path | str

MOST_LEVELS = 8
# pandas would take the label None, as of a medication, for a missing value.
_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL"]
_AS_TEXT = {"dtype": str, "keep_default_na": False, "na_values": _MISSING}


class Effect(NamedTuple):
    """A change in a predictor: from the design matrix `before` to `after`, over `units`."""

    name: str
    meaning: str
    before: Floats
    after: Floats
    units: float


def people_table(
    trials: pd.DataFrame, people: PeopleSource | None, predictors: Sequence[str]
) -> pd.DataFrame:
    """The predictors of each participant in the trials, indexed by ID; an unknown one is empty."""
    ids = trials["participant"].astype("str")
    table = pd.DataFrame(index=pd.Index(ids.unique(), name="participant"))
    given = table if people is None else _read(people)
    if not table.index.isin(given.index).any():
        raise InputError(
            f"the table of people has none of the trials' participants, such as {table.index[0]}"
        )
    for name in predictors:
        if name in given:
            column = given[name].reindex(table.index)
        elif name in trials:
            grouped = trials[name].groupby(ids, observed=True)
            if (varies := grouped.nunique() > 1).any():
                raise InputError(
                    f"{name} changes within participant {varies.idxmax()}, and a predictor needs "
                    "one value for each person"
                )
            column = grouped.first()
        else:
            known = ", ".join(map(str, given.columns))
            others = f"the table of people ({known})" if known else "a table of people"
            raise InputError(
                f"the predictor {name!r} is a column neither of the trials nor of {others}"
            )
        table[name] = _numbers_or_labels(name, column)
    return table


def _read(people: PeopleSource) -> pd.DataFrame:
    try:
        if isinstance(people, pd.DataFrame):
            table = people.reset_index() if people.index.name == "participant" else people
        elif (suffix := Path(people).suffix.lower()) == ".parquet":
            table = pd.read_parquet(people)
        elif suffix == ".xlsx":
            table = pd.read_excel(people, engine="calamine", **_AS_TEXT)
        else:
            table = pd.read_csv(people, sep=None, engine="python", encoding="utf-8-sig", **_AS_TEXT)
    except (OSError, ValueError, TypeError, csv.Error, CalamineError) as error:
        raise InputError(f"the table of people cannot be read: {error}") from None
    table = table.rename(columns=lambda name: str(name).strip())
    table = table.rename(
        columns=lambda name: "participant" if name.lower() == "participant" else name
    )
    if "participant" not in table:
        raise InputError("the table of people needs a column called participant")
    table = table[table["participant"].notna()]
    ids = table["participant"].astype("str").str.strip().map(without_apostrophe)
    if ids.duplicated().any():
        raise InputError(f"the table of people has {ids[ids.duplicated()].iloc[0]} twice")
    return table.drop(columns="participant").set_axis(ids)


def _numbers_or_labels(name: str, column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("str").str.strip().replace("", np.nan)
        if not column.str.match(r"[-+−]?[.,]?\d").any():
            labels = pd.Series(column.dropna().unique())
            if len(alike := labels[labels.str.casefold().str.rstrip(".").duplicated(keep=False)]):
                raise InputError(f"{name} spells one label in several ways: {', '.join(alike)}")
            return column.astype("category")
    numbers = pd.to_numeric(column, errors="coerce").astype(np.float64)
    if len(odd := column[column.notna() & ~np.isfinite(numbers)]):
        raise InputError(
            f"{name} of {odd.index[0]} is {odd.iloc[0]!r}, which is not a number. Write numbers "
            "with a decimal point, start labels with a letter, and leave an unknown value empty"
        )
    return numbers


def design_matrix(people: pd.DataFrame) -> tuple[Floats, list[Effect]]:
    """A column of ones, then a standardised one for each number and each label but the first."""
    columns = {"": np.ones(len(people))}
    terms: list[tuple[str, str, list[str]]] = []  # a name, a meaning, and its sibling labels
    for name, column in people.items():
        if column.nunique() < 2:
            raise InputError(f"{name} is the same for everybody, so it can predict nothing")
        if not isinstance(column.dtype, pd.CategoricalDtype):
            columns[name] = column.to_numpy()
            terms.append((name, f"with each unit of {name}", []))
            continue
        first, *others = column.cat.remove_unused_categories().cat.categories
        if len(others) >= MOST_LEVELS:
            raise InputError(f"{name} has {len(others) + 1} labels; the limit is {MOST_LEVELS}")
        names = [f"{name}[{label}]" for label in others] if len(others) > 1 else [name]
        for term, label in zip(names, others, strict=True):
            columns[term] = (column == label).to_numpy(np.float64)
            terms.append((term, f"from {name} {first} to {name} {label}", names))
    raw = pd.DataFrame(columns)
    if len(raw) < raw.shape[1] + 2:
        raise InputError(
            f"this population needs {raw.shape[1] + 2} or more people who can be fitted, "
            f"and there are {len(raw)}"
        )
    centre, scale = raw.mean(), raw.std(ddof=0)
    centre[""], scale[""] = 0, 1

    def standardised(changes: Mapping[str, object]) -> Floats:
        matrix: Floats = ((raw.assign(**changes) - centre) / scale).to_numpy(np.float64)
        return matrix

    if np.linalg.matrix_rank(standardised({}), tol=1e-6) < raw.shape[1]:
        raise InputError(f"one of {', '.join(people)} follows from the others, so leave it out")
    effects = []
    for term, meaning, siblings in terms:
        units = 1.0 if siblings else float(scale[term])
        before = dict.fromkeys(siblings, 0) or {term: raw[term] - units / 2}
        after = before | {term: before[term] + units}
        effects.append(Effect(term, meaning, standardised(before), standardised(after), units))
    return standardised({}), effects
