"""A study as what is typed into a form, a string for each box, and back."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lvoc.task.design import COLOR_COUNT
from lvoc_app.studies.form_fields import Setting, all_settings
from lvoc_app.studies.spec import StudySpec

Typed = dict[str, str]


def typed_values(spec: StudySpec) -> Typed:
    typed = {}
    for setting in all_settings():
        value = setting.value_in(spec)
        if setting.shape != "rows":
            typed[setting.name] = _text(value)
            continue
        for at, row in enumerate(value):
            typed |= {f"{setting.name}.{at}.{column}": cell for column, cell in row}
    return typed


def with_posted(typed: Typed, posted: Mapping[str, list[str]]) -> Typed:
    """A box that was not sent, as a frozen one is not, keeps its value.

    Tick boxes follow an empty hidden field, so that none ticked is still sent.
    """
    sent = {name: ", ".join(filter(None, posted[name])) for name in typed if name in posted}
    return typed | {name: text.replace("\r\n", "\n") for name, text in sent.items()}


def parse_typed(typed: Typed) -> StudySpec:
    values: dict[str, Any] = {}
    for setting in all_settings():
        table = values
        for part in setting.name.split(".")[:-1]:
            table = table.setdefault(part, {})
        table[setting.key] = _value(setting, typed)
    return StudySpec.parse(values)


def mistakes_by_box(message: str, typed: Typed) -> dict[str, str]:
    """An `InputError`'s reasons, each under its box's name, or else under the name it gave."""
    found: dict[str, str] = {}
    for line in message.splitlines():
        name, _, reason = line.partition(": ")
        box, _, place = name.rpartition(".")
        if box in typed and place.isdecimal():
            name, reason = box, f"item {int(place) + 1}: {reason}"
        found[name] = f"{found[name]}; {reason}" if name in found else reason
    return found


def _text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _value(setting: Setting, typed: Typed) -> Any:
    if setting.shape == "rows":
        return [
            {column: typed[f"{setting.name}.{at}.{column}"].strip() for column in setting.choices}
            for at in range(COLOR_COUNT)
        ]
    text = typed[setting.name]
    if setting.shape in ("list", "choices"):
        return re.findall(r"[^\s,;]+", text)
    if setting.shape == "switch":
        return text or False
    if setting.name.startswith("texts."):  # spaces matter in Markdown, and to consent's hash
        return text
    return text.strip() or (None if setting.optional else "")
