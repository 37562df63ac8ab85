"""The papers' modelling, reproduced on demand."""

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from lvoc import __version__
from lvoc.reports.reproductions import DEFAULT_SEED, REPRODUCTIONS
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.results.files import is_under_way, job_about, send_stored
from lvoc_app.database.derived import queue
from lvoc_app.errors import Refusal
from lvoc_app.web import database


@blueprint.get("/gallery")
def gallery() -> ResponseReturnValue:
    with database().reading() as connection:
        jobs = {name: job_about(connection, _subject(name)) for name in REPRODUCTIONS}
    return render_template(
        "admin/results/gallery.html", reproductions=REPRODUCTIONS, jobs=jobs, version=__version__
    )


@blueprint.post("/gallery/<reproduction>")
def start_reproduction(reproduction: str) -> ResponseReturnValue:
    subject = _subject(reproduction)
    with database().writing() as connection:
        if not is_under_way(job_about(connection, subject)):
            queue(connection, "reproduction", subject, name=reproduction, seed=DEFAULT_SEED)
    return redirect(url_for("admin.gallery", _anchor=reproduction), 303)


@blueprint.get("/gallery/<reproduction>/<name>")
def gallery_file(reproduction: str, name: str) -> ResponseReturnValue:
    with database().reading() as connection:
        job = job_about(connection, _subject(reproduction))
        back = url_for("admin.gallery", _anchor=reproduction), "the model gallery"
        return send_stored(connection, job, name, f"lvoc-{reproduction}", back=back)


def _subject(reproduction: str) -> str:
    if reproduction not in REPRODUCTIONS:
        raise Refusal(404, "no_such_reproduction", "The gallery has nothing of that name.")
    return f"reproduction {reproduction}"
