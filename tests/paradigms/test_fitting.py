import inspect

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc import InputError
from lvoc.paradigms import Controller, Krebs2010, Lin2016, fit, predict, simulate
from lvoc_app.cli.main import main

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


def test_a_controller_in_a_file_goes_through_the_command_line(tmp_path):
    source = inspect.getsource(inspect.getmodule(Krebs2010))
    source += "import lvoc\nown = lvoc.paradigms.Controller(Krebs2010(), 'wsls', 'own')\n"
    (tmp_path / "task.py").write_text(source, "utf-8")
    model, trials, fits = f"{tmp_path}/task.py:own", tmp_path / "trials.csv", tmp_path / "fits.csv"
    for command in (
        ["simulate", "-n", "1", "--set", "noise=3", "-o", trials],
        ["fit", trials, "--fix", "noise=3", "--prior", "nondecision=0.1,0.4", "-o", fits],
    ):
        result = CliRunner().invoke(main, [*map(str, command), "--model", model, "--seed", "0"])
        assert result.exit_code == 0, result.output
    assert lvoc.read_fits(fits).loc[0, "nondecision"] == pytest.approx(0.3, abs=0.01)


def test_people_who_differ_are_simulated_and_pooled(flanker):
    model, targets = Controller(flanker(), "wsls"), np.linspace(1, 2.5, 6)
    trials = lvoc.simulate(model, 6, 0, target=targets)
    pooled = lvoc.fit_population(trials, model, seed=0, priors={"target": (0.3, 4)})
    assert pooled.participants["target"].to_numpy() == pytest.approx(targets, abs=0.3)
    assert pooled.summary.loc["target", "mean"] == pytest.approx(targets.mean(), abs=0.2)


def test_a_fit_is_stale_once_its_paradigm_changes(flanker):
    def digest(**changes):
        return Controller(flanker(**changes)).digest

    assert digest() == digest()
    assert digest() != digest(reward=lambda self, trial, correct, p: p.stake * correct)


def test_trial_wise_variables_follow_the_hidden_control(flanker):
    model = Controller(flanker())
    trials = lvoc.simulate(model, 1, 0, stake=1)
    fits = lvoc.fit(trials, model, 0, fixed={"stake": 1}, priors={"target": (0.3, 4)})
    found = lvoc.latents(trials, fits, 0, model=model)
    assert found["expected_control"].mean() == pytest.approx(trials["control"].mean(), abs=0.08)
    agreement = found[["expected_control", "inferred_control"]].corrwith(trials["control"])
    assert 0 < agreement["expected_control"] < agreement["inferred_control"]
    assert found["value"].corr(found["expected_control"]) > 0.8
    assert found["value_sd"].tail(20).mean() < found["value_sd"].head(20).mean() / 2
    assert found["prediction_error"].corr(trials["correct"]) > 0.8
