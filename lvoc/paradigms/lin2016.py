"""Lin, Lu & He (2016), Experiment 1: search for a target that is at first always in green."""

from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

from lvoc.models.general.paradigm import Features, Parameters, SequenceParadigm, Trial

COLORS = ("green", "red", "blue", "yellow")
CIRCLES = (3, 6, 9, 12)  # places on a clock


class Lin2016(SequenceParadigm):
    signals = range(1, 13)

    def parameters(self) -> dict[str, float]:
        return {
            "nondecision": 0.319,
            "signal_time": 0.098,
            "rt_sd": 0.0,
            "lapse": 0.0,
            "time_cost": 0.0,
            "learning_rate": 0.0927,
        }

    def stimuli(self) -> Iterator[dict[str, Any]]:
        """96 training trials, then 96 test trials with the target in any circle."""
        for phase, colors, target in product(("training", "test"), permutations(COLORS), CIRCLES):
            predicted = colors[CIRCLES.index(target)] == "green"
            if predicted or phase == "test":
                yield {
                    "phase": phase,
                    "colors": " ".join(colors),
                    "target": target,
                    "predicted": predicted,
                    "count": 1 if phase == "test" else 4,
                }

    def features(self, trial: Trial, signal: int, tried: bool) -> Features:
        seen = ["attended"] if tried else []
        if signal in CIRCLES:
            seen += ["circle", _color(trial, signal), f"place {signal}"]
        return seen

    def prior_means(self, p: Parameters) -> dict[str, float]:
        return {"attended": -1.0}  # inhibition of return

    def ends(self, trial: Trial, signal: int) -> bool:
        return bool(signal == trial.target)

    def reward(self, trial: Trial, signal: int, p: Parameters) -> float:
        return -1.0


class Lin2016Associative(Lin2016):
    """As the simpler models meet it: finding the target pays 1, and looking is free."""

    def features(self, trial: Trial, signal: int, tried: bool) -> Features:
        return {_color(trial, signal) if signal in CIRCLES else "no circle": 1, "attended": tried}

    def reward(self, trial: Trial, signal: int, p: Parameters) -> float:
        return float(signal == trial.target)


def _color(trial: Trial, place: int) -> str:
    return str(trial.colors.split()[CIRCLES.index(place)])
