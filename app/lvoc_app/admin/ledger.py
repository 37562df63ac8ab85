"""What live runs are owed, and the numbered lists on which it has been handed out.

Exclusion plays no part: an excluded run is paid like any other.
"""

import time
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Select, case, func, select

from lvoc.errors import InputError
from lvoc_app.admin.progress import status
from lvoc_app.admin.visibility import runs_of
from lvoc_app.database.tables import payments, runs, trials
from lvoc_app.runs.flags import signs_of_a_program
from lvoc_app.studies.payment import cents
from lvoc_app.studies.store import Study, study_named, write_log

Purpose = Literal["bonus", "partial_fee"]
PURPOSES: tuple[Purpose, ...] = ("bonus", "partial_fee")
Decision = Literal["pay", "withhold"]

# The signs of a program. The other flags say how well a person played, which never delays pay.
HOLDING_FLAGS = frozenset({"too_fast", "automated", "scripted"})
HASTY_SECONDS = 1  # for each trial
LONGEST_PROLIFIC_LIST = 200
_PAYEE = func.coalesce(runs.c.recruiter_id, runs.c.participant)


class Account(NamedTuple):
    """A live run that is over, and whose bonus or share of the fee is on no list yet."""

    run_id: int
    participant: str
    recruiter: str
    recruiter_id: str | None
    purpose: Purpose
    done: int  # points for a bonus, trials for a part of the fee
    cents: int
    seconds: float
    flags: dict[str, str]
    decision: Decision | None

    @property
    def is_held(self) -> bool:
        """Whether it waits for the researcher's decision."""
        return self.decision is None and not HOLDING_FLAGS.isdisjoint(self.flags)

    @property
    def is_cleared(self) -> bool:
        return not self.is_held and self.decision != "withhold"


def accounts(connection: Connection, study: Study, *, lock: bool = False) -> list[Account]:
    """Finishers, who are owed the fee even if no bonus, and those owed a share of it."""
    query = _unpaid(study)
    if lock:  # against a withdrawal meanwhile
        query = query.with_for_update(read=True, key_share=True, of=runs)
    unpaid, found = connection.execute(query).all(), []
    signs = signs_of_a_program(connection, [run for run in unpaid if _may_lack_flags(run)])
    for run in unpaid:
        finished = run.state == "finished"
        owed = _bonus(study, run) if finished else _share_of_fee(study, run)
        if finished or owed > 0:
            found.append(
                Account(
                    run_id=run.id,
                    participant=run.participant,
                    recruiter=run.recruiter,
                    recruiter_id=run.recruiter_id,
                    purpose="bonus" if finished else "partial_fee",
                    done=run.done,
                    cents=max(owed, 0),
                    seconds=run.seconds,
                    flags=signs.get(run.id, {}) | (run.flags or {}),
                    decision=run.payment_decision,
                )
            )
    return found


def due(connection: Connection, study: Study, purpose: Purpose) -> list[Account]:
    """All that is still to be paid or decided."""
    return [
        each
        for each in accounts(connection, study)
        if each.purpose == purpose and (each.is_held or (each.is_cleared and each.cents))
    ]


def ready(among: Sequence[Account], purpose: Purpose) -> list[Account]:
    return [each for each in among if each.purpose == purpose and each.is_cleared and each.cents]


def next_list(owed: Sequence[Account]) -> list[Account]:
    """Prolific refuses a whole list that is too long, or that holds one ID from elsewhere."""
    together = [each for each in owed if each.recruiter == owed[0].recruiter]
    from_prolific = owed and owed[0].recruiter == "prolific"
    return together[:LONGEST_PROLIFIC_LIST] if from_prolific else together


def decide(
    connection: Connection, name: str, participants: Collection[str], decision: Decision
) -> int:
    """Allow or withhold the payment of some runs. Returns how many that changed."""
    study = study_named(connection, name, lock=True)
    chosen = [
        each.run_id
        for each in accounts(connection, study, lock=True)
        if each.participant in participants and each.decision != decision
    ]
    action = "allowed a payment" if decision == "pay" else "withheld a payment"
    for run_id in chosen:
        update = runs.update().where(runs.c.id == run_id)
        connection.execute(update.values(payment_decision=decision))
        write_log(connection, study.id, action, run_id=run_id)
    return len(chosen)


