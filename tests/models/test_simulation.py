import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lvoc
from lvoc import Design, InputError
from lvoc.models import BUILT_IN
from lvoc.models.simulation import COHORT
from lvoc.task.columns import CORE, SIMULATION


@pytest.mark.parametrize("model", BUILT_IN)
def test_every_model_gives_a_marked_trial_table(model):
    trials = lvoc.simulate(model, 4, seed=0)
    assert trials.dtypes.astype(str).to_dict() == {c.name: c.dtype for c in CORE + SIMULATION}
    assert set(trials["kind"]) == {"simulated"}
    assert trials.groupby("participant")["group"].first().tolist() == [0, 20, 50, 0]
    assert trials["trial"].tolist() == list(range(1, 521)) * 4
    assert trials["rt_ms"].isna().equals(trials["response"].isna())
    assert trials["rt_ms"].max() < 3000
    assert trials["control"].isna().all() == (model in ("keys", "sr", "random"))


def test_the_seed_decides_the_result_and_the_workers_do_not():
    short = Design(phases=("transfer",), transfer_trials=20)
    one, two = (lvoc.simulate(n=2 * COHORT + 1, seed=1, design=short, workers=k) for k in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert not one["rt_ms"].equals(lvoc.simulate(n=2 * COHORT + 1, seed=2, design=short)["rt_ms"])
    assert one.groupby("participant")["rt_ms"].sum().is_unique


def test_the_design_is_followed():
    design = Design(
        phases=("mapping_word", "transfer"),
        mapping_trials=32,
        transfer_trials=40,
        groups=(10, 30),
        mapping_stake=1,
        transfer_stake=77,
        deadline_ms=900,
        counterbalance=True,
    )
    trials = lvoc.simulate(n=18, seed=2, design=design)
    assert trials.groupby("phase")["stake"].max().to_dict() == {"mapping_word": 1, "transfer": 77}
    assert trials["rt_ms"].max() < 900 == trials["deadline_ms"].min()
    assert (trials["choice"] == "timeout").mean() > 0.2
    for number, (_, own) in enumerate(trials.groupby("participant")):
        roles = design.rotated(number // 2).roles
        assert set(own.query("trial_type == 'both'")["ink"]) == {roles.both, roles.ink_only}
        assert own["trial_type"].value_counts().to_dict() == design.type_counts(
            own["group"].iloc[0]
        )


def test_each_participant_takes_its_own_parameters():
    trials = lvoc.simulate(n=3, seed=3, nondecision=[0.1, 0.6, 1.1], lapse=0)
    np.testing.assert_allclose(
        trials.groupby("participant")["rt_ms"].min(), [200, 700, 1200], atol=99
    )


def test_wsls_stays_after_points_and_shifts_without():
    trials = lvoc.simulate("wsls", 1, seed=4)
    shifted = trials["control"].diff().abs().to_numpy()[1:]
    np.testing.assert_array_equal(shifted, trials["points"].to_numpy()[:-1] == 0)


def test_sr_learns_the_keys_that_pay():
    paid = lvoc.simulate("sr", 30, seed=5).query("phase == 'mapping_color'")
    paid = (paid["points"] > 0).groupby(paid["trial"]).mean()
    assert paid.iloc[:5].mean() < 0.2 < 0.4 < paid.iloc[-20:].mean()


def test_random_presses_any_key_at_any_time():
    trials = lvoc.simulate("random", 20, seed=6)
    assert stats.chisquare(trials["response"].value_counts()).pvalue > 0.001
    assert stats.kstest(trials["rt_ms"] / 3000, "uniform").pvalue > 0.001


@pytest.mark.parametrize("prior_sd", [0.01, 30])
@pytest.mark.parametrize("prior_mean", [-100, 100])
def test_extreme_parameters_stay_finite(prior_mean, prior_sd):
    options = {"prior_mean": prior_mean, "prior_sd": prior_sd, "global_prior_sd": 30}
    assert lvoc.simulate("lvoc-global", 3, seed=7, **options)["control"].between(0, 1).all()


@pytest.mark.parametrize(
    "arguments", [{"n": 0}, {"n": 2.5}, {"n": 10**9}, {"seed": -1}, {"seed": "a"}]
)
def test_bad_sizes_and_seeds_are_refused(arguments):
    with pytest.raises(InputError, match="whole number"):
        lvoc.simulate(**arguments)


def test_trials_are_numbered_within_blocks_that_come_in_each_participants_own_order():
    row = {"type": "any", "pays": "cn", "trials": 8}
    blocks = [
        {"name": "short", "stimuli": [row]},
        {"name": "long", "test": True, "stimuli": [row] * 2},
    ]
    design = Design(blocks=blocks, groups=(0,), orders=[["short", "long"], ["long", "short"]])
    trials = lvoc.simulate(n=4, seed=0, design=design)
    assert trials.query("trial == 1")["phase"].tolist() == ["short", "long"] * 2
    assert trials["phase_trial"].equals(trials.groupby(["participant", "phase"]).cumcount() + 1)


def test_only_a_model_that_sees_cues_learns_a_rule_that_rides_on_them():
    def share_right(model):
        trials = lvoc.simulate(model, 60, seed=0, design=lvoc.example_design("cued"))
        return trials.query("phase == 'mapping_frame' and phase_trial > 80")[
            "goal_consistent"
        ].mean()

    assert share_right("lvoc") > 0.75
    assert share_right("keys") == pytest.approx(0.5, abs=0.04)
