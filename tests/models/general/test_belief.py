from itertools import product
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

from lvoc.models import belief, control
from lvoc.models.general import interference
from lvoc.models.general.arrays import Arrays
from lvoc.models.general.belief import (
    COVARIANCE,
    MEANS,
    RATE,
    SHAPE,
    draw_weights,
    prior_state,
    regress,
    variance,
)
from lvoc.models.general.controller import Controller
from lvoc.models.general.parameters import RULES
from lvoc.paradigms import Paradigm


@njit
def teach(state, features, targets):
    for trial in range(len(targets)):
        regress(state, features[trial], targets[trial], np.empty(features.shape[1]))


@given(st.integers(1, 20), st.integers(0, 1000))
def test_learning_trial_by_trial_equals_the_batch_regression(size, seed):
    rng = np.random.default_rng(seed)
    means, sds = rng.normal(size=size), rng.uniform(0.1, 5, size)
    x, y = rng.normal(size=(60, size)) * rng.integers(2, size=(60, size)), rng.normal(size=60)
    state = prior_state(means, np.diag(sds**2))
    teach(state, x, y)

    covariance = np.linalg.inv(np.diag(sds**-2) + x.T @ x)
    weights = means + covariance @ x.T @ (y - x @ means)
    rate = 1 + (np.square(y - x @ weights).sum() + np.square((weights - means) / sds).sum()) / 2
    np.testing.assert_allclose(state[MEANS, :size], weights, atol=1e-9)
    np.testing.assert_allclose(state[COVARIANCE:, :size], covariance, atol=1e-9)
    np.testing.assert_allclose(state[0, [SHAPE, RATE]], [31, rate])


@njit
def draws(state, samples, rng):
    drawn, root = np.empty((20_000, 3)), np.empty((3, 3))
    for row in drawn:
        draw_weights(state, samples, rng, root, row)
    return drawn


def test_a_draw_is_the_average_of_k_posterior_draws_and_a_fixed_weight_stays_fixed():
    rng = np.random.default_rng(0)
    state = prior_state(np.array([1.0, 2.0, -1.0]), np.diag([4.0, 0.0, 1.0]))
    teach(state, np.ones((3, 3)), np.array([1.0, 4.0, 0.0]))
    scale = state[COVARIANCE:] * state[0, RATE] / state[0, SHAPE]
    posterior = stats.multivariate_t(state[MEANS], scale, 2 * state[0, SHAPE], allow_singular=True)
    for samples in (1, 2, 5):
        ours, theirs = draws(state, samples, rng), posterior.rvs((20_000, samples), rng)
        theirs = theirs.reshape(20_000, samples, 3).mean(1)
        assert (ours[:, 1] == 2).all()
        for direction in ([1, 0, 0], [1, 0, 1], [1, 0, -1]):
            assert stats.ks_2samp(ours @ direction, theirs @ direction).pvalue > 1e-3


class Maltransfer(Paradigm):
    """The maltransfer model, in which only the weights that multiply control are learned."""

    def parameters(self):
        shape = {"cost_slope": control.SLOPE, "cost_offset": control.OFFSET, "reconfiguration": 1}
        return shape | {"samples": 1, "learns_cost": 1, "time_cost": 0.44}

    def stimuli(self):
        return [{"ink": i, "word": w, "count": 8} for i, w in product(range(8), repeat=2)]

    def features(self, trial):
        return [f"ink {trial.ink}", f"word {trial.word}", f"pair {trial.ink} {trial.word}"]

    def weights(self, prefix):
        names = [name for trial in Arrays(self).stimuli.trials for name in self.features(trial)]
        return [prefix + name for name in names]

    def prior_means(self, p):
        return dict.fromkeys(["control", *self.weights("control:")], 0.4)

    def prior_sds(self, p):
        return dict.fromkeys(["constant", *self.weights("")], 0.0) | {"control": 2.0}

    def drift(self, trial, control, p):
        return 1.4 * control - 2.8 * (1 - control)

    def reward(self, trial, correct, p):
        return 5 * (correct == ((trial.ink < 4) != (trial.word < 2)))


def test_the_dense_learner_equals_the_maltransfer_models():
    arrays, rng = Arrays(Maltransfer()), np.random.default_rng(0)
    task, state, settings = arrays.at(
        RULES["lvoc"], Controller(arrays.paradigm).named({"prior_sd": 0.8})
    )
    order, record = arrays.stimuli.shuffled(1, rng), np.empty((4, 1, 512))
    interference.play(task, state[None], order, settings, rng, record)
    rts, correct, controls, _ = record[:, 0]
    assert 0.2 < controls.mean() < 0.9

    other = SimpleNamespace(**{name: np.copy(first)[()] for name, first in belief.STATE.items()})
    p = SimpleNamespace(prior_mean=0.4, prior_sd=0.8, pair_prior_sd=0.8, global_prior_sd=2.0)
    shown = [SimpleNamespace(ink=k // 8, word=k % 8, cue1=-1, cue2=-1) for k in range(64)]
    payoffs = task.rewards[order[0], correct.astype(int)] - 0.44 * rts
    for k, c, previous, payoff in zip(order[0], controls, [0, *controls], payoffs, strict=False):
        belief.update(other, p, shown[k], c, payoff - control.effort(c, previous))
    means, scales, freedoms = np.transpose([belief.predict(other, p, trial) for trial in shown])
    np.testing.assert_allclose(means, task.scaled @ state[MEANS], atol=1e-3)
    noise = state[0, RATE] / state[0, SHAPE]
    np.testing.assert_allclose(scales[19] ** 2, variance(state, task.scaled[19]) * noise, rtol=1e-3)
    assert freedoms[0] == 2 * state[0, SHAPE]
