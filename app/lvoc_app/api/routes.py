"""Version 1 of the API. Every reply is made after its transaction has committed."""

from flask import Response, jsonify, request

from lvoc_app.api.openapi import document
from lvoc_app.api.operations import blueprint, operation, require_agent_key
from lvoc_app.runs import enrolment, oversight, responses
from lvoc_app.runs.access import run_opened_by
from lvoc_app.runs.messages import (
    Details,
    Enrolment,
    Leaving,
    Receipt,
    Responses,
    Status,
    Studies,
    StudyListing,
)
from lvoc_app.runs.status import status_of
from lvoc_app.studies.store import all_studies
from lvoc_app.web import count_attempt, database

ARRIVALS_PER_WINDOW = 1200


@blueprint.get("/openapi.json")
def openapi() -> Response:
    return jsonify(document(f"{request.script_root}{blueprint.url_prefix}"))


@operation("GET", "/studies")
def list_studies() -> Studies:
    """List the server's studies. It needs the agent key."""
    require_agent_key()
    with database().reading() as connection:
        found = all_studies(connection)
    return Studies(studies=[StudyListing(name=study.name, state=study.state) for study in found])


@operation("POST", "/studies/<study>/runs")
def enrol(study: str, token: str, sent: Enrolment) -> Status:
    """Enrol under a random token that the client has made and kept. Safe to repeat."""
    if sent.agent:
        require_agent_key()
    else:
        _count_arrival()
    with database().writing() as connection:
        turned_away = enrolment.enrol(connection, study, token, sent)
    return Status(run=None, farewell=turned_away) if turned_away else get_run(token)


@operation("POST", "/studies/<study>/leavers")
def leave(study: str, sent: Leaving) -> Status:
    """Decline, or be screened out, before enrolling. Only a count is stored."""
    _count_arrival()
    with database().writing() as connection:
        return Status(run=None, farewell=enrolment.leave(connection, study, sent))


@operation("GET", "/run")
def get_run(token: str) -> Status:
    """Get the current block, or the farewell once the run has ended."""
    with database().reading() as connection:
        return status_of(connection, token)


@operation("POST", "/run/sessions")
def resume(token: str) -> Status:
    """Take the run over, after a reload or in a new tab."""
    with database().writing() as connection:
        if run_opened_by(connection, token):
            responses.resume(connection, token)
        # Read before the lock is released, so that two tabs never get the same session.
        return status_of(connection, token)


@operation("POST", "/run/responses")
def record(token: str, sent: Responses) -> Receipt:
    """Store responses, all or none. Safe to repeat; a stored trial is never overwritten."""
    with database().writing() as connection:
        return responses.record(connection, token, sent.responses)


@operation("PATCH", "/run")
def note_details(token: str, sent: Details) -> Status:
    """Store the environment, the quiz's attempts or the demographics."""
    with database().writing() as connection:
        responses.note_details(connection, token, sent)
    return get_run(token)


@operation("DELETE", "/run")
def withdraw(token: str) -> Status:
    """Withdraw, erasing the run. Safe to repeat."""
    with database().writing() as connection:
        run = run_opened_by(connection, token)
        if run is None:
            return status_of(connection, token)
        farewell = oversight.withdraw(connection, run)
    database().scrub()
    return Status(run=None, farewell=farewell)


def _count_arrival() -> None:
    """In a transaction of its own, or a refusal, such as of a guessed ID, would undo the count."""
    with database().writing() as connection:
        count_attempt(connection, "arrive", ARRIVALS_PER_WINDOW)
