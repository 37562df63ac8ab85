"""The back end of LVOC and the hybrid. It runs the first as the second without pulls."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.models import pulls
from lvoc.models.fast import agents, particles
from lvoc.models.fast.belief import new_beliefs
from lvoc.models.fast.lanes import aligned
from lvoc.models.hybrid import Hybrid
from lvoc.models.model import Model, Run
from lvoc.models.parameter import Values
from lvoc.models.plain.states import blank_record
from lvoc.models.trial import Trials

BATCH = 64  # agents whose states and trials fit the CPU's cache together
_VALUES = Hybrid().values().dtype
_KEYS = blank_record(pulls.LATENTS, pulls.STATE)


def play(model: Model, values: Values, trials: Trials, deadline: float, rng: Generator) -> None:
    """As `lvoc.models.plain.runner.play`."""
    values = _as_hybrids(values)
    for first in range(0, len(values), BATCH):
        own = trials[first : first + BATCH]
        beliefs, keys = new_beliefs(len(own), own), _keys(model, len(own))
        scratch = aligned(3, len(beliefs.mean))
        agents.play(beliefs, keys, scratch, values[first : first + BATCH], own, deadline, rng)


def score(
    model: Model,
    values: Values,
    run: Run,
    rng: Generator,
    count: int,
    first: int,
    with_choices: bool,
    scores: NDArray[np.float64],
    trace: NDArray[np.float64],
) -> None:
    """As `lvoc.models.plain.runner.score`."""
    state, keys = particles.new_filter(count, run.trials), _keys(model, len(values))
    data = run.trials, run.deadline, first, with_choices
    particles.score(state, keys, _as_hybrids(values), *data, rng, scores, trace)


def _keys(model: Model, count: int) -> NDArray[np.void]:
    return _KEYS.repeat(count if pulls.LATENTS[0] in model.latents else 0)


def _as_hybrids(values: Values) -> Values:
    full = np.zeros(len(values), _VALUES)
    for name in set(values.dtype.names or ()).intersection(_VALUES.names or ()):
        full[name] = values[name]
    return full
