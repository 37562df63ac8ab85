"""Find one person's posterior: search on their first trials, then sample on all of them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lvoc.fitting.proposal import FEW_PARAMETERS, Floats, Normal
from lvoc.fitting.sampler import Sampler
from lvoc.fitting.specification import Specification
from lvoc.fitting.surface import Surface, fit_surface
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
_LONG_RUN = 1500  # trials, beyond which a noisy likelihood is smoothed and not given more particles
_SURFACE_SHARE = 3 / 8  # of the most particles, which its many points can afford
_SURFACE_ROUNDS, _ANCHORS = 8, 3


@dataclass(frozen=True)
class Likelihood:
    """A run's log likelihood as a function of the free parameters' normal scores."""

    specification: Specification
    run: Run
    rng: Generator
    particles: int = PARTICLE_STEP
    surface: Surface | None = None  # stands in for the model's estimates

    def __call__(self, scores: Floats) -> Floats:
        if self.surface:
            return self.surface(scores)
        return self.both(scores, with_choices=False)[:, 0]

    def both(self, scores: Floats, with_choices: bool = True) -> Floats:
        """Two columns: of the responses with their times, and of the choices alone."""
        model, records = self.specification.model, self.specification.records_at(scores)
        return model.scores(records, self.run, self.rng, self.particles, with_choices=with_choices)

    @property
    def exact(self) -> bool:
        return self.specification.model.exact

    @property
    def simple(self) -> bool:
        """Whether its region is found at once, and evenly spread draws are worth twice as many."""
        return self.exact and len(self.specification.priors) <= FEW_PARAMETERS

    @property
    def long(self) -> bool:
        return not self.exact and len(self.run.trials) > _LONG_RUN

    @property
    def unsmoothed(self) -> "Likelihood":
        return self.using(self.particles)

    def head(self, trials: int) -> "Likelihood":
        return replace(self, run=self.run.head(trials))

    def using(self, particles: float) -> "Likelihood":
        whole = PARTICLE_STEP * math.ceil(particles / PARTICLE_STEP)
        return replace(self, particles=whole, surface=None)


class Posterior(NamedTuple):
    sampler: Sampler
    likelihood: Likelihood  # with the particles that it was sampled with
    outdone: bool = False  # a much better point is known, whose peak could not be sampled

    @property
    def effective_samples(self) -> float:
        surface = self.likelihood.surface
        return min(self.sampler.effective_samples, surface.effective_samples if surface else np.inf)

    @property
    def log_evidence_error(self) -> float:
        surface = self.likelihood.surface
        return math.hypot(self.sampler.log_evidence_error, surface.height_error if surface else 0)

    @property
    def converged(self) -> bool:
        return self.effective_samples >= FEWEST_SAMPLES and not self.outdone


def search(likelihood: Likelihood) -> dict[int, Sampler]:
    """Rough posteriors of ever longer heads of the run, by their lengths; the last is of all.

    Most of a search's draws go to finding the region, and a short head finds it cheaply.
    """
    run, size = likelihood.run, len(likelihood.specification.priors)
    shape = Normal.standard(size)
    found: dict[int, Sampler] = {}
    lengths = sorted({run.mapping or len(run.trials), len(run.trials)})
    if likelihood.simple:
        return {length: Sampler(shape) for length in lengths}
    while lengths[0] // _HEAD_GROWTH >= _SHORTEST_HEAD:
        lengths.insert(0, lengths[0] // _HEAD_GROWTH)
    for length in lengths:
        head, rounds = likelihood.head(length), _ROUNDS_AT_A_LENGTH if found else SEARCH_ROUNDS
        sampler = found[length] = Sampler(shape)
        if not head.long:
            shape = sampler.run(head, head.rng, 0, rounds * sampler.round).shape
    return found


def refine(
    sampler: Sampler, likelihood: Likelihood, effective: int, most_particles: int
) -> Posterior:
    """Go on to `effective` samples, with as many particles as the likelihood's noise calls for."""
    fewest, needed = likelihood.particles, min(effective, FEWEST_SAMPLES)
    while True:
        noise, last = _noise(sampler, likelihood), likelihood.particles >= most_particles
        if noise > _QUIET and likelihood.long:
            return _smoothed(sampler.shape, likelihood, effective, most_particles)
        if noise < _AIMED_NOISE / 3 and likelihood.particles >= 2 * fewest:
            likelihood = likelihood.using(likelihood.particles / 2)
            last = False
        if noise <= _QUIET or last:
            _draw(
                sampler,
                likelihood,
                effective,
                _ROUNDS_AT_A_LENGTH if noise > _HOPELESS else _MOST_ROUNDS,
            )
            if sampler.effective_samples >= needed or likelihood.exact or last:
                return Posterior(sampler, likelihood)
            fewest = most_particles
        growth = min(noise / _AIMED_NOISE, _MOST_GROWTH) if noise > _QUIET else _MOST_GROWTH
        likelihood = likelihood.using(min(likelihood.particles * growth, most_particles))
        sampler = Sampler(sampler.shape, sampler.prior)
        sampler.add(likelihood, likelihood.rng, sampler.round)


def _draw(sampler: Sampler, likelihood: Likelihood, effective: int, rounds: int) -> None:
    """Reach `_ENOUGH` effective samples at any price, and the rest only while draws are cheap."""
    most, rng = sampler.draws + rounds * sampler.round, likelihood.rng
    if not likelihood.exact:
        sampler.run(likelihood, rng, min(effective, _ENOUGH), most)
        most = min(most, _CHEAP_ROUNDS * sampler.round * PARTICLE_STEP // likelihood.particles)
    sampler.run(likelihood, rng, min(effective, _ENOUGH) if likelihood.simple else effective, most)


def _smoothed(start: Normal, likelihood: Likelihood, effective: int, most: int) -> Posterior:
    rng, fine = likelihood.rng, likelihood.using(most * _SURFACE_SHARE)
    surface = fit_surface(likelihood, start, rng, FEWEST_SAMPLES, _SURFACE_ROUNDS // 2)
    # Few particles misplace the peak a little, which matters to estimates but not to an evidence.
    if effective > FEWEST_SAMPLES or math.isinf(surface.chance_error):
        surface = fit_surface(fine, surface.posterior, rng, FEWEST_SAMPLES, _SURFACE_ROUNDS)
    # The surface lies too low by the noise's bias, so its height comes from precise estimates.
    heights = likelihood.using(max(FINAL_PARTICLES, most))(
        np.tile(surface.posterior.mean, (_ANCHORS, 1))
    )
    height = np.logaddexp.reduce(heights) - math.log(_ANCHORS)
    smooth = replace(
        fine, surface=surface._replace(height=height, height_error=heights.std(ddof=1))
    )
    sampler = Sampler(surface.posterior)
    return Posterior(sampler.run(smooth, rng, effective, _MOST_ROUNDS * sampler.round), smooth)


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
    judge = likelihood if likelihood.surface else likelihood.using(4 * likelihood.particles)
    best = points[[judge(points).argmax()]]
    # Scored afresh, or a lucky estimate would be rewarded.
    found: Floats = likelihood.using(FINAL_PARTICLES).both(best)[0]
    return found
