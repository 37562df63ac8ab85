"""Delimited text, as Excel, R or a person saves it."""

import csv
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from lvoc.errors import InputError
from lvoc.task.columns import COLUMNS
from lvoc.task.reading.cells import FOOTER, Cells, as_name
from lvoc.task.reading.layouts import Layout, quoted

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # likeliest first: nearly any bytes pass for the last
DELIMITERS = ",;\t| "
HEADER_WITHIN_ROWS, HEADER_WITHIN_BYTES = 50, 100_000
_NUMBER = re.compile(r'[\s"]*[\d.,]+\s*%?[\s"]*$')


class Header(NamedTuple):
    matches: int  # how many of the needed columns it names
    names: list[str]
    delimiter: str = ","
    row: int = 0
    end: int = 0  # in bytes
    sample: Sequence[Sequence[str]] = ()  # the first rows below it

    @property
    def merit(self) -> tuple[int, bool, int]:
        """A title such as "Participant data" may name a needed column too, but has fewer cells."""
        return self.matches, self.delimiter != " ", sum(map(bool, self.names))


def find_header(text: bytes, layout: Layout) -> Header:
    """The early row that, under some delimiter, names most of the needed columns."""
    lines = text[:HEADER_WITHIN_BYTES].splitlines(keepends=True)
    decoded = [line.decode(errors="replace") for line in lines]
    best = Header(-1, [])
    for delimiter in DELIMITERS:
        reader = csv.reader(decoded, delimiter=delimiter)
        rows = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN_ROWS)]
        for number, (row, last_line) in enumerate(rows, 1):
            if (header := Header(layout.matches(row), row, delimiter, number)).merit > best.merit:
                sample = [later for later, _ in rows[number:] if any(later)]
                best = header._replace(end=sum(map(len, lines[:last_line])), sample=sample)
    return best


def cells_of_text(content: bytes, layout: Layout, most_rows: int) -> Cells:
    text = _as_utf8(content)
    if text is None or b"\0" in text:
        line = text and text.count(b"\n", 0, text.index(b"\0")) + 1
        where = f" (line {line} has a NUL character)" if line else ""
        raise InputError(
            f"is not text in UTF-8, UTF-16 or Windows-1252{where}; save it as CSV UTF-8"
        )
    if not text or text.isspace():
        raise InputError("is empty")
    if (lines := text.count(b"\n") or text.count(b"\r")) > most_rows:
        raise InputError(f"has {lines:,} rows, and the limit is {most_rows:,}")
    header = find_header(text, layout)
    places, width = layout.places(header.names), len(header.names)
    if header.end == len(text):
        raise InputError(f"there are no {layout.rows}")
    whole = [row for row in header.sample if len(row) >= width]
    if whole and len(whole[0]) == width + 1:
        shift = _row_names(whole, places, width)
        width, places = width + 1, {name: at + shift for name, at in places.items()}
    table, rows = _parse(text, header, width, places)
    if rows.max(initial=0) < lines and text.count(b'"', header.end) % 2:
        raise InputError("a quotation mark is never closed, and swallows the rows after it")
    return Cells(layout, table, rows, {})


def _row_names(rows: Sequence[Sequence[str]], places: dict[str, int], width: int) -> bool:
    """Whether the rows' extra cell is R's row name, and not a delimiter at the end of each."""
    rows = [row for row in rows if len(row) > width]

    def misplaced(shift: int) -> int:
        numeric = {"group": True, "trial": True, "word": False, "ink": False, "response": False}
        names = numeric.keys() & places.keys()
        cells = ((row[places[name] + shift], numeric[name]) for row in rows for name in names)
        return sum(bool(_NUMBER.match(cell)) != wanted for cell, wanted in cells)

    return any(row[-1] for row in rows) or misplaced(1) < misplaced(0)


def _is_note(line: str, delimiter: str) -> bool:
    """Whether a row of the wrong length is a comment or a footer, and not a damaged trial."""
    cells = line.strip(DELIMITERS).split(delimiter)
    if as_name(line.strip(DELIMITERS + '"')) in ("", FOOTER):
        return True
    return line.startswith("#") and not any(_NUMBER.match(cell.lstrip("#")) for cell in cells)


def _as_utf8(content: bytes) -> bytes | None:
    matches = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    return min(matches, key=lambda m: ENCODINGS.index(m.encoding)).output() if matches else None


def _parse(text: bytes, header: Header, width: int, places: dict[str, int]) -> tuple[Any, Any]:
    """The cells as text, and each row's number."""
    skipped, ragged = [], []

    def uneven(row: Any) -> str:
        if not _is_note(row.text, header.delimiter):
            ragged.append(row)
            return "error"
        skipped.append(row.number - 1)
        return "skip"

    repeating = pa.dictionary(pa.int32(), pa.string())
    few = {name for name, column in COLUMNS.items() if column.dtype not in ("float64", "str")}
    types = {str(at): repeating if name in few else pa.string() for name, at in places.items()}
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[header.end :]),
            # Only a single thread knows the number of a row.
            arrow_csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=header.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=uneven,
            ),
            arrow_csv.ConvertOptions(include_columns=list(types), column_types=types),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError("a row is over 1 MB long; is a quotation mark left open?") from None
        row = ragged[0]
        raise InputError(
            f"row {header.row + row.number} has {row.actual_columns} cells where the header has "
            f"{width}: {quoted(row.text, 80)}"
        ) from None
    rows = np.delete(np.arange(len(table) + len(skipped)), np.array(skipped, int))
    return table.rename_columns(list(places)), rows + header.row + 1
