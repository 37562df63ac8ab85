"""The rows of each exported table, a few runs at a time."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from sqlalchemy import Connection, select

from lvoc.progress import Progress, silent
from lvoc.task.columns import CORE, EXPORT, TIMING, Column, columns_for
from lvoc.task.design import Roles
from lvoc.task.table_design import with_design
from lvoc_app.database.derived import LATENTS, job_files, jobs, stored_fits
from lvoc_app.database.tables import log, runs
from lvoc_app.exports.answers import AnswerSheet
from lvoc_app.exports.columns import TABLES, Columns, link_column
from lvoc_app.exports.selection import Selection
from lvoc_app.runs.access import Run
from lvoc_app.runs.redaction import known_ids, personal_parameters, redacted
from lvoc_app.runs.table import trials_of


def columns_of(connection: Connection, selection: Selection, table: str) -> Columns:
    """The table's usual columns, and those that these runs add."""
    if table == "trials":
        return (*CORE, *columns_for(selection.design), *TIMING, *EXPORT)
    added: Iterable[Column] = ()
    if table == "participants":
        links = connection.scalars(select(runs.c.link_parameters).where(selection.where))
        names = {name for link in links for name in link or ()}
        kept = sorted(names - personal_parameters(connection, selection.study))
        added = (*map(link_column, kept), *AnswerSheet(connection, selection).columns)
    elif table in ("fits", "latents"):
        # A fit's job notes what its models' own columns mean, since a model's file is not here.
        noted = select(jobs.c.result["meanings"]).join_from(runs, jobs, jobs.c.run_id == runs.c.id)
        added = (
            Column(name, "float64", meaning)
            for meanings in connection.scalars(noted.where(selection.where).order_by(runs.c.id))
            for name, meaning in (meanings or {}).get(table, {}).items()
        )
    by_name: dict[str, Column] = {}
    for column in (*TABLES[table], *added):
        by_name.setdefault(column.name, column)
    return tuple(by_name.values())


def frames_of(
    connection: Connection,
    selection: Selection,
    table: str,
    columns: Columns,
    progress: Progress = silent,
) -> Iterator[pd.DataFrame]:
    if table == "log":
        yield log_of(connection, selection)
        return
    done, people = 0, _People(connection, selection) if table == "participants" else None
    for batch in selection.batches(connection):
        if people:
            yield frame_of(people.rows(batch), columns)
        elif table == "trials":
            yield trials_of(connection, selection.study, batch)
        elif table == "fits":
            yield frame_of(_fits(connection, batch), columns)
        else:
            yield _latents(connection, batch, columns)
        done += len(batch)
        progress(f"Reading {table}", done, len(selection.run_ids))


def whole_table(
    connection: Connection, selection: Selection, table: str, progress: Progress = silent
) -> pd.DataFrame:
    """A table in memory, for a selection that holds some runs."""
    columns = columns_of(connection, selection, table)
    rows = pd.concat(frames_of(connection, selection, table, columns, progress), ignore_index=True)
    # Batches name different participants, and so come together as plain text.
    named = {column.name: "category" for column in columns if column.dtype == "category"}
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


def _jobs_of(connection: Connection, batch: list[Run], *more: str) -> dict[int, Any]:
    query = select(*jobs.c["id", "run_id", "state", "inputs", *more])
    found = connection.execute(query.where(jobs.c.run_id.in_([run.id for run in batch])))
    return {job.run_id: job for job in found}


def _fitted(connection: Connection, batch: list[Run], *more: str) -> list[tuple[Run, Any]]:
    """The runs whose stored results are of their present trials, each with its job."""
    job_of = _jobs_of(connection, batch, *more)
    return [
        (run, job) for run in batch if (job := job_of.get(run.id)) and job.inputs == fit_inputs(run)
    ]


def _fits(connection: Connection, batch: list[Run]) -> list[dict[str, Any]]:
    return [
        fit | {"participant": run.participant, "exclusion": run.exclusion, "version": job.version}
        for run, job in _fitted(connection, batch, "version", "result")
        for fit in stored_fits(connection, job)
    ]


def _latents(connection: Connection, batch: list[Run], columns: Columns) -> pd.DataFrame:
    fitted = [job.id for _, job in _fitted(connection, batch)]
    query = (
        select(job_files.c.gzipped)
        .join_from(job_files, jobs)
        .where(jobs.c.id.in_(fitted), job_files.c.name == LATENTS)
    )
    files, empty = connection.scalars(query.order_by(jobs.c.run_id)), frame_of([], columns)
    frames = [pd.read_parquet(io.BytesIO(gzip.decompress(file))) for file in files]
    return pd.concat(frames or [empty]).reindex(columns=empty.columns).astype(empty.dtypes)


class _People:
    """Rows of the table of participants."""

    def __init__(self, connection: Connection, selection: Selection) -> None:
        self.connection, self.selection = connection, selection
        self.analysed = set(selection.analysed(connection).run_ids)
        self.sheet, self.ids = AnswerSheet(connection, selection), known_ids(connection)

    def rows(self, batch: list[Run]) -> list[dict[str, Any]]:
        job_of, cells = _jobs_of(self.connection, batch), self.sheet.cells(self.connection, batch)
        return [self._row(run, job_of.get(run.id)) | cells[run.id] for run in batch]

    def _row(self, run: Run, job: Any) -> dict[str, Any]:
        design, roles, environment = (
            self.selection.design,
            Roles(**run.roles),
            run.environment or {},
        )
        return {
            **environment,
            **(run.demographics or {}),
            **run._asdict(),
            **{link_column(name).name: text for name, text in (run.link_parameters or {}).items()},
            "study": self.selection.study.name,
            "run_state": run.state,
            "exclusion_reason": run.exclusion_reason and redacted(run.exclusion_reason, self.ids),
            "rewarded_trials": run.rewarded_saved,
            "total_points": run.points,
            "duration_s": run.ended_at and round(run.ended_at - run.created_at, 1),
            "resumes": run.session - 1,
            "flags": " ".join(run.flags or ()) or None,
            "roles": " ".join(roles.mapped + roles.controls),
            "key_colors": " ".join(run.key_map[key] for key in design.keys),
            "display_frame_ms": environment.get("frame_ms"),
            "started_at": _moment(run.created_at),
            "ended_at": run.ended_at and _moment(run.ended_at),
            "analysed": int(run.id in self.analysed),
            "fit_state": job and _fit_state(run, job),
            "person": run.person or run.participant,
            "block_order": " ".join(design.order(run.turn)),
            "agent_parameters": json.dumps(run.agent_parameters) if run.agent_parameters else None,
        }


def _fit_state(run: Run, job: Any) -> str:
    if job.state == "done":
        return "done" if job.inputs == fit_inputs(run) else "outdated"
    return "failed" if job.state == "failed" else "queued"


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def frame_of(rows: list[dict[str, Any]], columns: Columns) -> pd.DataFrame:
    """Only declared columns leave the server."""
    types = {c.name: "str" if c.dtype == "category" else c.dtype for c in columns}
    # By way of objects, since a column of floats would round a seed.
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)
