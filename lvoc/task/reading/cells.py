"""Cells as people write them, to names and numbers. Each distinct cell is looked at once."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.reading.layouts import Layout, quoted

BLANK = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "-", "–", "—", "."})
MISSING = BLANK | {"none"}  # outside a trial table, none may be a label, or mean 0
FOOTER = "end_of_file"  # Gorilla's last line
_UNITS = {"group": "%", "rt_ms": "ms"}
_TRUTHS = {"true": "1", "false": "0"}


class Cells:
    """A file's columns, each row's number in the file, and the settings that came with them."""

    def __init__(
        self, layout: Layout, table: Any, rows: NDArray[np.intp], carried: dict[str, str]
    ) -> None:
        self.table, self.rows, self.carried = table, rows, carried
        if nested := [field.name for field in table.schema if pa.types.is_nested(field.type)]:
            raise InputError(f"the column {nested[0]} holds lists, not single values")
        self._drop_other_rows(layout.marks)
        if not len(self.rows):
            raise InputError(f"there are no {layout.rows}")

    @property
    def columns(self) -> list[str]:
        return list(self.table.column_names)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def refuse(self, wrong: NDArray[np.bool_], why: Callable[[int], str]) -> None:
        """Raise for the first wrong row, if there is one; `why` gets its place."""
        if wrong.any():
            first, more = int(wrong.argmax()), int(wrong.sum()) - 1
            others = f" ({more:,} more like it)" if more else ""
            raise InputError(f"row {self.rows[first]}: {why(first)}{others}")

    def cell(self, column: str, place: int) -> str:
        value = self.table[column][place].as_py()
        return "empty" if value is None or value == "" else quoted(value)

    def text(
        self, column: str, tidy: Callable[[str], str] = str, missing: Collection[str] = MISSING
    ) -> pd.Categorical:
        """Without stray spaces, and with each spelling of nothing as missing."""
        codes, distinct = _distinct(self.table[column])
        stripped = (cell.strip() for cell in distinct.to_pylist())
        tidied = [None if cell.casefold() in missing else tidy(cell) for cell in stripped]
        merged, names = pd.factorize(pd.array(tidied, "str"))
        return pd.Categorical.from_codes(merged[codes], pd.Index(names), validate=False)

    def names(self, column: str, missing: Collection[str] = MISSING) -> pd.Categorical:
        """As the trial table spells names: "WR Control" is wr_control."""
        return self.text(column, as_name, missing)

    def codes(
        self, column: str, allowed: Sequence[str], required: bool, advice: str = ""
    ) -> NDArray[np.int8]:
        """Places in `allowed`, or -1 where empty."""
        names = self.names(column)
        codes = np.asarray(names.set_categories(allowed).codes, np.int8)
        self.refuse(
            (codes < 0) & (required | (names.codes >= 0)),
            lambda at: (
                f"{column} is {self.cell(column, at)}, not one of {', '.join(allowed)}"
                + (advice and f"; {advice}")
            ),
        )
        return codes

    def holds_text(self, column: str) -> bool:
        """Whether a column is text, as all are in a CSV file, and not of a type of its own."""
        kind = self.table[column].type
        kind = kind.value_type if pa.types.is_dictionary(kind) else kind
        return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))

    def holds_numbers(self, column: str) -> bool:
        """Whether every cell is a number or blank."""
        written = pa.array(self.text(column, missing=BLANK).categories, pa.string())
        return bool(np.isfinite(_parsed(written, "")[0]).all())

    def numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where empty."""
        cells = self.table[column]
        values: Any
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            values = np.asarray(cells.to_numpy(), np.float64)
        elif (values := _plain_decimals(cells)) is None:
            codes, distinct = _distinct(cells)
            parsed, unclear = _parsed(distinct, _UNITS.get(column, ""))
            values = parsed[codes]
            self.refuse(
                unclear[codes],
                lambda at: (
                    f"{column} is {self.cell(column, at)}, which could mean {values[at]:g} or "
                    f"{1000 * values[at]:.0f}; write this column's numbers without commas"
                ),
            )
        self.refuse(
            np.isinf(values), lambda at: f"{column} is {self.cell(column, at)}, not a number"
        )
        return np.asarray(values)

    def whole(
        self, column: str, least: int, most: int, values: NDArray[np.float64] | None = None
    ) -> NDArray[np.int64]:
        values = self.numbers(column) if values is None else values
        self.refuse(
            ~((values >= least) & (values <= most) & (values == np.rint(values))),
            lambda at: (
                f"{column} is {self.cell(column, at)}, not a whole number from {least} to {most:,}"
            ),
        )
        return values.astype(np.int64)

    def _drop_other_rows(self, marks: Sequence[str]) -> None:
        """A row with no trial number, word or ink, say, is not a trial, whatever else it holds.

        Such are empty rows, instruction screens, a footer, and the header where files were joined.
        """
        other = np.arange(len(self.rows))
        for column in marks or self.columns:
            cells = self.table[column]
            codes, distinct = _distinct(cells.take(other) if len(other) < len(cells) else cells)
            nothing = {*(("",) if column == "participant" else MISSING), FOOTER, column}
            blank = [as_name(cell) in nothing for cell in distinct.to_pylist()]
            other = other[np.array(blank, bool)[codes]]
        if len(other):
            kept = np.delete(np.arange(len(self.rows)), other)
            self.table, self.rows = self.table.take(kept), self.rows[kept]


