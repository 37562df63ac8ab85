"""Clients that only pretend to play."""

import json
import time

import httpx
import pytest

from lvoc_app.api import operations
from lvoc_app.database.tables import runs
from lvoc_app.runs.flags import signs_of_a_program
from lvoc_app.runs.places import IDLE_SECONDS
from tests.serving import Player, stored, study_spec

MANY_KEYS = json.dumps({f"k{at}": 0 for at in range(90_000)}, separators=(",", ":"))


@pytest.fixture
def wait(monkeypatch):
    """Move the server's clock on by some seconds."""
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


def client_at(app, address):
    transport = httpx.WSGITransport(app, remote_addr=address)
    return httpx.Client(transport=transport, base_url="http://lvoc.test")


def play_taking(player, wait, share):
    """Play each block in a share of the time that its RTs and intervals need."""
    while block := player.status()["run"]["block"]:
        responses, pause_ms = player.answers(), 750 if block["phase"] == "training" else 1100
        wait(share * sum(each["rt_ms"] + pause_ms for each in responses) / 1000)
        player.send(responses).raise_for_status()


@pytest.mark.on_both_databases
@pytest.mark.parametrize(("share", "flagged"), [(0, True), (0.7, True), (0.97, False), (3, False)])
def test_the_clock_flags_a_run_that_took_less_than_its_own_times(
    wait, player, database, share, flagged
):
    play_taking(player, wait, share)
    assert ("too_fast" in stored(database, runs)[0].flags) == flagged


def test_waiting_before_the_first_block_buys_no_time(wait, player, database):
    wait(3600)
    player.play()
    assert "too_fast" in stored(database, runs)[0].flags


def test_screened_out_and_unfinished_runs_are_flagged_too_but_not_agents(wait, http, database):
    failing, silent, agent = Player(http), Player(http), Player(http)
    for player, sent in ((failing, {}), (silent, {}), (agent, {"agent": "random"})):
        player.enrol(**sent)
    failing.play(lambda trial: "red")
    silent.send(silent.answers()[:-1])
    agent.play()
    failed, unfinished, simulated = stored(database, runs)
    assert "too_fast" in failed.flags
    assert "too_fast" not in simulated.flags
    with database.reading() as connection:
        assert "too_fast" in signs_of_a_program(connection, [unfinished])[unfinished.id]


@pytest.mark.parametrize("spec", [study_spec(plan={"target_size": 1})])
def test_only_playing_keeps_a_place(wait, http, player):
    first, second = player.answers()[:2]
    wait(IDLE_SECONDS - 1)
    player.send([first])
    wait(IDLE_SECONDS - 1)
    assert Player(http).arrive().json()["farewell"]["ending"] == "full"
    player.send([first, second | {"position": 7}])
    player.send([first])
    player.call("POST", "/run/sessions")
    for details in ({}, {"quiz_attempts": 1}):
        player.call("PATCH", "/run", details).raise_for_status()
    wait(2)
    assert Player(http).enrol().json()["run"]


@pytest.mark.on_both_databases
@pytest.mark.parametrize("spec", [study_spec(plan={"target_size": 4})])
def test_one_address_holds_a_study_against_others_only_by_playing(wait, app, database):
    household = [Player(client_at(app, f"2001:db8:0:{at}::1")) for at in range(5)]
    assert [bool(each.enrol().json()["run"]) for each in household] == [True] * 4 + [False]
    outsider = Player(client_at(app, "192.0.2.7"))
    for each in household[:4]:
        each.play(blocks=2)
    wait(60)
    assert outsider.arrive().json()["farewell"]["ending"] == "full"
    wait(600)
    for each in household[:4]:
        each.send(each.answers()[:1])
    assert outsider.enrol().json()["run"]
    outsider.play()
    assert [bool(run.address_bucket) for run in stored(database, runs)] == [True] * 4 + [False]


@pytest.mark.parametrize("spec", [study_spec(plan={"target_size": 20})])
@pytest.mark.parametrize(("addresses", "admitted"), [(10, True), (20, False)])
def test_waiting_runs_fill_a_study_only_from_about_as_many_addresses_as_places(
    wait, app, addresses, admitted
):
    for at in range(20):
        assert Player(client_at(app, f"192.0.2.{at % addresses}")).enrol().json()["run"]
    wait(60)
    assert bool(Player(client_at(app, "192.0.2.99")).enrol().json()["run"]) == admitted


def test_a_body_is_parsed_only_once_its_sender_is_counted_or_known(wait, http, player, monkeypatch):
    def post(path, token):
        headers = {"Authorization": f"Bearer {token}", "X-Agent-Key": "wrong"}
        return http.post(f"/api/v1{path}", content=MANY_KEYS, headers=headers)

    assert "over 100 mistakes" in post("/run/responses", player.token).text
    monkeypatch.setattr(operations, "ARRIVALS_PER_WINDOW", 1)
    monkeypatch.setattr(operations, "parsed", lambda *_: pytest.fail("the body was parsed"))
    for route in ("arrivals", "runs", "leavers"):
        assert post(f"/studies/stroop/{route}", "x" * 32).status_code == 429
    for route in ("responses", "answers"):
        assert post(f"/run/{route}", "x" * 32).status_code == 401


def test_a_chunked_body_is_read_whole_or_refused(serve, spec):
    with httpx.Client(base_url=serve(spec, worker=False).url, timeout=60) as http:
        player = Player(http)
        player.enrol()
        body = json.dumps({"responses": player.answers()[:1]}).encode()

        def post(path, size):
            chunks = iter([body, b" " * (size - len(body))])
            headers = {"Authorization": f"Bearer {player.token}"}
            return http.post(path, content=chunks, headers=headers).status_code

        for path in ("/api/v1/run/responses", "/api/v1/studies/stroop/leavers", "/admin/sign-in"):
            assert post(path, 2_000_000) == 413
        assert player.status()["run"]["block"]["saved"] == 0
        assert post("/api/v1/run/responses", 1_000_000) == 200
