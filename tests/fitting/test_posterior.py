"""The search, on likelihoods made to mislead it."""

import numpy as np
import pytest

import lvoc
from lvoc.models import Parameter
from tests.fitting.toys import Coins, tosses

TRIALS = tosses(0.5, 0.5, 100, np.random.default_rng(0))


def fitted(surface, variance=None, seed=0, trials=TRIALS, **options):
    """`variance` over the particles is that of an unbiased estimate's log."""

    class Landscape(Coins):
        parameters = (*Coins.parameters, Parameter("cost", "An added mechanism.", 0, -5, 5))
        exact, most = variance is None, 0

        def log_likelihood(self, values, run, rng, particles):
            noise = variance(values) / particles if variance else 0
            errors = rng.normal(-noise / 2, np.sqrt(noise), len(values))
            return surface(values) * len(run.trials) / len(trials) + errors

    return lvoc.fit(trials, Landscape(), seed, **options).iloc[0]


def bump(values, even, odd, width):
    return -0.5 * ((values["even"] - even) ** 2 + (values["odd"] - odd) ** 2) / width**2


def test_a_noisy_likelihood_gives_the_same_fit_as_an_exact_one():
    def peak(values):
        return bump(values, 0.7, 0.3, 0.02)

    quiet, noisy = fitted(peak), fitted(peak, lambda values: 150)
    assert (quiet["status"], noisy["status"]) == ("ok", "ok")
    for column in ("even_low", "even_high", "odd"):
        assert noisy[column] == pytest.approx(quiet[column], abs=0.012)
    assert noisy["log_evidence"] == pytest.approx(quiet["log_evidence"], abs=0.4)


def test_hopeless_noise_is_not_called_converged():
    fit = fitted(lambda values: bump(values, 0.7, 0.3, 0.02), lambda values: 1e5)
    assert fit["status"] == "unconverged"
    assert "did not converge" in fit["note"]


@pytest.mark.parametrize("seed", range(8))
def test_a_better_region_is_found_although_noise_hides_it(seed):
    """With few particles its estimates are 30 nats too low, so it looks 10 worse, not 20 better."""

    def two_peaks(values):
        return np.logaddexp(bump(values, 0.7, 0.5, 0.02), 20 + bump(values, 0.25, 0.5, 0.04))

    def variance(values):
        return np.where(values["even"] < 0.5, 960, 0)

    fit = fitted(two_peaks, variance, seed, most_particles=1024)
    assert fit["even"] == pytest.approx(0.25, abs=0.03)
    assert fit["log_likelihood"] > 16


def with_a_thin_peak(width):
    """It is 20 nats above a broad one, and lies where the cost is all but 0."""

    def surface(values):
        thin = 20 + bump(values, 0.25, 0.7, 0.02) - 0.5 * (values["cost"] / width) ** 2
        return np.logaddexp(bump(values, 0.7, 0.3, 0.05) - 30 * (abs(values["cost"]) < 0.05), thin)

    return surface


@pytest.mark.parametrize("seed", range(8))
def test_freeing_a_parameter_does_not_lose_the_simpler_models_peak(seed):
    simpler = fitted(with_a_thin_peak(0.01), seed=seed)
    fit = fitted(with_a_thin_peak(0.01), seed=seed, priors={"cost": (-5, 5)})
    assert fit["status"] == "ok"
    assert fit["log_likelihood"] == pytest.approx(simpler["log_likelihood"], abs=1)
    assert fit["cost_high"] - fit["cost_low"] == pytest.approx(3.29 * 0.01, rel=0.25)


def test_a_fit_that_cannot_reach_a_much_better_point_says_so():
    fit = fitted(with_a_thin_peak(1e-12), priors={"cost": (-5, 5)})
    assert fit["status"] == "unconverged"
    assert "much better" in fit["note"]


def test_a_model_that_calls_the_data_impossible_is_refused():
    fit = fitted(lambda values: np.full(len(values), -np.inf))
    assert fit["status"] == "refused"
    assert "impossible" in fit["note"]