def as_name(cell: str) -> str:
    return "_".join(cell.casefold().replace("-", " ").split())


def _distinct(column: Any) -> tuple[NDArray[np.int32], Any]:
    """Each row's place among the column's distinct cells, and those cells as text."""
    encoded = pc.dictionary_encode(column).combine_chunks()
    distinct = pc.fill_null(encoded.dictionary.cast(pa.string()), "")
    codes = pc.fill_null(encoded.indices.cast(pa.int32()), len(distinct)).to_numpy()
    return codes, pa.concat_arrays([distinct, pa.array([""])])


def _plain_decimals(cells: Any) -> NDArray[np.float64] | None:
    """The quick way through a column of measurements, where nearly every cell is distinct."""
    if not pa.types.is_string(cells.type):
        return None
    try:
        values = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    # The point in 1.395 may separate thousands; in 0.395 or 778.5 it cannot.
    size = np.abs(values)
    certain = ((size < 1) | (size >= 100)) & (size > np.floor(size))
    return np.asarray(values) if certain.any() else None


def _parsed(cells: Any, unit: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Numbers, with NaN for nothing and infinity for what is no number; and which are ambiguous."""
    text = pd.Series(cells, dtype="str").str.strip().str.lower()
    text = text.str.removesuffix(unit).str.strip().replace(_TRUTHS)
    missing = text.isin(MISSING)
    text = text.str.replace("(\\d)[ '’\u00a0\u202f](\\d{3})", r"\1\2", regex=True)
    decimals = _decimal_marks(text)
    unclear = text.str.fullmatch(r"-?\d+,\d{3}") & (decimals is None)
    for mark in ".,":
        if decimals is not None and mark not in decimals:
            grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d*)?")
            text = text.mask(grouped, text.str.replace(mark, ""))
    text = text.str.replace(",", ".").str.replace("−", "-")
    valid = text.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?")
    numbers = pa.array(text.where(valid, "inf").mask(missing, "nan")).cast(pa.float64())
    return np.asarray(numbers, np.float64), unclear.to_numpy(bool)


def _decimal_marks(cells: pd.Series) -> str | None:
    """Which of the point and the comma are decimal marks in a column, not thousands separators.

    A mark is decimal if some cell could be read no other way. Where every cell with a mark is
    like 1.395, a neighbour like 778 shows that it means thousands. Without one, it is None.
    """
    marks = "".join(
        mark
        for mark in ".,"
        if cells.str.contains(
            rf"(?:^-?0?|\d{{3}})\{mark}\d+$|\{mark}(?:\d{{0,2}}|\d{{4,}})(?:e[-+]?\d+)?$"
        ).any()
    )
    return marks or ("" if cells.str.fullmatch(r"\d{3}").any() else None)
