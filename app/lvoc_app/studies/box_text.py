"""One setting's value as the text in its box, and what was typed there as a value."""

import re
import tomllib
from decimal import Decimal
from typing import Any

import tomlkit
from pydantic_core import to_jsonable_python

from lvoc.errors import InputError
from lvoc.task.spreadsheets import without_nul
from lvoc_app.studies.form_fields import Setting

_PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)\s?%")


def as_shown(text: str) -> str:
    """What a browser makes of a text."""
    return without_nul(re.sub(r"\r\n?", "\n", text))


def text_of(setting: Setting, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    match setting.shape:
        case "rows":
            return str(len(value))
        case "lines" | "lists":
            return "\n".join(" ".join(_listed(line).splitlines()) for line in value)
        case "toml":
            table = tomlkit.inline_table()
            table.update(to_jsonable_python(value, exclude_none=True))
            return table.as_string()[1:-1].strip()
    return _listed(value)


def _listed(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def value_from(name: str, setting: Setting, typed: str) -> Any:
    if name.startswith("texts.") and setting.shape == "text" and setting.key != "language":
        return typed  # spaces matter in Markdown, and to consent's hash
    text = typed.strip()
    if setting.optional and not text:
        return None
    match setting.shape:
        case "switch":
            return text or False
        case "list" | "choices":
            return _members(text)
        case "lines":
            return [line.strip() for line in text.splitlines() if line.strip()]
        case "lists":
            return [_members(line) for line in text.splitlines() if line.strip()]
        case "toml":
            return _table(name, text)
        case "number" | "date":
            return _number(setting, text)
    return text


def _members(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", _PERCENTAGE.sub(r"\1 ", text))


def _number(setting: Setting, text: str) -> str | None:
    if setting.optional and text.lower() in ("none", "unset") and setting.key != "bonus_per_point":
        return None  # a bonus of "none" is a choice, and an unset one is not
    is_share = (setting.limit("le") or setting.limit("lt") or 2) <= 1
    if is_share and (found := _PERCENTAGE.fullmatch(text)):
        return str(Decimal(found[1]) / 100)
    return text


def _table(name: str, text: str) -> Any:
    try:
        return tomllib.loads(f"table = {{{text}}}")["table"]
    except (ValueError, RecursionError):
        example = 'trial_type = ["both"], stake = [20]'
        raise InputError(f"{name}: write names and their values, as in {example}") from None
