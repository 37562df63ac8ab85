"""Declare a route once, for both Flask and the OpenAPI document."""

import hmac
import inspect
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from pydantic import BaseModel, ValidationError

from lvoc.settings import mistakes
from lvoc_app.database.credentials import AGENT_KEY, read_secret
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import study_id_of, unknown_token
from lvoc_app.web import count_attempt, database, refuse_an_overlong_body

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
blueprint.before_app_request(refuse_an_overlong_body)

ARRIVALS_PER_WINDOW = 2400  # a person makes two
SMALL_BODY = 4096  # bytes that cost less to parse than to look up their sender
MOST_MISTAKES = 100
TOKEN = re.compile(r"Bearer ([A-Za-z0-9_-]{32,128})")
Message = TypeVar("Message", bound=BaseModel)
View = TypeVar("View", bound=Callable[..., BaseModel])


class Operation(NamedTuple):
    method: str
    path: str
    view: Callable[..., BaseModel]
    hints: dict[str, Any]
    needs_body: bool


OPERATIONS: list[Operation] = []


def operation(method: str, path: str) -> Callable[[View], View]:
    """A view's `token` argument gets the bearer token, and its `sent` the validated body.

    A body is parsed only once its sender is counted, for a `study`, or known, for a run.
    """

    def register(view: View) -> View:
        hints = get_type_hints(view)
        sent = inspect.signature(view).parameters.get("sent")
        needs_body = sent is not None and sent.default is sent.empty

        def respond(**arguments: Any) -> Response:
            if "token" in hints:
                arguments["token"] = _token()
            if "study" in hints:
                _count_arrival()
            elif sent and (request.content_length or math.inf) > SMALL_BODY:
                _require_known(arguments["token"])
            if sent and (request.get_data() or needs_body):
                arguments["sent"] = parsed(hints["sent"], request.get_data())
            return Response(view(**arguments).model_dump_json(), content_type="application/json")

        blueprint.add_url_rule(path, view.__name__, respond, methods=[method])
        OPERATIONS.append(Operation(method, path, view, hints, needs_body))
        return view

    return register


def require_agent_key() -> None:
    if not _has_agent_key():
        raise Refusal(403, "bad_agent_key", "The agent key is missing or wrong.", "X-Agent-Key")


def parsed(schema: type[Message], body: bytes) -> Message:
    try:
        return schema.model_validate_json(body)
    except ValidationError as error:
        # Describing a mistake costs many times as much as finding it.
        too_many = error.error_count() > MOST_MISTAKES
        field, why = ("", f"over {MOST_MISTAKES} mistakes") if too_many else mistakes(error)[0]
        field = field[:200] or "body"
        raise Refusal(422, "invalid", f"{field}: {why}", field) from None


def _has_agent_key() -> bool:
    if "X-Agent-Key" not in request.headers:
        return False
    with database().reading() as connection:
        key = read_secret(connection, AGENT_KEY)
    return hmac.compare_digest(request.headers["X-Agent-Key"].encode(), key.encode())


def _count_arrival() -> None:
    """In a transaction of its own, or a refusal, such as of a guessed ID, would undo the count."""
    if not _has_agent_key():
        with database().writing() as connection:
            count_attempt(connection, "arrive", ARRIVALS_PER_WINDOW)


def _require_known(token: str) -> None:
    with database().reading() as connection:
        if study_id_of(connection, token) is None:
            raise unknown_token()


def _token() -> str:
    if found := TOKEN.fullmatch(request.headers.get("Authorization", "")):
        return found[1]
    message = "Send 'Authorization: Bearer' and 32 to 128 letters, digits, - or _."
    raise Refusal(401, "no_token", message, "Authorization")
