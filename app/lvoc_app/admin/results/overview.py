"""A study's results at a glance: data beside model, the models compared, and the population."""

from collections import Counter
from typing import Any

from flask import flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, select

from lvoc import __version__
from lvoc.reports.comparison import HEADINGS
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.admin.visibility import view_of
from lvoc_app.admin.wording import counted
from lvoc_app.database.derived import jobs, queue, queue_fit
from lvoc_app.database.tables import runs
from lvoc_app.exports.selection import Selection, select_runs
from lvoc_app.exports.tables import fit_inputs
from lvoc_app.jobs.stamps import overview_inputs, population_inputs
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database, settings

FAILURES_SHOWN = 10
_INPUTS = {"overview": overview_inputs, "population": population_inputs}


@blueprint.get("/studies/<study>/results")
def results(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        if view["blind"]:
            return render_template("admin/results/overview.html", **view)
        selection = _analysed(connection, found, view["kind"])
        inputs = overview_inputs(connection, selection, settings().models)
        job = job_about(connection, _subject("overview", found, view["kind"]))
        view |= _fits(connection, selection)
        view["population"] = pooled = job_about(
            connection, _subject("population", found, view["kind"])
        )
        if pooled and pooled.result:
            wanted = population_inputs(connection, selection, settings().models)
            view["population_stale"] = pooled.inputs != wanted
    stale = job is None or (job.inputs, job.version) != (inputs, __version__)
    failed_on_these = job and job.state == "failed" and job.arguments["wanted"] == inputs
    if selection.run_ids and stale and not is_under_way(job) and not failed_on_these:
        _queue("overview", found, view["kind"], wanted=inputs)
    return render_template(
        "admin/results/overview.html",
        selection=selection,
        job=job,
        stale=stale,
        headings=HEADINGS,
        **view,
    )


@blueprint.get("/studies/<study>/results/<any(overview, population):task>/<name>")
def results_file(study: str, task: str, name: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        kind = view_of(connection, found)["kind"]
        inputs = _INPUTS[task](connection, _analysed(connection, found, kind), settings().models)
        job = job_about(connection, _subject(task, found, kind))
        stale = job is not None and job.inputs != inputs
        return send_stored(connection, job, name, f"{found.name}-{kind}", stale=stale)


@blueprint.post("/studies/<study>/results/population")
def fit_population(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        kind = _analysed(connection, found, view_of(connection, found)["kind"]).kind
        job = job_about(connection, _subject("population", found, kind))
    if not is_under_way(job):
        _queue("population", found, kind)
    return redirect(url_for("admin.results", study=study, kind=kind, _anchor="population"), 303)


@blueprint.post("/studies/<study>/results/retry")
def retry_results(study: str) -> ResponseReturnValue:
    with database().writing() as connection:
        found = study_named(connection, study)
        kind = view_of(connection, found)["kind"]
        failed = runs.select().join(jobs, jobs.c.run_id == runs.c.id)
        failed = failed.where(_analysed(connection, found, kind).where, jobs.c.state == "failed")
        again = connection.execute(failed.with_for_update(of=runs, key_share=True)).all()
        for run in again:
            queue_fit(connection, run)
    _queue("overview", found, kind, wanted=None)
    flash(f"{counted(len(again), 'failed fit')} and the figures will be computed again.")
    return redirect(url_for("admin.results", study=study, kind=kind), 303)


def _analysed(connection: Connection, study: Study, kind: str) -> Selection:
    return select_runs(connection, study, kind).analysed(connection)


def _fits(connection: Connection, selection: Selection) -> dict[str, Any]:
    """How far the runs' fits have come, which failed, and a run whose page shows one."""
    status = jobs.c.result[("fits", 0, "status")].as_string().label("status")
    query = select(*runs.c["participant", "rewarded_saved"], *jobs.c["state", "inputs"], status)
    query = query.outerjoin(jobs, jobs.c.run_id == runs.c.id).where(selection.where)
    by_standing: dict[str, list[str]] = {}
    for run in connection.execute(query.order_by(runs.c.id)):
        by_standing.setdefault(_standing(run), []).append(run.participant)
    return {
        "fits": Counter({standing: len(names) for standing, names in by_standing.items()}),
        "failed": by_standing.get("failed", [])[:FAILURES_SHOWN],
        "example": by_standing.get("complete", [None])[0],
    }


def _standing(run: Any) -> str:
    """A run has `begun` once the main model is fitted, and its other models are still to come."""
    if run.state == "failed":
        return "failed"
    if run.inputs == fit_inputs(run) and run.status != "refused":
        return "begun" if is_under_way(run) else "complete"
    return "waiting" if is_under_way(run) else "unfitted"


def _subject(task: str, study: Study, kind: str) -> str:
    return f"{task} {study.id} {kind}"


def _queue(task: str, study: Study, kind: str, **arguments: Any) -> None:
    with database().writing() as connection:
        subject = _subject(task, study, kind)
        queue(connection, task, subject, study_id=study.id, kind=kind, **arguments)
