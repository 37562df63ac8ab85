import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.models.control import best_control, effort, partial_range

signals = st.sampled_from([0.0, 1.0]) | st.floats(0.001, 0.999)


def test_effort_is_the_papers_two_costs():
    assert effort(0.0, 0.0) == pytest.approx(2 / np.e)
    assert effort(0.25, 1.0) == pytest.approx(np.exp(-1 + 0.25 / 4) + np.exp(-1 + 0.75 / 4))


@given(st.floats(-0.1, 0.3) | st.floats(-1e4, 1e4), signals)
def test_no_signal_on_a_grid_beats_the_best_control(value, previous):
    best = best_control(value, previous)
    rivals = max(value * c - effort(c, previous) for c in np.linspace(0, 1, 201))
    assert 0 <= best <= 1
    assert value * best - effort(best, previous) >= rivals - 1e-9


@given(signals)
def test_control_is_partial_exactly_within_its_range(previous):
    low, high = partial_range(previous)
    assert best_control(low - 1e-6, previous) == 0
    assert best_control(high + 1e-6, previous) == 1
    assert 0 < best_control(low + 1e-6, previous) < best_control(high - 1e-6, previous) < 1
