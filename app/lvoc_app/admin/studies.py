"""The list of studies, and opening, closing, deleting and downloading one."""

from typing import Literal

from flask import Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lvoc.errors import InputError
from lvoc_app.admin.blueprint import blueprint, refusal_shown, require_typed
from lvoc_app.admin.progress import counts_by_study
from lvoc_app.studies.file import study_toml
from lvoc_app.studies.store import all_studies, delete_draft, set_state, study_named
from lvoc_app.web import database


@blueprint.get("/", strict_slashes=False)
def studies() -> ResponseReturnValue:
    with database().reading() as connection:
        found, counts = all_studies(connection), counts_by_study(connection)
    return render_template("admin/studies.html", studies=found, counts=counts)


@blueprint.post("/studies/<study>/<any(open, closed):state>")
def change_state(study: str, state: Literal["open", "closed"]) -> ResponseReturnValue:
    with refusal_shown():
        with database().writing() as connection:
            found = study_named(connection, study, lock=True)
            unblinds = state == "closed" and found.blind and found.frozen_at
            if unblinds and not request.form.get("unblind"):
                raise InputError("Closing reveals the outcomes for good. Confirm that to close.")
            set_state(connection, study, state)
        flash(
            "The study is open. Its link is on the Recruiting page."
            if state == "open"
            else "The study is closed. Nobody new can start; those who are playing can finish."
        )
    return redirect(url_for("admin.overview", study=study), 303)


@blueprint.get("/studies/<study>/study.toml")
def study_file(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
    return Response(
        study_toml(found.spec),
        content_type="application/toml; charset=utf-8",
        headers={"Content-Disposition": f"attachment; filename={found.name}.toml"},
    )


@blueprint.post("/studies/<study>/delete")
def delete_study(study: str) -> ResponseReturnValue:
    with refusal_shown():
        require_typed(study, "deleted")
        with database().writing() as connection:
            delete_draft(connection, study)
        flash(f"The draft {study} was deleted.")
        return redirect(url_for("admin.studies"), 303)
    return redirect(url_for("admin.edit_study", study=study), 303)
