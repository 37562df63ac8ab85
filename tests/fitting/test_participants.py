import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lvoc
from lvoc import Design, InputError
from lvoc.fitting.columns import fit_columns
from lvoc.models import BUILT_IN
from tests.fitting.toys import Coins

RIVALS = ("lvoc", "wsls", "sr")
SHORT = Design(mapping_trials=32, transfer_trials=20)


@pytest.fixture(scope="module", params=RIVALS)
def contest(request):
    fits = lvoc.fit(lvoc.simulate(request.param, 1, seed=0), RIVALS, seed=0, workers=1)
    return request.param, fits.set_index("model")


def test_the_generating_model_wins_by_every_score(contest):
    model, fits = contest
    assert fits["log_evidence"].idxmax() == model
    assert fits["bic"].idxmin() == model
    assert fits["choice_log_likelihood"].idxmax() == model
    assert fits["transfer_log_likelihood"].idxmax() == model


def test_the_generating_parameters_are_recovered(contest):
    model, fits = contest
    fit, truth = fits.loc[model], BUILT_IN[model].values()[0]
    assert fit["status"] != "unconverged"
    for name in BUILT_IN[model].fitted:
        assert fit[f"{name}_low"] < fit[name] < fit[f"{name}_high"]
    # One person's posterior is lopsided, so distances are measured by the likelihood.
    trials, estimates = lvoc.simulate(model, 1, seed=0), fit[list(BUILT_IN[model].fitted)]
    at_truth, at_means = (lvoc.log_likelihood(trials, model, 0, **at) for at in ({}, estimates))
    assert -2 < 2 * (fit["log_likelihood"] - at_truth) < stats.chi2.ppf(0.999, len(estimates))
    assert at_means == pytest.approx(fit["log_likelihood"], abs=2)
    assert fit["nondecision"] == pytest.approx(truth["nondecision"], abs=0.1)
    assert fit["bic"] == pytest.approx(
        len(BUILT_IN[model].fitted) * np.log(520) - 2 * fit["log_likelihood"]
    )


def test_a_row_depends_only_on_the_seed_and_its_own_trials():
    trials = lvoc.simulate(n=2, seed=1, design=SHORT)
    together = lvoc.fit(trials, RIVALS, workers=2)
    assert together.dtypes.astype(str).to_dict() == {c.name: c.dtype for c in fit_columns(RIVALS)}
    assert list(together)[:4] == ["participant", "model", "log_likelihood", "bic"]
    assert together[["kind", "group"]].to_numpy().tolist()[2:4] == [
        ["simulated", 0],
        ["simulated", 20],
    ]
    alone = lvoc.fit(trials.query("participant == 's002'"), "lvoc", together["seed"][0], workers=1)
    pd.testing.assert_series_equal(alone.iloc[0], together.loc[3, list(alone)], check_names=False)


