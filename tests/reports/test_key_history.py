import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.reports.key_history import has_key_confound, key_history
from lvoc.task.design import PAPER
from lvoc.task.examples import EXAMPLES


def test_each_pull_follows_its_rule_from_the_trials_before():
    rows = [
        ("a", 1, "white", "red", "red", 5),
        ("a", 2, "white", "red", None, 0),
        ("a", 3, "red", "blue", "blue", 0),
        ("a", 4, "blue", "red", "red", 0),
        ("b", 1, "white", "red", "red", 5),
    ]
    columns = ["participant", "trial", "word", "ink", "response", "points"]
    found = key_history(pd.DataFrame(rows, columns=columns)[::-1], PAPER).sort_index()
    assert found["key_value_fast"].tolist() == pytest.approx([0, 0.15, -0.15, 0.3, 0])
    assert found["key_habit_fast"].tolist() == pytest.approx([0, 0.3, -0.21, 0.147 - 0.3, 0])
    assert found["key_link_medium"].tolist() == pytest.approx([0, 0.2, 0, 0.1, 0])


def test_a_keys_worth_is_in_the_adjustment_only_where_stakes_differ():
    def formula(design):
        trials = lvoc.simulate(n=12, seed=0, design=design)
        return lvoc.regressions(trials, "both_vs_wr_control_adjusted")["formula"].item()

    assert "key_worth_slow" in formula(PAPER)
    assert "key_link_fast + contrast" in formula(PAPER.changed(phases=["transfer"]))


def test_a_persons_history_does_not_depend_on_who_else_is_in_the_table():
    trials = lvoc.simulate(n=3, seed=0).query("participant != 's001' or trial < 100")
    alone = trials.query("participant == 's002'")
    assert np.array_equal(key_history(trials, PAPER).loc[alone.index], key_history(alone, PAPER))


def test_only_the_cued_example_is_free_of_the_confound():
    assert [name for name, each in EXAMPLES.items() if not has_key_confound(each.design)] == [
        "cued"
    ]
