"""Simulate an experiment, a cohort of agents at a time, so that memory stays bounded."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, SeedSequence
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.models.catalogue import ModelSource, resolve
from lvoc.models.model import Model, Run, Spread
from lvoc.models.parameter import DEFAULT_PRESET, Values
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.models.trial import TRIAL, Trials, blank_trials, milliseconds
from lvoc.parallel import map_all
from lvoc.progress import Progress, silent
from lvoc.task.columns import KINDS
from lvoc.task.design import PAPER, Design
from lvoc.task.schedule import Schedule, deal_places, draw_schedules, phase_trials
from lvoc.task.table import named, schedule_of, trial_table
from lvoc.task.table_design import check_design, design_of, with_design, with_timings

MOST_AGENTS = 10_000_000
MOST_ROWS = 60_000_000  # about 8 GB while the table is built
COHORT = 384  # agents that share a random stream, and so a worker


def simulate(
    model: ModelSource = "lvoc",
    n: int = 30,
    seed: Seed = None,
    preset: str = DEFAULT_PRESET,
    *,
    design: Design | None = None,
    spread: Spread = None,
    workers: int | None = None,
    progress: Progress = silent,
    **parameters: Any,
) -> pd.DataFrame:
    """The trial table of `n` simulated participants, dealt to the design's groups in turn.

    `parameters` change the preset; each is a number, or has a value for each participant.
    `spread` makes the participants differ: True for the model's usual SDs, a share of each fitted
    parameter's value, or SDs by name. Their own values are then the columns `NAME_true`.
    """
    model, root = resolve(model), seed_sequence(seed)
    values = people(model, n, root, preset, spread, parameters)
    table = model.simulate(values, root, design=design, workers=workers, progress=progress)
    for name in model.spreads(spread, parameters, preset) if spread else ():
        table[f"{name}_true"] = values[name][pd.factorize(table["participant"])[0]]
    return table


def simulate_records(
    model: ModelSource = "lvoc",
    n: int = 30,
    seed: Seed = None,
    preset: str = DEFAULT_PRESET,
    *,
    design: Design | None = None,
    spread: Spread = None,
    workers: int | None = None,
    progress: Progress = silent,
    **parameters: Any,
) -> Trials:
    """The trials that `simulate` gives for the same arguments, as records [agent, trial]."""
    model, root = resolve(model), seed_sequence(seed)
    values = people(model, n, root, preset, spread, parameters)
    return _records(model, values, root, design, workers, progress)


def check_size(n: int, most: int = MOST_AGENTS) -> None:
    if not isinstance(n, int | np.integer) or not 1 <= n <= most:
        raise InputError(f"n must be a whole number of participants from 1 to {most:,}, not {n!r}")


def people(
    model: Model, n: int, root: SeedSequence, preset: str, spread: Spread, given: Mapping[str, Any]
) -> Values:
    """Each agent's parameters."""
    check_size(n)
    values = model.values(n, given, preset)
    if not spread:
        return values
    return model.scattered(values, model.spreads(spread, given, preset), stream(root, "spread"))


def play_experiment(
    keep: Callable[[slice, Trials], None],
    model: Model,
    values: Values,
    root: SeedSequence,
    design: Design,
    workers: int | None,
    progress: Progress,
) -> None:
    """Call `keep` with each cohort's places among the agents, and its trials."""

    def play_cohort(first: int) -> None:
        places, rng = slice(first, min(first + COHORT, len(values))), stream(root, first)
        groups, turns = deal_places(design, np.arange(places.start, places.stop))
        trials = blank_trials(draw_schedules(design, groups, turns, rng))
        model.back_end.play(model, values[places], trials, design.deadline_ms / 1000, rng)
        keep(places, trials)

    firsts = range(0, len(values), COHORT)
    map_all(
        play_cohort, firsts, stage="Simulating", workers=workers, progress=progress, threads=True
    )


def experiment_table(
    model: Model,
    values: Values,
    root: SeedSequence,
    design: Design | None,
    workers: int | None,
    progress: Progress,
) -> pd.DataFrame:
    """As `Model.simulate`."""
    trials, design = _records(model, values, root, design, workers, progress), design or PAPER
    groups, turns = deal_places(design, np.arange(len(values)))
    # One agent for each order of the blocks says how all the others' trials are numbered.
    _, examples, orders = np.unique(turns, return_index=True, return_inverse=True)
    in_phase = phase_trials(trials["phase"][examples])[orders]
    return _table(trials, groups, np.arange(trials.shape[1]) + 1, in_phase, design)


def replayed_table(
    model: Model, values: Values, table: pd.DataFrame, run: Run, rng: Generator
) -> pd.DataFrame:
    """As `Model.replay`."""
    check_size(len(values), MOST_ROWS // len(run.trials))
    design, own = design_of(table), table.iloc[run.rows]
    trials = np.tile(blank_trials(schedule_of(own, design)), (len(values), 1))
    model.back_end.play(model, values, trials, run.deadline, rng)
    numbers = own["trial"].to_numpy(), own["phase_trial"].to_numpy()
    return _table(trials, np.full(len(values), own["group"].iloc[0]), *numbers, design)


def _records(
    model: Model,
    values: Values,
    root: SeedSequence,
    design: Design | None,
    workers: int | None,
    progress: Progress,
) -> Trials:
    check_design(design)
    design = design or PAPER
    check_size(len(values), MOST_ROWS // design.rewarded_trials)
    trials = np.empty((len(values), design.rewarded_trials), TRIAL)
    as_bytes = trials.view(np.uint8)  # which NumPy copies at once, and records a field at a time

    def keep(places: slice, played: Trials) -> None:
        as_bytes[places] = played.view(np.uint8)

    play_experiment(keep, model, values, root, design, workers, progress)
    return trials


def _table(
    trials: Trials,
    groups: NDArray[np.integer],
    trial: NDArray[np.integer],
    phase_trial: NDArray[np.integer],
    design: Design,
) -> pd.DataFrame:
    """The trial table of played records, which have a row for each agent."""
    n, length = trials.shape
    flat, digits = trials.reshape(-1), max(3, len(str(n)))
    names = [f"s{number:0{digits}}" for number in range(1, n + 1)]
    table = trial_table(
        design,
        participant=named(np.repeat(np.arange(n, dtype=np.int32), length), names),
        kind=named(np.full(flat.size, KINDS.index("simulated"), np.int8), KINDS),
        group=np.repeat(groups, length),
        trial=np.tile(trial, n),
        phase_trial=np.broadcast_to(phase_trial, trials.shape).flatten(),
        shown=Schedule(*(flat[name].copy() for name in Schedule._fields)),
        response=flat["response"].copy(),
        rt_ms=milliseconds(flat["rt"]),
    )
    for name in ("control", "drift"):
        table[name] = pd.Series(flat[name].astype(np.float64), copy=False)
    return with_design(with_timings(table, design), design)
