"""HDDM's informative priors. Gamma distributions are given by their mean and SD."""

import math
from typing import NamedTuple

from lvoc.compiled import subroutine

# LOG_GAMMA is a gamma distribution whose values the sampler holds as logarithms.
NORMAL, GAMMA, LOG_GAMMA, HALF_NORMAL = range(4)


class Prior(NamedTuple):
    family: int
    mean: float
    sd: float


# Participants follow their group's family. z is on the logit scale, and sv has no participants.
# The sampler counts on this order, with t last among a participant's own parameters.
GROUP = {
    "v": Prior(NORMAL, 2.0, 3.0),
    "z": Prior(NORMAL, 0.0, 0.5),
    "a": Prior(LOG_GAMMA, 1.5, 0.75),
    "t": Prior(GAMMA, 0.4, 0.2),
    "sv": Prior(HALF_NORMAL, 0.0, 2.0),
}
SPREAD = {
    name: Prior(HALF_NORMAL, 0.0, sd)
    for name, sd in {"v": 2.0, "z": 0.05, "a": 2.0, "t": 1.0}.items()
}


@subroutine
def group_log_prior(value: float, family: float, mean: float, sd: float) -> float:
    """Up to a constant."""
    if family != NORMAL and value <= 0:
        return -math.inf
    if family in (GAMMA, LOG_GAMMA):
        return ((mean / sd) ** 2 - 1) * math.log(value) - value * mean / sd**2
    return -0.5 * ((value - mean) / sd) ** 2


@subroutine
def participant_log_prior(value: float, family: float, mean: float, sd: float) -> float:
    """The log density of a participant's value, as the sampler holds it."""
    if family == NORMAL:
        return -0.5 * ((value - mean) / sd) ** 2 - math.log(sd)
    if family == GAMMA and value <= 0:
        return -math.inf
    logarithm = math.log(value) if family == GAMMA else value
    shape, offset = (mean / sd) ** 2, logarithm - math.log(mean)
    if shape > 100:  # Stirling's series: the exact terms cancel when people hardly differ
        constant = 0.5 * math.log(shape / (2 * math.pi)) - 1 / (12 * shape)
    else:
        constant = shape * (math.log(shape) - 1) - math.lgamma(shape)
    return (
        constant + shape * (offset - math.expm1(offset)) - (logarithm if family == GAMMA else 0.0)
    )


def density_of_no_difference(prior: Prior) -> float:
    """∫ p(x)² dx: the density at zero of the difference between two draws from the prior."""
    if prior.family in (GAMMA, LOG_GAMMA):
        shape, rate = (prior.mean / prior.sd) ** 2, prior.mean / prior.sd**2
        ratio = math.exp(math.lgamma(2 * shape - 1) - 2 * math.lgamma(shape))
        return rate * ratio / math.pow(2, 2 * shape - 1)
    return (1.0 if prior.family == HALF_NORMAL else 0.5) / (prior.sd * math.sqrt(math.pi))
