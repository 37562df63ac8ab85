"""`lvoc.models.belief` in reduced form, for sixteen learners at once.

The value of control is θ = global + ink + word + pair. Only such sums are ever used, so the global
weight folds into the eight ink weights as a shared prior variance. Likewise the cues' weights fold
into one for each cell, which is a combination of their levels. Call those inks, words and cells w.
The pair weights are independent a priori, so they stay independent given w:

    θ | w ~ N(loadings·w + offset, pair_prior_sd²·share / κ)

A pair's own ink and word have the loading `share`. A cell has 1 if it is the present one, less the
pair's lean on it. So a pair needs a few numbers, and only w needs a covariance.

A block holds sixteen learners. It is a list of rows of lanes, and `at` is where it starts.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import inlined
from lvoc.models import control
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, aligned, load, store, total
from lvoc.models.plain.compiler import compilable
from lvoc.models.trial import Record, Trials
from lvoc.task.design import COLOR_COUNT

COLORS, PAIRS = 2 * COLOR_COUNT, COLOR_COUNT**2
_MOST_WEIGHTS = 2 * COLORS
_STRIP = 4  # weights whose sums the processor keeps in its registers together

# Where a block's parts start. Those before `KEPT` are worked out afresh on each trial.
LOADINGS = 0
_GAINS = LOADINGS + _MOST_WEIGHTS * WIDTH  # the covariance of each weight with θ
MEAN = _GAINS + _MOST_WEIGHTS * WIDTH  # of θ
VARIANCE = MEAN + WIDTH  # of θ, times κ
KEPT = CONTROL = VARIANCE + WIDTH  # the latest signal
RATE = CONTROL + WIDTH  # of the gamma belief about the noise precision κ
_PAIR_VARIANCE = RATE + WIDTH
_MEANS = _PAIR_VARIANCE + WIDTH  # of w; the covariance's lower triangle and the pairs follow
SHARE, OFFSET, LEANS = 0, WIDTH, 2 * WIDTH  # within a pair

effort = compilable(control.effort)


class Beliefs(NamedTuple):
    """Many learners: simulated agents, or the particles of one participant."""

    memory: Floats
    size: int  # of a block
    levels: int  # of the first cue
    cells: int  # 0 without cues
    two_cues: bool
    places: NDArray[np.uint32]  # of the covariance of any two weights
    pairs: int  # where they start
    spare: int  # where the caller's own rows start


def new_beliefs(count: int, trials: Trials, spare_rows: int) -> Beliefs:
    """Room for `count` learners of these trials, rounded up to blocks; `forget` starts each."""
    levels = second = 0
    if trials.size and trials.flat[0]["cue1"] >= 0:
        levels, second = (int(trials[cue].max()) + 1 for cue in ("cue1", "cue2"))
    cells = levels * max(second, 1)
    weights = COLORS + -(-cells // _STRIP) * _STRIP
    # The lower triangle is stored in strips of rows, each a column at a time.
    rows, columns = np.indices((weights, weights))
    strips, widths = rows // _STRIP, np.arange(0, weights + 1, _STRIP)
    starts = weights + _STRIP * widths.cumsum()
    triangle = starts[strips] + _STRIP * columns + rows % _STRIP
    places = _MEANS + WIDTH * np.where(rows >= columns, triangle, triangle.T).astype(np.uint32)
    pairs = _MEANS + WIDTH * int(starts[-1])
    spare = pairs + PAIRS * (LEANS + cells * WIDTH)
    size = spare + spare_rows * WIDTH
    memory = aligned(-(-count // WIDTH), size).reshape(-1)
    return Beliefs(memory, size, levels, cells, second > 0, places, pairs, spare)


@inlined
def shape_after(trials: int) -> float:
    """The shape of the belief about κ, from Gamma(1, 1)."""
    return 1 + trials / 2


@inlined
def forget(
    beliefs: Beliefs, at: int, mean: Lanes, sd: Lanes, global_sd: Lanes, pair_sd: Lanes
) -> None:
    """Set a block to the prior, and its spare rows to 0."""
    memory, places, levels = beliefs.memory, beliefs.places, beliefs.levels
    single, shared, pair = sd * sd, global_sd * global_sd, pair_sd * pair_sd
    for row in range(at, at + beliefs.size, WIDTH):
        store(memory, row, 0.0)
    for a in range(COLORS):
        store(memory, at + _MEANS + a * WIDTH, mean * (2 if a < COLOR_COUNT else 1))
        for b in range(a + 1):
            store(
                memory,
                at + places[a, b],
                shared * (1.0 * (a < COLOR_COUNT)) + single * (1.0 * (a == b)),
            )
    for a in range(beliefs.cells):
        store(memory, at + _MEANS + (COLORS + a) * WIDTH, mean * (3 if beliefs.two_cues else 1))
        for b in range(a + 1):
            first = single * (1.0 * (a % levels == b % levels))
            second = single * (1.0 * (a // levels == b // levels)) + pair * (1.0 * (a == b))
            both = first + second * (1.0 * beliefs.two_cues)
            store(memory, at + places[COLORS + a, COLORS + b], both)
    for slot in range(at + beliefs.pairs, at + beliefs.spare, pair_size(beliefs)):
        store(memory, slot + SHARE, 1.0)
        store(memory, slot + OFFSET, mean)
    store(memory, at + _PAIR_VARIANCE, pair)
    store(memory, at + RATE, 1.0)


@inlined
def pair_size(beliefs: Beliefs) -> int:
    return LEANS + beliefs.cells * WIDTH


@inlined
def pair_of(beliefs: Beliefs, trial: Record) -> int:
    """Where the trial's pair starts in a block."""
    return int(beliefs.pairs + (COLOR_COUNT * trial.ink + trial.word) * pair_size(beliefs))


@inlined
def cell_of(beliefs: Beliefs, trial: Record) -> int:
    return int(trial.cue1 + beliefs.levels * max(trial.cue2, 0))


@inlined
def show(beliefs: Beliefs, at: int, trial: Record) -> None:
    """Set the `LOADINGS` of the trial's ink, its word and all cells, for a whole block."""
    memory, pair = beliefs.memory, at + pair_of(beliefs, trial)
    for color in (trial.ink + 0, trial.word + COLOR_COUNT):
        store(memory, at + LOADINGS + color * WIDTH, load(memory, pair + SHARE))
    for cell in range(beliefs.cells):
        lean = load(memory, pair + LEANS + cell * WIDTH)
        store(
            memory,
            at + LOADINGS + (COLORS + cell) * WIDTH,
            1.0 * (cell == cell_of(beliefs, trial)) - lean,
        )


@inlined
def predict(beliefs: Beliefs, at: int, pair: int, loaded: NDArray[np.uint32], count: int) -> None:
    """Set `MEAN` and `VARIANCE`, given the `LOADINGS` of the first `count` weights in `loaded`."""
    memory, places = beliefs.memory, beliefs.places
    mean = load(memory, at + pair + OFFSET)
    spread = mean * 0
    for strip in range(len(places) // _STRIP):
        a, gains = np.uint64(strip * _STRIP), (spread, spread, spread, spread)
        for i in range(np.uint32(count)):
            b = loaded[i]
            loading, own = load(memory, at + LOADINGS + b * WIDTH), places[b, a:]
            gains = (
                gains[0] + loading * load(memory, at + own[0]),
                gains[1] + loading * load(memory, at + own[1]),
                gains[2] + loading * load(memory, at + own[2]),
                gains[3] + loading * load(memory, at + own[3]),
            )
        for i in range(_STRIP):
            store(memory, at + _GAINS + (strip * _STRIP + i) * WIDTH, gains[i])
    for i in range(np.uint32(count)):
        row = at + loaded[i] * WIDTH
        mean += load(memory, row + LOADINGS) * load(memory, row + _MEANS)
        spread += load(memory, row + LOADINGS) * load(memory, row + _GAINS)
    alone = load(memory, at + pair + SHARE) * load(memory, at + _PAIR_VARIANCE)
    store(memory, at + MEAN, mean)
    store(memory, at + VARIANCE, abs(spread) + alone)


@inlined
def value_scale(beliefs: Beliefs, at: int, shape: float) -> Lanes:
    """The scale of θ's posterior, a Student t with 2·shape degrees of freedom."""
    memory = beliefs.memory
    return math.sqrt(load(memory, at + VARIANCE) * load(memory, at + RATE) * (1 / shape))


@inlined
def update(beliefs: Beliefs, at: int, pair: int, signal: Lanes, gained: Lanes) -> Lanes:
    """After `predict`, regress `gained` less the effort on signal·θ. Returns the error."""
    memory = beliefs.memory
    payoff = gained - effort(signal, load(memory, at + CONTROL))
    error = payoff - signal * load(memory, at + MEAN)
    per_spread = 1 / (1 + signal * signal * load(memory, at + VARIANCE))
    store(memory, at + CONTROL, signal)
    store(memory, at + RATE, load(memory, at + RATE) + 0.5 * error * error * per_spread)
    if total(signal) == 0:
        return error

    share = load(memory, at + pair + SHARE)
    pull = load(memory, at + _PAIR_VARIANCE) * share * signal
    kept = 1 / (1 + pull * signal)
    store(memory, at + pair + SHARE, share * kept)
    store(memory, at + pair + OFFSET, (load(memory, at + pair + OFFSET) + pull * payoff) * kept)
    for cell in range(np.uint32(beliefs.cells)):
        loading = load(memory, at + LOADINGS + (COLORS + cell) * WIDTH)
        _add(memory, at + pair + LEANS + cell * WIDTH, loading * (pull * signal * kept))

    step, shrinkage = signal * error * per_spread, -signal * signal * per_spread
    row = at + beliefs.places[0, 0]
    for strip in range(len(beliefs.places) // _STRIP):
        first = at + strip * _STRIP * WIDTH
        gains = _strip(memory, first + _GAINS)
        for i in range(_STRIP):
            _add(memory, first + _MEANS + i * WIDTH, gains[i] * step)
        for b in range((strip + 1) * _STRIP):
            shrunk = load(memory, at + _GAINS + b * WIDTH) * shrinkage
            for i in range(_STRIP):
                _add(memory, row + i * WIDTH, shrunk * gains[i])
            row += _STRIP * WIDTH
    return error


@inlined
def lane_of(beliefs: Beliefs, k: int) -> int:
    """Where learner k's lane starts."""
    return k // WIDTH * beliefs.size + k % WIDTH


@inlined
def copy(beliefs: Beliefs, source: int, target: int) -> None:
    memory, first, second = beliefs.memory, lane_of(beliefs, source), lane_of(beliefs, target)
    for row in range(KEPT, beliefs.size, WIDTH):
        memory[np.uint64(second + row)] = memory[np.uint64(first + row)]


@inlined
def _strip(memory: Floats, at: int) -> tuple[Lanes, ...]:
    first, second = load(memory, at), load(memory, at + WIDTH)
    return first, second, load(memory, at + 2 * WIDTH), load(memory, at + 3 * WIDTH)


@inlined
def _add(memory: Floats, at: int, amount: Lanes) -> None:
    store(memory, at, load(memory, at) + amount)
