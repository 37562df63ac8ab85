"""The design of an experiment, as one value. The defaults are Bustamante et al. (2021)."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from math import lcm
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import (
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lvoc.settings import Settings, mistakes, written_as
from lvoc.task.block_checks import check_blocks, place_in
from lvoc.task.blocks import MOST_LEVEL, Block, Name, Stimuli, cues_in, in_group
from lvoc.task.cues import Cue

Phase = Literal["training", "mapping_color", "mapping_word", "transfer"]
PHASES: tuple[Phase, ...] = get_args(Phase)
TRIAL_TYPES = ("both", "neither", "either_color", "either_word", "wr_control", "cn_control")
COLOR_COUNT = 8

# These settings resize the paper's blocks, and mean nothing beside a design's own.
SHORTHAND = ("phases", "mapping_trials", "transfer_trials", "mapping_stake", "transfer_stake")
# A bare trial table cannot show these, so a design that uses one is written into its tables.
EXTENSIONS = ("blocks", "orders", "factor", "factor_unit", "blank_jitter_ms", "max_in_a_row")
MOST_GROUPS = 12  # of a design with its own blocks

ColorName = Annotated[
    str,
    StringConstraints(pattern=r"^[a-z][a-z_]{1,19}$"),
    written_as("2 to 20 lower-case letters or underscores"),
]
Hex = Annotated[
    str,
    StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$", to_lower=True),
    written_as("a colour such as #ff9300"),
]
_KEY_CODE = (
    r"^(Key[A-Z]|Digit[0-9]|Numpad[0-9]|Semicolon|Quote|Comma|Period|Slash|Bracket(Left|Right))$"
)
KeyCode = Annotated[
    str,
    StringConstraints(pattern=_KEY_CODE),
    written_as("a key position such as KeyA, Digit1 or Semicolon"),
]


class Color(Settings):
    name: ColorName = Field(description="The colour's name in the data.")
    word: str = Field(min_length=1, max_length=20, description="The word that participants see.")
    ink: Hex = Field(description="The ink, as #rrggbb.")


class Roles(Settings):
    """Which colour plays which part in the paper's blocks."""

    both: ColorName = Field(
        "red", description="The colour that calls for colour naming, both as an ink and as a word."
    )
    ink_only: ColorName = Field(
        "blue",
        description="The colour that calls for colour naming as an ink, but for reading as a word.",
    )
    word_only: ColorName = Field(
        "yellow",
        description="The colour that calls for reading as an ink, but for colour naming as a word.",
    )
    neither: ColorName = Field(
        "green", description="The colour that calls for reading, both as an ink and as a word."
    )
    paid_controls: tuple[ColorName, ColorName] = Field(
        ("white", "orange"),
        description="Two control colours, which call for neither task. Their keys pay on "
        "transfer's control trials.",
    )
    unpaid_controls: tuple[ColorName, ColorName] = Field(
        ("brown", "pink"),
        description="The other two control colours, whose keys never pay in transfer.",
    )

    @property
    def mapped(self) -> tuple[str, ...]:
        return (self.both, self.ink_only, self.word_only, self.neither)

    @property
    def controls(self) -> tuple[str, ...]:
        return (*self.paid_controls, *self.unpaid_controls)


class MaxInARow(Settings):
    """A limit does not apply in a block where the thing that it limits never changes."""

    stimulus: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row with the very same stimulus."
    )
    word: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row with the same word."
    )
    ink: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row with the same ink."
    )
    task: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row on which the same task pays."
    )
    answer: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row on which the same key pays."
    )
    type: int | None = Field(
        None, ge=1, le=100, description="The most trials in a row of the same trial type."
    )


class Part(NamedTuple):
    """A stretch of rewarded trials between two breaks."""

    phase: str
    trials: int


_INKS = {
    "red": "#f01e2c",
    "blue": "#3d7bff",
    "yellow": "#ffee00",
    "green": "#1fc23d",
    "white": "#ffffff",
    "orange": "#ff9300",
    "brown": "#94602e",
    "pink": "#ff94d8",
}


