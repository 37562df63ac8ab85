"""What a model's `respond` returns, as a drawn key and time, or as the chance of those observed."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import inlined
from lvoc.ddm.density import (
    distribution,
    log_driftless,
    log_tilt,
    survival,
    wald_survival,
)
from lvoc.ddm.passage import draw_unbiased, draw_wald
from lvoc.models.plain.compiler import by_kind
from lvoc.models.responses import Diffusion, Obeyed, Softmax, Timing
from lvoc.models.trial import Record
from lvoc.task.design import COLOR_COUNT
from lvoc.task.scoring import CN, NONE, OTHER, WR

# The latest costly density, three numbers that it was computed from, and the keys' odds.
Memo = NDArray[np.float64]
_ODDS = 4
MEMO_SIZE = _ODDS + COLOR_COUNT
_EXPECTED = "diffusion(...), obey(...) or softmax(...)"


@inlined
def diffuse(process: Diffusion, trial: Record, deadline: float, rng: Generator) -> None:
    """Fill in a trial's response by diffusion between the ink's key and the word's."""
    drift = trial.drift = process.drift
    if process.drift_noise > 0:
        drift += process.drift_noise * rng.standard_normal()
    time, named = draw_unbiased(drift, process.threshold, rng)
    trial.response = trial.word + (trial.ink - trial.word) * named
    trial.rt = process.nondecision + time
    _lapse_or_miss(process.lapse, trial, deadline, rng)


@inlined
def choice_chances(process: Diffusion, deadline: float) -> tuple[float, float, float, float]:
    """The chances of the ink's key, the word's, one given other key, and a time-out."""
    drift, threshold, nondecision, noise, lapse = process
    time, stray, attentive = deadline - nondecision, lapse / COLOR_COUNT, 1 - lapse
    late = survival(time, drift, threshold, noise)
    if noise > 0:
        named = distribution(time, True, drift, threshold, 0.5, noise)
        read = max(1 - late - named, 0.0)
    else:
        odds = math.exp(min(drift * threshold, 700.0))
        read = (1 - late) / (1 + odds)
        named = read * odds
    return attentive * named + stray, attentive * read + stray, stray, attentive * late


@inlined
def stray_density(lapse: float, deadline: float) -> float:
    """The density of one given key at a given time, through a lapse."""
    return lapse / (COLOR_COUNT * deadline)


@inlined
def _lapse_or_miss(lapse: float, trial: Record, deadline: float, rng: Generator) -> None:
    """Now and then put a stray key in a decision's place; then apply the deadline."""
    if rng.random() < lapse:
        trial.response, trial.rt = int(COLOR_COUNT * rng.random()), deadline * rng.random()
    if trial.rt >= deadline:
        trial.response, trial.rt = NONE, deadline


@inlined
def _check_diffusion(process: Diffusion) -> None:
    if not (abs(process.drift) < 1e100 and 0 < process.threshold < 1e100):
        raise ValueError("respond must give a finite drift, and a threshold above 0")


def _draw_diffusion(
    process: Diffusion, trial: Record, deadline: float, memo: Memo, rng: Generator
) -> None:
    _check_diffusion(process)
    diffuse(process, trial, deadline, rng)


def _diffusion_chance(
    process: Diffusion, trial: Record, timed: bool, deadline: float, memo: Memo
) -> float:
    _check_diffusion(process)
    if not timed:
        return float(choice_chances(process, deadline)[trial.choice])
    time, stray = trial.rt - process.nondecision, stray_density(process.lapse, deadline)
    if trial.choice >= OTHER or time <= 0:
        return stray
    if time != memo[1] or process.threshold != memo[2]:
        memo[0] = log_driftless(time, process.threshold, 0.5)
        memo[1], memo[2] = time, process.threshold
    toward = process.drift if trial.choice == CN else -process.drift
    tilt = log_tilt(time, toward, process.threshold / 2, process.drift_noise)
    return (1 - process.lapse) * math.exp(memo[0] + tilt) + stray


