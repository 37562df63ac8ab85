"""`lvoc.models.belief` in reduced form, for many learners at once.

The value of control is θ = global + ink + word + pair. Only such sums are ever used, so the
global weight folds into the eight ink weights as a shared prior variance. The pair weights are
independent a priori, so given the 16 ink and word weights w, a stimulus x has

    θ | w ~ N(share·x·w + offset, pair_prior_sd²·share / κ)

with two numbers per stimulus. What is left of the 81 × 81 covariance is 16 rows of lanes.

Cues add a second half to w: one weight for each cell, which is a combination of their levels. A
pair then also leans on the cells in which it was seen, so the mean above loses lean·w.
"""

from typing import NamedTuple

import numpy as np

from lvoc.compiled import inlined
from lvoc.models import control
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, aligned, lane, load, store, total
from lvoc.models.plain.compiler import compilable
from lvoc.models.trial import Record, Trials
from lvoc.task.design import COLOR_COUNT

# A learner's memory, by where each part starts. The last five are there only with cues.
_PAIRS, _SQUARE = COLOR_COUNT**2, WIDTH * WIDTH
_COLORS = 0  # the covariance of the inks and words
_MEANS = _COLORS + _SQUARE
_SHARES = _MEANS + WIDTH
_OFFSETS = _SHARES + _PAIRS
_CELL_MEANS = _OFFSETS + _PAIRS
_GAINS = _CELL_MEANS + WIDTH  # the covariance of both halves of w with the latest θ's cells
_CROSS = _GAINS + 2 * WIDTH  # of each cell with the inks and words
_CELLS = _CROSS + _SQUARE  # of each cell with the cells
_LEANS = _CELLS + _SQUARE
_END = _LEANS + _PAIRS * WIDTH
_ONE = np.float32(1)
_UNIT = np.eye(WIDTH, dtype=np.float32)

_effort = compilable(control.effort)


class Beliefs(NamedTuple):
    """Many learners: simulated agents, or the particles of one participant."""

    memory: Floats
    size: int  # of one learner's memory
    levels: int  # of the first cue
    cells: int  # 0 without cues
    pair_variance: Floats
    rate: Floats  # of the gamma belief about the noise precision κ
    control: Floats  # the latest signal
    effort: Floats  # what it cost
    mean: Floats  # of θ for the latest stimulus
    variance: Floats  # of θ, times κ
    payoff: Floats  # the latest, with the step that it gave the mean and the covariance
    step: Floats
    shrinkage: Floats


