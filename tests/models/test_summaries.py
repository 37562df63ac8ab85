import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import lvoc
from lvoc.models.summaries import simulate_summaries
from lvoc.task.design import TRIAL_TYPES

CASES = json.loads(Path(__file__).with_name("transfer_tables.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES)
def test_transfer_matches_an_independent_implementation(case):
    found = simulate_summaries(n=9000, seed=0, **case["parameters"])
    for cell, expected in case["table"].items():
        kind, group = cell.split("/")
        at = found.group == int(group), TRIAL_TYPES.index(kind)
        for ours, theirs in zip(
            (found.errors[at] / found.trials[at], found.drift[at]), expected, strict=True
        ):
            assert abs(ours.mean() - theirs) < 4 * ours.std() * (1 / 1000 + 1 / 3000) ** 0.5, cell


def test_summaries_are_those_of_the_simulated_table():
    options = {"n": 5, "seed": 1, "drift_noise": 0.5, "drift_controlled": [1, 2, 3, 4, 5]}
    found, trials = (
        simulate_summaries(**options),
        lvoc.simulate(**options).query("phase == 'transfer'"),
    )
    np.testing.assert_array_equal(found.points, trials.groupby("participant")["points"].sum())
    seconds = trials["rt_ms"].fillna(3000).groupby(trials["participant"]).sum() / 1000
    np.testing.assert_allclose(found.seconds, seconds, rtol=1e-5)
    both = (
        trials.query("trial_type == 'both'").dropna(subset="goal_consistent").groupby("participant")
    )
    np.testing.assert_array_equal(found.trials[:, 0], both.size())
    np.testing.assert_array_equal(found.errors[:, 0], both.size() - both["goal_consistent"].sum())
    np.testing.assert_allclose(found.drift[:, 0], -both["drift"].mean(), atol=1e-6)
    assert np.isnan(found.drift[0, TRIAL_TYPES.index("either_word")])


def test_memory_does_not_grow_with_the_trials_simulated():
    simulate_summaries(n=1)
    peaks = []
    for n in (1000, 9000):
        tracemalloc.start()
        simulate_summaries(n=n, workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 8000 * 520  # under a byte for each further trial
