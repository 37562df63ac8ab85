import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.task.columns import MINIMAL
from lvoc.task.examples import EXAMPLES, example_design
from lvoc.task.schedule import deal_places, draw_schedules, phase_trials
from lvoc.task.table import named, schedule_of, trial_table
from lvoc.task.table_design import design_is_guessed, design_of
from tests.task.designs import ODD

DESIGNS = {name: example.design for name, example in EXAMPLES.items()} | {"odd": ODD}


def played(design, n=12):
    """People who always name the ink."""
    rng, length = np.random.default_rng(1), design.rewarded_trials
    groups, turns = deal_places(design, np.arange(n))
    shown = draw_schedules(design, groups, turns, rng)
    return trial_table(
        design,
        participant=named(np.repeat(np.arange(n), length), [f"p{k}" for k in range(n)]),
        kind=named(np.zeros(n * length, int), ["imported"]),
        group=np.repeat(groups, length),
        trial=np.tile(np.arange(length) + 1, n),
        phase_trial=phase_trials(shown.phase).ravel(),
        shown=shown._make(map(np.ravel, shown)),
        response=shown.ink.ravel(),
        rt_ms=rng.integers(400, 900, n * length),
    )


@pytest.mark.parametrize("name", DESIGNS)
def test_a_design_travels_with_its_csv_file(name, read):
    trials = played(DESIGNS[name])
    back = read(trials.sample(frac=1, random_state=1).to_csv(index=False))
    assert design_of(back) == design_of(trials) == DESIGNS[name]
    pd.testing.assert_frame_equal(back, trials)


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("stakes", []),
        ("probabilistic", ["payable"]),
        ("within", ["phase"]),
        ("cued", ["font", "frame"]),
        ("odd", ["phase", "position", "payable", "jitter_ms", "rewarded_task"]),
    ],
)
def test_the_design_supplies_the_rest_and_names_what_it_cannot(name, needed):
    design, trials = DESIGNS[name], played(DESIGNS[name])
    bare = trials[[*MINIMAL, *needed]]
    pd.testing.assert_frame_equal(lvoc.read_trials(bare, design), trials)
    for column in needed:
        with pytest.raises(lvoc.InputError, match=column):
            lvoc.read_trials(bare.drop(columns=column), design)


@pytest.mark.parametrize("name", ["stakes", "probabilistic", "within", "cued", "odd"])
def test_a_table_that_lost_its_design_never_passes_for_the_papers(name):
    with pytest.raises(lvoc.InputError):
        lvoc.read_trials(played(DESIGNS[name]).drop(columns="design"))


def test_the_design_outlasts_a_filter_and_a_merge_but_two_are_refused():
    trials = played(ODD)
    people = pd.DataFrame({"participant": ["p1"], "age": [30]})
    assert design_of(trials[trials["phase_trial"] > 1].merge(people)) == ODD
    with pytest.raises(lvoc.InputError, match="mix 2 designs"):
        design_of(pd.concat([trials, played(example_design("cued"))]))


def test_an_unpayable_trial_earns_nothing_but_is_still_consistent():
    trials = played(example_design("probabilistic"))
    right = trials[trials["rewarded_task"] == "cn"]
    assert (right["goal_consistent"] == 1).all() and right["payable"].mean() == 0.8
    assert (right["points"] == right["stake"] * right["payable"]).all()
    assert (schedule_of(trials, design_of(trials)).payable == trials["payable"]).all()


def test_another_programs_columns_of_the_same_names_are_left_alone(text, read):
    header, *rows = text.splitlines()
    lines = [f"{header},design,frame,level,position", *(f"{row},within,12,hard,3" for row in rows)]
    pd.testing.assert_frame_equal(read("\n".join(lines)), read(text))


@pytest.mark.parametrize("name", ["probabilistic", "within", "cued"])
def test_a_table_is_not_scored_by_a_design_that_it_did_not_follow(name):
    with pytest.raises(lvoc.InputError, match="own design and the one given differ"):
        design_of(played(DESIGNS[name]), lvoc.Design())


def test_a_guessed_design_stays_marked_until_one_is_given(text, read):
    guessed = read(text)
    assert design_is_guessed(guessed) and design_is_guessed(lvoc.read_trials(guessed))
    assert not design_is_guessed(lvoc.read_trials(guessed, lvoc.Design()))
    assert not design_is_guessed(read(played(ODD).to_csv()))
