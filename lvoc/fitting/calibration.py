"""Calibrate a model to the twenty human results that the 2021 paper prints.

Agents are measured as the people were. The search needs thousands of measurements, so it uses quick
approximations of the regressions and of the diffusion model; the reproduction uses the real ones.
The printed results overlap, so what is minimised is a distance, and no likelihood.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from lvoc.fitting.group.diffusion import approximate_means, by_group
from lvoc.fitting.group.transfer import Transfer
from lvoc.fitting.simulation_search import Floats, Found, Search, Values
from lvoc.models.simulation import simulate_records
from lvoc.progress import Progress, silent
from lvoc.task.design import PAPER, TRIAL_TYPES
from lvoc.task.outcomes import ANALYSED_TYPES
from lvoc.task.published import CHANGES, GROUPS, RESULTS
from lvoc.task.scoring import NONE

AGENTS = 450
RANGES = {
    "prior_mean": (-3.0, 4.0),
    "prior_sd": (0.1, 5.0),
    "global_prior_sd": (0.1, 5.0),
    "pair_prior_sd": (0.02, 5.0),
    "drift_controlled": (0.0, 4.0),
    "drift_automatic": (0.0, 5.0),
    "drift": (-2.5, 1.5),
    "threshold": (1.0, 3.0),
    "association_weight": (0.05, 6.0),
    "habit_weight": (0.1, 10.0),
    "key_weight": (0.05, 6.0),
    "discouragement": (0.05, 6.0),
    "inverse_temperature": (0.05, 5.0),
    **dict.fromkeys(["association_rate", "habit_rate", "key_rate"], (0.02, 0.8)),
    **dict.fromkeys(["discouragement_rate", "learning_rate"], (0.02, 0.8)),
}
# What `quick_results` gives after the printed results.
CHECKS = ("ink_accuracy", "word_accuracy", "time_outs", "both_drift_50")
LATE_TRIALS = 40  # the last of each mapping phase
# Agents must learn the mappings and answer in time. The margins allow for fresh samples.
LEAST_ACCURACY, MOST_TIME_OUTS = 0.74, 0.0072
MISS, NEAR_MISS = 6.0, 1.9  # a result this many standard errors away begins to cost MISS² more
FIRST_ROUNDS, LAST_ROUNDS = 3, 8
_PRINTED, _ERRORS, _ = np.transpose(list(RESULTS.values()))


def calibrate(
    model: str,
    free: Iterable[str],
    held: Mapping[str, float],
    rng: Generator,
    *,
    starts: Iterable[Mapping[str, float]] = (),
    explorations: int = 1,
    left_out: Collection[str] = (),
    workers: int | None = None,
    progress: Progress = silent,
) -> Values:
    """The best values of the `free` parameters, from the given starts and fresh explorations."""
    ranges, aimed = {name: RANGES[name] for name in free}, ~np.isin(list(RESULTS), list(left_out))

    def simulate(values: Values, share: float, rng: Generator) -> Floats:
        return quick_results(play(model, {**held, **values}, round(share * AGENTS), rng))

    def distances(results: Floats) -> Floats:
        z, (*accuracies, late, _) = standardised(results)[aimed], results[len(RESULTS) :]
        unlearned = np.maximum(LEAST_ACCURACY - np.array(accuracies), 0) / 0.01
        slow = max(np.sqrt(max(late, 0)) - np.sqrt(MOST_TIME_OUTS), 0) / 0.007
        return np.concatenate([z, MISS * expit(5 * (np.abs(z) - NEAR_MISS)), unlearned, [slow]])

    search = Search(simulate, distances, rng, f"Calibrating {model}", workers, progress)
    found = [Found.near(start, ranges) for start in starts]
    found += [search.explore(ranges) for _ in range(explorations)]
    if len(found) > 1:
        found = [search.refine(each, FIRST_ROUNDS) for each in found]
        found.sort(key=lambda each: np.square(distances(simulate(each.values, 3, rng))).sum())
    return search.refine(found[0], LAST_ROUNDS).values


def play(model: str, values: Mapping[str, Any], count: int, rng: Generator) -> NDArray[np.void]:
    """Agents who differ by a share of each value, as `simulate` gives them with `spread`."""
    count, seed = count - count % len(GROUPS), int(rng.integers(2**63))
    return simulate_records(model, count, seed, spread=True, workers=1, **values)


def standardised(results: Floats) -> Floats:
    """How many standard errors each result is from the people's."""
    distances: Floats = (results[: len(RESULTS)] - _PRINTED) / _ERRORS
    return distances


