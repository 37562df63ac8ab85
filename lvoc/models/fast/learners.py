"""The back end of LVOC and the hybrid. It runs the first as the second without pulls."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.models import pulls
from lvoc.models.fast import agents, particles
from lvoc.models.fast.belief import new_beliefs
from lvoc.models.fast.guide import NO_TILTS, Guide, improved
from lvoc.models.fast.lanes import WIDTH, Floats
from lvoc.models.hybrid import Hybrid
from lvoc.models.model import Guided, Model, Run
from lvoc.models.parameter import Values
from lvoc.models.plain.states import blank_record
from lvoc.models.trial import Trials

BATCH = 64  # agents whose states and trials fit the CPU's cache together
_VALUES = Hybrid().values().dtype
_KEYS = blank_record(pulls.LATENTS, pulls.STATE)
_NO_HISTORIES = np.zeros((0, 0, 2), np.float32)


def play(model: Model, values: Values, trials: Trials, deadline: float, rng: Generator) -> None:
    """As `lvoc.models.plain.runner.play`."""
    values = _as_hybrids(values)
    for first in range(0, len(values), BATCH):
        own = trials[first : first + BATCH]
        beliefs, keys = new_beliefs(len(own), own, agents.SPARE_ROWS), _keys(model, len(own))
        agents.play(beliefs, keys, values[first : first + BATCH], own, deadline, rng)


def score(
    model: Model,
    values: Values,
    run: Run,
    rng: Generator,
    count: int,
    with_choices: bool,
    scores: NDArray[np.float64],
    trace: NDArray[np.float64],
    histories: Floats = _NO_HISTORIES,
) -> None:
    """As `lvoc.models.plain.runner.score`."""
    # Choices and latents are predictions, which must not look ahead.
    tilts = NO_TILTS if run.guide is None or with_choices or len(trace) else run.guide.tilts
    state = particles.new_filter(count, run.trials, tilts, len(histories) > 0)
    data = _keys(model, len(values)), _as_hybrids(values), run.trials, run.deadline, with_choices
    particles.score(state, *data, rng, scores, trace, histories)


def guided(model: Model, values: Values, run: Run, rng: Generator) -> Guided:
    """As `Model.guided`."""

    def filtered(guide: Guide | None, histories: Floats) -> NDArray[np.float64]:
        scores, untraced = np.zeros((len(histories), 2)), np.zeros((0, 0))
        same, own = values.repeat(len(histories)), run._replace(guide=guide)
        score(model, same, own, rng, WIDTH, False, scores, untraced, histories)
        return scores[:, 0]

    guide, gain, variance = improved(run.guide, _as_hybrids(values), run.trials, filtered)
    return Guided(run._replace(guide=guide), gain, variance)


def _keys(model: Model, count: int) -> NDArray[np.void]:
    return _KEYS.repeat(count if pulls.LATENTS[0] in model.latents else 0)


def _as_hybrids(values: Values) -> Values:
    full = np.zeros(len(values), _VALUES)
    for name in set(values.dtype.names or ()).intersection(_VALUES.names or ()):
        full[name] = values[name]
    return full
