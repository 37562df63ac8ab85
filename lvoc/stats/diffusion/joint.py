"""Move the group together with its participants.

Each participant is carried to the same place in their new approximate posterior. That is about
1/√participants of an SD away, so acceptance does not fall as people are added.
"""

import math

from numpy.random import Generator

from lvoc.compiled import subroutine
from lvoc.stats.diffusion.chain import Chain, Scratch, accept_participants, copy, tuned
from lvoc.stats.diffusion.gaussians import propose, restore, standardise
from lvoc.stats.diffusion.guide import (
    Guide,
    approximate_means,
    approximate_participant,
    from_point,
)
from lvoc.stats.diffusion.likelihood import Floats, Model, log_likelihood, log_prior
from lvoc.stats.diffusion.priors import HALF_NORMAL, LOG_GAMMA, group_log_prior


@subroutine
def move_together(
    model: Model,
    guide: Guide,
    chain: Chain,
    scratch: Scratch,
    density: float,
    rng: Generator,
    tuning: float,
) -> None:
    """Propose new means, then twice new scales. `density` is the participants', standardised."""
    count, means = len(chain.group), len(scratch.means_shift)
    point, normal, proposal = scratch.proposed_point, scratch.group_normal, scratch.proposed_normal
    copy(scratch.point, point, count)
    log_det = approximate_means(model, guide, point, scratch)
    standardise(scratch.point, scratch.means_root, scratch.means_shift, means, normal)
    standardise(point[means:], guide.scales_root, guide.scales_shift, count - means, normal[means:])
    density += _group_density(model, chain.group) - log_det

    for move in (0, 1, 1):  # sv and the small spreads are the slowest to mix
        place = len(chain.people) + move
        first, size = (means, count - means) if move else (0, means)
        copy(normal, proposal, count)
        hastings = propose(normal[first:], size, chain.steps[place], rng, proposal[first:])
        if move:
            restore(proposal[means:], guide.scales_root, guide.scales_shift, size, point[means:])
            log_det = approximate_means(model, guide, point, scratch)
        restore(proposal, scratch.means_root, scratch.means_shift, means, point)
        for k in range(count):
            scratch.proposed_group[k] = from_point(point[k], model.prior[k, 0])
        proposed = _group_density(model, scratch.proposed_group) - log_det
        if proposed > -math.inf:
            proposed += _carry_participants(model, guide, scratch)

        accepted = math.log(rng.random()) < proposed - density + hastings
        if accepted:
            density = proposed
            copy(proposal, normal, count)
            copy(scratch.proposed_group, chain.group, count)
            accept_participants(chain, scratch)
        chain.steps[place] = tuned(chain.steps[place], accepted, tuning)


@subroutine
def _group_density(model: Model, group: Floats) -> float:
    """The log prior of the group as a point, with the Jacobian of that change."""
    total = 0.0
    for k in range(len(group)):
        family = model.prior[k, 0]
        total += group_log_prior(group[k], family, model.prior[k, 1], model.prior[k, 2])
        if family in (LOG_GAMMA, HALF_NORMAL) and group[k] > 0:
            total += math.log(group[k]) * (1.0 if family == LOG_GAMMA else 0.5)
    return total


@subroutine
def _carry_participants(model: Model, guide: Guide, scratch: Scratch) -> float:
    group, point, root, total = scratch.proposed_group, scratch.proposed_point, scratch.root, 0.0
    for person in range(len(model.own)):
        own, x = model.own[person], scratch.proposed_people[person]
        for slot in range(own, len(x)):
            parent = model.parent[person, slot]
            x[slot] = group[parent] ** 2 if parent >= 0 else 0.0
        total -= approximate_participant(model, guide, person, point, root, scratch.shift)
        restore(scratch.normal[person], root, scratch.shift, own, x)
        scratch.proposed_likelihood[person] = log_likelihood(model, person, x)
        total += scratch.proposed_likelihood[person] + log_prior(model, person, x, group)
    return total
