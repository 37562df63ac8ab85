import pytest

from tests.admin.browsing import STUDY, arrive, box, fall_silent, prolific_spec, text_of

PAYMENTS = f"{STUDY}/payments"


@pytest.fixture
def spec():
    return prolific_spec()


@pytest.fixture
def in_no_time():
    """Here the server's clock counts, so players who send whole blocks at once are scripts."""


@pytest.mark.on_both_databases
def test_a_script_is_on_no_list_until_the_researcher_decides(admin, http, database):
    finisher, failed, silent = (arrive(http, name) for name in ("finisher", "failed", "silent"))
    finisher.play(), failed.play(lambda trial: "red"), silent.play(blocks=4)
    fall_silent(database, silent)
    page = admin.text(PAYMENTS)
    assert page.count("Faster than the clock allows") == 3 and "to approve" not in page
    for purpose in ("bonus", "partial_fee"):
        assert "Nothing is due, so" in text_of(admin.post(f"{PAYMENTS}/{purpose}", {"number": 1}))
    assert "3 payments" in admin.text(f"{STUDY}/privacy")

    admin.post(f"{PAYMENTS}/withhold", {"run": [finisher.participant, failed.participant]})
    admin.post(f"{PAYMENTS}/pay", {"run": silent.participant})
    assert box(admin.post(f"{PAYMENTS}/partial_fee", {"number": 1}), "lines") == "silent,5.00"
    assert "Nothing is due, so" in text_of(admin.post(f"{PAYMENTS}/bonus", {"number": 2}))
    assert "Waiting for your decision" not in admin.text(PAYMENTS)
    assert admin.text(f"{STUDY}/log").count("Withheld a payment") == 2

    assert (
        box(admin.post(f"{PAYMENTS}/pay", {"run": finisher.participant}), "finishers") == "finisher"
    )
    assert box(admin.post(f"{PAYMENTS}/bonus", {"number": 2}), "lines") == "finisher,1.50"
