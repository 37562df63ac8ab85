"""Tables of what is computed from runs, and can be computed again."""

import gzip
import json
import time
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    select,
)

from lvoc_app.database.connection import upsert
from lvoc_app.database.tables import erased_with, key, metadata, required, studies

# One row for each thing that can be computed. Its last result stays while it is computed again.
jobs = Table(
    "jobs",
    metadata,
    key("id", Integer),
    required("subject", Text, unique=True),
    required("task", Text),  # a key of the tasks in jobs/worker.py
    Column("study_id", Integer, ForeignKey("studies.id"), index=True),
    Column("run_id", Integer, erased_with("runs"), unique=True),
    required("arguments", JSON),
    required("state", Text),  # pending, running, done or failed
    required("queued_at", Double),
    required("attempts", Integer),
    Column("lease", Text),  # whoever knows it may store the result
    Column("lease_until", Double),
    Column("stage", Text),
    Column("steps_done", Integer),
    Column("steps", Integer),
    Column("error", Text),
    # The last result, and its stamp.
    Column("computed_at", Double),
    Column("version", Text),
    Column("seed", Integer),
    Column("inputs", Text),
    Column("result", JSON(none_as_null=True)),
    Index(None, "state", "task", "queued_at"),
    sqlite_autoincrement=True,
)

job_files = Table(
    "job_files",
    metadata,
    key("job_id", Integer, erased_with("jobs")),
    key("name", Text),
    required("gzipped", LargeBinary),
)

FIRST_SEED = 0
# A fit job's files. The draws are kept apart from its result, which pages read for every run.
DRAWS, LATENTS = "draws.json", "latents.parquet"


def stored_file(connection: Connection, job_id: int, name: str) -> bytes | None:
    which = (job_files.c.job_id == job_id) & (job_files.c.name == name)
    gzipped = connection.scalar(select(job_files.c.gzipped).where(which))
    return None if gzipped is None else gzip.decompress(gzipped)


def stored_names(connection: Connection, job_id: int) -> list[str]:
    return sorted(connection.scalars(select(job_files.c.name).where(job_files.c.job_id == job_id)))


def stored_fits(connection: Connection, job: Any) -> list[dict[str, Any]]:
    """The whole rows of the fits table that a fit job holds."""
    draws = json.loads(stored_file(connection, job.id, DRAWS) or "{}")
    return [fit | {"draws": draws.get(fit["model"])} for fit in job.result["fits"]]


def waiting() -> dict[str, Any]:
    """The values of a job that has just joined the queue."""
    cleared = dict.fromkeys(("lease", "lease_until", "stage", "steps_done", "steps", "error"))
    return {"state": "pending", "queued_at": time.time(), "attempts": 0, **cleared}


def queue(
    connection: Connection,
    task: str,
    subject: str,
    *,
    study_id: int | None = None,
    run_id: int | None = None,
    **arguments: Any,
) -> None:
    """Have a subject computed, or computed again. A worker that is at it now loses its lease."""
    if study_id and not run_id:
        _lock_study(connection, study_id)
    values = waiting() | {"task": task, "arguments": {"seed": FIRST_SEED} | arguments}
    connection.execute(
        upsert(connection, jobs)
        .values(subject=subject, study_id=study_id, run_id=run_id, **values)
        .on_conflict_do_update(index_elements=["subject"], set_=values)
    )


def fit_subject(run: Any) -> str:
    return f"fit {run.id}"


def queue_fit(connection: Connection, run: Any, seed: int = FIRST_SEED) -> None:
    """Called in the transaction that finishes a run, so that no finished run goes unfitted."""
    queue(connection, "fit", fit_subject(run), study_id=run.study_id, run_id=run.id, seed=seed)


def forget_study_results(connection: Connection, study_id: int, kind: str) -> None:
    """Drop what was computed from a study's runs of one kind, once one of them is erased.

    A job in flight goes too, and so has nowhere to store its result. The caller has locked
    the study.
    """
    of_kind = jobs.c.arguments["kind"].as_string() == kind
    connection.execute(jobs.delete().where(jobs.c.study_id == study_id, of_kind))


def _lock_study(connection: Connection, study_id: int) -> None:
    """Without this, a job queued during an erasure could miss it and still read the run."""
    query = select(studies.c.id).where(studies.c.id == study_id)
    connection.execute(query.with_for_update(key_share=True))
