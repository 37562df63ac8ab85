"""A belief about the value of control: the exact normal-gamma regression of payoff on c × features.

A stimulus's features are a constant, its ink, its word and the pair of them, and likewise its two
cues and the pair of those. Its value of control, θ, is the sum of their weights. Each weight is
N(prior_mean, SD²/κ) a priori, and the noise precision κ is Gamma(1, 1).

The state holds what has been learned, as a departure from that prior:

    mean = prior mean + shift          covariance·κ = prior variances − retained·explained
"""

import math
from typing import Any

import numpy as np

from lvoc.models.model import Latent
from lvoc.models.parameter import Parameter
from lvoc.models.trial import Outcome, Record, Stimulus

PARAMETERS = (
    Parameter(
        "prior_mean",
        "The prior mean of each weight, in points.",
        *(1.71, -100, 100),
        prior=(-5, 6, 0.5, 0.37),
        recovery=(-0.5, 2.0),
        published=-0.17,
        needs=("cn", "wr"),
    ),
    Parameter(
        "prior_sd",
        "The prior SD of each weight, in units of the noise SD.",
        *(0.7, 0.01, 30),
        prior=(0.02, 10, 1, 1.1),
        recovery=(0.3, 3.0),
        log_scale=True,
        published=0.11**0.5,
        needs=("cn", "wr"),
    ),
    Parameter(
        "global_prior_sd",
        "The prior SD of the global weight, which all stimuli share.",
        *("prior_sd", 0.01, 30),
        prior=(0.02, 10, 1, 1.1),
        fitted=False,
        log_scale=True,
        needs=("cn", "wr"),
    ),
    Parameter(
        "pair_prior_sd",
        "The prior SD of the weight of an ink-word pair, or of a pair of cues.",
        *("prior_sd", 0, 30),
        prior=(0, 10, 0.5, 1.4),
        fitted=False,
        recovery=(0.1, 3.0),
        log_scale=True,
        needs=("cn", "wr"),
    ),
)
LATENTS = (
    Latent("value", "The value of control expected for this stimulus, in points."),
    Latent("value_sd", "The uncertainty of that value: the scale of its Student t, in points."),
    Latent("prediction_error", "The trial's payoff less the payoff expected, in points.", True),
)

_FEATURES = 1 + 8 + 8 + 64 + 4 + 4 + 16
_WIDTH = 112  # whole lanes
_FAINT = 1e-4
STATE = {
    # Weights take places in the order in which they are met, so that unmet ones cost nothing.
    "places": np.full(_FEATURES, -1, np.int8),
    "met": np.int64(0),
    "shift": np.zeros(_WIDTH, np.float32),
    "explained": np.zeros((_FEATURES, _WIDTH), np.float32),
    "retained": 1.0,
    "gain": np.zeros(_WIDTH, np.float32),  # the covariance of each weight with θ
    "noise_shape": 1.0,
    "noise_rate": 1.0,
}


def predict(state: Record, p: Record, trial: Stimulus) -> tuple[float, float, float]:
    """The mean, scale and degrees of freedom of the stimulus's θ, which is a Student t."""
    mean, variance = moments(state, p, trial)
    state.value, state.value_sd = mean, math.sqrt(variance * state.noise_rate / state.noise_shape)
    return state.value, state.value_sd, 2 * state.noise_shape


def update(state: Record, p: Record, trial: Outcome, control: float, payoff: float) -> None:
    """Regress a payoff on control·θ. A trial without control still tells of the noise."""
    error, spread = payoff, 1.0
    if control != 0:
        mean, variance = moments(state, p, trial)
        error, spread = payoff - control * mean, 1 + control * control * variance
        scale(state.gain, 0.0)
        for feature, prior_variance in features(p, trial):
            if feature >= 0:
                if state.places[feature] < 0:
                    state.places[feature], state.met = state.met, state.met + 1
                add(state.gain, -state.retained, state.explained[state.places[feature]])
                state.gain[state.places[feature]] += prior_variance
        add(state.shift, control * error / spread, state.gain)
        weight = control * control / (spread * state.retained)
        add_outer(state.explained, weight, state.gain, state.met)
    state.noise_shape += 0.5
    state.noise_rate += 0.5 * error * error / spread
    state.prediction_error = error


def keep(state: Record, of_mean: float, of_covariance: float) -> None:
    """Keep only these shares of how far the mean and the covariance have moved from the prior."""
    scale(state.shift, of_mean)
    state.retained *= of_covariance
    if state.retained < _FAINT:
        for row in range(state.met):
            scale(state.explained[row], state.retained)
        state.retained = 1.0


def features(p: Record, trial: Stimulus | Outcome) -> tuple[tuple[int, float], ...]:
    """Each feature's number, which is negative if the design lacks it, and its prior variance."""
    single, pair = p.prior_sd * p.prior_sd, p.pair_prior_sd * p.pair_prior_sd
    return (
        (0, p.global_prior_sd * p.global_prior_sd),
        (1 + trial.ink, single),
        (9 + trial.word, single),
        (17 + 8 * trial.ink + trial.word, pair),
        (81 + trial.cue1 if trial.cue1 >= 0 else -1, single),
        (85 + trial.cue2 if trial.cue2 >= 0 else -1, single),
        (89 + 4 * trial.cue1 + trial.cue2 if trial.cue2 >= 0 else -1, pair),
    )


def moments(state: Record, p: Record, trial: Stimulus | Outcome) -> tuple[float, float]:
    """The mean of θ, and its variance times κ."""
    present, mean, variance, explained = features(p, trial), 0.0, 0.0, 0.0
    for feature, prior_variance in present:
        if feature < 0:
            break
        mean, variance = mean + p.prior_mean, variance + prior_variance
        row = state.places[feature]
        if row >= 0:
            mean += state.shift[row]
            for other, _ in present:
                if other < 0:
                    break
                if state.places[other] >= 0:
                    explained += state.explained[row, state.places[other]]
    return mean, max(variance - state.retained * explained, 1e-7 * variance)


# Compiled models get these three from `lvoc.models.fast.lanes`.
def scale(vector: Any, factor: float) -> None:
    vector *= factor


def add(vector: Any, factor: float, other: Any) -> None:
    vector += factor * other


def add_outer(matrix: Any, factor: float, vector: Any, size: int) -> None:
    matrix[:size, :size] += factor * np.outer(vector[:size], vector[:size])
