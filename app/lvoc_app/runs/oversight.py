"""What is done to a run by hand: excluding, restoring, erasing, and purging recruiter IDs."""

import re

from sqlalchemy import Connection, select

from lvoc.errors import InputError
from lvoc_app.database.derived import forget_study_results
from lvoc_app.database.tables import leavers, runs
from lvoc_app.runs.access import Run
from lvoc_app.runs.messages import Farewell
from lvoc_app.runs.status import farewell
from lvoc_app.studies.store import Study, study_numbered, write_log

LONGEST_REASON = 500
SHORTEST_OTHER_ID = 4  # in a reason, anything shorter is more likely a count than someone else


def exclude(connection: Connection, run: Run, reason: str) -> None:
    _decide(connection, run, "manual", "excluded", reason)


def restore(connection: Connection, run: Run, reason: str) -> None:
    _decide(connection, run, "restored", "restored", reason)


def withdraw(connection: Connection, run: Run) -> Farewell:
    """Erase a run and all that came of it. Call `Database.scrub` after the commit.

    Do not lock the run first: payment lists and purges lock the study and then its runs.
    """
    study = study_numbered(connection, run.study_id, lock=True)
    erase = runs.delete().where(runs.c.id == run.id).returning(*runs.c["state", "stage"])
    if last := connection.execute(erase).first():  # or another request was first
        stage = last.stage if last.state == "active" else last.state
        trace = {"study_id": study.id, "kind": run.kind, "group": run.group, "stage": stage}
        connection.execute(leavers.insert().values(reason="withdrawn", **trace))
        forget_study_results(connection, study.id, run.kind)
    return farewell(study, run.kind, "withdrawn", run.recruiter_id)


def purge_recruiter_ids(connection: Connection, study: Study) -> None:
    """Cut the last tie between runs and people. Call `Database.scrub` after the commit."""
    purge = runs.update().where(runs.c.study_id == study.id)
    connection.execute(purge.values(recruiter_id=None, recruiter_parameters=None))
    write_log(connection, study.id, "purged recruiter IDs")


def _decide(connection: Connection, run: Run, exclusion: str, action: str, reason: str) -> None:
    reason = " ".join(reason.replace("\0", " ").split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"Give a reason, of at most {LONGEST_REASON} characters.")
    reason = _anonymous(connection, run, reason)
    update = runs.update().where(runs.c.id == run.id)
    connection.execute(update.values(exclusion=exclusion, exclusion_reason=reason))
    write_log(connection, run.study_id, action, reason, run.id)


def _anonymous(connection: Connection, run: Run, reason: str) -> str:
    """A reason is exported, and outlives a purge, so an ID pasted into it is never stored."""
    others = connection.scalars(select(runs.c.recruiter_id).where(runs.c.recruiter_id.is_not(None)))
    known = {*others, *(run.recruiter_parameters or {}).values()}
    ids = {each for each in known if len(each) >= SHORTEST_OTHER_ID or each == run.recruiter_id}
    lowered = reason.lower()
    for each in sorted((each for each in ids if each.lower() in lowered), key=len, reverse=True):
        reason = re.sub(rf"(?i)(?<!\w){re.escape(each)}(?!\w)", "[recruiter ID]", reason)
    return reason
