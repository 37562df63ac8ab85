"""The base of every group of settings: frozen, strict about names, and clear about mistakes."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from lvoc.errors import InputError


class _RaisesInputErrors(type(BaseModel)):  # type: ignore[misc]
    """Not an `__init__`: pydantic would call that for inner settings, and lose their place."""

    def __call__(cls, **values: Any) -> Any:
        return cls.parse(values)


class Settings(BaseModel, metaclass=_RaisesInputErrors):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate, naming each wrong setting and the reason in an `InputError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            lines = (f"{name}: {why}" if name else why for name, why in mistakes(error))
            raise InputError("\n".join(lines)) from None

    def changed(self, **values: Any) -> Self:
        """A validated copy with other values."""
        return self.parse(vars(self) | values)


def mistakes(error: ValidationError) -> list[tuple[str, str]]:
    """The dotted name and the reason of each mistake."""
    return [
        (
            ".".join(map(str, mistake["loc"])),
            "there is no such name"
            if mistake["type"] == "extra_forbidden"
            else mistake["msg"].removeprefix("Value error, "),
        )
        for mistake in error.errors()
    ]
