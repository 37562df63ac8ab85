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
_PLACES = float(_POOL ** len(CHANCES))  # within the 53 bits of one uniform draw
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
    weights = np.full(WIDTH * len(blocks), 1 / (WIDTH * len(blocks)), np.float32)
    scratch = aligned(1, WIDTH * max(count, 2 * len(CHANCES)))[0]
    drifts = (task.drifts / s.noise).astype(np.float32)
    places = np.empty(len(weights), np.int64), np.empty(count, np.int64)
    arrays = blocks, weights, *places, scratch, drifts, _DRAWS
    return _filter(task, start, arrays, stimuli, outcomes, s, rng)


@kernel(fastmath={"contract"}, _nrt=False)
def _filter(
    task: Interference,
    start: Floats,
    arrays: Any,
    stimuli: Integers,
    outcomes: Floats,
    s: Settings,
    rng: Generator,
) -> float:
    blocks, weights, sources, places, scratch, drifts, draws = arrays
    count, found, shape = task.plain.shape[1], 0.0, 1.0
    for block in blocks:
        store(block, WIDTH * RATE, 1.0)
        for i in range(count):
            store(block, WIDTH * (FIRST_MEAN + i), start[MEANS, i])
            for j in range(i + 1):
                store(block, _place(count, i, j), start[COVARIANCE + i, j])
    for trial, stimulus in enumerate(stimuli):
        rt, correct = outcomes[0, trial], outcomes[1, trial] == 1
        features, terms = task.plain[stimulus], _density_terms(rt, correct, s)
        present = places[: _list_present(features, places)]
        for place, block in enumerate(blocks):
            mean, sd = _value_of_control(block, features, present)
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
                _regress(block, features, present, control, target, scratch)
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
def _list_present(features: Floats, places: Any) -> int:
    """Fill `places` with those of a stimulus's few features, and count them."""
    count = 0
    for i in range(len(features) // 2):
        places[count] = i
        count += features[i] != 0
    return count


@step
def _value_of_control(block: Any, features: Floats, present: Any) -> tuple[Lanes, Lanes]:
    count, half = len(features), len(features) // 2
    mean = variance = 0 * load(block, 0)
    for i in present:
        mean += features[i] * load(block, WIDTH * (FIRST_MEAN + half + i))
        for j in present:
            variance += features[i] * features[j] * load(block, _place(count, half + i, half + j))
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
    places = int(_PLACES * rng.random())  # a digit for each stratum
    for k in range(len(CHANCES)):
        control = summit(mean + sd * load(draws[k], places % _POOL), previous, s)
        places //= _POOL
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
    block: Any, features: Floats, present: Any, control: Lanes, target: Lanes, gain: Any
) -> None:
    """`belief.regress`. Half of the weights are the features', and half are control times each."""
    count, half, error, spread = len(features), len(features) // 2, target, 1 + 0 * control
    for j in range(count):
        store(gain, WIDTH * j, 0.0)
    for i in present:
        plain, scaled = features[i] + 0 * control, features[i] * control
        error -= plain * load(block, WIDTH * (FIRST_MEAN + i))
        error -= scaled * load(block, WIDTH * (FIRST_MEAN + half + i))
        one, other = _place(count, i, 0), _place(count, half + i, 0)
        for j in range(count):
            _lower(gain, WIDTH * j, -plain * load(block, one) - scaled * load(block, other))
            one += WIDTH if j < i else WIDTH * (j + 1)
            other += WIDTH if j < half + i else WIDTH * (j + 1)
    for i in present:
        spread += features[i] * (load(gain, WIDTH * i) + control * load(gain, WIDTH * (half + i)))
    inverse, at = 1 / spread, _place(count, 0, 0)
    for i in range(0, count, 2):  # two rows share each load of the gain, and the count is even
        first, second = load(gain, WIDTH * i) * inverse, load(gain, WIDTH * (i + 1)) * inverse
        _lower(block, WIDTH * (FIRST_MEAN + i), -first * error)
        _lower(block, WIDTH * (FIRST_MEAN + i + 1), -second * error)
        below = at + WIDTH * (i + 1)
        for j in range(0, WIDTH * (i + 1), WIDTH):
            shared = load(gain, j)
            _lower(block, at + j, first * shared)
            _lower(block, below + j, second * shared)
        _lower(block, below + WIDTH * (i + 1), second * load(gain, WIDTH * (i + 1)))
        at = below + WIDTH * (i + 2)
    store(block, WIDTH * RATE, load(block, WIDTH * RATE) + 0.5 * error * error * inverse)


@step
def _lower(block: Any, at: int, amount: Lanes) -> None:
    store(block, at, load(block, at) - amount)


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
