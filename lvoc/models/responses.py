"""The ways in which a model can respond: each is a distribution of a key and its time.

In all of them, a share `lapse` of the trials gets any key at any time before the deadline.
"""

from typing import Any, NamedTuple

from lvoc.models.control import Number
from lvoc.models.parameter import Parameter
from lvoc.models.trial import Record

DRIFTS = (
    Parameter(
        "drift_controlled",
        "The drift toward the ink under full control.",
        *(1.06, 0, 30),
        prior=(0, 10, 1.8, 0.7),
        recovery=(1.0, 2.6),
        published=1.32,
        needs=("cn",),
    ),
    Parameter(
        "drift_automatic",
        "The drift toward the word without control.",
        *(2.41, 0, 30),
        prior=(0, 10, 2.5, 0.55),
        recovery=(1.5, 3.5),
        published=3.22,
        needs=("wr",),
    ),
)
_NONDECISION = Parameter(
    "nondecision",
    "The time outside the decision, in seconds.",
    *(0.4, 0, 30),
    prior=(0, 2.5, 0.4, 0.9),
    recovery=(0.3, 0.6),
)
_LAPSE = Parameter(
    "lapse",
    "The chance of any key, at any time before the deadline.",
    *(0.01, 0, 1),
    prior=(0, 1, 0.02, 1.8),
)
DIFFUSION = (
    Parameter(
        "threshold",
        "The distance between the diffusion's bounds.",
        *(2.27, 0.05, 30),
        prior=(0.1, 8, 2, 0.7),
        recovery=(1.4, 2.6),
    ),
    _NONDECISION,
    _LAPSE,
    Parameter(
        "drift_noise",
        "The SD of the drift across trials (HDDM's sv).",
        *(0, 0, 30),
        prior=(0, 5, 0.5),
        fitted=False,
        recovery=(0.2, 1.5),
    ),
)
TIMING = (
    Parameter(
        "wald_drift",
        "The drift of the one-bound process that times a key.",
        *(2, 0.01, 30),
        prior=(0.05, 15, 2, 0.9),
        recovery=(1.5, 3.5),
    ),
    Parameter(
        "wald_threshold",
        "The distance to that process's bound.",
        *(1.2, 0.05, 30),
        prior=(0.05, 10, 1.2, 0.9),
        recovery=(0.8, 1.8),
    ),
    _NONDECISION,
    _LAPSE,
)


class Diffusion(NamedTuple):
    drift: float
    threshold: float
    nondecision: float
    drift_noise: float
    lapse: float


class Timing(NamedTuple):
    drift: float
    threshold: float
    nondecision: float
    lapse: float


class Obeyed(NamedTuple):
    control: float
    timing: Timing


class Softmax(NamedTuple):
    strengths: Any
    timing: Timing


def drift_toward_ink(control: Number, p: Record) -> Number:
    """c·drift_controlled − (1 − c)·drift_automatic."""
    return control * p.drift_controlled - (1 - control) * p.drift_automatic


def diffusion(drift: float, p: Record, threshold: float | None = None) -> Diffusion:
    """Evidence drifts from midway toward the ink's key, or if negative toward the word's.

    It needs the parameters `DIFFUSION`. A `threshold` replaces the parameter on this trial.
    """
    bounds = p.threshold if threshold is None else float(threshold)
    return Diffusion(float(drift), bounds, p.nondecision, p.drift_noise, p.lapse)


def obey(control: float, p: Record) -> Obeyed:
    """Name the ink with the chance `control`, or else read the word. It needs `TIMING`."""
    return Obeyed(float(control), _timing(p))


def softmax(strengths: Any, p: Record) -> Softmax:
    """Press each of the eight keys with a chance in proportion to exp(its strength).

    It needs `TIMING`.
    """
    return Softmax(strengths, _timing(p))


def _timing(p: Record) -> Timing:
    """A shifted Wald time, which does not depend on the key."""
    return Timing(p.wald_drift, p.wald_threshold, p.nondecision, p.lapse)
