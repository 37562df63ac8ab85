"""Version 1 of the API. Every reply is made after its transaction has committed."""

from flask import Response, jsonify, request

from lvoc_app.api.openapi import document
from lvoc_app.api.operations import blueprint, operation, require_agent_key
from lvoc_app.database.erasure import finish_erasures
from lvoc_app.runs import answers, enrolment, oversight, responses
from lvoc_app.runs.access import run_opened_by
from lvoc_app.runs.messages import (
    NOBODY,
    Admission,
    AnswerReceipt,
    Answers,
    Arrival,
    Details,
    Enrolment,
    Identity,
    Leaving,
    Receipt,
    Responses,
    Status,
    Studies,
    StudyListing,
)
from lvoc_app.runs.status import status_of
from lvoc_app.studies.store import all_studies
from lvoc_app.web import database, network, settings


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


@operation("POST", "/studies/<study>/arrivals")
def arrive(study: str, sent: Arrival) -> Admission:
    """Ask, before consent, whether a link admits someone. Only a count of refusals is stored."""
    with database().writing() as connection:
        return enrolment.admit(connection, study, sent, network())


@operation("POST", "/studies/<study>/runs")
def enrol(study: str, token: str, sent: Enrolment) -> Status:
    """Enrol under a random token that the client has made and kept. Safe to repeat."""
    if sent.agent:
        require_agent_key()
    with database().writing() as connection:
        turned_away = enrolment.enrol(connection, study, token, sent, network())
    return Status(run=None, farewell=turned_away) if turned_away else get_run(token)


@operation("POST", "/studies/<study>/leavers")
def leave(study: str, sent: Leaving) -> Status:
    """Decline, or be screened out, before enrolling. Only a count is stored."""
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


@operation("POST", "/run/answers")
def record_answers(token: str, sent: Answers) -> AnswerReceipt:
    """Store one questionnaire's answers. Safe to repeat; the first answers stand."""
    with database().writing() as connection:
        return answers.record_answers(connection, token, sent)


@operation("PATCH", "/run")
def note_details(token: str, sent: Details) -> Status:
    """Store the environment, the quiz's attempts, the demographics or an agent's parameters."""
    with database().writing() as connection:
        responses.note_details(connection, token, sent)
    return get_run(token)


@operation("DELETE", "/run")
def withdraw(token: str, sent: Identity = NOBODY) -> Status:
    """Withdraw, erasing the run. Safe to repeat; a repeat's body restores the return address."""
    with database().writing() as connection:
        if run := run_opened_by(connection, token):
            oversight.withdraw(connection, run)
    if run:
        finish_erasures(database(), settings().data)
        sent = Identity.model_construct(
            kind=run.kind, participant=run.participant, recruiter_id=run.recruiter_id
        )
    with database().reading() as connection:
        return status_of(connection, token, sent)
