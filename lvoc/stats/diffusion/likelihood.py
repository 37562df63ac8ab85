"""The model as arrays, and one participant's likelihood and prior.

A participant is a vector of slots: their own v, logit z, log a and t in each of their
conditions, and then the group's sv², on which the best drifts depend almost linearly. t stays
as it is, because in logarithms its trade-off with a bends, and accurate participants mix slowly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import inlined, kernel, subroutine
from lvoc.ddm.density import density, distribution, log_density
from lvoc.stats.diffusion.priors import participant_log_prior

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

OUTLIER_SECONDS = 5.0
OUTLIER_DENSITY = 0.5 / OUTLIER_SECONDS  # HDDM's: either response, at any time within that range
# The share of outliers that come later, or time out. Without it, one absent-minded trial would
# move a participant's parameters; with much more, true slow responses would be discounted.
LATE_OUTLIERS = 0.01


class Model(NamedTuple):
    rt: Floats  # by trial, or the deadline; a block is a run of trials that share every parameter
    upper: NDArray[np.bool_]
    outlier: float
    deadline: float  # infinite if there is none
    block_start: Integers
    block_slots: Integers  # by block: the slots of v, z, a, t and sv, or −1 if not fitted
    person_start: Integers  # each participant's first block
    own: Integers  # how many of a participant's slots are their own
    parent: Integers  # by participant and slot: the group-level mean or sv, or −1 if unused
    spread_of: Integers  # by group-level parameter: a mean's spread, otherwise −1
    prior: Floats  # by group-level parameter: family, mean and SD
    child_start: Integers  # by group-level parameter: its first row of `children`
    children: Integers  # participant and slot


@inlined
def _outlier_density(rt: float) -> float:
    if rt <= OUTLIER_SECONDS:
        return OUTLIER_DENSITY
    return OUTLIER_DENSITY * LATE_OUTLIERS * (OUTLIER_SECONDS / rt) ** 2


@subroutine
def _block_log_likelihood(model: Model, block: int, x: Floats) -> float:
    """Σ log((1 − p)·f(rt − t) + 0.1·p), with p the share of outliers.

    For a time-out, f is the chance that neither bound is reached in time.
    """
    slots = model.block_slots[block]
    v, a, t = x[slots[0]], math.exp(x[slots[2]]), x[slots[3]]
    z = 1 / (1 + math.exp(-x[slots[1]])) if slots[1] >= 0 else 0.5
    sv = math.sqrt(x[slots[4]]) if slots[4] >= 0 else 0.0
    total, product, timeouts = 0.0, 1.0, 0
    for trial in range(model.block_start[block], model.block_start[block + 1]):
        rt = model.rt[trial]
        if rt == model.deadline:
            timeouts += 1
            continue
        if model.outlier == 0:
            total += log_density(rt - t, model.upper[trial], v, a, z, sv)
            continue
        meant = density(rt - t, model.upper[trial], v, a, z, sv)
        product *= (1 - model.outlier) * meant + _outlier_density(rt) * model.outlier
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    if timeouts:
        in_time = 0.0
        for upper in (True, False):  # as constants, each would be compiled on its own
            in_time += distribution(model.deadline - t, upper, v, a, z, sv)
        late = (1 - model.outlier) * max(1 - in_time, 1e-16) + LATE_OUTLIERS * model.outlier
        total += timeouts * math.log(late)
    return total + math.log(product)


@kernel(_nrt=False)
def log_likelihood(model: Model, person: int, x: Floats) -> float:
    total = 0.0
    for block in range(model.person_start[person], model.person_start[person + 1]):
        total += _block_log_likelihood(model, block, x)
    return total


@subroutine
def log_prior(model: Model, person: int, x: Floats, group: Floats) -> float:
    total = 0.0
    for slot in range(model.own[person]):
        mean = model.parent[person, slot]
        spread = group[model.spread_of[mean]]
        total += participant_log_prior(x[slot], model.prior[mean, 0], group[mean], spread)
    return total


@kernel(_nrt=False)
def add_gradients(model: Model, people: Floats, gradients: Floats) -> None:
    """Each participant's log likelihood, differenced downward so that t stays below every RT."""
    for person in range(len(people)):
        x = people[person]
        for block in range(model.person_start[person], model.person_start[person + 1]):
            here = _block_log_likelihood(model, block, x)
            for place in range(4):
                slot = model.block_slots[block, place]
                if slot >= 0:
                    value = x[slot]
                    x[slot] = value - 1e-6
                    gradients[person, slot] += 1e6 * (here - _block_log_likelihood(model, block, x))
                    x[slot] = value
