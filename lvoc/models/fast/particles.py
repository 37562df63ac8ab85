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


def new_filter(particles: int, trials: Trials, tilts: Tilts, with_histories: bool) -> Filter:
    """Room for `particles`, rounded up to whole lanes."""
    beliefs = belief.new_beliefs(particles, trials, 1 + tilts.senses.shape[1])
    count, kept = -(-particles // WIDTH) * WIDTH, len(trials) * with_histories
    loaded, counts = (
        np.empty((len(trials), len(beliefs.places)), np.uint32),
        np.empty(len(trials), int),
    )
    _list_loaded(beliefs, trials, loaded, counts)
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


@kernel
def _list_loaded(
    beliefs: Beliefs, trials: Trials, loaded: NDArray[np.uint32], counts: NDArray[np.int64]
) -> None:
    """A trial's ink and word, and each cell in which that pair has been seen."""
    seen = np.zeros((COLOR_COUNT, COLOR_COUNT, beliefs.cells), np.bool_)
    for t, trial in enumerate(trials):
        loaded[t, 0], loaded[t, 1], counts[t] = trial.ink, COLOR_COUNT + trial.word, 2
        for cell in range(beliefs.cells):
            seen[trial.ink, trial.word, cell] |= cell == belief.cell_of(beliefs, trial)
            if seen[trial.ink, trial.word, cell]:
                loaded[t, counts[t]] = COLORS + cell
                counts[t] += 1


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
            if trial.choice == PROBE:
                for first in range(0, count, WIDTH):
                    _options(state, first, p, trial, t, rng.random(), trace)
                continue
            if with_choices or not trial.timed:
                evidence.tabulate(told, p, t, deadline)
            log_scale = told.log_scale[t] if trial.timed else told.greatest[trial.choice]
            if log_scale < evidence.IMPOSSIBLE:
                summed = scores[at, 1] = -math.inf
                break
            mass, chosen = _advance(state, p, trial, t, with_choices, rng.random(), trace)
            if with_choices:
                scores[at, 1] += math.log(chosen) + told.greatest[trial.choice]
            summed, product = summed + log_scale, product * mass
            if not 1e-200 < product < 1e200:
                summed, product = summed + math.log(product), 1.0
            if t == len(trials) - 1:
                summed += _untilt(state)
                mass = 1.0
            resampled = _normalise(state.weights, mass) * RESAMPLE_BELOW * count > 1
            if resampled:
                _resample(state, rng.random())
            for k in range(count if len(histories) else 0):
                state.parents[t, k] = state.sources[k] if resampled else k
        scores[at, 0] += summed + math.log(product)
        if len(histories) and summed > -math.inf:
            _draw_history(state, rng.random(), histories[at])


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
    pair, guided = belief.pair_of(beliefs, trial), len(state.tilts.steps) > 0
    second = uniform * 2**28 - math.floor(uniform * 2**28)  # it has digits enough for two
    if_none, if_full = told.if_none[t], told.if_full[t]
    if not trial.timed:
        if_none, if_full = evidence.chances_at_ends(told, trial.choice)
    mass = chosen = signals = errors = load(state.weights, 0) * 0
    for first in range(0, count, WIDTH):
        at, before = first // WIDTH * beliefs.size, load(state.weights, first)
        options, z = _options(state, first, p, trial, t, uniform, trace)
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
            tilts = _tilts(state, at, t, between)
            none, full = none * math.exp(tilts[0]), full * math.exp(tilts[1])
            partial *= math.exp(tilts[2])
        chance = none + full + partial
        pick = chance * _uniforms(state.strata, first, second)
        signal = if_less(pick, none + full, if_less(pick, none, 0.0, 1.0), between)
        if guided:
            tilt = if_less(pick, none + full, if_less(pick, none, tilts[0], tilts[1]), tilts[2])
            _depart(state, at, t, signal, tilt)
        if len(state.taken):
            store(state.taken, 2 * t * count + first, signal)
            store(state.taken, (2 * t + 1) * count + first, z)
        error = belief.update(beliefs, at, pair, signal, trial.points - p.time_cost * trial.rt)
        store(state.weights, first, before * chance)
        mass += before * chance
        signals += before * (full + partial * between)
        errors += before * chance * error
    if len(trace):
        trace[t, _INFERRED] += total(signals) / total(mass)
        trace[t, _ERROR] += total(errors) / total(mass)
    return float(total(mass)), float(total(chosen))


@inlined
def _options(
    state: Filter, first: int, p: Record, trial: Record, t: int, uniform: float, trace: Doubles
) -> tuple[Options, Lanes]:
    """Show a block the stimulus. Returns also z, which is its value of control over the scale."""
    beliefs, shape = state.beliefs, belief.shape_after(t)
    memory, at, pair = beliefs.memory, first // WIDTH * beliefs.size, belief.pair_of(beliefs, trial)
    belief.show(beliefs, at, trial)
    belief.predict(beliefs, at, pair, state.loaded[t], state.counts[t])

    mean, previous = load(memory, at + MEAN) - p.effort_cost, load(memory, at + CONTROL)
    scale, freedom = belief.value_scale(beliefs, at, shape), 2 * shape
    per_point, (low, high) = 1 / scale, partial_range(previous)
    value = low + (high - low) * _uniforms(state.strata, first, uniform)
    density = student_falloff((value - mean) * per_point, freedom) * student_peak(freedom)
    none = student_cdf((low - mean) * per_point, freedom)
    full = student_cdf((mean - high) * per_point, freedom)
    partial, between = density * per_point * (high - low), best_control(value, previous)
    if len(trace):
        weights = load(state.weights, first)
        trace[t, _EXPECTED] += total(weights * (full + partial * between) / (none + full + partial))
        trace[t, _VALUE] += total(weights * load(memory, at + MEAN))
        trace[t, _VALUE_SD] += total(weights * scale)
    return Options(none, full, partial, between), (mean - (low + high) * 0.5) * per_point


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
def _tilts(state: Filter, at: int, t: int, between: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Of no control, full control and the partial draw, less the tilt that foresaw this trial."""
    tilts, memory, start = state.tilts, state.beliefs.memory, at + state.beliefs.spare + _DEPARTURES
    step = tilts.steps[t]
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
def _depart(state: Filter, at: int, t: int, signal: Lanes, tilt: Lanes) -> None:
    memory, spare, step = state.beliefs.memory, at + state.beliefs.spare, state.tilts.steps[t]
    departure, own = signal - step.control, spare + _DEPARTURES + step.place * WIDTH
    store(memory, own, load(memory, own) + departure)
    store(memory, own + WIDTH, load(memory, own + WIDTH) + departure * step.payoff)
    store(memory, spare + _TILTED, load(memory, spare + _TILTED) + tilt)


@inlined
def _untilt(state: Filter) -> float:
    """Take out what is left of the tilts, which is nothing unless some were capped.

    The weights then add up to 1. Returns the log of the factor by which their sum had changed.
    """
    beliefs, weights, before, top = state.beliefs, state.weights, 0.0, -math.inf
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


@inlined
def _resample(state: Filter, uniform: float) -> None:
    systematic_sources(state.weights, uniform, state.sources)
    for k in range(len(state.sources)):
        if state.sources[k] != k:
            belief.copy(state.beliefs, state.sources[k], k)
        state.weights[k] = 1 / len(state.sources)


@inlined
def _draw_history(state: Filter, uniform: float, history: Floats) -> None:
    k, count = 0, len(state.weights)
    while k < count - 1 and (uniform := uniform - state.weights[k]) > 0:
        k += 1
    for t in range(len(history) - 1, -1, -1):
        k = state.parents[t, k]
        history[t, 0], history[t, 1] = state.taken[t, k], state.taken[t, count + k]