@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_and_the_transfer_score_are_those_of_numerical_integration(seed):
    model, free = BUILT_IN["wsls"], ("threshold", "drift_controlled")
    trials = lvoc.simulate(model, 1, seed, design=SHORT)
    known = {name: model.parameter(name).default for name in model.fitted if name not in free}
    fit = lvoc.fit(trials, model, seed, fixed=known).iloc[0]

    axis, step = np.linspace(-5, 5, 161, retstep=True)
    grid = dict(zip(free, np.reshape(np.meshgrid(axis, axis), (2, -1)), strict=True))
    given = {name: model.parameter(name).prior.value_at(grid[name]) for name in free}
    log_prior = sum(-(scores**2) / 2 for scores in grid.values()) + np.log(step**2 / (2 * np.pi))
    (run,), values = model.runs(trials), model.values(len(log_prior), given)
    whole, mapping = (
        model.scores(values, part, np.random.default_rng(0), 1)[:, 0] + log_prior
        for part in (run, run.head(64))
    )
    evidence = np.logaddexp.reduce(whole)
    assert 0 < fit["log_evidence_error"] < 0.1  # that of 100 effective samples
    assert fit["log_evidence"] == pytest.approx(evidence, abs=2 * fit["log_evidence_error"])
    transfer = evidence - np.logaddexp.reduce(mapping)
    assert fit["transfer_log_likelihood"] == pytest.approx(transfer, abs=0.35)
    assert fit["threshold"] == pytest.approx(
        np.exp(whole - evidence) @ given["threshold"], abs=0.03
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_person_who_changes_does_not_leave_the_fit_on_the_early_peak(seed):
    """The early peak calls all of transfer lapses, and is 98 nats worse. Another is 7 worse."""
    trials = lvoc.simulate("wsls", 1, seed=2, nondecision=0.9, lapse=0)
    hurried = trials.assign(rt_ms=trials["rt_ms"] - 700 * (trials["phase"] == "transfer"))
    fit = lvoc.fit(hurried, "sr", seed).iloc[0]
    guided = lvoc.fit(hurried, "sr", seed, priors={"nondecision": (0, 0.3)}).iloc[0]
    assert fit["log_likelihood"] > guided["log_likelihood"] - 2


def test_parameters_can_be_fixed_freed_and_given_priors():
    trials = lvoc.simulate(n=1, seed=9, design=SHORT)
    options = {"fixed": {"lapse": 0.02}, "free": "effort_cost", "priors": {"threshold": (2.6, 4)}}
    fits = lvoc.fit(trials, ["lvoc", "sr"], 0, **options).set_index("model")
    assert "lapse" not in fits
    assert fits["effort_cost"].notna().tolist() == [True, False]
    assert 2.6 < fits.loc["lvoc", "threshold_low"] < fits.loc["lvoc", "threshold_high"] < 4
    assert json.loads(fits.loc["sr", "settings"])["fixed"] == {"lapse": 0.02}
    penalties = (fits["bic"] + 2 * fits["log_likelihood"]) / np.log(84)
    assert penalties.tolist() == pytest.approx([7, 5])


def test_partial_runs_are_fitted_or_refused():
    trials = lvoc.simulate(n=4, seed=3)
    trials = trials[
        trials["trial"] <= trials["participant"].cat.codes.map({0: 10, 1: 60, 2: 60, 3: 60})
    ]
    trials.loc[trials["participant"] == "s003", ["response", "rt_ms"]] = np.nan
    trials.loc[trials["participant"] == "s004", "phase"] = "training"
    fits = lvoc.fit(trials, seed=0)
    assert (fits["status"] == "refused").tolist() == [True, False, True, True]
    assert fits["observations"].tolist() == [10, 60, 60, 0]
    assert fits["bic"].notna().tolist() == [False, True, False, False]
    assert "this run has 10" in fits["note"][0]
    assert "ends before the transfer phase" in fits["note"][1]


def test_a_study_without_mapping_has_no_transfer_score():
    trials = lvoc.simulate(n=1, seed=4, design=Design(phases=("transfer",), transfer_trials=60))
    fit = lvoc.fit(trials, seed=0).iloc[0]
    assert np.isfinite(fit["bic"])
    assert np.isnan(fit["transfer_log_likelihood"])


def test_a_word_reader_tells_nothing_of_control():
    trials = lvoc.simulate(n=1, seed=5, prior_mean=-50, prior_sd=0.01, lapse=0)
    fit = lvoc.fit(trials, seed=0, predict_transfer=False).iloc[0]
    assert fit["status"] == "unidentified"
    assert {"drift_controlled", "prior_mean", "prior_sd"} <= set(fit["unidentified"].split())
    assert "read the word on almost every trial" in fit["note"]
    assert fit["drift_automatic"] == pytest.approx(
        BUILT_IN["lvoc"].parameter("drift_automatic").default, rel=0.15
    )


def test_a_random_presser_is_all_lapses():
    fits = lvoc.fit(lvoc.simulate("random", 1, seed=6), RIVALS, 0, predict_transfer=False)
    assert (fits["lapse"] > 0.85).all()
    assert (fits["status"] == "unidentified").all()
    assert fits["note"].str.contains("look random").all()


@pytest.mark.filterwarnings("error")
def test_a_stray_key_is_impossible_without_lapses():
    trials = lvoc.simulate("lvoc", 1, 1, lapse=0.2)[:60]
    fit = lvoc.fit(trials, "lvoc", 0, fixed={"lapse": 0}).iloc[0]
    assert fit["status"] == "refused"
    assert "lapse rate above 0" in fit["note"]


def test_time_outs_and_missing_trials_are_pointed_out():
    trials = lvoc.simulate("wsls", 1, seed=8, threshold=5).drop(range(100, 107))
    note = lvoc.fit(trials, "wsls", 0, predict_transfer=False)["note"][0]
    assert "of the trials timed out" in note
    assert "7 trials that the table skips" in note


def test_a_cluster_gives_the_same_fits():
    from distributed import LocalCluster

    trials = lvoc.simulate(n=2, seed=7, design=SHORT)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp", processes=False, **options) as cluster:
        remote = lvoc.fit(trials, "wsls", 0, cluster=cluster.scheduler_address)
    pd.testing.assert_frame_equal(remote, lvoc.fit(trials, "wsls", 0, workers=1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "random"}, "random has no free parameter"),
        ({"models": ["lvoc", Coins]}, "different tasks"),
        ({"fixed": {"treshold": 2}}, "'treshold' is no parameter of lvoc"),
        ({"fixed": {"lapse": 2}}, "lapse must be from 0 to 1"),
        ({"fixed": {"lapse": 0}, "free": ["lapse"]}, "both free and fixed"),
        ({"free": {"lapse": (0, 1)}}, "give bounds as priors="),
        ({"priors": {"lapse": (0.5, 0.1)}}, "lapse: a prior needs"),
        ({"priors": {"lapse": (0, 2)}}, "lapse must be from 0 to 1"),
        ({"most_particles": 0}, "most_particles"),
        ({"models": []}, "at least one"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        lvoc.fit(lvoc.simulate(n=1, design=SHORT), **arguments)


def test_a_long_run_converges_and_recovers_its_parameters():
    true = {"prior_sd": 1.2, "drift_controlled": 1.2, "drift_automatic": 2.8, "threshold": 2.0}
    trials = lvoc.simulate("lvoc", 1, 0, design=Design(mapping_trials=1600), **true)
    fit = lvoc.fit(trials, "lvoc", 0, predict_transfer=False).iloc[0]
    assert fit["status"] != "unconverged"
    assert fit["log_evidence_error"] < 0.5
    for name, value in true.items():
        assert abs(fit[name] - value) < fit[f"{name}_high"] - fit[f"{name}_low"], name


@pytest.mark.parametrize("seed", range(3))
def test_someone_who_learns_nothing_is_fitted_as_well_as_by_a_model_without_control(seed):
    """They read the word on 65% of trials. A search is drawn to strained accounts of learning."""
    trials, rng = lvoc.simulate("lvoc", 1, seed), np.random.default_rng(seed)
    names = (trials["rewarded_task"] == "cn") & (rng.random(len(trials)) < 0.7)
    trials = trials.assign(
        response=trials["ink"].astype(str).where(names, trials["word"].astype(str)),
        rt_ms=350 + rng.gamma(3, 160, len(trials)).clip(max=2600),
    ).drop(columns=["choice", "points", "goal_consistent"])
    free, held = (
        lvoc.fit(trials, "lvoc", seed, fixed=fixed, predict_transfer=False).iloc[0]
        for fixed in ({}, {"prior_mean": -1.5, "prior_sd": 0.1})
    )
    assert free["status"] != "unconverged"
    # The prior gives about e⁻⁶ to the values at which control is never tried.
    assert free["log_evidence"] > held["log_evidence"] - 8
