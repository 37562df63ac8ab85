"""A run's schedule, cut into the blocks between its breaks."""

from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from lvoc.task.design import Design
from lvoc.task.schedule import Schedule, draw_schedules, draw_training, packed, unpacked
from lvoc.task.scoring import NONE, points_for
from lvoc_app.database.documents import stored_design
from lvoc_app.database.tables import blocks
from lvoc_app.runs.access import Run


class Shown(NamedTuple):
    """A scheduled trial, as its row in `trials` has it. What the design lacks is None."""

    trial_type: str | None
    word: str | None
    ink: str
    rewarded_task: str | None
    stake: int
    cue1: str | None
    cue2: str | None
    payable: bool | None
    jitter_ms: int | None


class Legend:
    """What a design's codes stand for, worked out once and not for each saved trial."""

    def __init__(self, design: Design) -> None:
        self.design, self.colors, self.trial_types = design, design.color_names, design.trial_types
        self.cues, self.probabilistic = design.cues, design.probabilistic


class StoredBlock(NamedTuple):
    legend: Legend
    phase: str
    trials_before: int
    phase_trials_before: int
    schedule: Schedule

    @property
    def size(self) -> int:
        return len(self.schedule.ink)

    def shown(self, position: int) -> Shown:
        legend, codes = self.legend, (field.item(position) for field in self.schedule)
        _, kind, word, ink, cn_pays, stake, cue1, cue2, payable, jitter_ms = codes
        colors, rewarded = legend.colors, self.phase != "training"
        return Shown(
            trial_type=None if kind == NONE else legend.trial_types[kind],
            word=colors[word] if rewarded else None,
            ink=colors[ink],
            rewarded_task=("cn" if cn_pays else "wr") if rewarded else None,
            stake=stake,
            cue1=None if cue1 == NONE else legend.cues[0].levels[cue1],
            cue2=None if cue2 == NONE else legend.cues[1].levels[cue2],
            payable=bool(payable) if legend.probabilistic else None,
            jitter_ms=jitter_ms if legend.design.blank_jitter_ms else None,
        )

    def points(self, position: int, response: str | None) -> int:
        word, ink, cn_pays, stake = (field.item(position) for field in self.schedule[2:6])
        code = NONE if response is None else self.legend.colors.index(response)
        return int(
            points_for(word, ink, cn_pays, stake, code, self.schedule.payable.item(position))
        )


_legends: dict[str, Legend] = {}  # by the design's digest
BLOCK_COLUMNS = blocks.c["phase", "trials_before", "phase_trials_before", "stimuli"]


def parts_of(design: Design, turn: int = 0) -> list[str]:
    """The phase of each block, with training named once."""
    return ["training"] * design.has_training + [part.phase for part in design.parts(turn)]


def slots_of(design: Design, turn: int) -> list[str]:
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
    query = select(*BLOCK_COLUMNS).filter_by(run_id=run.id, slot=run.slot)
    return block_from(connection, run.design_digest, connection.execute(query).one())


def block_from(connection: Connection, design_digest: str, row: Any) -> StoredBlock:
    """`row` has the BLOCK_COLUMNS."""
    if design_digest not in _legends:
        _legends[design_digest] = Legend(stored_design(connection, design_digest))
    legend = _legends[design_digest]
    schedule = _schedule(row.stimuli, legend)
    return StoredBlock(legend, row.phase, row.trials_before, row.phase_trials_before, schedule)


@lru_cache(maxsize=2048)  # a block for each person who is playing
def _schedule(codes: bytes, legend: Legend) -> Schedule:
    return unpacked(codes, legend.design)
