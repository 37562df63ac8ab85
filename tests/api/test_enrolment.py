import time
from collections import Counter
from datetime import date

import pytest

from lvoc import InputError
from lvoc_app.api import operations
from lvoc_app.database.derived import jobs, queue
from lvoc_app.database.tables import documents, leavers, runs
from lvoc_app.runs.access import Ticket, add_token, issue_ticket
from lvoc_app.runs.places import IDLE_SECONDS
from lvoc_app.studies.store import change_study, create_study, set_state, study_named
from tests.serving import SHORT, Player, everything, exclude, stored, study_spec

pytestmark = pytest.mark.on_both_databases

PROLIFIC = study_spec(recruiting={"recruiter": "prolific"})
SOMEONE = {"PROLIFIC_PID": "5a9d64f5f6dfdd0001eaa73d"}


def ticket(database, *fields):
    with database.reading() as connection:
        return issue_ticket(study_named(connection, "stroop"), Ticket(*fields))


def test_enrolling_twice_with_one_token_makes_one_run(player, database):
    assert player.enrol().json() == player.status()
    assert len(stored(database, runs)) == 1


def test_consent_is_stored_with_the_text_shown(http, player, database, spec):
    texts = {row.digest: row.text for row in stored(database, documents)}
    assert texts[stored(database, runs)[0].consent_digest] == spec.texts.consent
    assert Player(http).enrol(consent=None).json()["error"]["field"] == "consent"
    assert Player(http).enrol(consent="0" * 64).status_code == 422


@pytest.mark.parametrize("spec", [PROLIFIC])
def test_a_recruiter_id_gets_one_run_and_opens_nothing(http, database):
    Player(http).enrol(parameters=SOMEONE).raise_for_status()
    guesser = Player(http)
    assert guesser.enrol(parameters=SOMEONE).json()["error"]["code"] == "already_enrolled"
    assert guesser.call("GET", "/run").status_code == 401
    with database.writing() as connection:
        guesser.token = add_token(connection, stored(database, runs)[0])
    assert guesser.status()["run"]["block"]["number"] == 1


@pytest.mark.parametrize("spec", [PROLIFIC])
def test_a_missing_or_unfilled_id_is_refused(http, database):
    for parameters in ({}, {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}, {"PROLIFIC_PID": "a\0b"}):
        assert Player(http).enrol(parameters=parameters).json()["error"]["code"] == "bad_link"
    assert not stored(database, runs)


@pytest.mark.parametrize("spec", [PROLIFIC])
def test_someone_from_another_study_takes_no_place(http, database):
    with database.writing() as connection:
        create_study(connection, PROLIFIC.changed(name="second"))
        set_state(connection, "second", "open")
    Player(http).enrol(parameters=SOMEONE)
    farewell = Player(http, "second").enrol(parameters=SOMEONE).json()["farewell"]
    assert (farewell["ending"], farewell["reason"]) == ("screened_out", "other_study")
    assert len(stored(database, runs)) == 1


def test_each_kind_is_balanced_apart(http, database):
    for _ in range(3):
        Player(http).enrol()
        Player(http).enrol(agent="random")
        Player(http).enrol(ticket=ticket(database, "pilot"))
    held = Counter((run.kind, run.group) for run in stored(database, runs))
    assert list(held.values()) == [1] * 9


@pytest.mark.parametrize("spec", [study_spec(SHORT | {"counterbalance": True, "groups": [20]})])
def test_counterbalancing_rotates_the_roles(http, database):
    for _ in range(8):
        Player(http).enrol()
    assert len({run.roles["both"] for run in stored(database, runs)}) == 8


@pytest.mark.parametrize("spec", [study_spec(plan={"target_size": 3})])
def test_drop_outs_and_excluded_runs_free_their_places(http, database):
    players = [Player(http) for _ in range(3)]
    for player in players:
        player.enrol()
    players[0].play()
    players[1].play()
    assert Player(http).enrol().json()["farewell"]["ending"] == "full"
    _, excluded, dropped = stored(database, runs)
    with database.writing() as connection:
        connection.execute(runs.update().values(seen_at=time.time() - IDLE_SECONDS - 1))
    Player(http).enrol()
    with database.writing() as connection:
        exclude(connection, excluded, "fell asleep")
    Player(http).enrol()
    assert [run.group for run in stored(database, runs)[3:]] == [dropped.group, excluded.group]
    assert players[1].status()["farewell"]["ending"] == "finished"


@pytest.mark.parametrize("spec", [study_spec(plan={"last_day": date(2020, 1, 1)})])
def test_nobody_enrols_after_the_last_day(http):
    assert Player(http).enrol().json()["farewell"]["ending"] == "full"


