"""Turn every failure into the API's one error shape, or into a plain page."""

from flask import Flask, Response, current_app, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from lvoc.errors import InputError
from lvoc_app.api.openapi import ErrorReply, Problem
from lvoc_app.database.trouble import TROUBLE, explained
from lvoc_app.errors import Refusal
from lvoc_app.web import WINDOW_SECONDS

_RETRY_SECONDS = {429: WINDOW_SECONDS, 503: 1}


def handle_failures(app: Flask) -> None:
    app.register_error_handler(Refusal, _reply)
    app.register_error_handler(
        InputError, lambda error: _reply(Refusal(422, "invalid", str(error)))
    )
    app.register_error_handler(HTTPException, _http_failure)
    for failure in TROUBLE:
        app.register_error_handler(failure, _database_failure)


def _http_failure(error: HTTPException) -> Response:
    code = error.name.lower().replace(" ", "_")
    response = _reply(Refusal(error.code or 500, code, error.description or error.name))
    response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
    return response


def _database_failure(error: Exception) -> Response:
    current_app.logger.error("The database failed. %s", explained(error))
    return _reply(Refusal(503, "unavailable", "The database cannot be used now. Try again."))


def _reply(refusal: Refusal) -> Response:
    if request.path.startswith("/api/"):
        problem = Problem(code=refusal.code, message=str(refusal), field=refusal.field)
        response = make_response(ErrorReply(error=problem).model_dump(), refusal.status)
    else:
        response = make_response(render_template("error.html", refusal=refusal), refusal.status)
    if refusal.status in _RETRY_SECONDS:
        response.headers["Retry-After"] = str(_RETRY_SECONDS[refusal.status])
    return response
