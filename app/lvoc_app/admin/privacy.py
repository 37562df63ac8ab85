"""What a study holds about people, and purging their recruiter IDs."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, func, select

from lvoc.errors import InputError
from lvoc_app.admin import ledger
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.visibility import runs_of
from lvoc_app.admin.wording import counted
from lvoc_app.database.tables import documents, runs
from lvoc_app.runs.oversight import purge_recruiter_ids
from lvoc_app.runs.places import playing
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database


@blueprint.get("/studies/<study>/privacy")
def privacy(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        live = runs_of(found, "live")
        named = runs.c.recruiter_id.is_not(None) | runs.c.recruiter_parameters.is_not(None)
        first, last = func.min(runs.c.created_at), func.max(runs.c.created_at)
        consents = (
            select(documents.c.text, func.count(), first, last)
            .join_from(runs, documents, runs.c.consent_digest == documents.c.digest)
            .where(live)
            .group_by(documents.c.digest)
        )
        return render_template(
            "admin/privacy.html",
            study=found,
            identified=connection.scalar(select(func.count()).where(live, named)),
            obstacles=_obstacles(connection, found),
            consents=connection.execute(consents.order_by(first)).all(),
        )


@blueprint.post("/studies/<study>/purge")
def purge(study: str) -> ResponseReturnValue:
    with refusal_shown():
        with database().writing() as connection:
            found = study_named(connection, study, lock=True)
            if obstacles := _obstacles(connection, found):
                raise InputError(f"Nothing was purged. {' '.join(obstacles)}")
            if request.form.get("confirmation", "").strip() != study:
                raise InputError(f"Nothing was purged. To confirm, type {study}.")
            purge_recruiter_ids(connection, found)
        database().scrub()
        flash("The recruiter IDs are erased. Backups made before now still hold them.")
    return redirect(url_for("admin.privacy", study=study), 303)


def _obstacles(connection: Connection, study: Study) -> list[str]:
    """Why the IDs are still needed."""
    found = []
    if study.state != "closed":
        found.append("Close the study: while it is open, IDs keep people from taking part twice.")
    if busy := connection.scalar(select(func.count()).where(runs_of(study, "live"), playing())):
        found.append(f"Wait for {counted(busy, 'person', 'people')} still playing.")
    if owed := sum(len(ledger.due(connection, study, purpose)) for purpose in ledger.PURPOSES):
        found.append(f"Hand out the {counted(owed, 'payment')} still due.")
    return found
