"""Answer an ordinary save without Flask, which would add a fifth to its cost.

Nearly every request is one. Anything unusual or refused goes on to Flask's own route, so there is
one place that explains mistakes. That is safe because a save is all or nothing, and harmless
to repeat.
"""

import io
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lvoc_app.api.operations import SMALL_BODY, TOKEN, blueprint
from lvoc_app.database.connection import Database
from lvoc_app.runs.messages import Responses
from lvoc_app.runs.responses import record

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

_SAVING = ("POST", f"{blueprint.url_prefix}/run/responses")


def with_quick_saves(
    flask: "WSGIApplication", database: Database, headers: Sequence[tuple[str, str]]
) -> "WSGIApplication":
    def respond(environ: "WSGIEnvironment", start_response: "StartResponse") -> Iterable[bytes]:
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) != _SAVING:
            return flask(environ, start_response)
        token = TOKEN.fullmatch(environ.get("HTTP_AUTHORIZATION", ""))
        length = environ.get("CONTENT_LENGTH", "")
        if not (token and length.isdecimal() and int(length) <= SMALL_BODY):
            return flask(environ, start_response)
        body = environ["wsgi.input"].read(int(length))
        try:
            sent = Responses.model_validate_json(body)
            with database.writing() as connection:
                receipt = record(connection, token[1], sent.responses)
        except Exception:
            return flask(environ | {"wsgi.input": io.BytesIO(body)}, start_response)
        reply = receipt.model_dump_json().encode()
        content = [("Content-Type", "application/json"), ("Content-Length", str(len(reply)))]
        start_response("200 OK", [*content, *headers])
        return [reply]

    return respond
