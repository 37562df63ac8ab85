from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.errors import InputError
from lvoc_app.studies.form import mistakes_by_box, parse_typed, typed_values, with_posted
from lvoc_app.studies.spec import StudySpec

PAPER = typed_values(StudySpec())


def test_tick_boxes_are_cleared_by_their_hidden_field_and_kept_if_not_sent():
    posted = {"screening.quiz": [""], "blind": ["", "yes"], "design.phases": ["", "transfer"]}
    spec = parse_typed(with_posted(PAPER, posted))
    assert (spec.screening.quiz, spec.screening.phones, spec.blind) == (False, True, True)
    assert spec.design.phases == ("transfer",)


def test_a_mistake_in_a_list_goes_to_its_box():
    typed = PAPER | {"design.groups": "x, 20, 60"}
    with pytest.raises(InputError) as refused:
        parse_typed(typed)
    ((name, reason),) = mistakes_by_box(str(refused.value), typed).items()
    assert name == "design.groups" and "item 1: " in reason and "item 3: " in reason


@given(st.text() | st.sampled_from(["", "nan", "1e999999", "-0", "http://[", "{", "9" * 5000]))
def test_whatever_is_typed_is_refused_by_name_or_can_be_stored(text):
    for section in ("design", "plan", "payment", "recruiting", "texts"):
        typed = PAPER | {name: text for name in PAPER if name.startswith(section)}
        with suppress(InputError):
            spec = parse_typed(typed)
            assert StudySpec.model_validate_json(spec.model_dump_json()) == spec
