"""Serve the queue, in lanes, so that a long report never holds up a fit or a figure.

A lane is a thread here and a process that computes. Only the threads write, at normal priority
and briefly, so a starved computation can neither lose its lease nor sit on the write lock.
"""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from functools import partial
from typing import Any

from sqlalchemy import Connection

from lvoc_app.database.connection import Database, database_url
from lvoc_app.database.trouble import TROUBLE, explained
from lvoc_app.jobs import leases
from lvoc_app.jobs.process import Computer
from lvoc_app.jobs.scratch import sweep_scratch
from lvoc_app.settings import ServerSettings

Tasks = Mapping[str, str]  # each task's name and function, the most urgent first

FITS: Tasks = {
    "fit": "lvoc_app.jobs.fits:fit_main_model",
    "details": "lvoc_app.jobs.fits:fit_other_models",
}
FIGURES: Tasks = {
    "overview": "lvoc_app.jobs.overview:draw_overview",
    "simulation": "lvoc_app.jobs.simulation:simulate_design",
}
LONG: Tasks = {
    "population": "lvoc_app.jobs.population:fit_everybody",
    "report": "lvoc_app.jobs.reports:write_report",
    "reproduction": "lvoc_app.jobs.reports:write_reproduction",
    "rehearsal": "lvoc_app.jobs.rehearsal:rehearse",  # never queued: each worker does its own
}
MOST_FIT_LANES = 4
POLL_SECONDS, RENEW_SECONDS, REHEARSAL_SECONDS, IDLE_SECONDS = 0.4, 1.0, 20, 180

log = logging.getLogger(__name__)


def work(settings: ServerSettings) -> None:
    """Work until SIGTERM or Ctrl-C, which hand the jobs in flight back to the queue."""
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    fit_lanes = min(os.cpu_count() or 1, MOST_FIT_LANES)
    with closing(Database(database_url(settings))) as database, ThreadPoolExecutor(8) as pool:
        first, *others = (Lane(settings, database, FITS, stopping) for _ in range(fit_lanes))
        lanes = [first, *(Lane(settings, database, tasks, stopping) for tasks in (FIGURES, LONG))]
        try:
            running = [pool.submit(lane.serve) for lane in lanes]
            # The others wait for the first to have compiled the kernels, and then load them.
            running += [pool.submit(lane.serve, after=first.warm) for lane in others]
            while not stopping.is_set():
                for ended in wait(running, POLL_SECONDS, FIRST_EXCEPTION).done:
                    ended.result()
        finally:
            stopping.set()


class Lane:
    def __init__(
        self, settings: ServerSettings, database: Database, tasks: Tasks, stopping: threading.Event
    ) -> None:
        self.database, self.tasks, self.stopping = database, tasks, stopping
        self.computer = Computer(settings, tasks)
        self.warm = threading.Event()
        self.troubled = False
        self.rehearsed = "rehearsal" not in tasks

    def serve(self, after: threading.Event | None = None) -> None:
        busy_at = time.monotonic()
        self._sweep()
        try:
            while not self.stopping.is_set():
                if (after is None or after.is_set()) and self.do_next():
                    busy_at = time.monotonic()
                    continue
                if not self.rehearsed and time.monotonic() - busy_at > REHEARSAL_SECONDS:
                    self.rehearse()
                if time.monotonic() - busy_at > IDLE_SECONDS:
                    self.computer.stop()  # gives its memory back
                self.stopping.wait(POLL_SECONDS)
        finally:
            self.computer.stop()

    def do_next(self) -> bool:
        """Do one job, if one is due."""
        try:
            job = leases.claim(self.database, list(self.tasks))
        except TROUBLE as error:
            self._complain(error)
            return False
        self.troubled = False
        if job is None:
            return False
        answer, value = self._compute(job)
        if answer == "done":
            self._hand_in(partial(leases.finish, job=job, outcome=value))
            self.warm.set()
        elif answer == "failed":
            self._hand_in(partial(leases.fail, job=job, why=value))
        else:
            self._hand_in(partial(leases.give_back, job=job, blame=answer == "died"))
        self._sweep()
        return answer != "postponed"

    def rehearse(self) -> str:
        self.rehearsed = True
        return self._compute(leases.Claim(0, "rehearsal", None, None, {}, lease=""))[0]

    def _compute(self, job: leases.Claim) -> tuple[str, Any]:
        self.computer.begin(job)
        progress, renewed_at = ("Starting", 0, 0), time.monotonic()
        while not self.stopping.is_set():
            answer, value = self.computer.answer(POLL_SECONDS)
            if answer == "progress":
                progress = value
            elif answer != "silent":
                return answer, value
            if job.lease and time.monotonic() - renewed_at > RENEW_SECONDS:
                renewed_at = time.monotonic()
                if not self._still_mine(job, progress):
                    break
        self.computer.stop()
        return "stopped", None

    def _still_mine(self, job: leases.Claim, progress: tuple[str, int, int]) -> bool:
        try:
            with self.database.writing() as connection:
                return leases.renew(connection, job, *progress)
        except TROUBLE as error:
            self._complain(error)
            return True  # carry on: the lease is checked again when the result is handed in

    def _hand_in(self, write: Callable[[Connection], None]) -> None:
        while True:
            try:
                with self.database.writing() as connection:
                    return write(connection)
            except TROUBLE as error:
                self._complain(error)
                if self.stopping.wait(POLL_SECONDS):
                    return None

    def _sweep(self) -> None:
        with suppress(*TROUBLE):
            sweep_scratch(self.database)

    def _complain(self, error: Exception) -> None:
        if not self.troubled:
            log.warning("The worker is waiting for the database: %s", explained(error))
        self.troubled = True
