"""The likelihood of LVOC or the hybrid, by a particle filter over the hidden control signals.

Each particle is a learner with one possible history of signals. It proposes the next signal
given the response: 0 and 1 with their exact probabilities, and one draw from between them.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined, kernel
from lvoc.models.fast import belief, evidence
from lvoc.models.fast.agents import pull, update_pulls, value_scale, vigour
from lvoc.models.fast.belief import Beliefs
from lvoc.models.fast.evidence import Evidence
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, aligned, if_less, load, store, total
from lvoc.models.fast.student import student_cdf, student_falloff, student_peak
from lvoc.models.parameter import Values
from lvoc.models.plain.signals import best_control, partial_range
from lvoc.models.resampling import RESAMPLE_BELOW, systematic_sources
from lvoc.models.trial import PROBE, Trials

Doubles = NDArray[np.float64]
_ORDERS = 64
_TINY = 1e-18  # keeps a product of two weights within float32
_EXPECTED, _INFERRED, _VALUE, _VALUE_SD, _ERROR, _PULL = range(6)  # as in the models' latents


class Filter(NamedTuple):
    beliefs: Beliefs
    evidence: Evidence
    weights: Floats
    # Each particle's prior chances of no control, full control and its partial draw.
    none: Floats
    full: Floats
    partial: Floats
    partial_control: Floats
    strata: Floats  # rows of evenly spaced points in [0, 1), each in its own order
    sources: NDArray[np.int64]


def new_filter(particles: int, trials: Trials) -> Filter:
    """Room for `particles`, rounded up to whole lanes."""
    beliefs = belief.new_beliefs(particles, trials)
    count = len(beliefs.mean)
    weights, none, full, partial, control = aligned(5, count)
    shared = _strata(count), np.empty(count, np.int64)
    return Filter(
        beliefs, evidence.new_evidence(trials), weights, none, full, partial, control, *shared
    )


@lru_cache(maxsize=16)
def _strata(count: int) -> Floats:
    points = np.tile(np.arange(count, dtype=np.float32) / count, (_ORDERS, 1))
    return np.random.default_rng(0).permuted(points, axis=1)


@kernel
def score(
    state: Filter,
    keys: NDArray[np.void],
    values: Values,
    trials: Trials,
    deadline: float,
    first: int,
    with_choices: bool,
    rng: Generator,
    scores: Doubles,
    trace: Doubles,
) -> None:
    """Add to `scores[set]` the log likelihoods of responses, and of choices, from trial `first`.

    The likelihood's estimate is unbiased. `keys` has each set's pulls, or is empty without any.
    """
    beliefs, told, count, tracing = state.beliefs, state.evidence, len(state.weights), len(trace)
    for at in range(len(values) if len(trials) else 0):
        p = values[at]
        for t in range(len(trials)):
            added, factor = 0.0, 1.0
            if len(keys):
                added, factor = pull(keys[at], p, trials[t]), vigour(keys[at], p)
                if trials[t].choice != PROBE:
                    update_pulls(keys[at], p, trials[t])
                if tracing:
                    trace[t, _PULL] += added
            told.drift_at_0[t] = factor * (added - p.drift_automatic)
            told.drift_at_1[t] = factor * (added + p.drift_controlled)
        evidence.prepare(told, p, deadline)
        belief.forget(beliefs, 0, p, trials[0].cue2 >= 0)
        for k in range(count):
            belief.copy(beliefs, 0, k)
            state.weights[k] = 1
        mass, summed, product = float(count), 0.0, 1.0
        for t in range(len(trials)):
            trial, shape = trials[t], belief.shape_after(t)
            places = belief.places_of(beliefs, trial)
            for k in range(count):
                belief.predict(beliefs, k, places)
            _propose(state, p.effort_cost, shape, rng.random())
            if tracing:
                _trace_before(state, shape, mass, trace[t])
                if trial.choice == PROBE:
                    continue
            if not trial.timed or (with_choices and t >= first):
                evidence.tabulate(told, p, t, deadline)
            if with_choices and t >= first:
                scores[at, 1] += _log_choice_chance(state, trial.choice, mass)
            log_scale = told.log_scale[t] if trial.timed else told.greatest[trial.choice]
            if log_scale < evidence.IMPOSSIBLE:
                summed = scores[at, 1] = -math.inf
                break
            mass, squares, inferred = _weigh(
                state, t, trial.timed, trial.choice, mass, rng.random()
            )
            if t >= first:
                summed, product = summed + log_scale, product * mass
                if product < 1e-200:
                    summed, product = summed + math.log(product), 1.0
            gained = trial.points - p.time_cost * trial.rt
            if tracing:
                trace[t, _INFERRED] += inferred / mass
                trace[t, _ERROR] += gained - _expected_payoff(state) / mass
            for block in range(0, count, WIDTH):
                belief.observe(beliefs, block, gained)
            for k in range(count):
                belief.update(beliefs, k, places)
            if mass * mass < RESAMPLE_BELOW * count * squares:
                _resample(state, rng.random())
                mass = float(count)
        scores[at, 0] += summed + math.log(product)


@inlined
def _uniforms(strata: Floats, first: int, uniform: float) -> Lanes:
    """Stratified draws for all particles from one uniform, which picks an order and a shift."""
    order = int(uniform * _ORDERS)
    moved = load(strata, order * strata.shape[1] + first) + (uniform * _ORDERS - order)
    return moved - math.floor(moved)


@inlined
def _propose(state: Filter, cost: float, shape: float, uniform: float) -> None:
    """Set each particle's chances of the three kinds of signal, before the response is seen."""
    beliefs, freedom, peak = state.beliefs, 2 * shape, student_peak(2 * shape)
    for first in range(0, len(state.weights), WIDTH):
        mean, previous = load(beliefs.mean, first) - cost, load(beliefs.control, first)
        per_point = 1 / value_scale(beliefs, first, shape)
        low, high = partial_range(previous)
        store(state.none, first, student_cdf((low - mean) * per_point, freedom))
        store(state.full, first, student_cdf((mean - high) * per_point, freedom))
        value = low + (high - low) * _uniforms(state.strata, first, uniform)
        density = student_falloff((value - mean) * per_point, freedom) * peak * per_point
        store(state.partial, first, density * (high - low))
        store(state.partial_control, first, best_control(value, previous))


