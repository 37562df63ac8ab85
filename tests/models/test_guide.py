"""The guided filter, beside the plain one with far more particles."""

import pickle

import numpy as np
import pytest

import lvoc
from lvoc.models import LVOC, Hybrid
from lvoc.models.fast.guide import Guide

MODEL = LVOC()
# About where LVOC fits agents who learn only which keys pay.
MISFIT = {
    "prior_mean": -2.5,
    "prior_sd": 0.8,
    "drift_controlled": 0.5,
    "drift_automatic": 1.7,
    "threshold": 1.75,
    "nondecision": 0.39,
}
VALUES = MODEL.values(1, MISFIT)


def keys_run(example="paper", seed=0):
    return MODEL.runs(lvoc.simulate("keys", 1, seed, design=lvoc.example_design(example)))[0]


def estimates(run, count, particles, rng):
    return MODEL.scores(VALUES.repeat(count), run, rng, particles)[:, 0]


def assert_same_mean(one, other):
    """Of the estimates themselves, not of their logs, to four standard errors of at most 5%."""
    one, other = (np.exp(logs - np.median(other)) for logs in (one, other))
    error = np.sqrt(one.var() / len(one) + other.var() / len(other))
    assert error < 0.05 * other.mean()
    assert abs(one.mean() - other.mean()) < 4 * error


@pytest.mark.parametrize("example", ["paper", "cued"])
def test_any_guide_leaves_the_estimate_unbiased(example):
    run, rng = keys_run(example).head(70), np.random.default_rng(0)
    plain = estimates(run, 150, 512, rng)
    assert_same_mean(estimates(MODEL.guided(VALUES, run, rng)[0], 1000, 32, rng), plain)

    arbitrary = Guide.following(np.zeros((1, 70, 2), np.float32), Hybrid().values(), run.trials, 0)
    for name, high in (("control", 1), ("slope", 0.1), ("bend", 0.02)):
        arbitrary.steps[name] = rng.uniform(0, high, 70)
    # These are not the sum of any later trials' tilts, so they are left over at the end.
    arbitrary.tilts.steps["reward"] += rng.normal(0, 0.2, 70)
    assert_same_mean(estimates(run._replace(guide=arbitrary), 400, 256, rng), plain)


@pytest.mark.parametrize("seed", range(3))
def test_sixteen_guided_particles_beat_256_plain_ones_on_a_person_unlike_the_model(seed):
    run, rng = keys_run(seed=seed), np.random.default_rng(seed)
    guided, gain, _ = MODEL.guided(VALUES, run, rng)
    few, many = estimates(guided, 30, 16, rng), estimates(run, 30, 256, rng)
    assert few.std() < many.std()
    assert few.mean() > many.mean()
    assert gain == pytest.approx(few.mean() - estimates(run, 30, 16, rng).mean(), rel=0.6)


def test_predictions_never_look_ahead():
    run = keys_run()
    guided, *_ = MODEL.guided(VALUES, run, np.random.default_rng(0))
    assert guided.guide is not None
    for ask in (MODEL.trace, lambda *given: MODEL.scores(*given, with_choices=True)):
        both = (ask(VALUES, each, np.random.default_rng(1), 32) for each in (run, guided))
        np.testing.assert_array_equal(*both)


def test_a_guide_travels_without_its_tilts_and_makes_them_again():
    guided, *_ = MODEL.guided(VALUES, keys_run("cued"), np.random.default_rng(0))
    packed = pickle.dumps(guided)
    assert "tilts" in vars(guided.guide).keys() - vars(pickle.loads(packed).guide).keys()
    both = (
        estimates(run, 3, 16, np.random.default_rng(1)) for run in (guided, pickle.loads(packed))
    )
    np.testing.assert_array_equal(*both)
