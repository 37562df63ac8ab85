"""The part of a particle filter over learners' states that is the same for every paradigm."""

import math

import numpy as np
from numpy.random import Generator

from lvoc.compiled import kernel
from lvoc.models.general.belief import Floats
from lvoc.models.general.parameters import LAPSE_SECONDS, Settings, step
from lvoc.models.resampling import systematic_sources


@step
def with_lapses(density: float, rt: float, s: Settings) -> float:
    """A response's density, when a lapse is a guess at a uniform time."""
    guess = 1 / (2 * LAPSE_SECONDS) if rt <= LAPSE_SECONDS else 0.0
    return (1 - s.lapse) * density + s.lapse * guess


@step
def with_slips(rt: float, correct: bool, s: Settings, rng: Generator) -> tuple[float, bool]:
    """The response that is made: the intended one, unless it is lost to a lapse or flipped."""
    chance = rng.random()
    if chance < s.lapse:
        return LAPSE_SECONDS * (1 - rng.random()), rng.random() < 0.5
    return rt, correct != (chance < s.lapse + (1 - s.lapse) * s.flip)


@kernel
def renew(states: Floats, weights: Floats, rng: Generator) -> float:
    """The log of the weights' sum. They are left summing to 1, and resampled when uneven."""
    count, total, squares = len(weights), 0.0, 0.0
    for k in range(count):
        total += weights[k]
    if total == 0:
        return -math.inf
    for k in range(count):
        weights[k] /= total
        squares += weights[k] * weights[k]
    if squares * count > 2:
        sources = np.empty(count, np.int64)
        systematic_sources(weights, rng.random(), sources)
        for k in range(count):
            weights[k] = 1 / count
            if sources[k] != k:
                for i in range(states.shape[1]):
                    for j in range(states.shape[2]):
                        states[k, i, j] = states[sources[k], i, j]
    return math.log(total)
