"""The quiz on the instructions and the demographics form, in a study's own words."""

from lvoc_app.studies.placeholders import filled
from lvoc_app.studies.questionnaires import Item, Questionnaire
from lvoc_app.studies.texts import Texts


def quiz_of(texts: Texts, deadline: str) -> Questionnaire:
    """`deadline` is in seconds, written as the study's language writes numbers."""
    tasks = {
        "ink": texts.quiz_tasks_ink,
        "word": texts.quiz_tasks_word,
        "either": texts.quiz_tasks_either,
    }
    meanings = {"earned": texts.quiz_earned, "missed": texts.quiz_missed}
    limited = filled(texts.quiz_seconds, lambda _: deadline)
    limits = {"none": texts.quiz_unlimited, "limited": limited}
    items = (
        _choice("tasks", texts.quiz_tasks, tasks, "either"),
        _choice("plain", texts.quiz_feedback, meanings, "missed"),
        _choice("bold", texts.quiz_feedback, meanings, "earned"),
        _choice("deadline", texts.quiz_deadline, limits, "limited"),
    )
    return Questionnaire(
        name="quiz", title=texts.quiz_title, when="before", required=True, items=items
    )


def demographics_of(texts: Texts) -> Questionnaire:
    def choice(name: str, *codes: str) -> Item:
        labels = {code: getattr(texts, f"{name}_{code}") for code in codes}
        return _choice(name, getattr(texts, name), labels)

    items = (
        Item(name="age", kind="number", text=texts.age, minimum=0, maximum=120, whole=True),
        choice("gender", "female", "male", "nonbinary", "other"),
        choice("handedness", "left", "right", "both"),
        Item(name="first_language", kind="text", text=texts.first_language, longest=200),
    )
    return Questionnaire(
        name="demographics",
        title=texts.demographics_title,
        introduction=texts.demographics,
        items=items,
    )


def _choice(name: str, text: str, labels: dict[str, str], correct: str | None = None) -> Item:
    options, codes = tuple(labels.values()), tuple(labels)
    return Item(name=name, kind="choice", text=text, options=options, codes=codes, correct=correct)
