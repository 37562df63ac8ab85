"""One trial of a task in which discrete signals follow one another, as saccades do in a search."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.models.general import alternatives as simpler
from lvoc.models.general.belief import MEANS, Floats, draw_weights, regress, weighted_sum
from lvoc.models.general.interference import Integers
from lvoc.models.general.parameters import LVOC, RW, Settings, step
from lvoc.models.general.particles import renew, with_lapses, with_slips

MOST_SIGNALS = 200  # a trial that takes this many ends as an error


class Sequences(NamedTuple):
    """A paradigm as arrays, by stimulus and then by signal."""

    features: Floats  # then untried or tried, then by feature
    ends: NDArray[np.bool_]
    rewards: Floats
    feedback: NDArray[np.bool_]


_Scratch = tuple[NDArray[np.int64], Floats, Floats, Floats, Floats]


@kernel
def _scratch(task: Sequences) -> _Scratch:
    _, signals, _, count = task.features.shape
    by_signal = np.empty(signals, np.int64), np.empty(signals)
    return (*by_signal, np.empty((count, count)), np.empty((1, count)), np.empty(count))


@step
def _trial(
    state: Floats, task: Sequences, stimulus: int, s: Settings, rng: Generator, scratch: _Scratch
) -> tuple[int, bool]:
    """(signals used, reached the end).

    LVOC learns by Bayesian SARSA: each signal's target is its reward plus the posterior mean value
    of the signal that follows it, or the reward alone after the last.
    """
    options, learning = task.features[stimulus], task.feedback[stimulus]
    signals, (tried, values, root, weights, gain) = len(options), scratch
    for option in range(signals):
        tried[option] = 0
    signal, last, last_reward = 0, options[0, 0], 0.0
    for used in range(1, MOST_SIGNALS + 1):
        if s.model == LVOC:
            draw_weights(state, s.samples, rng, root, weights[0])
            signal = _best_option(weights, options, tried, rng)
        elif s.model == RW:
            # After the first signal, only the one last chosen has changed in value.
            for option in range(signals) if used == 1 else range(signal, signal + 1):
                values[option] = weighted_sum(state, 1 + option, options[option, tried[option]])
            signal = simpler.draw_softmax(values, rng)
        else:
            signal = simpler.kept_signal(state, signals, rng)
        features, ended = options[signal, tried[signal]], task.ends[stimulus, signal]
        reward = task.rewards[stimulus, signal] - s.time_cost * s.signal_time
        if s.model == LVOC:
            if learning and used > 1:
                regress(state, last, last_reward + weighted_sum(state, MEANS, features), gain)
            if learning and ended:
                regress(state, features, reward, gain)
        elif s.model == RW:
            if learning:
                simpler.associate(state, signal, features, reward, s.learning_rate)
        elif learning or not ended:  # that the trial goes on is seen even without feedback
            simpler.stay_or_shift(state, signals, reward, rng)
        if ended:
            return used, True
        last, last_reward, tried[signal] = features, reward, 1
    return MOST_SIGNALS, False


@step
def _best_option(weights: Floats, options: Floats, tried: NDArray[np.int64], rng: Generator) -> int:
    """Equation 9. Options with the same features tie, and each is then as likely."""
    best, most, ties = 0, -math.inf, 0
    for option in range(len(tried)):
        value = weighted_sum(weights, 0, options[option, tried[option]])
        if value > most:
            best, most, ties = option, value, 1
        elif value == most:
            ties += 1
            if rng.random() * ties < 1:
                best = option
    return best


@kernel
def play(
    task: Sequences, states: Floats, stimuli: Integers, s: Settings, rng: Generator, record: Floats
) -> None:
    """Run each learner through its row of stimuli; record rt, correct and the signals used."""
    scratch = _scratch(task)
    for agent in range(len(stimuli)):
        for trial in range(stimuli.shape[1]):
            used, correct = _trial(states[agent], task, stimuli[agent, trial], s, rng, scratch)
            rt = max(s.nondecision + used * s.signal_time + s.rt_sd * rng.standard_normal(), 0.001)
            rt, correct = with_slips(rt, correct, s, rng)
            record[0, agent, trial], record[1, agent, trial] = rt, correct
            record[2, agent, trial] = used


@kernel
def log_likelihood(
    task: Sequences,
    states: Floats,
    stimuli: Integers,
    outcomes: Floats,
    s: Settings,
    rng: Generator,
) -> float:
    """A particle estimate of log p(outcomes), whose rows are rt (NaN if none) and correct."""
    scratch, weights, total = _scratch(task), np.full(len(states), 1 / len(states)), 0.0
    for trial in range(len(stimuli)):
        rt, correct = outcomes[0, trial], outcomes[1, trial] == 1
        for particle in range(len(states)):
            used, ended = _trial(states[particle], task, stimuli[trial], s, rng, scratch)
            if not math.isnan(rt):
                z = (rt - s.nondecision - used * s.signal_time) / s.rt_sd
                density = math.exp(-z * z / 2) / (s.rt_sd * math.sqrt(2 * math.pi))
                chance = 1 - s.flip if ended == correct else s.flip
                weights[particle] *= with_lapses(chance * density, rt, s)
        total += renew(states, weights, rng)
    return total
