"""Look for peaks that the search missed, and move the posterior to a better one."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from lvoc.fitting.posterior import SEARCH_ROUNDS, Likelihood, Posterior, refine, search, settling
from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.sampler import Sampler

_PROBES_PER_PARAMETER, _GUIDED_PARTICLES = 6, 64
_CLIMBING_ROUNDS, _UNGUIDED_ROUNDS = SEARCH_ROUNDS // 2, 4
_RECHECKED, _MOST_CHALLENGES, _SIMPLER_SEARCHES = 4, 2, 2
# In prior SDs. A wide search is drawn to broad peaks, such as that of taking keys for lapses,
# and a narrow one to peaks near the usual values. Either may be the best.
_FRESH_WIDTHS = (0.4, 1.0, 1.5)
_SAME_PLACE, _CONTRADICTED, _RETURNING, _ELSEWHERE = 2.0, 2.0, 5.0, 7.0  # in posterior SDs
_WITHIN_REACH = 6.0  # nats below a typical draw
_NEGLIGIBLE = 4.0  # nats of evidence
_COMPARISONS, _BETTER_GUIDE = 16, 0.5  # draws, and the nats that a guide must gain on them
_THIN, _AT_A_BOUND = 0.02, 3.0  # in prior SDs


def challenged(
    posterior: Posterior, others: Iterable[Posterior], effective: int, most_particles: int
) -> Posterior:
    """`effective` samples from this rough posterior's peak, or from a better one.

    `others` are the posteriors of other heads of the run.
    """
    *_, settled = settling(posterior)
    posterior, tried = refine(settled, settled.sampler.support, most_particles), []

    def challenge(start: Normal) -> bool:
        nonlocal posterior
        better = _better(posterior, start, most_particles)
        posterior = better or posterior
        tried.append(start.mean)
        return better is not None

    specification = posterior.likelihood.specification
    simpler = [{name: 0.0} for name in specification.additions] * _SIMPLER_SEARCHES
    if contradicted := _contradicted(posterior, others):
        simpler += specification.plateaus
    for start in _simpler_peaks(posterior.likelihood, simpler):
        if _margins(posterior, start.mean[None], most_particles)[0] > 0:
            challenge(start)
    for _ in range(contradicted * (_MOST_CHALLENGES if posterior.likelihood.exact else 1)):
        for start in _fresh_peaks(posterior.likelihood):
            if _distances(posterior.sampler.shape, start.mean[None])[0] > _ELSEWHERE:
                challenge(start)
        if not tried:  # all agree; but where there are two peaks there may be a third
            break
    for _ in range(_MOST_CHALLENGES):
        place = _promising_place(posterior, most_particles)
        if not (place and challenge(place)):
            break
    posterior = refine(_guided_afresh(posterior), effective, most_particles)
    return posterior._replace(outdone=_outdone(posterior, np.array(tried), most_particles))


def _guided_afresh(posterior: Posterior) -> Posterior:
    """A guide that has followed the search can still favour the histories of where it began."""
    sampler, likelihood, _ = posterior
    if len(likelihood.guides) != 1:
        return posterior
    fresh, _ = likelihood.unguided.guided(sampler.shape.mean)
    points = sampler.typical(_COMPARISONS, likelihood.rng)
    with np.errstate(invalid="ignore"):  # both may call a point impossible
        gains = fresh(points) - likelihood(points)
    if not gains.mean() > _BETTER_GUIDE + gains.std() / math.sqrt(_COMPARISONS):
        return posterior
    *_, settled = settling(Posterior(sampler.afresh(), fresh))
    return settled


def _contradicted(posterior: Posterior, others: Iterable[Posterior]) -> bool:
    """Whether one part of the run contradicts another.

    The person has then changed in a way that the model lacks, and following the early peak may
    have misled the search.
    """
    moved = max(_apart(posterior, other) for other in others)
    return moved > math.sqrt(len(posterior.sampler.shape.mean)) + _CONTRADICTED


def _fresh_peaks(likelihood: Likelihood) -> Iterator[Normal]:
    """Of searches that begin on the whole run."""
    size = len(likelihood.specification.priors)
    for width in _FRESH_WIDTHS[: None if likelihood.exact else 1]:
        start = Normal(np.zeros(size), width**2 * np.eye(size))
        # Without its guide a likelihood is too noisy for the last of the climb.
        rounds = _UNGUIDED_ROUNDS if likelihood.guides else _CLIMBING_ROUNDS
        yield _climbed(likelihood.unguided.using(1).start_at(start), rounds)


def _simpler_peaks(
    likelihood: Likelihood, holdings: Iterable[dict[str, float]]
) -> Iterator[Normal]:
    """Of the model with some parameters held where a mechanism is off.

    Under a wide prior such a peak can be too thin to be hit, or be hidden by the other parameters'
    needing quite other values there.
    """
    specification, run = likelihood.specification, likelihood.run
    for held in holdings:
        size, without = len(specification.priors), specification
        mean, covariance = np.zeros(size), _THIN**2 * np.eye(size)
        for at, (name, prior) in enumerate(specification.priors.items()):
            if name in held:
                mean[at] = np.clip(prior.score_of(held[name]), -_AT_A_BOUND, _AT_A_BOUND)
                without = without.holding(name, float(prior.value_at(mean[at])))
        rough = search(Likelihood(without, run, likelihood.rng))[len(run.trials)]
        free = np.array([name not in held for name in specification.priors])
        mean[free], covariance[np.ix_(free, free)] = _climbed(rough)
        yield Normal(mean, covariance)


def _climbed(posterior: Posterior, rounds: int = _CLIMBING_ROUNDS) -> Normal:
    sampler, likelihood, _ = posterior
    return sampler.run(likelihood, likelihood.rng, 0, rounds * sampler.round).shape


def _typical(sampler: Sampler) -> float:
    """The log of likelihood times prior at a typical draw."""
    return float(sampler.weights @ (sampler.log_likelihoods + sampler.log_prior(sampler.scores)))


def _needed(sampler: Sampler, points: Floats) -> Floats:
    """The log likelihood that makes each point worth sampling from.

    A distant one need only come close, since its own peak may be higher still. A near one must
    beat the peak that was found, which lies half a nat a parameter above a typical draw.
    """
    distant = _distances(sampler.shape, points) > _ELSEWHERE
    lead = np.where(distant, -_WITHIN_REACH, points.shape[1] / 2 + _NEGLIGIBLE)
    return _typical(sampler) + lead - sampler.log_prior(points)


def _margins(posterior: Posterior, points: Floats, particles: int) -> Floats:
    return _heights(posterior.likelihood, points, particles) - _needed(posterior.sampler, points)


def _heights(likelihood: Likelihood, points: Floats, most_particles: int) -> Floats:
    """Precise log likelihoods at points that may be far from any guide."""
    if not likelihood.guides:
        return likelihood.using(most_particles)(points)
    fine = likelihood.using(_GUIDED_PARTICLES)
    return np.array([fine.guided(point)[0](point[None])[0] for point in points])


def _outdone(posterior: Posterior, points: Floats, most_particles: int) -> bool:
    """Whether any of these points is much higher than the posterior's peak."""
    if not len(points):
        return False
    sampler = posterior.sampler
    heights = _heights(posterior.likelihood, points, most_particles) + sampler.log_prior(points)
    return bool((heights > _typical(sampler) + points.shape[1] / 2 + _NEGLIGIBLE).any())


