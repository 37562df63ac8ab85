import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.reports.analysis.answer import paragraphs
from lvoc.reports.analysis.sample import select
from lvoc.reports.hypotheses import TESTS
from lvoc.reports.questions import GROWTH, MALTRANSFER, SPECIFICITY, agreed
from lvoc.task.columns import MINIMAL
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
    names = [name for q in (MALTRANSFER, GROWTH, SPECIFICITY) for name in q if name]
    specs = {name: TESTS[name] for name in names}
    return list(map(str, paragraphs(sample, sample.responses.test(specs, "error", 0.05))))


NO_PULLS = dict.fromkeys(["key_weight", "association_weight", "habit_weight", "discouragement"], 0)
KEY_LEARNERS = {
    "values": NO_PULLS | {"key_weight": 3.2, "key_rate": 0.095},
    "slow links": NO_PULLS | {"association_weight": 3, "association_rate": 0.02, "drift": -0.5},
}


def test_errors_that_owe_nothing_to_the_keys_are_maltransfer_that_grows():
    trials, rng = lvoc.simulate("wsls", 90, seed=0), np.random.default_rng(0)
    log_odds = -1.5 + (trials["trial_type"] == "both") * (0.7 + 0.03 * trials["group"])
    names_ink = (rng.logistic(size=len(trials)) < log_odds) != (trials["rewarded_task"] == "cn")
    responded = trials.assign(response=trials["ink"].where(names_ink, trials["word"]), rt_ms=900)
    found = answer(lvoc.read_trials(responded[list(MINIMAL)]))
    assert found[0].startswith("There is maltransfer.")
    assert "After allowing for how often each key" in found[0]
    assert found[1].startswith("Errors on BOTH trials grow with EITHER frequency.")
    assert "as transfer through shared features predicts." in found[2]


@pytest.mark.parametrize("learned", KEY_LEARNERS)
def test_learners_of_keys_alone_are_seldom_said_to_show_it(learned):
    options = {"model": "keys", "values": KEY_LEARNERS[learned], "simulations": 12, "seed": 0}
    tests = ["both_vs_wr_control_slopes", "maltransfer"]
    unadjusted, answered = lvoc.power(30, tests=tests, workers=1, **options).table["power"]
    # A false yes is one tail of the test, 2.5%; three or more in 12 has a chance of 0.3%.
    assert unadjusted == 1
    assert answered < 0.2


def test_the_answer_says_what_a_confounded_design_cannot_tell():
    found = answer(lvoc.simulate("keys", 30, seed=0, **KEY_LEARNERS["slow links"]))
    assert found[0].startswith("BOTH trials have more errors than WR CONTROL trials, but learning")
    assert "cued example" in found[-1]


def test_the_cued_design_tells_learners_of_control_from_those_who_link_its_cues_to_keys():
    cued = example_design("cued")
    assert answer(lvoc.simulate(n=90, seed=0, design=cued))[0].startswith("There is maltransfer.")
    found = answer(lvoc.simulate("sr", 90, seed=0, design=cued, learning_rate=0.4))
    assert found[0].startswith("BOTH trials have more errors than WR CONTROL trials, but learning")
    assert not any("different keys" in paragraph for paragraph in found)
