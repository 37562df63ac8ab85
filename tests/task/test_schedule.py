from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc import InputError
from lvoc.task.design import PAPER, TRIAL_TYPES, Design
from lvoc.task.schedule import deal_keys, draw_schedules, stimuli
from lvoc.task.scoring import CHOICES, NONE, choice_of, points_for


def test_transfer_stimuli_are_the_papers():
    names, found = PAPER.color_names, {}
    for _, kind, word, ink, cn_pays, *_ in zip(*stimuli(PAPER), strict=True):
        if kind != NONE:
            key = (TRIAL_TYPES[kind], "cn" if cn_pays else "wr")
            found.setdefault(key, set()).add(f"{names[word]}/{names[ink]}")
    assert found == {
        ("both", "wr"): {"red/blue", "yellow/blue", "yellow/red"},
        ("neither", "wr"): {"green/yellow", "blue/yellow", "blue/green"},
        ("either_color", "cn"): {"green/blue", "green/red", "blue/red"},
        ("either_word", "cn"): {"red/yellow", "red/green", "yellow/green"},
        ("wr_control", "wr"): {"white/brown", "white/pink", "orange/brown", "orange/pink"},
        ("cn_control", "cn"): {"brown/white", "brown/orange", "pink/white", "pink/orange"},
    }


def test_transfer_counts_are_table_3():
    assert [list(PAPER.type_counts(group).values()) for group in PAPER.groups] == [
        [40, 20, 0, 0, 40, 100],
        [40, 20, 20, 20, 40, 60],
        [40, 20, 50, 50, 40, 0],
    ]


@given(st.integers(0, 50), st.integers(0, 7), st.integers(0, 2**32))
def test_every_schedule_is_balanced(group, turn, seed):
    design = Design(groups=[group], counterbalance=True)
    shown = draw_schedules(design, [group], [turn], np.random.default_rng(seed))
    assert shown.ink.shape == (1, 520)
    assert (shown.ink != shown.word).all()
    assert (np.diff(shown.phase) >= 0).all()
    for phase in (1, 2, 3):
        assert shown.cn_pays[shown.phase == phase].mean() == 0.5
    for kind in np.unique(shown.trial_type):
        chosen = shown.trial_type == kind
        counts = Counter(zip(shown.word[chosen], shown.ink[chosen], strict=True)).values()
        assert max(counts) - min(counts) <= 1


def test_counterbalancing_gives_each_colour_each_role():
    design = Design(counterbalance=True)
    assert {design.rotated(turn).roles.both for turn in range(8)} == set(design.color_names)
    assert PAPER.rotated(3) == PAPER


@given(st.integers(0, 2**32))
def test_each_hand_gets_two_mapped_colours(seed):
    keys = deal_keys(PAPER, np.random.default_rng(seed))
    assert tuple(keys) == PAPER.keys
    assert set(keys.values()) == set(PAPER.color_names)
    assert len(set(list(keys.values())[:4]) & set(PAPER.roles.mapped)) == 2


def test_scoring():
    responses = np.array([2, 1, 5, NONE])
    assert [CHOICES[code] for code in choice_of(1, 2, responses)] == list(CHOICES)
    assert [CHOICES[choice_of(1, 2, int(one))] for one in responses] == list(CHOICES)
    assert points_for(1, 2, 1, 10, responses, 1).tolist() == [10, 0, 0, 0]
    assert points_for(1, 2, 0, 5, responses, 1).tolist() == [0, 5, 0, 0]
    assert not points_for(1, 2, 0, 5, responses, 0).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"transfer_trials": 30}, "groups: 50% of 30"),
        ({"groups": [60]}, "groups: at most 50%"),
        ({"phases": ["training"]}, "phases: the transfer phase must run"),
        ({"roles": {"both": "blue"}}, "roles: each colour needs one role, but red has 0"),
        ({"dedline_ms": 1}, "dedline_ms: there is no such name"),
    ],
)
def test_a_mistake_names_its_setting(settings, message):
    with pytest.raises(InputError, match=message):
        Design.parse(settings)
