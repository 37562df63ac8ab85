"""Learning at the level of keys: each key's pull on the diffusion, and discouragement.

All of it follows from past keys and points, so it adds no hidden state.
"""

import math

import numpy as np

from lvoc.models.model import Latent
from lvoc.models.parameter import Parameter
from lvoc.models.trial import Outcome, Record, Stimulus
from lvoc.task.design import COLOR_COUNT
from lvoc.task.scoring import NONE


def _weight(name: str, meaning: str, median: float, fitted: bool = True) -> Parameter:
    prior, recovery = (0, 20, median, 1.3), (median / 2, 2 * median)
    return Parameter(name, meaning, 0, 0, 50, prior=prior, fitted=fitted, recovery=recovery)


def _rate(name: str, meaning: str, default: float, fitted: bool = True) -> Parameter:
    prior, recovery = (0, 1, default, 1), (default / 2, 1.5 * default)
    return Parameter(name, meaning, default, 0, 1, prior=prior, fitted=fitted, recovery=recovery)


PARAMETERS = (
    _weight("association_weight", "The pull of a key's links from the ink and the word.", 1),
    _rate("association_rate", "How fast those links follow whether the key paid.", 0.38),
    _weight("habit_weight", "The pull of a key that was pressed lately.", 2),
    _rate("habit_rate", "How fast that habit follows the keys pressed.", 0.4),
    _weight("key_weight", "The pull of a key that paid lately, whatever the stimulus.", 1),
    _rate("key_rate", "How fast a key's value follows whether it paid.", 0.1),
    _weight("discouragement", "How much a run of unpaid trials weakens the drift.", 2, False),
    _rate("discouragement_rate", "How fast discouragement follows unpaid trials.", 0.27, False),
)
LATENTS = (Latent("pull", "The pull on the ink's key less that on the word's, as a drift."),)
STATE = {
    "from_ink": np.zeros((COLOR_COUNT, COLOR_COUNT)),
    "from_word": np.zeros((COLOR_COUNT, COLOR_COUNT)),
    "habits": np.zeros(COLOR_COUNT),
    "key_values": np.full(COLOR_COUNT, 0.5),
    "unpaid": 0.0,  # a running share of the trials
}


def toward_ink(state: Record, p: Record, trial: Stimulus) -> float:
    """What the pulls add to the drift."""
    state.pull = pull = _pull(state, p, trial, trial.ink) - _pull(state, p, trial, trial.word)
    return pull


def vigour(state: Record, p: Record) -> float:
    """What discouragement leaves of the whole drift."""
    return math.exp(-p.discouragement * state.unpaid) if p.discouragement else 1.0


def update(state: Record, p: Record, trial: Outcome) -> None:
    paid, pressed = trial.points > 0, trial.response
    for key in range(COLOR_COUNT):
        state.habits[key] += p.habit_rate * ((key == pressed) - state.habits[key])
    if pressed != NONE:
        step = p.association_rate * (paid - _support(state, trial, pressed))
        state.from_ink[trial.ink, pressed] += step
        state.from_word[trial.word, pressed] += step
        state.key_values[pressed] += p.key_rate * (paid - state.key_values[pressed])
    state.unpaid += p.discouragement_rate * (1 - paid - state.unpaid)


def _support(state: Record, trial: Stimulus | Outcome, key: int) -> float:
    return float(state.from_ink[trial.ink, key] + state.from_word[trial.word, key])


def _pull(state: Record, p: Record, trial: Stimulus, key: int) -> float:
    return float(
        p.association_weight * _support(state, trial, key)
        + p.habit_weight * state.habits[key]
        + p.key_weight * state.key_values[key]
    )
