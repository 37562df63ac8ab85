"""Every setting of a study in one list, from which its file and its form are both made."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from lvoc.settings import Settings
from lvoc_app.studies.spec import StudySpec

Shape = Literal["switch", "choice", "choices", "list", "rows", "date", "number", "text"]
FROZEN = ("design", "plan", "blind")


@dataclass(frozen=True)
class Setting:
    name: str  # dotted, as in a mistake's message
    field: FieldInfo
    shape: Shape
    optional: bool
    choices: tuple[str, ...]  # or, for rows, the columns

    @property
    def key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def freezes(self) -> bool:
        return self.name.partition(".")[0] in FROZEN

    @property
    def limits(self) -> str:
        """A number's range in words; empty for other settings."""
        words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
        found = [
            f"{word} {getattr(limit, name)}"
            for name, word in (words | {"multiple_of": "a multiple of"}).items()
            for limit in self.field.metadata
            if hasattr(limit, name)
        ]
        return f"{', '.join(found).capitalize()}." if found else ""

    def value_in(self, spec: StudySpec) -> Any:
        return attrgetter(self.name)(spec)


@dataclass(frozen=True)
class Section:
    name: str  # a TOML table; empty at the top
    description: str
    settings: tuple[Setting, ...]


@cache
def sections() -> tuple[Section, ...]:
    return tuple(_sections(StudySpec, "", "What the study is called, and how it is watched."))


def all_settings() -> list[Setting]:
    return [setting for section in sections() for setting in section.settings]


def changed_settings(old: StudySpec, new: StudySpec) -> list[str]:
    return [each.name for each in all_settings() if each.value_in(old) != each.value_in(new)]


def _sections(model: type[Settings], name: str, description: str) -> Iterator[Section]:
    fields = {f"{name}.{key}".lstrip("."): field for key, field in model.model_fields.items()}
    tables = {dotted: field for dotted, field in fields.items() if _is_table(field.annotation)}
    own = (_setting(dotted, field) for dotted, field in fields.items() if dotted not in tables)
    yield Section(name, description, tuple(own))
    for dotted, field in tables.items():
        yield from _sections(type(field.default), dotted, field.description or "")


def _setting(name: str, field: FieldInfo) -> Setting:
    union = get_origin(field.annotation) in (Union, UnionType)
    kinds = get_args(field.annotation) if union else (field.annotation,)
    shape, choices = _shape(kinds[0])
    return Setting(name, field, shape, NoneType in kinds, choices)


def _shape(kind: Any) -> tuple[Shape, tuple[str, ...]]:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _shape(parts[0])
    if origin is Literal:
        return "choice", parts
    if origin is tuple and _is_table(parts[0]):
        return "rows", tuple(parts[0].model_fields)
    if origin is tuple:
        return ("choices", get_args(parts[0])) if get_origin(parts[0]) is Literal else ("list", ())
    plain: dict[type, Shape] = {bool: "switch", date: "date", str: "text"}
    return "number" if kind in (int, float, Decimal) else plain[kind], ()


def _is_table(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)
