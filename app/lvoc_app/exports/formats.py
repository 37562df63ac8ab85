"""Tables as CSV, Parquet or zip, in chunks of bytes.

A chunk is handed on only after a step has succeeded. So when a step fails, the footer that a
Parquet or zip writer adds as it closes never leaves, and no reader takes the rest for a file.
"""

import codecs
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv, parquet

from lvoc.task.spreadsheets import INNER_FORMULA, without_nul
from lvoc_app.exports.columns import Columns, is_free_text, type_of

Chunks = Iterator[bytes]

_ARROW_TYPES = {"text": pa.string(), "integer": pa.int64(), "number": pa.float64()}
_FIRST_NOT_A_LETTER = r"^()(\PL)"  # a spreadsheet takes a cell for text if it starts with a letter


class _Outlet(io.RawIOBase):
    """A file that cannot seek, and forgets what has been taken from it."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.parts.append(bytes(content))
        return len(self.parts[-1])

    def take(self) -> bytes:
        content, self.parts = b"".join(self.parts), []
        return content


def as_csv(frames: Iterable[pd.DataFrame], columns: Columns, *, plain: bool = False) -> Chunks:
    """`plain` says that no value has a comma or a quote, so that none need be quoted."""
    schema = _schema(columns)
    typed = [column.name for column in columns if is_free_text(column)]
    # Without the byte-order mark, Excel misreads what is not ASCII.
    yield codecs.BOM_UTF8 * bool(typed) + ",".join(schema.names).encode() + b"\n"
    options = csv.WriteOptions(include_header=False, quoting_style="none" if plain else "needed")
    for frame in frames:
        table, outlet = _arrow(frame, schema), _Outlet()
        for name in typed:
            table = table.set_column(schema.get_field_index(name), name, _as_text(table[name]))
        csv.write_csv(table, outlet, options)
        yield outlet.take()


def as_parquet(frames: Iterable[pd.DataFrame], columns: Columns, attrs: dict[str, str]) -> Chunks:
    """pandas puts `attrs` on the table that it reads."""
    schema, outlet = _schema(columns).with_metadata({"PANDAS_ATTRS": json.dumps(attrs)}), _Outlet()
    with parquet.ParquetWriter(outlet, schema) as writer:
        for frame in frames:
            writer.write_table(_arrow(frame, schema))
            yield outlet.take()
    yield outlet.take()


def as_zip(members: Mapping[str, Iterable[bytes]], *, huge: bool) -> Chunks:
    """Members are dated 1980, so the archive tells no clock time. `huge` allows over 2 GB."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for name, chunks in members.items():
            with archive.open(name, "w", force_zip64=huge) as member:
                for chunk in chunks:
                    member.write(chunk)
                    yield outlet.take()
    yield outlet.take()


def _schema(columns: Columns) -> pa.Schema:
    return pa.schema([(column.name, _ARROW_TYPES[type_of(column)]) for column in columns])


def _arrow(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    arrays = [pa.array(frame[field.name], from_pandas=True).cast(field.type) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    values = compute.replace_substring(values, "\0", without_nul("\0"))
    for pattern in (_FIRST_NOT_A_LETTER, INNER_FORMULA):
        values = compute.replace_substring_regex(values, pattern, r"\1'\2")
    return values
