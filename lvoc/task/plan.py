"""The pre-registered plan: what is tested and fitted, who is left out, and when to stop."""

import json
import re
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from lvoc.errors import InputError
from lvoc.settings import Settings
from lvoc.task.design import Design
from lvoc.task.schedule import kinds

Slope = Literal["group", "level", "stake", "trial", "seen"]


def _one_or_more(values: Any) -> Any:
    return values if isinstance(values, list | tuple) else (values,)


Values = Annotated[tuple[int | str, ...], BeforeValidator(_one_or_more), Field(min_length=1)]
Selection = dict[str, Values]  # a column of the trial table, and the values that are kept
Facts = dict[str, set[int | str]]  # the values that some trials have in each column

# The paper analyses the two kinds of EITHER trial as one.
POOLED_TYPES = {"either_color": "either", "either_word": "either"}
# Actions in a study's log that change neither who is analysed nor how, and so are no departure.
ROUTINE = (
    "opened",
    "closed",
    "purged recruiter IDs",
    "made a re-entry link",
    "released a payment",
    "withheld a payment",
)


class Contrast(Settings):
    """A planned test: one kind of trial against another, a slope, or a difference in slopes."""

    name: str = Field(
        pattern=r"^[a-z][a-z0-9_]{0,39}$",
        description="The test's name: lower-case letters, digits and underscores.",
    )
    trials: Selection = Field(
        {},
        description="The trials that are tested, as columns and their values, such as "
        '{ trial_type = "both", stake = 20 }. Without a phase, only test blocks count.',
    )
    against: Selection = Field({}, description="The trials that they are compared with.")
    slope: Slope | None = Field(
        None,
        description="Test how the outcome, or the difference, changes with this number: group, "
        "level, stake, trial, or seen (the trials of that type so far).",
    )
    outcome: Literal["error", "rt"] = Field(
        "error", description="Whether errors or response times are tested."
    )
    expect: Literal["higher", "lower"] = Field(
        "higher", description="The prediction: the tested trials are higher, or the slope rises."
    )

    def __hash__(self) -> int:
        return hash(self.name)

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.against and not self.slope:
            raise ValueError("give `against` (the trials to compare with), a `slope`, or both")
        return self

    def mistakes(self, design: Design) -> Iterator[tuple[str, str]]:
        """Each setting that cannot be tested in this design, and why."""
        every = list(_facts(design))
        sides = {"trials": self.trials} | ({"against": self.against} if self.against else {})
        found = []
        for side, selection in sides.items():
            for column, values in selection.items():
                if column not in every[0]:
                    yield f"{side}.{column}", f"trials are chosen by {', '.join(every[0])}"
                    return
                known = sorted({value for facts in every for value in facts[column]}, key=str)
                if wrong := [value for value in values if value not in known]:
                    there = ", ".join(map(repr, known))
                    yield f"{side}.{column}", f"the design has no {wrong[0]!r}; it has {there}"
                    return
            wanted = {"phase": design.test_phases} | selection
            found.append(_narrowed(every, wanted))
            if not found[-1]:
                yield side, "no trial of the design has all of these values"
                return
        if self.against and _narrowed(found[0], {"phase": design.test_phases} | self.against):
            yield "against", "some of these trials are also in `trials`"
        if self.slope in every[0]:
            for side, chosen in zip(sides, found, strict=True):
                if len({value for facts in chosen for value in facts[self.slope]}) < 2:
                    yield "slope", f"all of `{side}` have the same {self.slope}; a slope needs two"
                    return


def _facts(design: Design) -> Iterator[Facts]:
    """Each kind of rewarded trial in each group. Counterbalancing gives any value any role."""
    levels = {block.name: block.level for block in design.played_blocks}
    for group in design.groups:
        for kind in kinds(design, group):
            if not kind.trials or kind.phase not in levels:
                continue
            level, pairs = levels[kind.phase], kind.pairs
            looks: Facts = {
                cue.name: {look[cue.name] for look in kind.looks} for cue in design.cues
            }
            if design.counterbalance:
                pairs = [(name, name) for name in design.color_names]
                looks = {cue.name: set(cue.levels) for cue in design.cues}
            yield {
                "phase": {kind.phase},
                "trial_type": {kind.type, POOLED_TYPES.get(kind.type, kind.type)}
                if kind.type
                else set(),
                "group": {group},
                "level": {group if level is None else level},
                "stake": {kind.stake},
                "rewarded_task": {kind.pays},
                "word": {word for word, _ in pairs},
                "ink": {ink for _, ink in pairs},
                **looks,
            }


def _narrowed(every: list[Facts], selection: Selection) -> list[Facts]:
    narrowed = [
        facts | {column: facts[column] & set(values) for column, values in selection.items()}
        for facts in every
    ]
    return [facts for facts in narrowed if all(facts[column] for column in selection)]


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
    contrasts: tuple[Contrast, ...] = Field(
        (), max_length=20, description="Your own tests, which the report runs beside the paper's."
    )

    @property
    def analysed_states(self) -> tuple[str, ...]:
        """The states in which a run that nobody has excluded is in the tests."""
        return ("finished", "active") if self.include_unfinished else ("finished",)

    def check(self, design: Design) -> None:
        """Refuse a plan that the design cannot serve, naming each setting at fault."""
        lines = [
            f"plan.contrasts {place}, {setting}: in the contrast {contrast.name}, {why}"
            for place, contrast in enumerate(self.contrasts, 1)
            for setting, why in contrast.mistakes(design)
        ]
        if "group" in self.predictors and len(design.groups) < 2:
            lines.append("plan.predictors: group cannot predict anything, as there is only one")
        if lines:
            raise InputError("\n".join(lines))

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

    @field_validator("models", "predictors", "contrasts")
    @classmethod
    def _each_once(cls, items: tuple[Any, ...]) -> tuple[Any, ...]:
        names = [item.name if isinstance(item, Contrast) else item for item in items]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{twice[0]} is named twice")
        return items
