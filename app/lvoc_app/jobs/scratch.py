"""Folders in which jobs write their files. None outlives its job's lease for long."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select

from lvoc_app.database.connection import Database
from lvoc_app.database.derived import jobs
from lvoc_app.jobs.leases import Claim


@contextmanager
def scratch_folder(database: Database, job: Claim) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"{_prefix(database)}{job.lease}-") as folder:
        yield Path(folder)


def sweep_scratch(database: Database) -> None:
    """Remove what killed jobs left behind, which may tell of a run that is later erased."""
    folders = list(Path(tempfile.gettempdir()).glob(f"{_prefix(database)}*"))
    if folders:
        with database.reading() as connection:
            held = set(connection.scalars(select(jobs.c.lease).where(jobs.c.state == "running")))
        for folder in folders:
            if folder.name.split("-")[2] not in held:
                shutil.rmtree(folder, ignore_errors=True)


def _prefix(database: Database) -> str:
    return f"lvoc-{hashlib.sha256(str(database.engine.url).encode()).hexdigest()[:12]}-"
