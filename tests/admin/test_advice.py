import re

import pytest

from lvoc.task.examples import example_design
from lvoc_app.admin.advice import advice_on
from lvoc_app.studies.spec import StudySpec
from tests.admin.browsing import STUDY, arrive
from tests.serving import study_spec

READY = {
    "plan": {"target_size": 9},
    "recruiting": {"recruiter": "prolific"},
    "payment": {"fee": 6, "bonus_per_point": "none", "screen_out_fee": "0.14"},
    "texts": {"consent": "Our own form."},
    "questionnaires": [{"preset": "strategy"}],
}


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({}, []),
        ({"payment": READY["payment"] | {"screen_out_fee": "0.10"}}, ["payment.screen_out_fee"]),
        ({"texts": READY["texts"] | {"language": "de"}}, ["questionnaires.0", "texts.next"]),
        ({"design": example_design("within")}, ["plan.target_size"]),
        ({"plan": {"target_size": 9, "predictors": ["strategy__awareness"]}}, []),
        ({"plan": {"target_size": 9, "predictors": ["awareness"]}}, ["plan.predictors"]),
        ({"plan": {"target_size": 9, "models": ["lvoc", "Keys"]}}, ["plan.models"]),
    ],
)
def test_advice_names_the_setting_to_look_at(changes, settings):
    assert [name for name, _ in advice_on(StudySpec.parse(READY | changes))] == settings


def test_a_model_that_the_server_was_given_needs_no_advice():
    assert not advice_on(
        StudySpec.parse(READY | {"plan": {"target_size": 9, "models": ["A"]}}), ["A"]
    )


@pytest.mark.parametrize("spec", [study_spec(texts={"language": "de", "next": "Weiter"})])
def test_the_researcher_is_shown_which_texts_are_untranslated(admin, http, spec):
    arrive(http)
    listed = admin.text(STUDY).partition("still in English: ")[2].partition(".")[0].split(", ")
    assert "full_screen" in listed and "next" not in listed
    marked = re.findall(r"(\w+) Still in English", admin.text(f"{STUDY}/settings"))
    assert marked == list(spec.texts.untranslated()) and "too_slow" in marked
