"""How far a study's runs have come."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from sqlalchemy import Connection, Label, case, func, select

from lvoc_app.admin.visibility import runs_of, shown_flags
from lvoc_app.database.tables import leavers, runs
from lvoc_app.runs.places import included, playing
from lvoc_app.studies.store import Study

STANDINGS = ("playing", "finished", "dropped", "screened_out", "excluded")


def status() -> Label[Any]:
    """A run's state, with the active ones split by whether they have been heard from lately."""
    return case(
        (playing(), "playing"), (runs.c.state == "active", "dropped"), else_=runs.c.state
    ).label("status")


def standing() -> Label[Any]:
    """The one of STANDINGS under which a run is counted."""
    return case((included(), status()), else_="excluded").label("standing")


@dataclass
class Progress:
    standings: Counter[tuple[int, str]] = field(default_factory=Counter)  # by group
    totals: Counter[str] = field(default_factory=Counter)
    playing_at: Counter[str] = field(default_factory=Counter)  # by stage
    left_at: Counter[tuple[int, str]] = field(default_factory=Counter)  # by group and stage
    turned_away: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    flagged: int = 0


def progress_of(connection: Connection, study: Study, kind: str) -> Progress:
    found, blind = Progress(), study.hides(kind)
    query = select(runs.c.group, runs.c.stage, status(), standing(), runs.c.flags)
    for group, stage, state, counted_as, raised in connection.execute(
        query.where(runs_of(study, kind))
    ):
        found.standings[group, counted_as] += 1
        if state == "playing":
            found.playing_at[stage] += 1
        elif state == "dropped":
            found.left_at[group, stage] += 1
        if flags := shown_flags(raised, blind):
            found.flags.update(flags.keys())
            found.flagged += 1
    _add_leavers(connection, study, kind, found)
    for (_, counted_as), count in found.standings.items():
        found.totals[counted_as] += count
    return found


def typical_seconds(connection: Connection, study: Study, kind: str) -> float | None:
    """The median time that a finished run took."""
    query = select(runs.c.ended_at - runs.c.created_at).where(runs.c.state == "finished")
    seconds = connection.scalars(query.where(runs_of(study, kind))).all()
    return median(seconds) if seconds else None


def counts_by_study(connection: Connection) -> Counter[tuple[int, str]]:
    """For each study's number: its live runs by standing, and its other runs by kind."""
    counted_as = case((runs.c.kind == "live", standing()), else_=runs.c.kind).label("counted_as")
    each = select(runs.c.study_id, counted_as).subquery()
    rows = connection.execute(select(each, func.count()).group_by(*each.c))
    return Counter({(study_id, name): count for study_id, name, count in rows})


def _add_leavers(connection: Connection, study: Study, kind: str, found: Progress) -> None:
    traits = (leavers.c.reason, leavers.c.group, leavers.c.stage)
    query = select(*traits, func.count()).group_by(*traits)
    for reason, group, stage, count in connection.execute(
        query.where(leavers.c.study_id == study.id, leavers.c.kind == kind)
    ):
        if reason == "withdrawn":
            found.standings[group, reason] += count
            found.left_at[group, stage] += count
        else:
            found.turned_away[reason] += count
