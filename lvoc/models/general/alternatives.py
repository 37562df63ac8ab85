"""The two simpler controllers of Lieder et al. (2018), which choose among discrete signals.

Their state is laid out like LVOC's. Row 0 holds the signal that Win-Stay Lose-Shift will use next,
and row 1 + signal holds that signal's association with each feature.
"""

import math

import numpy as np
from numpy.random import Generator

from lvoc.models.general.belief import Floats, weighted_sum
from lvoc.models.general.parameters import step

UNCHOSEN = -1.0


def first_state(associations: Floats) -> Floats:
    """The state before any trial, given the associations by signal and feature."""
    return np.vstack([np.full(associations.shape[1], UNCHOSEN), associations])


@step
def associate(state: Floats, signal: int, features: Floats, reward: float, rate: float) -> None:
    """Rescorla-Wagner, Equation 10: A[s, c] += α·(R − Σ A[s, c]) for each feature present."""
    change = rate * (reward - weighted_sum(state, 1 + signal, features))
    for i in range(len(features)):
        state[1 + signal, i] += change * features[i]


@step
def draw_softmax(values: Floats, rng: Generator) -> int:
    """Equation 11: an index with probability exp(value)/Σ exp(value), drawn by rejection."""
    highest = -math.inf
    for i in range(len(values)):
        highest = max(highest, values[i])
    while True:
        index = int(rng.random() * len(values))
        if not rng.standard_exponential() < highest - values[index]:
            return index


@step
def kept_signal(state: Floats, signals: int, rng: Generator) -> int:
    """Win-Stay Lose-Shift's signal, which is random on the first trial."""
    if state[0, 0] == UNCHOSEN:
        state[0, 0] = int(rng.random() * signals)
    return int(state[0, 0])


@step
def stay_or_shift(state: Floats, signals: int, reward: float, rng: Generator) -> None:
    """Keep the signal after a positive outcome, and otherwise take any other one."""
    if reward <= 0:
        state[0, 0] = (state[0, 0] + 1 + int(rng.random() * (signals - 1))) % signals
