"""Krebs, Boehler & Woldorff (2010), Experiment 1: a Stroop task in which two of four inks pay."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from lvoc.models.general.paradigm import Features, Parameters, Trial
from lvoc.paradigms.interference import READING_MS, REWARDED_NAMING_MS, Stroop

COLORS = ("green", "blue", "red", "yellow")


class Krebs2010(Stroop):
    def parameters(self) -> dict[str, float]:
        return {
            "cost_slope": 1.60,
            "cost_offset": -0.01,
            "threshold": 2 * 3.0,
            "noise": 0.05,
            "intrinsic_reward": 1.60,
            "flip": 0.035,
            "lapse": 0.0,
            "nondecision": 0.3,
            "stake": 10.0,
            "naming_ms": REWARDED_NAMING_MS,
            "reading_ms": READING_MS,
        }

    def stimuli(self) -> Iterator[dict[str, Any]]:
        """960 trials, half of them congruent."""
        for ink, word in product(COLORS, COLORS):
            yield {
                "ink": ink,
                "word": word,
                "congruent": ink == word,
                "rewarded": ink in COLORS[:2],
                "count": 120 if ink == word else 40,
            }

    def features(self, trial: Trial) -> Features:
        return [f"ink {trial.ink}", f"word {trial.word}"]

    def reward(self, trial: Trial, correct: bool, p: Parameters) -> float:
        """Equations 16 and 17."""
        utility: float = p.intrinsic_reward + p.stake * trial.rewarded
        return utility if correct else -utility
