"""The simulator and the particle filter of any model.

Each is written once, in terms of four steps. `lvoc.models.plain.runner` copies it for each model,
with the model's own steps in their places.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined
from lvoc.models.model import (
    STEPS,
    Model,
)
from lvoc.models.parameter import Values
from lvoc.models.plain.compiler import compilable
from lvoc.models.plain.keypresses import MEMO_SIZE, draw_response, response_chance
from lvoc.models.plain.signals import MOST_SIGNALS, draw_signal, options_of
from lvoc.models.plain.states import Floats, States
from lvoc.models.resampling import RESAMPLE_BELOW, systematic_sources
from lvoc.models.trial import PROBE, Outcome, Record, Stimulus, Trials
from lvoc.task.scoring import points_for

_wide: Any = np.int64  # so that a step's arithmetic does not overflow a byte
_points_for = compilable(points_for)


def start(state: Record, p: Record) -> None:
    """This and the next three stand for a step that a model leaves out."""


def choose(state: Record, p: Record, trial: Stimulus, rng: Generator) -> Any:
    return math.nan


def respond(state: Record, p: Record, trial: Stimulus, control: float) -> Any:
    raise NotImplementedError


def learn(state: Record, p: Record, trial: Outcome, control: float) -> None:
    pass


def play(
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    deadline: float,
    done: int,
    responds: bool,
    learns: bool,
) -> None:
    """Fill in `trials`, a row for each record of `values`, which come after `done` others."""
    state, memo = states.records[0], np.zeros(MEMO_SIZE)
    for k in range(len(trials)):
        p = values[k]
        if responds and done == 0:
            _copy(states.blank, states.words[0])
            start(state, p)
        for t in range(trials.shape[1]):
            trial = trials[k, t]
            if responds:
                shown = _stimulus(done + t, trial)
                control = draw_signal(choose(state, p, shown, rng), rng)
                draw_response(respond(state, p, shown, control), trial, deadline, memo, rng)
                trial.control = state.inferred_control = control
            if responds and learns:
                trial.points = _points_for(
                    trial.word, trial.ink, trial.cn_pays, trial.stake, trial.response, trial.payable
                )
            if learns:
                learn(state, p, _outcome(done + t, trial), state.inferred_control)


def score(
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    deadline: float,
    with_choices: bool,
    scores: Floats,
    trace: Floats,
    places: NDArray[np.int64],
) -> None:
    """Each particle proposes its signal given the response, so the estimate is unbiased."""
    records, words, count = states.records, states.words, len(states.words)
    weights, sources, memo = np.empty(count), np.empty(count, np.int64), np.zeros(MEMO_SIZE)
    reached, latents = np.empty(MOST_SIGNALS), np.zeros(len(places))
    for at in range(len(values)):
        p = values[at]
        _copy(states.blank, words[0])
        start(records[0], p)
        for k in range(count):
            _copy(words[0], words[k])
            weights[k] = 1
        mass, product = float(count), 1.0
        for t in range(len(trials)):
            trial = trials[t]
            shown, outcome, probed = _stimulus(t, trial), _outcome(t, trial), trial.choice == PROBE
            proposal, proposal_step = _lattice(count, rng)
            pick, pick_step = _lattice(count, rng)
            chance = squares = key_chance = 0.0
            for k in range(count):
                state, weight = records[k], weights[k] / mass
                proposal, pick = _turned(proposal, proposal_step), _turned(pick, pick_step)
                levels, chances = options_of(choose(state, p, shown, rng), proposal)
                before = after = expected = inferred = 0.0
                for i in range(len(levels)):
                    response = respond(state, p, shown, levels[i] * 1.0)
                    joint = chances[i]
                    if not probed:
                        joint *= response_chance(response, trial, trial.timed, deadline, memo)
                    if with_choices:
                        key = response_chance(response, trial, False, deadline, memo)
                        key_chance += weight * chances[i] * key
                    before, expected = before + chances[i], expected + chances[i] * levels[i]
                    after, inferred = after + joint, inferred + joint * levels[i]
                    reached[i] = after
                taken = 0
                while taken < len(levels) - 1 and reached[taken] <= pick * after:
                    taken += 1
                if taken < len(levels) - 1:  # `learn` may read what `respond` left in the state
                    respond(state, p, shown, levels[taken] * 1.0)
                if len(places):
                    state.expected_control = expected / before
                    state.inferred_control = inferred / after if after > 0 else 0.0
                    _tally(words[k], places, 0, weight, latents)
                if not probed:
                    learn(state, p, outcome, levels[taken] * 1.0)
                    weight *= after
                if len(places):
                    _tally(words[k], places, 1, weight, latents)
                weights[k], chance, squares = weight, chance + weight, squares + weight * weight
            if not chance > 0:
                scores[at, 0] = scores[at, 1] = -math.inf
                break
            product *= chance
            if not 1e-30 < product < 1e30:  # a logarithm costs as much as the rest
                scores[at, 0], product = scores[at, 0] + math.log(product), 1.0
            scores[at, 1] += math.log(key_chance) if with_choices else 0.0
            for i in range(len(places)):
                trace[t, i] += latents[i] / (chance if places[i, 1] else 1.0)
                latents[i] = 0
            mass = chance
            if mass * mass < RESAMPLE_BELOW * count * squares:
                systematic_sources(weights, rng.random(), sources)
                for k in range(count):
                    if sources[k] != k:
                        _copy(words[sources[k]], words[k])
                    weights[k] = 1
                mass = float(count)
        scores[at, 0] += math.log(product)


@inlined
def _stimulus(done: int, trial: Record) -> Stimulus:
    word, ink, cue1, cue2 = _wide(trial.word), _wide(trial.ink), trial.cue1, trial.cue2
    return Stimulus(done + 1, word, ink, _wide(cue1), _wide(cue2))


@inlined
def _outcome(done: int, trial: Record) -> Outcome:
    number, word, ink, cue1, cue2 = _stimulus(done, trial)
    response, points, paid = _wide(trial.response), _wide(trial.points), 1.0 * (trial.points > 0)
    return Outcome(number, word, ink, cue1, cue2, response, 1.0 * trial.rt, points, paid)


@inlined
def _lattice(count: int, rng: Generator) -> tuple[float, float]:
    """A start and a step that deal `count` evenly spread uniforms, in another order each time."""
    return rng.random(), (int(count * rng.random()) | 1) / count if count > 1 else 0.0


@inlined
def _turned(uniform: float, step: float) -> float:
    return uniform + step - (uniform + step >= 1)


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def _tally(words: Floats, places: Any, after: int, weight: float, sums: Floats) -> None:
    for i in range(len(places)):
        if places[i, 1] == after:
            sums[i] += weight * words[places[i, 0]]


def steps_of(model: Model, prepare: Callable[[Any], Any]) -> dict[str, Any]:
    """The four steps, each taking all the arguments that it may."""
    steps = {name: prepare(model.steps.get(name, globals()[name])) for name in STEPS}
    return {
        name: _ignoring_last(step) if step.__code__.co_argcount == 3 else step
        for name, step in steps.items()
    }


def _ignoring_last(step: Callable[..., Any]) -> Callable[..., Any]:
    return inlined(lambda state, p, trial, last: step(state, p, trial))
