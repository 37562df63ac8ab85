"""What the refits of the 2018 paper's experiments aim at. Every model gets the same search."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from lvoc.fitting.simulation_search import Floats, Search, Values
from lvoc.models.general.parameters import RULES
from lvoc.progress import Progress
from lvoc.reports.lieder.measures import Sample, averaged
from lvoc.reports.lieder.targets import Experiment, Target

ERRORS_IN_A_MARGIN = 5  # the targets have no standard errors, so a fifth of a margin counts as one
ROUNDS = 8


def misfit(values: Mapping[str, float], targets: Mapping[str, Target]) -> float:
    """The distance from the fitted targets in their margins; a quartic mean heeds the worst."""
    gaps = [(values[name] - t.paper) / t.margin for name, t in targets.items() if t.fitted]
    return float(np.mean(np.power(gaps, 4)) ** 0.25) if gaps else math.nan


def refit(
    experiment: Experiment,
    model: str,
    rng: Generator,
    trials: list[int],
    *,
    workers: int | None,
    stage: str,
    progress: Progress,
) -> Values:
    """The best parameters found. The numbers of trials simulated are appended to `trials`."""
    aims = {name: target for name, target in experiment.targets.items() if target.fitted}

    def simulate(values: Values, share: float, rng: Generator) -> Floats:
        n = max(4, round(share * experiment.participants / 2))
        sample = Sample(model, _parameters(experiment, model, values), n, rng, True, trials)
        found = averaged(experiment.measure(sample))
        return np.array([(found[name] - aim.paper) / aim.margin for name, aim in aims.items()])

    search = Search(simulate, lambda gaps: ERRORS_IN_A_MARGIN * gaps, rng, stage, workers, progress)
    found = search.refine(search.explore(experiment.free[model]), ROUNDS)
    return _parameters(experiment, model, found.values)


def _parameters(experiment: Experiment, model: str, searched: Values) -> Values:
    """Behaviour turns on the marginal cost of full control over the reward, so that is searched."""
    values = dict(searched)
    if "relative_cost" in values:
        marginal = values.pop("relative_cost") * (values["intrinsic_reward"] + experiment.stake)
        slope = values.get("cost_slope")  # without one, the cost is linear
        values[RULES[model].cost] = math.log(marginal / slope) - slope if slope else marginal
    return values
