"""A run's quality flags: those that its trials show, and those that only the server knows."""

import pandas as pd
from sqlalchemy import Connection, exists, func, select

from lvoc.task import quality
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import trials
from lvoc_app.runs.access import Run
from lvoc_app.studies.store import Study

MOST_RESUMES = 2
# Each interval ends at the nearest frame, and so can be a little shorter than the design says.
CLOCK_TOLERANCE = 0.1
FLAG_TITLES = {
    **quality.FLAGS,
    "resumes": "Many resumes",
    "automated": "Automated browser",
    "too_fast": "Faster than the clock allows",
}


def flags_of(
    connection: Connection, run: Run, played: pd.DataFrame, study: Study
) -> dict[str, str]:
    """Each flag raised, with its evidence. `played` holds the run's own trials."""
    raised = quality.flags(played, study.spec.plan)
    found = dict(zip(raised["flag"], raised["evidence"], strict=True))
    if run.session - 1 > MOST_RESUMES:
        found["resumes"] = f"resumed {run.session - 1} times"
    signs = signs_of_a_program(connection, run)
    return found | {flag: evidence for flag, evidence in signs.items() if flag not in found}


def signs_of_a_program(connection: Connection, run: Run) -> dict[str, str]:
    """The flags that hold a payment back. They need no trial table, and so are quick to find."""
    found = {}
    if connection.scalar(select(exists().where(trials.c.run_id == run.id, ~trials.c.trusted))):
        found["scripted"] = "a script made some of the key events"
    if (run.environment or {}).get("webdriver"):
        found["automated"] = "the browser said that a program controls it"
    return found | _clock_flag(connection, run)


def _clock_flag(connection: Connection, run: Run) -> dict[str, str]:
    """`too_fast`, if a run's trials reached the server sooner than they can have been played.

    A block is revealed only once the one before is stored, so waiting earlier buys no time.
    Agents do not wait out their RTs, and are not flagged for it.
    """
    if run.kind == "agent":
        return {}
    design = stored_design(connection, run.design_digest)
    waits = func.coalesce(trials.c.rt_ms, design.deadline_ms) + func.coalesce(trials.c.jitter_ms, 0)
    query = (
        select(trials.c.phase, func.count(), func.sum(waits), func.max(trials.c.saved_at))
        .where(trials.c.run_id == run.id)
        .group_by(trials.c.block, trials.c.phase)
        .order_by(trials.c.block)
    )
    revealed_at, needed, taken = run.created_at, 0.0, 0.0
    for phase, count, waited_ms, saved_at in connection.execute(query):
        in_training = min(design.training_correct_ms, design.training_wrong_ms)
        feedback_ms = in_training if phase == "training" else design.feedback_ms
        # The last response is sent before its feedback.
        seconds = (waited_ms + count * design.blank_ms + (count - 1) * feedback_ms) / 1000
        needed += seconds
        taken += min(seconds, saved_at - revealed_at)
        revealed_at = saved_at
    if taken >= (1 - CLOCK_TOLERANCE) * needed:
        return {}
    return {
        "too_fast": f"its RTs and intervals add up to {needed:.1f} s, "
        f"which is {needed - taken:.1f} s more than the server's clock allows"
    }
