import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy import stats

import lvoc
from lvoc.errors import InputError
from lvoc.reports.hypotheses import DEFAULT_TESTS, KEY_TESTS
from lvoc.task.design import PAPER
from lvoc.task.examples import EXAMPLES, example_design

SHORT = PAPER.changed(mapping_trials=32, transfer_trials=100)


def power(sizes, **options):
    return lvoc.power(sizes, **{"seed": 0, "workers": 1, "design": SHORT} | options)


def test_matches_the_noncentral_t_and_holds_its_level():
    """With equal people and rates near one half, the test on means has a known power."""
    values = {"both": 0.01, "both_rate": 0.5, "both_learning": 0, "lost_rate": 0}
    values |= {"person_sd": 0, "type_sd": 0, "learning_sd": 0}
    row = power(24, values=values, tests="both_means", simulations=300).table.iloc[0]
    shift = 0.01 / 4 * np.sqrt(24) * np.std([0, 20, 50]) / np.sqrt(0.25 / 20)
    expected = stats.nct.sf(stats.t.isf(0.025, 22), 22, shift)
    assert row["power"] == pytest.approx(expected, abs=3 * np.sqrt(0.25 / 300))
    assert row["false_positive"] == pytest.approx(0.05, abs=3 * np.sqrt(0.0475 / 300))
    wilson = stats.binomtest(round(300 * row["power"]), 300).proportion_ci(method="wilson")
    assert (row["power_low"], row["power_high"]) == pytest.approx(tuple(wilson))


def test_power_grows_with_the_sample_and_counts_only_the_papers_direction():
    result = power([90, 9], values={"neither": -0.04}, tests=["both", "neither"], simulations=12)
    table = result.table.set_index(["test", "n"])
    assert table.loc[("both", 9), "power"] < 0.8 < table.loc[("both", 90), "power"]
    assert table.loc[("neither", 90), ["power", "opposite"]].tolist() == [0, 1]
    assert result.summary["enough"].tolist() == [90, pd.NA]
    assert any("NEITHER is significant against the predicted" in note for note in result.notes)


def test_warns_of_a_test_that_does_not_hold_its_level():
    tests = ["both_vs_wr_control", "both_vs_wr_control_means"]
    _, note = power(15, values={"type_sd": 1.5}, tests=tests, simulations=30).notes
    assert note.startswith("BOTH against WR CONTROL is significant in up to")


def test_warns_of_people_who_hardly_differ():
    result = power(30, values={"person_sd": 0.1, "type_sd": 0}, tests="both", simulations=1)
    assert result.notes[0].startswith("These people differ far less (SD 0.10")


def test_results_do_not_depend_on_who_does_the_work_or_on_the_other_sizes():
    options = {"tests": ["both", "reward_rate"], "simulations": 3}
    alone = power(12, **options).table
    with LocalCluster(
        host="127.0.0.1", protocol="tcp", processes=False, n_workers=1, dashboard_address=None
    ) as cluster:
        remote = power(12, cluster=cluster.scheduler_address, **options).table
    among = power([6, 12], workers=2, **options).table.query("n == 12").reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, remote)
    pd.testing.assert_frame_equal(alone, among)
    assert not alone.equals(power(12, seed=1, **options).table)


def test_one_group_gives_the_tests_within_people_and_a_reason_for_the_rest():
    result = power(8, design=SHORT.changed(groups=(50,)), simulations=2)
    untestable = result.table.set_index("test")["not_estimable"]
    assert list(untestable.index) == [
        name for name in DEFAULT_TESTS if name not in [*KEY_TESTS, "cn_control"]
    ]
    assert (untestable["both"], untestable["both_learning"]) == (1, 0)
    assert "BOTH could not be tested in any study of this design." in result.notes


def test_a_model_has_false_positives_only_between_groups():
    result = power(9, model="lvoc", tests=["both", "both_learning"], simulations=2)
    assert result.table["false_positive"].isna().tolist() == [False, True]
    assert result.assumptions.set_index("name").loc["threshold"].tolist() == [2.27, 0.15 * 2.27]


