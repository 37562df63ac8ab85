"""Statements that run for every saved trial, and so go straight to SQLite's driver.

Executing a statement through SQLAlchemy costs several times what SQLite itself does.
"""

import sqlite3
from collections import namedtuple
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Insert, Select, Update
from sqlalchemy.dialects import sqlite

from lvoc_app.database.trouble import from_driver

Values = Mapping[str, Any]
_DIALECT = sqlite.dialect(paramstyle="named")


class PreparedQuery:
    """For columns of numbers, text and bytes, which need no converting."""

    def __init__(self, query: Select[*tuple[Any, ...]]) -> None:
        self._query, self._sql = query, str(query.compile(dialect=_DIALECT))
        self._row: Any = namedtuple("Row", query.selected_columns.keys())  # type: ignore[misc]

    def first(self, connection: Connection, values: Values) -> Any:
        if connection.dialect.name != "sqlite":
            return connection.execute(self._query, values).first()
        rows = on_driver(connection, self._sql, values)
        return self._row._make(rows[0]) if rows else None


class PreparedChange:
    """For numbers, booleans and text that the server has checked, which need no converting."""

    def __init__(self, change: Insert | Update, columns: Sequence[str] | None = None) -> None:
        self._change = change
        self._sql = str(change.compile(dialect=_DIALECT, column_keys=columns))

    def execute(self, connection: Connection, rows: Sequence[Values]) -> None:
        if connection.dialect.name != "sqlite":
            connection.execute(self._change, rows)
            return
        for row in rows:
            on_driver(connection, self._sql, row)


def on_driver(connection: Connection, sql: str, values: Values | tuple[()] = ()) -> list[Any]:
    driver: Any = connection.connection.dbapi_connection
    try:
        rows: list[Any] = driver.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise from_driver(error) from None
    return rows
