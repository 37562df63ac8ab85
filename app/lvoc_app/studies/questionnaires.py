"""Questionnaires: what they ask, which answers they accept, and how those are scored."""

import math
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from lvoc.errors import InputError
from lvoc.settings import Settings, written_as
from lvoc_app.studies.probes import PROBES

Answer = int | float | str
Answers = Mapping[str, Answer]  # by item; one that was skipped is absent
Kind = Literal["rating", "choice", "number", "text"]

MOST_QUESTIONNAIRES, MOST_ITEMS, MOST_OPTIONS = 20, 200, 50
MOST_ITEMS_IN_ALL = 500  # so that the Settings page can still send them all
LONGEST_ANSWER = 5000
LARGEST_NUMBER = 1e12
# The settings of an item that only some kinds have.
SETTINGS_OF: dict[Kind, tuple[str, ...]] = {
    "rating": ("options", "first", "reverse"),
    "choice": ("options", "codes", "correct"),
    "number": ("minimum", "maximum", "whole"),
    "text": ("longest",),
}


def readable(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("give a text that can be read")
    return text


def _each_once(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"the {what} {name} appears twice")
        seen.add(name)


# Two underscores join a questionnaire's name to an item's in a column, so no name holds two.
Name = Annotated[
    str,
    Field(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=30),
    written_as("a name such as mood_2, of lower-case letters, digits and single underscores"),
]
Code = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,29}$", coerce_numbers_to_str=True),
    written_as("up to 30 letters, digits or underscores"),
]
Wording = Annotated[str, Field(max_length=1000), AfterValidator(readable)]
Number = Annotated[float, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]


