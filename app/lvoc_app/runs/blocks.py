"""A run's schedule, cut into the blocks between its breaks."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from lvoc.task.design import Design
from lvoc.task.schedule import Schedule, draw_schedules, draw_training, packed, unpacked
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import blocks
from lvoc_app.runs.access import Run


class StoredBlock(NamedTuple):
    phase: str
    trials_before: int
    phase_trials_before: int
    shown: Schedule

    @property
    def stimuli(self) -> NDArray[np.int8]:
        return np.column_stack(self.shown[:6])


_BLOCK = select(*blocks.c["phase", "trials_before", "phase_trials_before", "stimuli"]).where(
    blocks.c.run_id == bindparam("run_id"), blocks.c.slot == bindparam("slot")
)


def parts_of(design: Design, turn: int = 0) -> list[str]:
    """The phase of each block, with training named once."""
    return ["training"] * design.has_training + [part.phase for part in design.parts(turn)]


def slots_of(design: Design, turn: int = 0) -> list[str]:
    """The phase of each block that a run might need."""
    rounds = design.has_training * design.training_rounds
    return ["training"] * rounds + [part.phase for part in design.parts(turn)]


def store_schedule(connection: Connection, run: Run, design: Design) -> None:
    rng, slots = np.random.default_rng(), slots_of(design, run.turn)
    schedules = [draw_training(design, rng) for _ in range(slots.count("training"))]
    rewarded = draw_schedules(design, [run.group], [run.turn], rng)
    ends = np.cumsum([part.trials for part in design.parts(run.turn)])
    schedules += map(rewarded.take, np.split(np.arange(ends[-1]), ends[:-1]))
    rows = []
    before: Counter[str | None] = Counter()  # under None, all the rewarded trials
    for slot, (phase, schedule) in enumerate(zip(slots, schedules, strict=True)):
        series = phase if phase == "training" else None
        rows.append(
            {
                "run_id": run.id,
                "slot": slot,
                "phase": phase,
                "trials_before": before[series],
                "phase_trials_before": before[phase],
                "stimuli": packed(schedule, design),
            }
        )
        before.update(dict.fromkeys((series, phase), len(schedule.ink)))
    connection.execute(blocks.insert(), rows)


def stored_block(connection: Connection, run: Run) -> StoredBlock:
    """The run's current block."""
    *head, codes = connection.execute(_BLOCK, {"run_id": run.id, "slot": run.slot}).one()
    return StoredBlock._make([*head, unpacked(codes, stored_design(connection, run.design_digest))])
