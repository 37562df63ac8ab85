"""From each kind of file to cells under a layout's column names."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lvoc.errors import InputError
from lvoc.task.reading.cells import Cells
from lvoc.task.reading.delimited import cells_of_text, find_header
from lvoc.task.reading.layouts import TRIALS, Layout
from lvoc.task.table_design import GUESSED

MOST_BYTES = 2 * 10**9  # as stored, and again as unpacked
MOST_ROWS = 20_000_000
MOST_SHEET_CELLS = 50_000_000
CARRIED = ("design", GUESSED, "fingerprint")
# An archive that was unpacked and zipped again has its folder's name in front.
_TRIALS_FILE = re.compile(
    r"(?P<root>([^/]+/)??)(trials\.(csv|parquet)|data/[^/]*table-trials_data\.csv)"
)


@contextmanager
def mistakes_in(path: Path | str) -> Iterator[None]:
    """Start each message with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None


def cells_of_file(path: Path, layout: Layout) -> Cells:
    """The first bytes tell the format, since people rename files."""
    path = path.expanduser()
    try:
        _check_size(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    if content.startswith(b"PAR1"):
        return _parquet(content, layout)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old or password-protected Excel file; save it as xlsx or CSV")
    if not content.startswith(b"PK\x03\x04"):
        return cells_of_text(content, layout, MOST_ROWS)
    with _as_damage("zip", zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return _workbook(archive, content, layout)
        if layout is not TRIALS:
            raise InputError(f"is a zip file; unpack it, and give its table of {layout.rows}")
        return _archive(archive)


def cells_of_frame(frame: pd.DataFrame, layout: Layout) -> Cells:
    """A DataFrame's rows are numbered from 1."""
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = {}
    for name, place in layout.places(list(map(str, frame.columns))).items():
        column = frame.iloc[:, place]
        columns[name] = pa.array(column.astype("str") if column.dtype == object else column)
    carried = {name: frame.attrs[name] for name in CARRIED if name in frame.attrs}
    return Cells(layout, pa.table(columns), np.arange(len(frame)) + 1, carried)


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"holds {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB")


@contextmanager
def _as_damage(kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"is not a readable {kind} file ({error})") from None


def _parquet(content: bytes, layout: Layout) -> Cells:
    from pyarrow import parquet

    with _as_damage("Parquet", pa.ArrowException, OSError, ValueError):
        file = parquet.ParquetFile(pa.BufferReader(content))
        if (rows := file.metadata.num_rows) > MOST_ROWS:
            raise InputError(f"has {rows:,} rows, and the limit is {MOST_ROWS:,}")
        header = file.schema_arrow.names
        places = layout.places(header)
        table = file.read([header[place] for place in places.values()])
        carried = _carried((file.metadata.metadata or {}).get(b"PANDAS_ATTRS", b"{}"))
    return Cells(layout, table.rename_columns(list(places)), np.arange(rows) + 1, carried)


def _archive(archive: zipfile.ZipFile) -> Cells:
    """One of our exports: Psych-DS, or all the tables side by side."""
    found = [match for name in archive.namelist() if (match := _TRIALS_FILE.fullmatch(name))]
    if len(found) != 1:
        raise InputError("is a zip file, but neither an xlsx workbook nor one of our exports")
    content = archive.read(found[0][0])
    is_parquet = content.startswith(b"PAR1")
    cells = _parquet(content, TRIALS) if is_parquet else cells_of_text(content, TRIALS, MOST_ROWS)
    if (design := found[0]["root"] + "design.json") in archive.namelist():
        with _as_damage("export", ValueError):
            cells.carried = _carried(archive.read(design))
    return cells


def _carried(text: bytes) -> dict[str, str]:
    stored = json.loads(text)
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name in CARRIED
        if isinstance(stored, dict) and (value := stored.get(name)) is not None
    }


def _workbook(archive: zipfile.ZipFile, content: bytes, layout: Layout) -> Cells:
    """The one sheet that holds the table, read as if it had been saved as CSV."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_sheet_sizes(archive)
    sheets = {}
    with _as_damage("xlsx", CalamineError):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in workbook.sheet_names:
            text = io.StringIO()
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            csv.writer(text).writerows(map(_as_shown, row) for row in rows)
            sheets[name] = text.getvalue().encode()
    headers = {name: find_header(text, layout) for name, text in sheets.items()}
    holding = [name for name, header in headers.items() if header.matches == len(layout.needed)]
    if len(holding) > 1:
        raise InputError(f"the sheets {', '.join(holding)} all hold {layout.rows}; keep one")
    nearest = max(headers, key=lambda name: headers[name].matches, default="")
    return cells_of_text(sheets.get(nearest, b""), layout, MOST_ROWS)


def _as_shown(cell: Any) -> Any:
    """Excel stores every number as a float, but the ID 7 is not 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away could exhaust memory."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="[A-Z\d]+:([A-Z]+)(\d+)"', sheet.read(4096))
            if corner:
                width = sum((code - 64) * 26**k for k, code in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MOST_SHEET_CELLS:
                    raise InputError(
                        f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, and the "
                        f"limit is {MOST_SHEET_CELLS:,} cells; save the table as CSV"
                    )
