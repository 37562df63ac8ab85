"""Links and codes for the recruiter, pilot links, and the lab station."""

import secrets
from urllib.parse import urlsplit

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc_app.admin.advice import advice_for
from lvoc_app.admin.blueprint import blueprint
from lvoc_app.admin.sessions import end_session
from lvoc_app.runs.access import TICKET_DAYS, Ticket, issue_ticket
from lvoc_app.runs.enrolment import check_label
from lvoc_app.runs.places import has_room
from lvoc_app.studies.recruiting import ENDINGS
from lvoc_app.studies.store import Study, study_named
from lvoc_app.web import database, network, public_link

# At the others, an ID is the recruiter's to give.
STATION_RECRUITERS = ("station", "link")


@blueprint.get("/studies/<study>/recruiting")
def recruiting(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
    chosen = found.spec.recruiting
    address = public_link("participant.study_page", study=study)
    return render_template(
        "admin/recruiting.html",
        study=found,
        link=chosen.link(address),
        is_local=urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1"),
        pilot_link=f"{address}#{_ticket(found, Ticket('pilot'))}",
        ticket_days=TICKET_DAYS,
        codes={ending: chosen.departure(ending, None, found.secret).code for ending in ENDINGS},
        has_station=chosen.recruiter in STATION_RECRUITERS,
        advice=advice_for(found),
    )


@blueprint.get("/studies/<study>/preview")
def preview(study: str) -> ResponseReturnValue:
    with database().reading() as connection:
        found = study_named(connection, study)
    return _go_to_task(found, Ticket("pilot"))


@blueprint.route("/studies/<study>/station", methods=["GET", "POST"])
def station(study: str) -> ResponseReturnValue:
    label, mistake, link = request.form.get("label", "").strip(), "", None
    person = label or f"lab-{secrets.token_hex(4)}"
    ticket = Ticket("live", person)
    with database().reading() as connection:
        found = study_named(connection, study)
        obstacle = _obstacle(connection, found)
        if request.method == "POST" and not obstacle:
            try:
                check_label(connection, found, person)
            except InputError as error:
                mistake = str(error)
    if request.method == "POST" and not (obstacle or mistake):
        if "elsewhere" not in request.form:
            with database().writing() as connection:
                end_session(connection)  # the participant sits down at this browser
            return _go_to_task(found, ticket)
        link = public_link("participant.study_page", study=study, _anchor=_ticket(found, ticket))
    page = render_template(
        "admin/station.html",
        study=found,
        obstacle=obstacle,
        label=label,
        mistake=mistake,
        link=link,
    )
    return page, 422 if request.method == "POST" and not link else 200


def _obstacle(connection: Connection, study: Study) -> str | None:
    if study.spec.recruiting.recruiter not in STATION_RECRUITERS:
        return "This study takes people from its recruiter. Set the recruiter to Lab station."
    if study.state != "open":
        return "This study is not open. Open it on the Overview page."
    if not has_room(connection, study, network()):
        return "The plan admits nobody now, because the study is full or past its last day."
    return None


def _ticket(study: Study, ticket: Ticket) -> str:
    return f"ticket={issue_ticket(study, ticket)}"


def _go_to_task(study: Study, ticket: Ticket) -> ResponseReturnValue:
    page = url_for("participant.study_page", study=study.name, _anchor=_ticket(study, ticket))
    return redirect(page, 303)
