"""Which data a study's results rest on. A result is stale when this differs from its stamp."""

from sqlalchemy import Connection, func, select

from lvoc_app.database.derived import jobs
from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import log, runs
from lvoc_app.exports.selection import Selection, select_runs
from lvoc_app.studies.store import Study


def overview_runs(connection: Connection, study: Study, kind: str) -> Selection:
    return select_runs(connection, study, kind, excluded="drop", finished=True)


def overview_inputs(connection: Connection, selection: Selection) -> str:
    query = select(runs.c.id, jobs.c.computed_at).outerjoin(jobs, jobs.c.run_id == runs.c.id)
    rows = connection.execute(query.where(selection.where).order_by(runs.c.id))
    return _stamp([tuple(row) for row in rows])


def report_inputs(connection: Connection, selection: Selection) -> str:
    played = select(*runs.c["id", "state", "rewarded_saved", "exclusion"]).where(selection.where)
    decided = select(func.max(log.c.id)).where(log.c.study_id == selection.study.id)
    decided = decided.outerjoin(runs, runs.c.id == log.c.run_id)
    decided = decided.where(log.c.run_id.is_(None) | selection.where)
    rows = [tuple(row) for row in connection.execute(played.order_by(runs.c.id))]
    return _stamp(selection.fingerprint, rows, connection.scalar(decided))


def _stamp(*parts: object) -> str:
    return digest_of(repr(parts))[:16]
