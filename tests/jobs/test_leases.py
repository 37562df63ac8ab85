from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lvoc import __version__
from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.derived import job_files, jobs, queue, stored_file
from lvoc_app.jobs import leases
from lvoc_app.jobs.outcomes import Outcome, packed
from lvoc_app.runs.oversight import withdraw
from tests.jobs.working import act_on, play_agents
from tests.serving import stored

pytestmark = pytest.mark.on_both_databases


def add(database, subject="one", **more):
    with database.writing() as connection:
        queue(connection, "task", subject, **more)


def finish(database, job, text):
    with database.writing() as connection:
        leases.finish(connection, job, Outcome("inputs", {"by": text}, {"file": packed(b"x")}))


def expire(database):
    with database.writing() as connection:
        connection.execute(jobs.update().values(lease_until=0))


def test_a_result_is_stamped(database):
    add(database, seed=7)
    finish(database, leases.claim(database, ["task"]), "me")
    (job,) = stored(database, jobs)
    assert (job.state, job.seed, job.version, job.inputs) == ("done", 7, __version__, "inputs")
    with database.reading() as connection:
        assert stored_file(connection, job.id, "file") == b"x"
    assert leases.claim(database, ["task"]) is None


def test_a_job_passes_on_only_when_its_lease_expires_and_then_for_good(database):
    add(database)
    slow = leases.claim(database, ["task"])
    assert leases.claim(database, ["task"]) is None
    expire(database)
    with database.writing() as connection:
        assert leases.renew(connection, slow, "Fitting", 1, 4)
    assert leases.claim(database, ["task"]) is None
    expire(database)
    finish(database, leases.claim(database, ["task"]), "the second")
    finish(database, slow, "the first")
    with database.writing() as connection:
        assert not leases.renew(connection, slow, "Fitting", 2, 4)
    assert [job.result for job in stored(database, jobs)] == [{"by": "the second"}]


def test_a_job_that_keeps_killing_the_worker_fails_and_the_next_is_done(database):
    add(database, "deadly")
    add(database, "harmless")
    for _ in range(leases.MOST_ATTEMPTS):
        assert leases.claim(database, ["task"]).id == 1
        expire(database)
    assert leases.claim(database, ["task"]).id == 2
    deadly = stored(database, jobs)[0]
    assert deadly.state == "failed"
    assert "died 3 times" in deadly.error


def test_queueing_again_keeps_the_old_result_and_voids_the_work_in_flight(database):
    add(database)
    finish(database, leases.claim(database, ["task"]), "old")
    add(database)
    overtaken = leases.claim(database, ["task"])
    add(database)
    finish(database, overtaken, "overtaken")
    assert [(job.state, job.result) for job in stored(database, jobs)] == [
        ("pending", {"by": "old"})
    ]


def test_two_servers_never_take_the_same_job(database, server_settings):
    for number in range(40):
        add(database, f"job {number}")

    def drain(_):
        with closing(Database(database_url(server_settings))) as own:
            return [job.id for job in iter(lambda: leases.claim(own, ["task"]), None)]

    with ThreadPoolExecutor(4) as pool:
        taken = [job for some in pool.map(drain, range(4)) for job in some]
    assert sorted(taken) == list(range(1, 41))


def test_withdrawal_erases_what_was_derived_and_what_is_in_flight(database, http):
    (played,) = play_agents(http, 1)
    add(database, "done", study_id=1, kind="agent")
    finish(database, leases.claim(database, ["task"]), "before")
    add(database, "in flight", study_id=1, kind="agent")
    in_flight = [leases.claim(database, [task]) for task in ("fit", "task")]
    act_on(database, withdraw, played.participant)
    for job in in_flight:
        finish(database, job, "after")
    assert stored(database, jobs) == stored(database, job_files) == []


def test_every_first_fit_comes_before_any_second_step(database):
    with database.writing() as connection:
        for subject in ("early", "late"):
            queue(connection, "fit", subject, name=subject)
    done = []
    while job := leases.claim(database, ["fit", "details"]):
        done.append((job.task, job.arguments["name"]))
        with database.writing() as connection:
            then = "details" if job.task == "fit" else None
            leases.finish(connection, job, Outcome("", {}, {}, then))
    assert done == [("fit", "early"), ("fit", "late"), ("details", "early"), ("details", "late")]
