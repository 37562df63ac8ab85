from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lvoc
from lvoc import Design, InputError
from lvoc.task.columns import MINIMAL
from lvoc.task.design import PAPER
from lvoc.task.examples import EXAMPLES, example_design
from lvoc.task.schedule import (
    check_drawable,
    deal_places,
    draw_schedules,
    kinds,
    packed,
    phase_trials,
    unpacked,
)
from tests.task.designs import ODD

ROW = {"type": "a", "pays": "cn", "trials": 8}


def one_block(*rows, block=(), **settings):
    return Design(blocks=[{"name": "b", "test": True, "stimuli": rows, **dict(block)}], **settings)


def drawn(design, n, seed=0):
    groups, turns = deal_places(design, np.arange(n))
    return groups, turns, draw_schedules(design, groups, turns, np.random.default_rng(seed))


def longest_run(values):
    return np.diff(np.flatnonzero(np.diff(values, prepend=-9, append=-9))).max()


def test_the_papers_blocks_written_out_are_the_papers_design():
    written = Design(blocks=PAPER.played_blocks)
    assert np.array_equal(drawn(written, 6)[2], drawn(PAPER, 6)[2])
    assert written.parts(0) == PAPER.parts(0)
    assert [part.trials for part in PAPER.parts(0)] == [160, 160, 100, 100]
    assert written.most_points == PAPER.most_points == 3600


@pytest.mark.parametrize("design", [*(each.design for each in EXAMPLES.values()), ODD])
def test_everyone_gets_what_their_rows_say(design):
    groups, turns, schedules = drawn(design, 40)
    color, cues = design.color_names, design.cues
    for person, (group, turn) in enumerate(zip(groups, turns, strict=True)):
        shown = schedules._make(column[person] for column in schedules)
        phases = [design.phase_names[code] for code in shown.phase]
        assert phases == [name for name, trials in design.parts(turn) for _ in range(trials)]
        assert (phase_trials(shown.phase) == 1).sum() == len(design.played_blocks)
        pairs = [(color[w], color[i]) for w, i in zip(shown.word, shown.ink, strict=True)]
        looks = [
            {cue.name: cue.levels[code] for cue, code in zip(cues, codes, strict=False)}
            for codes in zip(shown.cue1, shown.cue2, strict=True)
        ]
        for kind in kinds(design, group, turn):
            own = np.array(
                [
                    phase == kind.phase and pair in kind.pairs and look in kind.looks
                    for phase, pair, look in zip(phases, pairs, looks, strict=True)
                ]
            )
            own &= (shown.cn_pays == (kind.pays == "cn")) & (shown.stake == kind.stake)
            assert own.sum() == kind.trials
            assert abs(shown.payable[own].sum() - kind.chance * kind.trials) < 1
            assert set(shown.trial_type[own]) <= {
                design.trial_types.index(kind.type) if kind.type else -1
            }


def test_cued_has_every_ink_and_word_equally_often_in_every_type():
    shown = drawn(example_design("cued"), 9)[2]
    for person in range(9):
        types = shown.trial_type[person]
        for kind in np.unique(types):
            for part in (shown.word, shown.ink):
                assert np.ptp(np.bincount(part[person][types == kind], minlength=8)) == 0


@given(st.integers(1, 300), st.integers(0, 2**32))
def test_stimuli_words_inks_and_cues_are_each_as_even_as_they_can_be(trials, seed):
    design = one_block(ROW | {"trials": trials, "frame": ["none", "box", "oval", "diamond"]})
    shown = drawn(design, 1, seed)[2]
    word, ink, frame = (part[0].astype(int) for part in (shown.word, shown.ink, shown.cue1))
    pair = word * 7 + ink - (ink > word)
    for codes, size in ((word, 8), (ink, 8), (frame, 4), (pair, 56), (pair * 4 + frame, 224)):
        assert np.ptp(np.bincount(codes, minlength=size)) <= 1


def test_a_chance_that_does_not_divide_evenly_is_right_on_average():
    shown = drawn(one_block(ROW | {"trials": 3, "chance": 0.5}), 4000)[2]
    assert shown.payable.mean(axis=0) == pytest.approx([0.5] * 3, abs=0.03)


def test_every_order_meets_every_rotation_once():
    for orders in (ODD.orders, ODD.orders[:2] * 2, ODD.orders[:1] * 3):
        design = ODD.changed(orders=orders)
        met = {(turn % len(orders), design.rotated(turn)) for turn in range(design.turns)}
        assert len(met) == design.turns == 8 * 3 * len(orders)  # colours, and positions


