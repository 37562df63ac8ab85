"""LVOC's likelihood under continuous control, with sixteen particles side by side.

A particle that draws its control blindly often misses the one that explains a response, learns
from the wrong one, and never recovers. Here each draws a value of control from every stratum of its
belief, and picks among them given the response. `interference.log_likelihood` is the plain filter
that this one is tested against.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from lvoc.compiled import kernel
from lvoc.ddm.density import log_driftless
from lvoc.models.fast.lanes import WIDTH, Lanes, aligned, gather, if_less, load, store, total
from lvoc.models.general.belief import COVARIANCE, MEANS, Floats, draw_scale
from lvoc.models.general.control import intrinsic_cost, reaches_summit, summit
from lvoc.models.general.interference import Integers, Interference
from lvoc.models.general.parameters import Settings, step
from lvoc.models.general.particles import with_lapses
from lvoc.models.resampling import systematic_sources

LARGEST_VARIANCE = 1e4  # of a prior prediction; beyond it, single precision would lose the belief
CHANCES = np.array([0.04, 0.28, 0.36, 0.28, 0.04])  # of the strata
_POOL = 1024
_UNIFORMS = (np.random.default_rng(0).permutation(_POOL) + 0.5) / _POOL
_UNIFORMS = np.concatenate([_UNIFORMS, _UNIFORMS[:WIDTH]])
# Standard normal draws within each stratum, and then uniform ones. Lanes start at a random place.
_DRAWS = np.vstack(
    [ndtri(CHANCES.cumsum()[:, None] - CHANCES[:, None] * _UNIFORMS), _UNIFORMS], dtype=np.float32
)
# A block's rows of lanes. The weights' means follow, and then their covariance's lower triangle.
PREVIOUS, RATE, FIRST_MEAN = range(3)


def suits(task: Interference, start: Floats, s: Settings) -> bool:
    if not (task.continuous and reaches_summit(s)):
        return False
    variances = (task.plain + task.scaled) ** 2 @ start[COVARIANCE:].diagonal()
    return bool(variances.max() <= LARGEST_VARIANCE)


def log_likelihood(
    task: Interference,
    start: Floats,
    particles: int,
    stimuli: Integers,
    outcomes: Floats,
    s: Settings,
    rng: Generator,
) -> float:
    count = task.plain.shape[1]
    blocks = aligned(-(-particles // WIDTH), WIDTH * (FIRST_MEAN + count * (count + 3) // 2))
    return _filter(task, start, blocks, stimuli, outcomes, s, rng, _DRAWS)


@kernel(fastmath={"contract"})
def _filter(
    task: Interference,
    start: Floats,
    blocks: Any,
    stimuli: Integers,
    outcomes: Floats,
    s: Settings,
    rng: Generator,
    draws: Any,
) -> float:
    count, particles, found, shape = task.plain.shape[1], WIDTH * len(blocks), 0.0, 1.0
    for block in blocks:
        store(block, WIDTH * RATE, 1.0)
        for i in range(count):
            store(block, WIDTH * (FIRST_MEAN + i), start[MEANS, i])
            for j in range(i + 1):
                store(block, _place(count, i, j), start[COVARIANCE + i, j])
    weights, sources = np.full(particles, 1 / particles, np.float32), np.empty(particles, np.int64)
    scratch = np.empty(WIDTH * max(count, 2 * len(CHANCES)), np.float32)
    drifts = (task.drifts / s.noise).astype(np.float32)
    for trial, stimulus in enumerate(stimuli):
        rt, correct = outcomes[0, trial], outcomes[1, trial] == 1
        scaled, terms = task.scaled[stimulus], _density_terms(rt, correct, s)
        for place, block in enumerate(blocks):
            mean, sd = _value_of_control(block, scaled)
            sd *= math.sqrt(load(block, WIDTH * RATE)) * draw_scale(shape, 1.0, s.samples, rng)
            previous = load(block, WIDTH * PREVIOUS)
            control, density = _pick(
                mean - s.effort_cost, sd, previous, drifts[stimulus], terms, s, rng, draws, scratch
            )
            store(weights, WIDTH * place, load(weights, WIDTH * place) * density)
            store(block, WIDTH * PREVIOUS, control)
            if task.feedback[stimulus] and not math.isnan(rt):
                target = task.rewards[stimulus, int(correct)] - s.time_cost * rt + 0 * control
                if s.learns_cost:
                    target -= intrinsic_cost(control, previous, s)
                _regress(block, task.plain[stimulus], scaled, control, target, scratch)
        shape += 0.5 * (task.feedback[stimulus] and not math.isnan(rt))
        found += _renew(blocks, weights, sources, rng)
        if found == -math.inf:
            break
    return found


@step
def _place(count: int, i: int, j: int) -> int:
    high, low = max(i, j), min(i, j)
    return WIDTH * (FIRST_MEAN + count + high * (high + 1) // 2 + low)


@step
def _value_of_control(block: Any, scaled: Floats) -> tuple[Lanes, Lanes]:
    mean = variance = 0 * load(block, 0)
    for i in range(len(scaled)):
        if scaled[i] != 0:
            mean += scaled[i] * load(block, WIDTH * (FIRST_MEAN + i))
            for j in range(len(scaled) // 2, i + 1):
                if scaled[j] != 0:
                    share = scaled[i] * scaled[j] * (1 + (j < i))
                    variance += share * load(block, _place(len(scaled), i, j))
    return mean, math.sqrt(max(variance, 0.0))


@step
def _density_terms(rt: float, correct: bool, s: Settings) -> tuple[float, float, float, float]:
    """A response's density is floor + height·exp(−sharpness·(drift − likeliest)²), before flips."""
    time, bound = rt - s.nondecision, s.threshold / s.noise / 2
    if not time > 0:
        return 1.0 if math.isnan(rt) else with_lapses(0.0, rt, s), 0.0, 0.0, 0.0
    height = math.exp(log_driftless(time, 2 * bound, 0.5) + bound * bound / (2 * time))
    likeliest = (bound if correct else -bound) / time
    return with_lapses(0.0, rt, s), (1 - s.lapse) * height, time / 2, likeliest