def new_beliefs(count: int, trials: Trials) -> Beliefs:
    """Room for `count` learners of these trials, rounded up to lanes; `forget` starts each."""
    padded, levels, cells = -(-count // WIDTH) * WIDTH, 0, 0
    if trials.size and trials.flat[0]["cue1"] >= 0:
        levels, second = (int(trials[cue].max()) + 1 for cue in ("cue1", "cue2"))
        cells = levels * max(second, 1)
    size = _END if cells else _CELL_MEANS
    return Beliefs(aligned(padded, size).reshape(-1), size, levels, cells, *aligned(9, padded))


@inlined
def shape_after(trials: int) -> float:
    """The shape of the belief about κ, from Gamma(1, 1)."""
    return 1 + trials / 2


@inlined
def forget(beliefs: Beliefs, k: int, p: Record, two_cues: bool) -> None:
    """Set learner k to the prior."""
    memory, base = beliefs.memory, k * beliefs.size
    single, pair, shared = p.prior_sd**2, p.pair_prior_sd**2, p.global_prior_sd**2
    for at in range(base, base + beliefs.size, WIDTH):
        store(memory, at, 0.0)
    for row in range(WIDTH):
        for column in range(COLOR_COUNT if row < COLOR_COUNT else 0):
            memory[base + row * WIDTH + column] = shared
        memory[base + row * (WIDTH + 1)] += single
        memory[base + _MEANS + row] = p.prior_mean * (2 if row < COLOR_COUNT else 1)
    for at in range(base, base + _PAIRS, WIDTH):
        store(memory, _SHARES + at, 1.0)
        store(memory, _OFFSETS + at, p.prior_mean)
    for a in range(beliefs.cells):
        memory[base + _CELL_MEANS + a] = p.prior_mean * (3 if two_cues else 1)
        for b in range(beliefs.cells):
            first = single * (a % beliefs.levels == b % beliefs.levels)
            second = single * (a // beliefs.levels == b // beliefs.levels) + pair * (a == b)
            memory[base + _CELLS + a * WIDTH + b] = first + second * two_cues
    beliefs.pair_variance[k], beliefs.rate[k], beliefs.control[k] = pair, 1, 0


@inlined
def copy(beliefs: Beliefs, source: int, target: int) -> None:
    memory, size = beliefs.memory, beliefs.size
    for at in range(0, size, WIDTH):
        store(memory, target * size + at, load(memory, source * size + at))
    for column in (beliefs.pair_variance, beliefs.rate, beliefs.control):
        column[target] = column[source]


@inlined
def places_of(beliefs: Beliefs, trial: Record) -> tuple[int, int, int, int]:
    """The ink's and the word's places in w, the pair's among the stimuli, and the cues' cell."""
    # The masks tell the compiler that no index is negative.
    word, ink = trial.word & (COLOR_COUNT - 1), trial.ink & (COLOR_COUNT - 1)
    cell = (trial.cue1 + beliefs.levels * max(trial.cue2, 0)) & (WIDTH - 1)
    return ink, COLOR_COUNT + word, COLOR_COUNT * ink + word, cell


@inlined
def predict(beliefs: Beliefs, k: int, places: tuple[int, int, int, int]) -> None:
    """Set learner k's `mean` and `variance` for a stimulus."""
    memory, base = beliefs.memory, np.uint32(k * beliefs.size)
    i, w, pair, cell = places
    share, between = memory[base + _SHARES + pair], memory[base + i * WIDTH + w]
    summed = memory[base + _MEANS + i] + memory[base + _MEANS + w]
    mean = share * summed + memory[base + _OFFSETS + pair]
    spread = memory[base + i * (WIDTH + 1)] + memory[base + w * (WIDTH + 1)] + between + between
    spread *= share * share
    if beliefs.cells:
        leans = base + _LEANS + pair * WIDTH
        color_gain = load(memory, base + _CROSS + cell * WIDTH)
        cell_gain = load(memory, base + _CELLS + cell * WIDTH)
        for row in range(np.uint32(beliefs.cells)):
            color_gain -= load(memory, base + _CROSS + row * WIDTH) * memory[leans + row]
            cell_gain -= load(memory, base + _CELLS + row * WIDTH) * memory[leans + row]
        store(memory, base + _GAINS, color_gain)
        store(memory, base + _GAINS + WIDTH, cell_gain)
        cells = load(_UNIT, cell * WIDTH) - load(memory, leans)
        crossed = share * (memory[base + _GAINS + i] + memory[base + _GAINS + w])
        mean += total(cells * load(memory, base + _CELL_MEANS))
        spread += total(cells * cell_gain) + crossed + crossed
    beliefs.mean[k], beliefs.variance[k] = mean, abs(spread) + share * beliefs.pair_variance[k]


@inlined
def exert(beliefs: Beliefs, first: int, signals: Lanes) -> None:
    """Give the lanes of learners from `first` their new control signals."""
    store(beliefs.effort, first, _effort(signals, load(beliefs.control, first)))
    store(beliefs.control, first, signals)


@inlined
def observe(beliefs: Beliefs, first: int, gained: Lanes) -> None:
    """Regress `gained` − effort on c·θ, after `predict` and `exert`; `update` finishes each."""
    signal, payoff = load(beliefs.control, first), gained - load(beliefs.effort, first)
    error = payoff - signal * load(beliefs.mean, first)
    per_spread = 1 / (1 + signal * signal * load(beliefs.variance, first))
    store(beliefs.rate, first, load(beliefs.rate, first) + 0.5 * error * error * per_spread)
    store(beliefs.payoff, first, payoff)
    store(beliefs.step, first, signal * error * per_spread)
    store(beliefs.shrinkage, first, signal * signal * per_spread)


@inlined
def update(beliefs: Beliefs, k: int, places: tuple[int, int, int, int]) -> None:
    signal, payoff = beliefs.control[k], beliefs.payoff[k]
    if signal == 0:
        return
    memory, base = beliefs.memory, np.uint32(k * beliefs.size)
    i, w, pair, cell = places
    share = memory[base + _SHARES + pair]
    pull = beliefs.pair_variance[k] * share * signal
    kept = _ONE / (_ONE + pull * signal)
    memory[base + _SHARES + pair] = share * kept
    memory[base + _OFFSETS + pair] = (memory[base + _OFFSETS + pair] + pull * payoff) * kept

    step, shrinkage = beliefs.step[k], beliefs.shrinkage[k]
    gain = (load(memory, base + i * WIDTH) + load(memory, base + w * WIDTH)) * share
    if beliefs.cells:
        for row in range(np.uint32(beliefs.cells)):
            at = base + _CROSS + row * WIDTH
            memory[base + _GAINS + WIDTH + row] += share * (memory[at + i] + memory[at + w])
        gain, cell_gain = gain + load(memory, base + _GAINS), load(memory, base + _GAINS + WIDTH)
        at = base + _LEANS + pair * WIDTH
        store(memory, at, (load(memory, at) + load(_UNIT, cell * WIDTH) * (pull * signal)) * kept)
        _subtract(memory, base + _CELL_MEANS, cell_gain * -step)
        for row in range(np.uint32(beliefs.cells)):
            lost = memory[base + _GAINS + WIDTH + row] * shrinkage
            _subtract(memory, base + _CROSS + row * WIDTH, gain * lost)
            _subtract(memory, base + _CELLS + row * WIDTH, cell_gain * lost)
    _subtract(memory, base + _MEANS, gain * -step)
    shrunk = gain * shrinkage
    for row in range(WIDTH):
        _subtract(memory, base + row * WIDTH, shrunk * lane(gain, row))


@inlined
def _subtract(memory: Floats, at: int | np.uint32, amount: Lanes) -> None:
    store(memory, at, load(memory, at) - amount)
