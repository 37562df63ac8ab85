import numpy as np
import pytest

from lvoc.reports.hypotheses import PAPER_TESTS
from lvoc.reports.power.effects import Effects
from lvoc.reports.power.studies import simulated_study
from lvoc.reports.regressions import regressions
from lvoc.task import published
from lvoc.task.design import PAPER

N = 900


def large_study(simulate, tests=PAPER_TESTS):
    return regressions(simulate(PAPER, N, np.random.default_rng(0)), tests, design=PAPER)


def test_the_default_effects_give_about_the_published_table():
    found = large_study(Effects().simulate)
    for name, printed in published.REGRESSIONS.items():
        se = abs(printed.beta / printed.statistic) if printed.statistic else printed.se
        # The reward rate is not set, but follows from the errors.
        reach = 3 * se if name == "reward_rate" else 1.5 * se
        assert found.loc[name, "estimate"] == pytest.approx(printed.beta, abs=reach), name
    for name in ("all_transfer", "both", "neither", "wr_control", "both_learning"):
        beta, _, z = published.REGRESSIONS[name]
        assert found.loc[name, "se"] * (N / 30) ** 0.5 == pytest.approx(beta / z, rel=0.25), name


def test_the_smallest_effect_is_specific_to_shared_features():
    expected = {
        "both": 0.01,
        "neither": 0.01,
        "either": -0.01,
        "wr_control": 0,
        "interaction": 0.01,
    }
    found = large_study(Effects().smallest(0.01).simulate, expected)
    assert ((found["estimate"] - list(expected.values())).abs() < 3 * found["se"]).all()


def test_a_null_study_has_no_effect_even_from_the_mix_of_trials():
    tests = ["all_transfer", "reward_rate", "both", "both_learning", "both_vs_wr_control_slopes"]
    found = large_study(lambda *arguments: simulated_study(Effects(), *arguments, null=True), tests)
    assert (found["statistic"].abs() < 3).all()


def test_participants_get_their_groups_schedule():
    design = PAPER.changed(groups=(10, 40), transfer_trials=100)
    trials = Effects().simulate(design, 5, np.random.default_rng(0))
    assert trials.groupby("participant")["group"].first().tolist() == [10, 40, 10, 40, 10]
    for (_, group), own in trials.groupby(["participant", "group"], observed=True):
        assert own["trial_type"].value_counts().to_dict() == design.type_counts(group)
    assert set(trials["kind"]) == {"simulated"}
