"""The population's posterior, given a normal stand-in for each person's likelihood.

In normal scores, a person's parameters are z ~ N(x·B, diag(spread²)), where x holds 1 and their
standardised predictors. Each entry of B has the prior N(0, 1), and each spread HalfNormal(1).

This is expectation propagation (Minka, 2001). A stand-in, or site, gives a person's posterior its
right mean and covariance under the population. Reweighting each person's draws would do without
sites, but fails just where people are alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr, ndtri

from lvoc.compiled import kernel
from lvoc.fitting.proposal import Floats, Normal
from lvoc.fitting.sampler import Sampler

_CORRECTIONS = 2
_REACH = 3.0  # in normal scores: how far from the person's posterior a site's peak may lie
_MOST_ROUNDS = 100
_CAVITY_DRAWS = 24
_MATRICES_AT_ONCE = 20_000


class Site(NamedTuple):
    """The log likelihood shift·z − z·precision·z / 2, of one person or stacked for many."""

    precision: Floats
    shift: Floats

    def __call__(self, scores: Floats) -> Floats:
        bends: Floats = (scores @ self.precision * scores).sum(axis=1)
        return scores @ self.shift - bends / 2

    def under(self, prior: Normal) -> Normal:
        covariance = np.linalg.inv(self.precision + np.diag(prior.sd**-2))
        return Normal(covariance @ (self.shift + prior.mean * prior.sd**-2), covariance)


def site_of(sampler: Sampler) -> Site:
    """The site that has the same posterior moments as the likelihood, under the sampler's prior."""
    supported = sampler.effective_samples >= sampler.support
    target = sampler.moments() if supported else sampler.shape
    wanted = np.linalg.inv(target.covariance)
    mean, precision = target.mean, wanted
    site = _site(mean, precision, sampler.prior)
    for _ in range(_CORRECTIONS * supported):
        # The same draws err alike under the site, so matching their moments cancels the error.
        weights = sampler.weights_for(site(sampler.scores))
        if weights @ weights * sampler.support > 1:
            break
        found = Normal.of(sampler.scores, weights)
        mean = mean + target.mean - found.mean
        precision = site.precision + np.diag(sampler.prior.sd**-2)
        precision += wanted - np.linalg.inv(found.covariance)
        site = _site(mean, precision, sampler.prior)
    return site


def _site(mean: Floats, precision: Floats, prior: Normal) -> Site:
    """A posterior over its prior, bent down wherever it would rise without end."""
    slope = (mean - prior.mean) * prior.sd**-2
    bends, axes = np.linalg.eigh(precision - np.diag(prior.sd**-2))
    own = axes * np.maximum(bends, np.abs(slope @ axes) / _REACH) @ axes.T
    return Site(own, slope + own @ mean)


class _Given(NamedTuple):
    """For each set of spreads: its log likelihood, and B's normal posterior, flattened."""

    log_likelihood: Floats
    mean: Floats
    precision: Floats
    people: Site  # [set, person]: each person's likelihood as a function of their x·B


