"""A study's results at a glance: Figure 4, data beside model, and the model comparison."""

from flask import flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from lvoc import __version__
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.admin.visibility import view_of
from lvoc_app.admin.wording import counted
from lvoc_app.database.derived import jobs, queue, queue_fit
from lvoc_app.database.tables import runs
from lvoc_app.exports.selection import require_sight
from lvoc_app.jobs.stamps import overview_inputs, overview_runs
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database

FAILURES_SHOWN = 10


@blueprint.get("/studies/<study>/results")
def results(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        view = view_of(connection, found)
        if view["blind"]:
            return render_template("admin/results/overview.html", **view)
        selection = overview_runs(connection, found, view["kind"])
        inputs = overview_inputs(connection, selection)
        job = job_about(connection, _subject(found, view["kind"]))
        fits = select(jobs.c.state).join(runs, runs.c.id == jobs.c.run_id).where(selection.where)
        by_state = fits.add_columns(func.count()).group_by(jobs.c.state)
        failed = fits.add_columns(runs.c.participant).where(jobs.c.state == "failed")
        view["fits"] = {state: count for state, count in connection.execute(by_state)}  # noqa: C416
        view["failed"] = connection.execute(failed.order_by(runs.c.id).limit(FAILURES_SHOWN)).all()
    stale = job is None or (job.inputs, job.version) != (inputs, __version__)
    failed_on_these = job and job.state == "failed" and job.arguments["wanted"] == inputs
    if selection.run_ids and stale and not is_under_way(job) and not failed_on_these:
        _queue_overview(found, view["kind"], inputs)
    return render_template(
        "admin/results/overview.html", selection=selection, job=job, stale=stale, **view
    )


@blueprint.get("/studies/<study>/results/figure4.svg")
def results_figure(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        kind = view_of(connection, found)["kind"]
        require_sight(found, kind)
        job = job_about(connection, _subject(found, kind))
        inputs = overview_inputs(connection, overview_runs(connection, found, kind))
        stale = job is not None and job.inputs != inputs
        return send_stored(connection, job, "figure4.svg", f"{found.name}-{kind}", stale=stale)


@blueprint.post("/studies/<study>/results/retry")
def retry_results(study: str) -> ResponseReturnValue:
    with database().writing() as connection:
        found = study_named(connection, study)
        kind = view_of(connection, found)["kind"]
        selection = overview_runs(connection, found, kind)
        failed = runs.select().join(jobs, jobs.c.run_id == runs.c.id)
        failed = failed.where(selection.where, jobs.c.state == "failed")
        again = connection.execute(failed.with_for_update(of=runs, key_share=True)).all()
        for run in again:
            queue_fit(connection, run)
    _queue_overview(found, kind, None)
    flash(f"Queued {counted(len(again), 'failed fit')} and the figure again.")
    return redirect(url_for("admin.results", study=study, kind=kind), 303)


def _subject(study: Study, kind: str) -> str:
    return f"overview {study.id} {kind}"


def _queue_overview(study: Study, kind: str, wanted: str | None) -> None:
    with database().writing() as connection:
        subject = _subject(study, kind)
        queue(connection, "overview", subject, study_id=study.id, kind=kind, wanted=wanted)
