"""Simulate an experiment and keep only each agent's counts and means by trial type."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.models.catalogue import ModelSource, resolve
from lvoc.models.model import Spread
from lvoc.models.parameter import DEFAULT_PRESET
from lvoc.models.seeds import Seed, seed_sequence
from lvoc.models.simulation import people, play_experiment
from lvoc.models.trial import Trials
from lvoc.progress import Progress, silent
from lvoc.task.design import PAPER, Design
from lvoc.task.schedule import deal_places
from lvoc.task.scoring import NONE


class Summaries(NamedTuple):
    """The test blocks, with a row for each agent.

    From `trials` to `rt` there is a column for each of the design's `trial_types`, and as in the
    paper's analyses other keys and time-outs are left out. A mean of no trials is NaN.
    """

    group: NDArray[np.int64]
    trials: NDArray[np.int64]
    errors: NDArray[np.int64]  # goal-inconsistent responses
    drift: NDArray[np.float64]  # the mean toward the paying task; NaN for models without one
    rt: NDArray[np.float64]  # the mean, in seconds
    points: NDArray[np.float64]  # in all
    seconds: NDArray[np.float64]  # the sum of all RTs, with a time-out at the deadline


def simulate_summaries(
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
) -> Summaries:
    """The summaries of the very agents that `simulate` gives for the same arguments."""
    model, design, root = resolve(model), design or PAPER, seed_sequence(seed)
    values = people(model, n, root, preset, spread, parameters)
    sums = np.zeros((n, len(design.trial_types) + 1, 6))  # the last column is for no type
    tested = np.isin(design.phase_names, design.test_phases)

    def keep(places: slice, trials: Trials) -> None:
        _add_up(trials, tested, sums[places])

    play_experiment(keep, model, values, root, design, workers, progress)
    trials, errors, drift, rt = np.moveaxis(sums[:, :NONE, :4], 2, 0)
    counts = trials.astype(np.int64), errors.astype(np.int64)
    with np.errstate(invalid="ignore"):
        means = drift / trials, rt / trials
    points, seconds = sums[:, :, 4:].sum(axis=1).T
    return Summaries(deal_places(design, np.arange(n))[0], *counts, *means, points, seconds)


@kernel
def _add_up(trials: Trials, tested: NDArray[np.bool_], sums: NDArray[np.float64]) -> None:
    for k in range(len(trials)):
        for t in range(trials.shape[1]):
            trial = trials[k, t]
            if not tested[trial.phase]:
                continue
            sums[k, trial.trial_type, 4] += trial.points
            sums[k, trial.trial_type, 5] += trial.rt
            if (trial.response == trial.ink) | (trial.response == trial.word):
                sums[k, trial.trial_type, 0] += 1
                sums[k, trial.trial_type, 1] += (trial.response == trial.ink) != trial.cn_pays
                sums[k, trial.trial_type, 2] += trial.drift * (2 * trial.cn_pays - 1)
                sums[k, trial.trial_type, 3] += trial.rt
