"""What the 2018 paper's Stroop and flanker experiments share. Rewards are in cents."""

import math
from functools import lru_cache

from scipy.optimize import brentq

from lvoc.errors import InputError
from lvoc.models.general.paradigm import Paradigm, Parameters, Trial

# The paper takes drifts from neutral RTs that it does not print, so these are our assumptions.
READING_MS = 510.0
REWARDED_NAMING_MS = 520.0
UNREWARDED_NAMING_MS = 620.0
# It prints 750 ms, at which incongruent trials could not average the 685 ms that it reports.
PICTURE_NAMING_MS = 560.0


def neutral_drift(rt_ms: float, p: Parameters) -> float:
    """The drift at which the mean RT is `rt_ms`, given the threshold and the noise."""
    return _drift(rt_ms / 1000 - p.nondecision, p.threshold / 2, p.noise)


@lru_cache(maxsize=64)
def _drift(time: float, bound: float, noise: float) -> float:
    """Solves time = (θ/d)·tanh(θd/σ²) for d."""
    slowest = (bound / noise) ** 2
    if not 0 < time < slowest:
        raise InputError(
            f"no drift gives a mean decision time of {time:.3g} s: with this threshold and noise "
            f"it lies between 0 and {slowest:.3g} s"
        )
    ratio = time / slowest
    return float(brentq(lambda x: math.tanh(x) / x - ratio, 1e-12, 2 / ratio)) * noise**2 / bound


class Stroop(Paradigm):
    """A trial says whether it is `congruent`."""

    def drift(self, trial: Trial, control: float, p: Parameters) -> float:
        """Equation 12: c·d_controlled + (1 − c)·C·d_automatic, with C = ±1."""
        controlled, automatic = neutral_drift(p.naming_ms, p), neutral_drift(p.reading_ms, p)
        return float(control * controlled + (1 - control) * automatic * (2 * trial.congruent - 1))

    def reward(self, trial: Trial, correct: bool, p: Parameters) -> float:
        """Equations 16 and 17, without money."""
        return float(p.intrinsic_reward if correct else -p.intrinsic_reward)
