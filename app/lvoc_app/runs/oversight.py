"""What is done to a run by hand: excluding, restoring, erasing, and purging recruiter IDs."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc_app.database.connection import upsert
from lvoc_app.database.derived import forget_study_results
from lvoc_app.database.erasure import note_erasure
from lvoc_app.database.tables import leavers, runs, studies, withdrawn_ids
from lvoc_app.runs.access import Run
from lvoc_app.runs.identities import id_digest
from lvoc_app.runs.messages import Farewell
from lvoc_app.runs.redaction import (
    ids_of,
    personal_parameters,
    redact_stored_reasons,
    redacted_reason,
)
from lvoc_app.runs.status import farewell
from lvoc_app.studies.store import Study, study_numbered, write_log

LONGEST_REASON = 500
PURGED = "purged recruiter IDs"


def decide(connection: Connection, chosen: Sequence[Run], reason: str, *, excluding: bool) -> None:
    """Exclude or restore runs of one study, for one reason."""
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise InputError(f"Give a reason, of at most {LONGEST_REASON} characters.")
    reason = redacted_reason(connection, chosen, reason)
    exclusion, action = ("manual", "excluded") if excluding else ("restored", "restored")
    for run in chosen:
        update = runs.update().where(runs.c.id == run.id)
        connection.execute(update.values(exclusion=exclusion, exclusion_reason=reason))
        write_log(connection, run.study_id, action, reason, run.id)


def withdraw(connection: Connection, run: Run) -> Farewell:
    """Delete a run and all that came of it. Call `finish_erasures` after the commit.

    Do not lock the run first: payment lists and purges lock the study and then its runs.
    """
    study = study_numbered(connection, run.study_id, lock=True)
    if last := connection.execute(runs.delete().where(runs.c.id == run.id).returning(runs)).first():
        stage = last.stage if last.state == "active" else last.state
        trace = {"study_id": study.id, "kind": run.kind, "group": run.group, "stage": stage}
        connection.execute(leavers.insert().values(reason="withdrawn", **trace))
        if last.recruiter_id:
            bar_from_enrolling(connection, study.id, id_digest(study, last.recruiter_id))
        redact_stored_reasons(connection, ids_of(last))
        forget_study_results(connection, study.id, run.kind)
        note_erasure(connection)
    return farewell(study, run.kind, "withdrawn", run.recruiter_id)


def bar_from_enrolling(connection: Connection, study_id: int, digest: str) -> None:
    insert = upsert(connection, withdrawn_ids).on_conflict_do_nothing()
    connection.execute(insert.values(study_id=study_id, digest=digest))


def purge_recruiter_ids(connection: Connection, study: Study) -> None:
    """Cut the last tie between runs and people. Call `finish_erasures` after the commit."""
    named = connection.execute(runs.select().where(runs.c.study_id == study.id)).all()
    redact_stored_reasons(connection, set().union(*map(ids_of, named)))
    purge = runs.update().where(runs.c.study_id == study.id)
    personal = personal_parameters(connection, study)
    for run in named:
        if not personal.isdisjoint(link := run.link_parameters or {}):
            rest = {name: value for name, value in link.items() if name not in personal}
            connection.execute(purge.filter_by(id=run.id).values(link_parameters=rest or None))
    connection.execute(
        purge.values(recruiter_id=None, recruiter_parameters=None, address_bucket=None)
    )
    connection.execute(withdrawn_ids.delete().where(withdrawn_ids.c.study_id == study.id))
    connection.execute(
        studies.update().where(studies.c.id == study.id).values(purged_at=time.time())
    )
    write_log(connection, study.id, PURGED)
    note_erasure(connection)
