"""The OpenAPI document, generated from the routes and their schemas."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from lvoc import __version__
from lvoc_app.api.operations import OPERATIONS, Operation

_REFERENCE = "#/components/schemas/{model}"


class Problem(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str
    field: str | None = Field(description="The field or header at fault, where there is one.")


class ErrorReply(BaseModel):
    """The shape of every error. Nothing was changed; after a 503, send the same again."""

    error: Problem


@lru_cache(maxsize=4)
def document(base_path: str) -> dict[str, Any]:
    models = {ErrorReply}
    paths: dict[str, dict[str, Any]] = {}
    for declared in OPERATIONS:
        models |= {declared.hints[name] for name in ("sent", "return") if name in declared.hints}
        path = declared.path.replace("<", "{").replace(">", "}")
        paths.setdefault(path, {})[declared.method.lower()] = _describe(declared)
    _, schemas = models_json_schema([(m, "validation") for m in models], ref_template=_REFERENCE)
    return {
        "openapi": "3.1.0",
        "info": {"title": "lvoc", "version": __version__},
        "servers": [{"url": base_path}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "agentKey": {"type": "apiKey", "in": "header", "name": "X-Agent-Key"},
            },
        },
    }


def _describe(declared: Operation) -> dict[str, Any]:
    hints = declared.hints
    described: dict[str, Any] = {
        "operationId": declared.view.__name__,
        "summary": declared.view.__doc__,
        "responses": {
            "200": {"description": "Done.", **_json(hints["return"])},
            "default": {"description": "Refused.", **_json(ErrorReply)},
        },
    }
    if "study" in hints:
        name = {"name": "study", "in": "path", "required": True, "schema": {"type": "string"}}
        described["parameters"] = [name]
    if "sent" in hints:
        described["requestBody"] = {"required": declared.needs_body, **_json(hints["sent"])}
    if "token" in hints:
        described["security"] = [{"token": []}]
    elif "sent" not in hints:
        described["security"] = [{"agentKey": []}]
    return described


def _json(model: type[BaseModel]) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=model.__name__)}
    return {"content": {"application/json": {"schema": schema}}}
