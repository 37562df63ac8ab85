"""A run's quality flags: those that its trials show, and those that only the server knows."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection, Integer, bindparam, func, select

from lvoc.task import quality
from lvoc.task.design import Design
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


class _Block(NamedTuple):
    phase: str
    trials: int
    waited_ms: float
    saved_at: float
    untrusted: int


def flags_of(
    connection: Connection, run: Run, played: pd.DataFrame, study: Study
) -> dict[str, str]:
    """Each flag raised, with its evidence. `played` holds the run's own trials."""
    raised = quality.flags(played, study.spec.plan)
    found = dict(zip(raised["flag"], raised["evidence"], strict=True))
    if run.session - 1 > MOST_RESUMES:
        found["resumes"] = f"resumed {run.session - 1} times"
    signs = signs_of_a_program(connection, [run])[run.id]
    return found | {flag: evidence for flag, evidence in signs.items() if flag not in found}


def signs_of_a_program(connection: Connection, among: Sequence[Run]) -> dict[int, dict[str, str]]:
    """By run, the flags that hold a payment back. They need no trial table, and so are quick."""
    found: dict[int, dict[str, str]] = {}
    for digest in {run.design_digest for run in among}:
        design = stored_design(connection, digest)
        own = [run for run in among if run.design_digest == digest]
        blocks = _blocks_played(connection, own, design)
        found |= {run.id: _signs(run, blocks[run.id], design) for run in own}
    return found


def _blocks_played(
    connection: Connection, among: Sequence[Run], design: Design
) -> dict[int, list[_Block]]:
    waits = func.coalesce(trials.c.rt_ms, design.deadline_ms) + func.coalesce(trials.c.jitter_ms, 0)
    totals = (func.sum(waits), func.max(trials.c.saved_at), func.count().filter(~trials.c.trusted))
    # Written into the statement, since a database takes only so many parameters.
    ids = bindparam("ids", [run.id for run in among], Integer, literal_execute=True)
    query = (
        select(trials.c.run_id, trials.c.phase, func.count(), *totals)
        .where(trials.c.run_id.in_(ids))
        .group_by(*trials.c["run_id", "block", "phase"])
        .order_by(*trials.c["run_id", "block"])
    )
    blocks = defaultdict(list)
    for run_id, *block in connection.execute(query):
        blocks[run_id].append(_Block._make(block))
    return blocks


def _signs(run: Run, blocks: list[_Block], design: Design) -> dict[str, str]:
    found = {}
    if any(block.untrusted for block in blocks):
        found["scripted"] = "a script made some of the key events"
    if (run.environment or {}).get("webdriver"):
        found["automated"] = "the browser said that a program controls it"
    return found | _clock_flag(run, blocks, design)


def _clock_flag(run: Run, blocks: list[_Block], design: Design) -> dict[str, str]:
    """`too_fast`, if a run's trials reached the server sooner than they can have been played.

    A block is revealed only once the one before is stored, so waiting earlier buys no time.
    Agents do not wait out their RTs, and are not flagged for it.
    """
    if run.kind == "agent":
        return {}
    revealed_at, needed, taken = run.created_at, 0.0, 0.0
    for phase, count, waited_ms, saved_at, _ in blocks:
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
