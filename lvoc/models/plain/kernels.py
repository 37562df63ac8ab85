"""The simulator and the particle filter of any model.

Each is written once, in terms of four steps, and copied for each model with the model's steps in
their places. The copy is compiled. If it fails, it is run again as Python to find the line.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, NumbaWarning, UnsupportedBytecodeError
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined, kernel
from lvoc.errors import InputError
from lvoc.models.fast.lanes import aligned
from lvoc.models.model import (
    CONTROL_LATENTS,
    PARTICLE_STEP,
    STEPS,
    Latent,
    Model,
    Run,
    has_hidden_state,
    place_of,
)
from lvoc.models.parameter import Values
from lvoc.models.plain.compiler import compilable, explained, not_compiled, rebound
from lvoc.models.plain.keypresses import MEMO_SIZE, draw_response, response_chance
from lvoc.models.plain.signals import MOST_SIGNALS, draw_signal, options_of
from lvoc.models.resampling import RESAMPLE_BELOW, systematic_sources
from lvoc.models.source import as_run, fingerprint, home_of
from lvoc.models.trial import PROBE, Outcome, Record, Stimulus, Trials
from lvoc.task.scoring import points_for

Floats = NDArray[np.float64]
MOST_STATE_BYTES = 2 * 2**30  # over all particles

_wide: Any = np.int64  # so that a step's arithmetic does not overflow a byte
_points_for = compilable(points_for)


class States(NamedTuple):
    records: NDArray[np.void]
    words: Floats  # the same memory, a row each; the latents come first
    blank: Floats  # one row, as it is before `start`


class _Compiled(NamedTuple):
    blank: NDArray[np.void]
    kernels: dict[Callable[..., None], Callable[..., None]]


_BY_MODEL: WeakKeyDictionary[Model, _Compiled] = WeakKeyDictionary()
_BY_CODE: dict[str, dict[Callable[..., None], Callable[..., None]]] = {}


def new_states(model: Model, count: int) -> States:
    blank = _compiled(model).blank
    if count * blank.itemsize > MOST_STATE_BYTES:
        raise InputError(f"{count:,} particles of {model.name} need over 2 GB; ask for fewer")
    words = aligned(count, blank.itemsize // 4).view(np.float64)
    return States(words.reshape(-1).view(blank.dtype), words, blank.view(np.float64))


def play(model: Model, values: Values, trials: Trials, deadline: float, rng: Generator) -> None:
    """Fill in `trials`, which has a row for each record of `values`."""
    _call(_play, model, new_states(model, 1), values, rng, trials, deadline, 0, True, True)


def play_live(
    model: Model,
    states: States,
    values: Values,
    trial: Trials,
    deadline: float,
    done: int,
    learns: bool,
    rng: Generator,
) -> None:
    """After `done` trials, respond to one more, or else learn from its points."""
    _call(_play, model, states, values, rng, trial, deadline, done, not learns, learns)


def score(
    model: Model,
    values: Values,
    run: Run,
    rng: Generator,
    particles: int,
    first: int,
    with_choices: bool,
    scores: Floats,
    trace: Floats,
    interpreted: bool = False,
) -> None:
    """Add to `scores[set]` its two log likelihoods, and to `trace` (if not empty) the latents."""
    count = -(-particles // PARTICLE_STEP) * PARTICLE_STEP if has_hidden_state(model) else 1
    states = new_states(model, count)
    fields: Any = states.records.dtype.fields
    latents = [(fields[latent.name][1] // 8, latent.after) for latent in model.latents]
    places = np.array(latents[: trace.shape[1]], np.int64).reshape(-1, 2)
    others = run.trials, run.deadline, first, with_choices, scores, trace, places
    (_interpret if interpreted else _call)(_score, model, states, values, rng, *others)


def start(state: Record, p: Record) -> None:
    """This and the next three stand for a step that a model leaves out."""


def choose(state: Record, p: Record, trial: Stimulus, rng: Generator) -> Any:
    return math.nan


def respond(state: Record, p: Record, trial: Stimulus, control: float) -> Any:
    raise NotImplementedError


def learn(state: Record, p: Record, trial: Outcome, control: float) -> None:
    pass


def _play(
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    deadline: float,
    done: int,
    responds: bool,
    learns: bool,
) -> None:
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


def _score(
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    deadline: float,
    first: int,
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
                    if with_choices and t >= first:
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
            if t >= first:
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


def _call(
    template: Callable[..., None],
    model: Model,
    states: States,
    values: Values,
    rng: Generator,
    *others: Any,
) -> None:
    compiled, own_values = _compiled(model).kernels[template], values.copy()
    if home_of(type(model)) == "lvoc":
        return compiled(states, own_values, rng, *others)
    seeded = rng.bit_generator.state
    try:
        compiled(states, own_values, rng, *others)
    except Exception as error:
        rng.bit_generator.state = seeded
        _interpret(template, model, states, values, rng, *others, briefly=_is_compilers(error))
        raise (not_compiled if _is_compilers(error) else explained)(error, model.steps) from error
    if own_values.tobytes() != values.tobytes():
        _interpret(template, model, states, values, rng, *others, briefly=True)
        raise InputError(f"{place_of(model.steps['respond'])}: a step must not change `p`")
    return None


def _is_compilers(error: Exception) -> bool:
    return isinstance(
        error, NumbaError | NumbaWarning | UnsupportedBytecodeError | NotImplementedError
    )


def _interpret(
    template: Callable[..., None],
    model: Model,
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    *others: Any,
    briefly: bool = False,
) -> None:
    """Run a kernel as Python, where a mistake has a traceback, and raise what goes wrong."""
    if briefly:
        values, trials = values[:1], trials[:1, :50] if trials.ndim == 2 else trials[:20]
    states = states._replace(records=states.records.view(np.recarray))
    fixed = values.view(np.recarray)
    fixed.flags.writeable = False
    python = rebound(template, _steps(model, lambda step: step))
    try:
        with np.errstate(invalid="raise", divide="ignore", over="ignore"):
            python(states, fixed, deepcopy(rng), trials.view(np.recarray), *others)
    except Exception as error:
        raise explained(error, model.steps) from error


def _steps(model: Model, prepare: Callable[[Any], Any]) -> dict[str, Any]:
    """The four steps, each taking all the arguments that it may."""
    steps = {name: prepare(model.steps.get(name, globals()[name])) for name in STEPS}
    return {
        name: _ignoring_last(step) if step.__code__.co_argcount == 3 else step
        for name, step in steps.items()
    }


def _ignoring_last(step: Callable[..., Any]) -> Callable[..., Any]:
    return inlined(lambda state, p, trial, last: step(state, p, trial))


@global_compiler_lock  # type: ignore[untyped-decorator]
def _prepare(model: Model) -> None:
    if model not in _BY_MODEL:
        code = fingerprint([*model.steps, *model.steps.values()], as_run)
        if code not in _BY_CODE:
            steps, kernels = _steps(model, compilable), {}
            for template in (_play, _score):
                copy = rebound(template, steps)
                copy.__qualname__ += code  # which names its files in the cache, and its symbols
                kernels[template] = kernel(copy)
            _BY_CODE[code] = kernels
        _BY_MODEL[model] = _Compiled(blank_record(model.latents, model.state), _BY_CODE[code])


def _compiled(model: Model) -> _Compiled:
    if model not in _BY_MODEL:
        _prepare(model)
    return _BY_MODEL[model]


def blank_record(declared: Iterable[Latent], state: Mapping[str, Any]) -> NDArray[np.void]:
    """One record: the latents, then the declared state, with each array on a cache line."""
    latents = {latent.name: math.nan for latent in (*CONTROL_LATENTS, *declared)}
    # A plain 0 is as likely to become 0.5 as 1, so Python's whole numbers are stored as floats.
    initial = {
        name: np.asarray(value, float if name in latents else getattr(value, "dtype", float))
        for name, value in (latents | dict(state)).items()
    }
    offsets, size = [], 0
    for value in initial.values():
        offsets.append(size + -size % (64 if value.ndim else 8))
        size = offsets[-1] + value.nbytes
    formats = [(value.dtype, value.shape) for value in initial.values()]
    layout = {"names": list(initial), "formats": formats, "offsets": offsets}
    blank = np.zeros(1, np.dtype(layout | {"itemsize": size + -size % 64}))  # type: ignore[call-overload]
    for name, value in initial.items():
        blank[name] = value
    return blank
