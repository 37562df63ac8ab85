"""What live runs are owed, and the numbered lists on which it has been handed out.

Exclusion plays no part: an excluded run is paid like any other.
"""

import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Select, func, select

from lvoc.errors import InputError
from lvoc_app.admin.progress import status
from lvoc_app.admin.visibility import runs_of
from lvoc_app.database.tables import payments, runs, trials
from lvoc_app.studies.payment import cents
from lvoc_app.studies.store import Study, study_named, write_log

Purpose = Literal["bonus", "partial_fee"]
PURPOSES: tuple[Purpose, ...] = ("bonus", "partial_fee")
_PAYEE = func.coalesce(runs.c.recruiter_id, runs.c.participant)


class Due(NamedTuple):
    run_id: int
    participant: str
    recruiter_id: str | None
    done: int  # points for a bonus, trials for a part of the fee
    cents: int


def due(connection: Connection, study: Study, purpose: Purpose, *, lock: bool = False) -> list[Due]:
    design, payment = study.spec.design, study.spec.payment
    whole_run = sum(map(design.trials_in, design.phases))
    query = _unpaid(study, purpose)
    if lock:  # against a withdrawal meanwhile
        query = query.with_for_update(read=True, key_share=True, of=runs)
    found = []
    for run_id, participant, recruiter_id, done, advance in connection.execute(query):
        # Someone who was given part of the fee, and then finished, gets the whole fee from
        # the recruiter, so that part comes off the bonus.
        owed = (
            cents(payment.bonus_for(done)) - (advance or 0)
            if purpose == "bonus"
            else cents(payment.part_fee_for(done, whole_run))
        )
        if owed > 0:
            found.append(Due(run_id, participant, recruiter_id, done, owed))
    return found


def overpaid(connection: Connection, study: Study) -> list[tuple[str, int]]:
    """Finishers who got more in part of the fee than their bonus, and by how many cents."""
    query = (
        select(_PAYEE, runs.c.points, payments.c.cents)
        .join_from(payments, runs, payments.c.run_id == runs.c.id)
        .where(runs_of(study, "live"), runs.c.state == "finished")
        .where(payments.c.purpose == "partial_fee")
    )
    return [
        (who, excess)
        for who, points, advance in connection.execute(query.order_by(runs.c.id))
        if (excess := advance - cents(study.spec.payment.bonus_for(points))) > 0
    ]


def hand_out(connection: Connection, name: str, purpose: Purpose, number: int) -> None:
    """Put all that is due on list `number`, which must be the next, as the page showed it."""
    study = study_named(connection, name, lock=True)
    if number != (coming := next_number(connection, study)):
        raise InputError(
            f"No new list was made, since list {coming - 1} was made after that page was loaded, "
            "by a second click or by a colleague. It is below; make sure that it is pasted once."
        )
    owed = due(connection, study, purpose, lock=True)
    if not owed:
        raise InputError("Nothing is due, so no list was made.")
    shared = {"study_id": study.id, "purpose": purpose, "batch": number, "at": time.time()}
    rows = [shared | {"run_id": each.run_id, "cents": each.cents} for each in owed]
    connection.execute(payments.insert(), rows)
    if purpose == "bonus" and study.blind:
        write_log(connection, study.id, "saw bonuses while blind", f"list {number}")


def next_number(connection: Connection, study: Study) -> int:
    last = select(func.max(payments.c.batch)).where(payments.c.study_id == study.id)
    return (connection.scalar(last) or 0) + 1


def lists_of(connection: Connection, study: Study) -> Sequence[Any]:
    """The newest first."""
    identity = payments.c["batch", "purpose", "at"]
    query = (
        select(*identity, func.count().label("people"), func.sum(payments.c.cents).label("cents"))
        .where(payments.c.study_id == study.id)
        .group_by(*identity)
    )
    return connection.execute(query.order_by(payments.c.batch.desc())).all()


def bulk_lines(connection: Connection, study: Study, number: int) -> list[str]:
    """Prolific's bulk format. A run without a recruiter's ID goes by its own."""
    query = (
        select(_PAYEE, payments.c.cents)
        .join_from(payments, runs, payments.c.run_id == runs.c.id)
        .where(payments.c.study_id == study.id, payments.c.batch == number)
    )
    rows = connection.execute(query.order_by(runs.c.id))
    return [f"{who},{amount // 100}.{amount % 100:02}" for who, amount in rows]


def _unpaid(study: Study, purpose: Purpose) -> Select[*tuple[Any, ...]]:
    def given(what: Purpose) -> Any:
        mine = (payments.c.run_id == runs.c.id, payments.c.purpose == what)
        return select(payments.c.cents).where(*mine).scalar_subquery()

    played = select(func.count()).where(trials.c.run_id == runs.c.id).scalar_subquery()
    done, states = (
        (runs.c.points, ["finished"])
        if purpose == "bonus"
        else (played, ["dropped", "screened_out"])
    )
    return (
        select(*runs.c["id", "participant", "recruiter_id"], done, given("partial_fee"))
        .where(runs_of(study, "live"), status().in_(states), given(purpose).is_(None))
        .order_by(runs.c.id)
    )