def quick_results(records: NDArray[np.void]) -> Floats:
    """The agents' counterparts of `RESULTS`, and then the `CHECKS`."""
    agents, paid = Transfer.of(records, PAPER), records["points"]
    transfer = slice(-PAPER.test_trials, None)
    frequency, (errors, responses) = np.take(GROUPS, agents.group), agents.counts()
    by_type = dict(zip(ANALYSED_TYPES, zip(errors.T, responses.T, strict=True), strict=True))
    seconds = agents.rt + (PAPER.feedback_ms + PAPER.blank_ms) / 1000

    is_both = records["trial_type"][:, transfer] == TRIAL_TYPES.index("both")
    both = np.where(agents.trial_type >= 0, agents.error, -1)[is_both].reshape(len(records), -1)
    means = by_group(approximate_means(agents))
    cells = dict(zip((*ANALYSED_TYPES, "threshold"), means.T, strict=True))
    ends = np.cumsum([PAPER.trials_in(phase) for phase in PAPER.rewarded_phases[:2]])
    return np.array(
        [
            _slope(frequency, errors.sum(1), responses.sum(1)),
            np.polyfit(frequency, paid[:, transfer].sum(1) / seconds.sum(1), 1)[0],
            *(_slope(frequency, *counts) for counts in by_type.values()),
            _learning(both),
            _log_odds_ratio(*by_type["both"], *by_type["wr_control"]),
            _log_odds_ratio(*by_type["neither"], *by_type["both"]),
            *(
                cells[kind][GROUPS.index(higher)] - cells[kind][GROUPS.index(lower)]
                for kind, lower, higher in CHANGES
            ),
            *((paid[:, end - LATE_TRIALS : end] > 0).mean() for end in ends),
            (records["response"] == NONE).mean(),
            cells["both"][-1],
        ]
    )


def _slope(frequency: Any, errors: Any, responses: Any) -> float:
    """The slope of the agents' own log odds, for that of a mixed regression."""
    some = responses > 0
    log_odds, x = np.log((errors + 0.5) / (responses - errors + 0.5))[some], frequency[some]
    return float((x - x.mean()) @ log_odds / max(x.var() * len(x), 1)) if some.any() else np.nan


def _learning(errors: Any) -> float:
    """The mean of the agents' own logistic slopes over trials, each shrunk toward that mean."""
    terms = np.vander(np.linspace(-0.5, 0.5, errors.shape[1]), 2)
    products = (terms[:, :, None] * terms[:, None]).reshape(-1, 4)
    own, spread = np.zeros((len(errors), 2)), np.diag([4.0, 1.0])
    for _ in range(6):
        chance, precision = expit(own @ terms.T) * (errors >= 0), np.linalg.inv(spread)
        information = (chance * (1 - chance) @ products).reshape(-1, 2, 2)
        within = np.linalg.inv(information + precision)
        # At its mode alone, an agent's slope would come out too shallow.
        doubt = within.reshape(-1, 4) @ products.T
        expected = chance + chance * (1 - chance) * (0.5 - chance) * doubt
        pull = (((errors == 1) - expected) @ terms)[:, :, None] + information @ own[:, :, None]
        mean = np.linalg.solve((within @ information).sum(0), (within @ pull).sum(0))
        own = (within @ (pull + precision @ mean))[:, :, 0]
        spread = np.cov(own.T) + within.mean(0)
    return float(mean[0, 0] / (errors.shape[1] - 1))


def _log_odds_ratio(errors: Any, responses: Any, other_errors: Any, others: Any) -> float:
    """Mantel and Haenszel's, within agents."""
    shares = 1 / np.maximum(responses + others, 1)
    more, fewer = errors * (others - other_errors), other_errors * (responses - errors)
    return float(np.log((shares @ more + 0.1) / (shares @ fewer + 0.1)))
