"""The one guard against a command's output replacing something that is still needed."""

import sqlite3
import zipfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import IO, NamedTuple

from lvoc.errors import InputError
from lvoc.files import refuse_to_replace

_SQLITE = b"SQLite format 3\0"
_IN_WAL_MODE = b"\2\2"  # a server's database is, and a backup is not
_COMMAND_NOTE = ".lvoc-command"

# A table is known by the first of these that it has all the columns of.
_TABLES = {
    "trial-wise variables": {"model", "trial"},
    "fits": {"model", "log_likelihood"},
    "trials": {"participant", "rt_ms"},
    "participants": {"participant", "total_points"},
    "log": {"at", "action", "reason"},
    "codebook": {"table", "column", "meaning"},
}


class Content(NamedTuple):
    """What a file holds. `kinds` and `studies` are those of its runs; None stands for any."""

    what: str
    kinds: frozenset[str] | None = None
    studies: frozenset[str] | None = None

    def may_replace(self, old: "Content") -> bool:
        narrower = ((old.kinds, self.kinds), (old.studies, self.studies))
        return self.what == old.what and all(
            mine is None or (theirs or frozenset()) <= mine for theirs, mine in narrower
        )

    def __str__(self) -> str:
        kinds, studies = (", ".join(sorted(names or ())) for names in self[1:])
        return self.what + f" of {kinds} runs" * bool(kinds) + f" in {studies}" * bool(studies)


BACKUP, FITS, LATENTS = Content("a backup"), Content("fits"), Content("trial-wise variables")
SIMULATED_TRIALS = Content("trials", frozenset({"simulated"}))
_UNKNOWN = Content("something that lvoc did not write")


def guard_file(output: Path, inputs: Iterable[Path]) -> None:
    """Not even --force replaces a server's database."""
    target = output.resolve()
    stem = target.name.removesuffix("-wal").removesuffix("-shm").removesuffix(".lock")
    start = _start_of(target.with_name(stem))
    if start.startswith(_SQLITE) and start[18:] == _IN_WAL_MODE:
        raise InputError(f"{output} is the server's database itself. Choose another file.")
    if output.is_file() and any(output.samefile(each) for each in inputs):
        refuse_to_replace(output, "this command's own input")


def guard_content(output: Path, new: Content) -> None:
    if _start_of(output) and not new.may_replace(old := content_of(output)):
        refuse_to_replace(output, f"{old}, and this command writes {new}")


def guard_folder(output: Path, command: str) -> None:
    """A report guards the files in its folder itself, since only it knows their names."""
    note = output / _COMMAND_NOTE
    noted = (output / "report.html").exists() and note.is_file()
    if noted and (earlier := note.read_text("utf-8")) != command:
        refuse_to_replace(output, f"the report of lvoc {earlier}")


def note_command(output: Path, command: str) -> None:
    if (output / "report.html").exists():
        (output / _COMMAND_NOTE).write_text(command, "utf-8")


def content_of(file: Path) -> Content:
    try:
        if _start_of(file).startswith(_SQLITE):
            with closing(sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)) as db:
                db.execute("SELECT design_digest FROM runs LIMIT 0")
            return BACKUP
        if not zipfile.is_zipfile(file):
            with file.open("rb") as table:
                return _table_in(table)
        with zipfile.ZipFile(file) as archive:
            shared = "dataset_description.json" in archive.namelist()
            (people,) = (name for name in archive.namelist() if "participants" in name)
            with archive.open(people) as table:
                return _table_in(table)._replace(what="an archive" if shared else "all tables")
    except (ValueError, OSError, sqlite3.Error, zipfile.BadZipFile):
        return _UNKNOWN


def _table_in(file: IO[bytes]) -> Content:
    import pandas as pd
    from pyarrow import parquet

    is_parquet = file.read(4) == b"PAR1"
    file.seek(0)
    names = set(parquet.read_schema(file).names if is_parquet else pd.read_csv(file, nrows=0))
    what = next((what for what, columns in _TABLES.items() if columns <= names), None)
    if what is None or (what == "trials" and "kind" not in names):
        return _UNKNOWN
    file.seek(0)
    whose = sorted(names & {"kind", "study"})
    rows = (
        pd.read_parquet(file, columns=whose)
        if is_parquet
        else pd.read_csv(file, usecols=whose, dtype="category", keep_default_na=False)
    )
    kinds, studies = (frozenset(map(str, set(rows.get(name, ())))) for name in ("kind", "study"))
    return Content(what, kinds, studies)


def _start_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(20)
