from itertools import product

import pytest

import lvoc
from lvoc import Plan
from lvoc.task.inclusion import analysed, standings
from lvoc.task.outcomes import error_rates

PARTIAL = Plan(include_unfinished=True)


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=4, seed=0)


def cut(trials, **last):
    return trials[trials["trial"] <= trials["participant"].astype(str).map(last).fillna(520)]


def test_without_run_states_finishers_are_those_who_reach_the_end(trials):
    partial = cut(trials, s001=350, s002=100, s003=518)
    assert standings(partial)["status"].tolist() == ["unfinished"] * 2 + ["analysed"] * 2
    assert standings(partial, PARTIAL)["status"].tolist()[:2] == ["analysed", "no_transfer"]


def test_the_tables_own_plan_applies_unless_another_is_given(trials):
    export = cut(trials, s001=350).assign(plan=PARTIAL.as_cell())
    assert error_rates(export)["participant"].nunique() == 4
    assert error_rates(export, Plan())["participant"].nunique() == 3
    assert error_rates(export, Plan(), everybody=True)["participant"].nunique() == 4


@pytest.mark.parametrize("plan", [Plan(), PARTIAL])
def test_a_run_is_in_if_it_finished_or_may_be_partial_and_is_not_excluded(trials, plan):
    states, exclusions = (
        ("active", "finished", "screened_out"),
        (None, "rule", "manual", "restored"),
    )
    for state, exclusion in product(states, exclusions):
        export = trials.assign(run_state=state, exclusion=exclusion)
        far_enough = state == "finished" or (state == "active" and plan is PARTIAL)
        expected = far_enough and exclusion in (None, "restored")
        assert (len(analysed(export, plan)) > 0) == expected
