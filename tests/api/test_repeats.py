"""One person, one run: by their ID, across withdrawals, studies and the purge."""

import time

import pytest

from lvoc import InputError
from lvoc_app.database.tables import leavers, runs
from lvoc_app.runs.access import add_token
from lvoc_app.runs.enrolment import check_label
from lvoc_app.runs.oversight import purge_recruiter_ids
from lvoc_app.studies.store import create_study, set_state, study_named
from tests.serving import Player, stored, study_spec

pytestmark = pytest.mark.on_both_databases

WITH_ID = {"id_parameter": "id"}


@pytest.fixture
def spec():
    return study_spec(recruiting=WITH_ID, blind=True, payment={"bonus_per_point": "0.01"})


def enrolled(http, name, study="stroop"):
    player = Player(http, study)
    assert player.enrol(parameters={"id": name}).json()["run"]
    return player


def admission(http, name, study="stroop"):
    return Player(http, study).arrive(parameters={"id": name}).json()


def add_study(database, name, **recruiting):
    with database.writing() as connection:
        create_study(connection, study_spec(name=name, recruiting=WITH_ID | recruiting))
        set_state(connection, name, "open")


def purge(database, name="stroop"):
    with database.writing() as connection:
        purge_recruiter_ids(connection, set_state(connection, name, "closed"))


def label_refusal(database, label, study="stroop"):
    with database.reading() as connection, pytest.raises(InputError) as refusal:
        check_label(connection, study_named(connection, study), label)
    return str(refusal.value)


def test_a_finisher_who_withdraws_cannot_earn_again_here_or_elsewhere(http, database):
    add_study(database, "second")
    player = enrolled(http, "Ann")
    assert admission(http, "ANN")["earlier"] == "active"
    assert "already started" in label_refusal(database, "ann")
    player.play()
    player.call("DELETE", "/run")
    assert admission(http, "ann")["earlier"] == "withdrawn"
    assert Player(http).enrol(parameters={"id": "aNN"}).status_code == 409
    assert admission(http, "ann", "second")["farewell"]["reason"] == "other_study"
    assert "has withdrawn" in label_refusal(database, "ann")
    assert "another study" in label_refusal(database, "ann", "second")
    assert "cannot be IDs" in label_refusal(database, "null")
    assert not stored(database, runs)
    purge(database)
    assert admission(http, "ann", "second")["farewell"] is None


def test_someone_with_a_run_gets_no_leavers_code(http, database):
    enrolled(http, "ann")
    sent = {"reason": "full", "parameters": {"id": "ann"}}
    assert http.post("/api/v1/studies/stroop/leavers", json=sent).status_code == 409
    assert not stored(database, leavers)


def test_a_purged_study_does_not_resume_but_can_be_withdrawn_from(http, database):
    finisher, latecomer = enrolled(http, "ann"), enrolled(http, "bob")
    finisher.play()
    unsent = latecomer.answers()
    purge(database)
    assert latecomer.send(unsent).json()["error"]["code"] == "study_over"
    status = latecomer.call("POST", "/run/sessions").json()
    assert (status["run"]["block"], status["farewell"]["reason"]) == (None, "study_over")
    assert status["farewell"]["code"] != finisher.status()["farewell"]["code"]
    assert admission(http, "ann")["farewell"]["ending"] == "full"
    assert latecomer.call("DELETE", "/run").json()["farewell"]["ending"] == "withdrawn"


def test_a_reentry_link_is_told_no_points_while_the_study_is_blind(http, database):
    owner, invited = enrolled(http, "ann"), Player(http)
    assert owner.play()["run"]["bonus"] == "3.60"
    with database.writing() as connection:
        invited.token = add_token(connection, stored(database, runs)[0])
    run = invited.call("POST", "/run/sessions").json()["run"]
    assert (run["phase_points"], run["bonus"]) == (None, None)
    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert invited.status() == owner.status()


def test_later_sessions_admit_finishers_after_the_delay_under_one_pseudonym(http, database):
    add_study(database, "second", follows="stroop", follow_after_hours=24)
    add_study(database, "third", follows="second")
    ann = enrolled(http, "ann")
    for name in ("ann", "stranger"):
        assert admission(http, name, "second")["farewell"]["reason"] == "not_eligible"
    assert "has not finished stroop" in label_refusal(database, "ann", "second")
    ann.play()
    (first,) = stored(database, runs)
    opens_at = admission(http, "Ann", "second")["opens_at"]
    assert opens_at == pytest.approx(first.ended_at + 86_400, abs=5)
    assert Player(http, "second").enrol(parameters={"id": "ann"}).status_code == 409
    assert "too early" in label_refusal(database, "ann", "second")
    with database.writing() as connection:
        connection.execute(runs.update().values(ended_at=time.time() - 86_401))
    assert admission(http, "ann", "third")["farewell"]["reason"] == "not_eligible"
    enrolled(http, "Ann", "second").play()
    enrolled(http, "ANN", "third")
    for name in ("third", "second", "stroop"):
        purge(database, name)
    assert [run.person or run.participant for run in stored(database, runs)] == [
        first.participant
    ] * 3
