"""Give someone a run, or turn them away."""

import math
import secrets
import time
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from lvoc.errors import InputError
from lvoc.task.schedule import deal_keys
from lvoc_app.database.connection import upsert
from lvoc_app.database.documents import digest_of, read_document, store_document
from lvoc_app.database.tables import leavers, runs
from lvoc_app.errors import Refusal
from lvoc_app.runs.access import add_token, read_ticket, study_id_of
from lvoc_app.runs.answers import store_questionnaires
from lvoc_app.runs.blocks import store_schedule
from lvoc_app.runs.identities import History, history_of
from lvoc_app.runs.messages import Admission, Arrival, Enrolment, Farewell, Leaving
from lvoc_app.runs.places import address_bucket, emptiest_place, has_room, places_held
from lvoc_app.runs.status import farewell
from lvoc_app.studies.fingerprint import design_text
from lvoc_app.studies.recruiting import is_id
from lvoc_app.studies.store import Study, freeze, study_named

LONGEST_LABEL = 40

# No vowels or look-alikes: an ID never spells a word, a number or a date.
_ID_LETTERS = "23456789bcdfghjkmnpqrstvwxz"


class Visitor(NamedTuple):
    kind: str
    recruiter_id: str | None = None
    parameters: dict[str, str] | None = None
    history: History = History()
    visit: str | None = None  # the same at each reload, so that leaving is counted once


def admit(connection: Connection, name: str, sent: Arrival, network: str) -> Admission:
    """Say what enrolling would come to, so that nobody consents only to be refused."""
    study = study_named(connection, name)
    visitor = _identify(connection, study, sent)
    admission = Admission(
        kind=visitor.kind, recruiter_id=visitor.recruiter_id, earlier=visitor.history.standing
    )
    if admission.earlier:
        return admission
    if reason := _obstacle(connection, study, visitor, network):
        admission.farewell = _turn_away(connection, study, visitor, reason)
    elif seconds := _seconds_to_wait(study, visitor.history):
        admission.opens_at = time.time() + seconds
    return admission


def enrol(
    connection: Connection, name: str, token: str, sent: Enrolment, network: str
) -> Farewell | None:
    """Make the token's run, or say why not. Sending the same again changes nothing.

    The caller has checked an agent's key.
    """
    study = study_named(connection, name, lock=True)
    if (enrolled_in := study_id_of(connection, token)) == study.id:
        return None
    if enrolled_in:
        raise Refusal(409, "token_in_use", "This token is another study's.", "Authorization")
    visitor = Visitor("agent") if sent.agent else _identify(connection, study, sent)
    if not sent.agent and (not sent.consent or read_document(connection, sent.consent) is None):
        raise Refusal(422, "invalid", "consent: not the hash of a consent text", "consent")
    _refuse_a_repeat(visitor)
    if reason := _obstacle(connection, study, visitor, network):
        return _turn_away(connection, study, visitor, reason)
    if _seconds_to_wait(study, visitor.history):
        raise Refusal(409, "too_early", "The delay since the earlier study has not yet passed.")
    if visitor.kind == "live":
        freeze(connection, study)
    if visitor.visit:  # turned away before, and now let in
        earlier = (leavers.c.study_id == study.id) & (leavers.c.visit == visitor.visit)
        connection.execute(leavers.delete().where(earlier))
    add_token(connection, _create_run(connection, study, visitor, sent, network), token)
    return None


def leave(connection: Connection, name: str, sent: Leaving) -> Farewell:
    """Count someone who declines or is screened out before taking a place."""
    study = study_named(connection, name)
    visitor = _identify(connection, study, sent)
    _refuse_a_repeat(visitor)
    return _turn_away(connection, study, visitor, sent.reason)


