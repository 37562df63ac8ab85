"""A run's schedule, cut into the blocks between its breaks."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from lvoc.task.design import Design, Phase
from lvoc.task.schedule import Schedule, draw_phase, stimuli
from lvoc_app.database.tables import blocks
from lvoc_app.runs.access import Run


class StoredBlock(NamedTuple):
    phase: Phase
    trials_before: int
    phase_trials_before: int
    stimuli: NDArray[np.int8]  # a row per trial, a column per field of a Schedule


_BLOCK = select(*blocks.c[StoredBlock._fields]).where(
    blocks.c.run_id == bindparam("run_id"), blocks.c.slot == bindparam("slot")
)


def parts_of(design: Design) -> list[Phase]:
    """The phase of each block, with training named once. Transfer has a break in the middle."""
    return [*design.phases, "transfer"]


def slots_of(design: Design) -> list[Phase]:
    """The phase of each block that a run might need."""
    rounds = [phase for phase in design.phases if phase == "training"] * design.training_rounds
    return [*rounds, *design.rewarded_phases, "transfer"]


def store_schedule(connection: Connection, run: Run, design: Design) -> None:
    rng, slots = np.random.default_rng(), slots_of(design)
    orders = [draw_phase(design, phase, run.group, 1, rng)[0] for phase in slots[:-1]]
    orders += np.split(orders.pop(), 2)
    rows = []
    before: Counter[str] = Counter()
    for slot, (phase, order) in enumerate(zip(slots, orders, strict=True)):
        series = "training" if phase == "training" else "rewarded"
        rows.append(
            {
                "run_id": run.id,
                "slot": slot,
                "phase": phase,
                "trials_before": before[series],
                "phase_trials_before": before[phase],
                "stimuli": np.column_stack(stimuli(design).take(order)).tobytes(),
            }
        )
        before.update(dict.fromkeys((series, phase), len(order)))
    connection.execute(blocks.insert(), rows)


def stored_block(connection: Connection, run: Run) -> StoredBlock:
    """The run's current block."""
    *head, codes = connection.execute(_BLOCK, {"run_id": run.id, "slot": run.slot}).one()
    rows = np.frombuffer(codes, np.int8).reshape(-1, len(Schedule._fields))
    return StoredBlock._make([*head, rows])
