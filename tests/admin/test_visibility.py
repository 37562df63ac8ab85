import pytest

from tests.admin.browsing import STUDY, arrive, box, name_the_ink, prolific_spec, study_in, text_of

OUTCOMES = ("Named the ink on", "One task throughout", "0.90", ">180<")


@pytest.fixture
def spec():
    return prolific_spec(blind=True, plan={"max_one_task_rate": 0.9})


def revealed(admin, player):
    pages = [STUDY, player.page, *(f"{STUDY}/{each}" for each in ("runs", "payments", "log"))]
    markup = "".join(admin.get(page).text for page in pages)
    return {outcome for outcome in OUTCOMES if outcome in markup}


def test_blind_mode_hides_live_outcomes_until_a_confirmed_closing(admin, http, database):
    player = arrive(http, "ada")
    player.play(name_the_ink)
    assert revealed(admin, player) == set()
    assert "Excluded by the plan's rule" in admin.text(player.page)
    for flag in ("one_task", "any"):
        assert "No run matches" in admin.text(f"{STUDY}/runs?flag={flag}")
    assert "Confirm that to close" in text_of(admin.post(f"{STUDY}/closed"))
    assert study_in(database).blind
    admin.post(f"{STUDY}/closed", {"unblind": "on"})
    assert revealed(admin, player) == set(OUTCOMES)


def test_simulated_runs_are_never_blind(admin, http):
    agent = arrive(http, agent="wsls")
    agent.play(name_the_ink)
    assert "Points 180" in admin.text(agent.page)


def test_bonuses_can_be_paid_while_blind_but_that_is_logged(admin, http):
    arrive(http, "ada").play(name_the_ink)
    bonus = f"{STUDY}/payments/bonus"
    assert "bonuses reveal people's points" in text_of(admin.post(bonus, {"number": 1}))
    assert box(admin.post(bonus, {"number": 1, "unblind": "on"}), "lines") == "ada,0.90"
    assert "Saw bonuses while blind list 1" in admin.text(f"{STUDY}/log")
