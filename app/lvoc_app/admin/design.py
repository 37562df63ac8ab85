"""A study's design as a picture, and as simulated participants play it."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from lvoc import __version__
from lvoc.reports.key import key_html
from lvoc.task.plan import POOLED_TYPES
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.design_picture import picture_of
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.database.derived import queue
from lvoc_app.database.documents import digest_of
from lvoc_app.studies.fingerprint import design_text
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database

blueprint.add_app_template_global(picture_of)
blueprint.add_app_template_global(key_html)
blueprint.add_app_template_test(POOLED_TYPES.__contains__, "pooled")


@blueprint.app_template_filter()
def type_title(name: str) -> str:
    """As in the key and the figures, which pool the two kinds of EITHER trial."""
    return POOLED_TYPES.get(name, name).upper().replace("_", " ")


@blueprint.get("/studies/<study>/design")
def design(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
        job = job_about(connection, _subject(found))
    is_current = job and (job.inputs, job.version) == (
        digest_of(design_text(found.spec.design)),
        __version__,
    )
    return render_template(
        "admin/design.html",
        study=found,
        job=job,
        result=job.result if job and is_current else None,
    )


@blueprint.post("/studies/<study>/design/simulate")
def simulate_design(study: str) -> ResponseReturnValue:
    with database().writing() as connection:
        found = study_named(connection, study, lock=True)
        if not is_under_way(job_about(connection, _subject(found))):
            queue(connection, "simulation", _subject(found), study_id=found.id)
    return redirect(url_for("admin.design", study=study, _anchor="simulation"), 303)


@blueprint.get("/studies/<study>/design/<name>.svg")
def design_figure(study: str, name: str) -> ResponseReturnValue:
    with database().reading() as connection:
        job = job_about(connection, _subject(study_named(connection, study)))
        return send_stored(connection, job, f"{name}.svg", f"{study}-simulated")


def _subject(study: Study) -> str:
    return f"simulation {study.id}"
