"""How probable a paradigm's trials are under a model. Control is hidden, so particles track it."""

from numbers import Integral

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.models.general import guided
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.paradigms.arrays import Arrays
from lvoc.paradigms.paradigm import Parameters, SequenceParadigm, Task
from lvoc.paradigms.parameters import resolve
from lvoc.paradigms.sessions import Session, sessions

PARTICLES = 512
MOST_NUMBERS = 200_000_000  # in all the particles' states


def log_likelihood(
    paradigm: Task,
    trials: pd.DataFrame,
    model: str = "lvoc",
    *,
    seed: Seed = None,
    particles: int = PARTICLES,
    **parameters: float,
) -> float:
    """An estimate of the log density of the responses and their times (in seconds), summed."""
    arrays, rng = Arrays(paradigm), stream(seed_sequence(seed), "likelihood")
    p, everyone = resolve(paradigm, parameters), sessions(arrays.stimuli, trials)
    return sum(session_likelihood(arrays, each, model, p, particles, rng) for each in everyone)


def check_particles(particles: int, state_size: int = 1) -> None:
    most = MOST_NUMBERS // state_size
    if not isinstance(particles, Integral) or not 1 <= particles <= most:
        raise InputError(f"particles must be a whole number from 1 to {most:,}")


def session_likelihood(
    arrays: Arrays,
    session: Session,
    model: str,
    p: Parameters,
    particles: int,
    rng: np.random.Generator,
) -> float:
    if isinstance(arrays.paradigm, SequenceParadigm) and p.rt_sd == 0:
        raise InputError("with an rt_sd of 0, times have no density; set or fit rt_sd")
    task, start, settings = arrays.at(model, p)
    check_particles(particles, start.size)
    if guided.suits(task, start, settings):
        return guided.log_likelihood(task, start, particles, *session[1:], settings, rng)
    states, (_, stimuli, outcomes) = np.tile(start, (particles, 1, 1)), session
    return float(arrays.kernels.log_likelihood(task, states, stimuli, outcomes, settings, rng))