class Design(Settings):
    """An experiment: its blocks of stimuli, groups, colours and timings.

    Without `blocks`, it has the paper's three. A mistake raises an `InputError`.
    """

    phases: tuple[Phase, ...] = Field(
        PHASES,
        description="The phases that run. Training teaches the keys, the mapping phases teach "
        "what inks and words pay for, and transfer tests it.",
    )
    training_trials: int = Field(
        80,
        ge=0,
        le=400,
        multiple_of=8,
        description="The number of trials in one round of learning the keys. With 0 there is no "
        "training.",
    )
    training_max_error_rate: float = Field(
        0.2,
        ge=0,
        le=1,
        description="Someone who presses the wrong key on more than this share of a round must "
        "train again.",
    )
    training_rounds: int = Field(
        3,
        ge=1,
        le=10,
        description="Someone who fails this many rounds of training is thanked and stops there.",
    )
    mapping_trials: int = Field(
        160,
        ge=16,
        le=1600,
        multiple_of=16,
        description="The number of trials in each mapping phase.",
    )
    transfer_trials: int = Field(
        200,
        ge=10,
        le=2000,
        multiple_of=10,
        description="The number of trials in the transfer phase.",
    )
    blocks: tuple[Block, ...] = Field(
        (), max_length=20, description="Blocks of your own, in place of the paper's three."
    )
    orders: tuple[tuple[Name, ...], ...] = Field(
        (),
        max_length=24,
        description="Orders of your blocks, as lists of their names, that each group's "
        "participants get in turn. Without it, everyone plays the blocks as they are written.",
    )
    groups: tuple[Annotated[int, Field(ge=0, le=MOST_LEVEL)], ...] = Field(
        (0, 20, 50),
        min_length=1,
        validate_default=True,
        description="Each group's level of the factor. In the paper's design, that is the "
        "percentage of transfer trials that are EITHER trials, from 0 to 50.",
    )
    factor: Annotated[str, written_as("a few plain words, up to 40 characters")] = Field(
        "EITHER frequency",
        pattern=r"^\w[\w '(),./-]{0,39}$",
        description="The name of what is varied between groups or blocks, for reports and figures.",
    )
    factor_unit: Annotated[str, written_as("% or a word of up to 20 letters")] = Field(
        "%", pattern=r"^(%|\w[\w /]{0,19})?$", description="The factor's unit, if it has one."
    )
    mapping_stake: int = Field(
        5, ge=1, le=100, description="The points for a right answer in a mapping phase."
    )
    transfer_stake: int = Field(
        10, ge=1, le=100, description="The points for a right answer in the transfer phase."
    )
    deadline_ms: int = Field(
        3000,
        ge=300,
        le=30_000,
        description="The milliseconds allowed for a response, except in training.",
    )
    feedback_ms: int = Field(
        1000,
        ge=0,
        le=10_000,
        description="How long the points are shown after each response, in milliseconds.",
    )
    blank_ms: int = Field(
        100,
        ge=0,
        le=10_000,
        description="How long the screen is blank between two trials, in milliseconds.",
    )
    blank_jitter_ms: int = Field(
        0,
        ge=0,
        le=10_000,
        description="Each blank after training is lengthened by a random time of up to this many "
        "milliseconds, so that nobody can foresee the next word.",
    )
    training_correct_ms: int = Field(
        650,
        ge=0,
        le=10_000,
        description="How long 'correct' is shown in training, in milliseconds.",
    )
    training_wrong_ms: int = Field(
        1000,
        ge=0,
        le=10_000,
        description="How long the right key is shown after a wrong one in training, in "
        "milliseconds.",
    )
    keys: tuple[KeyCode, ...] = Field(
        ("KeyA", "KeyS", "KeyD", "KeyF", "KeyJ", "KeyK", "KeyL", "Semicolon"),
        description="The eight response keys, with the left hand's four first. Each is named by "
        "what a US keyboard has in that place, such as KeyA or Digit1.",
    )
    background: Hex = Field("#14161a", description="The colour behind the stimulus.")
    font: Annotated[str, written_as("names of fonts, with commas and no quotation marks")] = Field(
        "Arial, Helvetica, sans-serif",
        pattern=r"^[\w ,-]{1,100}$",
        description="The word's font. The browser uses the first of these that it has.",
    )
    font_px: int = Field(72, ge=16, le=200, description="The height of the word's font, in pixels.")
    counterbalance: bool = Field(
        False,
        description="Whether the colours, and the levels of each cue, swap roles from one "
        "participant to the next, so that within a group each has each role equally often.",
    )
    colors: tuple[Color, ...] = Field(
        tuple(Color(name=name, word=name.upper(), ink=ink) for name, ink in _INKS.items()),
        description="The eight colours.",
    )
    roles: Roles = Field(
        Roles(),
        validate_default=True,
        description="Which colour plays which part in the paper's blocks. In any design, each "
        "hand gets the keys of two control colours.",
    )
    max_in_a_row: MaxInARow = Field(
        MaxInARow(),
        description="Limits on repeats within a block. Without any, the trials come in a purely "
        "random order.",
    )

    @property
    def color_names(self) -> tuple[str, ...]:
        """The colours' names; a colour's code, wherever arrays are used, is its place here."""
        return tuple(color.name for color in self.colors)

    @property
    def all_blocks(self) -> tuple[Block, ...]:
        """The blocks in the order of their codes, with any of the paper's that do not run."""
        return self.blocks or _paper_blocks(
            self.roles,
            self.groups,
            (self.mapping_trials, self.transfer_trials),
            (self.mapping_stake, self.transfer_stake),
        )

    @property
    def phase_names(self) -> tuple[str, ...]:
        """A phase is training or a block, and its code is its place here."""
        return ("training", *(block.name for block in self.all_blocks))

    @property
    def has_training(self) -> bool:
        return "training" in self.phases and self.training_trials > 0

    @property
    def rewarded_phases(self) -> tuple[str, ...]:
        return self.order(0)

    @property
    def played_blocks(self) -> tuple[Block, ...]:
        return tuple(map(self.block, self.rewarded_phases))

    @property
    def test_phases(self) -> tuple[str, ...]:
        return tuple(block.name for block in self.all_blocks if block.test)

    @property
    def rewarded_trials(self) -> int:
        return sum(block.trials for block in self.played_blocks)

    @property
    def test_trials(self) -> int:
        return sum(map(self.trials_in, self.test_phases))

    @property
    def most_points(self) -> int:
        """A bound on what the best player of the best-paid group can earn."""
        return max(
            sum(
                in_group(row.trials, place) * in_group(row.stake or (block.stake,), place)
                for block in self.played_blocks
                for row in block.stimuli
            )
            for place in range(len(self.groups))
        )

    @property
    def trial_types(self) -> tuple[str, ...]:
        """A type's code is its place here. The paper's have the same codes in every design."""
        own = (row.type for block in self.blocks for row in block.stimuli if row.type)
        return tuple(dict.fromkeys([*TRIAL_TYPES, *own]))

    @property
    def tested_types(self) -> tuple[str, ...]:
        counts = [self.type_counts(group) for group in self.groups]
        return tuple(name for name in self.trial_types if any(c.get(name) for c in counts))

    @property
    def cues(self) -> tuple[Cue, ...]:
        return cues_in(self.blocks)

    @property
    def cue_sizes(self) -> tuple[int, int]:
        first, second, *_ = [len(cue.levels) for cue in self.cues] + [0, 0]
        return first, second

    @property
    def probabilistic(self) -> bool:
        """Whether a right answer can ever go unpaid."""
        rows = ((block, row) for block in self.blocks for row in block.stimuli)
        return any(min(row.chance or (block.chance,)) < 1 for block, row in rows)

    @property
    def varies_within(self) -> bool:
        """Whether blocks, and not groups, carry the factor's levels."""
        return any(block.level is not None for block in self.blocks)

    @property
    def levels(self) -> tuple[int, ...]:
        """The factor's levels in the test blocks."""
        own = {block.level for block in self.blocks if block.test and block.level is not None}
        return tuple(sorted(own)) or self.groups

    @property
    def is_extended(self) -> bool:
        """Whether it goes beyond resizing the paper's design, so that no reader could guess it."""
        return any(map(self._uses, EXTENSIONS))

    @property
    def rotations(self) -> int:
        """The arrangements that give each colour, and each cue's level, each role equally often."""
        return lcm(COLOR_COUNT, *filter(None, self.cue_sizes)) if self.counterbalance else 1

    @property
    def turns(self) -> int:
        """The participants of a group that one cycle of the counterbalancing takes."""
        return max(1, len(self.orders)) * self.rotations

    def block(self, name: str) -> Block:
        return {block.name: block for block in self.all_blocks}[name]

    def order(self, turn: int) -> tuple[str, ...]:
        """The blocks' names, as a group's participant number `turn` (from 0) plays them."""
        if self.orders:
            return self.orders[turn % len(self.orders)]
        names = [block.name for block in self.blocks] or self.phases
        return tuple(name for name in names if name != "training")

    def parts(self, turn: int) -> tuple[Part, ...]:
        return tuple(
            Part(block.name, (block.trials + later) // (block.breaks + 1))
            for block in map(self.block, self.order(turn))
            for later in range(block.breaks, -1, -1)
        )

    def trials_in(self, phase: str) -> int:
        """The trials of a phase (of one round, for training), whether or not it runs."""
        return self.training_trials if phase == "training" else self.block(phase).trials

    def type_counts(self, group: int) -> dict[str, int]:
        """The trials of each type that a group gets in the test blocks."""
        counts: Counter[str] = Counter()
        for block in map(self.block, self.test_phases):
            for row in block.stimuli:
                counts[row.type or ""] += in_group(row.trials, self.groups.index(group))
        return dict(counts)

    def level_label(self, level: float) -> str:
        """A level with its unit, such as 20% or 5 points."""
        gap = "" if self.factor_unit in ("", "%") else " "
        return f"{level:g}{gap}{self.factor_unit}"

    def rotation(self, turn: int) -> int:
        """Which of the `rotations` a group's participant number `turn` meets."""
        # The extra step after each common cycle brings every order together with every rotation.
        cycle = lcm(max(1, len(self.orders)), self.rotations)
        turn %= self.turns
        return (turn + turn // cycle) % self.rotations

    def stand_ins(self, rotation: int) -> dict[str, dict[str, str]]:
        """What takes each value's place in a rotation, for the words, the inks and each cue."""
        colors = self.roles.mapped + self.roles.controls
        return {
            part: {name: names[(place + rotation) % len(names)] for place, name in enumerate(names)}
            for part, names in (("words", colors), ("inks", colors), *self.cues)
        }

    def rotated(self, turn: int) -> Self:
        """The design with its colours and cues as a group's participant `turn` meets them."""
        if not self.counterbalance:
            return self
        stand_ins = self.stand_ins(self.rotation(turn))
        a, b, c, d, e, f, g, h = stand_ins["inks"].values()
        roles = Roles(
            both=a, ink_only=b, word_only=c, neither=d, paid_controls=(e, f), unpaid_controls=(g, h)
        )
        blocks = tuple(block.with_stand_ins(stand_ins) for block in self.blocks)
        return self.model_copy(update={"roles": roles, "blocks": blocks, "counterbalance": False})

    def _uses(self, setting: str) -> bool:
        return bool(getattr(self, setting) != Design.model_fields[setting].default)

    @field_validator("blocks", mode="wrap")
    @classmethod
    def _naming_the_block(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(given)
        except ValidationError as error:
            name, why = mistakes(error)[0]
            raise ValueError(f"{place_in(given, name)}: {why}" if name else why) from None

    @field_validator("phases")
    @classmethod
    def _in_order_with_transfer(cls, phases: tuple[Phase, ...]) -> tuple[Phase, ...]:
        if phases != tuple(phase for phase in PHASES if phase in phases):
            raise ValueError(f"name each phase once, in the order {', '.join(PHASES)}")
        if "transfer" not in phases:
            raise ValueError("the transfer phase must run, since the groups differ only there")
        return phases

    @field_validator("groups")
    @classmethod
    def _divide_evenly(cls, groups: tuple[int, ...], info: ValidationInfo) -> tuple[int, ...]:
        if len(set(groups)) < len(groups):
            raise ValueError("a group is named twice")
        if info.data.get("blocks") != ():
            if list(groups) != sorted(groups) or len(groups) > MOST_GROUPS:
                raise ValueError(f"list up to {MOST_GROUPS} groups, from the lowest to the highest")
            return groups
        trials = info.data.get("transfer_trials", 0)
        for group in groups:
            if group > 50:
                raise ValueError(f"at most 50% of transfer trials are EITHER trials, not {group}%")
            if trials * group % 200:
                raise ValueError(
                    f"{group}% of {trials} transfer trials is {trials * group / 100:g}, "
                    "which does not divide evenly between the two kinds of EITHER trial"
                )
        return tuple(sorted(groups))

    @field_validator("keys")
    @classmethod
    def _eight_keys(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        if not len(keys) == len(set(keys)) == COLOR_COUNT:
            raise ValueError("give eight different keys")
        return keys

    @field_validator("colors")
    @classmethod
    def _eight_colors(cls, colors: tuple[Color, ...], info: ValidationInfo) -> tuple[Color, ...]:
        if len(colors) != COLOR_COUNT:
            raise ValueError(f"give eight colours, not {len(colors)}")
        for part in Color.model_fields:
            if len({getattr(color, part) for color in colors}) < COLOR_COUNT:
                raise ValueError(f"two colours have the same {part}")
        if info.data.get("background") in {color.ink for color in colors}:
            raise ValueError("an ink is the same as the background")
        return colors

    @field_validator("roles")
    @classmethod
    def _one_role_each(cls, roles: Roles, info: ValidationInfo) -> Roles:
        cast = roles.mapped + roles.controls
        for color in info.data.get("colors", ()):
            if cast.count(color.name) != 1:
                raise ValueError(
                    f"each colour needs one role, but {color.name} has {cast.count(color.name)}"
                )
        return roles

    @model_validator(mode="after")
    def _blocks_fit_together(self) -> Self:
        if self.orders and not self.blocks:
            raise ValueError("orders needs blocks of your own; see lvoc study --example within")
        if self.blocks:
            if resized := list(filter(self._uses, SHORTHAND)):
                raise ValueError(
                    f"{resized[0]} resizes the paper's blocks, so leave it out beside your own"
                )
            check_blocks(self)
        return self


@lru_cache(maxsize=64)
def _paper_blocks(
    roles: Roles, groups: tuple[int, ...], lengths: tuple[int, int], stakes: tuple[int, int]
) -> tuple[Block, ...]:
    """The paper's Tables 2 and 3. Colour naming pays on half of each block."""
    cn_inks, wr_inks = (roles.both, roles.ink_only), (roles.word_only, roles.neither)
    cn_words, wr_words = (roles.both, roles.word_only), (roles.ink_only, roles.neither)
    paid, unpaid, controls = roles.paid_controls, roles.unpaid_controls, roles.controls
    half, tenth = lengths[0] // 2, lengths[1] // 10
    either = [lengths[1] * group // 200 for group in groups]

    def row(kind: str | None, words: Any, inks: Any, pays: str, trials: Any) -> Stimuli:
        return Stimuli(type=kind, words=words, inks=inks, pays=pays, trials=trials)

    by_ink = row(None, controls, cn_inks, "cn", half), row(None, controls, wr_inks, "wr", half)
    by_word = row(None, cn_words, controls, "cn", half), row(None, wr_words, controls, "wr", half)
    transfer = (
        row("both", cn_words, cn_inks, "wr", 2 * tenth),
        row("neither", wr_words, wr_inks, "wr", tenth),
        row("either_color", wr_words, cn_inks, "cn", either),
        row("either_word", cn_words, wr_inks, "cn", either),
        row("wr_control", paid, unpaid, "wr", 2 * tenth),
        row("cn_control", unpaid, paid, "cn", [5 * tenth - 2 * each for each in either]),
    )
    return (
        Block(name="mapping_color", stake=stakes[0], stimuli=by_ink),
        Block(name="mapping_word", stake=stakes[0], stimuli=by_word),
        Block(name="transfer", test=True, breaks=1, stake=stakes[1], stimuli=transfer),
    )


PAPER = Design()
