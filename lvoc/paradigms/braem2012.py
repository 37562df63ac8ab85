"""Braem et al. (2012), Experiment 1: a flanker task in which a quarter of the trials pay."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from lvoc.models.general.paradigm import Features, Paradigm, Parameters, Trial
from lvoc.paradigms.interference import REWARDED_NAMING_MS, neutral_drift


class Braem2012(Paradigm):
    def parameters(self) -> dict[str, float]:
        return {
            "cost_slope": 4.17,
            "cost_offset": -2.0,
            "threshold": 2 * 2.75,
            "noise": 5.0,
            "intrinsic_reward": 4.17,
            "flip": 0.008,
            "lapse": 0.0,
            "reconfiguration": 1,
            "nondecision": 0.3,
            "stake": 7.5,
            "reward_sensitivity": 1.0,
            "naming_ms": REWARDED_NAMING_MS,
        }

    def stimuli(self) -> Iterator[dict[str, Any]]:
        """672 trials, half of them congruent; 168 can pay."""
        for congruent, rewarded in product((True, False), repeat=2):
            yield {"congruent": congruent, "rewarded": rewarded, "count": 84 if rewarded else 252}

    def features(self, trial: Trial) -> Features:
        return ["congruent" if trial.congruent else "conflict"]

    def prior_means(self, p: Parameters) -> dict[str, float]:
        return {"control:conflict": 1.0, "control:congruent": -1.0}

    def feedback(self, trial: Trial) -> bool:
        return bool(trial.rewarded)

    def drift(self, trial: Trial, control: float, p: Parameters) -> float:
        """Equation 18: d_target + (1 − c)·C·d_flankers, with C = ±1 and the two drifts equal."""
        return neutral_drift(p.naming_ms, p) * (1 + (1 - control) * (1 if trial.congruent else -1))

    def reward(self, trial: Trial, correct: bool, p: Parameters) -> float:
        """Equations 19 and 20."""
        paid = p.stake**p.reward_sensitivity if trial.rewarded else 0.0
        return float(paid + p.intrinsic_reward if correct else -p.intrinsic_reward)


class Braem2012Associative(Braem2012):
    """As the simpler models meet it: both features start out against control."""

    def prior_means(self, p: Parameters) -> dict[str, float]:
        return {"control:conflict": -1.0, "control:congruent": -1.0}
