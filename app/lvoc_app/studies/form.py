"""A study as what is typed into a form, a string for each box, and back.

A list of rows, such as a questionnaire's items, has a box for the number of its rows, and each
row's boxes are named by its place: `questionnaires.0.items.2.text`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lvoc.settings import Settings, as_dotted
from lvoc_app.studies.box_text import as_shown, text_of, value_from
from lvoc_app.studies.form_fields import Setting, all_settings, spec_from
from lvoc_app.studies.spec import StudySpec

Typed = dict[str, str]

MOST_ROWS = 200
_IN_BLOCK = re.compile(r'block "(?P<block>[^"]*)"(, row (?P<row>\d+))?(, (?P<setting>\w+))?:')


def typed_values(spec: StudySpec) -> Typed:
    return {name: text_of(setting, value) for name, setting, value in _values_of(spec)}


def with_posted(typed: Typed, posted: Mapping[str, list[str]]) -> Typed:
    """A box that was not sent, as a frozen one is not, keeps its value.

    Tick boxes follow an empty hidden field, so that none ticked is still sent.
    """
    sent = {name: ", ".join(filter(None, texts)) for name, texts in posted.items()}
    return _completed(typed | sent)


def with_rows_edited(typed: Typed, verb: str, name: str) -> Typed:
    """Add a row to the list `name`; or remove, copy or move up the row `name`."""
    if verb == "add":
        return _with_rows(typed, name, [*_rows(typed, name), {}])
    owner, _, place = name.rpartition(".")
    rows = _rows(typed, owner)
    if place not in map(str, range(len(rows))):
        return typed
    at = int(place)
    if verb == "remove":
        del rows[at]
    elif verb == "copy":
        rows.insert(at, rows[at])
    elif verb == "up" and at:
        rows.insert(at - 1, rows.pop(at))
    return _with_rows(typed, owner, rows)


def with_rows_added(typed: Typed, name: str, added: tuple[Settings, ...]) -> Typed:
    setting = next(each for each in all_settings() if each.name == name)
    boxes = {box: text_of(each, value) for box, each, value in _values(name, setting, added)}
    return _with_rows(typed, name, _rows(typed, name) + _rows(boxes, name))


def with_blocks_written_out(typed: Typed) -> Typed:
    """The paper's blocks, as the form has resized them, as rows that can be edited."""
    own = {box: text for box, text in typed.items() if box.startswith("design.")}
    design = parse_typed(typed_values(StudySpec()) | own).design
    if design.blocks:
        return typed
    training = str(design.training_trials * design.has_training)
    boxes = {
        "design.training_trials": training,
        "design.groups": ", ".join(map(str, design.groups)),
    }
    return with_rows_added(typed | boxes, "design.blocks", design.played_blocks)


def parse_typed(typed: Typed, shown: StudySpec | None = None) -> StudySpec:
    """A box that still reads as it did for the study `shown` keeps that very value."""
    before = {name: value for name, _, value in _values_of(shown)} if shown else {}

    def value_of(name: str, setting: Setting) -> Any:
        if setting.shape == "rows":
            return [row_of(f"{name}.{at}", setting) for at in range(_count(typed[name]))]
        if name in before and typed[name] == as_shown(text_of(setting, before[name])):
            return before[name]
        return value_from(name, setting, typed[name])

    def row_of(name: str, setting: Setting) -> dict[str, Any]:
        return {
            each.key: value_of(f"{name}.{each.key}", each)
            for each in setting.inner
            if not each.kinds or typed[f"{name}.kind"] in each.kinds
        }

    own_blocks = _count(typed["design.blocks"])
    used = (each for each in all_settings() if not (own_blocks and each.resizes_the_paper))
    return spec_from({each.name: value_of(each.name, each) for each in used})


def mistakes_by_box(message: str, typed: Typed) -> dict[str, str]:
    """An `InputError`'s reasons, each under its box's name, or else under the name it gave."""
    places = enclosing(typed)
    found: dict[str, str] = {}
    for line in message.splitlines():
        name, _, reason = line.partition(": ")
        if name.endswith(", max_in_a_row"):
            name, reason = "design.max_in_a_row", line
        name, reason = _place_in_block(as_dotted(name), reason, typed)
        box, within = name, ""
        while box and box not in places:
            box, _, within = box.rpartition(".")
        if box and within:
            reason = f"{f'item {int(within) + 1}' if within.isdecimal() else within}: {reason}"
        name = box or name
        found[name] = f"{found[name]}; {reason}" if name in found else reason
    return found


def enclosing(names: Iterable[str]) -> set[str]:
    """These names, and those of the sections, lists and rows that hold them."""
    return {
        ".".join(name.split(".")[: at + 1]) for name in names for at in range(name.count(".") + 1)
    }


def _place_in_block(name: str, reason: str, typed: Typed) -> tuple[str, str]:
    """A design says where a mistake is in words: block "transfer", row 2, trials."""
    if name not in ("design", "design.blocks") or not (found := _IN_BLOCK.match(reason)):
        return name, reason
    blocks = [row["name"].strip()[:40] for row in _rows(typed, "design.blocks")]
    if found["block"] not in blocks:
        return name, reason
    place = f"design.blocks.{blocks.index(found['block'])}"
    if found["row"]:
        place += f".stimuli.{int(found['row']) - 1}"
    box = f"{place}.{found['setting']}"
    return box if box in typed else place, reason


def _values_of(spec: StudySpec) -> Iterator[tuple[str, Setting, Any]]:
    for setting in all_settings():
        yield from _values(setting.name, setting, setting.value_in(spec))


def _values(name: str, setting: Setting, value: Any) -> Iterator[tuple[str, Setting, Any]]:
    """Each box's name, setting and value."""
    yield name, setting, value
    for at, row in enumerate(value if setting.shape == "rows" else ()):
        for each in setting.inner:
            yield from _values(f"{name}.{at}.{each.key}", each, getattr(row, each.key))


def _completed(typed: Typed) -> Typed:
    """Exactly the boxes that the form has. Those of a new row hold their defaults."""

    def boxes(name: str, setting: Setting) -> Iterator[tuple[str, str]]:
        if setting.shape != "rows":
            default = None if setting.field.is_required() else setting.field.default
            yield name, as_shown(typed[name] if name in typed else text_of(setting, default))
            return
        count = _count(typed.get(name, str(setting.limit("min_length") or 0)))
        yield name, str(count)
        for at in range(count):
            for each in setting.inner:
                yield from boxes(f"{name}.{at}.{each.key}", each)

    return dict(box for setting in all_settings() for box in boxes(setting.name, setting))


def _count(text: str) -> int:
    return min(int(text), MOST_ROWS) if re.fullmatch(r"[0-9]{1,9}", text) else 0


def _rows(typed: Typed, name: str) -> list[Typed]:
    starts = (f"{name}.{at}." for at in range(_count(typed.get(name, ""))))
    return [
        {box.removeprefix(start): text for box, text in typed.items() if box.startswith(start)}
        for start in starts
    ]


def _with_rows(typed: Typed, name: str, rows: list[Typed]) -> Typed:
    others = {box: text for box, text in typed.items() if not box.startswith(f"{name}.")}
    own = {f"{name}.{at}.{key}": text for at, row in enumerate(rows) for key, text in row.items()}
    return _completed(others | own | {name: str(len(rows))})
