"""Bugg, Jacoby & Chanani (2011), Experiment 2: a picture-word Stroop task, then new pictures."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from lvoc.models.general.paradigm import Features, Trial
from lvoc.paradigms.interference import PICTURE_NAMING_MS, READING_MS, Stroop

ANIMALS = ("bird", "cat", "dog", "fish")


class Bugg2011(Stroop):
    def parameters(self) -> dict[str, float]:
        return {
            "cost_slope": 5.0,
            "cost_offset": -2.0,
            "threshold": 2 * 2.75,
            "noise": 3.0,
            "intrinsic_reward": 18.0,
            "flip": 0.008,
            "lapse": 0.0,
            "nondecision": 0.4,
            "naming_ms": PICTURE_NAMING_MS,
            "reading_ms": READING_MS,
        }

    def stimuli(self) -> Iterator[dict[str, Any]]:
        """416 training trials, then 216 test trials, half of them congruent for every animal."""
        for phase, picture, word in product(("training", "test"), ANIMALS, ANIMALS):
            congruent, mostly_incongruent = picture == word, picture in ANIMALS[2:]
            if phase == "test":
                count = 27 if congruent else 9
            else:  # 36:4:4:4 and 12:12:12:12, as near as 104 trials an animal allow
                count = 26 if mostly_incongruent else 77 if congruent else 9
            yield {
                "phase": phase,
                "picture": picture,
                "word": word,
                "congruent": congruent,
                "mostly_incongruent": mostly_incongruent,
                "count": count,
            }

    def features(self, trial: Trial) -> Features:
        """A new picture shares its animal with the old ones, which is all that is seen of it."""
        return [f"picture {trial.picture}", f"word {trial.word}"]
