import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lvoc import InputError, ddm
from lvoc.paradigms import Controller, Lin2016, log_likelihood, simulate


@pytest.mark.parametrize("model", ["lvoc", "rw", "wsls"])
def test_when_control_does_nothing_it_is_the_diffusions_density(flanker, model):
    given = {"flankers": 0, "noise": 1.3, "flip": 0.1, "lapse": 0.05}
    trials = simulate(flanker(), model, n=2, seed=0, **given)
    trials.loc[5, "rt_ms"] = trials.loc[9, "correct"] = np.nan
    rt, correct = trials.dropna()["rt_ms"] / 1000, trials.dropna()["correct"] == 1
    meant, flipped = (
        np.exp(ddm.logpdf(rt - 0.3, up, 1.5 / 1.3, 2 / 1.3)) for up in (correct, ~correct)
    )
    density = 0.95 * (0.9 * meant + 0.1 * flipped) + 0.05 * (rt <= 3) / 6
    found = log_likelihood(flanker(), trials, model, seed=0, particles=4, **given)
    assert found == pytest.approx(np.log(density).sum())


def test_the_filter_matches_the_exact_sum_over_win_stay_lose_shifts_two_paths(flanker):
    trials = simulate(flanker(), "wsls", n=1, seed=0, lapse=0).head(40)
    shifts = (trials["correct"] == 0).cumsum().shift(fill_value=0)
    paths = []
    for first in (0, 1):
        drift = 1.5 + (1 - (first + shifts) % 2) * np.where(trials["congruent"], 2.5, -2.5)
        paths.append(ddm.logpdf(trials["rt_ms"] / 1000 - 0.3, trials["correct"], drift, 2).sum())
    found = log_likelihood(flanker(), trials, "wsls", seed=0, particles=5000, lapse=0)
    assert found == pytest.approx(np.logaddexp(*paths) - np.log(2), abs=0.06)


@pytest.mark.parametrize("model", ["lvoc", "rw"])
def test_it_is_the_density_of_what_is_simulated(flanker, model):
    """If x is drawn from p, then q(x)/p(x) averages 1 for any density q."""
    short = flanker(stimuli=lambda self: [{"side": "left", "congruent": False, "count": 6}])
    ratios = []
    for _, one in simulate(short, model, n=300, seed=0, lapse=0).groupby("participant"):
        flat = ddm.logpdf(one["rt_ms"] / 1000 - 0.3, one["correct"], 0.7, 2).sum()
        ratios.append(np.exp(flat - log_likelihood(short, one, model, seed=1, lapse=0)))
    assert stats.sem(ratios) < 0.15
    assert np.mean(ratios) == pytest.approx(1, abs=3 * stats.sem(ratios))


@pytest.mark.parametrize(
    ("given", "changes"),
    [
        ({"effort_cost": 0.3}, {}),
        ({"reconfiguration": 1, "learns_cost": 1, "flip": 0.05, "noise": 1.2}, {}),
        ({}, {"drift": lambda self, trial, control, p: 3 * control**2 - 1 + 2 * trial.congruent}),
    ],
)
def test_picking_control_given_the_response_is_unbiased_and_quieter(flanker, given, changes):
    """One huge step reaches the summit too, but a limited ascent's control is drawn blindly."""
    paradigm = flanker(**changes)
    trials = simulate(paradigm, n=1, seed=0, stake=1, **given).head(30)
    trials.loc[7, "rt_ms"] = np.nan

    def estimates(**ascent):
        model = Controller(paradigm)
        values, (run,) = model.values(400, {"stake": 1, **given, **ascent}), model.runs(trials)
        return model.scores(values, run, np.random.default_rng(0), 128)[:, 0]

    guided, blind = estimates(), estimates(step_limit=1, step_size=1e6)
    assert guided.var() < blind.var()
    guided, blind = np.exp([guided, blind] - guided.mean())
    assert guided.mean() == pytest.approx(
        blind.mean(), abs=3 * np.hypot(*stats.sem([guided, blind], 1))
    )


def test_a_search_is_most_probable_under_the_model_that_made_it():
    trials = simulate(Lin2016(), n=1, seed=0, rt_sd=0.03)

    def score(model, **given):
        return log_likelihood(Lin2016(), trials, model, seed=0, particles=64, rt_sd=0.03, **given)

    assert score("lvoc") > max(score("wsls"), score("lvoc", signal_time=0.12)) + 20
    with pytest.raises(InputError, match="rt_sd"):
        log_likelihood(Lin2016(), trials)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.drop(columns="side"), "lacks the paradigm's columns: side"),
        (lambda t: t.drop(columns="participant"), "participant"),
        (lambda t: t.drop(columns="rt_ms"), "needs a column rt_ms"),
        (lambda t: t.assign(side="LEFT"), "row 1 is not one of the paradigm's stimuli"),
        (lambda t: t.assign(rt_ms=t["rt_ms"] / 1000), "looks like seconds"),
        (
            lambda t: pd.concat([t, t.assign(participant=2), t.assign(participant=3, rt_ms=0.6)]),
            "looks like seconds for participant 3",
        ),
        (lambda t: t.assign(rt_ms=0), "row 1 has 0"),
        (lambda t: t.assign(rt_ms="fast"), "must hold numbers"),
        (lambda t: t.assign(correct=2), "must be 1, 0 or empty"),
        (lambda t: t.assign(correct=np.nan), "no responses"),
        (lambda t: pd.concat([t, t]), "no repeats"),
        (lambda t: t.head(0), "at least one row"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(flanker, spoil, cause):
    with pytest.raises(InputError, match=cause):
        log_likelihood(flanker(), spoil(simulate(flanker(), n=1, seed=0)))