def test_closing_turns_newcomers_away_and_lets_players_finish(http, player, database):
    with database.writing() as connection:
        set_state(connection, "stroop", "closed")
    assert Player(http).enrol().json()["farewell"]["ending"] == "full"
    assert player.play()["farewell"]["ending"] == "finished"


@pytest.mark.parametrize("spec", [study_spec(payment={})])
def test_a_draft_admits_pilots_and_agents_alone(http, database):
    assert Player(http).enrol().json()["error"]["code"] == "not_open"
    pilot = Player(http)
    pilot.enrol(ticket=ticket(database, "pilot"))
    assert pilot.play()["farewell"]["code"] == "PILOT"
    with pytest.raises(InputError, match="bonus_per_point"), database.writing() as connection:
        set_state(connection, "stroop", "open")


@pytest.mark.parametrize("spec", [study_spec(recruiting={"recruiter": "station"})])
def test_a_station_ticket_admits_one_person(http, database):
    assert Player(http).enrol().status_code == 403
    once = ticket(database, "live", "booth-1")
    assert [Player(http).enrol(ticket=once).status_code for _ in range(2)] == [200, 409]


def test_the_design_freezes_at_the_first_live_run(http, database):
    agent = Player(http)
    agent.enrol(agent="random")
    with database.writing() as connection:
        change_study(connection, "stroop", study_spec(SHORT | {"transfer_stake": 7}))
    assert agent.play()["run"]["phase_points"]["transfer"] == 200  # its own design stands
    Player(http).enrol()
    frozen = pytest.raises(InputError, match=r"design\.transfer_stake: frozen")
    with frozen, database.writing() as connection:
        change_study(connection, "stroop", study_spec())


def test_each_way_of_leaving_has_its_own_code(http, player):
    codes = {
        player.play()["farewell"]["code"],
        player.call("DELETE", "/run").json()["farewell"]["code"],
    }
    for reason in ("declined", "phone"):
        reply = http.post("/api/v1/studies/stroop/leavers", json={"reason": reason})
        codes.add(reply.json()["farewell"]["code"])
    assert len(codes) == 4


@pytest.mark.parametrize("spec", [PROLIFIC])
def test_withdrawal_leaves_only_a_count(http, database):
    player = Player(http)
    participant = player.enrol(parameters=SOMEONE).json()["run"]["participant"]
    player.play()
    (run,) = stored(database, runs)
    first, again = (player.call("DELETE", "/run").json()["farewell"] for _ in range(2))
    assert (first["ending"], first["code"]) == ("withdrawn", again["code"])
    assert player.send(player.pressed[-1:]).status_code == 410
    assert player.enrol(parameters=SOMEONE).json()["run"] is None
    left = everything(database)
    assert not [row for rows in left.values() for row in rows if getattr(row, "run_id", None)]
    assert [row[2:6] for row in stored(database, leavers)] == [
        ("live", "withdrawn", run.group, "finished")
    ]
    files = database.file.parent.glob("lvoc.sqlite3*") if database.file else []
    remains = str(left).encode() + b"".join(file.read_bytes() for file in files)
    assert participant.encode() not in remains
    assert SOMEONE["PROLIFIC_PID"].encode() not in remains


def test_a_pilots_withdrawal_spares_the_live_report(http, player, database):
    pilot = Player(http)
    pilot.enrol(ticket=ticket(database, "pilot"))
    with database.writing() as connection:
        for kind in ("live", "pilot"):
            queue(connection, "report", kind, study_id=1, kind=kind)
    pilot.call("DELETE", "/run")
    assert [job.subject for job in stored(database, jobs)] == ["live"]
    player.call("DELETE", "/run")
    assert not stored(database, jobs)


def test_arrivals_are_limited_but_players_and_agents_go_on(http, player, monkeypatch):
    monkeypatch.setattr(operations, "ARRIVALS_PER_WINDOW", 3)
    replies = [Player(http).enrol() for _ in range(7)]  # enough even if a new window begins
    refused = [reply for reply in replies if reply.status_code == 429]
    assert replies[0].is_success
    assert refused[0].headers["Retry-After"]
    assert Player(http).enrol(agent="random").is_success
    assert player.play()["farewell"]["ending"] == "finished"


@pytest.mark.parametrize("spec", [PROLIFIC])
def test_refused_arrivals_count_towards_the_limit(http, monkeypatch):
    monkeypatch.setattr(operations, "ARRIVALS_PER_WINDOW", 3)
    replies = [Player(http).enrol(parameters=SOMEONE) for _ in range(7)]
    assert {reply.status_code for reply in replies} == {200, 409, 429}
