"""The distribution that an importance sampler draws from: a Student t that may bend and flare.

Parameters that trade off against each other give a posterior the shape of a banana or a funnel. An
ellipse covers only one end of those, and would never learn of the other.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from lvoc.compiled import inlined, kernel

Floats = NDArray[np.floating[Any]]
Order = NDArray[np.intp]

FEW_PARAMETERS = 3
_LATTICE = np.array([(5**0.5 - 1) / 2, 2**0.5 - 1, 3**0.5 - 1])
_FREEDOM = 10  # the tails must outweigh the posterior's
_STRETCH, _MOST_STRETCHED = 1.5, 2  # of the parameters along which a proposal curves
_CLEAR = 3.0  # standard errors, from which a bend or a flare is believed
_REACH = 3.0  # in SDs; beyond it a flare grows no more
_FAR = 100.0  # in SDs; bends of bends would overflow in the far tails


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats

    @classmethod
    def standard(cls, size: int) -> "Normal":
        return cls(np.zeros(size), np.eye(size))

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "Normal":
        """The mean and covariance of draws whose weights sum to 1."""
        mean = weights @ scores
        offsets = scores - mean
        return cls(mean, (offsets.T * weights) @ offsets)

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())


class Proposal(NamedTuple):
    """A standard t's draw y gives x[k] = centre[k] + y[k]·width[k], and z = mean + sd·x.

    The centre is quadratic, and the log of the width linear, in the x of the parameters that come
    earlier in `order`. `centres` has rows for 1, each x and each x², and `widths` for 1 and each x.
    """

    mean: Floats
    sd: Floats
    order: Order
    centres: Floats
    widths: Floats

    @classmethod
    def like(cls, shape: Normal) -> "Proposal":
        """An ellipse, with the least certain parameter first."""
        sd = shape.sd + 1e-9
        order = np.argsort(-sd)
        return cls(shape.mean[order], sd[order], order, *_lines(shape.covariance, sd, order))

    def curved(self, scores: Floats, weights: Floats) -> "Proposal":
        """Bent and flared wherever these weighted draws clearly are."""
        size, effective = len(self.mean), 1 / (weights @ weights)
        x = (scores[:, self.order] - self.mean) / self.sd
        terms = np.hstack([np.ones((len(x), 1)), x, x * x])
        centres, widths = self.centres.copy(), self.widths.copy()
        weighted = terms.T * weights
        products = weighted @ terms + 1e-6 * np.eye(1 + 2 * size)

        def regression(values: Floats, always: range, if_clear: range) -> Floats:
            used, found = [*always, *if_clear], np.zeros(1 + 2 * size)
            inverse, sums = np.linalg.inv(products[used][:, used]), weighted @ values
            slopes = inverse @ sums[used]
            left = max(weights @ np.square(values) - slopes @ sums[used], 0)
            clear = (
                np.square(slopes) * (effective - len(used)) > _CLEAR**2 * left * inverse.diagonal()
            )
            used = [term for term, keep in zip(used, clear, strict=True) if keep or term in always]
            found[used] = np.linalg.solve(products[used][:, used], sums[used])
            return found

        for k in range(1, size):
            centre = regression(x[:, k], range(1 + k), range(1 + size, 1 + size + k))
            rest = x[:, k] - terms @ centre
            sizes = np.log(np.square(rest) / (weights @ np.square(rest) + 1e-12) + 0.02) / 2
            flare = regression(sizes, range(1), range(1, 1 + k))[1 : 1 + size].clip(-0.7, 0.7)
            if centre[1 + size :].any() or flare.any():
                rest *= np.exp(-x.clip(-_REACH, _REACH) @ flare)
                variance = weights @ np.square(rest) * (1 + 4 * size / effective)
                centres[:, k], widths[:, k] = centre, [np.log(variance + 1e-12) / 2, *flare]
        # The ends of a curve are what the draws so far are likeliest to have missed.
        leads = centres[1 + size :].any(axis=1) | widths[1:].any(axis=1)
        widths[0] += math.log(_STRETCH) * (leads & (np.cumsum(leads) <= _MOST_STRETCHED))
        return self._replace(centres=centres, widths=widths)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        size = len(self.mean)
        if size > FEW_PARAMETERS:
            normals = rng.standard_normal((count, size))
        else:  # a shifted lattice covers a small space more evenly than independent draws
            evenly = rng.random(size) + np.arange(count)[:, None] * _LATTICE[:size]
            normals = ndtri((evenly % 1).clip(1e-12))
        return _placed(*self, normals * np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1))))

    def density(self, scores: Floats, shares: Floats | None = None, kept: float = 0.0) -> Floats:
        """At each draw; or what it would be there, had that draw not helped to shape the proposal.

        `shares` are then the draws' weights in the shaping, and `kept` the share of the covariance
        that came from elsewhere. A heavy draw pulls the proposal toward itself, which would lower
        its own weight, and with it the evidence and the posterior's width.
        """
        return _density(*self, scores, np.zeros(len(scores)) if shares is None else shares, kept)


@kernel
def _lines(covariance: Floats, sd: Floats, order: Order) -> tuple[Floats, Floats]:
    """Each parameter's regression on those before it, by sweeping their correlations."""
    size = len(sd)
    swept = np.empty((size, size))
    centres, widths = np.zeros((1 + 2 * size, size)), np.zeros((1 + size, size))
    for i in range(size):
        for j in range(size):
            swept[i, j] = covariance[order[i], order[j]] / (sd[order[i]] * sd[order[j]])
    for k in range(size):
        left = max(swept[k, k], 1e-9)
        widths[0, k] = math.log(left) / 2
        for later in range(k + 1, size):
            slope = centres[1 + k, later] = swept[k, later] / left
            for i in range(k):
                centres[1 + i, later] -= slope * centres[1 + i, k]
            for j in range(k + 1, size):
                swept[j, later] -= slope * swept[k, j]
    return centres, widths


