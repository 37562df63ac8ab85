"""How likely each trial's response is under any control signal c, for one set of parameters.

The drift is linear in c, so a timed response has the log density level + slope·c + bend·c². Those
are worked out for sixteen trials at once. A response without a time is looked up in a table.
Both are divided by their greatest value, which keeps them within float32.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.compiled import inlined, subroutine
from lvoc.models.fast.agents import diffusion
from lvoc.models.fast.lanes import WIDTH, Floats, Lanes, aligned, gather, if_less, load, store
from lvoc.models.plain.keypresses import choice_chances, stray_density
from lvoc.models.trial import Record, Trials
from lvoc.task.scoring import CHOICES, CN, WR

_LOG_0 = -1e30
IMPOSSIBLE = _LOG_0 / 2  # a log scale below this
_STEPS = 32  # of control, between which the log chances of choices are interpolated


class Evidence(NamedTuple):
    """All but the last three have an item for each trial."""

    rt: Floats
    side: Floats  # 1 for the ink's key, −1 for the word's, and 0 for any other
    drift_at_0: Floats
    drift_at_1: Floats
    log_scale: Floats
    level: Floats
    slope: Floats
    bend: Floats
    stray: Floats
    if_none: Floats
    if_full: Floats
    table: Floats  # [choice, step of control]
    greatest: NDArray[np.float64]  # each row's greatest log chance, which was taken from it
    tabulated: Floats  # the two drifts that the table is for


def new_evidence(trials: Trials) -> Evidence:
    rows, choice = aligned(11, -(-len(trials) // WIDTH) * WIDTH), trials["choice"]
    rows[:2, : len(trials)] = trials["rt"], 1.0 * (choice == CN) - (choice == WR)
    tables = aligned(len(CHOICES), _STEPS + 2), np.empty(len(CHOICES)), np.empty(2, np.float32)
    return Evidence(*rows, *tables)  # type: ignore[call-arg]


@inlined
def prepare(told: Evidence, p: Record, deadline: float) -> None:
    """Work out every timed response's density, once the drifts are set."""
    half, noise = p.threshold / 2, p.drift_noise**2
    attentive = max(math.log(1 - p.lapse), _LOG_0)
    log_stray = max(math.log(stray_density(p.lapse, deadline)), _LOG_0)
    told.tabulated[0] = math.nan
    for at in range(0, len(told.rt), WIDTH):
        side, elapsed = load(told.side, at), load(told.rt, at) - p.nondecision
        time, start = max(elapsed, 1e-9), side * load(told.drift_at_0, at)
        span = side * load(told.drift_at_1, at) - start
        # `lvoc.ddm.density.log_tilt` at the drift start + span·c.
        spread = 1 + noise * time
        tilt = (noise * half * half + start * (2 * half - start * time)) / (2 * spread)
        level = attentive + _log_driftless(time, p.threshold) + tilt - 0.5 * math.log(spread)
        level = if_less(0.0, abs(side) * elapsed, level, _LOG_0)
        slope, bend = span * (half - start * time) / spread, -span * span * time / (2 * spread)
        summit = min(max(-slope / min(2 * bend, -1e-18), 0.0), 1.0)
        log_scale = max(level + summit * (slope + summit * bend), log_stray)
        level, stray = level - log_scale, math.exp(log_stray - log_scale)
        store(told.log_scale, at, log_scale)
        store(told.level, at, level)
        store(told.slope, at, slope)
        store(told.bend, at, bend)
        store(told.stray, at, stray)
        store(told.if_none, at, math.exp(level) + stray)
        store(told.if_full, at, math.exp(level + slope + bend) + stray)


@inlined
def density_at(told: Evidence, t: int, control: Lanes) -> Lanes:
    curve = told.level[t] + control * (told.slope[t] + control * told.bend[t])
    return math.exp(curve) + told.stray[t]


@subroutine
def tabulate(told: Evidence, p: Record, t: int, deadline: float) -> None:
    """Make the table trial t's, if it is not so already."""
    start, end = told.drift_at_0[t], told.drift_at_1[t]
    if start == told.tabulated[0] and end == told.tabulated[1]:
        return
    told.tabulated[0], told.tabulated[1] = start, end
    for step in range(_STEPS + 1):
        process = diffusion(start + (end - start) * step / _STEPS, p)
        for choice, chance in enumerate(choice_chances(process, deadline)):
            told.table[choice, step] = max(math.log(chance), _LOG_0)
    for choice in range(len(told.table)):
        told.greatest[choice] = _LOG_0
        for step in range(_STEPS + 1):
            told.greatest[choice] = max(told.greatest[choice], told.table[choice, step])
        for step in range(_STEPS + 1):
            told.table[choice, step] -= told.greatest[choice]


@inlined
def chances_at_ends(told: Evidence, choice: int) -> tuple[float, float]:
    return math.exp(told.table[choice, 0]), math.exp(told.table[choice, _STEPS])


@inlined
def chance_at(told: Evidence, choice: int, control: Lanes) -> Lanes:
    place = control * _STEPS
    step = math.floor(place)
    left, beyond = step + choice * told.table.shape[1], place - step
    return math.exp(gather(told.table, left) * (1 - beyond) + gather(told.table, left + 1) * beyond)


@inlined
def _log_driftless(time: Lanes, threshold: float) -> Lanes:
    """`lvoc.ddm.density.log_driftless` from an unbiased start, to the precision of lanes."""
    u = time * (1 / (threshold * threshold))
    # The series of images for small times and that of modes for large ones differ only in q.
    small = if_less(u, 1 / (2 * math.pi), 1.0, 0.0)
    rate = if_less(small, 0.5, (math.pi**2 / 2) * u, 0.125 / u)
    q = math.exp(-8 * rate)
    front = if_less(small, 0.5, math.pi, (8 * math.pi) ** -0.5 / (u * math.sqrt(u)))
    return math.log(front * (1 - q * (3 - 5 * q * q)) * (1 / (threshold * threshold))) - rate
