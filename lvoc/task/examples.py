"""Designs to start from: the paper's, and follow-up studies that its Discussion proposes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lvoc.errors import InputError
from lvoc.task.blocks import Block, Stimuli
from lvoc.task.design import PAPER, Design


class Example(NamedTuple):
    title: str
    about: str
    design: Design


def example_design(name: str) -> Design:
    """The design of an example: paper, stakes, probabilistic, within or cued."""
    if name not in EXAMPLES:
        raise InputError(f"there is no example {name!r}; choose from {', '.join(EXAMPLES)}")
    return EXAMPLES[name].design


def _stakes() -> Design:
    *mapping, transfer = PAPER.changed(groups=(20,)).played_blocks
    stakes, either = (5, 10, 20), ("either_color", "either_word")
    rows = [row.changed(stake=stakes) if row.type in either else row for row in transfer.stimuli]
    return Design(
        groups=stakes,
        factor="EITHER stake",
        factor_unit="points",
        blocks=[*mapping, transfer.changed(stimuli=rows)],
    )


def _probabilistic() -> Design:
    return Design(blocks=[block.changed(chance=0.8) for block in PAPER.played_blocks])


def _within() -> Design:
    mapping = PAPER.played_blocks[:-1]
    tests = [
        PAPER.changed(groups=(level,), transfer_trials=100)
        .block("transfer")
        .changed(name=f"transfer_{level}", level=level, breaks=0)
        for level in PAPER.groups
    ]
    # Rotations come first, so that every three people have each level in each place.
    orders = [ring[k:] + ring[:k] for ring in (tests, tests[::-1]) for k in range(len(tests))]
    return Design(
        groups=(0,),
        blocks=[*mapping, *tests],
        orders=[[block.name for block in (*mapping, *order)] for order in orders],
    )


def _cued() -> Design:
    """Frames stand in for the paper's inks, and fonts for its words."""
    control_frames, control_fonts = ("none", "underline"), ("plain", "spaced")

    def row(kind: str | None, frame: Any, font: Any, pays: str, trials: Any) -> Stimuli:
        return Stimuli(type=kind, frame=frame, font=font, pays=pays, trials=trials)

    def mapping(name: str, frames: Sequence[Any], fonts: Sequence[Any]) -> Block:
        rows = zip(frames, fonts, ("cn", "wr"), strict=True)
        return Block(name=name, stake=5, stimuli=[row(None, *each, 80) for each in rows])

    transfer = [
        row("both", "box", "italic", "wr", 32),
        row("neither", "oval", "outline", "wr", 16),
        row("either_color", "box", "outline", "cn", (0, 16, 40)),
        row("either_word", "oval", "italic", "cn", (0, 16, 40)),
        row("wr_control", "none", "plain", "wr", 32),
        row("cn_control", "underline", "spaced", "cn", (80, 48, 0)),
    ]
    return Design(
        blocks=[
            mapping("mapping_frame", ("box", "oval"), [control_fonts] * 2),
            mapping("mapping_font", [control_frames] * 2, ("italic", "outline")),
            Block(name="transfer", test=True, breaks=1, stimuli=transfer),
        ],
    )


EXAMPLES = {
    "paper": Example(
        "The paper's experiment",
        "The experiment of Bustamante et al. (2021). People learn which inks and which words pay "
        "for naming the colour, and then meet stimuli that combine the two.",
        PAPER,
    ),
    "stakes": Example(
        "Varied stakes",
        "Everyone gets 20% EITHER trials, but these pay 5, 10 or 20 points, depending on the "
        "group. It asks whether larger rewards for colour naming spread further to BOTH trials.",
        _stakes(),
    ),
    "probabilistic": Example(
        "Probabilistic reward",
        "The paper's experiment, except that the right answer pays on only 80% of trials. One "
        "unpaid trial then no longer proves that the other task pays.",
        _probabilistic(),
    ),
    "within": Example(
        "EITHER frequency within a person",
        "Everyone plays three transfer blocks, with 0%, 20% and 50% EITHER trials. Participants "
        "take the six possible orders in turn, so recruit a multiple of six.",
        _within(),
    ),
    "cued": Example(
        "The rule on frame and font",
        "The paper's logic, but the frame around the word and its font decide which task pays. "
        "Every ink and word is equally common in every trial type, so the report can tell "
        "maltransfer from learning which keys pay. In either_color trials the frame calls for "
        "colour naming, and in either_word trials the font does.",
        _cued(),
    ),
}
