"""/healthz, for a monitor to ask."""

import threading
import time

from sqlalchemy import select

from lvoc_app.database.connection import Database
from lvoc_app.database.tables import studies

REST_PER_CHECK = 50  # anyone can ask, so checking takes at most a fiftieth of the time
QUICK_SECONDS = 0.02  # a check that costs no more than a page is made every time


class Health:
    def __init__(self, database: Database) -> None:
        self._database, self._one_at_a_time = database, threading.Lock()
        self._whole_until = 0.0

    def report(self) -> dict[str, str]:
        """A database that is absent or damaged raises, which gives a 503."""
        with self._database.reading() as connection:
            connection.execute(select(studies.c.id).limit(1)).all()
        with self._one_at_a_time:
            if time.monotonic() >= self._whole_until:
                started = time.thread_time()
                self._database.check_whole()
                cost = time.thread_time() - started
                self._whole_until = time.monotonic() + REST_PER_CHECK * (cost - QUICK_SECONDS)
        return {"status": "ok"}