def to_approve(connection: Connection, study: Study) -> list[str]:
    """The IDs of the finishers whom nothing holds back, in the order of finishing."""
    kept_off = {each.run_id for each in accounts(connection, study) if not each.is_cleared}
    query = select(runs.c.id, runs.c.recruiter_id).where(
        runs_of(study, "live"), runs.c.state == "finished", runs.c.recruiter_id.is_not(None)
    )
    rows = connection.execute(query.order_by(runs.c.ended_at))
    return [recruiter_id for run_id, recruiter_id in rows if run_id not in kept_off]


def overpaid(connection: Connection, study: Study) -> list[tuple[str, int]]:
    """Finishers who got more in part of the fee than their bonus, and by how many cents."""
    query = (
        select(_PAYEE, runs.c.points, runs.c.created_at, payments.c.cents)
        .join_from(payments, runs, payments.c.run_id == runs.c.id)
        .where(runs_of(study, "live"), runs.c.state == "finished")
        .where(payments.c.purpose == "partial_fee")
    )
    return [
        (who, excess)
        for who, points, enrolled_at, advance in connection.execute(query.order_by(runs.c.id))
        if (excess := advance - cents(study.bonus_for(points, enrolled_at))) > 0
    ]


def hand_out(connection: Connection, name: str, purpose: Purpose, number: int) -> None:
    """Put what is due on list `number`, which must be the next, as the page showed it."""
    study = study_named(connection, name, lock=True)
    if number != (coming := next_number(connection, study)):
        raise InputError(
            f"No new list was made, since list {coming - 1} was made after that page was loaded, "
            "by a second click or by a colleague. It is below; make sure that it is pasted once."
        )
    owed = next_list(ready(accounts(connection, study, lock=True), purpose))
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


def _may_lack_flags(run: Any) -> bool:
    """Flags are stored when a run ends, which a program can avoid by falling silent.

    Those that the first release stored lack the clock's, so a hasty finisher is timed again.
    """
    return bool(run.state != "finished" or run.seconds < HASTY_SECONDS * run.rewarded_saved)


def _bonus(study: Study, run: Any) -> int:
    # Someone who was given part of the fee, and then finished, gets the whole fee from the
    # recruiter, so that part comes off the bonus.
    advance: int = run.advance or 0
    return cents(study.bonus_for(run.done, run.created_at)) - advance


def _share_of_fee(study: Study, run: Any) -> int:
    design, screened_out = study.spec.design, run.state == "screened_out"
    whole_run = design.training_trials * design.has_training + design.rewarded_trials
    return max(
        cents(
            terms.part_fee_for(run.done, whole_run)
            - screened_out * study.spec.payment.screen_out_fee
        )
        for terms in study.terms_for(run.created_at)
    )


def _unpaid(study: Study) -> Select[*tuple[Any, ...]]:
    def given(what: Purpose) -> Any:
        mine = (payments.c.run_id == runs.c.id, payments.c.purpose == what)
        return select(payments.c.cents).where(*mine).scalar_subquery()

    finished = runs.c.state == "finished"
    played = select(func.count()).where(trials.c.run_id == runs.c.id).scalar_subquery()
    # After a restore, a run can lack the last trials for which its bonus has been handed out.
    paid = func.coalesce(given("bonus"), case((~finished, given("partial_fee"))))
    return (
        select(
            *runs.c["id", "participant", "recruiter", "recruiter_id", "state", "created_at"],
            *runs.c["kind", "design_digest", "rewarded_saved", "environment"],
            *runs.c["flags", "payment_decision"],
            case((finished, runs.c.points), else_=played).label("done"),
            (func.coalesce(runs.c.ended_at, runs.c.seen_at) - runs.c.created_at).label("seconds"),
            given("partial_fee").label("advance"),
        )
        .where(runs_of(study, "live"), status() != "playing", paid.is_(None))
        .order_by(runs.c.id)
    )
