"""Search for the parameter values at which a model's simulated results come nearest to targets.

The group fit, the calibrations and the 2018 paper's refits all use this search. Simulated results
are noisy, and their misfit has wide plateaus. So `explore` first finds the valley by the
cross-entropy method, and `refine` then follows it by Gauss-Newton steps, whose slopes come from a
regression of the results on the parameters.

Both work on normal scores: a parameter's score is standard normal if its value is uniform over its
range, or log-uniform over a positive range of ten times or more. That prior also holds a parameter
that the targets say nothing about near the middle of its range.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import ndtr, ndtri

from lvoc.parallel import map_all
from lvoc.progress import Progress, silent

Floats = NDArray[np.float64]
Values = dict[str, float]
Ranges = Mapping[str, tuple[float, float]]

# Each round of `explore`: its candidates for each parameter, and the share that each simulates.
EXPLORING = ((48, 1 / 16), *((12, 1 / part) for part in (16, 12, 12, 8, 8, 6, 4)))
ELITE, WIDENING = 2.5, 1.5  # the candidates kept for each parameter; a factor of their covariance
PAIRS, PAIR_SHARE = 3, 1 / 3  # for the slopes of a round of `refine`, for each parameter
WIDEST = 0.35  # SD of the scores over which slopes are measured
DAMPINGS = (0.05, 1.0, 10.0)
UNUSABLE = 100.0  # the distance of a result that a simulation could not give


class Found(NamedTuple):
    ranges: Ranges
    scores: Floats
    covariance: Floats  # of the scores; after `refine`, that of their posterior
    converged: bool = False  # whether the last steps gained no more than noise could explain

    @classmethod
    def near(cls, values: Mapping[str, float], ranges: Ranges) -> "Found":
        """A start for `refine`."""
        shares = [
            np.log(max(values[name] / low, 1)) / np.log(high / low)
            if _is_wide(low, high)
            else (values[name] - low) / (high - low)
            for name, (low, high) in ranges.items()
        ]
        return cls(ranges, ndtri(np.clip(shares, 0.01, 0.99)), 0.15**2 * np.eye(len(ranges)))

    @property
    def values(self) -> Values:
        return _values_at(self.ranges, self.scores)

    def interval(self, level: float) -> tuple[Values, Values]:
        """It means something only if the distances are independent standard normal errors."""
        reach = ndtri((1 + level) / 2) * np.sqrt(self.covariance.diagonal())
        ranges, scores = self.ranges, self.scores
        return _values_at(ranges, scores - reach), _values_at(ranges, scores + reach)


class Search(NamedTuple):
    """What is minimised is the sum of the squared distances, and of the squared scores."""

    simulate: Callable[[Values, float, Generator], Floats]  # with a share of the usual participants
    distances: Callable[[Floats], Floats]  # of those results from the targets, in standard errors
    rng: Generator
    stage: str = "Searching"
    workers: int | None = None
    progress: Progress = silent

    def explore(self, ranges: Ranges) -> Found:
        size, count = len(ranges), max(len(ranges), 3)
        centre, covariance = np.zeros(size), np.eye(size)
        for done, (candidates, share) in enumerate(EXPLORING):
            self.progress(f"{self.stage}, roughly", done, len(EXPLORING))
            points = self.rng.multivariate_normal(centre, covariance, candidates * count)
            losses = self._losses(points, self._results(ranges, points, share))
            elite = points[np.argsort(losses)[: round(ELITE * count)]]
            # Measured from the old centre, the cloud stretches along the way that it is moving.
            moved, centre = elite.mean(0) - centre, elite.mean(0)
            shape = WIDENING * np.cov(elite.T) + np.outer(moved, moved) / size
            covariance = 0.8 * shape + 0.2 * covariance * (done > 0) + 1e-5 * np.eye(size)
        return Found(ranges, centre, covariance / 4)

    def refine(self, start: Found, rounds: int = 8) -> Found:
        ranges, centre, covariance, _ = start
        size, gains = len(centre), []
        here = self._results(ranges, centre[None], 1)[0]
        axes = _axes(covariance)
        for done in range(rounds):
            self.progress(f"{self.stage}, finely", done, rounds)
            # Opposite points cancel the curvature, and whitened ones cover every direction.
            cloud = np.linalg.qr(self.rng.standard_normal((PAIRS * max(size, 3), size)))[0]
            cloud *= np.sqrt(len(cloud) / size * min(size, 4))
            points = centre + np.vstack([cloud, -cloud]) @ axes.T
            ahead, behind = np.split(self._results(ranges, points, PAIR_SHARE), 2)
            slopes = np.linalg.lstsq(cloud, np.nan_to_num(ahead - behind) / 2)[0]
            plane = centre, axes, here, slopes
            steps = [least_squares(self._on, 0 * centre, args=(plane, each)) for each in DAMPINGS]
            tried = np.array([centre, *(centre + axes @ step.x for step in steps)])
            results = self._results(ranges, tried, 1)
            losses = self._losses(tried, results)
            # The best of several is partly lucky, so its results are averaged with fresh ones.
            centre = tried[losses.argmin()]
            here = (results[losses.argmin()] + self._results(ranges, centre[None], 1)[0]) / 2
            gains.append((losses[0] - self._losses(centre[None], here[None])[0]) / losses[0] ** 0.5)
            jacobian = steps[0].jac[:-size]
            covariance = axes @ np.linalg.inv(jacobian.T @ jacobian) @ axes.T
            axes = _axes((covariance + axes @ axes.T) / 2)
        self.progress(f"{self.stage}, finely", rounds, rounds)
        return Found(ranges, centre, covariance, bool(np.mean(gains[-2:]) < 1))

    def _on(self, step: Floats, plane: tuple[Floats, ...], damping: float) -> Floats:
        """All that is to be small after a step, if the results change along a plane."""
        centre, axes, here, slopes = plane
        distances = self._distances(here + step @ slopes)
        return np.concatenate([distances, centre + axes @ step, damping**0.5 * step])

    def _results(self, ranges: Ranges, points: Floats, share: float) -> Floats:
        values = [_values_at(ranges, point) for point in points]
        jobs = zip(values, [share] * len(values), self.rng.spawn(len(values)), strict=True)
        return np.array(
            map_all(
                lambda job: self.simulate(*job), jobs, stage="", workers=self.workers, threads=True
            )
        )

    def _distances(self, results: Floats) -> Floats:
        return np.nan_to_num(self.distances(results), nan=UNUSABLE)

    def _losses(self, points: Floats, results: Floats) -> Floats:
        misfits = np.square([self._distances(each) for each in results]).sum(1)
        losses: Floats = misfits + np.square(points).sum(1)
        return losses


def _axes(covariance: Floats) -> Floats:
    variances, directions = np.linalg.eigh(covariance)
    axes: Floats = directions * np.sqrt(np.clip(variances, 1e-8, WIDEST**2))
    return axes


def _is_wide(low: float, high: float) -> bool:
    return 0 < 10 * low <= high


def _values_at(ranges: Ranges, scores: Floats) -> Values:
    return {
        name: float(low * (high / low) ** at if _is_wide(low, high) else low + (high - low) * at)
        for (name, (low, high)), at in zip(ranges.items(), ndtr(scores), strict=True)
    }
