"""What a design's own blocks must satisfy together. Each mistake names its block and setting."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lvoc.task.blocks import MOST_BLOCK_TRIALS, Block, Stimuli, in_group
from lvoc.task.cues import CUE_FIELDS, LOOKS, MOST_LEVELS

if TYPE_CHECKING:
    from lvoc.task.design import Design

MOST_TRIALS, MOST_ROWS, MOST_PARTS, MOST_TYPES = 6000, 200, 60, 36
BY_GROUP = ("pays", "trials", "stake", "chance")


def check_blocks(design: "Design") -> None:
    """Raise a ValueError, for pydantic to report, at the first mistake."""
    _check_names(design)
    _check_sizes(design)
    for block in design.blocks:
        _check_block(block, design.color_names, design.groups)
    _check_tests(design)


def place_in(blocks: Any, dotted: str) -> str:
    """A mistake's place as a person looks for it: 2.stimuli.0.pays is a block's row 1, pays."""
    number, *rest = dotted.split(".")
    block = blocks[int(number)] if isinstance(blocks, list | tuple) else None
    name = block.get("name") if isinstance(block, dict) else None
    place = [f'block "{name[:40]}"' if isinstance(name, str) else f"block {int(number) + 1}"]
    if rest[:1] == ["stimuli"] and len(rest) > 1:
        place.append(f"row {int(rest[1]) + 1}")
        rest = rest[2:]
    return ", ".join(place + rest[:1])


def _check_names(design: "Design") -> None:
    names = [block.name for block in design.blocks]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f'two blocks have the name "{twice[0]}"')
    for number, order in enumerate(design.orders, 1):
        if sorted(order) != sorted(names):
            raise ValueError(
                f"orders: order {number} must name each block once ({', '.join(names)})"
            )


def _check_sizes(design: "Design") -> None:
    sizes = {
        "rows of stimuli": (sum(len(block.stimuli) for block in design.blocks), MOST_ROWS),
        "rewarded trials": (design.rewarded_trials, MOST_TRIALS),
        "stretches between breaks": (len(design.parts(0)), MOST_PARTS),
        "trial types, with the paper's six": (len(design.trial_types), MOST_TYPES),
        "cues (of font, frame and position)": (len(design.cues), len(CUE_FIELDS)),
    }
    for cue in design.cues:
        sizes[f"levels of {cue.name} ({', '.join(cue.levels)})"] = len(cue.levels), MOST_LEVELS
    for what, (size, most) in sizes.items():
        if size > most:
            raise ValueError(f"the blocks have {size:,} {what}, and the limit is {most:,}")


def _check_tests(design: "Design") -> None:
    if not design.test_phases:
        raise ValueError("no block has test = true, so the analyses would have no trials")
    for block in map(design.block, design.test_phases):
        if design.varies_within and block.level is None:
            raise ValueError(
                f'block "{block.name}", level: another block has one, so each test block needs one'
            )


def _check_block(block: Block, colors: Sequence[str], groups: Sequence[int]) -> None:
    for number, row in enumerate(block.stimuli, 1):
        if mistake := _mistake_in(row, block.test, colors, len(groups)):
            raise ValueError(f'block "{block.name}", row {number}, {mistake}')
    lengths = [
        sum(in_group(row.trials, place) for row in block.stimuli) for place in range(len(groups))
    ]
    where = f'block "{block.name}"'
    if len(set(lengths)) > 1:
        each = ", ".join(f"{n} in group {group}" for n, group in zip(lengths, groups, strict=True))
        raise ValueError(f"{where}, trials: every group needs the same total, but there are {each}")
    if not 1 <= block.trials <= MOST_BLOCK_TRIALS:
        raise ValueError(
            f"{where}, trials: a block has from 1 to {MOST_BLOCK_TRIALS:,}, not {block.trials:,}"
        )
    if block.breaks >= block.trials:
        raise ValueError(f"{where}, breaks: {block.trials} trials cannot hold {block.breaks}")
    _check_overlaps(block, colors)


def _mistake_in(row: Stimuli, test: bool, colors: Sequence[str], groups: int) -> str | None:
    for setting in ("words", "inks"):
        if unknown := [name for name in getattr(row, setting) if name not in colors]:
            return f"{setting}: {unknown[0][:40]!r} is not one of the colours {', '.join(colors)}"
    for setting in BY_GROUP:
        if (given := len(getattr(row, setting))) not in (0, 1, groups):
            return f"{setting}: give one value, or one for each group ({groups}), not {given}"
    if not row.pairs(colors):
        return "inks: a word is never shown in its own ink, which leaves this row no stimulus"
    if test and row.type is None:
        return "type: every row of a test block needs a trial type"
    return None


def _check_overlaps(block: Block, colors: Sequence[str]) -> None:
    """Rows with the very same stimuli are a mixture. Rows that share only some are a slip."""
    shown: list[list[set[Any]]] = [
        [set(row.pairs(colors)), *(set(row.levels_of(cue)) for cue in LOOKS)]
        for row in block.stimuli
    ]
    for later, parts in enumerate(shown):
        for earlier, others in enumerate(shown[:later]):
            if parts != others and all(a & b for a, b in zip(parts, others, strict=True)):
                word, ink = min(parts[0] & others[0])
                raise ValueError(
                    f'block "{block.name}": rows {earlier + 1} and {later + 1} both have '
                    f"{word.upper()} in {ink}. Two rows must share all of their stimuli or none"
                )
