"""A normal-gamma belief about any number of weights, with a dense covariance (Lieder et al., 2018).

A learner's whole state is one array, so that a particle is copied in one step. Row 0 holds the
previous signal and the shape and rate of the noise precision κ, row 1 the weights' means, and the
rest their covariance in units of 1/κ.
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.models.general.parameters import step

Floats = NDArray[np.float64]

PREVIOUS, SHAPE, RATE = range(3)
MEANS, COVARIANCE = 1, 2


def prior_state(means: Floats, covariance: Floats) -> Floats:
    """κ ~ Gamma(1, 1), weights ~ N(means, covariance/κ), and a previous signal of 0."""
    count = len(means)
    state = np.zeros((COVARIANCE + count, max(count, RATE + 1)))
    state[0, [SHAPE, RATE]] = 1.0
    state[MEANS, :count] = means
    state[COVARIANCE:, :count] = covariance
    return state


@step
def weighted_sum(state: Floats, row: int, features: Floats) -> float:
    total = 0.0
    for i in range(len(features)):
        total += state[row, i] * features[i]
    return total


@step
def variance(state: Floats, features: Floats) -> float:
    """xᵀPx: the uncertainty about the weighted sum, in units of 1/κ."""
    total = 0.0
    for i in range(len(features)):
        if features[i] != 0:
            total += features[i] * weighted_sum(state, COVARIANCE + i, features)
    return max(total, 0.0)


@step
def regress(state: Floats, features: Floats, target: float, gain: Floats) -> float:
    """Bayes' rule for one observation (Equation 7). Returns its error; `gain` is scratch."""
    count = len(features)
    for j in range(count):
        gain[j] = 0.0
    for i in range(count):
        feature = features[i]
        if feature != 0:
            for j in range(count):
                gain[j] += feature * state[COVARIANCE + i, j]
    spread = 1.0
    for i in range(count):
        spread += features[i] * gain[i]
    error = target - weighted_sum(state, MEANS, features)
    for i in range(count):
        share = gain[i] / spread
        state[MEANS, i] += share * error
        for j in range(count):
            state[COVARIANCE + i, j] -= share * gain[j]
    state[0, SHAPE] += 0.5
    state[0, RATE] += 0.5 * error * error / spread
    return error


@step
def draw_scale(shape: float, rate: float, samples: int, rng: Generator) -> float:
    """Equation 8: the average of k draws, each with its own κ, is N(means, P·Σ(1/κ)/k²).

    This is the root of that factor of P.
    """
    total = 0.0
    for _ in range(samples):
        total += 1 / rng.standard_gamma(shape)
    return math.sqrt(total * rate) / samples


@step
def draw_weights(
    state: Floats, samples: int, rng: Generator, root: Floats, weights: Floats
) -> None:
    """Fill `weights` with the average of k joint draws; `root` is scratch for Cholesky's factor."""
    count, scale = len(weights), draw_scale(state[0, SHAPE], state[0, RATE], samples, rng)
    for i in range(count):
        weights[i] = state[MEANS, i]
    for j in range(count):
        normal = scale * rng.standard_normal()
        for i in range(j, count):
            rest = state[COVARIANCE + i, j]
            for k in range(j):
                rest -= root[i, k] * root[j, k]
            # A weight that is fixed, or that the others determine, has no pivot.
            if i == j:
                root[j, j] = math.sqrt(max(rest, 0.0))
            else:
                root[i, j] = rest / root[j, j] if root[j, j] > 0 else 0.0
            weights[i] += root[i, j] * normal
