"""The back end of win-stay, lose-shift, whose likelihood is exact.

The points fix every signal once the first is known, so there are two hypotheses. Their log odds
are kept, since a person's evidence can swing by hundreds of nats and back.
"""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from lvoc.compiled import kernel
from lvoc.models.fast.agents import diffusion
from lvoc.models.model import Model, Run
from lvoc.models.parameter import Values
from lvoc.models.plain.keypresses import MEMO_SIZE, response_chance
from lvoc.models.plain.runner import play as play
from lvoc.models.trial import Trials

Doubles = NDArray[np.float64]


def score(
    model: Model,
    values: Values,
    run: Run,
    rng: Generator,
    particles: int,
    with_choices: bool,
    scores: Doubles,
    trace: Doubles,
) -> None:
    """As `lvoc.models.plain.runner.score`."""
    _score(values, run.trials, run.deadline, with_choices, np.zeros(MEMO_SIZE), scores, trace)


@kernel
def _score(
    values: Values,
    trials: Trials,
    deadline: float,
    with_choices: bool,
    memo: Doubles,
    scores: Doubles,
    trace: Doubles,
) -> None:
    for at in range(len(values)):
        p, log_odds = values[at], 0.0  # of full control
        reading, naming = diffusion(-p.drift_automatic, p), diffusion(p.drift_controlled, p)
        for t in range(len(trials)):
            trial = trials[t]
            log_odds = 0.0 if trial.after_gap else log_odds
            rarer = math.exp(-abs(log_odds))
            none, full = (rarer, 1.0) if log_odds > 0 else (1.0, rarer)
            none, full = none / (1 + rarer), full / (1 + rarer)
            if_none = response_chance(reading, trial, trial.timed, deadline, memo)
            if_full = response_chance(naming, trial, trial.timed, deadline, memo)
            chance = none * if_none + full * if_full
            if not chance > 0:
                scores[at, 0] = scores[at, 1] = -math.inf
                break
            scores[at, 0] += math.log(chance)
            if with_choices:
                key = none * response_chance(reading, trial, False, deadline, memo)
                key += full * response_chance(naming, trial, False, deadline, memo)
                scores[at, 1] += math.log(key)
            if len(trace):
                trace[t, 0] += full
                trace[t, 1] += full * if_full / chance
            log_odds = (log_odds + math.log(if_full / if_none)) * (1 if trial.points > 0 else -1)
