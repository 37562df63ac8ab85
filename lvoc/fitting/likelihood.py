"""The likelihood of choices and their times under any model."""

from typing import Any

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.models import DEFAULT_PRESET, PARTICLE_STEP, ModelSource, Run, resolve
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.parallel import map_all
from lvoc.task.design import Design
from lvoc.task.reading import TrialSource

PARTICLES = 320  # if the noise has not been measured
_AIMED_VARIANCE, _FEWEST, _MOST = 0.05, 32, 1024
PARTICLE_LIMIT = 100_000
FEWEST_RUNS_FOR_THREADS = 20


def log_likelihood(
    trials: TrialSource,
    model: ModelSource = "lvoc",
    seed: Seed = None,
    *,
    preset: str = DEFAULT_PRESET,
    design: Design | None = None,
    particles: int | None = None,
    workers: int | None = None,
    **parameters: Any,
) -> float:
    """The log density of the table's keys and times (in seconds), summed over participants.

    `trials` is anything that `read_trials` takes. `parameters` change the preset; each is a number,
    or has a value for each participant: by ID in a dict or a Series, or else in order of
    appearance. With a hidden state it is an estimate, which more `particles` make more precise.
    """
    check_particles("particles", particles)
    own, root = resolve(model), seed_sequence(seed)
    runs = own.runs(own.table(trials, design), design)
    if not any(len(run.trials) for run in runs):
        raise InputError("there are no rewarded trials")
    given = {name: _in_order(name, value, runs) for name, value in parameters.items()}
    values = own.values(len(runs), given, preset)

    def score(at: int) -> float:
        rng, record = stream(root, runs[at].participant), values[at : at + 1]
        run, _, variance = own.guided(record, runs[at], rng)
        return float(own.scores(record, run, rng, particles or _enough(variance))[0, 0])

    # Handing a run to a thread costs more than an exact likelihood does.
    workers = 1 if own.exact or len(runs) < FEWEST_RUNS_FOR_THREADS else workers
    return sum(map_all(score, range(len(runs)), stage="Scoring", workers=workers, threads=True))


def _enough(variance: float | None) -> int:
    if variance is None:
        return PARTICLES
    return int(np.clip(PARTICLE_STEP * variance / _AIMED_VARIANCE, _FEWEST, _MOST))


def check_particles(argument: str, count: int | None) -> None:
    if count is not None and not (
        isinstance(count, int | np.integer) and 0 < count <= PARTICLE_LIMIT
    ):
        raise InputError(f"{argument} must be a whole number from 1 to {PARTICLE_LIMIT:,}")


def _in_order(name: str, value: Any, runs: list[Run]) -> Any:
    """Values that are labelled by participant, in the order of the runs."""
    if not isinstance(value, dict | pd.Series):
        return value
    if isinstance(value, pd.Series) and value.index.dtype.kind == "i" and not value.index.name:
        return value  # a column of a table, whose labels are only its rows' numbers
    by_id = {str(label): number for label, number in value.items()}
    if absent := [run.participant for run in runs if run.participant not in by_id]:
        raise InputError(f"{name} has no value for participant {absent[0]}")
    return [by_id[run.participant] for run in runs]
