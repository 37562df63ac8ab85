"""Sessions are rows, so that a copy of the cookie is worthless once its session has ended."""

import secrets
import time

from flask import session
from flask_login import current_user, login_user, logout_user
from sqlalchemy import Connection, select

from lvoc_app.database.credentials import PASSWORD_HASH, read_secret
from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import sign_ins
from lvoc_app.web import database

SESSION_SECONDS = 7 * 86_400


class Admin:
    """Flask-Login's user. There is one password, so a user is just a session."""

    is_active = is_authenticated = True
    is_anonymous = False

    def __init__(self, token: str) -> None:
        self.token = token

    def get_id(self) -> str:
        return self.token


def admin_with(token: str) -> Admin | None:
    with database().reading() as connection:
        row = sign_ins.c.digest == _current_digest(connection, token)
        expires_at = connection.scalar(select(sign_ins.c.expires_at).where(row))
    return Admin(token) if expires_at and expires_at > time.time() else None


def start_session(connection: Connection, password_hash: str) -> None:
    """`password_hash` is the one that was checked, in case the password has changed since."""
    token, now = secrets.token_urlsafe(32), time.time()
    connection.execute(sign_ins.delete().where(sign_ins.c.expires_at <= now))
    digest = _digest(token, password_hash)
    connection.execute(sign_ins.insert().values(digest=digest, expires_at=now + SESSION_SECONDS))
    _forget()
    login_user(Admin(token))


def end_session(connection: Connection) -> None:
    digest = _current_digest(connection, current_user.token)
    connection.execute(sign_ins.delete().where(sign_ins.c.digest == digest))
    logout_user()
    _forget()


def _forget() -> None:
    """The forms' token stays, so that forms in other tabs work after the next sign-in."""
    for name in set(session) - {"csrf_token"}:
        del session[name]


def _current_digest(connection: Connection, token: str) -> str:
    return _digest(token, read_secret(connection, PASSWORD_HASH))


def _digest(token: str, password_hash: str) -> str:
    """A new password changes every digest, which signs everyone out."""
    return digest_of(f"{token} {password_hash}")
