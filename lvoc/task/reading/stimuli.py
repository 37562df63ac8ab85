"""Place each row's stimulus in the design, which then supplies the phase, the type and the rule."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.task.cues import CUE_FIELDS, LOOKS, MOST_LEVELS
from lvoc.task.design import COLOR_COUNT, Design
from lvoc.task.guessed_design import ADVICE
from lvoc.task.reading.cells import MISSING, Cells, as_name
from lvoc.task.schedule import TRAINING, Schedule, rotated_codes, stimuli
from lvoc.task.scoring import CHOICES, NONE, OTHER, WR, Codes

NO_WORD = MISSING | {"x" * length for length in range(3, 9)}
NO_RESPONSE = MISSING | {"timeout", "time-out", "time out"}


def commonest_colors(cells: Cells) -> list[str]:
    """The eight names most used for inks and words, so that a slip of the pen is the ninth."""
    counts = pd.concat([cells.names(part, NO_WORD).value_counts() for part in ("ink", "word")])
    ranked = counts.groupby(level=0).sum().sort_values(ascending=False, kind="stable").index
    return [name for name in ranked if re.fullmatch("[a-z][a-z_]{1,19}", name)][:COLOR_COUNT]


def color_codes(cells: Cells, column: str, design: Design) -> NDArray[np.int8]:
    """A colour goes by its name, or by the word that participants see."""
    names = cells.names(column, {"word": NO_WORD, "response": NO_RESPONSE}.get(column, MISSING))
    code = {as_name(color.word): place for place, color in enumerate(design.colors)}
    code |= {name: place for place, name in enumerate(design.color_names)}
    unknown = NONE - 1
    empty = unknown if column == "ink" else NONE
    codes = np.array([*(code.get(name, unknown) for name in names.categories), empty], np.int8)
    cells.refuse(
        codes[names.codes] == unknown,
        lambda at: (
            f"{column} is {cells.cell(column, at)}, which is not a colour of the design "
            f"({', '.join(design.color_names)})"
        ),
    )
    return np.asarray(codes[names.codes])


def phases_by_number(
    cells: Cells, trial: NDArray[np.int64], training: NDArray[np.bool_], design: Design
) -> NDArray[np.int8]:
    if len(design.orders) > 1:
        raise InputError(
            "the design has several orders of blocks, so the trials need a column phase"
        )
    ends = np.cumsum([block.trials for block in design.played_blocks])
    cells.refuse(
        ~training & (trial > ends[-1]),
        lambda at: f"trial is {trial[at]}, but the design has {ends[-1]}; {ADVICE}",
    )
    codes = np.array(list(map(design.phase_names.index, design.rewarded_phases)), np.int8)
    return np.where(training, TRAINING, codes.take(np.searchsorted(ends, trial), mode="clip"))


def in_design(
    cells: Cells,
    who: pd.Categorical,
    group: NDArray[np.int64],
    phase: NDArray[np.int8],
    design: Design,
) -> Schedule:
    """What each row showed. A participant has the rotation that fits most of their stimuli."""
    word, ink = color_codes(cells, "word", design), color_codes(cells, "ink", design)
    cues = _cue_codes(cells, phase, design)
    task = np.full(len(phase), NONE, np.int8)
    if "rewarded_task" in cells:
        task = cells.codes("rewarded_task", CHOICES[:OTHER], required=False)
        task = np.where(phase == TRAINING, NONE, task)
    known, group_place = _Known(design), np.searchsorted(design.groups, group)

    def candidates(rotation: Codes, phase: Codes, rows: slice = slice(None)) -> NDArray[np.int32]:
        return known.places(
            group_place[rows], rotation, phase, *(codes[rows] for codes in (word, ink, *cues))
        )

    def pays_as_said(places: NDArray[np.int32]) -> NDArray[np.bool_]:
        agrees = (task == NONE) | (known.every.cn_pays[places] != (task == WR))
        return np.asarray((places != NONE) & agrees)

    def misfits(rotation: int) -> NDArray[np.intp]:
        wrong = ~pays_as_said(candidates(rotation, phase)).any(axis=0)
        return np.bincount(who.codes[wrong], minlength=len(who.categories))

    fitting = np.ones((1, len(who.categories)), bool)  # by rotation and participant
    if design.counterbalance:
        counts = np.array(list(map(misfits, range(design.rotations))))
        fitting = counts == counts.min(axis=0)
    rotation = fitting.argmax(axis=0)[who.codes]

    def name(at: int) -> str:
        shown = design.color_names[word[at]].upper() if word[at] != NONE else "no word"
        looks = zip(design.cues, cues, strict=False)
        return f"{shown} in {design.color_names[ink[at]]}" + "".join(
            f", {cue.name} {cue.levels[codes[at]]}" for cue, codes in looks if codes[at] != NONE
        )

    def outside(at: int) -> str:
        phases = design.phase_names
        homes = candidates(rotation[at], np.arange(len(phases)), slice(at, at + 1))[0] != NONE
        if not homes.any() or word[at] == NONE:
            return f"{name(at)} is not a stimulus of {phases[phase[at]]} in this design"
        return (
            f"{name(at)} is a stimulus of {phases[homes.argmax()]}, but trial "
            f"{cells.cell('trial', at)} is in {phases[phase[at]]}; {ADVICE}"
        )

    places = candidates(rotation, phase)
    cells.refuse(places[0] == NONE, outside)
    # Rotations with the same stimuli may have other rules, and so are told apart as a mixture is.
    ties = np.flatnonzero((fitting & (fitting.cumsum(axis=0) > 1)).any(axis=1))
    others = [np.where(fitting[tie, who.codes], candidates(tie, phase), NONE) for tie in ties]
    places = np.vstack([places, *others])
    fits = pays_as_said(places)
    cells.refuse(
        ~np.asarray(fits.any(axis=0)),
        lambda at: f"rewarded_task is {CHOICES[task[at]]}, which does not pay for {name(at)}",
    )
    kind = _types_given(cells, design)
    place = places[0] if len(places) == 1 else _one_of(cells, known.every, places, fits, kind, name)
    shown = known.every.take(place)._replace(word=word, ink=ink, cue1=cues[0], cue2=cues[1])
    cells.refuse(
        (kind != NONE) & (shown.trial_type != NONE) & (kind != shown.trial_type),
        lambda at: (
            f"trial_type is {design.trial_types[kind[at]]}, but its "
            f"{'cues' if design.cues else 'word and ink'} make it "
            f"{design.trial_types[shown.trial_type[at]]}"
        ),
    )
    return _with_own_numbers(cells, shown, design)


class _Known:
    """Every stimulus of a design, in every group, to be looked up by what a trial shows."""

    def __init__(self, design: Design) -> None:
        by_group = [stimuli(design, group) for group in design.groups]
        self.every = Schedule._make(map(np.concatenate, zip(*by_group, strict=True)))
        # NONE, as an index, wraps round to the last place of each axis.
        self._unrotated = [
            np.column_stack([codes.argsort(axis=1), [NONE] * len(codes)])
            for codes in rotated_codes(design).values()
        ]
        first = by_group[0]
        shown = first.phase, first.word, first.ink, first.cue1, first.cue2
        self._size = len(first.ink)
        self._shape = (len(design.phase_names), *[COLOR_COUNT + 1] * 2, *[MOST_LEVELS + 1] * 2)
        cell = np.ravel_multi_index(shown, self._shape, mode="wrap")
        nth = pd.Series(cell).groupby(cell).cumcount().to_numpy()
        self._places = np.full((nth.max() + 1, np.prod(self._shape)), NONE, np.int32)
        self._places[nth, cell] = np.arange(self._size)

    def places(
        self, group_place: Codes, rotation: Codes, phase: Codes, *shown: Codes
    ) -> NDArray[np.int32]:
        """Places in `every`, or NONE; a further row for each further row of a mixture."""
        back = [table[rotation, part] for table, part in zip(self._unrotated, shown, strict=False)]
        cell = (phase, *back, *shown[len(back) :])
        places = self._places[:, np.ravel_multi_index(cell, self._shape, mode="wrap")]
        return np.where(places == NONE, NONE, places + group_place * self._size).astype(np.int32)


def _cue_codes(cells: Cells, phase: NDArray[np.int8], design: Design) -> list[NDArray[np.int8]]:
    codes = [np.full(len(phase), NONE, np.int8) for _ in CUE_FIELDS]
    for place, (name, levels) in enumerate(design.cues):
        _require(cells, name)
        given = cells.codes(name, LOOKS[name], required=False).clip(0)  # empty is the plain look
        known = np.array([levels.index(look) if look in levels else NONE for look in LOOKS[name]])
        codes[place] = np.where(phase == TRAINING, NONE, known[given]).astype(np.int8)
        _refuse_other_levels(cells, (phase != TRAINING) & (codes[place] == NONE), name, levels)
    return codes


def _refuse_other_levels(
    cells: Cells, wrong: NDArray[np.bool_], cue: str, levels: Sequence[str]
) -> None:
    cells.refuse(
        wrong,
        lambda at: f"{cue} is {cells.cell(cue, at)}, but the design has {', '.join(levels)}",
    )


def _require(cells: Cells, column: str) -> None:
    if column not in cells:
        raise InputError(f"there is no column {column}, which the trials of this design need")


def _types_given(cells: Cells, design: Design) -> NDArray[np.int8]:
    """Other software uses this heading for its own ends, so only the design's names count."""
    if "trial_type" not in cells:
        return np.full(len(cells.rows), NONE, np.int8)
    return np.asarray(cells.names("trial_type").set_categories(design.trial_types).codes, np.int8)