class Item(Settings):
    name: Name = Field(description="The question's short name in the data, such as age or effort.")
    kind: Kind = Field(
        "rating",
        description="A rating on a scale, a choice of one option, a number, or free text.",
    )
    text: Wording = Field(description="The question or statement that participants read.")
    optional: bool = Field(
        False, description="Whether it may be skipped even in a required questionnaire."
    )
    options: tuple[Wording, ...] = Field(
        (),
        max_length=MOST_OPTIONS,
        description="The answers on offer, in order. A rating that has none of its own uses "
        "the questionnaire's rating_options.",
    )
    first: int = Field(
        1,
        ge=-100,
        le=100,
        description="The number stored for a rating's first option. The others count up from it.",
    )
    reverse: bool = Field(
        False,
        description="Whether a rating counts backwards in a scale's score. "
        "The stored answer is never reversed.",
    )
    codes: tuple[Code, ...] = Field(
        (),
        max_length=MOST_OPTIONS,
        description="What is stored for each option of a choice, in the same order. "
        "Without codes, the options are stored as 1, 2, 3 and so on.",
    )
    correct: Code | None = Field(
        None,
        description="The code of a choice's right answer, if it has one. "
        "In a scale, that answer counts 1 and any other counts 0.",
    )
    minimum: Number | None = Field(None, description="The smallest number that is accepted.")
    maximum: Number | None = Field(None, description="The largest number that is accepted.")
    whole: bool = Field(False, description="Whether only whole numbers are accepted.")
    longest: int = Field(
        1000, ge=1, le=LONGEST_ANSWER, description="The most characters in a free text."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        foreign = {name for names in SETTINGS_OF.values() for name in names}
        for name in sorted(foreign - set(SETTINGS_OF[self.kind])):
            if getattr(self, name) != Item.model_fields[name].default:
                raise ValueError(f"{self.name} is a {self.kind}, which has no setting {name}")
        if self.kind == "choice":
            self._check_choice()
        if self.minimum is not None and self.maximum is not None:
            least = math.ceil(self.minimum) if self.whole else self.minimum
            if least > self.maximum:
                raise ValueError(f"no answer to {self.name} fits its minimum and maximum")
        return self

    def _check_choice(self) -> None:
        if len(self.options) < 2:
            raise ValueError(f"{self.name} is a choice, so it needs at least two options")
        if len(self.codes) not in (0, len(self.options)):
            raise ValueError(
                f"{self.name} has {len(self.options)} options but {len(self.codes)} codes"
            )
        _each_once("code", self.codes)
        if self.correct is not None and self.correct not in self.stored_codes:
            raise ValueError(
                f"the correct answer to {self.name} must be one of its codes: "
                + ", ".join(self.stored_codes)
            )

    @property
    def limits(self) -> dict[str, float]:
        """The `least` and the `most` that a number may be."""
        return {
            "least": -LARGEST_NUMBER if self.minimum is None else self.minimum,
            "most": LARGEST_NUMBER if self.maximum is None else self.maximum,
        }

    @property
    def stored_codes(self) -> tuple[str, ...]:
        return self.codes or tuple(str(at + 1) for at in range(len(self.options)))


class Scale(Settings):
    name: Name = Field(description="The score's short name in the data.")
    items: tuple[Name, ...] = Field(
        min_length=1, max_length=MOST_ITEMS, description="The names of the items that it combines."
    )
    score: Literal["mean", "sum"] = Field("mean", description="How the items are combined.")
    most_skipped: int = Field(
        0,
        ge=0,
        le=MOST_ITEMS,
        description="How many items a person may skip and still get a score. "
        "Each skipped item then counts as the mean of their other answers.",
    )


class AnswerColumn(NamedTuple):
    """One column of an export, with its entry in the codebook."""

    name: str
    type: Literal["integer", "number", "string"]
    description: str
    free_text: bool = False  # it may identify someone, so it is never for sharing


class Questionnaire(Settings):
    name: Name = Field(description="The questionnaire's short name in the data.")
    title: Wording = Field("A few questions", description="The heading that participants see.")
    when: Literal["before", "after"] = Field(
        "after", description="Whether it is asked before or after the task."
    )
    introduction: Annotated[str, Field(max_length=10_000), AfterValidator(readable)] | None = Field(
        None, description="A text above the questions, in Markdown."
    )
    required: bool = Field(
        False, description="Whether every item must be answered, except those marked optional."
    )
    rating_options: tuple[Wording, ...] = Field(
        (),
        max_length=MOST_OPTIONS,
        description="The answers on offer, from lowest to highest, for every rating "
        "that has no options of its own.",
    )
    items: tuple[Item, ...] = Field(
        min_length=1, max_length=MOST_ITEMS, description="The questions, in the order shown."
    )
    scales: tuple[Scale, ...] = Field(
        (), max_length=MOST_OPTIONS, description="Scores that are worked out from several items."
    )

    def options_of(self, item: Item) -> dict[Answer, str]:
        """What is stored for each answer on offer, and its label. Empty for numbers and texts."""
        if item.kind == "rating":
            return dict(enumerate(item.options or self.rating_options, item.first))
        return dict(zip(item.stored_codes, item.options, strict=True))

    def needs(self, item: Item) -> bool:
        return self.required and not item.optional

    def checked(self, sent: Mapping[str, object]) -> dict[str, Answer]:
        """The answers to store. An `InputError` names each one that does not fit its item."""
        known = {item.name for item in self.items}
        wrong = [f"{name}: there is no such item" for name in sent if name not in known]
        answers = {}
        for item in self.items:
            value = sent.get(item.name)
            try:
                if value is not None and not (isinstance(value, str) and not value.strip()):
                    answers[item.name] = self._accepted(item, value)
                elif self.needs(item):
                    raise ValueError("it needs an answer")
            except ValueError as error:
                wrong.append(f"{item.name}: {error}")
        if wrong:
            raise InputError("\n".join(wrong))
        return answers

    def scores(self, answers: Answers) -> dict[str, float | None]:
        """Each scale's score, or None where too many of its items were skipped."""
        items = {item.name: item for item in self.items}
        scores: dict[str, float | None] = {}
        for scale in self.scales:
            given = [
                self._worth(items[name], answers[name]) for name in scale.items if name in answers
            ]
            if len(scale.items) - len(given) > scale.most_skipped:
                scores[scale.name] = None
            elif scale.score == "mean":
                scores[scale.name] = fmean(given)
            else:
                scores[scale.name] = math.fsum(given) * len(scale.items) / len(given)
        return scores

    def columns(self) -> list[AnswerColumn]:
        """A column for each item, then one for each scale."""
        return [*map(self._item_column, self.items), *map(self._scale_column, self.scales)]

    def cells(self, answers: Answers) -> dict[str, Answer | None]:
        """One person's value in each of `columns`."""
        values = {item.name: answers.get(item.name) for item in self.items} | self.scores(answers)
        return {self._column_name(name): value for name, value in values.items()}

    def _accepted(self, item: Item, value: object) -> Answer:
        if item.kind == "text":
            if not isinstance(value, str) or len(value) > item.longest:
                raise ValueError(f"give a text of at most {item.longest:,} characters")
            return value.strip()
        if item.kind == "number":
            return _number(item, value)
        options = self.options_of(item)
        for stored in options:
            if type(value) is type(stored) and value == stored:
                return stored
        raise ValueError(f"choose one of {', '.join(map(repr, options))}")

    def _worth(self, item: Item, answer: Answer) -> float:
        if item.kind == "choice":
            return float(answer == item.correct)
        if item.reverse:
            last = item.first + len(self.options_of(item)) - 1
            return item.first + last - float(answer)
        return float(answer)

    def _column_name(self, name: str) -> str:
        return f"{self.name}__{name}"

    def _item_column(self, item: Item) -> AnswerColumn:
        name, notes = self._column_name(item.name), [f'The answer to "{item.text}"']
        if options := self.options_of(item):
            notes.append(f"({'; '.join(f'{code} = {label}' for code, label in options.items())})")
        description = " ".join(notes) + "."
        if item.reverse:
            description += " It stands here as it was given, and is reversed only in scores."
        if item.correct:
            description += f" The right answer is {item.correct}."
        if item.kind in ("choice", "text"):
            return AnswerColumn(name, "string", description, item.kind == "text")
        whole = item.kind == "rating" or item.whole
        return AnswerColumn(name, "integer" if whole else "number", description)

    def _scale_column(self, scale: Scale) -> AnswerColumn:
        notes = {
            item.name: " (reversed)" * item.reverse + " (1 if right, else 0)" * bool(item.correct)
            for item in self.items
        }
        listed = ", ".join(name + notes[name] for name in scale.items)
        skipping = (
            f"A skipped item counts as the mean of the others. With more than "
            f"{scale.most_skipped} skipped, the score is empty."
            if scale.most_skipped
            else "It is empty if any of them was skipped."
        )
        description = f"The {scale.score} of the items {listed}. {skipping}"
        return AnswerColumn(self._column_name(scale.name), "number", description)

    @model_validator(mode="before")
    @classmethod
    def _from_a_preset(cls, values: Any) -> Any:
        """A preset is written out in full, so a study keeps its questions if ours change."""
        if not isinstance(values, dict) or "preset" not in values:
            return values
        own = dict(values)
        if (preset := str(own.pop("preset"))) not in PROBES:
            raise ValueError(f"there is no preset {preset}; choose from {', '.join(PROBES)}")
        return PROBES[preset] | own

    @field_validator("items")
    @classmethod
    def _answerable(cls, items: tuple[Item, ...], info: ValidationInfo) -> tuple[Item, ...]:
        _each_once("name", (item.name for item in items))
        shared = info.data.get("rating_options")  # absent if it was itself refused
        for item in items:
            if item.kind == "rating" and shared is not None and len(item.options or shared) < 2:
                raise ValueError(
                    f"{item.name} is a rating, so it needs at least two options of its own, "
                    "or the questionnaire's rating_options"
                )
        return items

    @field_validator("scales")
    @classmethod
    def _scorable(cls, scales: tuple[Scale, ...], info: ValidationInfo) -> tuple[Scale, ...]:
        items = {item.name: item for item in info.data.get("items", ())}
        _each_once("name", [*items, *(scale.name for scale in scales)])
        for scale in scales if items else ():
            _each_once("item", scale.items)
            if scale.most_skipped >= len(scale.items):
                raise ValueError(f"{scale.name} needs at least one answer, so lower most_skipped")
            for name in scale.items:
                if name not in items:
                    raise ValueError(f"{scale.name} names {name}, but there is no such item")
                if items[name].kind in ("text", "choice") and not items[name].correct:
                    raise ValueError(
                        f"{scale.name} cannot score {name}; a scale takes ratings, numbers, "
                        "and choices that have a correct answer"
                    )
        return scales


def _number(item: Item, value: object) -> int | float:
    least, most = item.limits.values()
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise ValueError(f"give a number from {least:,.15g} to {most:,.15g}")
    if item.whole and value != int(value):
        raise ValueError("give a whole number")
    return int(value) if item.whole else value


def _fit_together(questionnaires: tuple[Questionnaire, ...]) -> tuple[Questionnaire, ...]:
    names = [each.name for each in questionnaires]
    if taken := {"quiz", "demographics"}.intersection(names):
        raise ValueError(f"lvoc has its own questionnaire called {min(taken)}; use another name")
    _each_once("name", names)
    if (items := sum(len(each.items) for each in questionnaires)) > MOST_ITEMS_IN_ALL:
        raise ValueError(f"they have {items:,} items in all, and the limit is {MOST_ITEMS_IN_ALL}")
    return questionnaires


Questionnaires = Annotated[
    tuple[Questionnaire, ...], Field(max_length=MOST_QUESTIONNAIRES), AfterValidator(_fit_together)
]


def differ_only_in_wording(old: Questionnaires, new: Questionnaires) -> bool:
    """Whether answers to both can share their columns: each stored value means what it did."""
    if list(map(_structure, old)) != list(map(_structure, new)):
        return False
    # A question or a label that has merely moved would put other answers under an old code.
    return not any(
        was != now and now in before and was in after
        for one, other in zip(old, new, strict=True)
        for before, after in zip(_wordings(one), _wordings(other), strict=True)
        for was, now in zip(before, after, strict=True)
    )


def _structure(questionnaire: Questionnaire) -> object:
    items = [
        (item.model_dump(exclude={"text", "options"}), list(questionnaire.options_of(item)))
        for item in questionnaire.items
    ]
    return questionnaire.model_dump(include={"name", "when", "required", "scales"}), items


def _wordings(questionnaire: Questionnaire) -> list[list[str]]:
    labels = [list(questionnaire.options_of(item).values()) for item in questionnaire.items]
    return [[item.text for item in questionnaire.items], *labels]
