"""A quadratic fitted to noisy log likelihoods, for runs so long that no estimate is precise.

A particle filter's error grows faster than the run, and importance sampling then needs particles
without end. But a long run's log likelihood is nearly quadratic, and a regression on points from
well beyond the posterior finds its peak through far more noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.sampler import LogLikelihood

_WIDTH = 3.5  # of the points' spread, in posterior SDs; the prior narrows it
_POINTS_PER_COEFFICIENT = 2.5  # in a round
_STEPS = 8
_LEAST_BEND, _MOST_BEND = 0.4, 8.0  # of the posterior's precision, from one round to the next


class Surface(NamedTuple):
    """The log likelihood whose posterior under the standard prior is `posterior`."""

    posterior: Normal
    effective_samples: float  # as many independent draws would place the mean as precisely
    height: float = 0.0  # the log likelihood at the posterior's mean
    height_error: float = 0.0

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
    size, surface = len(start.mean), Surface(start, 0)
    count = int(_POINTS_PER_COEFFICIENT * (size + 1) * (size + 2) / 2) + 10
    scores, heights = np.empty((0, size)), np.empty(0)
    for _ in range(most_rounds):
        mean, covariance = surface.posterior
        spread = np.linalg.inv(np.linalg.inv(covariance) / _WIDTH**2 + np.eye(size) / 2)
        fresh = rng.multivariate_normal(mean, spread, count)
        found = likelihood(fresh) - 0.5 * np.square(fresh).sum(axis=1)
        possible = np.isfinite(found)
        scores, heights = np.vstack([scores, fresh[possible]]), np.append(heights, found[possible])
        if len(scores) < count:
            continue
        surface = _regression(scores, heights, surface.posterior)
        if surface.effective_samples >= effective:
            break
    mean, covariance = surface.posterior
    # The error of the peak's place widens the posterior.
    widened = Normal(mean, covariance * (1 + 1 / max(surface.effective_samples, 1)))
    return surface._replace(posterior=widened)


def _regression(scores: Floats, heights: Floats, around: Normal) -> Surface:
    size, root = scores.shape[1], np.linalg.cholesky(around.covariance)
    offsets = np.linalg.solve(root, (scores - around.mean).T).T
    rows, columns = np.triu_indices(size)
    terms = np.column_stack([np.ones(len(scores)), offsets, offsets[:, rows] * offsets[:, columns]])
    # Points of earlier rounds count for less if the peak has since been found far from them.
    near = np.minimum(1, _WIDTH**2 * (size + 3) / np.square(offsets).sum(axis=1)) ** 4
    coefficients, errors = _upper_fit(terms, heights, near)

    bend = np.zeros((size, size))
    bend[rows, columns] = -coefficients[1 + size :]
    bends, axes = np.linalg.eigh(bend + bend.T)
    covariance = axes / bends.clip(_LEAST_BEND, _MOST_BEND) @ axes.T
    step = covariance @ coefficients[1 : 1 + size]
    distance = float(np.linalg.norm(step))
    error = np.trace(errors[1 : 1 + size, 1 : 1 + size] @ covariance) / size
    # Only a peak among the points is trusted, and one that curves as they were spread for.
    trusted = distance < _WIDTH and bends[0] > _LEAST_BEND / 2 and bends[-1] < _MOST_BEND / 2
    mean = around.mean + root @ step * min(1, 2 * _WIDTH / distance)
    return Surface(Normal(mean, root @ covariance @ root.T), 1 / error if trusted else 0)


def _upper_fit(terms: Floats, heights: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Coefficients and their covariance, under noise with a long lower tail (a Gumbel's).

    A filter that has lost the person's history falls far short, while none can gain much by luck.
    """
    inverse = np.linalg.pinv((terms.T * weights) @ terms, hermitian=True)
    solver = inverse @ (terms.T * weights)
    coefficients = solver @ heights
    for _ in range(_STEPS):
        residuals = heights - terms @ coefficients
        scale = max(1.48 * float(np.median(np.abs(residuals[weights >= np.median(weights)]))), 1)
        pulls = scale * np.expm1(np.minimum(residuals / scale, 2))
        coefficients = coefficients + solver @ pulls
    freedom = max(1 - terms.shape[1] / weights.sum(), 0.1)
    return coefficients, (solver * np.square(pulls)) @ solver.T / freedom**2
