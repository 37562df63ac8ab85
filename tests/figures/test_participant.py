import numpy as np
import pandas as pd
import pytest

import lvoc
from lvoc.figures.participant import (
    WINDOW,
    latent_figure,
    learning_figure,
    rt_figure,
    type_error_figure,
)
from lvoc.figures.participant_values import value_figure
from lvoc.figures.style import INK
from lvoc.fitting.prediction import learned_values, replay

LVOC = lvoc.models.resolve("lvoc")
FIT = {"model": "lvoc"} | {each.name: each.default for each in LVOC.parameters if each.fitted}


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=1, seed=3)


@pytest.fixture(scope="module")
def replays(trials):
    return replay(trials, FIT, n=30, seed=1)


def test_learning_curves_are_moving_shares_within_a_phase_and_task(trials, replays):
    def curve(rows):
        consistent = rows["goal_consistent"].astype(float)
        return consistent.rolling(WINDOW, center=True, min_periods=1).mean().to_numpy()

    word_pays = learning_figure(trials.sample(frac=1, random_state=0), replays).axes[1]
    curves = [line for line in word_pays.lines if line.get_linestyle() == "-"]
    model, own = curves[-2:]
    which = "phase == 'transfer' and rewarded_task == 'wr'"
    assert own.get_color() == INK
    assert own.get_xdata().tolist() == trials.query(which)["trial"].tolist()
    assert own.get_ydata() == pytest.approx(curve(trials.query(which)))
    each = [curve(rows) for _, rows in replays.query(which).groupby("participant")]
    assert model.get_ydata() == pytest.approx(np.mean(each, axis=0))


def test_error_rates_stand_over_their_own_labels(trials, replays):
    (axes,) = type_error_figure(trials, replays).axes
    labels = [label.get_text().split("\n")[0] for label in axes.get_xticklabels()]
    shown = dict(zip(labels, axes.lines[0].get_ydata(), strict=True))
    consistent = trials.groupby("trial_type")["goal_consistent"].mean()
    assert shown["BOTH"] == pytest.approx(1 - consistent["both"])
    assert shown["WR CONTROL"] == pytest.approx(1 - consistent["wr_control"])


def test_rt_distributions_leave_out_reshown_trials(trials):
    marked = trials.assign(reshown=(trials["trial"] <= 100).astype(int))
    named = rt_figure(marked).axes[0].patches[0].get_data().values
    assert named.sum() == pytest.approx((trials["choice"][100:] == "cn").mean())


def test_values_have_words_down_and_inks_across(trials):
    values = learned_values(trials, FIT, seed=1)
    axes = value_figure(trials, {"At the end": values}).axes[0]
    inks = [label.get_text() for label in axes.get_xticklabels()]
    grid = pd.DataFrame(axes.images[0].get_array(), inks, inks)
    expected = values.query("word == 'green' and ink == 'red'")["value"].item()
    assert grid.loc["green", "red"] == expected
    outlined = {(inks[round(p.get_y() + 0.5)], inks[round(p.get_x() + 0.5)]) for p in axes.patches}
    assert outlined == {("red", "blue"), ("yellow", "blue"), ("yellow", "red")}


def test_a_cued_designs_values_are_laid_out_by_its_cues():
    trials = lvoc.simulate(n=1, seed=3, design=lvoc.example_design("cued"))
    values = learned_values(trials, FIT, seed=1)
    axes = value_figure(trials, {"At the end": values}).axes[0]
    across, down = (name.lower() for name in (axes.get_xlabel(), axes.get_ylabel()))
    expected = values.pivot(index=down, columns=across, values="value")
    np.testing.assert_array_equal(axes.images[0].get_array(), expected)
    assert [label.get_text() for label in axes.get_yticklabels()] == list(expected.index)
    both = trials.query("trial_type == 'both'")[[across, down]].drop_duplicates()
    assert len(axes.patches) == len(both)


def test_each_trials_variable_is_drawn_once_with_both_trials_apart(trials):
    (axes,) = latent_figure(trials, ["control"]).axes
    dots = {line.get_label(): line.get_xydata() for line in axes.lines if line.get_marker() in "oD"}
    both = trials.query("trial_type == 'both'")
    np.testing.assert_allclose(dots["BOTH trials"], both[["trial", "control"]])
    assert sum(map(len, dots.values())) == len(trials)


@pytest.mark.parametrize("draw", [learning_figure, type_error_figure, rt_figure])
def test_someone_who_never_answered_is_drawn(trials, draw):
    silent = trials.assign(choice="timeout", rt_ms=np.nan, goal_consistent=pd.NA)
    figure = draw(silent.astype({"goal_consistent": "Int64"}))
    drawn = [line for axes in figure.axes for line in axes.lines if line.get_color() == INK]
    assert figure.texts
    assert not any(np.isfinite(line.get_ydata()).any() for line in drawn)
