"""A study's page, which holds nothing that a participant may not know, and its debrief."""

from flask import Blueprint, Response, jsonify, redirect, render_template, request, url_for
from sqlalchemy import Connection
from werkzeug import Response as Redirect

from lvoc.errors import InputError
from lvoc_app.api.operations import blueprint as api
from lvoc_app.database.documents import digest_of
from lvoc_app.errors import Refusal
from lvoc_app.participant.wording import Wording, screen_context
from lvoc_app.runs.access import run_opened_by, unknown_token
from lvoc_app.runs.places import has_stopped, places_held
from lvoc_app.settings import shipped
from lvoc_app.studies.store import Study, all_studies, study_named
from lvoc_app.web import database

blueprint = Blueprint("participant", __name__)

_MODULES = sorted(path.name for path in shipped("static").glob("task/*.js"))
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
        recruiter_id, obstacle = _admission(connection, found)
    spec, context = found.spec, screen_context(found.spec)
    page = {
        "api": f"{request.script_root}{api.url_prefix}",
        "debrief": url_for(".debrief", study=study),
        "study": study,
        "recruiterId": recruiter_id,
        "obstacle": obstacle,
        "consent": digest_of(spec.texts.consent),
        "keys": spec.design.keys,
        "refusePhones": spec.screening.phones,
        "currency": spec.payment.currency,
        "foreground": context["foreground"],
        "texts": spec.texts.model_dump(include=_DRAWN_TEXTS),
    }
    return render_template("participant/page.html", page=page, modules=_MODULES, **context)


@blueprint.get("/s/<study>/debrief")
def debrief(study: str) -> Response:
    """The debrief gives the rule away, so it takes the token of a finished run."""
    token = request.authorization and request.authorization.token
    with database().reading() as connection:
        found = study_named(connection, study)
        run = run_opened_by(connection, token) if token else None
    if run is None or run.study_id != found.id:
        raise unknown_token()
    if run.state != "finished":
        raise Refusal(403, "not_finished", "The debrief follows a finished run.")
    return jsonify(html=Wording(found.spec)("debrief"))


def _admission(connection: Connection, study: Study) -> tuple[str | None, str | None]:
    """The link's ID, and what would stop a newcomer without a ticket, to say before consent."""
    if study.state == "draft":
        return None, "not_open"
    if study.spec.recruiting.recruiter == "station":
        return None, "station"
    try:
        recruiter_id, _ = study.spec.recruiting.identify(request.args)
    except InputError:
        return None, "bad_link"
    full = has_stopped(study, places_held(connection, study, "live"))
    return recruiter_id, "full" if full else None
