"""Fill an empty database from a backup."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from lvoc.errors import InputError
from lvoc.progress import Progress, silent
from lvoc_app.database import derived  # noqa: F401  (importing adds its tables to the metadata)
from lvoc_app.database.backup import copy_rows
from lvoc_app.database.connection import Database, sqlite_url
from lvoc_app.database.schema import migrate, open_database, revision_of
from lvoc_app.database.tables import metadata, runs
from lvoc_app.settings import ServerSettings


def restore(backup: Path, settings: ServerSettings, progress: Progress = silent) -> int:
    """Restore all or nothing, leaving the backup as it is. Return the number of runs."""
    with (
        closing(open_database(settings, create=True)) as database,
        tempfile.TemporaryDirectory(dir=settings.data) as scratch,
        closing(Database(sqlite_url(Path(scratch, "backup.sqlite3")))) as copy,
    ):
        shutil.copyfile(backup, Path(scratch, "backup.sqlite3"))
        _check(copy, backup)
        migrate(copy)
        with copy.reading() as source, database.writing() as target:
            if any(target.execute(t.select().limit(1)).first() for t in metadata.sorted_tables):
                raise InputError(
                    "This database is in use, and a restore never overwrites. "
                    "Restore to a new --data folder or an empty PostgreSQL database."
                )
            copy_rows(metadata, source, target, progress)
            if not database.file:
                _advance_sequences(target)
            return target.execute(select(func.count()).select_from(runs)).scalar_one()


def _check(copy: Database, backup: Path) -> None:
    try:
        with copy.reading() as connection:
            whole = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
    except DBAPIError:
        whole = False
    if not whole or not revision_of(copy):
        raise InputError(f"{backup} is not a whole lvoc backup.")


def _advance_sequences(connection: Connection) -> None:
    for table in metadata.sorted_tables:
        if (counter := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counter.name)
            connection.execute(select(func.setval(sequence, func.max(counter))))
