"""Look for peaks that the search missed, and move the posterior to a better one."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from lvoc.fitting.posterior import SEARCH_ROUNDS, Likelihood, Posterior, refine, search
from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.sampler import Sampler

_PROBES_PER_PARAMETER = 6
_RECHECKED, _MOST_CHALLENGES, _SIMPLER_SEARCHES = 4, 2, 2
# In prior SDs. A wide search is drawn to broad peaks, such as that of taking keys for lapses,
# and a narrow one to peaks near the usual values. Either may be the best.
_FRESH_WIDTHS = (0.4, 1.0, 1.5)
_SAME_PLACE, _CONTRADICTED, _ELSEWHERE = 2.0, 2.0, 7.0  # in posterior SDs
_WITHIN_REACH = 6.0  # nats below a typical draw
_NEGLIGIBLE = 4.0  # nats of evidence
_THIN, _AT_A_BOUND = 0.02, 3.0  # in prior SDs


def challenged(
    posterior: Posterior, heads: Iterable[Sampler], effective: int, most_particles: int
) -> Posterior:
    """The posterior, or a better one if the search had settled on a lesser peak or a plateau.

    `heads` are the search's results.
    """
    tried = []

    def challenge(start: Normal) -> bool:
        nonlocal posterior
        better = _better(posterior, start, effective, most_particles)
        posterior = better or posterior
        tried.append(start.mean)
        return better is not None

    if _contradicted(posterior, heads):
        for _ in range(_MOST_CHALLENGES if posterior.likelihood.exact else 1):
            for start in _fresh_peaks(posterior.likelihood):
                if _distances(posterior.sampler.shape, start.mean[None])[0] > _ELSEWHERE:
                    challenge(start)
            if not tried:  # all agree; but where there are two peaks there may be a third
                break
    for start in _simpler_peaks(posterior.likelihood):
        if _margins(posterior, start.mean[None], most_particles)[0] > 0:
            challenge(start)
    for _ in range(_MOST_CHALLENGES):
        place = _promising_place(posterior, most_particles)
        if not (place and challenge(place)):
            break
    return posterior._replace(outdone=_outdone(posterior, np.array(tried), most_particles))


def _contradicted(posterior: Posterior, heads: Iterable[Sampler]) -> bool:
    """Whether later trials contradict a head of the run.

    The person has then changed in a way that the model lacks, and following the early peak may
    have misled the search.
    """
    mean = posterior.sampler.shape.mean
    moved = max(_distances(head.shape, mean[None])[0] for head in heads)
    return moved > math.sqrt(len(mean)) + _CONTRADICTED and not posterior.likelihood.long


def _fresh_peaks(likelihood: Likelihood) -> Iterator[Normal]:
    """Of searches that begin on the whole run."""
    size = len(likelihood.specification.priors)
    for width in _FRESH_WIDTHS[: None if likelihood.exact else 1]:
        start = Normal(np.zeros(size), width**2 * np.eye(size))
        yield _climbed(Sampler(start), likelihood.using(1))


def _simpler_peaks(likelihood: Likelihood) -> Iterator[Normal]:
    """Of each model that lacks one of the added mechanisms.

    A wide prior for such a mechanism can leave the simpler model's peak too thin to be hit.
    """
    specification, run = likelihood.specification, likelihood.run
    for name in specification.additions * _SIMPLER_SEARCHES:
        at, prior = list(specification.priors).index(name), specification.priors[name]
        off = np.clip(prior.score_of(0), -_AT_A_BOUND, _AT_A_BOUND)
        without = specification.holding(name, float(prior.value_at(off)))
        simpler = Likelihood(without, run, likelihood.rng)
        mean, covariance = _climbed(search(simpler)[len(run.trials)], simpler)
        covariance = np.insert(np.insert(covariance, at, 0, axis=0), at, 0, axis=1)
        covariance[at, at] = _THIN**2
        yield Normal(np.insert(mean, at, off), covariance)


def _climbed(sampler: Sampler, likelihood: Likelihood) -> Normal:
    return sampler.run(likelihood, likelihood.rng, 0, SEARCH_ROUNDS // 2 * sampler.round).shape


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
    return posterior.likelihood.using(particles)(points) - _needed(posterior.sampler, points)


def _outdone(posterior: Posterior, points: Floats, most_particles: int) -> bool:
    """Whether any of these points is much higher than the posterior's peak."""
    if not len(points):
        return False
    sampler = posterior.sampler
    heights = posterior.likelihood.using(most_particles)(points) + sampler.log_prior(points)
    return bool((heights > _typical(sampler) + points.shape[1] / 2 + _NEGLIGIBLE).any())


def _better(
    posterior: Posterior, start: Normal, effective: int, most_particles: int
) -> Posterior | None:
    """Sample from another start. Returns its posterior, or both as one, unless it adds nothing."""
    sampler, likelihood = Sampler(start), posterior.likelihood.unsmoothed
    rival = refine(sampler, likelihood, sampler.support, most_particles)
    same = _distances(posterior.sampler.shape, rival.sampler.shape.mean[None])[0] < _SAME_PLACE
    lead = rival.sampler.log_evidence - posterior.sampler.log_evidence
    if lead < (_NEGLIGIBLE if same else -_NEGLIGIBLE):
        return None
    winner, loser = (rival, posterior) if lead > 0 else (posterior, rival)
    if likelihood.long:
        return winner
    if abs(lead) < _NEGLIGIBLE:
        winner.sampler.restart_at(loser.sampler.shape)
        winner.sampler.add(loser.likelihood, likelihood.rng, 4 * sampler.round)
    return refine(winner.sampler, winner.likelihood, effective, most_particles)


def _promising_place(posterior: Posterior, most_particles: int) -> Normal | None:
    """Move some parameters of posterior draws anywhere in the prior, and see if any fits well."""
    sampler, likelihood = posterior.sampler, posterior.likelihood.unsmoothed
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


def _distances(shape: Normal, scores: Floats) -> Floats:
    """From the mean, in SDs."""
    mean, covariance = shape
    offsets = scores - mean
    squares: Floats = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
    return np.sqrt(squares)
