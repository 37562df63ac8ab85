"""The server's own secrets. They live in the database, so that two servers agree on them."""

import secrets as random

from sqlalchemy import Connection, select
from werkzeug.security import check_password_hash, generate_password_hash

from lvoc.errors import InputError
from lvoc_app.database.connection import upsert
from lvoc_app.database.tables import secrets
from lvoc_app.settings import ServerSettings

SESSION_KEY, AGENT_KEY, PASSWORD_HASH = "session_key", "agent_key", "admin_password_hash"
SHORTEST_SECRET = 8


def read_secret(connection: Connection, name: str) -> str:
    return str(connection.scalar(select(secrets.c.value).where(secrets.c.name == name)))


def new_password() -> str:
    return "-".join(random.token_hex(3) for _ in range(4))


def set_password(connection: Connection, password: str) -> None:
    _check_length("The admin password", password)
    _replace(connection, PASSWORD_HASH, generate_password_hash(password))


def settle_secrets(connection: Connection, settings: ServerSettings) -> str | None:
    """Take what the environment sets and generate what is missing; return a new password."""
    _add(connection, SESSION_KEY, random.token_hex(32))
    _add(connection, AGENT_KEY, random.token_hex(16))
    if settings.agent_key:
        _check_length("LVOC_AGENT_KEY", settings.agent_key)
        _replace(connection, AGENT_KEY, settings.agent_key)
    first = _add(connection, PASSWORD_HASH, "")
    password = settings.admin_password or (new_password() if first else None)
    # Hashing an unchanged password again would sign everyone out at each restart.
    if password and not check_password_hash(read_secret(connection, PASSWORD_HASH), password):
        set_password(connection, password)
    return None if settings.admin_password else password


def _add(connection: Connection, name: str, value: str) -> bool:
    insert = upsert(connection, secrets).values(name=name, value=value).on_conflict_do_nothing()
    return connection.scalar(insert.returning(secrets.c.name)) is not None


def _replace(connection: Connection, name: str, value: str) -> None:
    connection.execute(secrets.update().where(secrets.c.name == name).values(value=value))


def _check_length(what: str, secret: str) -> None:
    if len(secret) < SHORTEST_SECRET:
        raise InputError(f"{what} needs at least {SHORTEST_SECRET} characters.")
