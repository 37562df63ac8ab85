"""The model's half of a run's page."""

from typing import Any

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from lvoc.errors import InputError
from lvoc.fitting.columns import FIT_COLUMNS
from lvoc.fitting.comparison import CRITERIA, winners
from lvoc.models import BUILT_IN
from lvoc.reports.comparison import HEADINGS, shown
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.database.derived import FIRST_SEED, fit_subject, queue_fit
from lvoc_app.exports.selection import require_sight
from lvoc_app.exports.tables import fit_inputs, frame_of
from lvoc_app.jobs.models import descriptions
from lvoc_app.runs.access import Run, run_named
from lvoc_app.studies.store import study_numbered
from lvoc_app.web import database


@blueprint.app_template_global()
def fit_view(run: Run) -> dict[str, Any]:
    with database().reading() as connection:
        job = job_about(connection, fit_subject(run))
    result = job.result if job else None
    return {
        "job": job,
        "stale": bool(job and result and job.inputs != fit_inputs(run)),
        "models": result and (result.get("models") or descriptions(BUILT_IN.values())),
        "criteria": CRITERIA,
        "headings": HEADINGS,
        "winners": result and winners(frame_of(result["fits"], FIT_COLUMNS)).iloc[0].to_dict(),
    }


@blueprint.app_template_filter()
def figured(value: Any, digits: int = 2) -> str:
    """A number with a true minus, or a dash for none."""
    return f"{value:z,.{digits}f}".replace("-", "−") if isinstance(value, int | float) else "–"


@blueprint.app_template_filter()
def total(value: float | None, column: str) -> str:
    return shown(value, column).replace("-", "−")


@blueprint.app_template_filter()
def significant(value: float) -> str:
    """Three digits, for numbers whose size depends on their units."""
    return f"{value:z.3g}".replace("-", "−")


@blueprint.get("/runs/<participant>/figures/<name>")
def run_figure(participant: str, name: str) -> ResponseReturnValue:
    with database().reading() as connection:
        run = run_named(connection, participant)
        require_sight(study_numbered(connection, run.study_id), run.kind)
        return send_stored(connection, job_about(connection, fit_subject(run)), name, participant)


@blueprint.post("/runs/<participant>/fit")
def fit_run(participant: str) -> ResponseReturnValue:
    with refusal_shown(), database().writing() as connection:
        run = run_named(connection, participant, lock=True)
        require_sight(study_numbered(connection, run.study_id), run.kind)
        if not run.rewarded_saved:
            raise InputError("This run has no rewarded trials to fit.")
        job = job_about(connection, fit_subject(run))
        if not is_under_way(job):
            # The same seed on the same trials would only give the same fit.
            repeat = job is not None and job.inputs == fit_inputs(run)
            queue_fit(connection, run, job.seed + 1 if job and repeat else FIRST_SEED)
    return redirect(url_for("admin.run", participant=participant, _anchor="fit"), 303)
