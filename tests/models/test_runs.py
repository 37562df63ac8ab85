import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc import InputError
from lvoc.models.runs import runs_of
from lvoc.task.design import PAPER
from lvoc.task.scoring import TIMEOUT


@pytest.fixture
def trials():
    return lvoc.simulate(n=1, seed=0, threshold=1.2)


def test_training_rows_are_ignored(trials):
    training = trials[:80].assign(phase="training", word=None)
    (run,) = runs_of(pd.concat([training, trials]), PAPER)
    np.testing.assert_array_equal(run.trials, runs_of(trials, PAPER)[0].trials)
    assert (run.mapping, run.missing) == (320, 0)


def test_a_reshown_trials_time_changes_nothing_but_its_points_do(trials):
    trials["reshown"] = (trials["trial"] == 9).astype(int)
    slower, richer = trials.copy(), trials.copy()
    slower.loc[8, "rt_ms"], richer.loc[8, "stake"] = 2900, 50
    assert trials.loc[8, "points"] == 5
    first, second, third = (
        lvoc.log_likelihood(table, seed=1) for table in (trials, slower, richer)
    )
    assert first == second != third


def test_a_key_after_the_deadline_is_a_time_out(trials):
    trials.loc[3, "rt_ms"] = 3000
    assert runs_of(trials, PAPER)[0].trials[3][["choice", "timed", "rt"]].item() == (
        TIMEOUT,
        False,
        3,
    )


def test_skipped_trials_are_counted(trials):
    (run,) = runs_of(trials.drop([0, 10, 11]), PAPER)
    assert run.missing == 3
    assert np.flatnonzero(run.trials["after_gap"]).tolist() == [0, 9]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("trial", 4, "s001 has trial 4 twice"),
        ("rt_ms", np.nan, "s001, trial 5: a key needs a time"),
        ("ink", "mauve", "trial 5: the ink is not one of the design's colours .mauve"),
        ("response", "mauve", "the response is not one"),
    ],
)
def test_a_damaged_table_is_refused(trials, column, value, message):
    trials = trials.astype({"ink": "str", "response": "str"})
    trials.loc[4, column] = value
    with pytest.raises(InputError, match=message):
        runs_of(trials, PAPER)


def test_edited_responses_earn_their_own_points(trials):
    edited = trials.assign(response=trials["ink"], rt_ms=900.0)
    points = runs_of(edited, PAPER)[0].trials["points"]
    np.testing.assert_array_equal(points, trials["stake"] * (trials["rewarded_task"] == "cn"))


def test_an_unlucky_right_answer_stays_unpaid():
    trials = lvoc.simulate(n=1, seed=0, design=lvoc.example_design("probabilistic"))
    assert len(trials.query("goal_consistent == 1 and points == 0")) > 10
    np.testing.assert_array_equal(runs_of(trials)[0].trials["points"], trials["points"])


def test_a_cue_that_the_design_lacks_is_refused():
    trials = lvoc.simulate(n=1, seed=0, design=lvoc.example_design("cued")).astype({"font": "str"})
    trials.loc[4, "font"] = "gothic"
    with pytest.raises(InputError, match="trial 5: the font is not one of the design's levels"):
        runs_of(trials)
