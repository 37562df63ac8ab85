import numpy as np
import pandas as pd
import pytest

from lvoc import InputError
from lvoc.paradigms import Lin2016, fit, predict, simulate

FREE = {"target": (0.3, 4), "threshold": (1, 4), "learning_rate": (0.01, 0.9)}


def test_parameters_and_the_model_are_recovered_and_the_fit_predicts_its_trials(flanker):
    people = [{"target": 0.9, "threshold": 2.6}, {"target": 2.4, "threshold": 1.6}]
    tables = [simulate(flanker(), n=1, seed=k, stake=3, **own) for k, own in enumerate(people)]
    trials = pd.concat(table.assign(participant=k) for k, table in enumerate(tables))
    fits = fit(flanker(), trials, FREE, ["lvoc", "wsls", "rw"], seed=0, workers=1, stake=3)
    ours = fits[fits["model"] == "lvoc"]
    assert (ours["status"] == "ok").all()
    assert (fits["kind"] == "simulated").all()
    assert fits["learning_rate"].notna().tolist() == [False, False, True] * 2
    for name in ("target", "threshold"):
        width = ours[f"{name}_high"] - ours[f"{name}_low"]
        assert ((ours[name] - [own[name] for own in people]).abs() < width).all()
        assert (width < 0.8).all()
    assert fits.groupby("model")["bic"].sum().idxmin() == "lvoc"

    predicted = predict(flanker(), trials, ours, 50, seed=0).groupby("participant")["rt_ms"]
    np.testing.assert_allclose(predicted.mean(), [t["rt_ms"].mean() for t in tables], rtol=0.15)


def test_a_fit_does_not_depend_on_company_and_a_short_session_is_refused(flanker):
    trials = simulate(flanker(), n=2, seed=0).head(210)
    free = {"target": (0.3, 4)}
    both = fit(flanker(), trials, free, "wsls", seed=3, workers=2)
    assert both["status"].tolist() == ["ok", "refused"]
    alone = fit(flanker(), trials.head(200), free, "wsls", seed=3)
    assert alone.loc[0, "target"] == both.loc[0, "target"]


def test_a_sequence_paradigm_is_fitted_from_its_times():
    trials = simulate(Lin2016(), n=1, seed=0, rt_sd=0.03).head(48)
    fits = fit(
        Lin2016(), trials, {"nondecision": (0.2, 0.5)}, seed=0, most_particles=16, rt_sd=0.03
    )
    assert fits.loc[0, "nondecision"] == pytest.approx(0.319, abs=0.02)


@pytest.mark.parametrize(
    ("free", "fixed", "cause"),
    [
        ({}, {}, "no free parameter"),
        ({"traget": (0, 1)}, {}, "'traget' is no parameter"),
        ({"target": 1}, {}, "lowest, highest"),
        ({"target": (2, 1)}, {}, "lowest first"),
        ({"threshold": (-1, 1)}, {}, "threshold must be from"),
        ({"target": (0, 1)}, {"most_particles": 0}, "particles must be a whole number"),
        ({"samples": (1, 4)}, {}, "whole number"),
        ({"target": (0, 1)}, {"target": 1}, "both free and fixed"),
        ({"target": (0, 1), "rt_sd": (0.1, 1)}, {}, "'rt_sd' is no parameter"),
    ],
)
def test_mistakes_are_named(flanker, free, fixed, cause):
    with pytest.raises(InputError, match=cause):
        fit(flanker(), simulate(flanker(), n=1, seed=0), free, **fixed)
