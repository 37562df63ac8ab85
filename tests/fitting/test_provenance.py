import json

import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc import Design, InputError
from lvoc.fitting.draws import draws_of, to_arviz
from lvoc.fitting.files import read_fits, write_fits
from lvoc.fitting.provenance import check_fits, stale_fits
from tests.fitting.toys import Coins, tosses

NEW = ["log_evidence", "log_evidence_error", "version", "digest", "settings", "draws"]


@pytest.fixture(scope="module")
def study():
    trials = lvoc.simulate("wsls", 3, seed=0, design=Design(mapping_trials=48, transfer_trials=40))
    return trials, lvoc.fit(trials, ["wsls", "lvoc"], 0, predict_transfer=False, workers=1)


def slower(trials, who, ms):
    return trials.assign(rt_ms=trials["rt_ms"] + ms * (trials["participant"] == who))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_fits_and_trials_still_belong_together_as_files(study, tmp_path, suffix):
    trials, fits = study
    write_fits(fits, tmp_path / f"fits{suffix}")
    trials.sample(frac=1, random_state=0).to_csv(tmp_path / "trials.csv", index=False)
    check_fits(tmp_path / f"fits{suffix}", tmp_path / "trials.csv")
    read = read_fits(tmp_path / f"fits{suffix}")
    np.testing.assert_equal(draws_of(read.iloc[3]), draws_of(fits.iloc[3]))


def test_one_changed_time_makes_only_that_persons_rows_stale(study):
    trials, fits = study
    changed = trials.copy()
    changed.loc[changed.index[changed["participant"] == "s002"][7], "rt_ms"] += 1
    assert (stale_fits(fits, changed) != "").tolist() == [False, False, True, True, False, False]
    with pytest.raises(InputError, match="s002, wsls: The trials, the model or the settings"):
        check_fits(fits, changed)


def test_other_reasons_are_named(study):
    trials, fits = study
    edited = fits.copy()
    edited.loc[0, "settings"] = edited.loc[0, "settings"].replace("0.0", "0.5", 1)
    edited.loc[1, "model"] = "model.py:Mine"
    edited.loc[2, "participant"] = "nobody"
    reasons = stale_fits(edited, trials[:-1])
    expected = ["settings", "not built in", "no such participant", "", "has 135", "has 135"]
    assert all(text in reason for text, reason in zip(expected, reasons, strict=True))
    assert reasons[3] == ""


def test_a_changed_model_makes_its_fits_stale():
    table = tosses(0.5, 0.5, 40, np.random.default_rng(0))
    fits, edited = lvoc.fit(table, Coins, 0), Coins()
    check_fits(fits, table, models=[Coins])
    edited.digest = "other"
    assert stale_fits(fits, table, models=[edited])[0]


def test_a_table_without_digests_is_checked_by_its_likelihoods(study):
    trials, fits = study[0], study[1].drop(columns=NEW)
    check_fits(fits, trials)
    reasons = stale_fits(fits, slower(trials, "s001", 150))
    assert (reasons != "").tolist() == [True, True, False, False, False, False]
    assert draws_of(fits.iloc[0], 3)["threshold"].tolist() == [fits["threshold"][0]] * 3


def test_a_rough_fit_without_a_digest_may_lie_anywhere_between_its_means_and_the_peak(study):
    trials, fit = study[0], study[1].drop(columns=NEW).iloc[[1]]
    short = fit.assign(threshold=fit["threshold"] * 2, log_likelihood=fit["log_likelihood"] - 8)
    assert stale_fits(short, trials).item()
    assert not stale_fits(short.assign(status="unconverged"), trials).item()
    beyond = short.assign(status="unconverged", log_likelihood=fit["log_likelihood"] + 8)
    assert stale_fits(beyond, trials).item()


def test_draws_agree_with_the_estimates(study):
    fits = study[1]
    posterior = to_arviz(fits, "wsls").posterior
    assert dict(posterior.sizes) == {"chain": 1, "draw": 200, "participant": 3}
    fit, drawn = fits.iloc[2], posterior["threshold"].sel(participant="s002").to_numpy()
    width = fit["threshold_high"] - fit["threshold_low"]
    assert drawn.mean() == pytest.approx(fit["threshold"], abs=0.08 * width)
    assert np.ptp(np.quantile(drawn, [0.05, 0.95])) == pytest.approx(width, rel=0.2)
    assert draws_of(fit, 5)["drift_noise"].tolist() == [0] * 5
    assert "threshold" in json.loads(fit["settings"])["priors"]
    with pytest.raises(InputError, match="choose a model of the fits table: wsls, lvoc"):
        to_arviz(fits)
    with pytest.raises(InputError, match="draws of s002 are damaged"):
        draws_of(pd.Series({**fit, "draws": fit["draws"][:255]}))
