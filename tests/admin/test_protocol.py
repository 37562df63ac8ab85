import pytest

from tests.admin.browsing import STUDY
from tests.serving import study_spec

SONA = {"recruiter": "sona", "finished_url": "https://sona.test/?credit_token=SECRET&code={id}"}


@pytest.mark.parametrize(
    "spec", [study_spec({}, recruiting=SONA, texts={"debrief": "Now you know"})]
)
def test_the_protocol_has_the_papers_table_the_fingerprint_and_the_screens(admin, spec):
    page = admin.text(f"{STUDY}/protocol")
    assert spec.fingerprint in page and "SECRET" not in page
    assert "BOTH. 40 trials, worth 10 points each. RED YELLOW YELLOW NEITHER." in page
    assert (
        "EITHER (either_word). 0 / 20 / 50 trials" in page
        and "CN CONTROL. 100 / 60 / 0 trials" in page
    )
    assert spec.texts.consent_agree in page and "Now you know" in page


@pytest.mark.parametrize("spec", [study_spec({"phases": ["transfer"], "groups": [0]})])
def test_the_protocol_follows_the_design(admin):
    page = admin.text(f"{STUDY}/protocol")
    assert "Blocks Transfer (200 trials) Stopping" in page
    assert "either_color" not in page


CONTRAST = {
    "name": "mine",
    "trials": {"trial_type": "both"},
    "against": {"stake": 5, "phase": "mapping_word"},
}


@pytest.mark.parametrize(
    "spec", [study_spec(plan={"contrasts": [CONTRAST]}, questionnaires=[{"preset": "strategy"}])]
)
def test_the_protocol_has_the_planned_tests_and_how_questionnaires_are_scored(admin):
    page = admin.text(f"{STUDY}/protocol")
    assert "Planned test: mine" in page and 'trials trial_type = ["both"]' in page
    assert "strategy__awareness The mean of the items knew, surprised (reversed), explain" in page
