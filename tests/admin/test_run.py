import pytest

from lvoc_app.database.tables import log, runs, trials
from tests.admin.browsing import STUDY, arrive, box, name_the_ink, prolific_spec, study_in, text_of
from tests.serving import Player, stored


@pytest.fixture
def spec():
    return prolific_spec()


def test_a_run_is_shown_from_its_first_moment_to_its_end(admin, http):
    player = arrive(http, "ada")
    assert "Rewarded trials 0 of 52" in admin.text(player.page)
    player.play(name_the_ink, blocks=3)
    assert "Quality flags so far One task throughout Named the ink on 32" in admin.text(player.page)
    player.play(name_the_ink)
    page = admin.text(player.page)
    assert "Points 180" in page and "Recruiter's ID ada" in page
    assert "By agreeing, you confirm" in page


@pytest.mark.on_both_databases
def test_excluding_and_restoring_need_a_reason_and_are_logged_once(admin, http, database):
    page, reason = arrive(http, "ada").page, "<b>Asleep</b> & {{ 1 + 1 }}"
    assert "Give a reason" in text_of(admin.post(f"{page}/exclude", {"reason": " "}))
    assert "is not excluded" in text_of(admin.post(f"{page}/restore", {"reason": "why"}))
    assert f"Excluded by hand. {reason}" in text_of(
        admin.post(f"{page}/exclude", {"reason": reason})
    )
    assert "already excluded" in text_of(admin.post(f"{page}/exclude", {"reason": reason}))
    admin.post(f"{page}/restore", {"reason": "Awake"})
    assert stored(database, runs)[0].exclusion == "restored"
    assert [row.action for row in stored(database, log)] == ["opened", "excluded", "restored"]
    assert reason in admin.text(f"{STUDY}/log")


def test_a_re_entry_link_opens_the_same_run_where_it_stopped(admin, http):
    player, elsewhere = arrive(http, "ada"), Player(http)
    player.play(blocks=2)
    address, elsewhere.token = box(admin.post(f"{player.page}/re-entry"), "link").split("#token=")
    assert address == "http://localhost/s/stroop"
    assert elsewhere.status() == player.status()


def test_reloading_the_re_entry_page_makes_no_other_link(admin, http, database):
    page, other = arrive(http, "ada").page, arrive(http, "bob").page
    first = admin.post(f"{page}/re-entry")
    assert first.request.method == "GET"
    assert box(admin.get(first.request.path), "link") == box(first, "link")
    assert [row.action for row in stored(database, log)].count("made a re-entry link") == 1
    assert admin.get(f"{other}/re-entry").status_code == 303


@pytest.mark.on_both_databases
def test_withdrawing_needs_the_runs_name_and_leaves_a_count_and_a_code(admin, http, database):
    player = arrive(http, "ada")
    player.play(blocks=2)
    assert "Nothing was erased" in text_of(admin.post(f"{player.page}/withdraw"))
    assert len(stored(database, trials)) == 24
    reply = admin.post(f"{player.page}/withdraw", {"confirmation": player.participant})
    study = study_in(database)
    assert study.spec.recruiting.departure("withdrawn", None, study.secret).code in reply.text
    assert stored(database, runs) == stored(database, trials) == []
    assert admin.get(player.page).status_code == 404
    assert "All 0 0 0 0 0 0 1" in admin.text(STUDY)
    assert "Withdrew a run" in admin.text(f"{STUDY}/log")


@pytest.mark.parametrize("spec", [prolific_spec(plan={"max_one_task_rate": 0.9})])
def test_undoing_an_exclusion_midway_does_not_exempt_a_run_from_the_plan(admin, http, database):
    undone, excluded = arrive(http, "ada"), arrive(http, "bob")
    for player in (undone, excluded):
        admin.post(f"{player.page}/exclude", {"reason": "Asleep"})
    admin.post(f"{undone.page}/restore", {"reason": "The wrong run"})
    undone.play(name_the_ink), excluded.play(name_the_ink)
    assert [run.exclusion for run in stored(database, runs)] == ["rule", "manual"]


@pytest.mark.parametrize(
    "spec", [prolific_spec(blind=True, questionnaires=[{"preset": "strategy"}])]
)
def test_answers_are_shown_in_the_words_that_were_asked_once_the_study_is_not_blind(admin, http):
    player = arrive(http, "ada")
    player.play()
    given = {
        "rule": "<b>Red</b> pays",
        "noticed": "unsure",
        "knew": 5,
        "surprised": 2,
        "explain": 3,
    }
    player.fill_in("strategy", **given).raise_for_status()
    assert "Red" not in admin.text(player.page)
    admin.post(f"{STUDY}/settings", {"questionnaires.0.items.1.text": "Reworded?"})
    admin.post(f"{STUDY}/closed", {"unblind": "on"})
    page = admin.text(player.page)
    assert "earned points? I am not sure (unsure)" in page and "<b>Red</b> pays" in page
    assert "A little (2, reversed in scores)" in page and "Score: awareness 4 " in page


@pytest.mark.parametrize("spec", [prolific_spec(blind=True)])
def test_a_re_entry_link_tells_no_points_while_the_study_is_blind(admin, http):
    player, researcher = arrive(http, "ada"), Player(http)
    ending = player.play()
    researcher.token = box(admin.post(f"{player.page}/re-entry"), "link").split("#token=")[1]
    seen = researcher.status()
    assert ending["run"]["bonus"] == "1.50" and seen["farewell"] == ending["farewell"]
    assert seen["run"]["bonus"] is None and seen["run"]["phase_points"] is None
