"""Which data a study's results rest on. A result is stale when this differs from its stamp."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from lvoc.task.plan import ROUTINE
from lvoc_app.database.derived import FIRST_SEED, jobs
from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import log, runs
from lvoc_app.exports.selection import Selection


def population_inputs(
    connection: Connection, selection: Selection, own_models: Sequence[str]
) -> str:
    played = select(*runs.c["id", "state", "rewarded_saved", "exclusion"]).where(selection.where)
    rows = [tuple(row) for row in connection.execute(played.order_by(runs.c.id))]
    return _stamp(selection.fingerprint, rows, list(map(_as_on_disk, own_models)))


def overview_inputs(connection: Connection, selection: Selection, own_models: Sequence[str]) -> str:
    fitted = select(func.count(jobs.c.computed_at), func.max(jobs.c.computed_at))
    fitted = fitted.join_from(runs, jobs, jobs.c.run_id == runs.c.id).where(selection.where)
    fits = tuple(connection.execute(fitted).one())
    return _stamp(population_inputs(connection, selection, own_models), fits)


def report_inputs(connection: Connection, selection: Selection, own_models: Sequence[str]) -> str:
    """A first fit changes nothing, as the report makes the same one if it must. A refit does."""
    decided = select(func.max(log.c.id)).outerjoin(runs, runs.c.id == log.c.run_id)
    decided = decided.where(log.c.study_id == selection.study.id, log.c.action.not_in(ROUTINE))
    decided = decided.where(log.c.run_id.is_(None) | selection.where)
    refitted = select(*jobs.c["id", "computed_at"]).join(runs, runs.c.id == jobs.c.run_id)
    refitted = refitted.where(selection.where, jobs.c.seed != FIRST_SEED).order_by(jobs.c.id)
    refits = [tuple(row) for row in connection.execute(refitted)]
    played = population_inputs(connection, selection, own_models)
    return _stamp(played, connection.scalar(decided), refits)


def _as_on_disk(source: str) -> str:
    """The text of a FILE.py:NAME, which a web worker reads but never runs."""
    file, _, name = source.rpartition(":")
    with suppress(OSError):
        return f"{name} {Path(file).read_bytes()!r}"
    return source


def _stamp(*parts: object) -> str:
    return digest_of(repr(parts))[:16]
