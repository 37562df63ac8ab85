"""What every blueprint needs from the running app."""

import hmac
import ipaddress
import time
from typing import Any
from urllib.parse import urljoin

from flask import abort, current_app, request, url_for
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


def network() -> str:
    """Where a request comes from. With IPv6, one household has a whole /56 of addresses."""
    try:
        address = ipaddress.IPv6Address(request.remote_addr)
    except ValueError:
        return request.remote_addr or ""
    return str(address.ipv4_mapped or ipaddress.IPv6Network((address, 56), strict=False))


def refuse_an_overlong_body() -> None:
    """Werkzeug would silently cut off a chunked body, which does not state its length."""
    if "HTTP_TRANSFER_ENCODING" in request.environ:
        limit = request.max_content_length or 0
        # Closing with much left unread resets the connection, and the sender misses the reply.
        request.max_content_length = 4 * limit
        if len(request.get_data()) > limit:
            abort(413)


def count_attempt(connection: Connection, action: str, limit: int, step: int = 1) -> None:
    """Refuse an address's attempts past `limit` in ten minutes; a step of -1 takes one back.

    Addresses share 65,536 buckets that are dealt anew each window, so none is ever stored.
    """
    now = time.time()
    expires_at = (now // WINDOW_SECONDS + 1) * WINDOW_SECONDS
    source = f"{expires_at} {network()}".encode()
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
