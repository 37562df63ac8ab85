"""What a token's holder is told: the current block, never the group, a type or a later block."""

from typing import Any

from sqlalchemy import Connection, func, select

from lvoc.task.design import Design
from lvoc.task.scoring import NONE
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import trials
from lvoc_app.runs.access import Run, run_opened_by, study_id_of, unknown_token
from lvoc_app.runs.blocks import parts_of, slots_of, stored_block
from lvoc_app.runs.messages import Block, Farewell, RunState, Setup, Status, Stimulus
from lvoc_app.studies.store import Study, study_numbered

_SCREENED_OUT = ("phone", "color_blindness", "other_study", "training")


def status_of(connection: Connection, token: str) -> Status:
    study_id = study_id_of(connection, token)
    if study_id is None:
        raise unknown_token()
    study, run = study_numbered(connection, study_id), run_opened_by(connection, token)
    if run is None:
        return Status(run=None, farewell=farewell(study, "live", "withdrawn", None))
    design, payment = stored_design(connection, run.design_digest), study.spec.payment
    points = select(trials.c.phase, func.sum(trials.c.points)).where(trials.c.run_id == run.id)
    state = RunState(
        participant=run.participant,
        kind=run.kind,
        session=run.session,
        setup=Setup(**vars(design), key_map=run.key_map, parts=parts_of(design)),
        phase_points={
            row[0]: row[1] for row in connection.execute(points.group_by(trials.c.phase))
        },
        bonus=str(payment.bonus_for(run.points)) if payment.pays_bonus else None,
        quiz_attempts=run.quiz_attempts,
        has_demographics=run.demographics is not None,
        block=_block(connection, run, design) if run.state == "active" else None,
    )
    if run.state == "active":
        return Status(run=state, farewell=None)
    why = "finished" if run.state == "finished" else "training"
    return Status(run=state, farewell=farewell(study, run.kind, why, run.recruiter_id))


def farewell(study: Study, kind: str, why: str, recruiter_id: str | None) -> Farewell:
    """`why` is an ending, or a reason for being screened out."""
    reason = why if why in _SCREENED_OUT else None
    ending: Any = "screened_out" if reason else why
    if kind != "live":  # the real code is worth a fee
        return Farewell(ending=ending, reason=reason, code=kind.upper(), url=None)
    code, url = study.spec.recruiting.departure(ending, recruiter_id, study.secret)
    return Farewell(ending=ending, reason=reason, code=code, url=url)


def _block(connection: Connection, run: Run, design: Design) -> Block:
    block, names = stored_block(connection, run), design.color_names
    spare_rounds = len(slots_of(design)) - len(parts_of(design))
    return Block(
        number=run.block,
        phase=block.phase,
        part=max(0, run.slot - spare_rounds),
        saved=run.saved,
        trials=[
            Stimulus(
                word=None if word == NONE else names[word],
                ink=names[ink],
                answer=names[ink if cn_pays else word],
                stake=stake,
            )
            for _, _, word, ink, cn_pays, stake in block.stimuli.tolist()
        ],
    )
