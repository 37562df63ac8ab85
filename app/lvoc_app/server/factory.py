"""The Flask app."""

import mimetypes
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from werkzeug.middleware.proxy_fix import ProxyFix

from lvoc_app import admin, participant, web
from lvoc_app.api.operations import blueprint as api
from lvoc_app.api.routes import openapi  # noqa: F401  (importing declares the routes)
from lvoc_app.database.connection import Database
from lvoc_app.database.credentials import SESSION_KEY, read_secret
from lvoc_app.server.failures import handle_failures
from lvoc_app.server.health import Health
from lvoc_app.server.shortcut import with_quick_saves
from lvoc_app.settings import ServerSettings, shipped

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

LARGEST_REQUEST = 1_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# Windows takes these from its registry, which may say text/plain. Browsers then refuse the file.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_API_HEADERS = [(name, HEADERS[name]) for name in ("X-Content-Type-Options", "Cache-Control")]


def create_app(settings: ServerSettings, database: Database) -> Flask:
    """The app over a database that `prepare` has made ready."""
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask("lvoc_app", static_folder=shipped("static"), template_folder=shipped("templates"))
    with database.reading() as connection:
        app.secret_key = read_secret(connection, SESSION_KEY)
    app.config.update(
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        SESSION_COOKIE_NAME="lvoc_admin",
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.session_interface = AdminSessions()
    app.extensions.update(database=database, settings=settings)
    app.register_blueprint(api)
    participant.register(app)
    admin.register(app)
    app.add_url_rule("/healthz", "healthz", Health(database).report)
    app.after_request(_add_headers)
    handle_failures(app)
    wrapped = with_quick_saves(app.wsgi_app, database, _API_HEADERS)
    if prefix := urlsplit(settings.public_url or "").path:
        wrapped = _mounted(wrapped, prefix)
    if settings.proxies:
        wrapped = ProxyFix(wrapped, x_for=settings.proxies, x_proto=1, x_host=1)
    app.wsgi_app = wrapped  # type: ignore[method-assign,assignment]
    return app


class AdminSessions(SecureCookieSessionInterface):
    """The only cookie: sent to the admin pages alone, and never in clear once on HTTPS."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return super().open_session(app, request) if request.path.startswith("/admin") else None

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or (web.settings().public_url or "").startswith("https:")


def _add_headers(response: Response) -> Response:
    if request.blueprint == "api":
        response.headers.extend(_API_HEADERS)
        return response
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _mounted(inner: "WSGIApplication", prefix: str) -> "WSGIApplication":
    """Serve under a sub-path, whether or not the proxy strips it."""

    def mounted(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        environ["SCRIPT_NAME"] = prefix
        if f"{path}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = path.removeprefix(prefix)
        return inner(environ, start_response)

    return mounted
