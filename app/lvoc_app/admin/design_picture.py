"""A design as a grid: for each block, its stimuli under the task that pays for them."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from markupsafe import Markup

from lvoc.task.blocks import Block
from lvoc.task.design import Design
from lvoc.task.drawing import stimulus_svg
from lvoc.task.schedule import Kind, kinds

MOST_SHOWN, EXAMPLES_SHOWN = 8, 3


class Entry(NamedTuple):
    """One kind of stimulus, in the groups for which a given task pays on it."""

    by_group: dict[int, Kind]
    pictures: list[Markup]
    shows_all: bool  # or else the pictures are examples


class BlockRow(NamedTuple):
    block: Block
    entries: dict[str, list[Entry]]  # by the task that pays


def picture_of(design: Design) -> list[BlockRow]:
    """Read off what the schedule is drawn from, so that the page cannot disagree with the task."""
    rows = {block.name: BlockRow(block, {"cn": [], "wr": []}) for block in design.played_blocks}
    for met in zip(*(kinds(design, group) for group in design.groups), strict=True):
        first = met[0]
        for task, entries in rows[first.phase].entries.items():
            pairs = zip(design.groups, met, strict=True)
            by_group = {group: kind for group, kind in pairs if kind.pays == task}
            if any(kind.trials for kind in by_group.values()):
                pictures = [stimulus_svg(design, *pair, look) for pair, look in _shown(first)]
                shows_all = len(pictures) == len(first.pairs) * len(first.looks)
                entries.append(Entry(by_group, pictures, shows_all))
    return list(rows.values())


def _shown(kind: Kind) -> Sequence[tuple[tuple[str, str], dict[str, str]]]:
    """Every stimulus if they are few; otherwise examples that include every look."""
    pairs, looks = kind.pairs, kind.looks
    if len(pairs) * len(looks) <= MOST_SHOWN:
        return list(product(pairs, looks))
    count = max(len(looks), EXAMPLES_SHOWN)
    # Pairs are sorted by word and then ink, so a stride just past even varies both.
    stride = len(pairs) // count + 1
    return [(pairs[at * stride % len(pairs)], looks[at % len(looks)]) for at in range(count)]
