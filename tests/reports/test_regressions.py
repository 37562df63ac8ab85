import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lvoc
from lvoc import InputError, Plan
from lvoc.reports.hypotheses import DEFAULT_TESTS, PAPER_TESTS, TESTS
from lvoc.reports.regressions import regressions
from lvoc.task import published
from lvoc.task.columns import MINIMAL
from lvoc.task.examples import example_design
from lvoc.task.outcomes import error_rates, reward_rates


def with_known_effects(n, seed):
    """Choices from a logistic model, and times from a linear one."""
    trials, rng = lvoc.simulate("wsls", n, seed=seed), np.random.default_rng(seed)
    kind, group = trials["trial_type"], trials["group"]
    seen = trials.groupby(["participant", "trial_type"]).cumcount().fillna(0) - 19.5
    log_odds = (
        rng.normal(-1.5, 0.4, n)[trials["participant"].cat.codes]
        + (kind == "both") * (0.5 + 0.03 * group - 0.02 * seen)
        + (kind == "neither") * 0.02 * group
        + (kind == "wr_control") * 0.01 * group
        - kind.isin(["either_color", "either_word"]) * 0.02 * group
    )
    names_ink = (rng.logistic(size=len(trials)) < log_odds) != (trials["rewarded_task"] == "cn")
    rt_ms = rng.normal(900, 100, len(trials)) + 2 * group * (kind == "both")
    response = trials["ink"].where(names_ink, trials["word"])
    return lvoc.read_trials(trials.assign(response=response, rt_ms=rt_ms)[list(MINIMAL)])


@pytest.fixture(scope="module")
def trials():
    return with_known_effects(120, seed=0)


def test_each_test_recovers_the_effect_that_it_names(trials):
    truth = {"both": 0.03, "neither": 0.02, "either": -0.02, "wr_control": 0.01, "cn_control": 0}
    truth |= {"both_learning": -0.02, "interaction": 0.02}
    mean_group = 70 / 3
    truth["both_vs_wr_control_slopes"] = 0.5 + 0.02 * mean_group
    truth["neither_vs_both_slopes"] = -0.5 - 0.01 * mean_group
    found = regressions(trials, truth)
    assert (abs(found["estimate"] - list(truth.values())) < 3.5 * found["se"]).all()
    assert found["participants"].tolist() == [120, 120, 80, 120, 80, 120, 120, 120, 120]


def test_the_same_tests_run_on_times(trials):
    found = regressions(trials, ["both", "neither"], outcome="analysed_rt_ms", bayes_factors=True)
    assert found["estimate"].tolist() == pytest.approx([2, 0], abs=0.25)
    assert found.loc["both", "bayes_factor"] > 100 > 1 > found.loc["neither", "bayes_factor"]


def test_the_tests_on_participants_agree_with_scipy(trials):
    found = regressions(trials, ["reward_rate", "both_vs_wr_control_means"], alpha=0.01)
    rewards = reward_rates(trials)
    line = stats.linregress(rewards["group"], rewards["reward_rate"])
    rates = error_rates(trials).pivot(index="participant", columns="trial_type")["error_rate"]
    paired = stats.ttest_rel(rates["both"], rates["wr_control"])
    assert found["statistic"].tolist() == pytest.approx([line.slope / line.stderr, paired[0]])
    assert found.iloc[1][["low", "high"]].tolist() == pytest.approx(
        paired.confidence_interval(0.99)
    )


def test_one_group_keeps_the_tests_within_participants(trials):
    found = regressions(trials.query("group == 0"))
    assert set(found.dropna(subset="p").index) == {
        name for name in DEFAULT_TESTS if TESTS[name].slope != "level"
    }
    assert found.loc["both", "note"] == "Only the 0% group has these trials; a slope needs two."
    assert found.loc["either", "note"] == "There are no EITHER trials to analyse."


def test_a_cell_without_errors_is_noted_or_refused(trials):
    flawless = (trials["group"] == 0) & (trials["trial_type"] == "both")
    changed = trials.assign(goal_consistent=trials["goal_consistent"].mask(flawless, 1))
    assert "At 0% there were no errors on BOTH" in regressions(changed, ["both"])["note"].item()
    two = regressions(changed.query("group < 50"), ["both", "both_means"])
    assert two["note"].iloc[0].startswith("Separation")
    assert two["p"].isna().tolist() == [True, False]


def test_every_test_of_the_paper_has_its_published_value():
    assert list(PAPER_TESTS) == list(published.REGRESSIONS)
    assert all(PAPER_TESTS[k].direction * v.beta > 0 for k, v in published.REGRESSIONS.items())


def test_an_unknown_test_is_refused(trials):
    with pytest.raises(InputError, match="there is no test 'bth'"):
        regressions(trials, ["bth"])


