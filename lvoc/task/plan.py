"""The pre-registered plan: what is tested and fitted, who is left out, and when to stop."""

import json
import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from lvoc.errors import InputError
from lvoc.settings import Settings


class Plan(Settings):
    """The thresholds exclude nobody by default, as in the paper. Rates are of rewarded trials."""

    alpha: float = Field(
        0.05, gt=0, lt=0.5, description="A test is significant if its p value is below this."
    )
    max_timeout_rate: float = Field(
        1.0, ge=0, le=1, description="Exclude a run with a greater share of time-outs."
    )
    max_other_key_rate: float = Field(
        1.0, ge=0, le=1, description="Exclude a run with more keys that fit neither ink nor word."
    )
    max_fast_rate: float = Field(
        1.0, ge=0, le=1, description="Exclude a run with more responses faster than fast_ms."
    )
    fast_ms: int = Field(200, ge=0, le=2000, description="A response below this is very fast.")
    max_one_task_rate: float = Field(
        1.0, ge=0.5, le=1, description="Exclude a run in which one task takes a greater share."
    )
    include_unfinished: bool = Field(
        False, description="Also analyse people who stopped early, as far as they got."
    )
    target_size: int | None = Field(
        None,
        ge=1,
        le=100_000,
        description="Stop enrolling at this many included participants, over all groups.",
    )
    last_day: date | None = Field(None, description="Stop enrolling after this day (UTC).")
    models: tuple[str, ...] = Field(
        (),
        max_length=12,
        description="The names of the models to fit and compare, the main one first. If there "
        "are none, the default models are compared.",
    )
    predictors: tuple[Annotated[str, Field(min_length=1, max_length=100)], ...] = Field(
        (),
        max_length=12,
        description="What may explain differences between people in the main model's "
        "parameters: group, or the name of a questionnaire's score.",
    )

    @property
    def analysed_states(self) -> tuple[str, ...]:
        """The states in which a run that nobody has excluded is in the tests."""
        return ("finished", "active") if self.include_unfinished else ("finished",)

    def as_cell(self) -> str:
        """Alpha, and what else differs from the defaults, as one cell of a trial table."""
        values = {"alpha": self.alpha} | self.model_dump(mode="json", exclude_defaults=True)
        for name, value in values.items():
            if isinstance(value, list):  # spaces part the settings, so JSON's own are escaped
                values[name] = json.dumps(value, separators=(",", ":")).replace(" ", r"\u0020")
        return " ".join(f"{name}={value}" for name, value in values.items())

    @classmethod
    def from_cell(cls, text: str) -> Self:
        values: dict[str, Any] = dict(pair.partition("=")[::2] for pair in text.split())
        try:
            lists = {name: json.loads(v) for name, v in values.items() if v.startswith("[")}
        except ValueError as error:
            raise InputError(f"the trials' plan column is damaged: {error}") from None
        return cls.parse(values | lists)

    @field_validator("models")
    @classmethod
    def _names_and_not_files(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        for name in models:
            if not re.fullmatch(r"\w[\w-]{0,59}", name):
                raise ValueError(
                    f"{name!r} is not a model's name. A plan never names a file to run; give your "
                    "own model's file to the command, with --model FILE.py:NAME"
                )
        return models

    @field_validator("models", "predictors")
    @classmethod
    def _each_once(cls, items: tuple[Any, ...]) -> tuple[Any, ...]:
        names = list(items)
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} is named twice")
        return items
