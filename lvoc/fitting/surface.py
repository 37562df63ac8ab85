"""A quadratic fitted to noisy log likelihoods, for runs so long that no estimate is precise.

A particle filter's error grows faster than the run, and importance sampling then needs particles
without end. But a long run's log likelihood is nearly quadratic, and a regression on points from
well beyond the posterior finds its peak through far more noise.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.sampler import LogLikelihood

# The points' spread is wide in posterior SDs, since that is what overcomes the noise. But beyond
# a short way in normal scores the likelihood is not quadratic, so vague directions get less.
_WIDE, _NARROW, _SHORT_WAY, _WHOLE_PRIOR = 4.0, 2.0, 0.2, 1.3
# The ends of a normal's interval are placed as well as its mean. To place them as well by their
# quantiles takes 4.5 times the draws, of which a third is left for the error of the width.
_WORTH = 3.0
_NOISE_PER_SD = 12.0  # nats of noise that are taken to misplace the peak by a posterior SD
_POINTS_PER_COEFFICIENT = 2.5  # in a round
_STEPS, _MOST_WIDENING = 10, 3.0
_SETTLED = 2.2  # the most that a variance may change in a last round
_LEAST_BEND, _MOST_BEND = 0.4, 8.0  # of the posterior's precision, from one round to the next


class Surface(NamedTuple):
    """The log likelihood whose posterior under the standard prior is `posterior`."""

    posterior: Normal
    chance_error: float  # the variance of the peak's place over seeds, in posterior variances
    noise: float  # the spread of the log likelihoods around the surface, in nats
    height: float = 0.0  # the log likelihood at the posterior's mean
    height_error: float = 0.0

    @property
    def error(self) -> float:
        """A noisy estimate is too low, and by more in some places, which no seed averages out."""
        return self.chance_error + (self.noise / _NOISE_PER_SD) ** 2

    @property
    def effective_samples(self) -> float:
        """As many independent draws would place an interval as precisely."""
        return _WORTH / self.error

    def __call__(self, scores: Floats) -> Floats:
        mean, covariance = self.posterior
        offsets = scores - mean
        falls = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
        found: Floats = self.height + 0.5 * (np.square(scores).sum(axis=1) - mean @ mean - falls)
        return found


def fit_surface(
    likelihood: LogLikelihood, start: Normal, rng: Generator, effective: float, most_rounds: int
) -> Surface:
    """Add rounds of points around the peak until it is placed as by `effective` samples."""
    size, surface = len(start.mean), Surface(start, math.inf, 0)
    count = int(_POINTS_PER_COEFFICIENT * (size + 1) * (size + 2) / 2) + 10
    scores, heights = np.empty((0, size)), np.empty(0)
    for _ in range(most_rounds):
        mean, covariance = surface.posterior
        variances, axes = np.linalg.eigh(covariance)
        sds = np.sqrt(variances)
        spreads = np.clip(_SHORT_WAY, _NARROW * sds, _WIDE * sds).clip(max=_WHOLE_PRIOR)
        fresh = mean + (rng.standard_normal((count, size)) * spreads) @ axes.T
        found = likelihood(fresh) - 0.5 * np.square(fresh).sum(axis=1)
        possible = np.isfinite(found)
        scores, heights = np.vstack([scores, fresh[possible]]), np.append(heights, found[possible])
        if len(scores) < count:
            continue
        # Points of earlier rounds count for less if the peak has since been found far from them.
        distances = np.square((scores - mean) @ axes / spreads).sum(axis=1)
        near = np.minimum(1, (size + 5) / distances) ** 4
        surface = _regression(scores, heights, near, surface.posterior)
        # More points cannot mend the noise's own share of the error.
        if surface.effective_samples >= effective or surface.chance_error < surface.error / 3:
            break
    mean, covariance = surface.posterior
    # The error of the peak's place widens the posterior.
    widened = Normal(mean, covariance * (1 + min(surface.error, _MOST_WIDENING)))
    return surface._replace(posterior=widened)


def _regression(scores: Floats, heights: Floats, near: Floats, around: Normal) -> Surface:
    size, root = scores.shape[1], np.linalg.cholesky(around.covariance)
    offsets = np.linalg.solve(root, (scores - around.mean).T).T
    rows, columns = np.triu_indices(size)
    terms = np.column_stack([np.ones(len(scores)), offsets, offsets[:, rows] * offsets[:, columns]])
    coefficients, errors, noise = _upper_fit(terms, heights, near)

    bend = np.zeros((size, size))
    bend[rows, columns] = -coefficients[1 + size :]
    bends, axes = np.linalg.eigh(bend + bend.T)
    covariance = root @ (axes / bends.clip(_LEAST_BEND, _MOST_BEND) @ axes.T) @ root.T
    variances, axes = np.linalg.eigh(covariance)
    covariance = axes * variances.clip(max=1) @ axes.T  # no wider than the prior
    whitening = np.linalg.inv(root)
    relative = whitening @ covariance @ whitening.T
    step = relative @ coefficients[1 : 1 + size]
    distance = float(np.linalg.norm(step))
    error = np.trace(errors[1 : 1 + size, 1 : 1 + size] @ relative) / size
    # Only a peak that lies among the points, and is about as wide as expected, is trusted.
    changes = np.linalg.eigvalsh(relative)
    trusted = distance < _NARROW and changes[0] > 1 / _SETTLED and changes[-1] < _SETTLED
    mean = around.mean + root @ step * min(1, 2 * _WIDE / distance)
    return Surface(Normal(mean, covariance), error if trusted else math.inf, noise)


def _upper_fit(terms: Floats, heights: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """Coefficients, their covariance and the scale of noise with a long lower tail (a Gumbel's).

    A filter that has lost the person's history falls far short, while none can gain much by luck.
    """
    counted = weights >= np.median(weights)

    def solver_for(weights: Floats) -> Floats:
        weighted = terms.T * weights
        return np.linalg.pinv(weighted @ terms, hermitian=True) @ weighted

    def misfit(coefficients: Floats) -> tuple[Floats, float]:
        residuals = heights - terms @ coefficients
        return residuals, max(1.48 * float(np.median(np.abs(residuals[counted]))), 1)

    solver = solver_for(weights)
    coefficients = solver @ heights
    for _ in range(_STEPS):  # first get clear of the points that are hundreds of nats too low
        residuals, scale = misfit(coefficients)
        coefficients = (
            solver_for(weights / (1 + np.square(residuals.clip(max=0) / scale))) @ heights
        )
    for _ in range(_STEPS):
        residuals, scale = misfit(coefficients)
        pulls = scale * np.expm1(np.minimum(residuals / scale, 1.5))
        coefficients = coefficients + solver @ pulls / 3  # whole steps overshoot
    freedom = max(1 - terms.shape[1] / weights.sum(), 0.1)
    return coefficients, (solver * np.square(pulls)) @ solver.T / freedom**2, scale / freedom**0.5
