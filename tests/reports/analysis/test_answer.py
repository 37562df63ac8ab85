import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.reports.analysis.answer import paragraphs
from lvoc.reports.analysis.sample import select
from lvoc.reports.questions import GROWTH, MALTRANSFER, SPECIFICITY, agreed
from lvoc.reports.regressions import TESTS
from lvoc.task.examples import example_design

UP, DOWN, FLAT, NONE = (1, 0.01), (-1, 0.01), (1, 0.2), (np.nan, np.nan)


@pytest.mark.parametrize(
    ("model", "means", "expected"),
    [
        (UP, UP, "yes"),
        (DOWN, DOWN, "opposite"),
        (FLAT, FLAT, "not shown"),
        (UP, FLAT, "unclear"),
        (FLAT, UP, "unclear"),
        (UP, NONE, "unclear"),
        (NONE, UP, "yes"),
        (NONE, NONE, "untestable"),
    ],
)
def test_yes_needs_the_plainer_test_to_agree(model, means, expected):
    model, means = (pd.Series(test, ["estimate", "p"]) for test in (model, means))
    assert agreed(model, means, 0.05) == expected


def answer(trials):
    sample = select(trials, None, None, None)
    names = [name for q in (MALTRANSFER, GROWTH, SPECIFICITY) for name in q.tests(sample.design)]
    specs = {name: TESTS[name] for name in [*names, "both_vs_wr_control_links"]}
    return list(map(str, paragraphs(sample, sample.responses.test(specs, "error", 0.05))))


def test_learners_of_features_show_maltransfer_that_grows():
    found = answer(lvoc.simulate(n=150, seed=0, preset="published"))
    assert found[0].startswith("There is maltransfer.")
    assert "After allowing for how often each key" in found[0]
    assert found[1].startswith("Errors on BOTH trials grow with EITHER frequency.")


def test_learners_of_keys_alone_are_seldom_said_to_show_it():
    only_values = {"association_weight": 0, "habit_weight": 0, "key_weight": 3.2, "key_rate": 0.095}
    options = {"model": "keys", "values": only_values, "simulations": 20, "seed": 0, "workers": 1}
    table = lvoc.power(30, tests=["both_vs_wr_control_slopes", "maltransfer"], **options).table
    # A false yes is one tail of the test, 2.5%; four or more in 20 has a chance of 0.1%.
    assert table["power"].iloc[0] == 1
    assert table["power"].iloc[1] < 0.2


def test_the_answer_says_what_a_confounded_design_cannot_tell():
    only_values = {"association_weight": 0, "habit_weight": 0, "key_weight": 3.2, "key_rate": 0.095}
    found = answer(lvoc.simulate("keys", 30, seed=0, **only_values))
    assert found[0].startswith("BOTH trials have more errors than WR CONTROL trials, but learning")
    assert "cued example" in found[-1]


def test_the_answer_knows_a_design_without_the_confound():
    found = answer(lvoc.simulate(n=90, seed=0, design=example_design("cued")))
    assert found[0].startswith("There is maltransfer.")
    assert "which keys pay cannot explain" in found[0]