@pytest.mark.parametrize("frames", [["box", "oval"], ["box", "oval", "underline"]])
def test_counterbalancing_gives_each_level_of_a_cue_each_role(frames):
    rows = [ROW | {"frame": frames[0], "trials": 4}, ROW | {"frame": frames[1:], "pays": "wr"}]
    rows.append(ROW | {"frame": frames, "font": "serif"})
    design = one_block(*rows, groups=[0], counterbalance=True)
    _, turns, shown = drawn(design, design.turns)
    (_, fonts), (_, levels) = design.cues
    roles = Counter()
    for person, turn in enumerate(turns):
        naming, _, lettered = design.rotated(turn).blocks[0].stimuli
        plain = shown.cue1[person] != fonts.index(lettered.font[0])
        [frame] = set(shown.cue2[person, plain & (shown.cn_pays[person] == 1)])
        assert naming.frame == (levels[frame],)
        roles.update([*naming.frame, *lettered.font])
    assert {roles[frame] for frame in frames} == {design.turns / len(frames)}
    assert roles["plain"] == roles["serif"] == design.turns / 2


@given(st.integers(0, 2**32))
def test_limits_on_repeats_hold_in_every_block(seed):
    limits = {"stimulus": 1, "ink": 2, "task": 3, "answer": 4}
    shown = drawn(Design(max_in_a_row=limits, mapping_trials=32, transfer_trials=40), 3, seed)[2]
    answer = np.where(shown.cn_pays, shown.ink, shown.word)
    for person in range(3):
        for block in (slice(32), slice(32, 64), slice(64, None)):
            values = shown.word * 8 + shown.ink, shown.ink, shown.cn_pays, answer
            for most, value in zip(limits.values(), values, strict=True):
                assert longest_run(value[person, block]) <= most


def test_a_limit_leaves_the_order_even_from_start_to_end():
    rows = [ROW | {"trials": 60}, ROW | {"pays": "wr", "trials": 30}]
    shown = drawn(one_block(*rows, max_in_a_row={"task": 4}), 600)[2]
    assert shown.cn_pays.reshape(600, 6, 15).mean(axis=(0, 2)) == pytest.approx(2 / 3, abs=0.02)


def test_a_limit_that_cannot_be_kept_is_refused_unless_nothing_varies():
    check_drawable(one_block(ROW, max_in_a_row={"task": 1}))
    with pytest.raises(InputError, match=r'block "b", max_in_a_row: .* task = 2'):
        check_drawable(one_block(ROW, ROW | {"pays": "wr", "trials": 1}, max_in_a_row={"task": 2}))


def test_tight_limits_on_long_blocks_need_few_rounds_and_lose_no_trial(monkeypatch):
    limits = {"stimulus": 1, "word": 2, "ink": 2, "task": 3, "answer": 2, "type": 3}
    design = Design(mapping_trials=1600, transfer_trials=2000, max_in_a_row=limits)
    monkeypatch.setattr("lvoc.task.schedule.SWAP_ROUNDS", 60)
    groups, _, shown = drawn(design, 3)
    for person, group in enumerate(groups):
        types = shown.trial_type[person, -2000:]
        assert longest_run(types) <= 3 and longest_run(shown.ink[person, -2000:]) <= 2
        counts = np.bincount(types, minlength=6)
        assert dict(zip(design.trial_types, counts, strict=True)) == design.type_counts(group)


def test_jitter_spans_its_range():
    jitter = drawn(Design(blank_jitter_ms=300), 30)[2].jitter_ms
    assert (jitter.min(), jitter.max(), round(jitter.mean(), -1)) == (0, 300, 150)


