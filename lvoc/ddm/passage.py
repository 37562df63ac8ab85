"""Scalar kernels that draw first passages exactly, with no time step. They check no argument."""

import math

from numpy.random import Generator

from lvoc.compiled import kernel
from lvoc.ddm.density import chance_of_missing


@kernel(forceinline=True)
def draw_wald(drift: float, distance: float, rng: Generator) -> float:
    """The time to reach a single bound, for drift ≥ 0 (Michael, Schucany & Haas, 1976).

    The smaller root is written so that it stays exact as the drift goes to 0.
    """
    pull, normal = drift * distance, rng.standard_normal()
    half_chi = normal * normal / 2
    inverse = pull + half_chi + math.sqrt(half_chi * (2 * pull + half_chi))
    smaller = rng.random() * (inverse + pull) <= inverse
    return distance * distance * (1.0 if smaller else inverse) / (inverse if smaller else pull**2)


@kernel(forceinline=True)
def draw_passage(v: float, a: float, z: float, sv: float, rng: Generator) -> tuple[float, bool]:
    """(time, upper), in at most two tries on average.

    Draw the passage to the bound that the drift favours as if it stood alone, and accept it with
    the chance that the path missed the other bound. If it did not, the other bound won. The time
    to a given bound does not depend on the drift's sign, so that time is drawn in the same way.
    """
    drift = v + sv * rng.standard_normal() if sv > 0 else v
    if z == 0.5:
        return draw_unbiased(drift, a, rng)
    upper = favoured = drift >= 0
    while True:
        w = 1 - z if upper else z
        t = draw_wald(abs(drift), a * w, rng)
        # Negated, so that a NaN is returned rather than tried for ever.
        if not rng.random() >= chance_of_missing(t / (a * a), w):
            return t, upper
        upper = not favoured


@kernel(forceinline=True)
def _misses_mirror(t: float, threshold: float, chance: float) -> bool:
    """Whether `chance` is below `chance_of_missing` for an unbiased start, with one exp at most.

    By Jacobi's identity the images sum to Π (1 − qⁿ)³, with q = exp(−threshold²/t).
    """
    x = threshold * threshold / t
    # Most draws need no exp: the product is above 1 − 3q, and 1/q is above its Taylor series.
    if (1 - chance) * (1 + x + x * x * (1 / 2 + x * (1 / 6) + x * x * (1 / 24))) > 3:
        return True
    q = math.exp(-x)
    power, product = (q * q) ** 2, ((1 - q) * (1 - q * q) * (1 - q * q * q)) ** 3
    while not chance >= product:
        # The remaining factors multiply to at least 1 − 3·power/(1 − q).
        if not chance * (1 - q) >= product * (1 - q - 3 * power):
            return True
        product *= (1 - power) ** 3
        power *= q
    return False


@kernel(forceinline=True)
def draw_unbiased(drift: float, threshold: float, rng: Generator) -> tuple[float, bool]:
    """`draw_passage` from midway between the bounds, as every model of the task starts."""
    upper = favoured = drift >= 0
    while True:
        t = draw_wald(abs(drift), threshold / 2, rng)
        if _misses_mirror(t, threshold, rng.random()):
            return t, upper
        upper = not favoured
