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

from lvoc.compiled import inlined, kernel, subroutine
from lvoc.models.fast import belief, evidence
from lvoc.models.fast.agents import pull, update_pulls, vigour
from lvoc.models.fast.belief import COLORS, CONTROL, MEAN, Beliefs
from lvoc.models.fast.evidence import Evidence
from lvoc.models.fast.guide import Tilts
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, aligned, if_less, load, store, total
from lvoc.models.fast.student import student_cdf, student_falloff, student_peak
from lvoc.models.parameter import Values
from lvoc.models.plain.signals import best_control, partial_range
from lvoc.models.resampling import RESAMPLE_BELOW, systematic_sources
from lvoc.models.trial import PROBE, Record, Trials
from lvoc.task.design import COLOR_COUNT

Doubles = NDArray[np.float64]
_ORDERS = 64
# These three keep a weight times a chance times a tilt within float32.
_LEAST_WEIGHT, _LEAST_CHANCE, _MOST_TILT = 1e-12, 1e-18, 16.0
_EXPECTED, _INFERRED, _VALUE, _VALUE_SD, _ERROR, _PULL = range(6)  # as in the models' latents
_TILTED, _DEPARTURES = 0, WIDTH  # the spare rows: the sum of a particle's tilts, and its x


class Filter(NamedTuple):
    beliefs: Beliefs
    evidence: Evidence
    tilts: Tilts
    weights: Floats  # which add up to 1
    strata: Floats  # rows of evenly spaced points in [0, 1), each in its own order
    sources: NDArray[np.int64]
    # For each trial, the weights of the belief that can have a loading, and how many they are.
    loaded: NDArray[np.uint32]
    counts: NDArray[np.int64]
    # If histories are wanted: each trial's signals and their z, and whom each particle copied.
    taken: Floats
    parents: NDArray[np.int64]


class Options(NamedTuple):
    """A block's chances of no control, full control and its partial draw, before the response."""

    none: Lanes
    full: Lanes
    partial: Lanes
    partial_control: Lanes
    z: Lanes  # how far the value is above where control starts to pay, in scales


