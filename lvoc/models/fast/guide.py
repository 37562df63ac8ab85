"""Let a particle filter look ahead, by telling it what later trials say of each hidden signal.

A signal changes what is learned, and so every later choice of a signal. A plain filter finds out
only afterwards that all its particles took a wrong turn. A guide tilts each choice by its effect
on the later trials and takes the tilt out again as they arrive, so the estimate stays unbiased
however poor the guide is (a twisted filter; Whiteley & Lee, 2014; Heng et al., 2020).

Full control has the chance T(z), where z is the value of control over its scale. Around some
reference histories, trial u's z moves linearly with the departures x from their mean:

    x = Σ (c − mean c)·(1, payoff), summed for each stimulus          δz_u = senses_u·x

and the log chance of the references' signal on that trial is about slope·δz − bend·δz²/2. Their
sum over the later trials is the tilt.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.models import belief
from lvoc.models.fast.belief import effort, shape_after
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
    [(name, np.uint32) for name in ("place", "width")]  # in x: of its stimulus, and of all so far
    + [(name, np.float32) for name in ("control", "payoff", "slope", "bend", "reward", "price")]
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
        shown = [trials[name] + 1 for name in ("word", "ink", "cue1", "cue2")]
        codes = np.ravel_multi_index(shown, [COLOR_COUNT + 1] * len(shown))
        _, firsts, stimuli = np.unique(codes, return_index=True, return_inverse=True)
        steps = np.zeros(len(trials), STEP)
        steps["place"] = 2 * firsts.argsort().argsort()[stimuli]
        steps["width"] = np.maximum.accumulate(steps["place"]) + 2
        _fit_steps(steps, histories, stiffness)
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
) -> tuple[Guide | None, float]:
    """The best of this guide and some new ones, and by how many nats it is clearly better.

    Each new one follows the best histories so far. A poor guide's estimates fall short, so the best
    is the one whose log estimates are highest.
    """
    latest, leader, estimates = guide, guide, []
    histories: list[Floats] = []
    while True:
        drawn = np.zeros((_FILTERS, len(trials), 2), np.float32)
        estimates.append(filtered(latest, drawn))
        if not (len(trials) and np.isfinite(estimates[-1]).all()):
            return guide, 0.0
        histories.extend(drawn)
        heights, spreads = np.mean(estimates, axis=1), np.std(estimates, axis=1, ddof=1)
        best, *others = np.argsort(-heights, kind="stable")
        leader = latest if best == len(estimates) - 1 else leader
        # A guide can be steady and yet wrong, so a second must agree, allowing for its noise.
        hopes = heights[others] + np.minimum(spreads[others], _NOISY) ** 2 / 2
        agreed = spreads[best] < _STEADY and (hopes > heights[best] - _AGREED).any()
        if agreed or len(estimates) == _MOST_GUIDES:
            error = math.hypot(spreads[best], spreads[0]) / math.sqrt(_FILTERS)
            return leader, max(heights[best] - heights[0] - error, 0.0)
        kept = np.argsort(np.ravel(estimates))[-_FILTERS - len(histories) // 3 :]
        stiffness = 1.0 if spreads[best] > _LOST else _SOFT
        latest = Guide.following(np.array([histories[k] for k in kept]), values, trials, stiffness)


@kernel
def _fit_steps(steps: NDArray[np.void], histories: Floats, stiffness: float) -> None:
    count = len(histories)
    for t in range(len(steps)):
        freedom, control, mean, bend = 2 * shape_after(t), 0.0, 0.0, 0.0
        peak = student_peak(freedom)
        for k in range(count):
            side = 1 if histories[k, t, 0] > 0.5 else -1
            z = max(side * histories[k, t, 1], -10.0)
            slope = peak * student_falloff(z, freedom) / student_cdf(z, freedom)
            control, mean = control + histories[k, t, 0] / count, mean + side * slope / count
            bend += slope * z * (freedom + 1) / (freedom + z * z) / count
        # Less the slopes' variance, since a signal that is in doubt can follow z (Louis, 1982).
        bend = stiffness * max(bend + mean * mean, 0.0)
        steps[t].control, steps[t].slope, steps[t].bend = control, mean, bend


@kernel
def _sense(tilts: Tilts, states: NDArray[np.void], values: Values, trials: Trials) -> None:
    """Follow the mean history, and differentiate each z by each stimulus's count and payoffs."""
    state, p, most = states[0], values[0], tilts.senses.shape[1] // 2
    means, places = np.empty(most), np.empty((most, 7), np.int64)
    gains = np.zeros(len(state.gain) + 1)  # the last stands for a feature that the design lacks
    met, rate, cost = 0, 1.0, effort(1.0, 0.5)
    for t in range(len(trials)):
        step, trial, senses = tilts.steps[t], trials[t], tilts.senses[t]
        step.payoff = trial.points - p.time_cost * trial.rt - cost
        mean, variance = _moments(state, p, trial)
        scale, signal = math.sqrt(variance * rate / shape_after(t)), max(step.control, _FAINTEST)
        z = (mean - p.effort_cost) / scale
        # A share of a trial weighs as a whole one would at the square root of its signal.
        _update(state, p, trial, math.sqrt(signal), math.sqrt(signal) * step.payoff)
        if step.place == 2 * met:
            for i, (feature, _) in enumerate(_features(p, trial)):
                places[met, i] = state.places[feature] if feature >= 0 else -1
            means[met], met = mean, met + 1
        for i in range(state.met):
            gains[i] = state.gain[i]
        learned = signal * (step.payoff - mean) / (1 + signal * variance)
        for r in range(met):
            shared, its_mean = 0.0, means[r]
            for i in range(7):
                shared += gains[places[r, i]]
            widened = 0.5 * its_mean * its_mean / rate - shared * shared / variance
            senses[2 * r] = -shared * its_mean / scale - z / 2 * widened
            senses[2 * r + 1] = shared / scale + z / 2 * its_mean / rate
            means[r] += shared * learned
        rate += (learned * (step.payoff - mean) + (1 - signal) * step.payoff**2) / 2


@kernel
def _look_back(tilts: Tilts, bends: Floats, slopes: Floats) -> None:
    """Sum the later trials' quadratics in x, from the last trial to the first."""
    for t in range(len(tilts.steps) - 1, -1, -1):
        step, crowding = tilts.steps[t], tilts.crowding[t]
        count, payoff = step.place, step.place + 1
        add(crowding, 1.0, bends[count])
        add(crowding, step.payoff, bends[payoff])
        step.reward = slopes[count] + step.payoff * slopes[payoff]
        step.price = crowding[count] + step.payoff * crowding[payoff]
        add(slopes, step.slope, tilts.senses[t])
        add_outer(bends, step.bend, tilts.senses[t], step.width)
