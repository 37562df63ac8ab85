"""Adaptive multiple importance sampling (Cornuet et al., 2012).

It needs no gradient and no smoothness, gives the evidence, and stays exact when the likelihood is
a noisy but unbiased estimate. It works on normal scores, in which a parameter's prior is N(0, 1).
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from lvoc.fitting.proposal import Floats, Normal, Proposal

# From scores, a row for each set of values, to a log likelihood for each.
LogLikelihood = Callable[[Floats], Floats]

_DRAWS_PER_PARAMETER = 12  # in a round
_SUPPORT_PER_PARAMETER = 4  # effective draws that a proposal is shaped from
_EFFICIENT = 0.4  # effective samples a draw, at which an ellipse is proposal enough
_POWERS = np.geomspace(1, 0.02, 16)
_RECHECKED, _REPEATS, _HEAVY = 2, 3, 0.03  # draws a round, how often, and from what weight
_FREAK = 1.5  # nats above all the repeats
_IMPOSSIBLE = -1e100  # stands for a log likelihood that is not finite


class Sampler:
    """Weighted draws from one posterior, to which more can be added.

    Each draw is weighed against the mixture of all proposals so far. `prior` has independent
    parameters, and `aim_at` replaces it without a new likelihood. If the likelihood is `noisy`,
    a freak estimate counts in full toward the evidence, but is capped in the posterior's weights.
    """

    def __init__(self, start: Normal, prior: Normal | None = None, noisy: bool = False) -> None:
        size = len(start.mean)
        self.shape = start  # of the next proposal
        self.prior = prior or Normal.standard(size)
        self.noisy = noisy
        self.round = _DRAWS_PER_PARAMETER * max(size, 3)
        self.support = _SUPPORT_PER_PARAMETER * max(size, 3)
        self.scores, self.log_likelihoods = np.empty((0, size)), np.empty(0)
        self.effective_samples, self.log_evidence = 0.0, -math.inf
        self.log_evidence_error = math.inf  # the mean weight's standard error, relative to it
        self.weights: Floats = np.empty(0)
        self._capped = np.empty(0)  # what was taken from each of the log likelihoods
        self._shaping: Floats = np.empty(0)  # the draws' weights in `shape`
        self._mixture, self._kept = np.empty(0), 1.0
        self._rounds: list[tuple[int, Proposal]] = []

    @property
    def draws(self) -> int:
        return len(self.scores)

    @property
    def possible(self) -> bool:
        """Whether any draw has a likelihood above 0."""
        return self.log_evidence > _IMPOSSIBLE / 2

    def moments(self) -> Normal:
        return Normal.of(self.scores, self.weights)

    def log_prior(self, scores: Floats) -> Floats:
        sd = self.prior.sd
        distances: Floats = np.square(scores - self.prior.mean) @ sd**-2
        return -0.5 * distances - float(np.log(sd * math.sqrt(2 * math.pi)).sum())

    def weights_for(self, log_likelihoods: Floats) -> Floats:
        """The draws' weights under another likelihood."""
        return _normalised(log_likelihoods + self.log_prior(self.scores) - np.log(self._mixture))[0]

    def chosen(self, count: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """The places of equally weighted draws, in random order."""
        points = (np.arange(count) + rng.random()) / count
        places = np.searchsorted(np.cumsum(self.weights), points).clip(max=self.draws - 1)
        return rng.permutation(places)

    def resampled(self, count: int, rng: np.random.Generator) -> Floats:
        return self.scores[self.chosen(count, rng)]

    def typical(self, count: int, rng: np.random.Generator) -> Floats:
        """Points from where the sampler is looking, however far it has got."""
        if not self._shaping.any():
            return Proposal.like(self.shape).draw(count, rng)
        return self.scores[rng.choice(self.draws, count, p=self._shaping)]

    def run(
        self, likelihood: LogLikelihood, rng: np.random.Generator, effective: float, most_draws: int
    ) -> "Sampler":
        """Draw until there are `effective` samples, or `most_draws` draws in all."""
        wanted = max(effective, self.support)
        while self.effective_samples < wanted and self.draws < most_draws:
            # A proposal that is shaped from many draws hardly improves, so rounds can grow.
            count = max(
                self.round, min(2 * self.effective_samples, wanted - self.effective_samples)
            )
            self.add(likelihood, rng, int(count))
        return self

    def add(self, likelihood: LogLikelihood, rng: np.random.Generator, count: int) -> None:
        """One round of draws from `shape`."""
        proposal = Proposal.like(self.shape)
        if self._shaping is self.weights and self.effective_samples < _EFFICIENT * (
            self.draws - 2 * self.round
        ):
            proposal = proposal.curved(self.scores, self.weights)
        fresh = proposal.draw(count, rng)
        found = likelihood(fresh)

        known = self._mixture + count * proposal.density(self.scores, self._shaping, self._kept)
        self._rounds.append((count, proposal))
        mixture = sum(drawn * each.density(fresh) for drawn, each in self._rounds)
        self._mixture = np.concatenate([known, mixture])
        self.scores = np.concatenate([self.scores, fresh])
        found = np.where(np.isfinite(found), found, _IMPOSSIBLE)
        self.log_likelihoods = np.concatenate([self.log_likelihoods, found])
        self._capped = np.concatenate([self._capped, np.zeros(count)])
        if self.noisy:
            self._cap_freaks(likelihood, count)
        self._adapt()

    def aim_at(self, prior: Normal) -> "Sampler":
        self.prior = prior
        self._adapt()
        return self

    def afresh(self) -> "Sampler":
        """Another that starts where this one is."""
        return Sampler(self.shape, self.prior, self.noisy)

    def restart_at(self, shape: Normal) -> None:
        """Draw the next round from another place."""
        self.shape, self._shaping = shape, np.zeros(self.draws)

    def _cap_freaks(self, likelihood: LogLikelihood, count: int) -> None:
        """Estimate the heaviest of the last draws again.

        A particle filter now and then meets a rare history, and its estimate is then many times
        its usual one. That says nothing of the draw, yet would outweigh hundreds of others.
        """
        weights = self.weights_for(self.log_likelihoods)
        heaviest = self.draws - 1 - np.argsort(-weights[::-1][:count])[:_RECHECKED]
        heaviest = heaviest[weights[heaviest] > _HEAVY]
        if len(heaviest):
            again = likelihood(self.scores[heaviest].repeat(_REPEATS, axis=0)).reshape(-1, _REPEATS)
            steady = np.ptp(again.clip(_IMPOSSIBLE), axis=1) < 2 * _FREAK
            excess = (self.log_likelihoods[heaviest] - again.max(axis=1) - _FREAK).clip(0)
            self._capped[heaviest] = np.where(steady & np.isfinite(excess), excess, 0)
            self.log_likelihoods[heaviest] -= self._capped[heaviest]

    def _adapt(self) -> None:
        """Weigh the draws, and shape the next proposal after them."""
        log_weights = self.log_likelihoods + self.log_prior(self.scores) - np.log(self._mixture)
        self.weights, self.log_evidence = _normalised(log_weights)
        self.effective_samples = whole = _effective(self.weights)
        if self._capped.any():
            uncapped, self.log_evidence = _normalised(log_weights + self._capped)
            whole = _effective(uncapped)
        self.log_evidence_error = math.sqrt(max(1 / whole - 1 / self.draws, 0))
        searching = self.effective_samples < self.support
        self._shaping = _flattened(log_weights, self.support) if searching else self.weights
        mean, covariance = Normal.of(self.scores, self._shaping)
        # A few draws give a lopsided covariance, so some of the last one is kept.
        self._kept = len(mean) / (len(mean) + max(self.effective_samples, self.support))
        covariance = self._kept * self.shape.covariance + (1 - self._kept) * covariance
        if searching:  # a search that is moving is stretched along its step, or it would stall
            step = mean - self.shape.mean
            covariance += 0.5 * np.outer(step, step)
        self.shape = Normal(mean, covariance)


def _normalised(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to 1, and the log of their sum before."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, float(top + math.log(total))


def _effective(weights: Floats) -> float:
    return float(1 / (weights @ weights))


def _flattened(log_weights: Floats, support: int) -> Floats:
    """The weights, raised to the highest power at which `support` draws are effective."""
    below = log_weights - log_weights.max()
    ranked = -np.sort(-below)[: 8 * support]
    # At the last of these powers the best `support` draws are all but equal.
    powers = _POWERS * min(1, 8 / max(-ranked[support], 1e-9))
    weights = np.exp(powers[:, None] * ranked)
    enough = np.square(weights.sum(axis=1)) >= support * np.square(weights).sum(axis=1)
    return _normalised(powers[enough.argmax() if enough.any() else -1] * below)[0]
