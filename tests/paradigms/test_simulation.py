import numpy as np
import pandas as pd
import pytest

from lvoc import InputError, paradigms
from lvoc.paradigms import simulate


def test_the_table_has_each_stimulus_as_often_as_asked_and_repeats_with_its_seed(flanker):
    trials = simulate(flanker(), n=3, seed=1)
    assert list(trials) == [
        *("participant", "kind", "model", "trial", "side", "congruent"),
        *("rt_ms", "correct", "control", "drift"),
    ]
    assert (trials["kind"] == "simulated").all()
    counts = trials.groupby(["participant", "side", "congruent"]).size()
    assert counts.tolist() == [80, 20, 20, 80] * 3
    assert trials.groupby("trial")["side"].nunique().max() == 2
    pd.testing.assert_frame_equal(trials, simulate(flanker(), n=3, seed=1))


@pytest.mark.parametrize(("model", "learns"), [("lvoc", True), ("rw", True), ("wsls", False)])
def test_the_learners_control_more_where_conflict_is_usual(flanker, model, learns):
    trials = simulate(flanker(), model, n=300, seed=1, control_cost=1.5)
    control = trials.groupby("side")["control"].mean()
    assert (control["left"] - control["right"] > 0.03) == learns


def test_without_feedback_control_stays_at_its_prior(flanker):
    unseen = simulate(flanker(feedback=lambda self, trial: False), n=500, seed=1)
    control = unseen.groupby([unseen["trial"] > 100, "side"])["control"].mean()
    assert np.ptp(control) < 0.01
    assert simulate(flanker(), n=100, seed=1)["control"].mean() > control.max() + 0.2


def test_time_pressure_keeps_control_near_its_previous_value(flanker):
    def change(**limit):
        trials = simulate(flanker(), n=50, seed=1, **limit)
        return trials.groupby("participant")["control"].diff().abs().mean()

    assert change(step_limit=1) < change(step_limit=10) < change()


def test_discrete_signals_and_curved_drifts_are_honoured(flanker):
    curved = {"drift": lambda self, trial, control, p: 3 * control**2 - 1}
    discrete = simulate(flanker(signals=(0, 0.7, 1), **curved), n=20, seed=1)
    assert set(discrete["control"]) == {0, 0.7, 1}
    np.testing.assert_allclose(discrete["drift"], 3 * discrete["control"] ** 2 - 1)
    smooth = simulate(flanker(**curved), n=20, seed=1)
    np.testing.assert_allclose(smooth["drift"], 3 * smooth["control"] ** 2 - 1, atol=1e-3)


def test_a_tables_own_orders_can_be_played_again(flanker):
    people = simulate(flanker(), n=2, seed=1).replace({"participant": {1: "a", 2: "b"}})
    again = simulate(flanker(), n=3, seed=2, like=people.sample(frac=1, random_state=0))
    assert len(again) == 3 * len(people)
    for (who, _), own in again.groupby(["participant", "repeat"]):
        assert own["side"].tolist() == people.loc[people["participant"] == who, "side"].tolist()


@pytest.mark.parametrize(
    ("paradigm", "length"),
    [
        (paradigms.Lin2016(), 192),
        (paradigms.Krebs2010(), 960),
        (paradigms.Braem2012(), 672),
        (paradigms.Bugg2008(), 232),
        (paradigms.Bugg2008(font_cue=True), 232),
        (paradigms.Bugg2011(), 632),
    ],
)
def test_the_papers_experiments_use_the_same_interface(paradigm, length):
    trials = simulate(paradigm, n=1, seed=0)
    assert len(trials) == length
    if "phase" in trials:
        assert (trials["phase"] == "test").is_monotonic_increasing


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({}, {"model": "sr"}, "no model 'sr'"),
        ({}, {"n": 0}, "n must"),
        ({}, {"n": 10**9}, "lower n"),
        ({}, {"seed": -1}, "seed"),
        ({}, {"treshold": 2}, "no parameter 'treshold'"),
        ({}, {"threshold": -1}, "threshold must be from"),
        ({}, {"stake": "high"}, "stake must be a number"),
        ({}, {"samples": 1.5}, "whole number"),
        ({"signals": (0, 2)}, {}, "between 0 and 1"),
        ({"stimuli": lambda self: []}, {}, "needs 1 to"),
        ({"stimuli": lambda self: [{"side": 1, "count": 0.5}]}, {}, "count"),
        ({"stimuli": lambda self: [{"side": 1}, {"sied": 1}]}, {}, "same entries"),
        ({"stimuli": lambda self: [{"correct": 1}]}, {}, "rename"),
        ({"features": lambda self, trial: trial.side}, {}, "list of names"),
        ({"features": lambda self, trial: ["control"]}, {}, "rename"),
        ({"features": lambda self, trial: {"size": 9}}, {"model": "rw"}, "diverges"),
        ({"prior_means": lambda self, p: {"control:up": 1}}, {}, "control:left"),
        ({"drift": lambda self, trial, control, p: None}, {}, "drift must give finite"),
        ({"reward": lambda self, trial, correct, p: "a"}, {}, "reward must give numbers"),
    ],
)
def test_mistakes_are_named(flanker, changes, options, cause):
    with pytest.raises(InputError, match=cause):
        simulate(flanker(**changes), **options)


def test_an_effort_cost_lowers_control(flanker):
    dear, cheap = (simulate(flanker(), n=50, seed=1, effort_cost=cost) for cost in (2, -2))
    assert dear["control"].mean() < cheap["control"].mean() - 0.2