def check_label(connection: Connection, study: Study, label: str) -> None:
    """Tell a lab station's experimenter, while still at the keyboard, what enrolment would say."""
    if not is_id(label) or len(label) > LONGEST_LABEL:
        raise InputError(
            f"Use up to {LONGEST_LABEL} letters, digits and _ . @ -, without spaces. "
            'The words "null" and "undefined" cannot be IDs.'
        )
    history = history_of(connection, study, label)
    if run := history.own_run:
        raise InputError(
            f"{label} has already started, as run {run.participant}. "
            "To let them go on, make a re-entry link on that run's page."
        )
    if history.standing:
        raise InputError(f"{label} has withdrawn from this study, and cannot take part again.")
    match _screening(study, history):
        case "not_eligible":
            follows = study.spec.recruiting.follows
            raise InputError(f"{label} has not finished {follows}, which this study follows.")
        case "other_study":
            raise InputError(
                f"{label} took part in another study on this server, and knows the rule. "
                "If this is someone else, use another ID."
            )
    if seconds := _seconds_to_wait(study, history):
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        raise InputError(f"It is too early for {label}, who may start in {hours} h {minutes} min.")


def _identify(connection: Connection, study: Study, sent: Arrival) -> Visitor:
    ticket = read_ticket(study, sent.ticket) if sent.ticket else None
    visit = sent.visit and digest_of(sent.visit)
    if ticket and ticket.kind == "pilot":
        return Visitor("pilot", visit=visit)
    if study.state == "draft":
        raise Refusal(409, "not_open", "This study has not opened yet.")
    if not ticket and study.spec.recruiting.recruiter == "station":
        raise Refusal(403, "bad_ticket", "The experimenter starts this study.", "ticket")
    try:
        found = (ticket.label, {}) if ticket else study.spec.recruiting.identify(sent.parameters)
    except InputError as error:
        raise Refusal(422, "bad_link", str(error), "parameters") from None
    return Visitor("live", *found, history_of(connection, study, found[0]), visit)


def _refuse_a_repeat(visitor: Visitor) -> None:
    if visitor.history.standing:
        raise Refusal(409, "already_enrolled", "This ID has already started the study.")


def _obstacle(connection: Connection, study: Study, visitor: Visitor, network: str) -> str | None:
    """The reason to turn a newcomer away, if there is one."""
    if visitor.kind != "live":
        return None
    # Full comes first, as someone who is screened out is owed a fee and a latecomer is not.
    if not has_room(connection, study, network):
        return "full"
    return _screening(study, visitor.history)


def _screening(study: Study, history: History) -> str | None:
    if study.spec.recruiting.follows and not history.first_session:
        return "not_eligible"
    return "other_study" if history.knows_the_task and study.spec.screening.other_studies else None


def _seconds_to_wait(study: Study, history: History) -> float:
    if history.first_session is None:
        return 0
    opens_at: float = history.first_session.ended_at
    return max(0, opens_at + 3600 * study.spec.recruiting.follow_after_hours - time.time())


def _turn_away(connection: Connection, study: Study, visitor: Visitor, reason: str) -> Farewell:
    leaver = {"study_id": study.id, "kind": visitor.kind, "reason": reason, "visit": visitor.visit}
    count = upsert(connection, leavers).values(leaver)
    connection.execute(
        count.on_conflict_do_update(index_elements=["visit", "study_id"], set_={"reason": reason})
    )
    return farewell(study, visitor.kind, reason, visitor.recruiter_id)


def _create_run(
    connection: Connection, study: Study, visitor: Visitor, sent: Enrolment, network: str
) -> Any:
    group, turn = emptiest_place(study, places_held(connection, study, visitor.kind))
    design, recruiting, now = study.spec.design.rotated(turn), study.spec.recruiting, time.time()
    live, first_session = visitor.kind == "live", visitor.history.first_session
    shareable = recruiting.shareable(visitor.parameters or {}, visitor.recruiter_id)
    asked = () if sent.agent else study.spec.questionnaires
    values = {
        "participant": "p" + "".join(secrets.choice(_ID_LETTERS) for _ in range(9)),
        "person": first_session and (first_session.person or first_session.participant),
        "study_id": study.id,
        "kind": visitor.kind,
        "agent_model": sent.agent,
        "recruiter": recruiting.recruiter if live else None,
        "recruiter_id": visitor.recruiter_id,
        "recruiter_parameters": visitor.parameters or None,
        "link_parameters": shareable or None,
        "address_bucket": address_bucket(study, network) if live else None,
        "design_digest": store_document(connection, design_text(study.spec.design)),
        "questionnaires_digest": store_questionnaires(connection, asked),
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
    store_schedule(connection, run, study.spec.design)
    return run