def test_one_test_may_be_named_alone_and_bad_arguments_are_named(trials):
    assert regressions(trials, "both_means").index.tolist() == ["both_means"]
    for name, value in {"outcome": "rt_ms", "alpha": 5}.items():
        with pytest.raises(InputError, match=name):
            regressions(trials, "both", **{name: value})


def test_the_correction_makes_a_mixed_model_agree_with_a_t_test_on_many_trials():
    """With so many trials that each person's log odds are known, the t test on them is exact."""
    design = lvoc.Design(phases=["transfer"], transfer_trials=2000)
    trials, rng = lvoc.simulate("wsls", 9, seed=0, design=design), np.random.default_rng(0)
    log_odds = rng.normal(0, 0.8, 9)[trials["participant"].cat.codes]
    trials["goal_consistent"] = (rng.logistic(size=len(trials)) > log_odds).astype("int64")
    rates = error_rates(trials).query("trial_type == 'both'")
    line = stats.linregress(rates["group"], np.log(rates["error_rate"] / (1 - rates["error_rate"])))
    ours, papers = (regressions(trials, "both", corrected=how).iloc[0] for how in (True, False))
    assert (ours["df"], ours["se"]) == pytest.approx((7, line.stderr), rel=0.02)
    assert (papers["df"], papers["estimate"]) == (np.inf, ours["estimate"])
    assert papers["se"] < 0.9 * ours["se"]


def test_the_default_tests_are_those_with_random_slopes():
    assert set(TESTS) - set(DEFAULT_TESTS) == {"both_vs_wr_control", "neither_vs_both"}


def test_a_planned_contrast_is_the_built_in_test_of_the_same_trials(trials):
    both, control = {"trial_type": "both"}, {"trial_type": "wr_control"}
    contrasts = [
        {"name": "gap", "trials": both, "against": control, "slope": "group"},
        {"name": "both", "trials": both, "slope": "group", "outcome": "rt"},
        {"name": "apart", "trials": both | {"group": 50}, "against": both | {"group": 0}},
        {"name": "inks", "trials": {"phase": "mapping_color"}, "against": {}, "slope": "trial"},
    ]
    few = trials[trials["participant"].cat.codes < 45]
    names = ["gap", "interaction", "planned_both", "apart", "inks"]
    found = regressions(few, names, plan=Plan(contrasts=contrasts))
    numbers = ["estimate", "se", "df", "p"]
    assert found.loc["gap", numbers].tolist() == found.loc["interaction", numbers].tolist()
    assert found.loc["planned_both", "estimate"] == pytest.approx(2, abs=0.4)
    assert found.loc["apart", ["estimate", "df"]].tolist() == pytest.approx([1.5, 28], abs=0.5)
    assert found.loc["apart", "formula"] == "error ~ contrast + (1 | participant)"
    assert found.loc["inks", "observations"] == 45 * 160


def test_a_factor_within_people_gets_random_slopes():
    trials = lvoc.simulate("wsls", 60, seed=0, design=example_design("within"))
    rng, who = np.random.default_rng(0), trials["participant"].cat.codes
    slope = rng.normal(0.02, 0.02, 60)[who] * (trials["trial_type"] == "both")
    errors = rng.logistic(size=len(trials)) < -1 + slope * trials["level"]
    found = regressions(trials.assign(goal_consistent=1 - errors), ["both", "interaction"])
    assert (abs(found["estimate"] - 0.02) < 3 * found["se"]).all()
    assert found.loc["both", "se"] > 0.02 / 60**0.5
    assert found.loc["both", "formula"] == "error ~ level + (1 + level | participant)"


def test_an_unfinished_run_is_tested_only_if_the_plan_says_so(trials):
    few = trials[trials["participant"].cat.codes < 9].query("participant != 's001' or trial < 350")
    plans = Plan(), Plan(include_unfinished=True)
    assert [regressions(few, "both", plan=p)["participants"].item() for p in plans] == [8, 9]


def test_copied_participants_and_times_in_seconds_are_refused_by_name(trials):
    three = trials[trials["participant"].cat.codes < 3]
    copies = pd.concat(
        three.assign(participant=three["participant"].astype(str) + f"_{k}") for k in range(6)
    )
    with pytest.raises(InputError, match=r"s001_0, s001_1.* copies .* 18 IDs"):
        regressions(copies)
    wrong = (three["group"] == 50) & (three["phase"] == "transfer")
    export = three.assign(rt_ms=three["rt_ms"].mask(wrong, three["rt_ms"] / 1000))
    with pytest.raises(InputError, match="seconds in transfer for s003"):
        regressions(export.assign(run_state="finished"))
