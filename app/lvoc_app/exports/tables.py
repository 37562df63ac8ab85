"""The rows of each exported table, a few runs at a time."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection, select

from lvoc.progress import Progress, silent
from lvoc.task.design import Roles
from lvoc.task.table_design import with_design
from lvoc_app.database.derived import jobs
from lvoc_app.database.tables import log, runs
from lvoc_app.exports.columns import TABLES, Columns
from lvoc_app.exports.selection import Selection
from lvoc_app.runs.access import Run
from lvoc_app.runs.redaction import known_ids, redacted
from lvoc_app.runs.table import trials_of


def frames_of(
    connection: Connection, selection: Selection, table: str, progress: Progress = silent
) -> Iterator[pd.DataFrame]:
    if table == "log":
        yield log_of(connection, selection)
        return
    done, ids = 0, known_ids(connection) if table == "participants" else set()
    for batch in selection.batches(connection):
        if table == "trials":
            yield trials_of(connection, selection.study, batch)
        elif table == "fits":
            yield frame_of(_fits(connection, batch), TABLES[table])
        else:
            yield frame_of([_participant(selection, run, ids) for run in batch], TABLES[table])
        done += len(batch)
        progress(f"Reading {table}", done, len(selection.run_ids))


def whole_table(
    connection: Connection, selection: Selection, table: str, progress: Progress = silent
) -> pd.DataFrame:
    """A table in memory, for a selection that holds some runs."""
    frames = frames_of(connection, selection, table, progress)
    rows = pd.concat(frames, ignore_index=True)
    # Batches name different participants, and so come together as plain text.
    named = {column.name: "category" for column in TABLES[table] if column.dtype == "category"}
    return with_design(rows.astype(named), selection.design)


def log_of(connection: Connection, selection: Selection) -> pd.DataFrame:
    """What was done by hand to the study, and to the selected runs."""
    query = (
        select(log, runs.c.participant)
        .outerjoin(runs, runs.c.id == log.c.run_id)
        .where(log.c.study_id == selection.study.id, log.c.run_id.is_(None) | selection.where)
        .order_by(log.c.id)
    )
    ids = known_ids(connection)
    rows = [
        row._asdict() | {"at": _moment(row.at), "reason": _reason(row, ids) or None}
        for row in connection.execute(query)
    ]
    return frame_of(rows, TABLES["log"])


def _reason(entry: Any, ids: set[str]) -> str:
    """Only an entry about a run has typed text, which may name an ID that enrolled later."""
    reason: str = entry.reason
    return redacted(reason, ids) if entry.run_id else reason


def fit_inputs(run: Run) -> str:
    """Trials are append-only, so their number says which ones a fit has seen."""
    return f"{run.rewarded_saved} trials"


def _fits(connection: Connection, batch: list[Run]) -> list[dict[str, Any]]:
    query = select(*jobs.c["run_id", "inputs", "version", "result"])
    found = connection.execute(query.where(jobs.c.run_id.in_([run.id for run in batch])))
    job_of = {job.run_id: job for job in found}
    return [
        fit | {"participant": run.participant, "exclusion": run.exclusion, "version": job.version}
        for run in batch
        if (job := job_of.get(run.id)) and job.inputs == fit_inputs(run)
        for fit in job.result["fits"]
    ]


def _participant(selection: Selection, run: Run, ids: set[str]) -> dict[str, Any]:
    roles, environment = Roles(**run.roles), run.environment or {}
    return {
        **environment,
        **(run.demographics or {}),
        **run._asdict(),
        "study": selection.study.name,
        "run_state": run.state,
        "exclusion_reason": run.exclusion_reason and redacted(run.exclusion_reason, ids),
        "rewarded_trials": run.rewarded_saved,
        "total_points": run.points,
        "duration_s": run.ended_at and round(run.ended_at - run.created_at, 1),
        "resumes": run.session - 1,
        "flags": " ".join(run.flags or ()) or None,
        "roles": " ".join(roles.mapped + roles.controls),
        "key_colors": " ".join(run.key_map[key] for key in selection.design.keys),
        "display_frame_ms": environment.get("frame_ms"),
        "started_at": _moment(run.created_at),
        "ended_at": run.ended_at and _moment(run.ended_at),
    }


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def frame_of(rows: list[dict[str, Any]], columns: Columns) -> pd.DataFrame:
    """Only declared columns leave the server."""
    types = {c.name: "str" if c.dtype == "category" else c.dtype for c in columns}
    return pd.DataFrame(rows, columns=list(types)).astype(types)
