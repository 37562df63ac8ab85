"""Who holds a place in a study, and which place the next person gets."""

import random
import time
from collections import Counter
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from lvoc.task.design import COLOR_COUNT
from lvoc_app.database.tables import runs
from lvoc_app.studies.store import Study

IDLE_SECONDS = 20 * 60  # an active run that is silent for longer counts as dropped out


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


def has_stopped(study: Study, held: Counter[tuple[int, int]]) -> bool:
    """Whether the study is closed, or its plan's stopping rule admits no more live runs."""
    plan = study.spec.plan
    return (
        study.state == "closed"
        or (plan.target_size is not None and held.total() >= plan.target_size)
        or (plan.last_day is not None and datetime.now(UTC).date() > plan.last_day)
    )


def emptiest_place(study: Study, held: Counter[tuple[int, int]]) -> tuple[int, int]:
    """A group and a turn. Chance settles ties between groups, so nobody can foresee one."""
    design = study.spec.design
    group = min(
        design.groups,
        key=lambda group: (sum(held[group, turn] for turn in range(COLOR_COUNT)), random.random()),
    )
    turns = range(COLOR_COUNT if design.counterbalance else 1)
    return group, min(turns, key=lambda turn: held[group, turn])
