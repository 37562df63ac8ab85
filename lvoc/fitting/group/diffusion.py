"""A quick approximation of the hierarchical diffusion model's group means, for use inside a search.

It is the model that the report samples, with a drift for each trial type and group and a threshold
for each group. Here each participant's likelihood is taken to be Gaussian, which makes the whole
model linear, and that approximation is repeated around its own solution.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.fitting.group.transfer import TIME_OUT, Transfer
from lvoc.stats.diffusion.likelihood import LATE_OUTLIERS, OUTLIER_DENSITY
from lvoc.task.outcomes import ANALYSED_TYPES

Floats = NDArray[np.float64]

TYPES = len(ANALYSED_TYPES)
# A participant's slots: a drift for each trial type, and then these.
LOG_THRESHOLD, START, NONDECISION, DRIFT_VARIANCE = range(TYPES, TYPES + 4)
SHARED = 3  # the last slots, whose means are the same for every group
OUTLIER = 0.05  # the default of `lvoc.stats.hierarchical_ddm`
OUTLIER_ODDS = OUTLIER / (1 - OUTLIER)
MOST_ROUNDS, SETTLED = 24, 0.004  # the second is a change in every mean between rounds
_LARGEST_STEP = np.array([1.0] * TYPES + [0.2, 0.05, 0.04, 0.6])
_FIRST_SD = np.array([0.4] * TYPES + [0.1, 0.01, 0.05, 0.001])
_SHARES_SD = np.array([0] * TYPES + [1, 2, 3, 4])  # one SD serves all the drifts


def by_group(means: Floats) -> Floats:
    """Of `approximate_means`, a row for each group: its drifts, and then its threshold."""
    return means[..., :-SHARED].reshape(*means.shape[:-1], -1, TYPES + 1)


def approximate_means(trials: Transfer) -> Floats:
    """Each group's drifts (NaN without trials) and threshold; then start, non-decision and sv²."""
    groups, slots = trials.group.max() + 1, np.arange(len(_FIRST_SD))
    parent = slots + (TYPES + 1) * np.where(slots < START, trials.group[:, None], groups - 1)
    size, sd = parent.max() + 1, _FIRST_SD.copy()
    pairs = (parent[:, :, None] * size + parent[:, None, :]).ravel()
    people = np.tile([0.5] * TYPES + [0.6, 0.5, 0.0, 0.5], (len(parent), 1))
    people[:, NONDECISION] = np.maximum(np.sort(trials.rt)[:, trials.rt.shape[1] // 25] - 0.1, 0)
    signs, aside = np.random.default_rng(0).choice([-1.0, 1.0], people.shape), 0 * people
    means = np.zeros(size)
    for _ in range(MOST_ROUNDS):
        # Slopes at a participant's mode alone would explain too much, and so underestimate sv.
        sides = _scores(trials, people + aside), _scores(trials, people - aside)
        slope, information = ((one + other) / 2 for one, other in zip(*sides, strict=True))
        pull, precision = slope + np.einsum("pij,pj->pi", information, people), sd**-2
        within = np.linalg.inv(information + np.diag(precision))
        aside = np.einsum("pij,pj->pi", np.linalg.cholesky(within), signs)
        # With the participants integrated out, the means have this precision and this pull.
        kept = precision[:, None] * within
        outer = np.bincount(pairs, (kept @ information).ravel(), size * size).reshape(size, size)
        before, covariance = means, np.linalg.inv(outer + 1e-6 * np.eye(size))
        means = covariance @ np.bincount(
            parent.ravel(), np.einsum("pij,pj->pi", kept, pull).ravel()
        )
        means -= covariance[-1] * min(means[-1], 0) / covariance[-1, -1]  # sv² is not negative
        best = np.einsum("pij,pj->pi", within, pull + precision * means[parent])
        step, away = best - people, best - means[parent]
        people += step / np.maximum(np.abs(step / _LARGEST_STEP).max(1, keepdims=True), 1)
        people[:, DRIFT_VARIANCE] = people[:, DRIFT_VARIANCE].mean()
        # MacKay's update: the squared deviations, over the number that the data determine.
        determined = np.bincount(_SHARES_SD, (1 - np.einsum("pii->pi", kept)).sum(0))
        variance = np.bincount(_SHARES_SD, (away**2).sum(0)) / np.maximum(determined, 1e-9)
        sd[:-1] = np.clip(np.sqrt(variance)[_SHARES_SD], _FIRST_SD / 10, _FIRST_SD * 5)[:-1]
        if np.abs(means - before).max() < SETTLED:
            break
    thresholds = np.unique(parent[:, LOG_THRESHOLD])
    means[thresholds] = np.exp(means[thresholds] + sd[LOG_THRESHOLD] ** 2 / 2)
    return np.where(outer.diagonal() > 0, means, np.nan)


@kernel(fastmath=True)
def _scores(trials: Transfer, people: Floats) -> tuple[Floats, Floats]:
    """Each participant's gradient, and the sum of their trials' gradients' outer products."""
    count, slots = people.shape
    slope, information = np.zeros((count, slots)), np.zeros((count, slots, slots))
    for person in range(count):
        x = people[person]
        a, z, sv2 = math.exp(x[LOG_THRESHOLD]), min(max(x[START], 0.2), 0.8), x[DRIFT_VARIANCE]
        for trial in range(trials.rt.shape[1]):
            kind, error = trials.trial_type[person, trial], trials.error[person, trial]
            time = trials.rt[person, trial] - x[NONDECISION]
            if kind < 0 or time < 0.005:
                continue
            if error == TIME_OUT:
                chance, score = _score_of_time_out(time, x[kind], a, z, sv2)
                weight = chance / (chance + OUTLIER_ODDS * LATE_OUTLIERS)
            else:
                density, score = _score(time, 1.0 - 2 * error, x[kind], a, z, sv2)
                weight = density / (density + OUTLIER_ODDS * OUTLIER_DENSITY)
            places = (np.intp(kind), LOG_THRESHOLD, START, NONDECISION, DRIFT_VARIANCE)
            for i in range(5):
                slope[person, places[i]] += weight * score[i]
                for j in range(i + 1):
                    information[person, places[i], places[j]] += weight**2 * score[i] * score[j]
        for i in range(slots):
            for j in range(i):
                information[person, j, i] = information[person, i, j]
    return slope, information


Score = tuple[float, float, float, float, float]


@kernel(fastmath=True, forceinline=True)
def _score(
    time: float, side: float, v: float, a: float, z: float, sv2: float
) -> tuple[float, Score]:
    """The density at the upper (+1) or lower (−1) bound, and its logarithm's gradient.

    These are the leading terms of `lvoc.ddm.density`, differentiated by v, log a, z, t and sv².
    """
    w, u = 0.5 + side * (0.5 - z), time / (a * a)
    if u < 0.5:
        near, far = math.exp(-2 * (1 - w) / u), math.exp(-2 * (1 + w) / u)
        images = w + (w - 2) * near + (w + 2) * far
        height, exponent = images / math.sqrt(2 * math.pi * u**3), -w * w / (2 * u)
        by_u = 2 * ((w - 2) * (1 - w) * near + (w + 2) * (1 + w) * far) / images + w * w / 2
        by_u = (by_u / u - 1.5) / u
        by_w = (1 + near + far + 2 * ((w - 2) * near - (w + 2) * far) / u) / images - w / u
    else:
        height, by_u = math.pi * math.sin(math.pi * w), -(math.pi**2) / 2
        exponent, by_w = by_u * u, math.pi / math.tan(math.pi * w)
    toward, distance, spread = side * v, a * w, 1 + sv2 * time
    exponent += (sv2 * distance**2 + toward * (2 * distance - toward * time)) / (2 * spread)
    surprise = (distance - toward * time) / spread
    drift = toward + sv2 * surprise  # this trial's own, given its time
    return height * math.exp(exponent) / (a * a * math.sqrt(spread)), (
        side * surprise,
        drift * distance - 2 * u * by_u - 2,
        -side * (by_w + a * drift),
        (drift * drift + sv2 / spread) / 2 - by_u / (a * a),
        (surprise * surprise - time / spread) / 2,
    )


@kernel(fastmath=True)
def _score_of_time_out(
    time: float, v: float, a: float, z: float, sv2: float
) -> tuple[float, Score]:
    """Its chance, and the mean gradient of the response to come, whose wait is exponential."""
    wait = 2 / ((math.pi / a) ** 2 + (v / (1 + sv2 * time)) ** 2)
    upper, p = _score(time + wait, 1.0, v, a, z, sv2)
    lower, q = _score(time + wait, -1.0, v, a, z, sv2)
    s = (upper + 1e-300) / (upper + lower + 2e-300)
    return (upper + lower) * math.e * wait, (
        q[0] + s * (p[0] - q[0]),
        q[1] + s * (p[1] - q[1]),
        q[2] + s * (p[2] - q[2]),
        q[3] + s * (p[3] - q[3]),
        q[4] + s * (p[4] - q[4]),
    )
