import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lvoc.errors import InputError
from lvoc_app.studies.form import (
    mistakes_by_box,
    parse_typed,
    typed_values,
    with_posted,
    with_rows_edited,
)
from lvoc_app.studies.spec import StudySpec

PAPER = typed_values(StudySpec())


def test_tick_boxes_are_cleared_by_their_hidden_field_and_kept_if_not_sent():
    posted = {"screening.quiz": [""], "blind": ["", "yes"], "design.phases": ["", "transfer"]}
    spec = parse_typed(with_posted(PAPER, posted))
    assert (spec.screening.quiz, spec.screening.phones, spec.blind) == (False, True, True)
    assert spec.design.phases == ("transfer",)


def test_a_mistake_in_a_list_goes_to_its_box():
    typed = PAPER | {"design.groups": "x, 20, -1"}
    with pytest.raises(InputError) as refused:
        parse_typed(typed)
    ((name, reason),) = mistakes_by_box(str(refused.value), typed).items()
    assert name == "design.groups" and "item 1: " in reason and "item 3: " in reason


ODD = ["", " ", "nan", "1e999999", "-0", "http://[", "{", "9" * 5000, "8", "yes", "\0", "5%"]
WHOLE = StudySpec.parse({"questionnaires": [{"preset": "strategy"}]})


def outcome(name, text):
    """Type into one box. It is refused in a place that the form can show, or can be stored."""
    typed = with_posted(typed_values(WHOLE), {name: [text]})
    try:
        spec = parse_typed(typed, WHOLE)
    except InputError as error:
        places = mistakes_by_box(str(error), typed)
        assert all(any(box.startswith(place) for box in typed) for place in places), places
        return "refused"
    assert StudySpec.model_validate_json(spec.model_dump_json()) == spec
    return "stored"


@given(st.sampled_from(list(typed_values(WHOLE))), st.text())
def test_whatever_is_typed_is_refused_by_name_or_can_be_stored(name, text):
    outcome(name, text)


@pytest.mark.parametrize(
    "name",
    [
        "title",
        "design.training_trials",
        "plan.alpha",
        "payment.bonus_cap",
        "recruiting.full_url",
        "texts.next",
        "questionnaires.0.items.4.first",
    ],
)
def test_odd_typing_reaches_both_outcomes(name):
    assert {outcome(name, text) for text in ODD} == {"refused", "stored"}


@given(st.text(" a\t\r\n\0\xa0", max_size=6))
@example(" \r\n")
def test_an_untouched_form_changes_nothing(padding):
    colors = [vars(each) | {"word": f"{padding}{each.word} "} for each in WHOLE.design.colors]
    design = {"font": " Noto Sans ", "colors": colors}
    spec = WHOLE.changed(title=f"Mine{padding}", design=design)
    shown = with_posted(typed_values(spec), {})
    sent = {name: [text.replace("\n", "\r\n")] for name, text in shown.items()}
    assert parse_typed(with_posted(typed_values(spec), sent), spec) == spec


def test_values_are_read_as_people_type_them():
    typed = PAPER | {
        "name": " mine ",
        "design.groups": "0%, 25 %",
        "plan.max_timeout_rate": "7%",
        "plan.target_size": "None",
        "payment.currency": "gbp",
        "payment.bonus_per_point": "None",
    }
    spec = parse_typed(typed)
    assert (spec.name, spec.design.groups) == ("mine", (0, 25))
    assert (spec.plan.max_timeout_rate, spec.plan.target_size) == (0.07, None)
    assert (spec.payment.currency, spec.payment.bonus_per_point) == ("GBP", "none")


@pytest.mark.parametrize(
    ("verb", "row", "order"),
    [
        ("remove", 1, [0, 2, 3]),
        ("up", 2, [0, 2, 1, 3]),
        ("up", 0, [0, 1, 2, 3]),
        ("copy", 1, [0, 1, 1, 2]),
        ("remove", 99, [0, 1, 2, 3]),
    ],
)
def test_a_row_moves_with_all_its_boxes(verb, row, order):
    items, typed = "questionnaires.0.items", typed_values(WHOLE)
    edited = with_rows_edited(typed, verb, f"{items}.{row}")
    for key in ("name", "kind", "options"):
        expected = [typed[f"{items}.{at}.{key}"] for at in order]
        assert [edited[f"{items}.{at}.{key}"] for at in range(len(order))] == expected


def test_boxes_that_an_items_kind_hides_are_ignored():
    typed = typed_values(WHOLE) | {"questionnaires.0.items.1.kind": "text"}
    assert parse_typed(typed).questionnaires[0].items[1].options == ()
