import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import pytest

from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import runs, studies
from lvoc_app.studies.file import study_toml
from tests.faults.crowd import BRIEF, TRIALS
from tests.serving import Player, Server, eventually, stored, study_spec


def all_at_once(calls):
    barrier = threading.Barrier(len(calls))
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: (barrier.wait(), call())[1], calls))


@pytest.mark.on_both_databases
def test_200_sign_ups_at_once_get_one_run_each_in_balanced_groups(serve):
    server = serve(study_spec(recruiting={"recruiter": "prolific"}), worker=False)
    limits = httpx.Limits(max_connections=None)
    with httpx.Client(base_url=server.url, limits=limits, timeout=120) as http:
        # Twenty of them click twice, in two browsers.
        people = [{"PROLIFIC_PID": f"{number:024x}"} for number in [*range(200), *range(20)]]
        replies = all_at_once(
            [lambda who=who: Player(http).enrol(parameters=who) for who in people]
        )
    assert Counter(reply.status_code for reply in replies) == {200: 200, 409: 20}
    with server.database() as database:
        assert sorted(Counter(run.group for run in stored(database, runs)).values()) == [66, 67, 67]


def test_two_servers_on_one_database_do_nothing_twice(postgres, server_settings, request, tmp_path):
    settings = replace(server_settings, database_url=postgres.new_database(), admin_password=None)
    (file := tmp_path / "study.toml").write_text(study_toml(BRIEF), "utf-8")
    servers = [Server(settings, arguments=["--study", file], prepared=False) for _ in range(2)]
    for server in servers:
        request.addfinalizer(server.kill)
    all_at_once([server.start for server in servers])
    assert sum("only this once" in server.log.read_text() for server in servers) == 1
    with (
        httpx.Client(base_url=servers[0].url, timeout=120) as one,
        httpx.Client(base_url=servers[1].url, timeout=120) as other,
        servers[0].database() as database,
    ):
        assert len(stored(database, studies)) == 1
        for _ in range(2):
            twins = Player(one), Player(other)
            twins[1].token = twins[0].token
            assert all(reply.is_success for reply in all_at_once([twin.enrol for twin in twins]))
            while twins[0].status()["run"]["block"]:
                answers = twins[0].answers()
                sends = [lambda twin=twin, sent=answers: twin.send(sent) for twin in twins]
                assert [reply.json()["conflicts"] for reply in all_at_once(sends)] == [0, 0]
        assert [run.points for run in stored(database, runs)] == [BRIEF.design.most_points] * 2
        assert len(stored(database)) == 2 * TRIALS

        def fits():
            return [(job.state, job.attempts) for job in stored(database, jobs) if job.run_id]

        eventually(lambda: all(state in ("done", "failed") for state, _ in fits()))
        assert fits() == [("done", 1)] * 2
