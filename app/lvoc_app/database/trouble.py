"""Failures of the database itself, as opposed to bugs, and what to tell the researcher."""

import sqlite3

from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError, TimeoutError

TROUBLE = (OperationalError, InterfaceError, TimeoutError)
DAMAGED = (
    "The database is damaged. Keep its files as they are, and restore your latest backup "
    "to a new folder with lvoc restore."
)
_FULL = "The disk is full. Free some space, and try again."

# SQLite's primary result codes, and PostgreSQL's SQLSTATEs.
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, "XX001", "XX002")
_FULL_CODES = (sqlite3.SQLITE_FULL, "53100")


def trouble(sentence: str) -> OperationalError:
    return OperationalError(None, None, OSError(sentence))


def damage_as_trouble(context: ExceptionContext) -> None:
    """The drivers report damage in the same classes as a mistake in a query."""
    if _code(context.original_exception) in _DAMAGE_CODES:
        raise trouble(DAMAGED)


def from_driver(error: sqlite3.Error) -> Exception:
    """What SQLAlchemy would have raised, had the statement gone through it."""
    if _code(error) in _DAMAGE_CODES:
        return trouble(DAMAGED)
    return DBAPIError.instance(None, None, error, sqlite3.Error)


def explained(error: BaseException) -> str:
    cause = getattr(error, "orig", error)
    if _code(cause) == sqlite3.SQLITE_IOERR:
        return "The disk refused a read or a write. Check whether it is full."
    return _FULL if _code(cause) in _FULL_CODES else str(cause)


def _code(error: BaseException) -> int | str | None:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF or getattr(error, "sqlstate", None)