def _one_of(
    cells: Cells,
    every: Schedule,
    places: NDArray[np.int32],
    fits: NDArray[np.bool_],
    kind: NDArray[np.int8],
    name: Callable[[int], str],
) -> NDArray[np.int32]:
    """Where several rows of a block share a stimulus, the file's columns must say which it was."""
    stake = cells.numbers("stake") if "stake" in cells else np.full(len(kind), np.nan)
    for agrees in (every.trial_type[places] == kind, every.stake[places] == stake):
        fits = np.where((fits & agrees).any(axis=0), fits & agrees, fits)
    place = places[fits.argmax(axis=0), np.arange(len(kind))]

    def refuse_doubt(column: str, values: NDArray[np.int8]) -> None:
        cells.refuse(
            (fits & (values[places] != values[place])).any(axis=0),
            lambda at: (
                f"{name(at)} has more than one {column} in this design, so give its {column}"
            ),
        )

    refuse_doubt("rewarded_task", every.cn_pays)
    refuse_doubt("trial_type", every.trial_type)
    refuse_doubt("stake", every.stake)
    return np.asarray(place)


def _with_own_numbers(cells: Cells, shown: Schedule, design: Design) -> Schedule:
    """The file's stakes stand, and only the file can say how chance fell."""
    limits = {"stake": 100} if "stake" in cells else {}
    if design.probabilistic:
        limits["payable"] = 1
    if design.blank_jitter_ms:
        limits["jitter_ms"] = 30_000
    for column, most in limits.items():
        _require(cells, column)
        given, planned = cells.numbers(column), getattr(shown, column)
        supplied = np.isnan(given) & ((shown.phase == TRAINING) | (column == "stake"))
        values = cells.whole(column, 0, most, np.where(supplied, planned, given))
        shown = shown._replace(**{column: values.astype(planned.dtype)})
    return shown


