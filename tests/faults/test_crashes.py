import random
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from lvoc_app.database.derived import jobs
from tests.faults.crowd import BRIEF, TRIALS, assert_export_equals_pressed, crowd, trials_stored
from tests.serving import Player, eventually, stored

pytestmark = pytest.mark.on_both_databases

AGENTS = 50


def kill(processes):
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_no_trial_is_lost_or_doubled_by_kill_9_or_a_database_crash(
    serve, backend, request, tmp_path
):
    server, chance = serve(BRIEF), random.Random(0)
    faults = [
        lambda: kill(server.web_workers()[:1]),
        lambda: kill(server.web_workers()),
        lambda: kill(eventually(server.background_processes)),
        lambda: (server.kill(), server.start()),
        lambda: (server.kill(), server.start()),
    ]
    if backend == "postgres":
        postgres = request.getfixturevalue("postgres")
        faults.append(lambda: (postgres.crash(), postgres.start()))
    chance.shuffle(faults)
    moments = sorted(chance.sample(range(1, AGENTS * TRIALS * 2 // 3), len(faults)))
    with crowd(server, AGENTS) as playing:
        for fault, moment in zip(faults, moments, strict=True):
            moment = max(moment, trials_stored(server) + 1)  # so that it has recovered
            eventually(lambda moment=moment: trials_stored(server) >= moment)
            assert not playing.done()
            fault()
        played = playing.result()
    assert_export_equals_pressed(server, played, tmp_path)
    with server.database() as database:
        assert len([job for job in stored(database, jobs) if job.run_id]) == AGENTS


def test_a_fit_whose_worker_is_killed_is_done_by_the_next(serve):
    server = serve(BRIEF)
    with closing(httpx.Client(base_url=server.url)) as http, server.database() as database:

        def fit():
            return next(job for job in stored(database, jobs) if job.run_id)

        player = Player(http)
        player.enrol()
        player.play()
        eventually(lambda: fit().state == "running")
        kill(server.background_processes())
        with database.writing() as connection:  # in place of waiting for the lease to run out
            connection.execute(jobs.update().values(lease_until=0))
        eventually(lambda: fit().attempts == 2)
        eventually(lambda: fit().state in ("done", "failed"))
        assert fit().state == "done"
