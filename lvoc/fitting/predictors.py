"""From columns that describe people to the design matrix of a population's fit."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.reading.cells import BLANK, Cells
from lvoc.task.reading.files import cells_of_file, cells_of_frame, mistakes_in
from lvoc.task.reading.layouts import Layout
from lvoc.task.spreadsheets import without_apostrophe

Floats = NDArray[np.float64]
PeopleSource: TypeAlias = pd.DataFrame | Path | str

MOST_LEVELS = 8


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
    given = table if people is None else _people(people, predictors, trials.columns, table.index)
    for name in predictors:
        if name in given:
            table[name] = given[name]
        elif name in trials:
            grouped = trials[name].groupby(ids, observed=True)
            if (varies := grouped.nunique() > 1).any():
                raise InputError(
                    f"{name} changes within participant {varies.idxmax()}, and a predictor needs "
                    "one value for each person"
                )
            table[name] = _people(grouped.first().reset_index(), [name], (), table.index)[name]
        else:
            raise InputError(
                f"the predictor {name!r} is no column of the trials, so give a table of people "
                "that has it (--people on the command line)"
            )
        if table[name].isna().all():
            raise InputError(f"none of these participants has a value of {name}")
    return table


def _people(
    source: PeopleSource, predictors: Sequence[str], optional: Collection[str], ids: pd.Index
) -> pd.DataFrame:
    """Those of the predictors that the source has, for these participants."""
    needed = ["participant", *(name for name in predictors if name not in optional)]
    layout = Layout("people", needed, ["participant"], predictors)
    is_frame = isinstance(source, pd.DataFrame)
    with mistakes_in("the table of people" if is_frame else source):
        cells = cells_of_frame(source, layout) if is_frame else cells_of_file(Path(source), layout)
        # A pandas category is labels in an order of its own, even if they look like numbers.
        own = source.select_dtypes("category") if isinstance(source, pd.DataFrame) else {}
        columns = {
            name: own[name].array[cells.rows - 1]
            if name in own
            else _numbers_or_labels(cells, name)
            for name in predictors
            if name in cells
        }
        return pd.DataFrame(columns, _matched(cells, ids)).reindex(ids)


def _matched(cells: Cells, ids: pd.Index) -> pd.Index:
    """Each row's ID as the trials spell it, where the two differ only in letter case."""
    folded = ids.str.casefold()
    spelled = dict(zip(folded, ids, strict=True)) if folded.is_unique else {}

    def as_in_trials(cell: str) -> str:
        name = _composed(without_apostrophe(cell))
        return str(spelled.get(name.casefold(), name))

    found = pd.Index(cells.text("participant", as_in_trials, missing={""}), "str")
    cells.refuse(found.duplicated(), lambda at: f"{found[at]} is in the table twice")
    if not found.isin(ids).any():
        raise InputError(f"it has none of the trials' participants, such as {ids[0]}")
    return found


def _composed(text: str) -> str:
    """macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)


def _numbers_or_labels(cells: Cells, name: str) -> Floats | pd.Categorical:
    written = cells.text(name, _composed, BLANK)
    labels = written.categories
    if labels.str.match(r"[-+−]?[.,]?\d").any():
        try:
            numbers = cells.numbers(name)
            cells.refuse(
                np.isnan(numbers) & ~written.isna(),
                lambda at: f"{name} is {cells.cell(name, at)}, not a number",
            )
        except InputError as error:
            raise InputError(
                f"{error}. Start labels with a letter, and leave an unknown value empty"
            ) from None
        return numbers
    if len(alike := labels[labels.str.casefold().str.rstrip(".").duplicated(keep=False)]):
        raise InputError(f"{name} spells one label in several ways: {', '.join(alike)}")
    return written.reorder_categories(sorted(labels, key=str.casefold))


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
