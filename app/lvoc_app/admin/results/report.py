"""The paper's whole analysis of a study, as a background job."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, select

from lvoc.errors import InputError
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.admin.visibility import view_of
from lvoc_app.database.derived import queue, stored_names
from lvoc_app.database.tables import runs
from lvoc_app.exports.selection import Selection, select_runs
from lvoc_app.jobs.stamps import report_inputs
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database, settings


@blueprint.get("/studies/<study>/report")
def report(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        if not view["blind"]:
            view["selection"] = selection = select_runs(connection, found, view["kind"])
            view["has_trials"] = _has_trials(connection, selection)
            view["analysed"] = len(selection.analysed(connection).run_ids)
            view["job"] = job = job_about(connection, _subject(found, view["kind"]))
            if job and job.result:
                view["stale"] = job.inputs != report_inputs(
                    connection, selection, settings().models
                )
                view["files"] = stored_names(connection, job.id)
    return render_template("admin/results/report.html", **view)


@blueprint.post("/studies/<study>/report")
def start_report(study: str) -> ResponseReturnValue:
    with refusal_shown(), database().writing() as connection:
        found = study_named(connection, study, lock=True)
        kind = view_of(connection, found)["kind"]
        if not _has_trials(connection, select_runs(connection, found, kind)):
            raise InputError("There are no trials to analyse yet.")
        if not is_under_way(job_about(connection, _subject(found, kind))):
            queue(connection, "report", _subject(found, kind), study_id=found.id, kind=kind)
    return redirect(url_for("admin.report", study=study, kind=kind), 303)


# The kind is in the path, since a report links to its tables and figures by their bare names.
@blueprint.get("/studies/<study>/report/<any(live, pilot, agent):kind>/<name>")
def report_file(study: str, kind: str, name: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        inputs = report_inputs(connection, select_runs(connection, found, kind), settings().models)
        job = job_about(connection, _subject(found, kind))
        stale = job is not None and job.inputs != inputs
        back = url_for("admin.report", study=study, kind=kind), f"the admin pages of {study}"
        return send_stored(connection, job, name, f"{study}-{kind}", stale=stale, back=back)


def _has_trials(connection: Connection, selection: Selection) -> bool:
    query = select(runs.c.id).where(selection.where, runs.c.rewarded_saved > 0)
    return connection.scalar(query.limit(1)) is not None


def _subject(study: Study, kind: str) -> str:
    return f"report {study.id} {kind}"