@inlined
def _given(x: Floats, k: int, centres: Floats, widths: Floats) -> tuple[float, float]:
    """Parameter k's centre and log width."""
    centre, log_width = centres[0, k], widths[0, k]
    for j in range(k):
        centre += x[j] * (centres[1 + j, k] + x[j] * centres[1 + len(x) + j, k])
        log_width += min(max(x[j], -_REACH), _REACH) * widths[1 + j, k]
    return min(max(centre, -_FAR), _FAR), log_width


@kernel
def _placed(
    mean: Floats, sd: Floats, order: Order, centres: Floats, widths: Floats, y: Floats
) -> Floats:
    scores, x = np.empty(y.shape), np.empty(len(mean))
    for n in range(len(y)):
        for k in range(len(x)):
            centre, log_width = _given(x, k, centres, widths)
            x[k] = centre + y[n, k] * math.exp(log_width)
            scores[n, order[k]] = mean[k] + sd[k] * x[k]
    return scores


@kernel
def _density(
    mean: Floats,
    sd: Floats,
    order: Order,
    centres: Floats,
    widths: Floats,
    scores: Floats,
    shares: Floats,
    kept: float,
) -> Floats:
    size, found, x = len(mean), np.empty(len(scores)), np.empty(len(mean))
    peak = math.lgamma((_FREEDOM + size) / 2) - math.lgamma(_FREEDOM / 2)
    for k in range(size):
        peak -= math.log(sd[k] * math.sqrt(_FREEDOM * math.pi))
    for n in range(len(scores)):
        height, squares = peak, 0.0
        for k in range(size):
            x[k] = (scores[n, order[k]] - mean[k]) / sd[k]
            centre, log_width = _given(x, k, centres, widths)
            height -= log_width
            squares += (x[k] - centre) ** 2 * math.exp(-2 * log_width)
        if shares[n] > 1e-9:  # Sherman and Morrison's formula takes the draw out of the moments
            others, pull = 1 - shares[n], (1 - kept) * shares[n]
            shrink = max(1 - pull * squares / others, 0.05)
            squares *= (1 - pull) / (others * others * shrink)
            height += (size * math.log(1 - pull) - math.log(shrink)) / 2
        found[n] = math.exp(height - (_FREEDOM + size) / 2 * math.log1p(squares / _FREEDOM))
    return found
