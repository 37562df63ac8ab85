"""Find one person's posterior: search on their first trials, then sample on all of them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.fitting.proposal import FEW_PARAMETERS, Floats, Normal
from lvoc.fitting.sampler import Sampler
from lvoc.fitting.specification import Specification
from lvoc.models import PARTICLE_STEP, Run

FEWEST_SAMPLES = 50  # effective ones, of a fit that has converged
MOST_PARTICLES, FINAL_PARTICLES = 256, 1024
_SHORTEST_HEAD, _HEAD_GROWTH = 80, 3
_ENOUGH = 100
SEARCH_ROUNDS, _ROUNDS_AT_A_LENGTH, _CHEAP_ROUNDS, _MOST_ROUNDS = 30, 5, 12, 30
# The variance of an estimated log likelihood. Near 1, an effective sample costs the least.
_AIMED_NOISE, _QUIET, _HOPELESS = 1.2, 2.2, 8.0
_MOST_GROWTH = 4  # of the particles, between two measurements of the noise
_NOISE_PAIRS = 16
_MOST_MOVES, _ROUNDS_WITH_A_GUIDE = 8, 3
_ONE_FREAK = 0.7  # the evidence's relative error, when most of it comes from a single draw
_OUTDATED = 1.0  # nats that a new guide gains, at which the draws so far were scored too low


@dataclass(frozen=True)
class Likelihood:
    """A run's log likelihood as a function of the free parameters' normal scores."""

    specification: Specification
    run: Run
    rng: Generator
    particles: int = PARTICLE_STEP
    # The run as guided for each peak, by a point on that peak. Any point may use any of them.
    guides: tuple[tuple[Floats, Run], ...] = ()

    def __call__(self, scores: Floats) -> Floats:
        model, records = self.specification.model, self.specification.records_at(scores)
        if len(self.guides) < 2:
            run = self.guides[0][1] if self.guides else self.run
            return model.scores(records, run, self.rng, self.particles)[:, 0]
        found, nearest = np.empty(len(scores)), self._nearest(scores)
        for at, (_, run) in enumerate(self.guides):
            own = nearest == at
            found[own] = model.scores(records[own], run, self.rng, self.particles)[:, 0]
        return found

    def guided(self, point: Floats) -> tuple["Likelihood", float]:
        """With the nearest guide fitted to this point, and how many nats that gains there."""
        guides, at = list(self.guides or [(point, self.run)]), 0
        if len(guides) > 1:
            at = int(self._nearest(point[None])[0])
        model, values = self.specification.model, self.specification.records_at(point[None])
        run, gain, _ = model.guided(values, guides[at][1], self.rng)
        guides[at] = point, run
        return replace(self, guides=tuple(guides) if model.has_guides else ()), gain

    def beside(self, other: "Likelihood") -> "Likelihood":
        """With the other's guides too, and enough particles for either."""
        particles = max(self.particles, other.particles)
        return replace(self, particles=particles, guides=self.guides + other.guides)

    @property
    def unguided(self) -> "Likelihood":
        return replace(self, guides=())

    @property
    def exact(self) -> bool:
        return self.specification.model.exact

    @property
    def simple(self) -> bool:
        """Whether its region is found at once, and evenly spread draws are worth twice as many."""
        return self.exact and len(self.specification.priors) <= FEW_PARAMETERS

    def start_at(self, shape: Normal) -> "Posterior":
        """A posterior that has no draws yet."""
        return Posterior(Sampler(shape, noisy=not self.exact), self)

    def head(self, trials: int) -> "Likelihood":
        return replace(self, run=self.run.head(trials), guides=())

    def using(self, particles: float) -> "Likelihood":
        return replace(self, particles=PARTICLE_STEP * math.ceil(particles / PARTICLE_STEP))

    def _nearest(self, scores: Floats) -> NDArray[np.intp]:
        distances = [np.square(scores - point).sum(axis=1) for point, _ in self.guides]
        nearest: NDArray[np.intp] = np.argmin(distances, axis=0)
        return nearest


class Posterior(NamedTuple):
    sampler: Sampler
    likelihood: Likelihood  # with the particles and guides that it was sampled with
    outdone: bool = False  # a much better point is known, whose peak could not be sampled

    @property
    def converged(self) -> bool:
        return _sampled(self.sampler, FEWEST_SAMPLES) and not self.outdone


