"""The key to a study's terms and trial types, with example stimuli, for any page to show."""

from functools import lru_cache

from markupsafe import Markup

from lvoc.task.design import PAPER, Design
from lvoc.task.drawing import stimulus_svg
from lvoc.task.plan import POOLED_TYPES
from lvoc.task.schedule import Kind, kinds

_PAYS = {"cn": "naming the ink pays", "wr": "reading the word pays"}
# What the paper's trial types mean, in terms of the two features that carry the rule.
_MEANINGS = {
    "both": "The {0} and the {1} have each paid for naming the ink before, but when they come "
    "together,",
    "neither": "The {0} and the {1} have each paid for reading before, and here",
    "either": "Just one of the {0} and the {1} has paid for naming the ink before, and here",
    "wr_control": "A baseline whose {0} and {1} never decided what pays. Here",
    "cn_control": "A baseline whose {0} and {1} never decided what pays. Here",
}
_ENTRY = Markup("<dt>{}</dt><dd>{}{}</dd>")


@lru_cache(maxsize=16)
def key_html(design: Design) -> Markup:
    """A `<dl class="key">`. It has no style attributes, which a security policy may forbid."""
    by_type = _kinds_by_type(design)
    entries = [_ENTRY.format(term, "", text) for term, text in _terms(design, set(by_type))]
    entries[2:2] = [
        _ENTRY.format(
            name.upper().replace("_", " "), _examples(own, design), _meaning(name, own, design)
        )
        for name, own in by_type.items()
    ]
    return Markup('<dl class="key">{}</dl>').format(Markup().join(entries))


def type_meanings(design: Design) -> dict[str, str]:
    """A sentence on each trial type of the test blocks."""
    return {name: _meaning(name, own, design) for name, own in _kinds_by_type(design).items()}


def _kinds_by_type(design: Design) -> dict[str, list[Kind]]:
    tested = (POOLED_TYPES.get(name, name) for name in design.tested_types)
    by_type: dict[str, list[Kind]] = {name: [] for name in tested}
    for kind in (kind for group in design.groups for kind in kinds(design, group)):
        if kind.type and kind.trials and kind.phase in design.test_phases:
            by_type[POOLED_TYPES.get(kind.type, kind.type)].append(kind)
    return by_type


def _terms(design: Design, types: set[str]) -> list[tuple[str, str]]:
    own_tests = design.test_phases != PAPER.test_phases
    tested = "test blocks" if own_tests else "transfer phase, which tests what was learned before"
    terms = [
        (
            "The task",
            "A colour word appears in an ink of another colour. The participant may name the ink "
            "(colour naming, or CN), which takes effort, or read the word (WR), which is "
            "automatic. Only one of the two earns points, and people must find out which.",
        ),
        (
            "Error",
            "Choosing the task that does not pay; the paper says a goal-inconsistent response. "
            f"The analyses count them in the {tested}.",
        ),
    ]
    if {"both", "wr_control"} <= types:
        maltransfer = (
            "Carrying a lesson over to where it does harm. Here it means naming the ink on BOTH "
            "trials more often than on WR CONTROL trials, although reading pays on either."
        )
        terms.append(("Maltransfer", maltransfer))
    if len(design.levels) > 1:
        levels = ", ".join(map(design.level_label, design.levels))
        between = "a person's blocks" if design.varies_within else "the groups"
        what = "The share of transfer trials that are EITHER trials. " * (
            design.factor == PAPER.factor
        )
        terms.append(
            (
                design.factor[0].upper() + design.factor[1:],
                f"{what}The study varies this between {between}: {levels}.",
            )
        )
    return terms


def _meaning(name: str, own: list[Kind], design: Design) -> str:
    tasks = {kind.pays for kind in own}
    pays = _PAYS[own[0].pays] if len(tasks) == 1 else "the task that pays varies"
    features = [cue.name for cue in design.cues] if len(design.cues) == 2 else ["ink", "word"]
    learned_first = len(design.rewarded_phases) > len(design.test_phases)
    if name in _MEANINGS and learned_first and len(design.cues) != 1:
        return f"{_MEANINGS[name].format(*features)} {pays}."
    return f"On these trials, {pays}."


def _examples(own: list[Kind], design: Design) -> Markup:
    """From the two ends of the type's stimuli, so that the examples differ as much as they can."""
    ends = [(own[0], 0), (own[-1], -1)]
    shown = {(*kind.pairs[at], tuple(kind.looks[at].items())): None for kind, at in ends}
    pictures = (stimulus_svg(design, word, ink, dict(look)) for word, ink, look in shown)
    return Markup("{} ").format(Markup(" ").join(pictures))
