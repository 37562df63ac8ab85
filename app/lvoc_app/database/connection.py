"""Connections to SQLite or PostgreSQL that behave alike."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import lock_descriptor, unlock_descriptor
from sqlalchemy import URL, Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError

from lvoc.errors import InputError
from lvoc_app.database.prepared import on_driver
from lvoc_app.database.trouble import DAMAGED, damage_as_trouble, trouble
from lvoc_app.settings import DATABASE_NAME, ServerSettings

BUSY_SECONDS = 20
POOL_SIZE = 16
# Without fullfsync, macOS leaves a commit in the disk's cache.
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON")


class Database:
    """`shared` is false for a scratch copy, which no other process opens."""

    def __init__(self, url: URL, *, shared: bool = True) -> None:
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
        event.listen(self.engine, "handle_error", damage_as_trouble)
        self.turn = WritersTurn(Path(f"{self.file}.lock")) if self.file and shared else None
        self._writer: Connection | None = None

    @property
    def place(self) -> str:
        return str(self.file or self.engine.url.render_as_string(hide_password=True))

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
        if not self.file:
            with self.engine.begin() as connection:
                yield connection
            return
        with self.turn or nullcontext():
            # One connection does all the writing, which spares each save a trip to the pool.
            self._writer = connection = self._writer or self.engine.connect()
            try:
                on_driver(connection, "BEGIN IMMEDIATE")
                yield connection
                on_driver(connection, "COMMIT")
            except BaseException:
                connection.rollback()
                connection.connection.rollback()  # SQLAlchemy may have seen none of the statements
                raise
            connection.rollback()  # only ends SQLAlchemy's record of what is now committed

    @contextmanager
    def maintaining(self) -> Iterator[Connection]:
        """A connection outside any transaction, whose settings never reach the pool."""
        with self.turn or nullcontext(), self.engine.connect() as connection:
            if not self.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()
            yield connection

    def check_whole(self) -> None:
        """Read all of an SQLite file. PostgreSQL checks its own pages as it reads them."""
        if self.file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA shrink_memory")  # read the disk, not the cache
                if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                    raise trouble(DAMAGED)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None
        self.engine.dispose()
        if self.turn:
            self.turn.close()


class WritersTurn:
    """Admits one writer to an SQLite file at a time, among all threads and processes.

    SQLite's own lock does not cover the checkpoint that follows a commit. Up to version 3.51.2,
    a checkpoint that overlaps another connection's commit can lose later commits (the WAL-reset
    bug). This lock is held over both, and its threads queue without SQLite's sleeping.
    """

    def __init__(self, file: Path) -> None:
        self._file, self._threads = file, threading.Lock()
        self._descriptor: int | None = None

    def __enter__(self) -> None:
        self._threads.acquire()
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self._file, os.O_RDONLY | os.O_CREAT, 0o644)
            give_up_at = time.monotonic() + BUSY_SECONDS
            while not lock_descriptor(self._descriptor, blocking=False):
                if time.monotonic() > give_up_at:
                    raise trouble("Another lvoc process has kept the database busy. Try again.")
                time.sleep(0.001)
        except BaseException:
            self._threads.release()
            raise

    def __exit__(self, *failure: object) -> None:
        assert self._descriptor is not None
        unlock_descriptor(self._descriptor)
        self._threads.release()

    def close(self) -> None:
        """Processes that inherit one descriptor would all hold its lock at once."""
        with self._threads:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None


@contextmanager
def scratch_database(file: Path) -> Iterator[Database]:
    with closing(Database(sqlite_url(file), shared=False)) as database:
        yield database


def database_url(settings: ServerSettings) -> URL:
    if not settings.database_url:
        return sqlite_url(settings.data / DATABASE_NAME)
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
