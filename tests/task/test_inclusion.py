from itertools import product

import pytest

import lvoc
from lvoc import Plan
from lvoc.task.inclusion import analysed, is_included, standings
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
def test_the_rule_for_one_run_agrees_with_the_rule_for_a_table(trials, plan):
    states, exclusions = (
        ("active", "finished", "screened_out"),
        (None, "rule", "manual", "restored"),
    )
    for state, exclusion in product(states, exclusions):
        export = trials.assign(run_state=state, exclusion=exclusion)
        assert (len(analysed(export, plan)) > 0) == is_included(plan, state, exclusion)