def new_filter(particles: int, trials: Trials, tilts: Tilts, with_histories: bool) -> Filter:
    """Room for `particles`, rounded up to whole lanes."""
    beliefs = belief.new_beliefs(particles, trials, 1 + tilts.senses.shape[1])
    count, kept = -(-particles // WIDTH) * WIDTH, len(trials) * with_histories
    loaded, counts = _loaded(beliefs, trials)
    return Filter(
        beliefs=beliefs,
        evidence=evidence.new_evidence(trials),
        tilts=tilts,
        weights=aligned(1, count)[0],
        strata=_strata(count),
        sources=np.empty(count, np.int64),
        loaded=loaded,
        counts=counts,
        taken=aligned(kept, 2 * count),
        parents=np.empty((kept, count), np.int64),
    )


@lru_cache(maxsize=16)
def _strata(count: int) -> Floats:
    points = np.tile(np.arange(count, dtype=np.float32) / count, (_ORDERS, 1))
    return np.random.default_rng(0).permuted(points, axis=1)


def _loaded(beliefs: Beliefs, trials: Trials) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """A trial's ink and word, and each cell in which that pair has been seen; and their number."""
    loaded = np.empty((len(trials), 2 + beliefs.cells), np.uint32)
    loaded[:, 0], loaded[:, 1] = trials["ink"], COLOR_COUNT + trials["word"]
    if not beliefs.cells:
        return loaded, np.full(len(trials), 2)
    pairs, times = COLOR_COUNT * trials["ink"] + trials["word"], np.arange(len(trials))
    firsts = np.full((COLOR_COUNT**2, beliefs.cells), len(trials))
    np.minimum.at(firsts, (pairs, trials["cue1"] + beliefs.levels * trials["cue2"].clip(0)), times)
    loaded[:, 2:] = COLORS + firsts.argsort(axis=1)[pairs]
    return loaded, 2 + (firsts[pairs] <= times[:, None]).sum(axis=1)


@kernel
def score(
    state: Filter,
    keys: NDArray[np.void],
    values: Values,
    trials: Trials,
    deadline: float,
    with_choices: bool,
    rng: Generator,
    scores: Doubles,
    trace: Doubles,
    histories: Floats,
) -> None:
    """Add to `scores[set]` the log likelihoods of responses, and of choices.

    The first is the log of an unbiased estimate. The second and `trace` need a filter without a
    guide. `keys` has each set's pulls, and `histories` gets one for each set, unless it is empty.
    """
    beliefs, told, count = state.beliefs, state.evidence, len(state.weights)
    for at in range(len(values) if len(trials) else 0):
        p = values[at]
        _set_drifts(told, keys[at : at + 1], p, trials, trace)
        evidence.prepare(told, p, deadline)
        for block in range(0, len(beliefs.memory), beliefs.size):
            belief.forget(
                beliefs, block, p.prior_mean, p.prior_sd, p.global_prior_sd, p.pair_prior_sd
            )
        for k in range(count):
            state.weights[k] = 1 / count
        summed, product = 0.0, 1.0
        for t in range(len(trials)):
            trial = trials[t]
            if (with_choices or not trial.timed) and trial.choice != PROBE:
                evidence.tabulate(told, p, t, deadline)
            mass, chosen = _advance(state, p, trial, t, with_choices, rng.random(), trace)
            if trial.choice == PROBE:
                continue
            log_scale = told.log_scale[t] if trial.timed else told.greatest[trial.choice]
            if log_scale < evidence.IMPOSSIBLE:
                summed = scores[at, 1] = -math.inf
                break
            if with_choices:
                scores[at, 1] += math.log(chosen) + told.greatest[trial.choice]
            summed, product = summed + log_scale, product * mass
            if not 1e-200 < product < 1e200:
                summed, product = summed + math.log(product), 1.0
            if t == len(trials) - 1:
                summed += _untilt(beliefs, state.weights)
                mass = 1.0
            resampled = _normalise(state.weights, mass) * RESAMPLE_BELOW * count > 1
            if resampled:
                _resample(beliefs, state.weights, state.sources, rng.random())
            for k in range(count if len(histories) else 0):
                state.parents[t, k] = state.sources[k] if resampled else k
        scores[at, 0] += summed + math.log(product)
        if len(histories) and summed > -math.inf:
            _draw_history(state.weights, state.taken, state.parents, rng.random(), histories[at])


@inlined
def _set_drifts(
    told: Evidence, keys: NDArray[np.void], p: Record, trials: Trials, trace: Doubles
) -> None:
    for t in range(len(trials)):
        added, factor = 0.0, 1.0
        if len(keys):
            added, factor = pull(keys[0], p, trials[t]), vigour(keys[0], p)
            if trials[t].choice != PROBE:
                update_pulls(keys[0], p, trials[t])
            if len(trace):
                trace[t, _PULL] += added
        told.drift_at_0[t] = factor * (added - p.drift_automatic)
        told.drift_at_1[t] = factor * (added + p.drift_controlled)


@inlined
def _advance(
    state: Filter,
    p: Record,
    trial: Record,
    t: int,
    with_choices: bool,
    uniform: float,
    trace: Doubles,
) -> tuple[float, float]:
    """Choose each particle's signal given the response, weigh it by the response, and let it learn.

    Returns the sum of the new weights, and the chance of the choice at whatever time.
    """
    beliefs, told, count = state.beliefs, state.evidence, len(state.weights)
    shape = belief.shape_after(t)
    pair, guided = belief.pair_of(beliefs, trial), len(state.tilts.steps) > 0
    second = uniform * 2**28 - math.floor(uniform * 2**28)  # it has digits enough for two
    if_none, if_full = told.if_none[t], told.if_full[t]
    if not trial.timed and trial.choice != PROBE:
        if_none, if_full = evidence.chances_at_ends(told, trial.choice)
    mass = chosen = signals = errors = load(state.weights, 0) * 0
    for first in range(0, count, WIDTH):
        at, before = first // WIDTH * beliefs.size, load(state.weights, first)
        belief.show(beliefs, at, trial)
        belief.predict(beliefs, at, pair, state.loaded[t], state.counts[t])
        mean, scale = load(beliefs.memory, at + MEAN), belief.value_scale(beliefs, at, shape)
        previous, drawn = (
            load(beliefs.memory, at + CONTROL),
            _uniforms(state.strata, first, uniform),
        )
        options = _options(mean - p.effort_cost, scale, 2 * shape, previous, drawn)
        if len(trace):
            trace[t, _EXPECTED] += total(before * _expected_control(options))
            trace[t, _VALUE] += total(before * mean)
            trace[t, _VALUE_SD] += total(before * scale)
        if trial.choice == PROBE:
            continue
        between = options.partial_control
        if with_choices:
            chosen += before * _choice_chance(told, trial.choice, options)
        if trial.timed:
            if_partial = evidence.density_at(told, t, between)
        else:
            if_partial = evidence.chance_at(told, trial.choice, between)
        none = max(options.none * if_none, _LEAST_CHANCE)
        full = max(options.full * if_full, _LEAST_CHANCE)
        partial = options.partial * if_partial
        tilts = (between, between, between)
        if guided:
            tilts = _tilts(state.tilts, beliefs.memory, at + beliefs.spare, t, between)
            none, full = none * math.exp(tilts[0]), full * math.exp(tilts[1])
            partial *= math.exp(tilts[2])
        chance = none + full + partial
        pick = chance * _uniforms(state.strata, first, second)
        signal = if_less(pick, none + full, if_less(pick, none, 0.0, 1.0), between)
        if guided:
            tilt = if_less(pick, none + full, if_less(pick, none, tilts[0], tilts[1]), tilts[2])
            _depart(beliefs.memory, at + beliefs.spare, state.tilts.steps[t], signal, tilt)
        if len(state.taken):
            store(state.taken, 2 * t * count + first, signal)
            store(state.taken, (2 * t + 1) * count + first, options.z)
        error = belief.update(beliefs, at, pair, signal, trial.points - p.time_cost * trial.rt)
        store(state.weights, first, before * chance)
        mass += before * chance
        signals += before * (full + partial * between)
        errors += before * chance * error
    if len(trace) and trial.choice != PROBE:
        trace[t, _INFERRED] += total(signals) / total(mass)
        trace[t, _ERROR] += total(errors) / total(mass)
    return float(total(mass)), float(total(chosen))


@inlined
def _options(mean: Lanes, scale: Lanes, freedom: float, previous: Lanes, uniform: Lanes) -> Options:
    per_point, (low, high) = 1 / scale, partial_range(previous)
    value = low + (high - low) * uniform
    density = student_falloff((value - mean) * per_point, freedom) * student_peak(freedom)
    return Options(
        student_cdf((low - mean) * per_point, freedom),
        student_cdf((mean - high) * per_point, freedom),
        density * per_point * (high - low),
        best_control(value, previous),
        (mean - (low + high) * 0.5) * per_point,
    )


@inlined
def _expected_control(options: Options) -> Lanes:
    none, full, partial, between, _ = options
    return (full + partial * between) / (none + full + partial)


@inlined
def _uniforms(strata: Floats, first: int, uniform: float) -> Lanes:
    """Stratified draws for all particles from one uniform, which picks an order and a shift."""
    order = int(uniform * _ORDERS)
    moved = load(strata, order * strata.shape[1] + first) + (uniform * _ORDERS - order)
    return moved - math.floor(moved)


@inlined
def _choice_chance(told: Evidence, choice: int, options: Options) -> Lanes:
    if_none, if_full = evidence.chances_at_ends(told, choice)
    chance = options.partial * evidence.chance_at(told, choice, options.partial_control)
    return max(chance + options.none * if_none + options.full * if_full, _LEAST_CHANCE)


@inlined
def _tilts(
    tilts: Tilts, memory: Floats, spare: int, t: int, between: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Of no control, full control and the partial draw, less the tilt that foresaw this trial."""
    step, start = tilts.steps[t], spare + _DEPARTURES
    moved = crowded = moved_too = crowded_too = between * 0  # two sums each do not wait in turn
    for half in range(step.width // np.uint32(2)):
        i = half + half
        j = i + np.uint64(1)
        counts, payoffs = load(memory, start + i * WIDTH), load(memory, start + j * WIDTH)
        moved += counts * tilts.senses[t, i]
        moved_too += payoffs * tilts.senses[t, j]
        crowded += counts * tilts.crowding[t, i]
        crowded_too += payoffs * tilts.crowding[t, j]
    moved, reward = moved + moved_too, step.reward - crowded - crowded_too
    foreseen = moved * (step.slope - 0.5 * step.bend * moved)
    return (
        _tilt(step, reward, foreseen, 0.0),
        _tilt(step, reward, foreseen, 1.0),
        _tilt(step, reward, foreseen, between),
    )


@inlined
def _tilt(step: Record, reward: Lanes, foreseen: Lanes, signal: Lanes) -> Lanes:
    departure = signal - step.control
    tilt = departure * (reward - 0.5 * step.price * departure) - foreseen
    return min(max(tilt, -_MOST_TILT), _MOST_TILT)


@inlined
def _depart(memory: Floats, spare: int, step: Record, signal: Lanes, tilt: Lanes) -> None:
    departure = signal - step.control
    for place in (step.cell, step.pair):
        own = spare + _DEPARTURES + place * WIDTH
        store(memory, own, load(memory, own) + departure)
        store(memory, own + WIDTH, load(memory, own + WIDTH) + departure * step.surplus)
    store(memory, spare + _TILTED, load(memory, spare + _TILTED) + tilt)


@subroutine
def _untilt(beliefs: Beliefs, weights: Floats) -> float:
    """Take out what is left of the tilts, which is nothing unless some were capped.

    The weights then add up to 1. Returns the log of the factor by which their sum had changed.
    """
    before, top = 0.0, -math.inf
    for k in range(len(weights)):
        before += weights[k]
        tilted = beliefs.memory[belief.lane_of(beliefs, k) + beliefs.spare + _TILTED]
        weights[k] = math.log(weights[k]) - tilted
        top = max(top, weights[k])
    after = 0.0
    for k in range(len(weights)):
        weights[k] = math.exp(weights[k] - top)
        after += weights[k]
    for k in range(len(weights)):
        weights[k] /= after
    return top + math.log(after / before)


@inlined
def _normalise(weights: Floats, mass: float) -> float:
    """Returns the sum of their squares."""
    squares = load(weights, 0) * 0
    for first in range(0, len(weights), WIDTH):
        shares = load(weights, first) * (1 / mass)
        shares = if_less(shares, _LEAST_WEIGHT, 0.0, shares)
        store(weights, first, shares)
        squares += shares * shares
    return float(total(squares))


@subroutine
def _resample(
    beliefs: Beliefs, weights: Floats, sources: NDArray[np.int64], uniform: float
) -> None:
    systematic_sources(weights, uniform, sources)
    for k in range(len(sources)):
        if sources[k] != k:
            belief.copy(beliefs, sources[k], k)
        weights[k] = 1 / len(sources)


@subroutine
def _draw_history(
    weights: Floats, taken: Floats, parents: NDArray[np.int64], uniform: float, history: Floats
) -> None:
    k, count = 0, len(weights)
    while k < count - 1 and (uniform := uniform - weights[k]) > 0:
        k += 1
    for t in range(len(history) - 1, -1, -1):
        k = parents[t, k]
        history[t, 0], history[t, 1] = taken[t, k], taken[t, count + k]
