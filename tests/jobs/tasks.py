"""Tasks that behave as told, for the computing process to import."""

import os
import signal
import time
from pathlib import Path

from lvoc.errors import InputError
from lvoc_app.jobs.outcomes import Outcome
from lvoc_app.jobs.scratch import scratch_folder


def obey(database, job, progress):
    order = job.arguments["order"]
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "refuse":
        raise InputError("Too few trials.")
    if order == "break":
        raise KeyError("a secret")
    if order == "wait":
        with scratch_folder(database, job) as folder:
            progress(f"{os.getpid()} {folder}", 1, 2)
            while not Path(job.arguments["until"]).exists():
                time.sleep(0.02)
    return Outcome("inputs", {"niceness": os.nice(0)}, {})