@inlined
def _wald_density(time: float, drift: float, distance: float) -> float:
    """The density of the time to reach a single bound."""
    if time <= 0:
        return 0.0
    height = distance / (time * math.sqrt(2 * math.pi * time))
    return height * math.exp(-((distance - drift * time) ** 2) / (2 * time))


@inlined
def _draw_time(timing: Timing, trial: Record, deadline: float, rng: Generator) -> None:
    trial.rt = timing.nondecision + draw_wald(timing.drift, timing.threshold, rng)
    trial.drift = math.nan
    _lapse_or_miss(timing.lapse, trial, deadline, rng)


@inlined
def _timed_chance(
    key: float, timing: Timing, trial: Record, timed: bool, deadline: float, memo: Memo
) -> float:
    """The chance of a response, given the chance that its key was the one meant."""
    drift, threshold, nondecision, lapse = timing
    if timed:
        time = trial.rt - nondecision
        if time != memo[1] or threshold != memo[2] or drift != memo[3]:
            memo[0] = _wald_density(time, drift, threshold)
            memo[1], memo[2], memo[3] = time, threshold, drift
        return (1 - lapse) * key * float(memo[0]) + stray_density(lapse, deadline)
    late = wald_survival(deadline - nondecision, drift, threshold)
    if trial.response == NONE:
        return (1 - lapse) * late
    return (1 - lapse) * key * (1 - late) + lapse / COLOR_COUNT


@inlined
def _check_obeyed(obeyed: Obeyed) -> None:
    if not 0 <= obeyed.control <= 1:
        raise ValueError("respond must give obey a chance from 0 to 1")


def _draw_obeyed(
    obeyed: Obeyed, trial: Record, deadline: float, memo: Memo, rng: Generator
) -> None:
    _check_obeyed(obeyed)
    trial.response = trial.ink if rng.random() < obeyed.control else trial.word
    _draw_time(obeyed.timing, trial, deadline, rng)


def _obeyed_chance(
    obeyed: Obeyed, trial: Record, timed: bool, deadline: float, memo: Memo
) -> float:
    _check_obeyed(obeyed)
    key = obeyed.control * (trial.choice == CN) + (1 - obeyed.control) * (trial.choice == WR)
    return _timed_chance(key, obeyed.timing, trial, timed, deadline, memo)


@inlined
def _odds(strengths: NDArray[np.float64], memo: Memo) -> float:
    """Put each key's odds against the strongest at the end of the memo, and return their sum."""
    if len(strengths) != COLOR_COUNT:
        raise ValueError("respond must give softmax eight strengths, one for each key")
    most, summed = -math.inf, 0.0
    for key in range(COLOR_COUNT):
        most = strengths[key] if strengths[key] > most else most
    for key in range(COLOR_COUNT):
        memo[_ODDS + key] = math.exp(strengths[key] - most)
        summed += memo[_ODDS + key]
    if not summed >= 1:
        raise ValueError("respond must give softmax finite strengths")
    return summed


def _draw_softmax(
    keys: Softmax, trial: Record, deadline: float, memo: Memo, rng: Generator
) -> None:
    left, trial.response = rng.random() * _odds(keys.strengths, memo), 0
    for key in range(COLOR_COUNT - 1):
        left -= memo[_ODDS + key]
        trial.response += left >= 0
    _draw_time(keys.timing, trial, deadline, rng)


def _softmax_chance(
    keys: Softmax, trial: Record, timed: bool, deadline: float, memo: Memo
) -> float:
    summed = _odds(keys.strengths, memo)
    key = memo[_ODDS + trial.response] / summed
    return _timed_chance(key, keys.timing, trial, timed, deadline, memo)


draw_response = by_kind(
    "respond", _EXPECTED, {Diffusion: _draw_diffusion, Obeyed: _draw_obeyed, Softmax: _draw_softmax}
)
# The density of a key at its time if `timed`, and otherwise the chance of the key or time-out.
response_chance = by_kind(
    "respond",
    _EXPECTED,
    {Diffusion: _diffusion_chance, Obeyed: _obeyed_chance, Softmax: _softmax_chance},
)
