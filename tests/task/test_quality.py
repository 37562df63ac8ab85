import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc import Plan
from lvoc.task.design import PAPER
from lvoc.task.examples import example_design
from lvoc.task.quality import FLAGS, flags, plan_exclusions, plan_rules


@pytest.fixture(scope="module")
def honest():
    return lvoc.simulate(n=3, seed=4, lapse=0)


def played(trials, rows, **columns):
    """The table with some of the second participant's trials changed, and scored again."""
    changed = trials.astype(dict.fromkeys(("word", "ink", "response"), object))
    chosen = changed.index[changed["participant"] == "s002"][rows]
    for name, value in columns.items():
        if name not in changed:
            changed[name] = {"trusted": 1, "frame_ms": 16.7}.get(name, 0)
        changed.loc[chosen, name] = value(changed.loc[chosen]) if callable(value) else value
    return lvoc.read_trials(changed)


def paying(rows):
    return rows["ink"].where(rows["rewarded_task"] == "cn", rows["word"])


def neither_key(rows):
    pairs = zip(rows["word"], rows["ink"], strict=True)
    return [min(set(PAPER.color_names) - {*pair}) for pair in pairs]


@pytest.mark.parametrize(
    ("flag", "rows", "columns", "evidence"),
    [
        ("timeouts", slice(20, 120), {"response": None, "rt_ms": np.nan}, "of 520 rewarded"),
        ("other_keys", slice(0, 104), {"response": neither_key, "rt_ms": 900}, "104 of 520"),
        ("fast", slice(0, 52), {"response": lambda r: r["ink"], "rt_ms": 150}, "52 of 520"),
        ("one_task", slice(None), {"response": lambda r: r["word"], "rt_ms": 900}, "Read the word"),
        ("hidden", slice(0, 2), {"hidden": 1}, "2 of 520"),
        ("frames", slice(0, 260), {"frame_ms": 33.3}, "(50.0%)"),
        ("frames", slice(0, 104), {"dropped_frames": 5}, "(20.0%)"),
        ("scripted", slice(0, 1), {"trusted": 0}, "1 of 520"),
        ("knew_rule", slice(None), {"response": paying, "rt_ms": 900}, "11 of 11"),
    ],
)
def test_each_flag_is_raised_alone_with_its_evidence(honest, flag, rows, columns, evidence):
    found = flags(played(honest, rows, **columns))
    assert found[["participant", "flag"]].values.tolist() == [["s002", flag]]
    assert evidence in found["evidence"][0]
    assert flag in FLAGS


def test_a_reshown_trials_time_is_not_fast(honest):
    columns = {"response": lambda r: r["ink"], "rt_ms": 150, "reshown": 1}
    assert flags(played(honest, slice(0, 52), **columns)).empty


def training(responses):
    inks = list(PAPER.color_names) * 10
    rows = {"participant": "p", "group": 0, "trial": np.arange(80) + 1, "word": "XXXXX"}
    table = pd.DataFrame(rows | {"ink": inks, "response": responses(inks), "rt_ms": 700})
    return lvoc.read_trials(table)


def test_two_confused_colours_are_named():
    found = flags(training(lambda inks: ["red" if ink == "brown" else ink for ink in inks]))
    assert found["evidence"].tolist() == [
        "Confused brown and red on 10 of 20 training trials in those inks (50.0%)"
    ]


def test_pressing_at_random_in_training_is_not_confusion():
    assert flags(training(np.random.default_rng(0).permutation)).empty


@pytest.mark.parametrize(
    ("design", "sights"),
    [
        (PAPER, {11}),
        (PAPER.changed(phases=("transfer",)), {14, 16, 20}),
        (example_design("cued").changed(counterbalance=True), {7, 8, 9}),
        (example_design("stakes"), {25}),
        (example_design("within"), {25}),
    ],
)
def test_knowing_the_rule_is_flagged_in_any_design_and_learning_it_seldom(design, sights):
    learners = lvoc.simulate(n=300, seed=0, design=design)
    assert (flags(learners)["flag"] == "knew_rule").sum() <= 3
    some = learners[learners["participant"].isin(learners["participant"].unique()[:12])]
    found = flags(lvoc.read_trials(some.assign(response=paying(some), rt_ms=900)))
    evidence = found.loc[found["flag"] == "knew_rule", "evidence"]
    assert len(evidence) == 12
    assert set(evidence.str.extract(r"of (\d+) first", expand=False).astype(int)) == sights


def test_the_order_of_rows_and_the_company_do_not_matter(honest):
    trials = played(honest, slice(None), response=paying, rt_ms=150)
    alone = trials[trials["participant"] == "s002"]
    assert flags(alone).equals(flags(trials.sample(frac=1, random_state=0)))
    assert flags(trials[:0]).empty


def test_the_plan_excludes_above_its_threshold_and_not_at_it(honest):
    trials = played(honest, slice(0, 52), response=lambda r: r["ink"], rt_ms=150)
    assert plan_exclusions(trials, Plan()) == plan_exclusions(trials, Plan(max_fast_rate=0.1)) == {}
    assert plan_exclusions(trials, Plan(max_fast_rate=0.09, fast_ms=150)) == {}
    assert plan_exclusions(trials, Plan(max_fast_rate=0.09)) == {
        "s002": "Responded in under 200 ms on 52 of 520 rewarded trials (10.0%), "
        "where the plan allows 9%"
    }


def test_whatever_the_plan_excludes_is_flagged(honest):
    plan = Plan(max_one_task_rate=0.5)
    assert set(flags(honest, plan)["participant"]) == set(plan_exclusions(honest, plan)) != set()
    assert plan_rules(plan) == ["the same task on more than 50% of rewarded trials"]
