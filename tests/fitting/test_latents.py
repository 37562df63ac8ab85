from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lvoc
from lvoc import InputError
from lvoc.fitting.files import write_fits
from lvoc.fitting.latents import latents
from lvoc_app.cli.main import main

Q_LEARNER = f"{Path(__file__).parents[2]}/docs/examples/q_learning.py:QLearner"
STANDARD = ["value", "value_sd", "expected_control", "inferred_control", "prediction_error"]


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=6, seed=0, spread=True)


@pytest.fixture(scope="module")
def fits(trials):
    return lvoc.fit(trials, ["lvoc", "keys"], 0, predict_transfer=False, workers=1)


def test_expected_control_is_calibrated_and_the_response_sharpens_it(trials, fits):
    found = latents(trials, fits, seed=0)
    assert list(found) == [*trials, "model", *STANDARD]
    fifths = found.groupby(pd.qcut(found["expected_control"], 5))[["expected_control", "control"]]
    assert np.abs(np.diff(fifths.mean())).max() < 0.05
    before, after = (((found[name] - found["control"]) ** 2).mean() for name in STANDARD[2:4])
    assert after < before / 2
    assert (
        found.query("trial < 20")["value_sd"].mean() > found.query("trial > 500")["value_sd"].mean()
    )


def test_nothing_before_the_response_depends_on_it_or_on_later_trials(trials, fits):
    model, own = lvoc.models.resolve("hybrid"), trials.query("participant == 's001'")
    changed = own.assign(response=own["response"].where(own["trial"] < 100, own["ink"]))
    changed["rt_ms"] = own["rt_ms"].where(own["trial"] < 100, 900.0)
    first, second = (
        model.trace(model.values(), model.runs(table)[0], np.random.default_rng(0), 32)
        for table in (own, changed)
    )
    after = np.array([latent.after for latent in model.latents])
    np.testing.assert_array_equal(first[:100, ~after], second[:100, ~after])
    assert (first[99, after] != second[99, after]).all()


def test_rows_in_any_order_get_their_own_values_and_others_stay_empty(trials, fits):
    whole = latents(trials, fits, seed=0, model="keys")
    training = trials[:3].assign(phase="training", word=None)
    shuffled = pd.concat([trials, training], ignore_index=True).sample(frac=1, random_state=0)
    found = latents(shuffled, fits.query("participant != 's006'"), seed=0, model="keys")
    fitted = (found["participant"] != "s006") & (found["phase"] != "training")
    assert found["pull"].notna().equals(fitted)
    both = found[fitted].merge(whole, on=["participant", "trial"])
    assert both["pull_x"].equals(both["pull_y"]) and len(both) == 5 * 520
    assert found[STANDARD].isna().all(axis=None)


def test_replayed_agents_differ_as_the_posterior_does(trials, fits):
    fit = fits.iloc[0]
    drifts = lvoc.replay(trials, fit, n=200, seed=0).groupby("participant")["drift"].max()
    low, high = drifts.quantile([0.05, 0.95])
    assert [low, high] == pytest.approx(
        fit[["drift_controlled_low", "drift_controlled_high"]].tolist(), abs=0.05
    )


def test_fits_of_other_trials_or_models_are_refused(trials, fits):
    with pytest.raises(InputError, match="do not belong to these trials"):
        latents(lvoc.simulate(n=6, seed=1), fits)
    with pytest.raises(InputError, match="no fit of sr in the table, which has lvoc, keys"):
        latents(trials, fits, model="sr")
    with pytest.raises(InputError, match="s001 has two fits"):
        latents(trials, pd.concat([fits, fits]))


def test_the_command_takes_a_researchers_model_but_never_from_the_fits_file(tmp_path):
    trials = lvoc.simulate(Q_LEARNER, 1, seed=0)
    trials.to_csv(tmp_path / "trials.csv", index=False)
    write_fits(lvoc.fit(trials, Q_LEARNER, 0), tmp_path / "fits.csv")
    words = ["latents", tmp_path / "trials.csv", "--fits", tmp_path / "fits.csv"]
    words = [*map(str, words), "-o", str(tmp_path / "latents.csv")]
    assert "not built in" in CliRunner().invoke(main, words).stderr
    assert CliRunner().invoke(main, [*words, "--model", Q_LEARNER]).exit_code == 0
    found = pd.read_csv(tmp_path / "latents.csv")
    assert found["expected_control"].corr(found["value"]) > 0.95
    assert found["value_sd"].isna().all()
