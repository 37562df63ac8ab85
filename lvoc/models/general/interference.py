"""One trial of a task in which a single intensity of control sets a diffusion's drift."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.ddm.density import log_driftless, log_tilt
from lvoc.ddm.passage import draw_unbiased
from lvoc.models.general import alternatives as simpler
from lvoc.models.general.belief import (
    MEANS,
    PREVIOUS,
    RATE,
    SHAPE,
    Floats,
    draw_scale,
    regress,
    variance,
    weighted_sum,
)
from lvoc.models.general.control import ascend, best_signal, intrinsic_cost
from lvoc.models.general.parameters import LVOC, RW, Settings, step
from lvoc.models.general.particles import renew, with_lapses, with_slips

Integers = NDArray[np.int32]


class Interference(NamedTuple):
    """A paradigm as arrays, with a row per stimulus. The regressors are plain + control·scaled."""

    plain: Floats
    scaled: Floats
    continuous: bool
    signals: Floats  # if continuous, an even grid on [0, 1], along which drifts are interpolated
    drifts: Floats  # by signal
    rewards: Floats  # if wrong, if correct
    feedback: NDArray[np.bool_]


@step
def _drift_at(task: Interference, stimulus: int, control: float) -> float:
    place = control * (len(task.signals) - 1)
    below = min(int(place), len(task.signals) - 2)
    low, high = task.drifts[stimulus, below], task.drifts[stimulus, below + 1]
    return float(low + (place - below) * (high - low))


@step
def _choose(
    state: Floats, task: Interference, stimulus: int, s: Settings, rng: Generator, values: Floats
) -> tuple[float, float]:
    """(control, drift)."""
    if s.model == LVOC:
        # Stimulus-only weights add the same to every signal, so they are not drawn.
        scaled, previous = task.scaled[stimulus], state[0, PREVIOUS]
        scale = draw_scale(state[0, SHAPE], state[0, RATE], s.samples, rng)
        sd = math.sqrt(variance(state, scaled)) * scale
        value = weighted_sum(state, MEANS, scaled) - s.effort_cost + sd * rng.standard_normal()
        if task.continuous:
            control = ascend(value, previous, s)
            return control, _drift_at(task, stimulus, control)
        signal = best_signal(value, previous, task.signals, s)
    elif s.model == RW:
        for option in range(len(values)):
            values[option] = weighted_sum(state, 1 + option, task.plain[stimulus])
        signal = simpler.draw_softmax(values, rng)
        state[0, PREVIOUS] = signal
    else:
        signal = simpler.kept_signal(state, len(values), rng)
    return task.signals[signal], task.drifts[stimulus, signal]


@step
def _learn(
    state: Floats,
    task: Interference,
    stimulus: int,
    control: float,
    correct: bool,
    rt: float,
    s: Settings,
    rng: Generator,
    scratch: Floats,
) -> float:
    """Equations 2 and 14: learn from utility − ω·RT, if there was a response and feedback.

    LVOC subtracts the intrinsic cost when it chooses (Equation 6); the others must learn of it.
    This returns LVOC's prediction error, or NaN.
    """
    error = math.nan
    if task.feedback[stimulus] and not math.isnan(rt):
        reward = task.rewards[stimulus, int(correct)] - s.time_cost * rt
        if s.model == LVOC:
            if s.learns_cost:
                reward -= intrinsic_cost(control, state[0, PREVIOUS], s)
            for i in range(scratch.shape[1]):
                scratch[0, i] = task.plain[stimulus, i] + control * task.scaled[stimulus, i]
            error = regress(state, scratch[0], reward, scratch[1])
        else:
            reward -= s.control_cost * control
            if s.model == RW:
                signal = int(state[0, PREVIOUS])
                simpler.associate(state, signal, task.plain[stimulus], reward, s.learning_rate)
            else:
                simpler.stay_or_shift(state, len(task.signals), reward, rng)
    if s.model == LVOC:
        state[0, PREVIOUS] = control
    return error


@kernel
def play(
    task: Interference,
    states: Floats,
    stimuli: Integers,
    s: Settings,
    rng: Generator,
    record: Floats,
) -> None:
    """Run each learner through its row of stimuli; record rt, correct, control and drift."""
    scratch, values = np.empty((2, task.plain.shape[1])), np.empty(len(task.signals))
    for agent in range(len(stimuli)):
        state = states[agent]
        for trial in range(stimuli.shape[1]):
            stimulus = stimuli[agent, trial]
            control, drift = _choose(state, task, stimulus, s, rng, values)
            time, correct = draw_unbiased(drift / s.noise, s.threshold / s.noise, rng)
            rt, correct = with_slips(s.nondecision + time, correct, s, rng)
            _learn(state, task, stimulus, control, correct, rt, s, rng, scratch)
            record[0, agent, trial], record[1, agent, trial] = rt, correct
            record[2, agent, trial], record[3, agent, trial] = control, drift


@step
def _density(drift: float, rt: float, correct: bool, driftless: float, s: Settings) -> float:
    time, bound = max(rt - s.nondecision, 0.0), s.threshold / s.noise / 2
    toward = (drift if correct else -drift) / s.noise
    density = (1 - s.flip) * math.exp(driftless + log_tilt(time, toward, bound, 0.0))
    if s.flip > 0:
        density += s.flip * math.exp(driftless + log_tilt(time, -toward, bound, 0.0))
    return with_lapses(density, rt, s)


@kernel
def log_likelihood(
    task: Interference,
    states: Floats,
    stimuli: Integers,
    outcomes: Floats,
    s: Settings,
    rng: Generator,
    trace: Floats,
) -> float:
    """A particle estimate of log p(outcomes), whose rows are rt (NaN if none) and correct.

    `trace` is empty, or has a row for each trial, to which the means of the `Controller`'s
    latents are added.
    """
    scratch, values = np.empty((2, task.plain.shape[1])), np.empty(len(task.signals))
    weights, total = np.full(len(states), 1 / len(states)), 0.0
    for trial in range(len(stimuli)):
        stimulus, rt, correct = stimuli[trial], outcomes[0, trial], outcomes[1, trial] == 1
        driftless = log_driftless(max(rt - s.nondecision, 0.0), s.threshold / s.noise, 0.5)
        expected = inferred = surprise = 0.0
        for particle in range(len(states)):
            state = states[particle]
            control, drift = _choose(state, task, stimulus, s, rng, values)
            density = 1.0 if math.isnan(rt) else _density(drift, rt, correct, driftless, s)
            before, scaled = weights[particle], task.scaled[stimulus]
            weights[particle] *= density
            if len(trace) and s.model == LVOC:
                noise = state[0, RATE] / state[0, SHAPE]
                trace[trial, 2] += before * weighted_sum(state, MEANS, scaled)
                trace[trial, 3] += before * math.sqrt(variance(state, scaled) * noise)
            error = _learn(state, task, stimulus, control, correct, rt, s, rng, scratch)
            expected += before * control
            inferred += weights[particle] * control
            surprise += weights[particle] * error
        if len(trace):
            trace[trial, 0] += expected
            trace[trial, 1] += inferred / weights.sum()
            trace[trial, 4] += surprise / weights.sum()
        total += renew(states, weights, rng)
    return total
