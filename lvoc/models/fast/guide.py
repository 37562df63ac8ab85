"""Let a particle filter look ahead, by telling it what later trials say of each hidden signal.

A signal changes what is learned, and so every later choice of a signal. A plain filter finds out
only afterwards that all its particles took a wrong turn. A guide tilts each choice by its effect
on the later trials and takes the tilt out again as they arrive, so the estimate stays unbiased
however poor the guide is (a twisted filter; Whiteley & Lee, 2014; Heng et al., 2020).

Full control has the chance T(z), where z is the value of control over its scale. Around some
reference histories, trial u's z moves linearly with the departures x from their mean:

    x = Σ (c − mean c)·(1, surplus)          δz_u = senses_u·x

where the sums are kept for each cell of the cues and for each ink-word pair, and a trial's surplus
is its payoff less its cell's usual one. The log chance of the references' signal on trial u is
about slope·δz − bend·δz²/2, and the sum of that over the later trials is the tilt.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.models import belief, control
from lvoc.models.fast.belief import shape_after
from lvoc.models.fast.lanes import WIDTH, Floats, add, add_outer, aligned
from lvoc.models.fast.student import student_cdf, student_falloff, student_peak
from lvoc.models.parameter import Values
from lvoc.models.plain.compiler import compilable
from lvoc.models.plain.states import blank_record
from lvoc.models.trial import Trials
from lvoc.task.design import COLOR_COUNT

# Runs a filter with a guide for each row of the histories, fills them in, and gives the estimates.
Filtering = Callable[["Guide | None", Floats], NDArray[np.float64]]

_FILTERS, _MOST_GUIDES = 8, 10
_AGREED, _STEADY, _NOISY, _LOST = 0.5, 1.5, 2.0, 3.0  # in nats
# The whole bend finds the way soonest. But a guide that is too narrow shuts out real histories.
_SOFT = 0.55
_FAINTEST = 1e-6  # of a signal, so that every trial has a gain
_BLANK = blank_record(belief.LATENTS, belief.STATE)

STEP = np.dtype(
    # The stimulus by its first appearance; then where in x its cell, its pair and all so far are.
    [(name, np.uint32) for name in ("stimulus", "cell", "pair", "width")]
    + [
        (name, np.float32)
        for name in ("control", "payoff", "surplus", "slope", "bend", "reward", "price")
    ]
)

_features, _moments = compilable(belief.features), compilable(belief.moments)
_update = compilable(belief.update)


class Tilts(NamedTuple):
    """A departure d = c − `control` is tilted by d·(`reward` − `crowding`·x − d·`price`/2)."""

    steps: NDArray[np.void]
    senses: Floats  # a row for each trial
    crowding: Floats


NO_TILTS = Tilts(np.zeros(0, STEP), aligned(0, 0), aligned(0, 0))


@dataclass(frozen=True)
class Guide:
    steps: NDArray[np.void]
    values: Values  # one record
    trials: Trials

    @classmethod
    def following(cls, histories: Floats, values: Values, trials: Trials, stiffness: float) -> Self:
        """`histories[k, t]` is a signal and its z. `stiffness` multiplies the bends."""
        steps = np.zeros(len(trials), STEP)
        _fit_steps(steps, histories, stiffness)
        cells = _numbered(COLOR_COUNT * trials["cue2"] + trials["cue1"])
        pairs = _numbered(COLOR_COUNT * trials["ink"] + trials["word"])
        steps["stimulus"] = _numbered(COLOR_COUNT**2 * cells + pairs)
        steps["cell"], steps["pair"] = 2 * cells, 2 * (cells.max() + 1 + pairs)
        steps["width"] = np.maximum.accumulate(steps["pair"]) + 2
        payoffs = trials["points"] - values["time_cost"] * trials["rt"] - control.effort(1, 0.5)
        shares = steps["control"] + _FAINTEST
        usual = np.bincount(cells, shares * payoffs) / np.bincount(cells, shares)
        steps["payoff"], steps["surplus"] = payoffs, payoffs - usual[cells]
        return cls(steps, values, trials)

    @cached_property
    def tilts(self) -> Tilts:
        count, size = len(self.steps), -(-int(self.steps["width"][-1]) // WIDTH) * WIDTH
        tilts = Tilts(self.steps, aligned(count, size), aligned(count, size))
        _sense(tilts, _BLANK.copy(), self.values, self.trials)
        _look_back(tilts, aligned(size, size), aligned(1, size)[0])
        return tilts

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels between processes without its tilts, which are far larger."""
        return type(self), (self.steps, self.values, self.trials)


