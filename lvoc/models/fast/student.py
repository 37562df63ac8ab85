"""Student's t distribution, for numbers or lanes."""

import math

from lvoc.compiled import inlined
from lvoc.models.fast.lanes import Lanes, if_less


@inlined
def student_cdf(t: Lanes, freedom: float) -> Lanes:
    """P(T ≤ t), with its relative precision kept in the lower tail.

    Hill's (1970) transformation turns |t| into a normal deviate z. The normal tail is then
    exp(−z²/2) times a polynomial in 1/(1 + z/4), fitted to 4 digits up to z = 13.
    """
    a = freedom - 0.5
    b = 48 * a * a
    y = a * math.log(1 + min(t * t * (1 / freedom), 1e9))
    series = y + 3
    if freedom < 100:  # beyond which this term changes nothing
        series += (((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + (100 + b))
    z = (series * (1 / b) + 1) * math.sqrt(y)
    s = 1 / (1 + 0.25 * z)
    higher = (0.1636556 - 0.0688019 * s) + s * s * (0.2072809 + s * 0.0126323)
    tail = s * (0.1010450 + s * 0.0842245 + s * s * higher) * math.exp(-0.5 * z * z)
    return if_less(t, 0.0, tail, 1 - tail)


@inlined
def student_from_uniforms(first: Lanes, second: Lanes, freedom: float) -> Lanes:
    """A draw from two uniform draws, by Bailey's (1994) polar method."""
    x = math.log(max(first, 1e-20)) * (-2 / freedom)
    near_0 = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24))))  # where exp(x) − 1 loses its digits
    angle = (second - 0.5) * math.pi
    q = angle * angle
    sine = 1 + q * (-1 / 6 + q * (1 / 120 + q * (-1 / 5040 + q * (1 / 362880 - q / 39916800))))
    return angle * sine * math.sqrt(freedom * abs(if_less(x, 0.1, near_0, math.exp(x) - 1)))


@inlined
def student_peak(freedom: float) -> float:
    """The density at 0."""
    if freedom > 20:
        x = 1 / freedom
        return (1 - x * (1 / 4 - x * (1 / 32 + x * (5 / 128)))) / math.sqrt(2 * math.pi)
    ratio = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2))
    return ratio / math.sqrt(math.pi * freedom)


@inlined
def student_falloff(t: Lanes, freedom: float) -> Lanes:
    """The density at t, over the density at 0."""
    return math.exp(-(freedom + 1) / 2 * math.log(1 + t * t * (1 / freedom)))
