import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.serving import AGENT_KEY, Player, everything


@pytest.mark.parametrize(
    ("change", "status", "field"),
    [
        ({"rt_ms": -1}, 422, "rt_ms"),
        ({"rt_ms": float("nan")}, 422, "rt_ms"),
        ({"rt_ms": 1e300}, 422, "rt_ms"),
        ({"rt_ms": "500"}, 422, "rt_ms"),
        ({"rt_ms": None}, 422, "rt_ms"),
        ({"key": "KeyQ"}, 422, "key"),
        ({"key": None, "rt_ms": None}, 422, "key"),
        ({"points": 10}, 422, "points"),
        ({"position": 10**30}, 422, "position"),
        ({"position": 2}, 409, "position"),
        ({"block": 2, "position": 0}, 409, "position"),
    ],
)
def test_a_bad_response_is_named_and_changes_nothing(http, player, database, change, status, field):
    good, second = player.answers()[:2]
    before = everything(database)
    reply = http.post(
        "/api/v1/run/responses",
        content=json.dumps({"responses": [good, second | change]}),
        headers={"Authorization": f"Bearer {player.token}"},
    )
    assert (reply.status_code, reply.json()["error"]["field"]) == (status, f"responses.1.{field}")
    assert everything(database) == before


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 422), (b"\xff", 422), (b"[" * 100_000, 422), (b" " * 1_000_001, 413), (b"[]", 422)],
    ids=["empty", "not text", "nested", "large", "a list"],
)
def test_a_bad_body_gets_the_one_error_shape(http, player, body, status):
    headers = {"Authorization": f"Bearer {player.token}"}
    reply = http.post("/api/v1/run/responses", content=body, headers=headers)
    assert (reply.status_code, set(reply.json()["error"])) == (status, {"code", "message", "field"})


def test_unknown_routes_get_the_same_shape(http):
    assert http.get("/api/v1/nothing").json()["error"]["code"] == "not_found"
    assert "POST" in http.get("/api/v1/run/responses").headers["Allow"]


def test_a_position_past_an_earlier_blocks_end_is_refused(player):
    player.play(blocks=1)
    assert player.send([player.pressed[0] | {"position": 8}]).status_code == 409


@pytest.mark.on_both_databases
def test_schemathesis_finds_no_server_error(serve, spec, tmp_path):
    server = serve(spec, worker=False)
    with httpx.Client(base_url=server.url) as http:
        player = Player(http)
        player.enrol()
    config = tmp_path / "schemathesis.toml"
    config.write_text('[[operations]]\ninclude-operation-id = "leave"\nparameters.study = "stroop"')
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "--config-file", config, "run"),
        f"{server.url}/api/v1/openapi.json",
        *("--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"),
        *("--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1"),
        *("-H", f"Authorization: Bearer {player.token}", "-H", f"X-Agent-Key: {AGENT_KEY}"),
    ]
    # Withdrawing comes last, so that the other operations meet a run.
    for selection in ("--exclude-method", "--include-method"):
        done = subprocess.run(
            [*command, selection, "DELETE"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in server.log.read_text()
