import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lvoc.models import control
from lvoc.models.general.control import ascend, best_signal
from lvoc.models.general.parameters import RULES, settings
from lvoc.paradigms import Controller, Krebs2010

values, intensities = st.floats(-20, 60), st.floats(0, 1)


def settings_with(**given):
    return settings(RULES["lvoc"], Controller(Krebs2010()).named(given))


@given(values, intensities, st.floats(0.2, 6), st.floats(-4, 1), st.booleans())
def test_the_ascent_ends_at_the_best_control(value, previous, a, b, reconfiguration):
    def worth(c):
        return value * c - np.exp(a * c + b) - reconfiguration * np.exp(a * abs(c - previous) + b)

    shape = {"cost_slope": a, "cost_offset": b, "reconfiguration": reconfiguration}
    best = ascend(value, previous, settings_with(**shape))
    assert worth(best) >= worth(np.linspace(0, 1, 2001)).max() - 1e-9
    climbed = ascend(value, previous, settings_with(**shape, step_size=0.5, step_limit=50_000))
    assert climbed == pytest.approx(best, abs=1e-4)
    levels = np.array([0, 0.3, 1])
    chosen = best_signal(value, previous, levels, settings_with(**shape))
    assert worth(levels[chosen]) == pytest.approx(worth(levels).max())


@given(st.floats(-0.2, 0.4), intensities)
def test_it_agrees_with_the_maltransfer_model(value, previous):
    same = settings_with(cost_slope=control.SLOPE, cost_offset=control.OFFSET, reconfiguration=1)
    assert ascend(value, previous, same) == pytest.approx(control.best_control(value, previous))


def test_each_step_follows_equation_13_and_a_limit_stops_it_short():
    shape, control = {"cost_slope": 2, "cost_offset": -1, "step_size": 0.02}, 0.1
    for steps in range(6):
        assert ascend(4.0, 0.1, settings_with(**shape, step_limit=steps)) == pytest.approx(control)
        control += 0.02 * (4 - 2 * np.exp(2 * control - 1))
    rough = ascend(4.0, 0.1, settings_with(**shape, tolerance=0.02))
    assert control < rough < ascend(4.0, 0.1, settings_with(**shape)) - 0.05
