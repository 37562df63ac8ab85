"""Who may open which run: tokens for runs, and signed tickets for pilots and lab stations."""

import secrets
from typing import Any, Literal, NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer
from sqlalchemy import Connection, bindparam, select

from lvoc_app.database.documents import digest_of
from lvoc_app.database.tables import runs, studies, tokens
from lvoc_app.errors import Refusal
from lvoc_app.studies.store import Study

Run = Any  # a row of `runs`

TICKET_DAYS = 14

_OPENED = (
    select(runs, tokens.c.invited, studies.c.purged_at)
    .select_from(tokens.join(runs).join(studies, studies.c.id == runs.c.study_id))
    .where(tokens.c.digest == bindparam("digest"))
)
LOCKED = _OPENED.with_for_update(key_share=True, of=runs)


class Ticket(NamedTuple):
    kind: Literal["pilot", "live"]
    label: str | None = None  # a lab station's name for the person; it admits one run


def run_opened_by(connection: Connection, token: str, *, lock: bool = False) -> Run | None:
    """The run, with whether the token is `invited` and when the study was `purged_at`."""
    return connection.execute(LOCKED if lock else _OPENED, {"digest": digest_of(token)}).first()


def is_cut_short(run: Run) -> bool:
    """Whether a purge has ended an opened run, which could no longer be paid or credited."""
    return run.purged_at is not None and run.kind == "live" and run.state == "active"


def study_id_of(connection: Connection, token: str) -> int | None:
    """The study that a token enrolled in, even if its run has been erased."""
    query = select(tokens.c.study_id).where(tokens.c.digest == digest_of(token))
    study_id: int | None = connection.scalar(query)
    return study_id


def locked_run(connection: Connection, token: str) -> Run:
    run = run_opened_by(connection, token, lock=True)
    if run is None and study_id_of(connection, token):
        raise Refusal(410, "withdrawn", "This run was withdrawn, and its data erased.")
    if run is None:
        raise unknown_token()
    return run


def unknown_token() -> Refusal:
    return Refusal(401, "unknown_token", "No run has this token.", "Authorization")


def run_named(connection: Connection, participant: str, *, lock: bool = False) -> Run:
    query = runs.select().where(runs.c.participant == participant)
    run = connection.execute(query.with_for_update() if lock else query).first()
    if run is None:
        raise Refusal(404, "no_such_run", "There is no such run. It may have been withdrawn.")
    return run


def add_token(connection: Connection, run: Run, token: str | None = None) -> str:
    """Let one more token open the run. Earlier ones still do, as they may hold unsent trials.

    Without a token of the participant's own, this makes one for a re-entry link.
    """
    row = {"study_id": run.study_id, "run_id": run.id, "invited": token is None}
    token = token or secrets.token_urlsafe(32)
    connection.execute(tokens.insert(), row | {"digest": digest_of(token)})
    return token


def issue_ticket(study: Study, ticket: Ticket) -> str:
    return _signer(study).dumps(list(ticket))


def read_ticket(study: Study, signed: str) -> Ticket:
    try:
        return Ticket(*_signer(study).loads(signed, max_age=TICKET_DAYS * 86_400))
    except BadData:
        raise Refusal(403, "bad_ticket", "This link is incomplete or expired.", "ticket") from None


def _signer(study: Study) -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(study.secret, salt="ticket")
