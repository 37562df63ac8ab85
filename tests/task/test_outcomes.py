import pandas as pd
import pytest

import lvoc
from lvoc.task.outcomes import error_rates, reward_rates, transfer_outcomes

COLUMNS = ["trial", "word", "ink", "response", "rt_ms", "reshown"]
ROWS = [
    (1, "white", "red", "red", 500, 0),  # mapping
    (321, "red", "blue", "blue", 1000, 0),  # BOTH, wrong
    (322, "red", "blue", "red", 600, 0),  # BOTH, paid
    (323, "red", "blue", None, None, 0),
    (324, "red", "blue", "pink", 400, 0),
    (325, "yellow", "red", "yellow", 50, 1),  # BOTH, paid, shown again
    (326, "green", "blue", "blue", 700, 0),  # EITHER by ink, paid
    (327, "red", "green", "red", 900, 0),  # EITHER by word, wrong
    (328, "blue", "green", "blue", 800, 0),  # NEITHER, paid
]


@pytest.fixture
def trials():
    return lvoc.read_trials(pd.DataFrame(ROWS, columns=COLUMNS).assign(participant="a", group=20))


def test_error_rates_leave_out_time_outs_other_keys_and_reshown_times(trials):
    rates = error_rates(trials).set_index("trial_type")[["responses", "error_rate", "rt_ms"]]
    assert rates.T.to_dict("list") == {
        "both": [3, 1 / 3, 800],
        "neither": [1, 0, 800],
        "either": [2, 0.5, 800],
    }


def test_trials_seen_count_time_outs_too_in_the_order_played(trials):
    assert transfer_outcomes(trials[::-1])["seen"].tolist() == [1, 2, 3, 4, 5, 1, 2, 1]


def test_reward_rate_counts_a_time_out_as_the_deadline(trials):
    seconds = 1 + 0.6 + 3 + 0.4 + 0.7 + 0.9 + 0.8 + 7 * 1.1
    assert reward_rates(trials)["reward_rate"].item() == pytest.approx(30 / seconds)


def test_excluded_runs_have_no_outcomes(trials):
    sizes = [len(transfer_outcomes(trials.assign(exclusion=x))) for x in ("manual", "restored")]
    assert sizes == [0, 8]


def test_either_trials_may_already_be_pooled_but_no_other_type_is_guessed(trials):
    types = trials["trial_type"].astype("str")
    pooled = trials.assign(trial_type=types.str.replace("either_.*", "either", regex=True))
    pd.testing.assert_frame_equal(error_rates(pooled), error_rates(trials))
    with pytest.raises(lvoc.InputError, match="trial_type 'BOTH'"):
        error_rates(trials.assign(trial_type=types.str.upper()))


def test_two_people_with_one_id_are_not_taken_for_one(trials):
    with pytest.raises(lvoc.InputError, match="a has trial 321 twice"):
        error_rates(pd.concat([trials, trials]))


def test_a_table_that_was_never_read_is_refused(trials):
    for table in (trials[["participant", "group", *COLUMNS]], trials.astype("str"), "trials.csv"):
        with pytest.raises(lvoc.InputError, match="read_trials"):
            reward_rates(table)