@step
def _pick(
    mean: Lanes,
    sd: Lanes,
    previous: Lanes,
    drifts: Any,
    terms: tuple[float, float, float, float],
    s: Settings,
    rng: Generator,
    draws: Any,
    scratch: Any,
) -> tuple[Lanes, Lanes]:
    """(a control drawn given the response, the response's density over all controls)."""
    floor, height, sharpness, likeliest = terms
    whole, last = 0 * mean, len(drifts) - 1
    for k in range(len(CHANCES)):
        control = summit(mean + sd * load(draws[k], int(_POOL * rng.random())), previous, s)
        if last == 1:
            drift = drifts[0] + control * (drifts[1] - drifts[0])
        else:
            below = min(math.floor(control * last), last - 1)
            low = gather(drifts, below)
            drift = low + (control * last - below) * (gather(drifts, below + 1) - low)
        meant, flipped = drift - likeliest, drift + likeliest
        density = (1 - s.flip) * math.exp(max(-sharpness * meant * meant, -60.0))
        if s.flip > 0:
            density += s.flip * math.exp(max(-sharpness * flipped * flipped, -60.0))
        store(scratch, WIDTH * 2 * k, control)
        store(scratch, WIDTH * (2 * k + 1), whole)
        whole += CHANCES[k] * (floor + height * density)
    turned = load(draws[len(CHANCES)], int(_POOL * rng.random())) + rng.random()
    mark, control = (turned - math.floor(turned)) * whole, load(scratch, 0)
    for k in range(1, len(CHANCES)):
        before = load(scratch, WIDTH * (2 * k + 1))
        control = if_less(before, mark, load(scratch, WIDTH * 2 * k), control)
    return control, whole


@step
def _regress(
    block: Any, plain: Floats, scaled: Floats, control: Lanes, target: Lanes, gain: Any
) -> None:
    """`belief.regress`, on the features plain + control·scaled."""
    count, error, spread = len(plain), target, 1 + 0 * control
    for j in range(count):
        store(gain, WIDTH * j, 0.0)
    for i in range(count):
        if plain[i] != 0 or scaled[i] != 0:
            feature = plain[i] + control * scaled[i]
            error -= feature * load(block, WIDTH * (FIRST_MEAN + i))
            at = _place(count, i, 0)
            for j in range(count):
                store(gain, WIDTH * j, load(gain, WIDTH * j) + feature * load(block, at))
                at += WIDTH if j < i else WIDTH * (j + 1)
    for i in range(count):
        if plain[i] != 0 or scaled[i] != 0:
            spread += (plain[i] + control * scaled[i]) * load(gain, WIDTH * i)
    inverse, at = 1 / spread, _place(count, 0, 0)
    for i in range(count):
        share, mean = load(gain, WIDTH * i) * inverse, WIDTH * (FIRST_MEAN + i)
        store(block, mean, load(block, mean) + share * error)
        for j in range(i + 1):
            store(block, at, load(block, at) - share * load(gain, WIDTH * j))
            at += WIDTH
    store(block, WIDTH * RATE, load(block, WIDTH * RATE) + 0.5 * error * error * inverse)


@step
def _renew(blocks: Any, weights: Any, sources: Any, rng: Generator) -> float:
    """`particles.renew`, for particles that lie across the lanes."""
    whole = squares = 0.0
    for at in range(0, len(weights), WIDTH):
        whole += total(load(weights, at))
    if not whole > 1e-37:
        return -math.inf
    for at in range(0, len(weights), WIDTH):
        store(weights, at, load(weights, at) / whole)
        squares += total(load(weights, at) * load(weights, at))
    if squares * len(weights) > 2:
        systematic_sources(weights, rng.random(), sources)
        for k, source in enumerate(sources):
            weights[k] = 1 / len(weights)
            if source != k:
                into, origin = (
                    blocks[k // WIDTH, k % WIDTH :],
                    blocks[source // WIDTH, source % WIDTH :],
                )
                for at in range(0, blocks.shape[1], WIDTH):
                    into[at] = origin[at]
    return math.log(whole)
