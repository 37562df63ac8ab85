"""A chain's state, and the arrays that its moves work in."""

import math
from typing import NamedTuple

import numpy as np

from lvoc.compiled import subroutine
from lvoc.stats.diffusion.likelihood import Floats, Model

ACCEPTANCE = 0.35


class Chain(NamedTuple):
    group: Floats  # the means, then the scales
    people: Floats  # by participant and slot
    likelihood: Floats  # each participant's log likelihood
    steps: Floats  # of each participant's move, then of the means' and the scales'


class Scratch(NamedTuple):
    normal: Floats  # `people`, standardised
    point: Floats
    group_normal: Floats
    proposed_people: Floats
    proposed_likelihood: Floats
    proposed_group: Floats
    proposed_point: Floats
    proposed_normal: Floats
    root: Floats
    shift: Floats
    square: Floats
    means_root: Floats
    means_shift: Floats


def scratch_for(model: Model) -> Scratch:
    (people, slots), count = model.parent.shape, len(model.prior)
    means = int((model.spread_of >= 0).sum())
    return Scratch(
        normal=np.zeros((people, slots)),
        point=np.zeros(count),
        group_normal=np.zeros(count),
        proposed_people=np.zeros((people, slots)),
        proposed_likelihood=np.zeros(people),
        proposed_group=np.zeros(count),
        proposed_point=np.zeros(count),
        proposed_normal=np.zeros(count),
        root=np.zeros((slots, slots)),
        shift=np.zeros(slots),
        square=np.zeros((slots, slots)),
        means_root=np.zeros((means, means)),
        means_shift=np.zeros(means),
    )


@subroutine
def tuned(step: float, accepted: bool, tuning: float) -> float:
    return min(1.0, step * math.exp(tuning * (accepted - ACCEPTANCE)))


@subroutine
def copy(source: Floats, target: Floats, count: int) -> None:
    """Slice assignment would add seconds of compiling."""
    for k in range(count):
        target[k] = source[k]


@subroutine
def accept_participants(chain: Chain, scratch: Scratch) -> None:
    copy(scratch.proposed_likelihood, chain.likelihood, len(chain.people))
    for person in range(len(chain.people)):
        copy(scratch.proposed_people[person], chain.people[person], chain.people.shape[1])
