"""Simulate LVOC or the hybrid, with sixteen agents side by side."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined, kernel
from lvoc.models import control, pulls, responses
from lvoc.models.fast import belief
from lvoc.models.fast.belief import Beliefs
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, load
from lvoc.models.fast.student import student_from_uniforms
from lvoc.models.parameter import Values
from lvoc.models.plain.compiler import compilable
from lvoc.models.plain.keypresses import diffuse
from lvoc.models.trial import Trials
from lvoc.task import scoring

best_control = compilable(control.best_control)
drift_toward_ink = compilable(responses.drift_toward_ink)
diffusion = compilable(responses.diffusion)
points_for = compilable(scoring.points_for)
pull = compilable(pulls.toward_ink)
vigour = compilable(pulls.vigour)
update_pulls = compilable(pulls.update)


@inlined
def value_scale(beliefs: Beliefs, first: int, shape: float) -> Lanes:
    """The scale of θ's posterior, a Student t with 2·shape degrees of freedom."""
    return math.sqrt(load(beliefs.variance, first) * load(beliefs.rate, first) * (1 / shape))


@kernel
def play(
    beliefs: Beliefs,
    keys: NDArray[np.void],
    scratch: Floats,
    values: Values,
    trials: Trials,
    deadline: float,
    rng: Generator,
) -> None:
    """Fill in `trials`, a row for each agent. `keys` has their pulls, or is empty without any."""
    count, padded, pulled = len(trials), scratch.shape[1], len(keys) > 0
    for k in range(count):
        belief.forget(beliefs, k, values[k], trials[k, 0].cue2 >= 0)
        scratch[2, k] = values[k].effort_cost
    for t in range(trials.shape[1]):
        shape = belief.shape_after(t)
        for k in range(count):
            belief.predict(beliefs, k, belief.places_of(beliefs, trials[k, t]))
            uniform = rng.random()  # which has digits enough for two
            scratch[0, k], scratch[1, k] = uniform, uniform * 2**28 - math.floor(uniform * 2**28)
        for first in range(0, count, WIDTH):
            x, y = load(scratch, first), load(scratch, padded + first)
            noise = value_scale(beliefs, first, shape) * student_from_uniforms(x, y, 2 * shape)
            value = load(beliefs.mean, first) + noise - load(scratch, 2 * padded + first)
            belief.exert(beliefs, first, best_control(value, load(beliefs.control, first)))
        for k in range(count):
            p, trial = values[k], trials[k, t]
            trial.control = beliefs.control[k]
            drift = drift_toward_ink(trial.control, p)
            if pulled:
                drift = vigour(keys[k], p) * (drift + pull(keys[k], p, trial))
            diffuse(diffusion(drift, p), trial, deadline, rng)
            trial.points = points_for(
                trial.word, trial.ink, trial.cn_pays, trial.stake, trial.response, trial.payable
            )
            scratch[0, k] = trial.points - p.time_cost * trial.rt
            if pulled:
                update_pulls(keys[k], p, trial)
        for first in range(0, count, WIDTH):
            belief.observe(beliefs, first, load(scratch, first))
        for k in range(count):
            belief.update(beliefs, k, belief.places_of(beliefs, trials[k, t]))
