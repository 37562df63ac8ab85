"""A study's page, which holds nothing that a participant may not know, and its later parts."""

from flask import Blueprint, Response, jsonify, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug import Response as Redirect

from lvoc.errors import InputError
from lvoc_app.api.operations import blueprint as api
from lvoc_app.database.documents import digest_of
from lvoc_app.errors import Refusal
from lvoc_app.participant.wording import Wording, screen_context
from lvoc_app.runs.access import Run, run_opened_by, unknown_token
from lvoc_app.runs.answers import questionnaires_due
from lvoc_app.settings import shipped
from lvoc_app.studies.store import Study, all_studies, study_named
from lvoc_app.web import database

blueprint = Blueprint("participant", __name__)

_MODULES = sorted({path.name for path in shipped("static").glob("task/*.js")} - {"preview.js"})
_DRAWN_TEXTS = {"get_ready", "training_stimulus", "training_correct", "training_wrong", "too_slow"}


@blueprint.get("/")
def home() -> Redirect:
    """Lead to the only open study. With several, each is known only by its own link."""
    with database().reading() as connection:
        names = [study.name for study in all_studies(connection) if study.state == "open"]
    if len(names) != 1:
        raise Refusal(404, "no_such_study", "To take part, please use the link you were given.")
    query = request.query_string.decode("latin-1")
    return redirect(url_for(".study_page", study=names[0]) + (query and f"?{query}"))


@blueprint.get("/s/<study>")
def study_page(study: str) -> str:
    with database().reading() as connection:
        found = study_named(connection, study)
    spec, context = found.spec, screen_context(found.spec)
    page = {
        "api": f"{request.script_root}{api.url_prefix}",
        "debrief": url_for(".debrief", study=study),
        "questionnaires": url_for(".questionnaires", study=study),
        "study": study,
        "recruiterId": _linked_id(found),
        "needsTicket": spec.recruiting.recruiter == "station",
        "consent": digest_of(spec.texts.consent),
        "keys": spec.design.keys,
        "refusePhones": spec.screening.phones,
        "rightAnswers": {item.name: item.correct for item in context["quiz"].items},
        "currency": spec.payment.currency,
        "foreground": context["foreground"],
        "texts": spec.texts.model_dump(include=_DRAWN_TEXTS),
    }
    return render_template("participant/page.html", page=page, modules=_MODULES, **context)


@blueprint.get("/s/<study>/questionnaires")
def questionnaires(study: str) -> Response:
    """The screens of those that a run is due to answer. Later ones may hint at the rule."""
    with database().reading() as connection:
        found = study_named(connection, study)
        due = questionnaires_due(connection, _own_run(connection, found))
    html = render_template("participant/questionnaires.html", due=due, **screen_context(found.spec))
    return jsonify(names=[each.name for each in due], html=html)


@blueprint.get("/s/<study>/debrief")
def debrief(study: str) -> Response:
    """The debrief gives the rule away, so it waits for the last trial and the last answer."""
    with database().reading() as connection:
        found = study_named(connection, study)
        run = _own_run(connection, found)
        if run.state != "finished" or questionnaires_due(connection, run):
            raise Refusal(403, "not_finished", "The debrief follows a finished run.")
    return jsonify(html=Wording(found.spec)("debrief"))


def _own_run(connection: Connection, study: Study) -> Run:
    token = request.authorization and request.authorization.token
    run = run_opened_by(connection, token) if token else None
    if run is None or run.study_id != study.id:
        raise unknown_token()
    return run


def _linked_id(study: Study) -> str | None:
    """The ID under which the browser may hold a run. The API refuses a link that lacks one."""
    try:
        return study.spec.recruiting.identify(request.args)[0]
    except InputError:
        return None
