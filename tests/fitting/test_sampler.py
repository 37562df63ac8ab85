import numpy as np
import pytest
from scipy import stats

from lvoc.fitting.proposal import Normal, Proposal
from lvoc.fitting.sampler import Sampler

PEAK, SDS = np.array([1.5, -0.8, 0.2, 0.0]), np.array([0.02, 0.1, 0.3, 2.0])


def likelihood(rng, noise=0.0):
    """An unbiased estimate of a normal curve, whose log has this variance."""
    return lambda scores: (
        -0.5 * np.square((scores - PEAK) / SDS).sum(axis=1)
        + rng.normal(-noise / 2, np.sqrt(noise), len(scores))
    )


def exact(prior):
    joint = SDS**2 + prior.sd**2
    evidence = (np.log(SDS / np.sqrt(joint)) - (PEAK - prior.mean) ** 2 / joint / 2).sum()
    mean = (PEAK * prior.sd**2 + prior.mean * SDS**2) / joint
    return evidence, mean, SDS * prior.sd / np.sqrt(joint)


@pytest.mark.parametrize("noise", [0, 1])
def test_the_evidence_and_its_error_are_calibrated(noise):
    evidence, mean, sd = exact(Normal.standard(4))
    misses, means, widths = [], [], []
    for rng in map(np.random.default_rng, range(60)):
        sampler = Sampler(Normal.standard(4)).run(likelihood(rng, noise), rng, 200, 5000)
        misses.append((sampler.log_evidence - evidence) / sampler.log_evidence_error)
        means.append((sampler.moments().mean - mean) / sd)
        widths.append(sampler.moments().sd / sd)
    assert abs(np.mean(misses)) < 0.5
    assert 0.6 < np.std(misses) < 1.3
    assert np.std(means) < 1.3 / np.sqrt(200)
    assert np.mean(widths, axis=0) == pytest.approx(1, abs=0.02)


def test_the_draws_serve_another_prior():
    rng, prior = np.random.default_rng(0), Normal(np.array([1, -1, 0, 1]), np.eye(4) / 9)
    sampler = Sampler(Normal.standard(4)).run(likelihood(rng), rng, 200, 5000)
    sampler.aim_at(prior).run(likelihood(rng), rng, 1000, 9000)
    evidence, mean, sd = exact(prior)
    assert sampler.log_evidence == pytest.approx(evidence, abs=0.1)
    drawn = sampler.resampled(1000, rng)
    assert (drawn.mean(axis=0) - mean) / sd == pytest.approx(0, abs=0.12)
    assert drawn.std(axis=0) == pytest.approx(sd, rel=0.1)


def test_a_peak_far_out_in_the_prior_is_reached():
    rng = np.random.default_rng(0)
    sampler = Sampler(Normal.standard(3))
    sampler.run(lambda scores: -0.5 * np.square((scores - 7) / 0.01).sum(axis=1), rng, 100, 3000)
    assert sampler.moments().mean == pytest.approx(7, abs=0.005)


def test_impossible_values_get_no_weight():
    rng = np.random.default_rng(0)
    half = Sampler(Normal.standard(1))
    half.run(lambda scores: np.where(scores[:, 0] > 0, 0, np.nan), rng, 1000, 5000)
    assert half.log_evidence == pytest.approx(np.log(0.5), abs=0.06)
    assert half.resampled(500, rng).min() > 0
    none = Sampler(Normal.standard(1)).run(lambda s: np.full(len(s), -np.inf), rng, 100, 500)
    assert (half.possible, none.possible) == (True, False)


def test_both_ends_of_a_banana_are_found():
    """The first parameter keeps its prior, whatever the others' ridge."""

    def banana(scores):
        first, second, third = scores.T
        return -0.5 * (np.square(second - 0.3 * first**2 + 0.3) + np.square(third - second)) / 0.01

    grid = np.linspace(-5, 5, 501)
    weights = np.exp(-(grid**2) / 2 - np.square(0.3 * grid**2 - 0.3))
    sds = [
        Sampler(Normal.standard(3)).run(banana, rng, 200, 5000).moments().sd[0]
        for rng in map(np.random.default_rng, range(10))
    ]
    assert np.mean(sds) == pytest.approx(np.sqrt(np.average(grid**2, weights=weights)), rel=0.05)


def test_a_proposal_has_its_shapes_covariance_and_its_own_density():
    rng = np.random.default_rng(0)
    root = rng.normal(size=(4, 4))
    shape = Normal(rng.normal(size=4), root @ root.T)
    proposal = Proposal.like(shape)
    drawn = proposal.draw(50, rng)
    expected = stats.multivariate_t(*shape, df=10).pdf(drawn)
    assert proposal.density(drawn) == pytest.approx(expected, rel=1e-5)
    covariance = np.cov(proposal.draw(100_000, rng).T)
    assert covariance == pytest.approx(1.25 * shape.covariance, abs=0.15)


def test_a_freak_estimate_counts_toward_the_evidence_but_does_not_swamp_the_posterior():
    def sampled(noisy):
        rng, calls = np.random.default_rng(0), []

        def likelihood(scores):
            calls.append(len(scores))
            found = -0.5 * np.square(scores - 0.5).sum(axis=1)
            if len(calls) == 1:
                found[found.argmax()] += 6
            return found

        sampler = Sampler(Normal.standard(4), noisy=noisy)
        for _ in range(2):
            sampler.add(likelihood, rng, 500)
        return sampler

    swamped, capped = sampled(False), sampled(True)
    assert swamped.effective_samples < 10
    assert capped.effective_samples > 500
    assert capped.moments().sd == pytest.approx(0.5**0.5, rel=0.1)
    exact = 4 * (-0.5 * np.log(2) - 0.25 / 4)
    assert capped.log_evidence > exact + 0.3
    assert capped.log_evidence_error > 0.3
