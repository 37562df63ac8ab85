"""Copy a whole database, of either kind and any schema version."""

import glob
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, Table, Text, func, select

from lvoc.files import remove_leftovers, written_whole
from lvoc.progress import Progress, silent
from lvoc_app.database.connection import Database, scratch_database, sqlite_url

ROWS_AT_ONCE = 10_000
UPGRADE_COPY = "before-upgrade-from-{}.sqlite3"

# Only in a backup: where a restore looks for what has happened since.
origin = Table("backup_origin", MetaData(), Column("url", Text))


def snapshot(database: Database, path: Path, progress: Progress = silent) -> None:
    """Write one moment of a database, which may be in use, as a private SQLite file."""
    remove_leftovers(path.parent, glob.escape(path.name))
    with written_whole(path) as scratch, scratch_database(scratch) as copy:
        scratch.touch(mode=0o600)
        if database.file:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(scratch),))
        else:
            with database.reading() as source, copy.writing() as target:
                schema = _portable_schema(source)
                schema.create_all(target)
                copy_rows(schema, source, target, progress)
        with copy.writing() as target:
            origin.drop(target, checkfirst=True)
            origin.create(target)
            target.execute(origin.insert().values(url=_address(database)))


def copy_rows(schema: MetaData, source: Connection, target: Connection, progress: Progress) -> None:
    tables = schema.sorted_tables
    total = sum(source.execute(select(func.count()).select_from(t)).scalar_one() for t in tables)
    done = 0
    for table in tables:
        rows = source.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
        for some in rows.partitions():
            target.execute(table.insert(), [row._asdict() for row in some])
            done += len(some)
            progress("Copying rows", done, total)


def _portable_schema(connection: Connection) -> MetaData:
    schema = MetaData()
    schema.reflect(connection)
    for table in schema.tables.values():
        for column in table.columns:
            column.type, column.server_default = column.type.as_generic(), None
            if hasattr(column.type, "none_as_null"):
                column.type.none_as_null = True
    return schema


def _address(database: Database) -> str:
    url = database.engine.url._replace(password=None).difference_update_query(["password"])
    return (sqlite_url(database.file.resolve()) if database.file else url).render_as_string()
