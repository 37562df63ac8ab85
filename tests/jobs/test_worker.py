import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from sqlalchemy.exc import OperationalError

from lvoc_app.database.derived import forget_study_results, jobs, queue
from lvoc_app.jobs.worker import LONG, Lane
from tests.jobs.working import jobs_of, play_agents
from tests.serving import stored

TASKS = {"task": "tests.jobs.tasks:obey"}


@pytest.fixture
def lane(server_settings, database):
    lane = Lane(server_settings, database, TASKS, threading.Event())
    thread = threading.Thread(target=lane.serve)
    thread.start()
    yield lane
    lane.stopping.set()
    thread.join()


def order(database, what, **more):
    with database.writing() as connection:
        queue(connection, "task", what, order=what, study_id=1, kind="live", **more)


def until(condition):
    while not (found := condition()):
        time.sleep(0.05)
    return found


def settled(database):
    found = stored(database, jobs)
    return all(job.state in ("done", "failed") for job in found) and found


def waiting_job(database, signal_file):
    """The computing process's ID and scratch folder, which it reports as its progress."""
    order(database, "wait", until=str(signal_file))
    stage = until(lambda: [job.stage for job in stored(database, jobs) if job.steps == 2])[0]
    pid, folder = stage.split(" ", 1)
    return int(pid), Path(folder)


def test_each_way_that_a_job_can_end(lane, database):
    for what in ("die", "refuse", "break", "succeed"):
        order(database, what)
    died, refused, broken, done = until(lambda: settled(database))
    assert (died.state, died.attempts) == ("failed", 3)
    assert (refused.state, refused.error) == ("failed", "Too few trials.")
    assert "KeyError" in broken.error
    assert "secret" not in broken.error
    assert done.result["niceness"] > os.nice(0) or done.result["niceness"] == 19


def test_an_erased_job_is_stopped_and_leaves_no_files(lane, database, tmp_path):
    pid, folder = waiting_job(database, tmp_path / "never")
    assert folder.exists()
    with database.writing() as connection:
        forget_study_results(connection, 1, "live")
    until(lambda: not folder.exists())
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_stopping_hands_a_job_back_unblamed(lane, database, tmp_path):
    waiting_job(database, tmp_path / "never")
    lane.stopping.set()
    until(lambda: stored(database, jobs)[0].state == "pending")
    assert stored(database, jobs)[0].attempts == 0


@pytest.mark.parametrize("backend", ["postgres"])
def test_a_result_outlasts_a_database_restart(lane, database, postgres, tmp_path):
    waiting_job(database, tmp_path / "go")
    postgres.crash()
    try:
        (tmp_path / "go").touch()
        until(lambda: lane.troubled)
    finally:
        postgres.start()

    def settled_again():
        try:
            return settled(database)
        except OperationalError:  # a pooled connection from before
            return False

    assert [(job.state, job.attempts) for job in until(settled_again)] == [("done", 1)]


def test_lvoc_worker_fits_beside_a_long_job_and_stops_on_ctrl_c(server_settings, database, http):
    with database.writing() as connection:
        queue(connection, "reproduction", "long", name="bustamante2021", seed=0)
    play_agents(http, 1)
    command = [sys.executable, "-m", "lvoc_app", "worker", "--data", server_settings.data]
    heed_ctrl_c = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **heed_ctrl_c) as worker:
        try:
            until(lambda: {job.state for job in stored(database, jobs)} == {"running"})
        finally:
            worker.send_signal(signal.SIGINT)
        # Its children share the pipe, so this returns only once they are all gone.
        assert "Traceback" not in worker.communicate()[1]
    assert worker.returncode == 0
    assert [job.state for job in jobs_of(database, "reproduction")] == ["pending"]


def test_a_worker_compiles_ahead_without_a_job(server_settings, database):
    lane = Lane(server_settings, database, LONG, threading.Event())
    try:
        assert lane.rehearse() == "done"
    finally:
        lane.computer.stop()
    assert stored(database, jobs) == []
