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
from lvoc.task.schedule import kinds
from lvoc_app.participant.inks import is_light
from lvoc_app.runs.blocks import parts_of
from lvoc_app.studies.placeholders import filled
from lvoc_app.studies.spec import StudySpec
from lvoc_app.studies.standard_questions import demographics_of, quiz_of, vision_question_of
from lvoc_app.studies.texts import Texts

_USUAL_RT_MS = 900
_USUAL_ANSWER_MS = 10_000
_READING_AND_BREAKS_MINUTES = 5
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_STYLE = {"background", "font", "font_px", "colors"}  # all that a picture needs of a design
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

    def __call__(self, name: str, **values: Decimal | float) -> Markup:
        text = getattr(self.texts, name)
        return self._filled(markdown(text) if Texts.is_markdown(name) else escape(text), values)

    def plain(self, text: str) -> Markup:
        """One of the study's plain texts that comes by another way than its name."""
        return self._filled(escape(text), {})

    def _filled(self, html: str, values: Mapping[str, Decimal | float]) -> Markup:
        known = self.known | {name: number(value) for name, value in values.items()}

        def value_of(slot: str) -> str:
            example = self.examples.get(slot, "")
            return known.get(slot) or Markup('<span data-fill="{}">{}</span>').format(slot, example)

        return Markup(filled(str(html), value_of))


def number(value: Decimal | float, currency: str | None = None) -> Markup:
    """A number or an amount, for the browser to write as the study's language does."""
    digits = f"{Decimal(str(value)).normalize():f}"
    # Without quotation marks, which would end a Markdown link's title.
    if currency:
        return Markup("<data value={0} data-currency={1}>{0} {1}</data>").format(digits, currency)
    return Markup("<data value={0}>{0}</data>").format(digits)


def screen_context(spec: StudySpec, examples: Mapping[str, object] | None = None) -> dict[str, Any]:
    design, light = spec.design, is_light(spec.design.background)
    return {
        "spec": spec,
        "t": Wording(spec, examples),
        "markdown": markdown,
        "escape": escape,
        "vision": vision_question_of(spec.texts),
        "quiz": quiz_of(spec.texts),
        "demographics": demographics_of(spec.texts),
        "parts": parts_of(design),
        "sample_stake": _sample_stake(design),
        "style": design.model_dump(include=_STYLE) | {"cues": dict(design.cues)},
        "key_labels": {code: _KEY_LABELS.get(code, code[-1]) for code in design.keys},
        "pays_bonus": spec.payment.pays_bonus,
        "theme": "light" if light else "dark",
        # Grey, because white may be an ink.
        "foreground": "#3a3f47" if light else "#c3c8d0",
    }


def _sample_stake(design: Design) -> int:
    """One that the first block offers. The page comes before the group, so it is the first's."""
    return next(kind.stake for kind in kinds(design, design.groups[0]) if kind.trials)


def _known_values(spec: StudySpec) -> dict[str, Markup]:
    design, payment = spec.design, spec.payment
    values = {
        "deadline": number(design.deadline_ms / 1000),
        "minutes": number(_minutes(spec)),
        "trials": number(design.rewarded_trials),
    }
    if isinstance(payment.bonus_per_point, Decimal):
        values["rate"] = number(100 * payment.bonus_per_point, payment.currency)
    if payment.bonus_cap is not None:
        values["cap"] = number(payment.bonus_cap, payment.currency)
    return values


def _minutes(spec: StudySpec) -> int:
    """A run's usual length, rounded up to five minutes."""
    design = spec.design
    blank_ms = design.blank_ms + design.blank_jitter_ms / 2
    total_ms = design.rewarded_trials * (_USUAL_RT_MS + design.feedback_ms + blank_ms)
    total_ms += _USUAL_ANSWER_MS * sum(len(each.items) for each in spec.questionnaires)
    if design.has_training:
        trial_ms = _USUAL_RT_MS + design.training_correct_ms + design.blank_ms
        total_ms += design.training_trials * trial_ms
    return 5 * math.ceil((total_ms / 60_000 + _READING_AND_BREAKS_MINUTES) / 5)


@lru_cache(maxsize=64)
def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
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
