"""The low-priority process that computes jobs. It reads the database, and never writes to it."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Mapping
from multiprocessing.connection import Connection as Pipe
from pkgutil import resolve_name
from typing import Any

from lvoc.errors import InputError
from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.trouble import TROUBLE, explained
from lvoc_app.exports.priority import lower_priority
from lvoc_app.jobs.leases import Claim
from lvoc_app.settings import ServerSettings

PROGRESS_SECONDS = 0.2

log = logging.getLogger(__name__)


class Computer:
    """Starts at its first job, and stays for later ones, so that imports are paid for once.

    It answers a job with any number of ("progress", (stage, done, total)), and then one of
    ("done", Outcome), ("failed", why), ("postponed", None) or ("died", None).
    """

    def __init__(self, settings: ServerSettings, tasks: Mapping[str, str]) -> None:
        self.settings, self.tasks = settings, tasks
        self.process: Any = None

    def begin(self, job: Claim) -> None:
        if not (self.process and self.process.is_alive()):
            self.stop()
            spawning = multiprocessing.get_context("spawn")
            self.pipe, theirs = spawning.Pipe()
            with theirs:
                process = spawning.Process(target=_serve, args=(self.settings, theirs))
                process.start()
            self.process = process
        self.pipe.send((self.tasks[job.task], job._replace(own_models=self.settings.models)))

    def answer(self, seconds: float) -> tuple[str, Any]:
        """The next answer, or ("silent", None)."""
        try:
            return self.pipe.recv() if self.pipe.poll(seconds) else ("silent", None)
        except (EOFError, OSError):
            self.stop()
            return "died", None

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.join()
            self.pipe.close()
            self.process = None


def _serve(settings: ServerSettings, pipe: Pipe) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the worker stops us
    lower_priority()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin on the cores that saves need
    threading.Thread(target=_exit_with_worker, daemon=True).start()
    database, told_at, told_stage = Database(database_url(settings)), 0.0, ""

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal told_at, told_stage
        if stage != told_stage or time.monotonic() - told_at > PROGRESS_SECONDS:
            told_at, told_stage = time.monotonic(), stage
            pipe.send(("progress", (stage, int(done), int(total))))

    try:
        while True:
            function, job = pipe.recv()
            pipe.send(_compute(function, database, job, progress))
            database.close()
    except (EOFError, ConnectionError):
        return


def _compute(function: str, database: Database, job: Claim, progress: Any) -> tuple[str, Any]:
    try:
        return "done", resolve_name(function)(database, job, progress)
    except TROUBLE as error:
        log.warning("The %s job %d waits for the database: %s", job.task, job.id, explained(error))
        return "postponed", None
    except InputError as error:
        return "failed", str(error)
    except Exception as error:
        log.exception("The %s job %d failed.", job.task, job.id)
        return "failed", f"An unexpected {type(error).__name__}. The server's log has the details."


def _exit_with_worker() -> None:
    worker = multiprocessing.parent_process()
    assert worker
    worker.join()
    os._exit(1)
