"""Declare a route once, for both Flask and the OpenAPI document."""

import hmac
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, get_type_hints

from flask import Blueprint, Response, request
from pydantic import BaseModel, ValidationError

from lvoc.settings import mistakes
from lvoc_app.database.credentials import AGENT_KEY, read_secret
from lvoc_app.errors import Refusal
from lvoc_app.web import database

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")

TOKEN = re.compile(r"Bearer ([A-Za-z0-9_-]{32,128})")
View = TypeVar("View", bound=Callable[..., BaseModel])


class Operation(NamedTuple):
    method: str
    path: str
    view: Callable[..., BaseModel]
    hints: dict[str, Any]


OPERATIONS: list[Operation] = []


def operation(method: str, path: str) -> Callable[[View], View]:
    """A view's `token` argument gets the bearer token, and its `sent` the validated body."""

    def register(view: View) -> View:
        hints = get_type_hints(view)

        def respond(**arguments: Any) -> Response:
            if "token" in hints:
                arguments["token"] = _token()
            if "sent" in hints:
                arguments["sent"] = _body(hints["sent"])
            return Response(view(**arguments).model_dump_json(), content_type="application/json")

        blueprint.add_url_rule(path, view.__name__, respond, methods=[method])
        OPERATIONS.append(Operation(method, path, view, hints))
        return view

    return register


def require_agent_key() -> None:
    with database().reading() as connection:
        key = read_secret(connection, AGENT_KEY)
    if not hmac.compare_digest(request.headers.get("X-Agent-Key", "").encode(), key.encode()):
        raise Refusal(403, "bad_agent_key", "The agent key is missing or wrong.", "X-Agent-Key")


def _token() -> str:
    if found := TOKEN.fullmatch(request.headers.get("Authorization", "")):
        return found[1]
    message = "Send 'Authorization: Bearer' and 32 to 128 letters, digits, - or _."
    raise Refusal(401, "no_token", message, "Authorization")


def _body(schema: type[BaseModel]) -> BaseModel:
    try:
        return schema.model_validate_json(request.get_data(cache=False))
    except ValidationError as error:
        field, why = mistakes(error)[0]
        field = field[:200] or "body"
        raise Refusal(422, "invalid", f"{field}: {why}", field) from None
