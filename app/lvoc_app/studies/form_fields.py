"""Every setting of a study in one list, from which its form and its manual are both made."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cache
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from lvoc.settings import Settings
from lvoc.task.design import SHORTHAND
from lvoc_app.studies.questionnaires import SETTINGS_OF, Item, Wording
from lvoc_app.studies.spec import StudySpec

Shape = Literal[
    "switch",
    "choice",
    "choices",
    "date",
    "number",
    "text",
    "list",  # separated by commas
    "lines",  # texts that may hold commas
    "lists",  # a list on each line
    "rows",  # a list of groups of settings, such as a questionnaire's items
    "toml",  # any other value, as a study file writes it
]
FROZEN = ("design", "plan", "blind", "payment.currency")  # from the first live run on
_NOUNS = {"colors": "colour", "stimuli": "kind of stimulus"}
_PLAIN: dict[Any, Shape] = {
    bool: "switch",
    date: "date",
    str: "text",
    **dict.fromkeys((int, float, Decimal), "number"),
}


@dataclass(frozen=True)
class Setting:
    name: str  # dotted, as in a mistake's message, but without the numbers of rows
    field: FieldInfo
    shape: Shape
    optional: bool
    choices: tuple[str, ...] = ()
    inner: tuple["Setting", ...] = ()  # the settings of each row
    kinds: tuple[str, ...] = ()  # if only some kinds of item have it

    @property
    def key(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def freezes(self) -> bool:
        return self.name in FROZEN or self.name.partition(".")[0] in FROZEN

    @property
    def limits(self) -> str:
        """A number's range in words; empty for other settings."""
        words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
        found = [
            f"{word} {self.limit(name):,}"
            for name, word in words.items()
            if self.limit(name) is not None
        ]
        step = f", in steps of {self.limit('multiple_of')}" if self.limit("multiple_of") else ""
        return f"It must be {' and '.join(found)}{step}." if found else ""

    @property
    def is_fixed_list(self) -> bool:
        """Rows that cannot be added or removed, as the eight colours cannot."""
        return self.shape == "rows" and bool(self.field.default) and not self.field.is_required()

    @property
    def resizes_the_paper(self) -> bool:
        """Whether it means nothing in a design that has blocks of its own."""
        return self.name.removeprefix("design.") in SHORTHAND

    @property
    def noun(self) -> str:
        """What one of its rows is called."""
        return _NOUNS.get(self.key) or self.key.removesuffix("s")

    def limit(self, name: str) -> Any:
        found = (getattr(each, name, None) for each in self.field.metadata)
        return next((bound for bound in found if bound is not None), None)

    def value_in(self, spec: StudySpec) -> Any:
        return attrgetter(self.name)(spec)


@dataclass(frozen=True)
class Section:
    name: str  # a TOML table; empty at the top
    description: str
    settings: tuple[Setting, ...]


@cache
def sections() -> tuple[Section, ...]:
    return tuple(
        _sections(StudySpec, "", "The study's name, and a few choices that concern all of it.")
    )


def all_settings() -> list[Setting]:
    return [setting for section in sections() for setting in section.settings]


def spec_from(values: dict[str, Any]) -> StudySpec:
    """The study with these values of settings, by their dotted names."""
    tables: dict[str, Any] = {}
    for name, value in values.items():
        *path, key = name.split(".")
        table = tables
        for part in path:
            table = table.setdefault(part, {})
        table[key] = value
    return StudySpec.parse(tables)


def _sections(model: type[Settings], name: str, description: str) -> Iterator[Section]:
    fields = {f"{name}.{key}".lstrip("."): field for key, field in model.model_fields.items()}
    tables = {dotted: field for dotted, field in fields.items() if _is_table(field.annotation)}
    own = (_setting(dotted, field) for dotted, field in fields.items() if dotted not in tables)
    yield Section(name, description, tuple(own))
    for dotted, field in tables.items():
        yield from _sections(type(field.default), dotted, field.description or "")


def _setting(name: str, field: FieldInfo) -> Setting:
    kind, *others = _alternatives(field.annotation)
    optional = NoneType in others
    if get_origin(kind) is not tuple:
        shape = "choice" if _choices(kind) else _PLAIN.get(kind, "toml")
        return Setting(name, field, shape, optional, _choices(kind))
    member = get_args(kind)[0]
    if _is_table(member):
        return Setting(name, field, "rows", optional, inner=tuple(_inner(name, member)))
    return Setting(name, field, _list_shape(member), optional, _choices(member))


def _inner(name: str, row: type[Settings]) -> Iterator[Setting]:
    by_kind = SETTINGS_OF if row is Item else {}
    for key, field in row.model_fields.items():
        setting = _setting(f"{name}.{key}", field)
        # Tick boxes cannot say "cn, cn, wr", a value for each group.
        shape = "list" if setting.shape == "choices" else setting.shape
        kinds = tuple(kind for kind in by_kind if key in by_kind[kind])
        yield replace(setting, shape=shape, kinds=kinds)


def _list_shape(member: Any) -> Shape:
    if member == Wording:
        return "lines"
    if _choices(member):
        return "choices"
    return "lists" if get_origin(_alternatives(member)[0]) is tuple else "list"


def _choices(kind: Any) -> tuple[str, ...]:
    first = _alternatives(kind)[0]
    return get_args(first) if get_origin(first) is Literal else ()


def _alternatives(kind: Any) -> list[Any]:
    """The types that a value may have, without their constraints."""
    if get_origin(kind) is Annotated:
        return _alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [each for part in get_args(kind) for each in _alternatives(part)]
    return [kind]


def _is_table(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)
