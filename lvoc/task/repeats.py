"""Reorder shuffled trials until nothing comes too often in a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SWAPS_AT_ONCE, MOST_TRIES = 1000, 16  # in all, and for one overlong run
_GAP = np.iinfo(np.int16).min  # follows each row's last trial, and so also precedes its first

Codes = NDArray[np.int16]  # by limit, row and trial
Places = NDArray[np.intp]


class Limit(NamedTuple):
    setting: str
    most: int
    values: NDArray[np.integer]  # of what is limited, with a row of trials for each participant


def order_within(limits: Sequence[Limit], rounds: int, rng: np.random.Generator) -> Places | None:
    """For each row, an order of its trials that keeps every limit; None if one is not found.

    In each round, a trial of every overlong run swaps with any other, unless that makes matters
    worse. This disturbs a random order less than building one up trial by trial, which would
    leave the commonest value piled at the end.
    """
    values = np.stack([limit.values for limit in limits]).astype(np.int16)
    count, length = values.shape[1:]
    values[(values == values[..., :1]).all(axis=2)] = np.arange(length)  # no limit applies
    values = np.pad(values, ((0, 0), (0, 0), (0, 1)), constant_values=_GAP)
    most = np.array([limit.most for limit in limits], np.int16).reshape(-1, 1, 1)
    order = np.tile(np.arange(length), (count, 1))
    rows = np.arange(count)  # those still open, which alone stay in `values`
    for _ in range(rounds):
        runs = _run_lengths(values)
        broken, row, end = np.nonzero(runs == most + 1)
        if not len(row):
            return order
        still, row = np.unique(row, return_inverse=True)
        rows, values, runs = rows[still], values[:, still], runs[:, still]
        shape = len(row), np.clip(SWAPS_AT_ONCE // len(row), 1, MOST_TRIES)
        one = end[:, None] - rng.integers(most[broken, 0] + 1, size=shape)
        other = rng.integers(length, size=shape)
        change = _change_by_swap(values, runs, most, row[:, None], one, other)
        helpful = np.flatnonzero(change.min(axis=1) <= 0)
        best = helpful, change[helpful].argmin(axis=1)
        row, one, other = _apart(values.shape[1:], row[helpful], one[best], other[best])
        values[:, row, one], values[:, row, other] = values[:, row, other], values[:, row, one]
        row = rows[row]
        order[row, one], order[row, other] = order[row, other], order[row, one]
    return None


def _run_lengths(values: Codes) -> Codes:
    """How many equal values in a row end at each trial."""
    place = np.arange(values.shape[-1], dtype=np.int16)
    starts = np.zeros(values.shape, np.int16)
    np.multiply(values[..., 1:] != values[..., :-1], place[1:], out=starts[..., 1:])
    return np.asarray(place + 1 - np.maximum.accumulate(starts, axis=-1))


def _change_by_swap(
    values: Codes, runs: Codes, most: Codes, row: Places, one: Places, other: Places
) -> Places:
    """The repeats too many that each swap adds. Swaps that meet can differ from this estimate."""
    runs_ahead = _run_lengths(values[..., ::-1])[..., ::-1]

    def added(place: Places, old: Codes, new: Codes) -> Codes:
        value = np.stack([old, new])
        left = runs[:, row, place - 1] * (values[:, row, place - 1] == value)
        right = runs_ahead[:, row, place + 1] * (values[:, row, place + 1] == value)
        joined, left, right = (np.maximum(run - most, 0) for run in (left + 1 + right, left, right))
        was, now = joined - left - right
        return np.asarray(now - was)

    first, second = values[:, row, one], values[:, row, other]
    return np.asarray((added(one, first, second) + added(other, second, first)).sum(axis=0))


def _apart(
    shape: tuple[int, ...], row: Places, one: Places, other: Places
) -> tuple[Places, Places, Places]:
    """Of swaps that share a trial, at most one."""
    swap, taken_by = np.arange(len(row)), np.empty(shape, np.intp)
    taken_by[row, one] = taken_by[row, other] = swap
    kept = (taken_by[row, one] == swap) & (taken_by[row, other] == swap)
    return row[kept], one[kept], other[kept]
