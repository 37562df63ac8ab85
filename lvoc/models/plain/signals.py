"""What a model's `choose` returns, as one draw for a simulation or as options for a likelihood."""

import math
from typing import Any

from numpy.random import Generator

from lvoc.compiled import inlined
from lvoc.models import control
from lvoc.models.control import DrawnValue, Signals
from lvoc.models.fast.student import student_cdf, student_falloff, student_peak
from lvoc.models.plain.compiler import by_kind, compilable

MOST_SIGNALS = 256
_EXPECTED = "a number, either(...), among(...) or worth_its_effort(...)"

best_control, partial_range = compilable(control.best_control), compilable(control.partial_range)


@inlined
def _check_signals(signals: Signals) -> None:
    summed = 0.0
    for chance in signals.chances:
        summed += chance if chance > -1e-9 else math.nan
    if not abs(summed - 1) < 1e-6:
        raise ValueError("choose must give chances from 0 to 1 that add up to 1")
    if not len(signals.levels) == len(signals.chances) <= MOST_SIGNALS:
        raise ValueError("choose must give one chance for each signal, and at most 256 signals")


@inlined
def _check_value(value: DrawnValue) -> None:
    if not (math.isfinite(value.mean) and value.scale > 0 and value.freedom >= 2):
        raise ValueError("choose must give a finite value, a scale above 0 and a freedom from 2")


def _draw_number(number: float, rng: Generator) -> float:
    return number * 1.0


def _draw_among(signals: Signals, rng: Generator) -> float:
    _check_signals(signals)
    at, left = 0, rng.random()
    for i in range(len(signals.chances) - 1):
        left -= signals.chances[i]
        at += left >= 0
    return float(signals.levels[at] * 1.0)


def _draw_by_value(value: DrawnValue, rng: Generator) -> Any:
    _check_value(value)
    return best_control(value.mean + value.scale * rng.standard_t(value.freedom), value.previous)


def _one_option(number: float, uniform: float) -> Signals:
    return Signals((number * 1.0,), (1.0,))


def _every_option(signals: Signals, uniform: float) -> Signals:
    _check_signals(signals)
    return signals


def _three_options(value: DrawnValue, uniform: float) -> Signals:
    """No control and full control with their exact chances, and one weighted draw from between."""
    _check_value(value)
    mean, scale, freedom, previous = value
    low, high = partial_range(previous)
    none = student_cdf((low - mean) / scale, freedom)
    full = student_cdf((mean - high) / scale, freedom)
    between = low + (high - low) * uniform
    density = student_falloff((between - mean) / scale, freedom) * student_peak(freedom) / scale
    levels = 0.0, 1.0, best_control(between, previous)
    return Signals(levels, (none, full, density * (high - low)))


draw_signal = by_kind(
    "choose", _EXPECTED, {float: _draw_number, Signals: _draw_among, DrawnValue: _draw_by_value}
)
options_of = by_kind(
    "choose",
    _EXPECTED,
    {float: _one_option, Signals: _every_option, DrawnValue: _three_options},
    _nrt=True,  # it hands arrays back
)
