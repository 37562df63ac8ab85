import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import conflicts, runs
from tests.serving import Player, stored, study_spec

pytestmark = pytest.mark.on_both_databases


def test_a_whole_run_is_scored_and_queued_for_a_fit(player, database):
    status = player.play()
    assert status["farewell"]["ending"] == "finished"
    assert status["run"]["phase_points"] == {
        "training": 0,
        "mapping_color": 80,
        "mapping_word": 80,
        "transfer": 200,
    }
    rows = stored(database)
    assert [(row.key, row.rt_ms) for row in rows] == [
        (p["key"], p["rt_ms"]) for p in player.pressed
    ]
    assert [row.trial for row in rows] == [*range(1, 9), *range(1, 53)]
    assert [row.phase_trial for row in rows[-20:]] == list(range(1, 21))
    assert [job.state for job in stored(database, jobs) if job.run_id] == ["pending"]


def test_a_conflicting_resend_never_overwrites(player, database):
    first = player.answers()[0]
    player.send([first])
    assert player.send([first]).json()["conflicts"] == 0
    assert player.send([first | {"rt_ms": 1.0}]).json()["conflicts"] == 1
    assert [row.rt_ms for row in stored(database)] == [first["rt_ms"]]
    assert [row.sent["rt_ms"] for row in stored(database, conflicts)] == [1.0]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=8), max_size=8))
def test_any_resending_and_reordering_stores_each_trial_once(http, database, batches):
    player = Player(http)
    player.enrol()
    answers, saved = player.answers(), 0
    for batch in batches:
        reply = player.send([answers[at] for at in batch])
        held = {*range(saved), *batch}
        assert reply.status_code == (200 if len(held) == max(held) + 1 else 409)
        saved = len(held) if reply.is_success else saved
    assert player.send(answers[::-1]).json()["block"] == 2
    run = stored(database, runs)[-1]
    rows = [(row.position, row.key, row.rt_ms) for row in stored(database) if row.run_id == run.id]
    assert rows == [(each["position"], each["key"], each["rt_ms"]) for each in answers]


def test_a_resume_goes_on_at_the_same_trial_and_is_counted(player):
    before = player.status()["run"]
    answers = player.answers()
    player.send(answers[:3])
    after = player.call("POST", "/run/sessions").json()["run"]
    assert after["block"] == before["block"] | {"saved": 3}
    assert (after["setup"], after["session"]) == (before["setup"], 2)
    assert player.send(answers[3:4]).json()["session"] == 2


def test_the_code_comes_only_once_every_trial_is_stored(player):
    player.play(blocks=4)
    *most, last = player.answers()
    assert not player.send(most).json()["ended"]
    assert player.status()["farewell"] is None
    assert player.send([last]).json()["ended"]
    assert player.send([last]).json()["ended"]
    assert player.status()["farewell"]["code"]


def wrong_on(count):
    left = iter(range(count, -1000, -1))
    return lambda trial: trial["ink"] if next(left) <= 0 else ("red", "blue")[trial["ink"] == "red"]


@pytest.mark.parametrize("spec", [study_spec({})])
def test_more_than_16_errors_repeat_the_training(player, database):
    assert player.play(wrong_on(17), blocks=1)["run"]["block"]["phase"] == "training"
    block = player.play(wrong_on(16), blocks=1)["run"]["block"]
    assert (block["phase"], block["number"], block["part"]) == ("mapping_color", 3, 1)
    player.play()
    assert [row.trial for row in stored(database)] == [*range(1, 161), *range(1, 521)]


def test_three_failed_rounds_screen_out(player, database):
    farewell = player.play(wrong_on(100))["farewell"]
    assert (farewell["ending"], farewell["reason"]) == ("screened_out", "training")
    assert len(stored(database)) == 24
    assert not [job for job in stored(database, jobs) if job.run_id]


def test_a_press_past_the_deadline_is_a_time_out(player, database):
    player.play(blocks=1)
    late = player.answers()[0] | {"rt_ms": 3000}
    assert [player.send([late]).json()["conflicts"] for _ in range(2)] == [0, 0]
    last = stored(database)[-1]
    assert (last.key, last.response, last.rt_ms, last.points) == (None, None, None, 0)


@pytest.mark.parametrize("spec", [study_spec({"phases": ["transfer"], "transfer_trials": 20})])
def test_a_transfer_only_study(player, database):
    assert player.play()["run"]["setup"]["parts"] == ["transfer", "transfer"]
    assert [(row.block, row.trial) for row in stored(database)][9:11] == [(1, 10), (2, 11)]


@pytest.mark.parametrize("spec", [study_spec(plan={"max_timeout_rate": 0.5})])
def test_the_plan_excludes_at_the_end_and_the_code_is_still_given(player, database):
    player.play(blocks=1)
    assert player.play(lambda trial: None)["farewell"]["ending"] == "finished"
    (run,) = stored(database, runs)
    assert run.exclusion == "rule"
    assert run.flags