def search(likelihood: Likelihood) -> dict[int, Posterior]:
    """Rough posteriors of ever longer heads of the run, by their lengths; the last is of all.

    Most of a search's draws go to finding the region, and a short head finds it cheaply.
    """
    run, size = likelihood.run, len(likelihood.specification.priors)
    shape = Normal.standard(size)
    found: dict[int, Posterior] = {}
    lengths = sorted({run.mapping or len(run.trials), len(run.trials)})
    if likelihood.simple:
        return {length: likelihood.head(length).start_at(shape) for length in lengths}
    while lengths[0] // _HEAD_GROWTH >= _SHORTEST_HEAD:
        lengths.insert(0, lengths[0] // _HEAD_GROWTH)
    for length in lengths:
        sampler, head, _ = likelihood.head(length).start_at(shape)
        if found:
            head = head.guided(shape.mean)[0]
        rounds = _ROUNDS_AT_A_LENGTH if found else SEARCH_ROUNDS
        shape = sampler.run(head, head.rng, 0, rounds * sampler.round).shape
        found[length] = Posterior(sampler, head)
    return found


def settling(posterior: Posterior) -> Iterator[Posterior]:
    """Move the guide and the sampler in turn, until they agree on the peak."""
    sampler, likelihood, _ = posterior
    for _ in range(_MOST_MOVES):
        likelihood, gain = likelihood.guided(sampler.shape.mean)
        if gain > _OUTDATED:
            sampler = sampler.afresh()
        elif sampler.effective_samples >= sampler.support or not likelihood.guides:
            break
        sampler.run(
            likelihood, likelihood.rng, 0, sampler.draws + _ROUNDS_WITH_A_GUIDE * sampler.round
        )
        yield Posterior(sampler, likelihood)
    yield Posterior(sampler, likelihood)


def refine(posterior: Posterior, effective: int, most_particles: int) -> Posterior:
    """Go on to `effective` samples, with as many particles as the likelihood's noise calls for."""
    sampler, likelihood, _ = posterior
    fewest, needed = likelihood.particles, min(effective, FEWEST_SAMPLES)
    while not _sampled(sampler, effective):
        noise, last = _noise(sampler, likelihood), likelihood.particles >= most_particles
        if noise < _AIMED_NOISE / 3 and likelihood.particles >= 2 * fewest:
            likelihood = likelihood.using(likelihood.particles / 2)
            last = False
        if noise <= _QUIET or last:
            rounds = _ROUNDS_AT_A_LENGTH if noise > _HOPELESS else _MOST_ROUNDS
            _draw(sampler, likelihood, effective, rounds)
            if _sampled(sampler, needed) or likelihood.exact or last:
                break
            fewest = most_particles
        growth = min(noise / _AIMED_NOISE, _MOST_GROWTH) if noise > _QUIET else _MOST_GROWTH
        likelihood = likelihood.using(min(likelihood.particles * growth, most_particles))
        likelihood = likelihood.guided(sampler.shape.mean)[0]
        sampler = sampler.afresh()
        sampler.add(likelihood, likelihood.rng, sampler.round)
    return posterior._replace(sampler=sampler, likelihood=likelihood)


def _sampled(sampler: Sampler, effective: int) -> bool:
    return sampler.effective_samples >= effective and sampler.log_evidence_error < _ONE_FREAK


def _draw(sampler: Sampler, likelihood: Likelihood, effective: int, rounds: int) -> None:
    """Reach `_ENOUGH` effective samples at any price, and the rest only while draws are cheap."""
    most, rng = sampler.draws + rounds * sampler.round, likelihood.rng
    if not likelihood.exact:
        sampler.run(likelihood, rng, min(effective, _ENOUGH), most)
        most = min(most, _CHEAP_ROUNDS * sampler.round * PARTICLE_STEP // likelihood.particles)
    sampler.run(likelihood, rng, min(effective, _ENOUGH) if likelihood.simple else effective, most)


def _noise(sampler: Sampler, likelihood: Likelihood) -> float:
    """The variance of the log likelihood's estimate, at the draws that shape the next round."""
    if likelihood.exact:
        return 0.0
    points = sampler.typical(_NOISE_PAIRS, likelihood.rng)
    pairs = likelihood(points.repeat(2, axis=0)).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs).any(axis=1)]
    if not len(pairs):
        return math.inf
    # The median, since a rare estimate that is far too low does an importance sampler no harm.
    return float(np.median(np.square(pairs[:, 0] - pairs[:, 1])) / (2 * 0.455))


def best_scores(posterior: Posterior) -> Floats:
    """The log likelihoods of responses and of choices, at the best of a few central points."""
    sampler, likelihood = posterior.sampler, posterior.likelihood
    ranked = sampler.scores[np.argsort(-sampler.log_likelihoods)]
    points = np.array([sampler.moments().mean, *(ranked[:top].mean(axis=0) for top in (1, 8, 64))])
    best = points[[likelihood.using(4 * likelihood.particles)(points).argmax()]]
    # Scored afresh, or a lucky estimate would be rewarded.
    model, values = likelihood.specification.model, likelihood.specification.records_at(best)
    data = values, likelihood.run, likelihood.rng, FINAL_PARTICLES
    found: Floats = model.scores(*data, with_choices=True)[0]
    if likelihood.guides and np.isfinite(found[0]):
        # Choices are scored without looking ahead. What that filter loses, it loses from both.
        found += likelihood.using(FINAL_PARTICLES / 8)(best) - found[0]
    return found
