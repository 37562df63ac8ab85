"""Bugg, Jacoby & Toth (2008), Experiment 2: two words are mostly congruent and two mostly not."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from lvoc.models.general.paradigm import Features, Trial
from lvoc.paradigms.interference import READING_MS, UNREWARDED_NAMING_MS, Stroop

WORDS = ("blue", "yellow", "green", "white")


@dataclass(frozen=True)
class Bugg2008(Stroop):
    """With `font_cue`, the mostly incongruent words are the cursive ones; else half of each are."""

    font_cue: bool = False

    def parameters(self) -> dict[str, float]:
        return {
            "cost_slope": 1.95,
            "cost_offset": -2.1,
            "threshold": 2 * 2.65,
            "noise": 3.01,
            "intrinsic_reward": 3.89,
            "flip": 0.004,
            "lapse": 0.0,
            "nondecision": 0.4,
            "naming_ms": UNREWARDED_NAMING_MS,
            "reading_ms": READING_MS,
        }

    def stimuli(self) -> Iterator[dict[str, Any]]:
        """232 trials: 58 of each word, 46 of them of its usual kind."""
        for word, congruent, cursive in product(WORDS, (True, False), (False, True)):
            mostly_incongruent = word in WORDS[2:]
            count = 12 if congruent == mostly_incongruent else 46
            yield {
                "word": word,
                "cursive": cursive,
                "congruent": congruent,
                "mostly_incongruent": mostly_incongruent,
                "count": count * (cursive == mostly_incongruent) if self.font_cue else count // 2,
            }

    def features(self, trial: Trial) -> Features:
        return {f"word {trial.word}": 1, "cursive": trial.cursive}
