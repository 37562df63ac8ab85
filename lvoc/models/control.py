"""What control costs, and the ways in which a model can choose a control signal."""

import math
from typing import Any, NamedTuple

from lvoc.models.parameter import Parameter

Number = Any  # one number, or the lanes of a fast back end

COSTS = (
    Parameter(
        "effort_cost",
        "The person's own price of full control, in points.",
        *(0, -100, 100),
        prior=(-12, 12, 0, 0.4),
        fitted=False,
        recovery=(-2, 4),
        spread=1,
        needs=("cn", "wr"),
    ),
    Parameter(
        "time_cost",
        "The price of a second, in points.",
        *(0.44, 0, 100),
        prior=(0, 10, 0.44, 1.2),
        fitted=False,
        recovery=(0.1, 3),
        needs=("cn", "wr"),
    ),
)

SLOPE, OFFSET = 0.25, -1.0  # of both the implementation cost and the reconfiguration cost
_MARGIN_AT_0 = SLOPE * math.exp(OFFSET)
_GROWTH_AT_1 = math.exp(SLOPE)


class Signals(NamedTuple):
    levels: Any
    chances: Any


class DrawnValue(NamedTuple):
    mean: float
    scale: float
    freedom: float
    previous: float


def either(chance: float) -> Signals:
    """Full control with this chance, and otherwise none."""
    return Signals((0.0, 1.0), (1.0 - chance, float(chance)))


def among(levels: Any, chances: Any) -> Signals:
    """One of several signals. Both arguments are arrays, and the chances add up to 1."""
    return Signals(levels, chances)


def worth_its_effort(value: float, scale: float, freedom: float, previous: float) -> DrawnValue:
    """Draw the value of control from a Student t, and take the `best_control` for that draw."""
    return DrawnValue(float(value), float(scale), float(freedom), float(previous))


def effort(control: Number, previous: Number) -> Number:
    """The cost of implementing a control signal, plus the cost of changing to it."""
    return math.exp(SLOPE * control + OFFSET) + math.exp(SLOPE * abs(control - previous) + OFFSET)


def best_control(value: Number, previous: Number) -> Number:
    """The c in [0, 1] that maximises value·c − effort(c, previous).

    With g = exp(SLOPE·c), and p the same of `previous`, marginal effort is proportional to
    g + g/p above `previous` and to g − p/g below it. Between the two, c stays where it was.
    """
    margin, held = value * (1 / _MARGIN_AT_0), math.exp(SLOPE * previous)
    rising = margin * held / (1 + held)
    falling = (margin + math.sqrt(margin * margin + 4 * held)) * 0.5
    growth = max(max(rising, min(falling, held)), 0.5)  # any floor below 1 gives c = 0
    # As a change from `previous`, so that staying there is exact.
    return min(max(previous + math.log(growth / held) * (1 / SLOPE), 0.0), 1.0)


def partial_range(previous: Number) -> tuple[Number, Number]:
    """Two values: the best control is 0 up to the first, and 1 from the second."""
    held = math.exp(SLOPE * previous)
    # A step rather than a branch: from an end of [0, 1], leaving it costs and staying does not.
    at_0, at_1 = max(1 - previous * 1e9, 0.0), max(1 - (1 - previous) * 1e9, 0.0)
    low = 1 - held + 2 * at_0
    high = _GROWTH_AT_1 + _GROWTH_AT_1 / held - 2 * at_1
    return low * _MARGIN_AT_0, high * _MARGIN_AT_0
