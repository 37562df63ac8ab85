"""The SIMD back ends, beside the models as they are written."""

import importlib

import numpy as np
import pytest

import lvoc
from lvoc.models import Hybrid, resolve, simulate_summaries
from lvoc.models.wsls import WinStayLoseShift
from lvoc.task.design import TRIAL_TYPES

EVERYTHING = {
    "effort_cost": 1,
    "time_cost": 1.5,
    "pair_prior_sd": 0.6,
    "global_prior_sd": 0.3,
    "key_weight": 1,
    "discouragement": 1,
    "drift_noise": 0.5,
    "drift_controlled": 1,
    "threshold": 2.4,
}


class PlainHybrid(Hybrid):
    state = dict(Hybrid.state)  # a state of its own takes it off the fast back end


class PlainWinStay(WinStayLoseShift):
    state = dict(WinStayLoseShift.state)


@pytest.mark.parametrize("example", ["paper", "cued", "probabilistic"])
def test_the_filters_agree_on_both_scores_and_on_every_latent(example):
    trials = lvoc.simulate("hybrid", 1, 0, design=lvoc.example_design(example), **EVERYTHING)
    (run,) = Hybrid().runs(trials.assign(reshown=trials["trial"] % 40 == 0))
    run, rng = run.head(180), np.random.default_rng(0)
    assert not run.trials["timed"].all()
    assert PlainHybrid().back_end is not Hybrid().back_end
    scores, traces = [], []
    for model in (Hybrid(), PlainHybrid()):
        values = model.values(1, EVERYTHING)
        scores.append(model.scores(values, run, rng, 1024, with_choices=True))
        traces.append(model.trace(values, run, rng, 2048))
    np.testing.assert_allclose(*scores, atol=0.5)
    assert (np.abs(traces[0] - traces[1]).mean(axis=0) < 0.05 * traces[0].std(axis=0)).all()


@pytest.mark.parametrize("example", ["paper", "cued"])
def test_the_simulators_agree(example):
    options = {"n": 600, "seed": 0, "design": lvoc.example_design(example)} | EVERYTHING
    fast, plain = (simulate_summaries(model, **options) for model in (Hybrid, PlainHybrid))
    for name in ("errors", "points", "seconds"):
        ours, theirs = getattr(fast, name), getattr(plain, name)
        error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / 600)
        assert (np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 4 * error).all(), name


def test_the_exact_likelihood_of_wsls_is_that_of_its_particles():
    trials = lvoc.simulate("wsls", 1, seed=1)[:60]
    assert not PlainWinStay().exact
    plain = lvoc.log_likelihood(trials, PlainWinStay, seed=0, particles=4096)
    assert lvoc.log_likelihood(trials, "wsls") == pytest.approx(plain, abs=0.02)


def test_the_hybrid_without_pulls_is_lvoc_and_without_control_is_keys():
    trials, lvoc_model, keys = lvoc.simulate("hybrid", 1, seed=2), resolve("lvoc"), resolve("keys")
    own = {each.name: lvoc_model.values()[each.name][0] for each in lvoc_model.parameters}
    unpulled = lvoc.log_likelihood(trials, "hybrid", 0, association_weight=0, habit_weight=0, **own)
    assert unpulled == lvoc.log_likelihood(trials, "lvoc", 0)
    own = {each.name: each.default for each in keys.parameters}
    own |= {"drift_automatic": -own.pop("drift"), "prior_mean": -100, "prior_sd": 0.01}
    uncontrolled = lvoc.log_likelihood(trials, "hybrid", 0, **own)
    assert uncontrolled == pytest.approx(lvoc.log_likelihood(trials, "keys"), abs=0.01)


def test_the_hybrid_matches_an_independent_implementation(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared / "reference")
    reference, rng = importlib.import_module("hybrid_numpy"), np.random.default_rng(0)
    p = reference.Parameters(key_weight=1.5)
    shown = np.array([reference.plain.schedule(20, rng) for _ in range(80)])
    response, rt, _ = reference.simulate(shown, p, rng)
    given = {name: value for name, value in vars(p).items() if value is not None}
    ours = simulate_summaries("hybrid", 3000, 0, design=lvoc.Design(groups=(20,)), **given)
    did_a_task = (response == shown["ink"]) | (response == shown["word"])
    erred = reference.plain.earned(shown, response) == 0
    for kind, name in enumerate(reference.plain.TYPES):
        cell, at = did_a_task & (shown["type"] == kind), TRIAL_TYPES.index(name)
        rates = ours.errors[:, at] / ours.trials[:, at]
        for mine, theirs in ((rates, erred), (ours.rt[:, at], rt)):
            mean = ((theirs * cell).sum(axis=1) / cell.sum(axis=1)).mean()
            assert abs(mine.mean() - mean) < 4 * mine.std() / 80**0.5, name
