"""Take a job under a lease that expires unless it is renewed, and hand in its result.

Every write names the lease, so a worker that was taken for dead, or whose job was erased or
queued again, changes nothing.
"""

import secrets
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, case, cast, func, literal, select

from lvoc import __version__
from lvoc_app.database.connection import Database
from lvoc_app.database.derived import job_files, jobs, waiting
from lvoc_app.jobs.outcomes import Outcome

LEASE_SECONDS = 20
MOST_ATTEMPTS = 3


class Claim(NamedTuple):
    id: int
    task: str
    study_id: int | None
    run_id: int | None
    arguments: dict[str, Any]
    lease: str
    own_models: tuple[str, ...] = ()  # the worker's --model options


def claim(database: Database, tasks: Sequence[str]) -> Claim | None:
    """The oldest job of the first task that has one, unless another worker gets it first."""
    with database.reading() as connection:  # an idle worker never takes the write lock
        if connection.scalar(select(jobs.c.id).where(_due(connection, tasks)).limit(1)) is None:
            return None
    with database.writing() as connection:
        oldest = select(*jobs.c["id", "attempts"]).where(_due(connection, tasks))
        urgency = case({task: place for place, task in enumerate(tasks)}, value=jobs.c.task)
        oldest = oldest.order_by(urgency, jobs.c.queued_at).limit(1)
        oldest = oldest.with_for_update(skip_locked=True)
        while job := connection.execute(oldest).first():
            update = jobs.update().where(jobs.c.id == job.id)
            if job.attempts < MOST_ATTEMPTS:
                taken = update.values(
                    state="running",
                    attempts=job.attempts + 1,
                    lease=secrets.token_hex(16),
                    lease_until=_now(connection) + LEASE_SECONDS,
                )
                stored = jobs.c[Claim._fields[:-1]]
                return Claim(*connection.execute(taken.returning(*stored)).one())
            why = f"The worker died {MOST_ATTEMPTS} times at this job. Is memory short?"
            connection.execute(update.values(state="failed", lease=None, error=why))
    return None


def renew(connection: Connection, job: Claim, stage: str, done: int, total: int) -> bool:
    """Extend the lease and note the progress. False if the job is no longer this worker's."""
    until = _now(connection) + LEASE_SECONDS
    return _change(connection, job, lease_until=until, stage=stage, steps_done=done, steps=total)


def finish(connection: Connection, job: Claim, outcome: Outcome) -> None:
    stamp = {"computed_at": time.time(), "version": __version__, "seed": job.arguments["seed"]}
    result = {"inputs": outcome.inputs, "result": outcome.result}
    onward = {"state": "pending", "task": outcome.then, "attempts": 0, "stage": None}
    state = onward if outcome.then else {"state": "done"}
    if _change(connection, job, lease=None, **state, **stamp, **result):
        connection.execute(job_files.delete().where(job_files.c.job_id == job.id))
        for name, gzipped in outcome.gzipped.items():
            connection.execute(job_files.insert().values(job_id=job.id, name=name, gzipped=gzipped))
        for run_id in outcome.refit:
            again = jobs.update().where(jobs.c.run_id == run_id, jobs.c.state == "done")
            connection.execute(again.values(task="fit", **waiting()))


def fail(connection: Connection, job: Claim, why: str) -> None:
    _change(connection, job, state="failed", lease=None, error=why)


def give_back(connection: Connection, job: Claim, *, blame: bool) -> None:
    """Return a job to the queue. Only an attempt that it is blamed for counts against it."""
    attempts = jobs.c.attempts - (0 if blame else 1)
    _change(connection, job, state="pending", lease=None, stage=None, attempts=attempts)


def _change(connection: Connection, job: Claim, **values: Any) -> bool:
    update = jobs.update().where(jobs.c.id == job.id, jobs.c.lease == job.lease)
    return connection.execute(update.values(**values)).rowcount == 1


def _due(connection: Connection, tasks: Sequence[str]) -> ColumnElement[bool]:
    return (
        jobs.c.state.in_(("pending", "running"))
        & jobs.c.task.in_(tasks)
        & ((jobs.c.state == "pending") | (jobs.c.lease_until < _now(connection)))
    )


def _now(connection: Connection) -> ColumnElement[float]:
    """PostgreSQL's clock, since two servers' own may differ by more than a lease."""
    if connection.dialect.name == "sqlite":
        return literal(time.time())
    return cast(func.extract("epoch", func.clock_timestamp()), Double)
