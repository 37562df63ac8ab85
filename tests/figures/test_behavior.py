import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pandas as pd
import pytest

import lvoc
from lvoc.figures.behavior import both_course_figure, error_rate_figure, reward_rate_figure
from lvoc.figures.features import feature_history_figure, typical_participant
from lvoc.figures.panels import type_looks
from lvoc.figures.style import rendered, save_figure
from lvoc.task.outcomes import error_rates, reward_rates

FIGURES = [reward_rate_figure, feature_history_figure, error_rate_figure, both_course_figure]


@pytest.fixture(scope="module")
def trials():
    return lvoc.simulate(n=9, seed=0)


def words(figure):
    return [text.get_text() for text in figure.texts]


def means(axes, which=0):
    return list(axes.containers[which].lines[0].get_ydata())


@pytest.mark.parametrize("draw", FIGURES)
def test_only_simulated_data_is_marked(trials, draw):
    assert "Simulated data" in words(draw(trials.assign(kind="agent")))
    assert "Simulated data" not in words(draw(trials.assign(kind="live")))


@pytest.mark.parametrize("draw", FIGURES)
def test_a_study_without_transfer_trials_says_so(trials, draw):
    assert "No transfer trials yet" in words(draw(trials.query("trial < 100")))


def test_figure_2_shows_each_groups_mean(trials):
    expected = reward_rates(trials).groupby("group")["reward_rate"].mean()
    assert means(reward_rate_figure(trials).axes[0]) == pytest.approx(expected.tolist())


def test_figure_4_shows_the_included_beside_the_model(trials):
    model = lvoc.simulate(n=9, seed=1)
    marked = trials.assign(exclusion=trials["participant"].astype(str).map({"s001": "rule"}))
    axes = error_rate_figure(marked, model).axes[0]
    for which, table in enumerate([trials.query("participant != 's001'"), model]):
        both = error_rates(table).query("trial_type == 'both'")
        assert means(axes, which) == pytest.approx(list(both.groupby("group")["error_rate"].mean()))


def test_figure_5_averages_three_trials(trials):
    one = trials.query("participant == 's001'")
    errors = 1 - one.query("trial_type == 'both'")["goal_consistent"].astype(float)
    line = both_course_figure(one).axes[0].lines[0].get_ydata()
    assert line == pytest.approx(errors.rolling(3, center=True, min_periods=1).mean().to_numpy())


def test_figure_3_follows_the_median_participant_and_their_own_colours(trials):
    both = error_rates(trials).query("trial_type == 'both' and group == 50")
    assert typical_participant(trials) == both.sort_values("error_rate")["participant"].iloc[1]
    assert feature_history_figure(trials).axes[-1].get_title().endswith("RED, blue ink")
    turned = lvoc.simulate(n=6, seed=0, design=lvoc.Design(counterbalance=True))
    assert feature_history_figure(turned, "s006").axes[-1].get_title().endswith("BLUE, yellow ink")


def test_many_trial_types_wrap_into_rows_and_each_looks_different():
    types = ["both", *(f"own_{k}" for k in range(11))]
    rates = pd.DataFrame({"group": 0, "trial_type": types, "error_rate": 0.5})
    figure = error_rate_figure(rates)
    assert {axes.get_subplotspec().get_geometry()[:2] for axes in figure.axes} == {(3, 4)}
    looks = list(type_looks(types).values())
    assert len(set(looks)) == 12
    assert len({color for color, _ in looks[:6]}) == 6


def test_a_crowd_is_drawn_without_a_mark_for_each_person():
    axes = error_rate_figure(lvoc.simulate("wsls", 300, seed=0)).axes[0]
    assert max(len(line.get_ydata()) for line in axes.lines) == len(axes.collections) - 1 == 3


def test_threads_draw_the_same_bytes_and_leave_matplotlibs_settings_alone(trials):
    before = dict(matplotlib.rcParams.copy())
    with ThreadPoolExecutor(3) as pool:
        drawings = set(pool.map(lambda _: rendered(reward_rate_figure(trials)), range(3)))
    assert len(drawings) == 1
    assert matplotlib.rcParams["font.size"] == before["font.size"] != 8


def test_web_workers_can_draw_and_flag_without_numba_or_pyplot():
    code = (
        "import sys, lvoc.figures.features, lvoc.figures.drifts, lvoc.task.quality;"
        "sys.exit(bool({'numba', 'matplotlib.pyplot'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_participants_may_be_numbered_from_zero(trials):
    numbered = trials.assign(participant=trials["participant"].cat.codes)
    assert feature_history_figure(numbered).axes
    assert feature_history_figure(numbered, 0).get_suptitle().startswith("Participant 0,")


def test_a_notebook_finds_and_shows_a_figure():
    script = (
        "import lvoc; figure = lvoc.figures.style.new_figure(); "
        "assert '<svg' in figure._repr_svg_() and not hasattr(lvoc.figures, 'nothing')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_figures_file_needs_a_format(trials, tmp_path):
    with pytest.raises(lvoc.InputError, match="suffix"):
        save_figure(reward_rate_figure(trials), tmp_path / "figure")
