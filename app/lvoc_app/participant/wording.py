"""A study's texts as safe HTML, and whatever else the screens' templates need."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from lvoc.task.design import Design
from lvoc_app.participant.inks import is_light
from lvoc_app.runs.blocks import parts_of
from lvoc_app.studies.placeholders import filled
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.texts import Texts

_USUAL_RT_MS = 900
_READING_AND_BREAKS_MINUTES = 5
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_KEY_LABELS = {
    "Semicolon": ";",
    "Quote": "'",
    "Comma": ",",
    "Period": ".",
    "Slash": "/",
    "BracketLeft": "[",
    "BracketRight": "]",
}


class Wording:
    """Call with a text's name. What only the run knows becomes a slot for the page to fill."""

    def __init__(self, spec: StudySpec, examples: Mapping[str, object] | None = None) -> None:
        self.texts, self.known, self.examples = spec.texts, _known_values(spec), examples or {}

    def __call__(self, name: str, **values: object) -> Markup:
        text, known = getattr(self.texts, name), self.known | values
        if Texts.is_markdown(name):
            return _rendered(filled(text, lambda slot: str(known[slot])))

        def value_of(slot: str) -> str:
            if slot in known:
                return escape(known[slot])
            return Markup('<span data-fill="{}">{}</span>').format(
                slot, self.examples.get(slot, "")
            )

        return Markup(filled(str(escape(text)), value_of))


def screen_context(spec: StudySpec, examples: Mapping[str, object] | None = None) -> dict[str, Any]:
    design, light = spec.design, is_light(spec.design.background)
    return {
        "spec": spec,
        "t": Wording(spec, examples),
        "parts": parts_of(design),
        "key_labels": {code: _KEY_LABELS.get(code, code[-1]) for code in design.keys},
        "pays_bonus": isinstance(spec.payment.bonus_per_point, Decimal),
        "theme": "light" if light else "dark",
        # Grey, because white may be an ink.
        "foreground": "#3a3f47" if light else "#c3c8d0",
    }


def _known_values(spec: StudySpec) -> dict[str, object]:
    design, payment = spec.design, spec.payment
    values: dict[str, object] = {
        "deadline": f"{design.deadline_ms / 1000:g}",
        "minutes": _minutes(design),
        "trials": design.rewarded_trials,
    }
    for name, amount, times in (
        ("rate", payment.bonus_per_point, 100),
        ("cap", payment.bonus_cap, 1),
    ):
        if isinstance(amount, Decimal):
            whole, _, cents = f"{amount * times:f}".partition(".")
            values[name] = f"{whole}.{cents.rstrip('0').ljust(2, '0')} {payment.currency}"
    return values


def _minutes(design: Design) -> int:
    """A run's usual length, rounded up to five minutes."""
    total_ms = design.rewarded_trials * (_USUAL_RT_MS + design.feedback_ms + design.blank_ms)
    if "training" in design.phases:
        trial_ms = _USUAL_RT_MS + design.training_correct_ms + design.blank_ms
        total_ms += design.training_trials * trial_ms
    return 5 * math.ceil((total_ms / 60_000 + _READING_AND_BREAKS_MINUTES) / 5)


@lru_cache(maxsize=64)
def _rendered(markdown: str) -> Markup:
    tokens = _MARKDOWN.parse(markdown)
    _fit_to_the_page(tokens)
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _fit_to_the_page(tokens: Sequence[Token]) -> None:
    for token in tokens:
        if token.type == "link_open":  # following a link must not leave the run
            token.attrs.update(target="_blank", rel="noopener noreferrer")
        if token.tag == "h1":  # the screen has its own
            token.tag = "h2"
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy blocks
        _fit_to_the_page(token.children or ())