def refuse_wrong_groups(
    cells: Cells, who: pd.Categorical, group: NDArray[np.int64], shown: Schedule, design: Design
) -> None:
    """Groups labelled 1, 2 and 3, or swapped, would otherwise give a plausible wrong slope."""
    counts = [design.type_counts(each) for each in design.groups]
    tested = np.isin(shown.phase, list(map(design.phase_names.index, design.test_phases)))
    group_place = np.searchsorted(design.groups, group)
    meaning = (
        f"group is the {design.factor}, one of {', '.join(map(str, design.groups))}"
        if design.blocks
        else "group is the EITHER frequency as a percentage, such as 20"
    )

    def refuse_too_many(label: str, types: Sequence[str]) -> None:
        rows = tested & np.isin(shown.trial_type, list(map(design.trial_types.index, types)))
        seen = np.bincount(who.codes[rows], minlength=len(who.categories))[who.codes]
        planned = np.array([sum(c.get(name, 0) for name in types) for c in counts])[group_place]
        cells.refuse(
            rows & (seen > planned + 4 * np.sqrt(planned)),  # other software may draw at random
            lambda at: (
                f"participant {who[at]} has {seen[at]} {label} trials, but group {group[at]} gets "
                f"{planned[at]}; {meaning}"
            ),
        )

    refuse_too_many("EITHER", ("either_color", "either_word"))
    for name in counts[0]:
        if name == "cn_control" or len({count[name] for count in counts}) > 1:
            refuse_too_many(name.upper().replace("_", " "), (name,))
