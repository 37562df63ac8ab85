import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lvoc.ddm
from benchmarks.ddm_recovery import simulated
from lvoc.errors import InputError
from lvoc.stats import hierarchical_ddm

TRUTH = {"a": 1.8, "v(easy)": 1.6, "v(hard)": 0.4, "t": 0.4, "z": 0.5, "sv": 0.0}
TRUTH |= {"a_std": 0.2, "v_std": 0.5, "t_std": 0.05, "z_std": 0.05}


@pytest.fixture(scope="module")
def data():
    data = simulated(TRUTH, 12, 70, np.random.default_rng(0)).sample(frac=1, random_state=0)
    data["rt"] = data["rt"].mask(np.arange(len(data)) == 3)
    return data.assign(half=data["subj_idx"] % 2)


@pytest.fixture(scope="module")
def fit(data):
    return hierarchical_ddm(data, {"v": "condition", "a": "half"}, seed=0)


def test_samples_until_the_chains_agree(fit):
    assert fit.converged
    assert fit.summary["rhat"].max() <= 1.01
    assert fit.summary[["ess", "tail_ess"]].min(axis=None) >= 400
    assert not any("R-hat" in note for note in fit.notes)
    assert fit.notes[-1] == "Rows left out for an empty value: 1."
    inside = fit.draws.ge(fit.summary["hdi_low"]) & fit.draws.le(fit.summary["hdi_high"])
    np.testing.assert_allclose(inside.mean(), 0.95, atol=0.01)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).summary, fit.summary)


def test_says_first_that_it_could_not_converge(data):
    fit = hierarchical_ddm(data, seed=0, max_draws=32)
    assert not fit.converged
    assert len(fit.draws) == 4 * 32
    assert repr(fit).startswith("The sampler did not converge")


def plain(a, v, trials):
    decision, upper = lvoc.ddm.sample(v, a, size=8 * trials, seed=0)
    people = np.arange(8).repeat(trials)
    return pd.DataFrame({"subj_idx": people, "rt": 0.3 + decision, "response": 1 * upper})


def test_timeouts_do_not_lower_the_threshold():
    data = plain(1.6, 0.5, 200)
    data = data.assign(**data[["rt", "response"]].where(data["rt"] < 1.35))
    assert data["rt"].isna().mean() > 0.13
    fit = hierarchical_ddm(data, include=(), seed=0, deadline=1.35, max_draws=256)
    assert fit.summary.loc["a", "mean"] == pytest.approx(1.6, abs=0.06)
    predicted = fit.predict(20, seed=0)[["rt", "response"]].isna().mean()
    np.testing.assert_allclose(predicted, data["rt"].isna().mean(), atol=0.02)


def test_slow_responses_count_but_one_absent_minded_trial_does_not():
    data = plain(3.2, 0.3, 200)
    assert (data["rt"] > 5).mean() > 0.08
    data.loc[0, "rt"] = 200
    fit = hierarchical_ddm(data, include=(), seed=0, max_draws=256)
    thresholds = fit.participants.query("parameter == 'a'")["mean"]
    np.testing.assert_allclose(thresholds, 3.2, atol=0.2)


def test_the_draws_are_arviz_data(fit):
    drawn = fit.to_arviz().posterior["v(easy)"]
    assert drawn.dims == ("chain", "draw")
    np.testing.assert_array_equal(drawn.sel(chain=2), fit.draws.loc[2, "v(easy)"])


def test_the_seed_decides_the_draws_and_the_workers_do_not(data):
    few, stages = data[:200], []
    one, other, third = (
        hierarchical_ddm(
            few, seed=seed, workers=workers, max_draws=16, progress=lambda *a: stages.append(a)
        ).draws
        for seed, workers in ((1, 1), (1, 3), (2, 1))
    )
    pd.testing.assert_frame_equal(one, other, check_exact=True)
    assert not one.equals(third)
    assert stages[-1] == ("Sampling the diffusion model", 16, 16)


def test_participants_get_their_own_estimates(data, fit):
    drifts = fit.participants.query("parameter == 'v'").set_index(["subj_idx", "name"])["mean"]
    truth = data.groupby(["subj_idx", "condition"])["true_v"].first()
    assert np.corrcoef(drifts, truth)[0, 1] > 0.93
    thresholds = fit.participants.query("parameter == 'a'")
    assert thresholds["name"].tolist() == ["a(0)", "a(1)"] * 6
    assert thresholds["mean"].mean() == pytest.approx(1.8, abs=0.2)


def test_contrasts_find_the_effect_that_is_there_and_not_the_other(fit):
    drift, threshold = fit.contrast("v(easy)", "v(hard)"), fit.contrast("a(1)", "a(0)")
    assert 0 < drift.hdi_low < 1.2 < drift.hdi_high
    assert drift.bayes_factor > 10
    assert threshold.hdi_low < 0 < threshold.hdi_high
    normal = 0.4167 / stats.norm.pdf(0, threshold.mean, threshold.sd)
    assert threshold.bayes_factor == pytest.approx(normal, rel=0.3)
    with pytest.raises(InputError, match="not two conditions"):
        fit.contrast("a(0)", "t")
    with pytest.raises(InputError, match=r"no 'v'.*v\(easy\)"):
        fit.contrast("v", "v(hard)")


def test_predictions_line_up_with_their_rows(data, fit):
    predicted = fit.predict(40, seed=0, outliers=True)
    assert len(predicted) == 40 * (len(data) - 1)
    assert 3 not in set(predicted["row"])
    cells = data.iloc[predicted["row"]].assign(
        rt=predicted["rt"].to_numpy(), response=predicted["response"].to_numpy()
    )
    ours, theirs = (
        rows.groupby(["subj_idx", "condition"]).agg({"rt": "median", "response": "mean"})
        for rows in (cells, data)
    )
    assert (ours.corrwith(theirs) > 0.85).all()
    np.testing.assert_allclose(ours.mean(), theirs.mean(), atol=0.04)
    assert fit.predict(40, seed=0)["rt"].min() > 0.2 > predicted["rt"].min()


def test_a_lone_participant_and_a_cell_without_errors_are_fitted_with_a_note(data):
    lone = data[(data["subj_idx"] == 0) & ((data["response"] == 1) | (data["condition"] == "hard"))]
    fit = hierarchical_ddm(lone, {"v": "condition"}, include=(), seed=0, max_draws=256)
    assert np.isfinite(fit.summary).all(axis=None)
    assert any("Only one participant informs v(easy)" in note for note in fit.notes)
