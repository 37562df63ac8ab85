"""The base of every group of settings: frozen, strict about names, and clear about mistakes."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self, cast, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator
from pydantic_core import ErrorDetails

from lvoc.errors import InputError

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)

MOST_HINTS = 20
_ROW = re.compile(r"\.([0-9]{1,9})\b")
_COUNTED_ROW = re.compile(r" ([0-9]{1,9})\b")

# By pydantic's types of error, whose own messages are written for programmers.
_REASONS = {
    "extra_forbidden": "there is no such name",
    "missing": "this must be given",
    "int_type int_parsing int_from_float int_parsing_size": "give a whole number",
    "float_type float_parsing finite_number decimal_type decimal_parsing": "give a number",
    "bool_type bool_parsing": "give true or false",
    "string_type": "give a text, in quotation marks",
    "tuple_type list_type": "give a list, in square brackets",
    "model_type model_attributes_type dict_type": "give a table of names and values",
    "date_type date_parsing date_from_datetime_parsing date_from_datetime_inexact": (
        "give a date such as 2030-12-31"
    ),
    "literal_error": "choose from {expected}",
    "greater_than": "give a number above {gt}",
    "greater_than_equal": "give at least {ge}",
    "less_than": "give a number below {lt}",
    "less_than_equal": "give at most {le}",
    "multiple_of": "give a multiple of {multiple_of}",
    "decimal_max_places": "give at most {decimal_places} decimal places",
    "string_too_short": "this needs {min_length} or more characters",
    "string_too_long": "use at most {max_length:,} characters",
    "string_pattern_mismatch": "this is not written in the form that its description asks for",
    "too_short": "list at least {min_length}",
    "too_long": "list at most {max_length:,}",
}


class _RaisesInputErrors(ModelMetaclass):
    """Not an `__init__`: pydantic would call that for inner settings, and lose their place."""

    def __call__(cls, **values: Any) -> Any:
        return cast("type[Settings]", cls).parse(values)


class Settings(BaseModel, metaclass=_RaisesInputErrors):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate, naming each wrong setting and the reason in an `InputError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            found = mistakes(error, cls)
            lines = (f"{counted_from_one(name)}: {why}" if name else why for name, why in found)
            raise InputError("\n".join(lines)) from None

    def changed(self, **values: Any) -> Self:
        """A validated copy with other values."""
        return self.parse(vars(self) | values)


def written_as(form: str) -> WrapValidator:
    """For `Annotated`: say in words what a text's pattern asks for."""

    def validate(value: Any, check: Callable[[Any], Any]) -> Any:
        try:
            return check(value)
        except ValidationError as error:
            if error.errors()[0]["type"] != "string_pattern_mismatch":
                raise
            raise ValueError(f"give {form}") from None

    return WrapValidator(validate)


def mistakes(error: ValidationError, kind: type[Settings] | None = None) -> list[tuple[str, str]]:
    """The dotted name and the reason of each mistake. With `kind`, a misspelling gets a hint."""
    errors = error.errors()
    # A list whose items are wrong is also reported as too short, which would mislead.
    holders = {each["loc"][:end] for each in errors for end in range(len(each["loc"]))}
    hinted = kind if len(errors) <= MOST_HINTS else None
    return [
        (".".join(map(str, each["loc"])), _reason(each) + _hint(each, hinted))
        for each in errors
        if each["type"] != "too_short" or each["loc"] not in holders
    ]


def counted_from_one(dotted: str) -> str:
    """A setting's place as people count rows: blocks.2.stake is "blocks 3, stake"."""
    counted = _ROW.sub(lambda row: f" {int(row[1]) + 1}", dotted)
    return re.sub(r"( [0-9]+)\.", r"\1, ", counted)


def as_dotted(counted: str) -> str:
    """The reverse of `counted_from_one`."""
    dotted = re.sub(r"( [0-9]+), ", r"\1.", counted)
    return _COUNTED_ROW.sub(lambda row: f".{int(row[1]) - 1}", dotted)


def _hint(mistake: ErrorDetails, kind: type[Settings] | None) -> str:
    """A setting that is spelled alike, or one that was put under the wrong heading."""
    if not kind or mistake["type"] != "extra_forbidden":
        return ""
    *around, name = (part for part in mistake["loc"] if isinstance(part, str))
    places = list(_places(kind))
    beside = [last for *outer, last in places if outer == around]
    if len(homes := [outer for *outer, last in places if last == name]) == 1:
        where = f"under {'.'.join(homes[0])}" if homes[0] else "at the top, above every heading"
        return f" here; it belongs {where}"
    return "".join(f"; did you mean {alike}?" for alike in get_close_matches(name[:99], beside, 1))


def _places(kind: Any) -> Iterator[tuple[str, ...]]:
    """The path of every setting within a type."""
    if isinstance(kind, _RaisesInputErrors):
        for name, field in cast("type[Settings]", kind).model_fields.items():
            yield (name,)
            yield from ((name, *inner) for inner in _places(field.annotation))
    for argument in get_args(kind):
        yield from _places(argument)


def _reason(mistake: ErrorDetails) -> str:
    for kinds, reason in _REASONS.items():
        if mistake["type"] in kinds.split():
            return reason.format(**mistake.get("ctx", {}))
    return mistake["msg"].removeprefix("Value error, ")
