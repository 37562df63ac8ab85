"""Who holds a place in a study, and which place the next person gets."""

import hmac
import random
import time
from collections import Counter
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from lvoc_app.database.tables import runs
from lvoc_app.studies.store import Study

IDLE_SECONDS = 20 * 60  # an active run that stores nothing for longer counts as dropped out
SLOWEST_PACE_SECONDS = 10  # for each rewarded trial, averaged since enrolment
WAITING_SHARE = 0.1  # of a study's places, for runs that share an address and are not playing


def included() -> ColumnElement[bool]:
    return or_(runs.c.exclusion.is_(None), runs.c.exclusion == "restored")


def playing() -> ColumnElement[bool]:
    return and_(runs.c.state == "active", runs.c.seen_at > time.time() - IDLE_SECONDS)


def holds_a_place() -> ColumnElement[bool]:
    return and_(or_(runs.c.state == "finished", playing()), included())


def places_held(connection: Connection, study: Study, kind: str) -> Counter[tuple[int, int]]:
    """The number of runs by group and counterbalancing turn."""
    query = (
        select(runs.c.group, runs.c.turn, func.count())
        .where(runs.c.study_id == study.id, runs.c.kind == kind, holds_a_place())
        .group_by(runs.c.group, runs.c.turn)
    )
    return Counter({(group, turn): count for group, turn, count in connection.execute(query)})


def has_stopped(study: Study, held: Counter[tuple[int, int]], spared: int = 0) -> bool:
    """Whether the study is closed, or its plan's stopping rule admits no more live runs."""
    plan = study.spec.plan
    return (
        study.state == "closed"
        or study.purged_at is not None
        or (plan.target_size is not None and held.total() - spared >= plan.target_size)
        or (plan.last_day is not None and datetime.now(UTC).date() > plan.last_day)
    )


def has_room(connection: Connection, study: Study, network: str) -> bool:
    """Whether a newcomer from `network` may take a place.

    Runs that are not keeping pace count in full against their own address, so a class behind one
    router stops at the target. Against everyone else, one counts for each address, as a person
    who reads the instructions does. The rest together count only up to a share of the places.
    """
    slow = runs.c.created_at + SLOWEST_PACE_SECONDS * runs.c.rewarded_saved < time.time()
    elsewhere = runs.c.address_bucket != address_bucket(study, network)
    waiting = select(func.count()).where(
        runs.c.study_id == study.id, playing(), included(), slow, elsewhere
    )
    counts = connection.scalars(waiting.group_by(runs.c.address_bucket))
    further = sum(count - 1 for count in counts)
    spared = max(0, further - int(WAITING_SHARE * (study.spec.plan.target_size or 0)))
    return not has_stopped(study, places_held(connection, study, "live"), spared)


def address_bucket(study: Study, network: str) -> str:
    """One of 65,536, each of which stands for tens of thousands of addresses."""
    return hmac.digest(study.secret.encode(), f"network {network}".encode(), "sha256")[:2].hex()


def emptiest_place(study: Study, held: Counter[tuple[int, int]]) -> tuple[int, int]:
    """A group and a turn. Chance settles ties between groups, so nobody can foresee one."""
    design = study.spec.design
    turns = range(design.turns)
    group = min(
        design.groups,
        key=lambda group: (sum(held[group, turn] for turn in turns), random.random()),
    )
    return group, min(turns, key=lambda turn: held[group, turn])
