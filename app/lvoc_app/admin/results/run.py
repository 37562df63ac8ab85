"""The model's half of a run's page."""

from typing import Any

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from lvoc.errors import InputError
from lvoc.fitting.comparison import CRITERIA
from lvoc.fitting.priors import FITTED
from lvoc.models.parameters import PARAMETERS
from lvoc_app.admin.blueprint import blueprint, refusal_shown
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.database.derived import FIRST_SEED, fit_subject, queue_fit
from lvoc_app.exports.selection import require_sight
from lvoc_app.exports.tables import fit_inputs
from lvoc_app.runs.access import Run, run_named
from lvoc_app.studies.store import study_numbered
from lvoc_app.web import database

MODEL_TITLES = {
    "lvoc": "LVOC",
    "lvoc-global": "LVOC, global prior",
    "wsls": "Win-stay lose-shift",
    "sr": "Stimulus-response",
}


@blueprint.app_template_global()
def fit_view(run: Run) -> dict[str, Any]:
    with database().reading() as connection:
        job = job_about(connection, fit_subject(run))
    done = job is not None and job.result is not None
    return {
        "job": job,
        "under_way": is_under_way(job),
        "stale": done and job is not None and job.inputs != fit_inputs(run),
        "parameters": PARAMETERS,
        "fitted": FITTED,
        "criteria": CRITERIA,
    }


@blueprint.app_template_filter()
def model_title(model: str) -> str:
    return MODEL_TITLES.get(model, model)


@blueprint.app_template_filter()
def figured(value: Any, digits: int = 2) -> str:
    """A number with a true minus, or a dash for none."""
    return f"{value:z,.{digits}f}".replace("-", "−") if isinstance(value, int | float) else "–"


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
