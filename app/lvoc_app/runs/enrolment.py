"""Give someone a run, or turn them away."""

import secrets
import time
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from lvoc.errors import InputError
from lvoc.task.schedule import deal_keys
from lvoc_app.database.documents import read_document, store_document
from lvoc_app.database.tables import leavers, runs
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import add_token, read_ticket, study_id_of
from lvoc_app.runs.blocks import store_schedule
from lvoc_app.runs.messages import Arrival, Enrolment, Farewell, Leaving
from lvoc_app.runs.places import emptiest_place, has_stopped, places_held
from lvoc_app.runs.status import farewell
from lvoc_app.studies.fingerprint import design_text
from lvoc_app.studies.store import Study, freeze, study_named

# No vowels or look-alikes: an ID never spells a word, a number or a date.
_ID_LETTERS = "23456789bcdfghjkmnpqrstvwxz"


class Visitor(NamedTuple):
    kind: str
    recruiter_id: str | None = None
    parameters: dict[str, str] | None = None


def enrol(connection: Connection, name: str, token: str, sent: Enrolment) -> Farewell | None:
    """Make the token's run, or say why not. Sending the same again changes nothing.

    The caller has checked an agent's key.
    """
    study = study_named(connection, name, lock=True)
    if (enrolled_in := study_id_of(connection, token)) == study.id:
        return None
    if enrolled_in:
        raise Refusal(409, "token_in_use", "This token is another study's.", "Authorization")
    visitor = Visitor("agent") if sent.agent else _identify(study, sent)
    if not sent.agent and (not sent.consent or read_document(connection, sent.consent) is None):
        raise Refusal(422, "invalid", "consent: not the hash of a consent text", "consent")
    held = places_held(connection, study, visitor.kind)
    if visitor.kind == "live":
        earlier = _earlier_studies(connection, study, visitor)
        if study.id in earlier:
            raise Refusal(409, "already_enrolled", "This ID has already started the study.")
        if earlier and study.spec.screening.other_studies:
            return _turn_away(connection, study, visitor, "other_study")
        if has_stopped(study, held):
            return _turn_away(connection, study, visitor, "full")
        freeze(connection, study)
    run = _create_run(connection, study, visitor, sent, *emptiest_place(study, held))
    add_token(connection, run, token)
    return None


def leave(connection: Connection, name: str, sent: Leaving) -> Farewell:
    """Count someone who declines or is screened out before taking a place."""
    study = study_named(connection, name)
    return _turn_away(connection, study, _identify(study, sent), sent.reason)


def _identify(study: Study, sent: Arrival) -> Visitor:
    ticket = read_ticket(study, sent.ticket) if sent.ticket else None
    if ticket and ticket.kind == "pilot":
        return Visitor("pilot")
    if study.state == "draft":
        raise Refusal(409, "not_open", "This study has not opened yet.")
    if ticket:
        return Visitor("live", ticket.label)
    if study.spec.recruiting.recruiter == "station":
        raise Refusal(403, "bad_ticket", "The experimenter starts this study.", "ticket")
    try:
        return Visitor("live", *study.spec.recruiting.identify(sent.parameters))
    except InputError as error:
        raise Refusal(422, "bad_link", str(error), "parameters") from None


def _earlier_studies(connection: Connection, study: Study, visitor: Visitor) -> set[int]:
    if visitor.recruiter_id is None:
        return set()
    same_recruiter = runs.c.recruiter == study.spec.recruiting.recruiter
    query = select(runs.c.study_id).where(
        runs.c.recruiter_id == visitor.recruiter_id,
        runs.c.kind == "live",
        (runs.c.study_id == study.id) | same_recruiter,
    )
    return set(connection.scalars(query))


def _turn_away(connection: Connection, study: Study, visitor: Visitor, reason: str) -> Farewell:
    connection.execute(leavers.insert().values(study_id=study.id, kind=visitor.kind, reason=reason))
    return farewell(study, visitor.kind, reason, visitor.recruiter_id)


def _create_run(
    connection: Connection, study: Study, visitor: Visitor, sent: Enrolment, group: int, turn: int
) -> Any:
    design, now = study.spec.design.rotated(turn), time.time()
    values = {
        "participant": "p" + "".join(secrets.choice(_ID_LETTERS) for _ in range(9)),
        "study_id": study.id,
        "kind": visitor.kind,
        "agent_model": sent.agent,
        "recruiter": study.spec.recruiting.recruiter if visitor.kind == "live" else None,
        "recruiter_id": visitor.recruiter_id,
        "recruiter_parameters": visitor.parameters or None,
        "design_digest": store_document(connection, design_text(study.spec.design)),
        "consent_digest": None if sent.agent else sent.consent,
        "group": group,
        "turn": turn,
        "roles": design.roles.model_dump(),
        "key_map": deal_keys(design, np.random.default_rng()),
        "state": "active",
        "stage": "instructions",
        "created_at": now,
        "seen_at": now,
    }
    counters = {"slot": 0, "block": 1, "saved": 0, "rewarded_saved": 0, "points": 0, "session": 1}
    run = connection.execute(runs.insert().returning(runs), values | counters).one()
    store_schedule(connection, run, design)
    return run
