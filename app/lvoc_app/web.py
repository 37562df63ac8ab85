"""What every blueprint needs from the running app."""

import hmac
import time
from typing import Any
from urllib.parse import urljoin

from flask import current_app, request, url_for
from sqlalchemy import Connection

from lvoc_app.database.connection import Database, upsert
from lvoc_app.database.tables import attempts
from lvoc_app.errors import Refusal
from lvoc_app.settings import ServerSettings

WINDOW_SECONDS = 600


def database() -> Database:
    found: Database = current_app.extensions["database"]
    return found


def settings() -> ServerSettings:
    found: ServerSettings = current_app.extensions["settings"]
    return found


def public_link(endpoint: str, **values: Any) -> str:
    """A whole address to hand out."""
    return urljoin(settings().public_url or request.host_url, url_for(endpoint, **values))


def count_attempt(connection: Connection, action: str, limit: int, step: int = 1) -> None:
    """Refuse an address's attempts past `limit` in ten minutes; a step of -1 takes one back.

    Addresses share 65,536 buckets that are dealt anew each window, so none is ever stored.
    """
    now = time.time()
    expires_at = (now // WINDOW_SECONDS + 1) * WINDOW_SECONDS
    source = f"{expires_at} {request.remote_addr}".encode()
    mixed = hmac.digest(current_app.config["SECRET_KEY"].encode(), source, "sha256")
    connection.execute(attempts.delete().where(attempts.c.expires_at <= now))
    count = connection.execute(
        upsert(connection, attempts)
        .values(bucket=f"{action} {mixed[:2].hex()}", expires_at=expires_at, count=step)
        .on_conflict_do_update(index_elements=["bucket"], set_={"count": attempts.c.count + step})
        .returning(attempts.c.count)
    ).scalar_one()
    if count > limit:
        raise Refusal(429, "too_many_attempts", "Too many attempts. Try again in ten minutes.")