@pytest.mark.parametrize("name", list(EXAMPLES)[1:])
def test_every_example_design_can_be_planned_for(name):
    tests = ["both", "all_transfer"]
    table = power(12, design=example_design(name), tests=tests, simulations=1).table
    assert table[["median_estimate", "false_positive"]].notna().all(axis=None)


def test_a_planned_contrast_is_run_with_the_effect_that_it_is_given():
    late = {
        "name": "late",
        "trials": {"phase": "mapping_word"},
        "against": {"phase": "mapping_color"},
    }
    options = {"plan": lvoc.Plan(contrasts=[late]), "tests": ["late"], "simulations": 4}
    row = power(60, values={"late": 0.7}, **options).table.iloc[0]
    assert (row["power"], row["median_estimate"]) == pytest.approx((1, 0.7), abs=0.15)
    assert "no effect of its own" in power(6, **options).notes[0]


def test_the_cued_design_tells_learners_of_control_from_learners_of_keys():
    options = {"design": example_design("cued"), "tests": "maltransfer", "simulations": 10}
    assert power(30, model="lvoc", **options).table["power"].item() >= 0.7
    assert power(30, model="keys", **options).table["power"].item() <= 0.2


def test_a_fits_table_sets_how_much_people_differ():
    """Agents who never use control read with log odds of drift × threshold on every trial."""
    drifts = np.array([0.2, 0.5, 0.8, 1.1])
    fixed = {"prior_mean": -5, "prior_sd": 0.01, "threshold": 1.5, "lapse": 0}
    about = {"participant": list("abcd"), "model": "lvoc", "observations": 520, "status": "ok"}
    fits = pd.DataFrame({**about, "bic": 1.0, "drift_automatic": drifts, **fixed})
    worse = fits.assign(model="wsls", bic=2.0, drift_automatic=2.0)
    excluded = fits.assign(participant=list("efgh"), exclusion="manual", drift_automatic=9.0)
    result = power(6, fits=pd.concat([fits, worse, excluded]), tests="both", simulations=1)
    effects = result.scenario.source
    assert effects.person_sd == pytest.approx(1.5 * drifts.std(), abs=0.1)
    assert effects.type_sd < 0.25
    assert effects.both == 0.03


def test_people_from_a_fits_table_keep_the_values_that_their_fits_held_fixed():
    trials = lvoc.simulate("wsls", 2, seed=0, design=SHORT, threshold=1.2)
    fits = lvoc.fit(trials, "wsls", seed=0, fixed={"threshold": 1.2}, workers=1)
    people = power(6, model="wsls", fits=fits, tests="both", simulations=1).assumptions
    assert people.set_index("name").loc["threshold", "value"] == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": 5}, "two in each group"),
        ({"sizes": [30.5]}, "whole number"),
        ({"sizes": []}, "from 1 to 50"),
        ({"simulations": 0}, "simulations"),
        ({"tests": ["bth"]}, "no test 'bth'"),
        ({"tests": ["maltransfer"]}, "needs a model that learns"),
        ({"values": {"threshold": 2}}, "threshold: there is no such name"),
        ({"values": {"both_rate": 1}}, "both_rate"),
        ({"smallest_effect": -0.01}, "log odds per unit of EITHER"),
        ({"smallest_effect": 0.01, "model": "lvoc"}, "not from both"),
        ({"spreads": {"threshold": 0.1}}, "belong to a model"),
        ({"model": "lvoc", "spreads": {"speed": 1}}, "no parameter 'speed'"),
        ({"model": "lvoc", "spreads": {"drift_noise": 1}}, "cannot have a spread"),
        ({"fits": pd.DataFrame({"rt_ms": [1]})}, "not a table from lvoc fit"),
        ({"model": "wsls", "fits": pd.DataFrame({"model": ["sr"], "lapse": 0.1})}, "models are sr"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        lvoc.power(**options)
