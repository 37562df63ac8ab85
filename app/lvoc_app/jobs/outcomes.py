"""What a job hands in, in the form in which it is stored."""

import gzip
import math
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, select

from lvoc_app.database.derived import job_files

if TYPE_CHECKING:
    import pandas as pd


class Outcome(NamedTuple):
    inputs: str  # says which data it came from, so that a stale result can be told
    result: dict[str, Any]
    gzipped: dict[str, bytes]  # files by name


def packed(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=6, mtime=0)


def stored_file(connection: Connection, job_id: int, name: str) -> bytes | None:
    # PostgreSQL rejects text with a NUL, which no name has.
    which = (job_files.c.job_id == job_id) & (job_files.c.name == name.replace("\0", "?"))
    gzipped = connection.scalar(select(job_files.c.gzipped).where(which))
    return None if gzipped is None else gzip.decompress(gzipped)


def stored_names(connection: Connection, job_id: int) -> list[str]:
    return sorted(connection.scalars(select(job_files.c.name).where(job_files.c.job_id == job_id)))


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Rows at full precision, without the cells that JSON cannot hold."""
    return [
        {
            name: cell
            for name, cell in row.items()
            if cell is not None and (not isinstance(cell, float) or math.isfinite(cell))
        }
        for row in table.to_dict("records")
    ]
