import pytest

from lvoc_app.database.tables import runs, trials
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


def test_a_script_that_ended_under_the_first_release_is_held_too(admin, http, database):
    finisher = arrive(http, "finisher")
    finisher.play()
    with database.writing() as connection:
        connection.execute(runs.update().values(flags={}))
    assert "Waiting for your decision" in admin.text(PAYMENTS)
    assert "more than the server's clock allows" in admin.text(finisher.page)


@pytest.mark.on_both_databases
def test_a_program_that_keeps_time_and_falls_silent_is_held(admin, http, database, monkeypatch):
    monkeypatch.setattr("lvoc_app.runs.flags.CLOCK_TOLERANCE", 1)
    players = [arrive(http, name) for name in ("scripted", "driven", "person")]
    players[0].play(blocks=2)
    with database.writing() as connection:
        connection.execute(trials.update().values(trusted=False))
    players[1].call("PATCH", "/run", {"environment": {"webdriver": True}})
    for player in players:
        player.play(blocks=2)
        fall_silent(database, player)
    lines = box(admin.post(f"{PAYMENTS}/partial_fee", {"number": 1}), "lines")
    assert [line.partition(",")[0] for line in lines.split()] == ["person"]
