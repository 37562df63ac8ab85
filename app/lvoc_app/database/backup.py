"""Copy a whole database, of either kind and any schema version."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, MetaData, func, select

from lvoc.files import written_whole
from lvoc.progress import Progress, silent
from lvoc_app.database.connection import Database, sqlite_url

ROWS_AT_ONCE = 10_000


def snapshot(database: Database, path: Path, progress: Progress = silent) -> None:
    """Write one moment of a database, which may be in use, as a private SQLite file."""
    with written_whole(path) as scratch:
        scratch.touch(mode=0o600)
        if database.file:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(scratch),))
            return
        with (
            closing(Database(sqlite_url(scratch))) as copy,
            database.reading() as source,
            copy.writing() as target,
        ):
            schema = _portable_schema(source)
            schema.create_all(target)
            copy_rows(schema, source, target, progress)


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
