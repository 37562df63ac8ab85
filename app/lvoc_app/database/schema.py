"""Open a server's database, bringing its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from lvoc.errors import InputError
from lvoc_app.database.backup import UPGRADE_COPY, snapshot
from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.trouble import explained
from lvoc_app.settings import ServerSettings, shipped

_MIGRATION_LOCK = int.from_bytes(b"lvoc")


def open_database(settings: ServerSettings, *, create: bool = False) -> Database:
    """Without `create`, a database that no server has used is an error, not an empty study.

    With it, as when a server starts, the whole database is first checked for damage.
    """
    try:
        database = Database(database_url(settings))
    except ModuleNotFoundError:
        raise InputError("PostgreSQL needs the extra: pip install '.[postgres]'") from None
    place = database.place
    try:
        if create:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            if database.file and not database.file.exists():
                database.file.touch(mode=0o600)
            database.check_whole()
            if database.file:  # a new file, or a backup that was copied into place
                with database.maintaining() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
        elif (database.file and not database.file.exists()) or not revision_of(database):
            raise InputError(f"There is no lvoc data at {place}. Is --data the server's folder?")
        migrate(database, backups=settings.data)
    except DBAPIError as error:
        raise InputError(f"Cannot open the database at {place}. {explained(error)}") from None
    finally:
        database.close()  # no connection may cross a fork
    return database


def revision_of(database: Database) -> str | None:
    with database.engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def migrate(database: Database, backups: Path | None = None, scripts: Path | None = None) -> None:
    """Upgrade in one transaction, once however many start together, after a backup."""
    config = Config()
    config.set_main_option(
        "script_location", str(scripts or shipped("migrations")).replace("%", "%%")
    )
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    if revision_of(database) == known[0]:
        return
    with _alone(database) as connection:
        current = MigrationContext.configure(connection).get_current_revision()
        if current == known[0]:
            return
        if current and current not in known:
            raise InputError(f"A newer lvoc wrote this data (schema {current}). Upgrade lvoc.")
        if current and backups:
            snapshot(database, backups / UPGRADE_COPY.format(current))
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    if not database.file:
        with database.writing() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            yield connection
        return
    with database.maintaining() as connection, connection.begin():
        # Altering a table drops and rebuilds it, which would cascade to every row below it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection
