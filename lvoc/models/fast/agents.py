"""Simulate LVOC or the hybrid, with sixteen agents side by side."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined, kernel
from lvoc.models import control, pulls, responses
from lvoc.models.fast import belief
from lvoc.models.fast.belief import COLORS, CONTROL, LEANS, LOADINGS, MEAN, SHARE, Beliefs
from lvoc.models.fast.lanes import WIDTH, Lanes, if_less, load, store
from lvoc.models.fast.student import student_from_uniforms
from lvoc.models.parameter import Values
from lvoc.models.plain.compiler import compilable
from lvoc.models.plain.keypresses import diffuse
from lvoc.models.trial import Trials
from lvoc.task import scoring
from lvoc.task.design import COLOR_COUNT

best_control = compilable(control.best_control)
drift_toward_ink = compilable(responses.drift_toward_ink)
diffusion = compilable(responses.diffusion)
points_for = compilable(scoring.points_for)
pull = compilable(pulls.toward_ink)
vigour = compilable(pulls.vigour)
update_pulls = compilable(pulls.update)

# The spare rows. Agents see different pairs, so each one's is copied to `_PAIR` for the trial.
_COST, _INK, _WORD, _CELL, _FIRST, _SECOND, _SIGNAL, _GAINED, _PAIR = range(0, 9 * WIDTH, WIDTH)
SPARE_ROWS = 10 + COLORS


@kernel
def play(
    beliefs: Beliefs,
    keys: NDArray[np.void],
    values: Values,
    trials: Trials,
    deadline: float,
    rng: Generator,
) -> None:
    """Fill in `trials`, a row for each agent. `keys` has their pulls, or is empty without any."""
    memory, pair, count = beliefs.memory, beliefs.spare + _PAIR, len(trials)
    every = np.arange(COLORS + beliefs.cells, dtype=np.uint32)
    # Unsigned, so that no index needs a check for being negative.
    lanes, spares, pairs = np.empty((3, count), np.uint32)
    for k in range(count):
        lanes[k] = belief.lane_of(beliefs, k)
        spares[k] = lanes[k] + beliefs.spare
    for first in range(0, count, WIDTH):
        _start(beliefs, first // WIDTH * beliefs.size, values[first : first + WIDTH])
    for t in range(trials.shape[1]):
        shape = belief.shape_after(t)
        for k in range(count):
            trial, spare, uniform = trials[k, t], spares[k], rng.random()  # digits enough for two
            memory[spare + _FIRST] = uniform
            memory[spare + _SECOND] = uniform * 2**28 - math.floor(uniform * 2**28)
            memory[spare + _INK], memory[spare + _WORD] = trial.ink, COLOR_COUNT + trial.word
            memory[spare + _CELL] = belief.cell_of(beliefs, trial)
            pairs[k] = lanes[k] + belief.pair_of(beliefs, trial)
            _move_pair(beliefs, pairs[k], lanes[k] + pair)
        for at in range(0, len(memory), beliefs.size):
            _set_loadings(beliefs, at)
            belief.predict(beliefs, at, pair, every, len(every))
        for at in range(0, len(memory), beliefs.size):
            spare = at + beliefs.spare
            uniforms = load(memory, spare + _FIRST), load(memory, spare + _SECOND)
            noise = belief.value_scale(beliefs, at, shape) * student_from_uniforms(
                *uniforms, 2 * shape
            )
            value = load(memory, at + MEAN) + noise - load(memory, spare + _COST)
            store(memory, spare + _SIGNAL, best_control(value, load(memory, at + CONTROL)))
        for k in range(count):
            p, trial, spare = values[k], trials[k, t], spares[k]
            trial.control = memory[spare + _SIGNAL]
            drift = drift_toward_ink(trial.control, p)
            if len(keys):
                drift = vigour(keys[k], p) * (drift + pull(keys[k], p, trial))
            diffuse(diffusion(drift, p), trial, deadline, rng)
            trial.points = points_for(
                trial.word, trial.ink, trial.cn_pays, trial.stake, trial.response, trial.payable
            )
            memory[spare + _GAINED] = trial.points - p.time_cost * trial.rt
            if len(keys):
                update_pulls(keys[k], p, trial)
        for at in range(0, len(memory), beliefs.size):
            spare = at + beliefs.spare
            belief.update(
                beliefs, at, pair, load(memory, spare + _SIGNAL), load(memory, spare + _GAINED)
            )
        for k in range(count):
            _move_pair(beliefs, lanes[k] + pair, pairs[k])


@inlined
def _start(beliefs: Beliefs, at: int, values: Values) -> None:
    memory = beliefs.memory
    for k in range(WIDTH):
        p = values[min(k, len(values) - 1)]
        for row, value in enumerate((p.prior_mean, p.prior_sd, p.global_prior_sd, p.pair_prior_sd)):
            memory[at + row * WIDTH + k] = value
    sds = load(memory, at + WIDTH), load(memory, at + 2 * WIDTH), load(memory, at + 3 * WIDTH)
    belief.forget(beliefs, at, load(memory, at), *sds)
    for k in range(len(values)):
        memory[at + beliefs.spare + _COST + k] = values[k].effort_cost


@inlined
def _move_pair(beliefs: Beliefs, source: int, target: int) -> None:
    memory, first, second = beliefs.memory, np.uint32(source), np.uint32(target)
    for row in range(np.uint32(2 + beliefs.cells)):
        memory[second + row * WIDTH] = memory[first + row * WIDTH]


@inlined
def _set_loadings(beliefs: Beliefs, at: int) -> None:
    memory, spare = beliefs.memory, at + beliefs.spare
    share = load(memory, spare + _PAIR + SHARE)
    for a in range(COLORS):
        shown = load(memory, spare + (_INK if a < COLOR_COUNT else _WORD))
        store(memory, at + LOADINGS + a * WIDTH, _where(shown, a, share))
    for cell in range(beliefs.cells):
        lean = load(memory, spare + _PAIR + LEANS + cell * WIDTH)
        present = _where(load(memory, spare + _CELL), cell, 1.0)
        store(memory, at + LOADINGS + (COLORS + cell) * WIDTH, present - lean)


@inlined
def _where(numbers: Lanes, number: int, value: Lanes) -> Lanes:
    """`value` in the lanes that hold `number`, and 0 in the rest."""
    return if_less(abs(numbers - number), 0.5, value, 0.0)
