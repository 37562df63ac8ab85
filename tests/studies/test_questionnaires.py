import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.errors import InputError
from lvoc_app.studies.questionnaires import Questionnaire, differ_only_in_wording
from lvoc_app.studies.spec import StudySpec

CALM = {"name": "calm", "text": "I am calm."}
TENSE = {"name": "tense", "text": "I am tense.", "reverse": True}
RESTED = {"name": "rested", "text": "I am rested.", "options": list("abcd"), "first": 0}
RIGHT = {"name": "sum", "kind": "choice", "text": "1 + 1?", "options": ["3", "2"], "correct": 2}
SLEEP = {"name": "sleep", "kind": "number", "text": "Hours?", "minimum": 0, "maximum": 24}
CUPS = {"name": "cups", "kind": "number", "text": "Cups?", "whole": True}
NOTE = {"name": "note", "kind": "text", "text": "More?", "longest": 5, "optional": True}
MOOD = {
    "name": "mood",
    "rating_options": list("vwxyz"),
    "items": [CALM, TENSE, RESTED, RIGHT, SLEEP, CUPS, NOTE],
    "scales": [
        {"name": "ease", "items": ["calm", "tense"]},
        {"name": "total", "items": ["calm", "tense", "sum"], "score": "sum", "most_skipped": 1},
    ],
}


def mood(**changes):
    return Questionnaire.parse(MOOD | changes)


@pytest.mark.parametrize(
    ("answers", "ease", "total"),
    [
        ({"calm": 4, "tense": 1, "sum": "2"}, 4.5, 10),
        ({"calm": 4, "tense": 4, "sum": "1"}, 3, 6),
        ({"calm": 4, "tense": 4}, 3, 9),
        ({"calm": 5, "sum": "2"}, None, 9),
        ({"calm": 5}, None, None),
    ],
)
def test_scores_reverse_items_and_make_up_for_skipped_ones(answers, ease, total):
    assert mood().scores(mood().checked(answers)) == {"ease": ease, "total": total}


@given(st.integers(-5, 5), st.integers(2, 11), st.data())
def test_reversing_mirrors_a_scale_of_any_range(first, size, data):
    item = TENSE | {"first": first, "options": ["label"] * size}
    asked = mood(items=[item], scales=[{"name": "ease", "items": ["tense"]}])
    points = list(range(first, first + size))
    at = data.draw(st.integers(0, size - 1))
    assert asked.scores({"tense": points[at]}) == {"ease": points[::-1][at]}


def test_zero_is_an_answer_and_a_blank_is_not():
    sent = {"rested": 0, "sleep": 0, "cups": 2.0, "note": " ", "calm": None}
    assert mood().checked(sent) == {"rested": 0, "sleep": 0, "cups": 2}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("calm", value) for value in (0, 6, True, "1", 1.5, [1])],
        *[("sleep", value) for value in (-1, 24.5, "8", True, float("nan"), 10**400)],
        *[("cups", 1.5), ("cups", float("inf")), ("sum", 2), ("sum", "3")],
        *[("note", "too long"), ("note", 5), ("unknown", 1)],
    ],
)
def test_an_answer_that_does_not_fit_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name}: "):
        mood().checked({name: value})


def test_a_required_questionnaire_needs_all_but_its_optional_items():
    with pytest.raises(InputError, match=r"^calm: it needs an answer$"):
        mood(required=True, items=[CALM, NOTE], scales=[]).checked({})


def test_the_columns_describe_the_cells_and_mark_free_text():
    columns = {column.name: column for column in mood().columns()}
    cells = mood().cells({"calm": 4, "tense": 1})
    assert list(columns) == list(cells)
    assert (cells["mood__tense"], cells["mood__ease"], cells["mood__note"]) == (1, 4.5, None)
    assert [name for name, column in columns.items() if column.free_text] == ["mood__note"]
    assert "0 = a; 1 = b" in columns["mood__rested"].description
    assert "calm, tense (reversed)" in columns["mood__ease"].description


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rating_options": []}, "calm is a rating, so it needs at least two options"),
        ({"items": [CALM, CALM]}, "the name calm appears twice"),
        ({"items": [NOTE | {"reverse": True}]}, "note is a text, which has no setting reverse"),
        ({"items": [RIGHT | {"codes": ["a"]}]}, "2 options but 1 codes"),
        ({"items": [RIGHT | {"correct": 3}]}, "must be one of its codes: 1, 2"),
        ({"items": [CUPS | {"minimum": 1.2, "maximum": 1.8}]}, "no answer to cups fits"),
        ({"scales": [{"name": "calm", "items": ["tense"]}]}, "the name calm appears twice"),
        ({"scales": [{"name": "a", "items": ["clam"]}]}, "names clam, but there is no such item"),
        ({"scales": [{"name": "a", "items": ["note"]}]}, "a cannot score note"),
        ({"scales": [{"name": "a", "items": ["calm"], "most_skipped": 1}]}, "lower most_skipped"),
        ({"name": "quiz"}, "use another name"),
        ({"preset": "other"}, "choose from strategy"),
    ],
)
def test_a_mistake_in_a_questionnaire_is_named(changes, message):
    with pytest.raises(InputError, match=f"questionnaires.*{message}"):
        StudySpec.parse({"questionnaires": [MOOD | changes]})


def test_questionnaires_leave_the_fingerprint_alone():
    assert StudySpec.parse({"questionnaires": [MOOD]}).fingerprint == StudySpec().fingerprint


@pytest.mark.parametrize(
    ("changes", "same"),
    [
        ({"title": "Mood", "rating_options": list("Vwxyz")}, True),
        ({"items": [CALM | {"text": "I feel calm."}, *MOOD["items"][1:]]}, True),
        ({"rating_options": list("zyxwv")}, False),
        ({"rating_options": list("wxyzq")}, False),
        ({"rating_options": list("vwxy")}, False),
        (
            {
                "items": [
                    CALM | {"text": TENSE["text"]},
                    TENSE | {"text": CALM["text"]},
                    *MOOD["items"][2:],
                ]
            },
            False,
        ),
        ({"scales": []}, False),
        ({"when": "before"}, False),
    ],
)
def test_rewording_is_told_from_a_change_of_meaning(changes, same):
    assert differ_only_in_wording((mood(),), (mood(**changes),)) == same
