"""Reorder shuffled trials until nothing comes too often in a row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Limit(NamedTuple):
    setting: str
    most: int
    values: NDArray[np.integer]  # of what is limited, with a row of trials for each participant


def order_within(
    limits: Sequence[Limit], attempts: int, rng: np.random.Generator
) -> NDArray[np.intp] | None:
    """For each row, an order of its trials that keeps every limit; None if one is not found.

    A trial in the first overlong run swaps with any other, unless that makes matters worse.
    This disturbs a random order less than building one up trial by trial, which would leave
    the commonest value piled at the end.
    """
    values = np.stack([limit.values for limit in limits])
    count, length = values.shape[1:]
    varies = (values != values[..., :1]).any(axis=2)
    most = np.array([limit.most for limit in limits])
    order = np.tile(np.arange(length), (count, 1))
    rows = np.arange(count)  # those still open, which alone stay in `values`
    overlong = _overlong(values, most, varies)
    for _ in range(attempts):
        excess = overlong.sum(axis=(0, 2))
        if not excess.all():
            still = excess > 0
            rows, excess = rows[still], excess[still]
            values, varies, overlong = values[:, still], varies[:, still], overlong[:, still]
        if not len(rows):
            return order
        each = np.arange(len(rows))
        end = overlong.any(axis=0).argmax(axis=1)
        one = end - rng.integers(most[overlong[:, each, end].argmax(axis=0)] + 1)
        other = rng.integers(length, size=len(rows))
        tried = values.copy()
        tried[:, each, one], tried[:, each, other] = values[:, each, other], values[:, each, one]
        after = _overlong(tried, most, varies)
        kept = after.sum(axis=(0, 2)) <= excess
        values[:, kept], overlong[:, kept] = tried[:, kept], after[:, kept]
        row, one, other = rows[kept], one[kept], other[kept]
        order[row, one], order[row, other] = order[row, other], order[row, one]
    return None


def _overlong(
    values: NDArray[np.integer], most: NDArray[np.integer], varies: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """By limit, row and trial: whether the trial is one repeat too many."""
    same = values[..., 1:] == values[..., :-1]
    found = np.zeros(values.shape, bool)
    for place, limit in enumerate(most.tolist()):
        if limit < values.shape[2]:
            run = same[place] & varies[place, :, None]
            for _ in range(limit - 1):
                run = run[:, 1:] & run[:, :-1]
            found[place, :, limit:] = run
    return found
