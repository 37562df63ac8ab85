"""A run's schedule, cut into the blocks between its breaks."""

from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from lvoc.task.design import Design
from lvoc.task.schedule import TRAINING, draw_schedules, draw_training, packed, stimuli, unpacked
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
    """What a design's stored trials stand for. Most recur, so each is worked out only once."""

    def __init__(self, design: Design) -> None:
        self.design, self.cues, self._probabilistic = design, design.cues, design.probabilistic
        self.record_size = len(packed(stimuli(design).take(np.arange(1)), design))
        self.read = lru_cache(maxsize=4096)(self._read)

    def _read(self, record: bytes) -> tuple[Shown, dict[str | None, int]]:
        """The trial, and the points that each response to it would earn."""
        design, colors = self.design, self.design.color_names
        codes = (field.item() for field in unpacked(record, design))
        phase, kind, word, ink, cn_pays, stake, cue1, cue2, payable, jitter_ms = codes
        shown = Shown(
            trial_type=None if kind == NONE else design.trial_types[kind],
            word=None if word == NONE else colors[word],
            ink=colors[ink],
            rewarded_task=None if phase == TRAINING else "cn" if cn_pays else "wr",
            stake=stake,
            cue1=None if cue1 == NONE else self.cues[0].levels[cue1],
            cue2=None if cue2 == NONE else self.cues[1].levels[cue2],
            payable=bool(payable) if self._probabilistic else None,
            jitter_ms=jitter_ms if design.blank_jitter_ms else None,
        )
        responses = [(NONE, None), *enumerate(colors)]
        return shown, {
            name: points_for(word, ink, cn_pays, stake, code, payable) for code, name in responses
        }


class StoredBlock(NamedTuple):
    legend: Legend
    phase: str
    trials_before: int
    phase_trials_before: int
    stimuli: bytes

    @property
    def size(self) -> int:
        return len(self.stimuli) // self.legend.record_size

    def trial(self, position: int) -> tuple[Shown, dict[str | None, int]]:
        """What is shown, and the points for each colour's key, or for None, a time-out."""
        start = position * self.legend.record_size
        return self.legend.read(self.stimuli[start : start + self.legend.record_size])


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
    return StoredBlock(legend, row.phase, row.trials_before, row.phase_trials_before, row.stimuli)
