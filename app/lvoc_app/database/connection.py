"""Connections to SQLite or PostgreSQL that behave alike."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

from lvoc.errors import InputError
from lvoc_app.settings import ServerSettings

BUSY_SECONDS = 20
POOL_SIZE = 16
_PRAGMAS = ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON")


class Database:
    def __init__(self, url: URL) -> None:
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.engine = create_engine(
            url,
            hide_parameters=True,  # errors are logged, and must hold no tokens or IDs
            pool_size=POOL_SIZE,
            pool_use_lifo=True,
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}
            if self.file
            else {"connect_timeout": BUSY_SECONDS},
        )
        if self.file:
            event.listen(self.engine, "connect", _set_pragmas)
        # SQLite's own waiting is a sleep loop, so this process's writers queue here instead.
        self._turn = threading.Lock() if self.file else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Keep it short, and never nest two.

        SQLite admits one at a time. On PostgreSQL, lock the rows that a decision rests on.
        """
        with self._turn, self.engine.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which holds old copies of what was just erased."""
        if self.file:
            with self._turn, self.engine.connect() as connection:
                # Waiting for a long export would stall saves; the log is reused soon anyway.
                connection.exec_driver_sql("PRAGMA busy_timeout = 100")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def close(self) -> None:
        self.engine.dispose()


def database_url(settings: ServerSettings) -> URL:
    if not settings.database_url:
        return sqlite_url(settings.data / "lvoc.sqlite3")
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise InputError("LVOC_DATABASE_URL is not like postgresql://user@host/name") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("LVOC_DATABASE_URL must name a PostgreSQL database or an SQLite file")
    return url


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


def upsert(connection: Connection, table: Table) -> Any:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


def _set_pragmas(connection: sqlite3.Connection, record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
