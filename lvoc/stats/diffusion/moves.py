"""One chain's Metropolis-within-Gibbs sweeps, each linear in the number of trials.

A sweep moves the group given its participants, each participant given the group, and then the
group together with its participants. The first mixes well where people differ more than their
data can blur; the last where they do not, and for sv.
"""

import math

from numpy.random import Generator

from lvoc.compiled import kernel, subroutine
from lvoc.stats.diffusion.chain import Chain, Scratch, accept_participants, copy, tuned
from lvoc.stats.diffusion.gaussians import propose, restore, standardise
from lvoc.stats.diffusion.guide import Guide, approximate_participant, to_point
from lvoc.stats.diffusion.joint import move_together
from lvoc.stats.diffusion.likelihood import Floats, Model, log_likelihood, log_prior
from lvoc.stats.diffusion.priors import GAMMA, HALF_NORMAL, group_log_prior, participant_log_prior

JUMP_CHANCE = 0.15
MAX_REPEATS = 6
PILED_SHAPE = 2.0
WELL_GUIDED = 0.8  # a step this long shows that the guide is good enough


@kernel(_nrt=False)
def advance(
    model: Model,
    guide: Guide,
    chain: Chain,
    scratch: Scratch,
    rng: Generator,
    tuning: float,
    draws: Floats,
) -> None:
    """A sweep for each row of `draws`, which gets the group. `tuning` is how fast steps adapt."""
    for sweep in range(len(draws)):
        for parameter in range(len(chain.group)):
            if model.child_start[parameter] < model.child_start[parameter + 1]:
                _move_given_participants(model, chain, parameter, rng)
            elif chain.steps[-1] < WELL_GUIDED:
                _move_sv(model, chain, scratch, parameter, rng)
            scratch.point[parameter] = to_point(chain.group[parameter], model.prior[parameter, 0])
        density = 0.0
        for person in range(len(chain.people)):
            _move_near_zero(model, chain, person, rng)
            density += _move_participant(model, guide, chain, scratch, person, rng, tuning)
        move_together(model, guide, chain, scratch, density, rng, tuning)
        for parameter in range(len(chain.group)):
            draws[sweep, parameter] = chain.group[parameter]


@subroutine
def _move_given_participants(model: Model, chain: Chain, parameter: int, rng: Generator) -> None:
    """A few random-walk steps of a mean, or of a spread's logarithm. They touch no trial."""
    group, prior = chain.group, model.prior[parameter]
    first, last = model.child_start[parameter], model.child_start[parameter + 1]
    value, density = group[parameter], -math.inf
    for attempt in range(5):
        step = 2.4 * rng.standard_normal() / math.sqrt(last - first) if attempt else 0.0
        if prior[0] == HALF_NORMAL:
            group[parameter] = value * math.exp(0.7 * step)
            proposed = math.log(group[parameter])
        else:
            group[parameter] = value + step * group[model.spread_of[parameter]]
            proposed = 0.0
        proposed += group_log_prior(group[parameter], prior[0], prior[1], prior[2])
        for child in range(first, last):
            person, slot = model.children[child, 0], model.children[child, 1]
            mean = model.parent[person, slot]
            proposed += participant_log_prior(
                chain.people[person, slot],
                model.prior[mean, 0],
                group[mean],
                group[model.spread_of[mean]],
            )
        if math.log(rng.random()) < proposed - density:
            value, density = group[parameter], proposed
    group[parameter] = value


@subroutine
def _move_sv(model: Model, chain: Chain, scratch: Scratch, parameter: int, rng: Generator) -> None:
    """A step of sv alone, for where the guide misjudges how participants should follow it."""
    value, prior = chain.group[parameter], model.prior[parameter]
    reach = 60 / math.sqrt(len(model.rt) + 400) * math.exp(-2 * rng.random())
    proposed = abs(value + reach * rng.standard_normal())
    ratio = group_log_prior(proposed, prior[0], prior[1], prior[2])
    ratio -= group_log_prior(value, prior[0], prior[1], prior[2])
    for person in range(len(chain.people)):
        x = scratch.proposed_people[person]
        for slot in range(len(x)):
            changes = model.parent[person, slot] == parameter
            x[slot] = proposed**2 if changes else chain.people[person, slot]
        scratch.proposed_likelihood[person] = log_likelihood(model, person, x)
        ratio += scratch.proposed_likelihood[person] - chain.likelihood[person]
    if math.log(rng.random()) < ratio:
        chain.group[parameter] = proposed
        accept_participants(chain, scratch)


@subroutine
def _move_near_zero(model: Model, chain: Chain, person: int, rng: Generator) -> None:
    """A wide gamma piles t up at zero, where only steps in its logarithm can follow."""
    x, group = chain.people[person], chain.group
    for slot in range(model.own[person]):
        mean = model.parent[person, slot]
        shape = (group[mean] / group[model.spread_of[mean]]) ** 2
        if model.prior[mean, 0] == GAMMA and shape < PILED_SHAPE:
            value, density = x[slot], chain.likelihood[person] + log_prior(model, person, x, group)
            step = 2 * rng.standard_normal() / shape
            x[slot] *= math.exp(step)
            likelihood = log_likelihood(model, person, x)
            if (
                math.log(rng.random())
                < likelihood + log_prior(model, person, x, group) + step - density
            ):
                chain.likelihood[person] = likelihood
            else:
                x[slot] = value


@subroutine
def _move_participant(
    model: Model,
    guide: Guide,
    chain: Chain,
    scratch: Scratch,
    person: int,
    rng: Generator,
    tuning: float,
) -> float:
    """Move all of a participant's parameters; return their log density, standardised."""
    own, x, normal = model.own[person], chain.people[person], scratch.normal[person]
    proposed, proposed_normal = scratch.proposed_people[person], scratch.proposed_normal
    log_det = approximate_participant(
        model, guide, person, scratch.point, scratch.root, scratch.shift
    )
    standardise(x, scratch.root, scratch.shift, own, normal)
    copy(x, proposed, len(x))
    density = chain.likelihood[person] + log_prior(model, person, x, chain.group)
    # Whoever the guide fits badly gets more tries, so that they do not hold up the rest.
    for _ in range(min(MAX_REPEATS, int(0.5 + 1 / chain.steps[person] ** 2))):
        jump = rng.random() < JUMP_CHANCE
        if jump:
            # The last slot is t, which has a mode on each side of an RT that may be an outlier.
            copy(normal, proposed_normal, own)
            proposed_normal[own - 1] += rng.standard_normal() * math.exp(0.7 + 2 * rng.random())
            hastings = 0.0
        else:
            hastings = propose(normal, own, chain.steps[person], rng, proposed_normal)
        restore(proposed_normal, scratch.root, scratch.shift, own, proposed)
        likelihood = log_likelihood(model, person, proposed)
        proposed_density = likelihood + log_prior(model, person, proposed, chain.group)
        accepted = math.log(rng.random()) < proposed_density - density + hastings
        if accepted:
            copy(proposed, x, own)
            copy(proposed_normal, normal, own)
            chain.likelihood[person], density = likelihood, proposed_density
        if not jump:
            chain.steps[person] = tuned(chain.steps[person], accepted, tuning)
    return float(density - log_det)
