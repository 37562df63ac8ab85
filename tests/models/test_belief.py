"""Both forms of the belief, beside the textbook's dense equations."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from lvoc.models import LVOC, belief
from lvoc.models.control import effort
from lvoc.models.fast import belief as reduced
from lvoc.models.fast.lanes import WIDTH, if_less, load
from lvoc.models.plain.states import blank_record
from lvoc.models.trial import OBSERVED

TRIALS = 150
LANES = np.arange(WIDTH, dtype=np.float32)
priors = st.fixed_dictionaries(
    {"prior_mean": st.floats(-3, 3), "pair_prior_sd": st.floats(0, 5)}
    | {name: st.floats(0.01, 5) for name in ("prior_sd", "global_prior_sd")}
)
cue_sizes = st.sampled_from([(0, 0), (3, 0), (2, 3), (4, 4)])


def lesson(seed, cues):
    rng, trials = np.random.default_rng(seed), np.zeros(TRIALS, OBSERVED)
    for name, size in zip(("word", "ink", "cue1", "cue2"), (8, 8, *cues), strict=True):
        trials[name] = rng.integers(size, size=TRIALS) if size else -1
    return trials, rng.uniform(-1, 2, TRIALS).clip(0, 1), rng.choice([-1.5, 8.5], TRIALS)


def dense(p, trials, controls, payoffs, kept=1):
    """Before each trial: θ's mean, its variance times κ, and the rate of the belief about κ."""
    sds = [
        p.global_prior_sd,
        *[p.prior_sd] * 2,
        p.pair_prior_sd,
        *[p.prior_sd] * 2,
        p.pair_prior_sd,
    ]
    sizes = 1, 8, 8, 64, 4, 4, 16
    prior = np.diag(np.repeat(sds, sizes) ** 2)
    mean, covariance, rate, found = np.full(105, p.prior_mean), prior, 1, []
    stimuli = trials[["word", "ink", "cue1", "cue2"]].tolist()
    for (word, ink, a, b), c, payoff in zip(stimuli, controls, payoffs, strict=True):
        levels = 0, ink, word, 8 * ink + word, a, b, 4 * a + b if b >= 0 else -1
        x = np.concatenate([np.arange(n) == at for n, at in zip(sizes, levels, strict=True)])
        gain = covariance @ x
        found.append((x @ mean, x @ gain, rate))
        error, spread = payoff - c * (x @ mean), 1 + c * c * (x @ gain)
        rate += error**2 / spread / 2
        mean = kept * (mean + gain * c * error / spread) + (1 - kept) * p.prior_mean
        covariance = covariance - np.outer(gain, gain) * c * c / spread
        covariance = kept**2 * covariance + (1 - kept**2) * prior
    return np.array(found)


@njit
def teach(beliefs, p, trials, controls, gained):
    """The learner is moved to another lane after each trial, as resampling may move it."""
    found, memory = np.empty((len(trials), 3)), beliefs.memory
    loaded = np.arange(reduced.COLORS - 2, reduced.COLORS + beliefs.cells, dtype=np.uint32)
    reduced.forget(beliefs, 0, p.prior_mean, p.prior_sd, p.global_prior_sd, p.pair_prior_sd)
    for t in range(len(trials)):
        pair, k = reduced.pair_of(beliefs, trials[t]), t % WIDTH
        reduced.show(beliefs, 0, trials[t])
        loaded[0], loaded[1] = trials[t].ink, 8 + trials[t].word
        reduced.predict(beliefs, 0, pair, loaded, len(loaded))
        for at, row in enumerate((reduced.MEAN, reduced.VARIANCE, reduced.RATE)):
            found[t, at] = memory[row + k]
        signals = if_less(abs(load(LANES, 0) - k), 0.5, controls[t], 0.25)
        reduced.update(beliefs, 0, pair, signals, gained[t])
        reduced.copy(beliefs, k, (k + 1) % WIDTH)
    return found


@given(priors, cue_sizes, st.integers(0, 1000))
def test_the_reduced_belief_is_the_dense_regression(prior, cues, seed):
    p, (trials, controls, payoffs) = (
        LVOC().values(1, prior).view(np.recarray)[0],
        lesson(seed, cues),
    )
    gained = payoffs + list(map(effort, controls, [0, *controls]))
    found = teach(reduced.new_beliefs(1, trials, 0), p, trials, controls, gained)
    np.testing.assert_allclose(found, dense(p, trials, controls, payoffs), rtol=2e-3, atol=5e-3)


@given(priors, cue_sizes, st.integers(0, 1000), st.sampled_from([1, 0.98, 0.5, 0]))
def test_the_plain_belief_is_the_dense_regression_and_forgets_as_it_does(prior, cues, seed, kept):
    p, (trials, controls, payoffs) = (
        LVOC().values(1, prior).view(np.recarray)[0],
        lesson(seed, cues),
    )
    state, found = blank_record(belief.LATENTS, belief.STATE).view(np.recarray)[0], []
    trials, controls, payoffs = trials[:40], controls[:40], payoffs[:40]
    for trial, control, payoff in zip(trials.view(np.recarray), controls, payoffs, strict=True):
        mean, scale, freedom = belief.predict(state, p, trial)
        found.append((mean, scale**2 * freedom / 2 / state.noise_rate, state.noise_rate))
        belief.update(state, p, trial, control, payoff)
        belief.keep(state, kept, kept**2)
    expected = dense(p, trials, controls, payoffs, kept)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=5e-3)