def test_a_stored_schedule_comes_back_and_the_papers_is_six_bytes_a_trial():
    shown = drawn(ODD, 1)[2].take(np.arange(20))
    assert np.array_equal(unpacked(packed(shown, ODD), ODD), shown)
    released = unpacked(bytes([3, 0, 2, 1, 0, 10]), PAPER)
    assert np.ravel(released).tolist() == [3, 0, 2, 1, 0, 10, -1, -1, 1, 0]


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([ROW | {"pays": "ink"}], {}, 'block "b", row 1, pays: choose from'),
        ([ROW, {"pays": "cn"}], {}, 'block "b", row 2, trials: this must be given'),
        ([ROW | {"colour": "red"}], {}, 'block "b", row 1, colour: there is no such name'),
        ([ROW | {"inks": "teal"}], {}, "row 1, inks: 'teal' is not one of the colours"),
        ([ROW | {"inks": ["red", "RED"]}], {}, "row 1: inks has red twice"),
        ([ROW | {"inks": "red", "words": "red"}], {}, "row 1, inks: .* its own ink"),
        ([ROW | {"stake": [1, 2]}], {}, r"row 1, stake: .* each group \(3\), not 2"),
        ([ROW | {"chance": 80}], {}, "row 1, chance: give at most 1"),
        ([ROW | {"trials": [8, 8, 9]}], {}, 'block "b", trials: .* 9 in group 50'),
        ([ROW | {"type": None}], {}, "row 1, type: every row of a test block"),
        ([ROW | {"type": "Both"}], {}, "row 1, type: give up to 30 lower-case"),
        ([ROW, ROW | {"inks": "red"}], {}, "rows 1 and 2 both have BLUE in red"),
        ([ROW | {"font": "italic", "frame": "box", "position": "left"}], {}, "3 cues"),
        ([ROW | {"position": ["center", "left", "right", "above", "below"]}], {}, "5 levels"),
        ([ROW], {"block": {"test": False}}, "no block has test = true"),
        ([ROW], {"block": {"name": "training"}}, "name: training has a meaning"),
        ([ROW], {"block": {"breaks": 8}}, "breaks: 8 trials cannot hold 8"),
        ([ROW], {"orders": [["b"], ["b", "b"]]}, "order 2 must name each block once"),
        ([ROW], {"transfer_trials": 100}, "transfer_trials resizes the paper's blocks"),
        ([ROW], {"groups": [2, 1]}, "groups: .* from the lowest"),
    ],
)
def test_a_mistake_names_its_block_and_setting(rows, settings, message):
    with pytest.raises(InputError, match=message):
        one_block(*rows, **settings)


def test_each_example_departs_from_the_paper_only_as_it_says():
    def rows(design, group, phase="transfer"):
        return [kind._replace(phase="") for kind in kinds(design, group) if kind.phase == phase]

    for stake in (5, 10, 20):
        assert rows(example_design("stakes"), stake) == [
            kind._replace(stake=stake if kind.type.startswith("either") else 10)
            for kind in rows(PAPER, 20)
        ]
    for group in PAPER.groups:
        paper = rows(PAPER, group)
        assert rows(example_design("probabilistic"), group) == [
            kind._replace(chance=0.8) for kind in paper
        ]
        assert rows(example_design("within"), 0, f"transfer_{group}") == [
            kind._replace(trials=kind.trials // 2) for kind in paper
        ]
        assert [
            (kind.type, kind.pays, kind.trials / 160)
            for kind in rows(example_design("cued"), group)
        ] == [(kind.type, kind.pays, kind.trials / 200) for kind in paper]


def test_cueds_types_combine_what_its_mapping_blocks_taught():
    rows = kinds(example_design("cued"), 20)
    taught = {
        look[cue]: kind.pays
        for cue in ("frame", "font")
        for kind in rows
        if kind.phase == f"mapping_{cue}"
        for look in kind.looks
    }
    assert {
        kind.type: (taught.get(look["frame"]), taught.get(look["font"]))
        for kind in rows
        if kind.type
        for look in kind.looks
    } == {
        "both": ("cn", "cn"),
        "neither": ("wr", "wr"),
        "either_color": ("cn", "wr"),
        "either_word": ("wr", "cn"),
        "wr_control": (None, None),
        "cn_control": (None, None),
    }


@pytest.mark.parametrize("part", ["inks", "position"])
def test_a_rotation_that_the_stimuli_do_not_show_is_never_guessed(part):
    halves = np.reshape(PAPER.color_names if part == "inks" else ["left", "right"], (2, -1))
    rows = [ROW | {part: halves[0].tolist()}, ROW | {part: halves[1].tolist(), "pays": "wr"}]
    design = one_block(*rows, counterbalance=True)
    trials = lvoc.simulate(n=8, seed=0, design=design)
    bare = trials.filter([*MINIMAL, "position"])
    with pytest.raises(InputError, match="more than one rewarded_task"):
        lvoc.read_trials(bare, design)
    told = lvoc.read_trials(bare.assign(rewarded_task=trials["rewarded_task"]), design)
    assert told["points"].equals(trials["points"])
