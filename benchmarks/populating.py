"""A server's data at any size: 30 simulated runs with their fits, and copies of them.

They are stored as live runs, since that is what the admin pages and payments work hardest on.
"""

import re
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import mkdtemp

import httpx

from benchmarks.serving import ENVIRONMENT, LVOC, PASSWORD, Served, lvoc_serving

ORIGINALS = 30


@contextmanager
def populated(runs: int, template: Path | None = None) -> Iterator[Path]:
    """A scratch data folder. Pass an earlier one of 30 runs to skip playing and fitting."""
    data = Path(mkdtemp())
    try:
        if template:
            shutil.copytree(template, data, dirs_exist_ok=True)
        else:
            _play_and_fit(data)
        with _connect(data) as database, database:
            database.execute("UPDATE runs SET kind = 'live', agent_model = NULL")
            for offset in range(ORIGINALS, runs, ORIGINALS):
                _copy_originals(database, offset)
        yield data
    finally:
        shutil.rmtree(data)


def fit_counts(data: Path) -> tuple[int, int, int]:
    """The runs that have finished, those that have their main model's fit, and those with all."""
    with _connect(data) as database:
        counts = "count(*), count(result), count(*) FILTER (WHERE state = 'done')"
        (row,) = database.execute(f"SELECT {counts} FROM jobs WHERE run_id IS NOT NULL")
    return row[0], row[1], row[2]


def fits_done(data: Path) -> int:
    return fit_counts(data)[2]


@contextmanager
def admin_client(server: Served) -> Iterator[httpx.Client]:
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=120) as client:
        (token,) = re.findall(r'name="csrf_token" value="(.+?)"', client.get("/admin/sign-in").text)
        client.post("/admin/sign-in", data={"csrf_token": token, "password": PASSWORD})
        yield client


def _play_and_fit(data: Path) -> None:
    with lvoc_serving(data) as server:
        agents = ["agents", f"http://127.0.0.1:{server.port}", "-n", str(ORIGINALS)]
        subprocess.run([*LVOC, *agents], env=ENVIRONMENT, check=True, capture_output=True)
        while fits_done(data) < ORIGINALS:
            time.sleep(0.5)


def _connect(data: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(data / "lvoc.sqlite3"))


def _copy_originals(database: sqlite3.Connection, offset: int) -> None:
    run_id = f"run_id + {offset}"
    changes = {
        "runs": {"id": f"id + {offset}", "participant": f"participant || '{offset}'"},
        "blocks": {"run_id": run_id},
        "trials": {"run_id": run_id},
        "jobs": {"id": "NULL", "run_id": run_id, "subject": f"'fit ' || ({run_id})"},
    }
    for table, changed in changes.items():
        names = [column[1] for column in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(changed.get(name, f'"{name}"') for name in names)
        original = f"{'id' if table == 'runs' else 'run_id'} <= {ORIGINALS}"
        database.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {original}")