@inlined
def _log_choice_chance(state: Filter, choice: int, mass: float) -> float:
    """The log of the particles' mean chance of a choice, at whatever time."""
    told, summed = state.evidence, 0.0
    if_none, if_full = evidence.chances_at_ends(told, choice)
    for first in range(0, len(state.weights), WIDTH):
        between = evidence.chance_at(told, choice, load(state.partial_control, first))
        chance = load(state.partial, first) * between
        chance += load(state.none, first) * if_none + load(state.full, first) * if_full
        summed += total(load(state.weights, first) * max(chance, _TINY))
    return float(math.log(summed / mass) + told.greatest[choice])


@inlined
def _weigh(
    state: Filter, t: int, timed: bool, choice: int, mass: float, uniform: float
) -> tuple[float, float, float]:
    """Choose each particle's signal given the response, and weigh it by the response's chance.

    The old weights' sum is `mass`. Returns the new weights' sum, their sum of squares, and the
    sum of the signals that they weigh.
    """
    told = state.evidence
    if_none, if_full = told.if_none[t], told.if_full[t]
    if not timed:
        if_none, if_full = evidence.chances_at_ends(told, choice)
    sums = squares = signals = load(state.weights, 0) * 0
    for first in range(0, len(state.weights), WIDTH):
        control = load(state.partial_control, first)
        if timed:
            if_partial = evidence.density_at(told, t, control)
        else:
            if_partial = evidence.chance_at(told, choice, control)
        none, full = load(state.none, first) * if_none, load(state.full, first) * if_full
        partial = load(state.partial, first) * if_partial
        chance = none + full + partial
        pick = chance * _uniforms(state.strata, first, uniform)
        belief.exert(
            state.beliefs, first, if_less(pick, none + full, if_less(pick, none, 0.0, 1.0), control)
        )
        before = max(load(state.weights, first) * (1 / mass), _TINY)
        weights = before * max(chance, _TINY)
        store(state.weights, first, weights)
        sums, squares = sums + weights, squares + weights * weights
        signals += before * (full + partial * control)
    return float(total(sums)), float(total(squares)), float(total(signals))


@inlined
def _resample(state: Filter, uniform: float) -> None:
    systematic_sources(state.weights, uniform, state.sources)
    for k in range(len(state.sources)):
        if state.sources[k] != k:
            belief.copy(state.beliefs, state.sources[k], k)
        state.weights[k] = 1


@inlined
def _trace_before(state: Filter, shape: float, mass: float, latents: Doubles) -> None:
    for first in range(0, len(state.weights), WIDTH):
        weights = load(state.weights, first) * (1 / mass)
        full, partial = load(state.full, first), load(state.partial, first)
        control = full + partial * load(state.partial_control, first)
        latents[_EXPECTED] += total(weights * control / (load(state.none, first) + full + partial))
        latents[_VALUE] += total(weights * load(state.beliefs.mean, first))
        latents[_VALUE_SD] += total(weights * value_scale(state.beliefs, first, shape))


@inlined
def _expected_payoff(state: Filter) -> float:
    """The weighted sum of c·θ + effort, from which the points less the time's cost depart."""
    beliefs, summed = state.beliefs, 0.0
    for first in range(0, len(state.weights), WIDTH):
        expected = load(beliefs.control, first) * load(beliefs.mean, first)
        summed += total(load(state.weights, first) * (expected + load(beliefs.effort, first)))
    return summed
