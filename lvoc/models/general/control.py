"""Which intensity of control is worth its cost, given the learned value of a unit of control."""

import math

from lvoc.models.general.belief import Floats
from lvoc.models.general.parameters import Settings, step

MOST_STEPS = 100_000


@step
def intrinsic_cost(control: float, previous: float, s: Settings) -> float:
    """Equation 15, exp(a·c + b); reconfiguration adds the same function of |c − previous|."""
    cost = math.exp(s.cost_slope * control + s.cost_offset)
    if s.reconfiguration:
        cost += math.exp(s.cost_slope * abs(control - previous) + s.cost_offset)
    return cost


@step
def summit(value: float, previous: float, s: Settings) -> float:
    """The c in [0, 1] that maximises value·c − cost, which is concave: where ascent converges."""
    a = s.cost_slope
    pull = value / (a * math.exp(s.cost_offset))
    growth = pull  # exp(a·c), where the marginal cost equals the value
    if s.reconfiguration:
        held = math.exp(a * previous)
        rising, falling = pull * held / (1 + held), (pull + math.sqrt(pull * pull + 4 * held)) / 2
        growth = max(rising, min(falling, held))
    return min(math.log(max(growth, 1.0)) / a, 1.0)


@step
def reaches_summit(s: Settings) -> bool:
    return s.step_limit == math.inf and s.tolerance == 0


@step
def ascend(value: float, previous: float, s: Settings) -> float:
    """Equation 13: c ← c + η·dLVOC/dc from the previous signal, until a limit stops it.

    No step passes the summit, so a steep cost cannot make the ascent oscillate.
    """
    best = summit(value, previous, s)
    if reaches_summit(s):
        return best
    control, direction = previous, math.copysign(1.0, best - previous)
    for _ in range(int(min(s.step_limit, MOST_STEPS))):
        marginal = math.exp(s.cost_slope * control + s.cost_offset)
        if s.reconfiguration:
            change = abs(control - previous)
            marginal += direction * math.exp(s.cost_slope * change + s.cost_offset)
        move = min(s.step_size * abs(value - s.cost_slope * marginal), abs(best - control))
        control += direction * move
        if move <= s.tolerance:
            break
    return min(max(control, 0.0), 1.0)


@step
def best_signal(value: float, previous: float, signals: Floats, s: Settings) -> int:
    """Equation 9 over discrete intensities: the index of the one that is worth most."""
    best, most = 0, -math.inf
    for index in range(len(signals)):
        worth = value * signals[index] - intrinsic_cost(signals[index], previous, s)
        if worth > most:
            best, most = index, worth
    return best