def improved(
    guide: Guide | None, values: Values, trials: Trials, filtered: Filtering
) -> tuple[Guide | None, float, float]:
    """The best of this guide and some new ones, the nats that it gains, and its variance.

    Each new one follows the best histories so far. A poor guide's estimates fall short, so the best
    is the one whose log estimates are highest.
    """
    latest, leader, estimates = guide, guide, []
    histories: list[Floats] = []
    while True:
        drawn = np.zeros((_FILTERS, len(trials), 2), np.float32)
        estimates.append(filtered(latest, drawn))
        if not (len(trials) and np.isfinite(estimates[-1]).all()):
            return guide, 0.0, 0.0
        histories.extend(drawn)
        heights, spreads = np.mean(estimates, axis=1), np.std(estimates, axis=1, ddof=1)
        best, *others = np.argsort(-heights, kind="stable")
        leader = latest if best == len(estimates) - 1 else leader
        # A guide can be steady and yet wrong, so a second must agree, allowing for its noise.
        hopes = heights[others] + np.minimum(spreads[others], _NOISY) ** 2 / 2
        agreed = spreads[best] < _STEADY and (hopes > heights[best] - _AGREED).any()
        if agreed or len(estimates) == _MOST_GUIDES:
            error = math.hypot(spreads[best], spreads[0]) / math.sqrt(_FILTERS)
            return leader, max(heights[best] - heights[0] - error, 0.0), spreads[best] ** 2
        kept = np.argsort(np.ravel(estimates))[-_FILTERS - len(histories) // 3 :]
        stiffness = 1.0 if spreads[best] > _LOST else _SOFT
        latest = Guide.following(np.array([histories[k] for k in kept]), values, trials, stiffness)


def _numbered(codes: NDArray[np.integer]) -> NDArray[np.intp]:
    """From 0, in order of first appearance."""
    _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places]


@kernel
def _fit_steps(steps: NDArray[np.void], histories: Floats, stiffness: float) -> None:
    count = len(histories)
    for t in range(len(steps)):
        freedom, signal, mean, bend = 2 * shape_after(t), 0.0, 0.0, 0.0
        peak = student_peak(freedom)
        for k in range(count):
            side = 1 if histories[k, t, 0] > 0.5 else -1
            z = max(side * histories[k, t, 1], -10.0)
            slope = peak * student_falloff(z, freedom) / student_cdf(z, freedom)
            signal, mean = signal + histories[k, t, 0] / count, mean + side * slope / count
            bend += slope * z * (freedom + 1) / (freedom + z * z) / count
        # Less the slopes' variance, since a signal that is in doubt can follow z (Louis, 1982).
        bend = stiffness * max(bend + mean * mean, 0.0)
        steps[t].control, steps[t].slope, steps[t].bend = signal, mean, bend


@kernel
def _sense(tilts: Tilts, states: NDArray[np.void], values: Values, trials: Trials) -> None:
    """Follow the mean history, and differentiate each z by each stimulus's count and surplus."""
    state, p, steps, most = states[0], values[0], tilts.steps, len(trials)
    places, firsts = np.empty((most, 7), np.int64), np.empty(most, np.int64)
    means, exact, members = np.empty(most), np.empty((most, 2)), np.zeros(tilts.senses.shape[1])
    gains = np.zeros(len(state.gain) + 1)  # the last stands for a feature that the design lacks
    met, rate = 0, 1.0
    for t in range(len(trials)):
        step, trial, senses = steps[t], trials[t], tilts.senses[t]
        mean, variance = _moments(state, p, trial)
        scale, signal = math.sqrt(variance * rate / shape_after(t)), max(step.control, _FAINTEST)
        z = (mean - p.effort_cost) / scale
        # A share of a trial weighs as a whole one would at the square root of its signal.
        _update(state, p, trial, math.sqrt(signal), math.sqrt(signal) * step.payoff)
        if step.stimulus == met:
            for i, (feature, _) in enumerate(_features(p, trial)):
                places[met, i] = state.places[feature] if feature >= 0 else -1
            means[met], firsts[met], met = mean, t, met + 1
            members[step.cell] += 1
            members[step.pair] += 1
        for i in range(state.met):
            gains[i] = state.gain[i]
        learned = signal * (step.payoff - mean) / (1 + signal * variance)
        for r in range(met):
            shared, its_mean, own = 0.0, means[r], steps[firsts[r]]
            for i in range(7):
                shared += gains[places[r, i]]
            widened = 0.5 * its_mean * its_mean / rate - shared * shared / variance
            by_payoff = shared / scale + z / 2 * its_mean / rate
            by_count = -shared * its_mean / scale - z / 2 * widened
            exact[r, 0], exact[r, 1] = by_count + by_payoff * (own.payoff - own.surplus), by_payoff
            means[r] += shared * learned
        # A cell gets the mean over its stimuli, and a pair the mean of what is then left.
        for r in range(met):
            cell = steps[firsts[r]].cell
            for i in range(2):
                senses[cell + i] += exact[r, i] / members[cell]
        for r in range(met):
            cell, pair = steps[firsts[r]].cell, steps[firsts[r]].pair
            for i in range(2):
                senses[pair + i] += (exact[r, i] - senses[cell + i]) / members[pair]
        rate += (learned * (step.payoff - mean) + (1 - signal) * step.payoff**2) / 2


@kernel
def _look_back(tilts: Tilts, bends: Floats, slopes: Floats) -> None:
    """Sum the later trials' quadratics in x, from the last trial to the first."""
    for t in range(len(tilts.steps) - 1, -1, -1):
        step, crowding = tilts.steps[t], tilts.crowding[t]
        step.reward = step.price = 0
        for place in (step.cell, step.pair):
            add(crowding, 1.0, bends[place])
            add(crowding, step.surplus, bends[place + 1])
        for place in (step.cell, step.pair):
            step.reward += slopes[place] + step.surplus * slopes[place + 1]
            step.price += crowding[place] + step.surplus * crowding[place + 1]
        add(slopes, step.slope, tilts.senses[t])
        add_outer(bends, step.bend, tilts.senses[t], step.width)
