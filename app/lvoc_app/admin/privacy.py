"""What a study holds about people, and purging their recruiter IDs."""

from flask import flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, func, select

from lvoc.errors import InputError
from lvoc_app.admin import ledger
from lvoc_app.admin.blueprint import blueprint, refusal_shown, require_typed
from lvoc_app.admin.visibility import runs_of
from lvoc_app.admin.wording import counted
from lvoc_app.database.erasure import erasure_pending, finish_erasures
from lvoc_app.database.tables import documents, runs, withdrawn_ids
from lvoc_app.runs.oversight import purge_recruiter_ids
from lvoc_app.runs.places import playing
from lvoc_app.studies.store import Study, all_studies, study_named
from lvoc_app.web import database, settings


@blueprint.get("/studies/<study>/privacy")
def privacy(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        live = runs_of(found, "live")
        named = runs.c.recruiter_id.is_not(None) | runs.c.recruiter_parameters.is_not(None)
        hashes = select(func.count()).where(withdrawn_ids.c.study_id == found.id)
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
            joined=[each.name for each in _joined_studies(connection, found) if not each.purged_at],
            withdrawn=connection.scalar(hashes),
            erasing=erasure_pending(connection),
            on_postgres=not database().file,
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
            require_typed(study, "purged")
            purge_recruiter_ids(connection, found)
        flash(erasure_news("Every recruiter ID"))
    return redirect(url_for("admin.privacy", study=study), 303)


def erasure_news(what: str) -> str:
    """Finish an erasure that has been committed, and say truly how far it has got."""
    if not finish_erasures(database(), settings().data):
        return (
            f"{what} is deleted from the study, but the server's files still hold traces. "
            "The server will remove them by itself, and the Privacy page shows when it has."
        )
    beyond = "" if database().file else ", and so may PostgreSQL's write-ahead log"
    return f"{what} is erased. Backups and exports that you made earlier still hold it{beyond}."


def _obstacles(connection: Connection, study: Study) -> list[str]:
    """Why the IDs are still needed."""
    found = []
    if study.state != "closed":
        found.append("Close the study: while it is open, IDs keep people from taking part twice.")
    if busy := connection.scalar(select(func.count()).where(runs_of(study, "live"), playing())):
        found.append(f"Wait for {counted(busy, 'person', 'people')} still playing.")
    if owed := sum(len(ledger.due(connection, study, purpose)) for purpose in ledger.PURPOSES):
        found.append(
            f"Hand out the {counted(owed, 'payment')} still due, or withhold any held back."
        )
    for other in _joined_studies(connection, study):
        if other.spec.recruiting.follows == study.name and other.state != "closed":
            found.append(f"Close {other.name}, which needs these IDs to admit this study's people.")
    return found


def _joined_studies(connection: Connection, study: Study) -> list[Study]:
    """Those that follow it or that it follows, whose runs share its people's pseudonyms."""
    return [
        other
        for other in all_studies(connection)
        if study.name == other.spec.recruiting.follows
        or other.name == study.spec.recruiting.follows
    ]