class Hierarchy:
    """Weighted draws of the spreads, with B integrated out, and a draw of B for each."""

    def __init__(
        self,
        sites: Sequence[Site],
        design: Floats,
        rng: Generator,
        effective: int,
        start: Normal | None = None,
    ) -> None:
        self.sites, self.design, self.rng = (
            Site(*map(np.array, zip(*sites, strict=True))),
            design,
            rng,
        )
        self._coefficients: list[Floats] = []
        self.sampler = Sampler(start or Normal.standard(self.sites.shift.shape[1]))
        self.extend(effective)

    def extend(self, effective: int) -> None:
        self.sampler.run(self._likelihood, self.rng, effective, _MOST_ROUNDS * self.sampler.round)

    def moments(self) -> Normal:
        """Of all coefficients and spreads, side by side."""
        coefficients = np.concatenate(self._coefficients).reshape(self.sampler.draws, -1)
        both = np.hstack([coefficients, _spreads_at(self.sampler.scores)])
        return Normal.of(both, self.sampler.weights)

    def resampled(self, count: int) -> tuple[Floats, Floats]:
        """Equally weighted draws of B[draw, predictor, parameter] and spreads[draw, parameter]."""
        chosen = self.sampler.chosen(count, self.rng)
        return np.concatenate(self._coefficients)[chosen], _spreads_at(self.sampler.scores[chosen])

    def cavities(self) -> list[Normal]:
        """For each person, the prior that everybody else's trials give their parameters."""
        spreads = _spreads_at(self.sampler.resampled(_CAVITY_DRAWS, self.rng))
        parts = [self._others(chunk) for chunk in self._chunks(spreads)]
        means, variances = (np.concatenate(part) for part in zip(*parts, strict=True))
        between = self.sampler.weights @ np.square(_spreads_at(self.sampler.scores))
        variance = between + variances.mean(axis=0) + means.var(axis=0)
        return [Normal(m, np.diag(v)) for m, v in zip(means.mean(axis=0), variance, strict=True)]

    def _others(self, spreads: Floats) -> tuple[Floats, Floats]:
        """[set, person, parameter]: the mean and variance of x·B without that person."""
        given, x = self._given(spreads), self.design
        shape = (len(spreads), x.shape[1], spreads.shape[1])
        covariance = np.linalg.inv(given.precision).reshape(*shape, *shape[1:])
        precision = np.linalg.inv(np.einsum("na,nb,saibj->snij", x, x, covariance))
        shift = (precision @ (x @ given.mean.reshape(shape))[..., None])[..., 0]
        without = np.linalg.inv(precision - given.people.precision)
        means = (without @ (shift - given.people.shift)[..., None])[..., 0]
        return means, without.diagonal(axis1=2, axis2=3)

    def _likelihood(self, scores: Floats) -> Floats:
        found = []
        for spreads in self._chunks(_spreads_at(scores)):
            given = self._given(spreads)
            normals = self.rng.standard_normal((*given.mean.shape, 1))
            offsets = np.linalg.solve(np.linalg.cholesky(given.precision).mT, normals)[..., 0]
            drawn = (given.mean + offsets).reshape(len(spreads), -1, spreads.shape[1])
            self._coefficients.append(drawn)
            found.append(given.log_likelihood)
        return np.concatenate(found)

    def _chunks(self, spreads: Floats) -> list[Floats]:
        step = max(_MATRICES_AT_ONCE // len(self.design), 1)
        return [spreads[first : first + step] for first in range(0, len(spreads), step)]

    def _given(self, spreads: Floats) -> _Given:
        x, (sets, size) = self.design, spreads.shape
        precision, shift, log_scale = _blurred(*self.sites, np.square(spreads))
        pairs = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
        blocks = pairs.T @ precision.reshape(sets, len(x), -1)
        blocks = blocks.reshape(sets, x.shape[1], x.shape[1], size, size).transpose(0, 1, 3, 2, 4)
        whole = blocks.reshape(sets, x.shape[1] * size, -1) + np.eye(x.shape[1] * size)
        pull = (x.T @ shift).reshape(sets, -1)
        mean = np.linalg.solve(whole, pull[..., None])[..., 0]
        found = log_scale + 0.5 * ((pull * mean).sum(axis=1) - np.linalg.slogdet(whole)[1])
        return _Given(found, mean, whole, Site(precision, shift))


@kernel
def _blurred(
    precisions: Floats, shifts: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats]:
    """Each site averaged over z ~ N(centre, diag(variances[set])), as a function of the centre.

    That is a site again. Also returns the log of its constant factor, summed over people.
    """
    sets, (people, size) = len(variances), shifts.shape
    blurred, moved = np.empty((sets, people, size, size)), np.empty((sets, people, size))
    log_scales, column = np.zeros(sets), np.empty(size)
    for s in range(sets):
        for n in range(people):
            for i in range(size):
                moved[s, n, i] = shifts[n, i]
                for j in range(size):
                    blurred[s, n, i, j] = precisions[n, i, j]
            widening = 1.0
            for k in range(size):  # one parameter at a time, which is a rank-one update
                factor = 1 + variances[s, k] * blurred[s, n, k, k]
                gain, pull = variances[s, k] / factor, moved[s, n, k]
                widening *= factor
                log_scales[s] += 0.5 * gain * pull * pull
                for i in range(size):
                    column[i] = blurred[s, n, k, i]
                for i in range(size):
                    moved[s, n, i] -= gain * pull * column[i]
                    for j in range(size):
                        blurred[s, n, i, j] -= gain * column[i] * column[j]
            log_scales[s] -= 0.5 * np.log(widening)
    return blurred, moved, log_scales


def _spreads_at(scores: Floats) -> Floats:
    """A half-normal's values at normal scores."""
    spreads: Floats = -ndtri(0.5 * ndtr(-scores.clip(-8, 8)))
    return spreads