def _better(posterior: Posterior, start: Normal, most_particles: int) -> Posterior | None:
    """Sample from another start. Returns its posterior, or both as one, unless it adds nothing."""
    before, shape = -math.inf, posterior.sampler.shape
    for rival in settling(posterior.likelihood.unguided.start_at(start)):
        lead, near = _lead(rival, posterior), _distances(shape, rival.sampler.shape.mean[None])[0]
        rising = 2 * max(lead - before, 1)
        if rival.sampler.draws and lead < 0 and (near < _RETURNING or lead + rising < -_NEGLIGIBLE):
            return None
        before = lead
    rival = refine(rival, rival.sampler.support, most_particles)
    same = _distances(posterior.sampler.shape, rival.sampler.shape.mean[None])[0] < _SAME_PLACE
    if (lead := _lead(rival, posterior)) < (_NEGLIGIBLE if same else -_NEGLIGIBLE):
        return None
    winner, loser = (rival, posterior) if lead > 0 else (posterior, rival)
    if abs(lead) >= _NEGLIGIBLE:
        return winner
    both = winner.likelihood.beside(loser.likelihood)
    winner.sampler.restart_at(loser.sampler.shape)
    winner.sampler.add(both, both.rng, 4 * winner.sampler.round)
    return Posterior(winner.sampler, both)


def _lead(rival: Posterior, posterior: Posterior) -> float:
    return rival.sampler.log_evidence - posterior.sampler.log_evidence


def _promising_place(posterior: Posterior, most_particles: int) -> Normal | None:
    """Move some parameters of posterior draws anywhere in the prior, and see if any fits well."""
    sampler, likelihood = posterior.sampler, posterior.likelihood.unguided
    rng, size = likelihood.rng, sampler.scores.shape[1]
    count = _PROBES_PER_PARAMETER * size
    moved = np.tile(np.eye(size, dtype=bool), (_PROBES_PER_PARAMETER, 1))
    moved[count // 2 :] |= rng.random((count - count // 2, size)) < 1 / size
    probes = np.where(moved, rng.normal(0, 1.3, moved.shape), sampler.resampled(count, rng))
    needed = _needed(sampler, probes)
    margins = likelihood(probes) - needed
    if not likelihood.exact:
        # A noisy estimate is mostly too low, so a place is dismissed only on a precise one.
        again = likelihood(probes) - needed
        with np.errstate(invalid="ignore"):
            hopes = np.maximum(margins, again) + 2 * np.abs(margins - again)
        if posterior.likelihood.guides:  # which serve the places that are near
            near = _distances(sampler.shape, probes) < _ELSEWHERE
            hopes[near] = posterior.likelihood(probes[near]) - needed[near]
        hopeful = [at for at in np.argsort(-hopes)[:_RECHECKED] if hopes[at] > 0]
        if not hopeful:
            return None
        margins[:] = -np.inf
        margins[hopeful] = _margins(posterior, probes[hopeful], most_particles)
    if not (margins > 0).any():
        return None
    best = np.nanargmax(margins)
    near = np.minimum(np.square(2 * sampler.moments().sd), 0.1)
    return Normal(probes[best], np.diag(np.where(moved[best], 0.1, near)))


def _apart(one: Posterior, other: Posterior) -> float:
    """The distance of their means, in the SDs that make it less."""
    shapes = one.sampler.shape, other.sampler.shape
    return min(float(_distances(a, b.mean[None])[0]) for a, b in (shapes, shapes[::-1]))


def _distances(shape: Normal, scores: Floats) -> Floats:
    """From the mean, in SDs."""
    mean, covariance = shape
    offsets = scores - mean
    squares: Floats = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
    return np.sqrt(squares)
