"""What a token's holder is told: the current block, never the group, a type or a later block."""

from typing import Any

from sqlalchemy import Connection, func, select

from lvoc.task.cues import Cue
from lvoc.task.design import Design
from lvoc_app.database.documents import stored_design
from lvoc_app.database.erasure import erasure_pending
from lvoc_app.database.tables import trials
from lvoc_app.runs.access import Run, is_cut_short, run_opened_by, study_id_of, unknown_token
from lvoc_app.runs.answers import questionnaires_due
from lvoc_app.runs.blocks import Shown, parts_of, slots_of, stored_block
from lvoc_app.runs.messages import (
    NOBODY,
    Block,
    Farewell,
    Identity,
    RunState,
    Setup,
    Status,
    Stimulus,
)
from lvoc_app.studies.store import Study, study_numbered

_SCREENED_OUT = ("phone", "color_blindness", "keyboard", "other_study", "not_eligible", "training")


def status_of(connection: Connection, token: str, former: Identity = NOBODY) -> Status:
    """`former` says whose the run was, in case it has been withdrawn."""
    run = run_opened_by(connection, token)
    if run is None:
        return Status(run=None, farewell=_after_withdrawal(connection, token, former))
    study = study_numbered(connection, run.study_id)
    design, going_on = stored_design(connection, run.design_digest), run.state == "active"
    # Whoever made a re-entry link can follow it too.
    hides_points = run.invited and study.hides(run.kind)
    has_bonus = study.spec.payment.pays_bonus and not hides_points
    state = RunState(
        participant=run.participant,
        kind=run.kind,
        recruiter_id=run.recruiter_id,
        session=run.session,
        setup=_setup(run, design),
        phase_points=None if hides_points else _phase_points(connection, run, design),
        bonus=str(study.bonus_for(run.points, run.created_at)) if has_bonus else None,
        quiz_attempts=run.quiz_attempts,
        has_demographics=run.demographics is not None,
        questionnaires=[each.name for each in questionnaires_due(connection, run)],
        block=_block(connection, run, design) if going_on and not is_cut_short(run) else None,
    )
    if state.block or state.questionnaires:
        return Status(run=state, farewell=None)
    why = {"finished": "finished", "screened_out": "training", "active": "study_over"}[run.state]
    return Status(
        run=state, farewell=farewell(study, run.kind, why, run.recruiter_id, run.participant)
    )


def farewell(
    study: Study, kind: str, why: str, recruiter_id: str | None, participant: str | None = None
) -> Farewell:
    """`why` is an ending, or a reason for one."""
    ending: Any = "screened_out" if why in _SCREENED_OUT else "full" if why == "study_over" else why
    reason = None if why == ending else why
    if kind != "live":  # the real code is worth a fee
        return Farewell(ending=ending, reason=reason, code=kind.upper(), url=None)
    code, url = study.spec.recruiting.departure(ending, recruiter_id, study.secret, participant)
    return Farewell(ending=ending, reason=reason, code=code, url=url)


def _after_withdrawal(connection: Connection, token: str, former: Identity) -> Farewell:
    study_id = study_id_of(connection, token)
    if study_id is None:
        raise unknown_token()
    study = study_numbered(connection, study_id)
    parting = farewell(study, former.kind, "withdrawn", former.recruiter_id, former.participant)
    parting.erased = not erasure_pending(connection)
    return parting


def _public_name(run: Run, design: Design, phase: str) -> str:
    """A researcher's name for a block can give the manipulation away."""
    if phase == "training" or not design.blocks:
        return phase
    return f"block_{design.order(run.turn).index(phase) + 1}"


def _setup(run: Run, design: Design) -> Setup:
    parts = [_public_name(run, design, phase) for phase in parts_of(design, run.turn)]
    return Setup(**vars(design), key_map=run.key_map, cues=dict(design.cues), parts=parts)


def _phase_points(connection: Connection, run: Run, design: Design) -> dict[str, int]:
    points = select(trials.c.phase, func.sum(trials.c.points)).where(trials.c.run_id == run.id)
    rows = connection.execute(points.group_by(trials.c.phase))
    return {_public_name(run, design, phase): earned for phase, earned in rows}


def _block(connection: Connection, run: Run, design: Design) -> Block:
    block = stored_block(connection, run)
    spare_rounds = len(slots_of(design, run.turn)) - len(parts_of(design, run.turn))
    return Block(
        number=run.block,
        phase=_public_name(run, design, block.phase),
        part=max(0, run.slot - spare_rounds),
        saved=run.saved,
        trials=[
            _stimulus(block.legend.cues, block.trial(position)[0]) for position in range(block.size)
        ],
    )


def _stimulus(cues: tuple[Cue, ...], shown: Shown) -> Stimulus:
    answer = shown.word if shown.rewarded_task == "wr" else shown.ink
    levels = zip(cues, (shown.cue1, shown.cue2), strict=False)
    return Stimulus(
        word=shown.word,
        ink=shown.ink,
        answer=None if shown.payable is False else answer,
        stake=shown.stake,
        cues={cue.name: level for cue, level in levels if level} or None,
        jitter_ms=shown.jitter_ms,
    )
