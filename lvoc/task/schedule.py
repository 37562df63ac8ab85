"""Which stimuli a design has, and the order in which a participant meets them."""

from functools import lru_cache
from math import isqrt, lcm
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lvoc.errors import InputError
from lvoc.task.blocks import in_group
from lvoc.task.cues import CUE_FIELDS, MOST_LEVELS
from lvoc.task.design import COLOR_COUNT, Design
from lvoc.task.design import TRIAL_TYPES as TRIAL_TYPES  # a documented import
from lvoc.task.repeats import Limit, order_within
from lvoc.task.scoring import NONE

TRAINING = 0  # its code as a phase
PLAIN = {"cue1": NONE, "cue2": NONE, "payable": 1, "jitter_ms": 0}  # where a design has no such
SWAP_ROUNDS = 3000  # to meet `max_in_a_row`; a design is accepted if a tenth of them does
CHECKED_TRIALS = 5000  # of each block; a long one varies little between participants

Places = NDArray[np.intp]


class Schedule(NamedTuple):
    """Trials as equally shaped arrays of codes."""

    phase: NDArray[np.int8]  # places in the design's phase_names
    trial_type: NDArray[np.int8]  # places in its trial_types, or NONE
    word: NDArray[np.int8]  # NONE in training
    ink: NDArray[np.int8]
    cn_pays: NDArray[np.int8]  # 1 in training, where the ink's key is the right one
    stake: NDArray[np.int8]
    cue1: NDArray[np.int8]  # places in the levels of its first cue, or NONE
    cue2: NDArray[np.int8]
    payable: NDArray[np.int8]  # 0 where even the right answer earns nothing
    jitter_ms: NDArray[np.int16]  # added to the blank before the stimulus

    def take(self, places: NDArray[np.integer]) -> "Schedule":
        return Schedule._make(column.take(places) for column in self)


class Kind(NamedTuple):
    """One row of a block's stimuli, as one group meets it."""

    phase: str
    type: str | None
    pays: str
    stake: int
    chance: float
    trials: int
    pairs: list[tuple[str, str]]  # (word, ink)
    looks: list[dict[str, str]]  # {cue: level}


def kinds(design: Design, group: int, turn: int = 0) -> list[Kind]:
    """The rows of every block that runs, in the order of play."""
    every = _kinds(design.rotated(turn), design.groups.index(group))
    return [kind for phase in design.order(turn) for kind in every if kind.phase == phase]


def stimuli(design: Design, group: int | None = None, turn: int = 0) -> Schedule:
    """Training's stimuli, then those of each row of each block, whether or not a group gets any."""
    catalog = _catalog(design.rotated(turn))
    place = 0 if group is None else design.groups.index(group)
    return catalog.stimuli.take(np.arange(catalog.size) + place * catalog.size)


def deal_places(design: Design, numbers: ArrayLike) -> tuple[Places, Places]:
    """The group and the turn of simulated participants, who are numbered from 0."""
    turns, places = np.divmod(np.asarray(numbers, np.intp), len(design.groups))
    return np.take(design.groups, places), turns % design.turns


def draw_schedules(
    design: Design, groups: ArrayLike, turns: ArrayLike, rng: np.random.Generator
) -> Schedule:
    """The rewarded trials of participants with these groups and turns, a row each."""
    catalog, turns = _catalog(design), np.asarray(turns, np.intp)
    members = np.array([design.groups.index(group) for group in np.asarray(groups).tolist()])
    drawn = {
        phase: _draw_block(design, catalog, phase, members, SWAP_ROUNDS, rng)
        for phase in design.rewarded_phases
    }
    places = np.hstack(list(drawn.values()))
    for turn, order in enumerate(design.orders[1:], 1):
        rows = turns % len(design.orders) == turn
        places[rows] = np.hstack([drawn[phase][rows] for phase in order])

    fields = plain_fields(places.shape)
    for name in varying_fields(design):
        fields[name] = getattr(catalog.stimuli, name).take(places)
    if design.blank_jitter_ms:
        fields["jitter_ms"] = rng.integers(0, design.blank_jitter_ms + 1, places.shape, np.int16)
    if design.counterbalance:
        rotation = np.take(list(map(design.rotation, range(design.turns))), turns % design.turns)
        for name, codes in rotated_codes(design).items():
            fields[name] = np.take_along_axis(codes[rotation], fields[name], 1)
    return Schedule(**fields)


def draw_training(design: Design, rng: np.random.Generator) -> Schedule:
    """One round, with each ink equally often."""
    inks = np.arange(design.training_trials) % COLOR_COUNT
    return _catalog(design).stimuli.take(rng.permutation(inks))


