"""The back end that runs any model: it compiles the kernels with the model's steps.

If compiled code fails, it is run again as Python, which can name the researcher's line.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, NumbaWarning, UnsupportedBytecodeError
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.errors import InputError
from lvoc.models.model import (
    PARTICLE_STEP,
    Model,
    Run,
    has_hidden_state,
    place_of,
)
from lvoc.models.parameter import Values
from lvoc.models.plain import kernels
from lvoc.models.plain.compiler import compilable, explained, not_compiled, rebound
from lvoc.models.plain.states import Floats, States, blank_record, new_states
from lvoc.models.source import as_run, fingerprint, home_of
from lvoc.models.trial import Record, Trials

_COMPILERS = NumbaError, NumbaWarning, UnsupportedBytecodeError, NotImplementedError
Kernels = dict[Callable[..., None], Callable[..., None]]  # compiled, by their templates


class _Compiled(NamedTuple):
    blank: NDArray[np.void]
    code: str  # a fingerprint of the steps
    kernels: Kernels


_BY_MODEL: WeakKeyDictionary[Model, _Compiled] = WeakKeyDictionary()
_REHEARSED: set[str] = set()
_BY_CODE: dict[str, Kernels] = {}


def states_of(model: Model, count: int) -> States:
    return new_states(_compiled(model).blank, count)


def play(model: Model, values: Values, trials: Trials, deadline: float, rng: Generator) -> None:
    """Fill in `trials`, which has a row for each record of `values`."""
    _call(kernels.play, model, states_of(model, 1), values, rng, trials, deadline, 0, True, True)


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
    _call(kernels.play, model, states, values, rng, trial, deadline, done, not learns, learns)


def score(
    model: Model,
    values: Values,
    run: Run,
    rng: Generator,
    particles: int,
    with_choices: bool,
    scores: Floats,
    trace: Floats,
    interpreted: bool = False,
) -> None:
    """Add to `scores[set]` its two log likelihoods, and to `trace` (if not empty) the latents."""
    is_new = home_of(type(model)) != "lvoc" and _compiled(model).code not in _REHEARSED
    if is_new and "choose" in model.steps:
        _rehearse(model, values, run)
    count = -(-particles // PARTICLE_STEP) * PARTICLE_STEP if has_hidden_state(model) else 1
    states = states_of(model, count)
    fields: Any = states.records.dtype.fields
    latents = [(fields[latent.name][1] // 8, latent.after) for latent in model.latents]
    places = np.array(latents[: trace.shape[1]], np.int64).reshape(-1, 2)
    others = run.trials, run.deadline, with_choices, scores, trace, places
    (_interpret if interpreted else _call)(kernels.score, model, states, values, rng, *others)


def _call(
    template: Callable[..., None],
    model: Model,
    states: States,
    values: Values,
    rng: Generator,
    trials: Trials,
    *others: Any,
) -> None:
    compiled, own_values = _compiled(model).kernels[template], values.copy()
    if home_of(type(model)) == "lvoc":
        compiled(states, own_values, rng, trials, *others)
        return
    seeded, context = rng.bit_generator.state, (template, model, states)
    try:
        compiled(states, own_values, rng, trials, *others)
    except _COMPILERS as error:
        _interpret(*context, values, rng, trials, *others, briefly=True)
        raise not_compiled(error, model.steps) from error
    except Exception as error:
        rng.bit_generator.state = seeded
        if len(values) == 1:
            _interpret(*context, values, rng, trials, *others)
        for k in range(len(values) if len(values) > 1 else 0):  # Python need run only one of them
            own_trials = trials[k : k + 1] if trials.ndim == 2 else trials
            _call(*context, values[k : k + 1], rng, own_trials, *others)
        raise explained(error, model.steps) from error
    if own_values.tobytes() != values.tobytes():
        _interpret(*context, values, rng, trials, *others, briefly=True)
        raise InputError(f"{place_of(model.steps['respond'])}: a step must not change `p`")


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
    steps = kernels.steps_of(model, lambda step: step)
    if "choose" in model.steps:
        steps["respond"] = partial(_respond_twice, steps["respond"])
    python = rebound(template, steps)
    try:
        with np.errstate(invalid="raise", divide="ignore", over="ignore"):
            python(states, fixed, deepcopy(rng), trials.view(np.recarray), *others)
    except Exception as error:
        at = (
            ", ".join(f"{name} = {values[name][0]:.4g}" for name in model.fitted) or "no parameters"
        )
        raise InputError(f"{explained(error, model.steps)}\nThis was with {at}.") from error


def _rehearse(model: Model, values: Values, run: Run) -> None:
    """Refuse the two mistakes that would give a wrong likelihood and no error."""
    found, unused = np.zeros((3, 1, 2)), (np.zeros((0, 0)), np.zeros((0, 2), np.int64))
    ways: tuple[Callable[..., None], ...] = _interpret, _call, _call
    for seed, way in enumerate(ways):
        trials, rng = run.trials[: None if seed else 20], np.random.default_rng(seed)
        data = trials, run.deadline, False, found[seed], *unused
        way(kernels.score, model, states_of(model, 1), values[:1], rng, *data)
    if not has_hidden_state(model) and found[1, 0, 0] != found[2, 0, 0]:
        raise InputError(
            f"{place_of(model.steps.get('learn', model.steps['choose']))}: the likelihood depends "
            "on signals that cannot be seen, so learn must take `control` as its fourth argument"
        )
    _REHEARSED.add(_compiled(model).code)


def _respond_twice(step: Callable[..., Any], state: Record, *others: Any) -> Any:
    step(state, *others)
    before, response = state.tobytes(), step(state, *others)
    if state.tobytes() != before:
        raise ValueError(
            "respond must not add to the state, since a fit calls it once for each signal that "
            "was possible. Do that in learn"
        )
    return response


@global_compiler_lock  # type: ignore[untyped-decorator]
def _prepare(model: Model) -> None:
    if model not in _BY_MODEL:
        code = fingerprint([*model.steps, *model.steps.values()], as_run)
        if code not in _BY_CODE:
            steps = kernels.steps_of(model, compilable)
            copies: Kernels = {}
            for template in (kernels.play, kernels.score):
                copy = rebound(template, steps)
                copy.__qualname__ += code  # which names its files in the cache, and its symbols
                copies[template] = kernel(copy)
            _BY_CODE[code] = copies
        blank = blank_record(model.latents, model.state)
        _BY_MODEL[model] = _Compiled(blank, code, _BY_CODE[code])


def _compiled(model: Model) -> _Compiled:
    if model not in _BY_MODEL:
        _prepare(model)
    return _BY_MODEL[model]
