"""The screening question, the quiz and the demographics form, in a study's own words."""

from lvoc_app.studies.questionnaires import Item, Questionnaire
from lvoc_app.studies.texts import Texts


def vision_question_of(texts: Texts) -> Questionnaire:
    answers = {"no": texts.vision_no, "yes": texts.vision_yes}
    item = _choice("color_blind", texts.vision_question, answers)
    return Questionnaire(name="vision", when="before", required=True, items=(item,))


def quiz_of(texts: Texts) -> Questionnaire:
    """Its texts still hold their placeholders."""
    tasks = {
        "ink": texts.quiz_tasks_ink,
        "word": texts.quiz_tasks_word,
        "either": texts.quiz_tasks_either,
    }
    meanings = {"earned": texts.quiz_earned, "missed": texts.quiz_missed}
    limits = {"none": texts.quiz_unlimited, "limited": texts.quiz_seconds}
    items = (
        _choice("tasks", texts.quiz_tasks, tasks, "either"),
        _choice("plain", texts.quiz_feedback, meanings, "missed"),
        _choice("bold", texts.quiz_feedback, meanings, "earned"),
        _choice("deadline", texts.quiz_deadline, limits, "limited"),
    )
    return Questionnaire(name="quiz", when="before", required=True, items=items)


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
    return Questionnaire(name="demographics", items=items)


def _choice(name: str, text: str, labels: dict[str, str], correct: str | None = None) -> Item:
    options, codes = tuple(labels.values()), tuple(labels)
    return Item(name=name, kind="choice", text=text, options=options, codes=codes, correct=correct)