def check_drawable(design: Design) -> None:
    """Refuse limits on repeats that might fail to be met when somebody enrols."""
    groups, rng = np.arange(len(design.groups)), np.random.default_rng(0)
    for phase in design.rewarded_phases:
        each = np.clip(CHECKED_TRIALS // (design.trials_in(phase) * len(groups)), 1, 8)
        _draw_block(design, _catalog(design), phase, groups.repeat(each), SWAP_ROUNDS // 10, rng)


def phase_trials(phase: NDArray[np.integer]) -> Places:
    """Each trial's number within its phase, from 1, along the last axis."""
    number = np.arange(phase.shape[-1])
    starts = np.where(np.diff(phase, prepend=NONE) != 0, number, 0)
    return np.asarray(number + 1 - np.maximum.accumulate(starts, axis=-1))


def deal_keys(design: Design, rng: np.random.Generator) -> dict[str, str]:
    """Key to colour, left to right; each hand gets two mapped and two control colours."""
    mapped, controls = rng.permutation(design.roles.mapped), rng.permutation(design.roles.controls)
    hands = rng.permuted(np.hstack([mapped.reshape(2, 2), controls.reshape(2, 2)]), axis=1)
    return dict(zip(design.keys, hands.ravel().tolist(), strict=True))


@lru_cache(maxsize=16)
def rotated_codes(design: Design) -> dict[str, NDArray[np.int8]]:
    """For each field that rotates, the code that stands in for each code, a row for a rotation."""
    parts = [("words", design.color_names), ("inks", design.color_names), *design.cues]
    stand_ins = list(map(design.stand_ins, range(design.rotations)))
    return {
        field: np.array([[names.index(new[part][n]) for n in names] for new in stand_ins], np.int8)
        for field, (part, names) in zip(("word", "ink", *CUE_FIELDS), parts, strict=False)
    }


def varying_fields(design: Design) -> list[str]:
    """The fields of a schedule that are not simply PLAIN in this design."""
    used = dict(zip(CUE_FIELDS, design.cue_sizes, strict=True))
    used |= {"payable": design.probabilistic, "jitter_ms": design.blank_jitter_ms}
    return [name for name in Schedule._fields if used.get(name, True)]


def plain_fields(shape: int | tuple[int, ...]) -> dict[str, Any]:
    return {name: np.full(shape, value, _dtype(name)) for name, value in PLAIN.items()}


def packed(schedule: Schedule, design: Design) -> bytes:
    """A flat schedule as it is stored: a record for each trial, of the fields that can vary."""
    record = _record(design)
    return np.rec.fromarrays([getattr(schedule, name) for name in record.fields], record).tobytes()


def unpacked(stored: bytes, design: Design) -> Schedule:
    records = np.frombuffer(stored, _record(design))
    fields = {name: records[name] for name in records.dtype.names or ()}
    return Schedule(**plain_fields(len(records)) | fields)


def _dtype(field: str) -> str:
    return "<i2" if field == "jitter_ms" else "i1"


@lru_cache(maxsize=64)
def _record(design: Design) -> Any:
    return np.dtype([(name, _dtype(name)) for name in varying_fields(design)])


def _kinds(design: Design, group_place: int) -> list[Kind]:
    colors, cues = design.color_names, design.cues
    return [
        Kind(
            block.name,
            row.type,
            in_group(row.pays, group_place),
            in_group(row.stake or (block.stake,), group_place),
            in_group(row.chance or (block.chance,), group_place),
            in_group(row.trials, group_place),
            row.pairs(colors),
            row.looks(cues),
        )
        for block in design.all_blocks
        for row in block.stimuli
    ]


class _Catalog(NamedTuple):
    """A design compiled for drawing. A trial is a place in `stimuli`."""

    stimuli: Schedule  # each group's in turn, and then all of them again as not payable
    size: int  # the stimuli of one group
    kinds: list[list[tuple[Kind, int]]]  # by group, with the place of each kind's first stimulus


@lru_cache(maxsize=16)
def _catalog(design: Design) -> _Catalog:
    by_group = [_kinds(design, place) for place in range(len(design.groups))]
    inks, none = np.arange(COLOR_COUNT), np.full(COLOR_COUNT, NONE)
    shown = [np.array([none, inks, none, none]), *(_shown(design, kind) for kind in by_group[0])]
    sizes = [codes.shape[1] for codes in shown]
    size, firsts = sum(sizes), np.cumsum(sizes)[:-1]
    phases, types = design.phase_names, design.trial_types

    def rule(kind: Kind) -> tuple[int, ...]:
        code = types.index(kind.type) if kind.type else NONE
        return phases.index(kind.phase), code, kind.pays == "cn", kind.stake

    rules = [[(TRAINING, NONE, 1, 0), *map(rule, each)] for each in by_group] * 2
    phase, trial_type, cn_pays, stake = (
        np.repeat(np.array(rules, np.int8), sizes, axis=1).reshape(-1, 4).T.copy()
    )
    word, ink, cue1, cue2 = np.tile(np.hstack(shown).astype(np.int8), len(rules))
    payable = np.repeat(np.array([1, 0], np.int8), size * len(by_group))
    jitter = np.zeros(len(payable), np.int16)
    return _Catalog(
        Schedule(phase, trial_type, word, ink, cn_pays, stake, cue1, cue2, payable, jitter),
        size,
        [list(zip(each, firsts + size * k, strict=True)) for k, each in enumerate(by_group)],
    )


def _shown(design: Design, kind: Kind) -> NDArray[np.intp]:
    """Rows of word, ink and both cues, with each pair in each of its looks."""
    colors = design.color_names
    pairs = [list(map(colors.index, pair)) for pair in kind.pairs]
    looks = np.full((len(kind.looks), len(CUE_FIELDS)), NONE)
    for place, (name, levels) in enumerate(design.cues):
        looks[:, place] = [levels.index(look[name]) for look in kind.looks]
    return np.hstack([np.repeat(pairs, len(looks), axis=0), np.tile(looks, (len(pairs), 1))]).T


def _draw_block(
    design: Design,
    catalog: _Catalog,
    phase: str,
    members: Places,
    swap_rounds: int,
    rng: np.random.Generator,
) -> Places:
    """A row of trials for each of `members`, which holds their groups' places."""
    places = np.empty((len(members), design.trials_in(phase)), np.intp)
    unpayable = len(catalog.stimuli.ink) // 2
    for group_place, placed in enumerate(catalog.kinds):
        rows, filled = np.flatnonzero(members == group_place), 0
        for kind, first in placed:
            if kind.phase == phase and kind.trials and len(rows):
                chosen = first + _choose(kind, len(rows), rng)
                if kind.chance < 1:
                    chosen = chosen + unpayable * _unlucky(kind, len(rows), rng)
                places[rows, filled : filled + kind.trials] = chosen
                filled += kind.trials
    rng.permuted(places, axis=1, out=places)
    if limits := _limits(design, catalog.stimuli, places):
        order = order_within(limits, swap_rounds, rng)
        if order is None:
            named = ", ".join(f"{limit.setting} = {limit.most}" for limit in limits)
            raise InputError(
                f'block "{phase}", max_in_a_row: hardly any order of its trials keeps to {named}. '
                "Raise a limit, or mix the block's trials more evenly"
            )
        places = np.take_along_axis(places, order, 1)
    return places


def _choose(kind: Kind, count: int, rng: np.random.Generator) -> Places:
    """Which of its stimuli a kind's trials show. Their counts differ by one at most."""
    pairs, looks, trial = len(kind.pairs), len(kind.looks), np.arange(kind.trials)
    if kind.trials % (pairs * looks) == 0:
        return trial % (pairs * looks)
    # Cycling through shuffled lists leaves it to chance which stimuli get one more.
    pair = _shuffled_pairs(kind, count, rng)[:, trial % pairs]
    look = _shuffled(looks, (count,), rng)[:, (trial + trial // lcm(pairs, looks)) % looks]
    return np.asarray(pair * looks + look)


def _shuffled_pairs(kind: Kind, count: int, rng: np.random.Generator) -> Places:
    """Where the words and the inks are the same colours, each round has every word and ink once."""
    words, inks = map(set, zip(*kind.pairs, strict=True))
    if words != inks:
        return _shuffled(len(kind.pairs), (count,), rng)
    colors = isqrt(len(kind.pairs)) + 1
    label, rows = _shuffled(colors, (count,), rng), np.arange(count)[:, None, None]
    seat = _shuffled(colors, (count, colors - 1), rng)
    shift = 1 + _shuffled(colors - 1, (count,), rng)[:, :, None]
    word, ink = label[rows, seat], label[rows, (seat + shift) % colors]
    return np.asarray(word * (colors - 1) + ink - (ink > word)).reshape(count, -1)


def _unlucky(kind: Kind, count: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """The stated share of a kind's trials is payable, rounded up or down by chance."""
    payable = np.floor(round(kind.chance * kind.trials, 9) + rng.random((count, 1)))
    return np.asarray(_shuffled(kind.trials, (count,), rng) >= payable)


def _shuffled(size: int, rows: tuple[int, ...], rng: np.random.Generator) -> Places:
    return rng.permuted(np.tile(np.arange(size), (*rows, 1)), axis=-1)


def _limits(design: Design, every: Schedule, places: Places) -> list[Limit]:
    limits = {setting: most for setting, most in design.max_in_a_row if most is not None}
    if not limits:
        return []
    shown = every.take(places)
    look = shown.cue1 * MOST_LEVELS + shown.cue2
    values = {
        "stimulus": look.astype(np.int16) * COLOR_COUNT**2 + shown.word * COLOR_COUNT + shown.ink,
        "word": shown.word,
        "ink": shown.ink,
        "task": shown.cn_pays,
        "answer": np.where(shown.cn_pays, shown.ink, shown.word),
        "type": shown.trial_type,
    }
    return [Limit(setting, most, values[setting]) for setting, most in limits.items()]
