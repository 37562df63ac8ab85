"""A block of rewarded trials, and the kinds of stimulus in it."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    StringConstraints,
    model_validator,
)

from lvoc.settings import Settings, written_as
from lvoc.task.cues import LOOKS, Cue, Font, Frame, Position

MOST_BLOCK_TRIALS = 2000
MOST_LEVEL = 1000
# The first two name a run's other stages; the rest read as empty cells in R or pandas.
_RESERVED = ("training", "instructions", "na", "nan", "null", "none")

Item = TypeVar("Item")


def _as_list(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [each.lower() if isinstance(each, str) else each for each in values]


def _not_reserved(name: str) -> str:
    if name in _RESERVED:
        raise ValueError(f"{name} has a meaning of its own in the data, so choose another name")
    return name


Name = Annotated[
    str,
    StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,29}$"),
    written_as("up to 30 lower-case letters, digits or underscores, starting with a letter"),
    AfterValidator(_not_reserved),
]
OneOrMore = Annotated[
    tuple[Item, ...],
    Field(max_length=60),
    BeforeValidator(_as_list),
    PlainSerializer(lambda values: values[0] if len(values) == 1 else list(values)),
]
Stake = Annotated[int, Field(ge=1, le=100)]
Chance = Annotated[float, Field(ge=0, le=1)]


class Stimuli(Settings):
    """One kind of stimulus: every crossing of its words, inks and cues, and what it pays for."""

    type: Name | None = Field(
        None, description="The trial type, by which the analyses sort a test block's trials."
    )
    words: OneOrMore[str] = Field((), description="The colours named by the word; all if left out.")
    inks: OneOrMore[str] = Field((), description="The colours of the ink; all if left out.")
    font: OneOrMore[Font] = Field((), description="A cue: the lettering.")
    frame: OneOrMore[Frame] = Field((), description="A cue: what is drawn around the word.")
    position: OneOrMore[Position] = Field((), description="A cue: where the word appears.")
    pays: OneOrMore[Literal["cn", "wr"]] = Field(
        description="The task that pays: cn is naming the ink's colour, and wr is reading the word."
    )
    trials: OneOrMore[Annotated[int, Field(ge=0, le=MOST_BLOCK_TRIALS)]] = Field(
        description="How many trials show this kind of stimulus."
    )
    stake: OneOrMore[Stake] = Field((), description="The points on offer, if not the block's.")
    chance: OneOrMore[Chance] = Field(
        (), description="The share of trials on which the right answer pays, if not the block's."
    )

    def pairs(self, colors: Sequence[str]) -> list[tuple[str, str]]:
        """Each (word, ink), in the order of `colors`. A word is never in its own ink."""
        words, inks = (
            [color for color in colors if color in (named or colors)]
            for named in (self.words, self.inks)
        )
        return [(word, ink) for word, ink in product(words, inks) if word != ink]

    def levels_of(self, cue: str) -> tuple[str, ...]:
        return getattr(self, cue) or LOOKS[cue][:1]

    def looks(self, cues: Sequence[Cue]) -> list[dict[str, str]]:
        """Each crossing of the cues' levels, as {cue: level}."""
        names = [cue.name for cue in cues]
        crossings = product(*map(self.levels_of, names))
        return [dict(zip(names, levels, strict=True)) for levels in crossings]

    @model_validator(mode="after")
    def _each_named_once(self) -> Self:
        for setting in ("words", "inks", *LOOKS):
            values = getattr(self, setting)
            if twice := [value for value in values if values.count(value) > 1]:
                raise ValueError(f"{setting} has {twice[0]} twice")
        for setting in ("pays", "trials"):
            if not getattr(self, setting):
                raise ValueError(f"{setting} is an empty list")
        return self


class Block(Settings):
    """Rewarded trials that are shuffled together. A break follows each block."""

    name: Name = Field(description="The block's name, which is its phase in the data.")
    test: bool = Field(False, description="Whether the analyses use it, as the paper's transfer.")
    breaks: int = Field(0, ge=0, le=9, description="The number of breaks inside the block.")
    stake: Stake = Field(10, description="The points on offer on each trial.")
    chance: Chance = Field(1.0, description="The share of trials on which the right answer pays.")
    level: int | None = Field(
        None,
        ge=0,
        le=MOST_LEVEL,
        description="The factor's level in this block, if it varies within a person.",
    )
    stimuli: tuple[Stimuli, ...] = Field(
        min_length=1, max_length=200, description="The kinds of stimulus, one to a row."
    )

    @property
    def trials(self) -> int:
        return sum(row.trials[0] for row in self.stimuli)

    def with_stand_ins(self, stand_ins: Mapping[str, Mapping[str, str]]) -> Self:
        def row_of(row: Stimuli) -> Stimuli:
            named = {"words": row.words, "inks": row.inks} | {c: row.levels_of(c) for c in LOOKS}
            return row.model_copy(
                update={part: tuple(map(new.get, named[part])) for part, new in stand_ins.items()}
            )

        return self.model_copy(update={"stimuli": tuple(map(row_of, self.stimuli))})


def in_group(values: Sequence[Item], place: int) -> Item:
    """The value for the group at `place`, of a setting that has one for each or one for all."""
    return values[place if len(values) > 1 else 0]


def cues_in(blocks: Sequence[Block]) -> tuple[Cue, ...]:
    """The cues that any stimulus names, with the levels that are shown."""
    rows = [row for block in blocks for row in block.stimuli]
    cues = []
    for name, levels in LOOKS.items():
        if any(getattr(row, name) for row in rows):
            shown = {level for row in rows for level in row.levels_of(name)}
            cues.append(Cue(name, tuple(level for level in levels if level in shown)))
    return tuple(cues)
