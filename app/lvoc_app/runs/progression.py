"""What follows a complete block: another, a repeat of training, or the run's end."""

import time
from typing import Any

from sqlalchemy import Connection, func, select

from lvoc.task.design import Design
from lvoc.task.quality import plan_exclusions
from lvoc_app.database.derived import queue_fit
from lvoc_app.database.tables import runs, trials
from lvoc_app.runs.access import Run
from lvoc_app.runs.blocks import slots_of
from lvoc_app.runs.flags import flags_of
from lvoc_app.runs.table import trials_of
from lvoc_app.studies.store import study_numbered


def leave_block(connection: Connection, run: Run, design: Design) -> Run:
    slots, following = slots_of(design, run.turn), run.slot + 1
    if following == len(slots):
        return _end(connection, run, "finished")
    if slots[run.slot] == "training":
        if _passed_training(connection, run, design):
            following = design.training_rounds
        elif following == design.training_rounds:
            return _end(connection, run, "screened_out")
    return _update(connection, run, slot=following, block=run.block + 1, saved=0)


def _passed_training(connection: Connection, run: Run, design: Design) -> bool:
    wrong = select(func.count()).where(
        trials.c.run_id == run.id, trials.c.block == run.block, trials.c.response != trials.c.ink
    )
    error_rate = connection.execute(wrong).scalar_one() / design.training_trials
    return error_rate <= design.training_max_error_rate


def _end(connection: Connection, run: Run, state: str) -> Run:
    run = _update(connection, run, state=state, ended_at=time.time(), address_bucket=None)
    study = study_numbered(connection, run.study_id)
    played = trials_of(connection, study, [run])
    verdict: dict[str, Any] = {"flags": flags_of(connection, run, played, study)}
    broken_rule = plan_exclusions(played, study.spec.plan).get(run.participant)
    # A restoration before the end undid a manual exclusion; it cannot have overruled the plan.
    if broken_rule and run.exclusion != "manual":
        verdict |= {"exclusion": "rule", "exclusion_reason": broken_rule}
    run = _update(connection, run, **verdict)
    if state == "finished":
        queue_fit(connection, run)
    return run


def _update(connection: Connection, run: Run, **values: Any) -> Run:
    update = runs.update().where(runs.c.id == run.id).values(**values)
    return connection.execute(update.returning(runs)).one()
