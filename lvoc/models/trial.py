"""A trial as a model sees it, and as the back ends store it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.task.schedule import Schedule


class Stimulus(NamedTuple):
    """What a model knows before it responds. A colour is its place, 0 to 7, in the design."""

    number: int  # from 1
    word: int
    ink: int
    cue1: int  # the level's place, 0 to 3, or −1 in a design without that cue
    cue2: int


class Outcome(NamedTuple):
    """What a model knows after the feedback."""

    number: int
    word: int
    ink: int
    cue1: int
    cue2: int
    response: int  # the colour of the key pressed, or −1 on a time-out
    rt: float  # in seconds; the deadline on a time-out
    points: int
    paid: float  # 1 if there were any points, else 0


# A trial that an agent plays.
TRIAL = np.dtype(
    [("rt", np.float32), ("control", np.float32), ("drift", np.float32), ("jitter_ms", np.int16)]
    + [(name, np.int8) for name in (*Schedule._fields, "response", "points") if name != "jitter_ms"]
)
# A participant's trial, as the likelihoods take it.
OBSERVED = np.dtype(
    [("rt", np.float64), ("timed", np.bool_), ("after_gap", np.bool_)]
    + [(name, np.int8) for name in ("word", "ink", "cue1", "cue2", "response", "choice", "points")]
)
PROBE = -1  # as a choice: the model only looks at the stimulus, and neither responds nor learns
Trials = NDArray[np.void]
Record = Any  # one item of a structured array, whose fields are its attributes


def blank_trials(shown: Schedule) -> Trials:
    """Records of what is shown, ready for responses."""
    trials = np.empty(shown.ink.shape, TRIAL)
    for name, column in zip(Schedule._fields, shown, strict=True):
        trials[name] = column
    return trials


def milliseconds(rt: NDArray[np.floating] | np.floating) -> Any:
    """Seconds as ms, to the microsecond; rounded down, so that a key stays before the deadline."""
    return np.floor(rt.astype(np.float64) * 1e6) / 1e3
