"""The checks that every model of the task must pass, a researcher's own as much as ours."""

import pickle
from itertools import count
from typing import Any

import numpy as np
from joblib import wrap_non_picklable_objects
from numpy.typing import NDArray
from scipy.special import expit

from lvoc.errors import InputError
from lvoc.models.catalogue import ModelSource, resolve
from lvoc.models.model import Model, Run
from lvoc.models.parameter import Values
from lvoc.models.plain import runner
from lvoc.models.plain.compiler import explained
from lvoc.models.seeds import Seed, seed_sequence, stream
from lvoc.models.trial import Outcome
from lvoc.progress import Progress, silent
from lvoc.task.design import Design
from lvoc.task.examples import example_design

Floats = NDArray[np.float64]

SHORT = Design(mapping_trials=32, transfer_trials=20, groups=(20,))
AGENTS, PARTICLES, PRIOR_DRAWS = 80, 32, 60
STEP = 0.3  # between two values that are told apart, in SDs of the parameter's prior
FALSE_ALARM = 4.5  # standard errors; a sound model fails a check once in 50,000 times


def check_model(
    model: ModelSource, seed: Seed = 0, *, progress: Progress = silent, **parameters: float
) -> list[str]:
    """What was checked, a sentence each. The first check that fails raises an `InputError`.

    `parameters` change the defaults around which the model is checked.
    """
    subject = _Subject(resolve(model), seed, parameters)
    checks = (
        _plays,
        _minds_time_outs,
        _travels,
        _is_its_python,
        _survives_its_priors,
        _traces,
        _matches_simulator,
    )
    passed = []
    for done, check in enumerate(checks):
        progress("Checking", done, len(checks))
        check(subject)
        passed.append(str(check.__doc__))
    return passed


class _Subject:
    def __init__(self, model: Model, seed: Seed, given: dict[str, float]) -> None:
        self.model, self._given = model, given
        self._root, self._names = seed_sequence(seed), count()

    def rng(self) -> np.random.Generator:
        return stream(self._root, next(self._names))

    def values(self, n: int = 1, **changes: Any) -> Values:
        return self.model.values(n, self._given | changes)

    def simulate(self, values: Values, design: Design = SHORT) -> tuple[Any, list[Run]]:
        root = seed_sequence(self.rng().integers(2**63))
        table = self.model.simulate(values, root, design=design, workers=1, progress=silent)
        return table, self.model.runs(table)

    def scores(self, values: Values, run: Run, seed: int) -> Floats:
        return self.model.scores(values, run, np.random.default_rng(seed), PARTICLES)[:, 0]

    def require(self, holds: object, fault: str) -> None:
        if not holds:
            raise InputError(f"{self.model.name} fails a check: {fault}")


def _plays(subject: _Subject) -> None:
    """It plays the paper's design and one with cues, and its own trials are possible under it."""
    for name in ("paper", "cued"):
        _, (run,) = subject.simulate(subject.values(), example_design(name))
        found = subject.scores(subject.values(), run, 0)
        subject.require(np.isfinite(found), f"trials that it simulated in {name} are impossible")


class _NoKey(float):
    """A time-out's −1, which unlike the real one cannot index an array from its end."""

    def __add__(self, other: Any) -> Any:
        return other - 1

    __radd__ = __add__


def _minds_time_outs(subject: _Subject) -> None:
    """It does not take a time-out for a press of the last key."""
    if not (learn := (steps := subject.model.steps).get("learn")):
        return
    states = runner.states_of(subject.model, 1)
    states.words[:] = states.blank
    state, p = states.records.view(np.recarray)[0], subject.values().view(np.recarray)[0]
    if "start" in steps:
        steps["start"](state, p)
    no_key: Any = _NoKey(-1)
    arguments = state, p, Outcome(1, 0, 1, 0, 0, no_key, 3.0, 0, 0.0), 0.0
    try:
        with np.errstate(all="ignore"):
            learn(*arguments[: learn.__code__.co_argcount])
    except Exception as error:  # any other comes of learning without having responded
        if isinstance(error, IndexError | TypeError) and "integers" in str(error):
            reason = ValueError(
                "trial.response is -1 on a time-out, which would count as the last key here. "
                "Test `if trial.response >= 0` first"
            )
            raise explained(reason.with_traceback(error.__traceback__), steps) from None


def _travels(subject: _Subject) -> None:
    """It can be sent to another process."""
    try:
        arrived = pickle.loads(pickle.dumps(wrap_non_picklable_objects(subject.model, False)))
    except Exception as error:
        raise InputError(f"{subject.model.name} cannot be pickled: {error}") from error
    subject.require(np.array_equal(arrived.values(), subject.model.values()), "pickling changes it")


def _is_its_python(subject: _Subject) -> None:
    """Compiled, it gives the same likelihood as its code does when Python runs it."""
    values, run = subject.values(), subject.simulate(subject.values())[1][0].head(12)
    found = np.zeros((2, 1, 2))
    for scores, interpreted in zip(found, (True, False), strict=True):
        options = np.random.default_rng(0), 1, False, scores, np.zeros((0, 0)), interpreted
        runner.score(subject.model, values, run, *options)
    python, compiled = found[:, 0, 0]
    subject.require(
        abs(python - compiled) < 0.01,
        f"Python gives {python:.3f}, and compiled it gives {compiled:.3f}",
    )


def _survives_its_priors(subject: _Subject) -> None:
    """It has a likelihood wherever its priors may take a fit."""
    rng, (_, (run,)) = subject.rng(), subject.simulate(subject.values(), example_design("paper"))
    priors = {each.name: each.prior for each in subject.model.parameters if each.prior}
    drawn = {name: own.value_at(rng.normal(0, 1.5, PRIOR_DRAWS)) for name, own in priors.items()}
    found = subject.scores(subject.values(PRIOR_DRAWS, **drawn), run, 0)
    subject.require((found < np.inf).all(), "some draws from its priors give no likelihood")


def _traces(subject: _Subject) -> None:
    """Its trial-wise variables are all set, and the control that it expects is what it exerts."""
    model, values = subject.model, subject.values(AGENTS)
    table, runs = subject.simulate(values)
    traces = np.array([model.trace(values[:1], run, subject.rng(), PARTICLES) for run in runs])
    for latent, trace in zip(model.latents, np.moveaxis(traces, 2, 0), strict=True):
        when = "learn" if latent.after else "choose or respond"
        subject.require(np.isfinite(trace).any(), f"{when} never sets state.{latent.name}")
    if "choose" in model.steps:
        expected = traces[:, :, 0]
        missed = table["control"].to_numpy().reshape(expected.shape) - expected
        for weight in (1, expected - expected.mean()):
            # The table's signals have seven digits, and a model's own may be exactly predictable.
            gaps = (missed * weight).mean(axis=1)
            subject.require(
                abs(gaps.mean()) < FALSE_ALARM * gaps.std() / AGENTS**0.5 + 1e-3,
                "its likelihood expects other control signals than its simulator gives",
            )


def _matches_simulator(subject: _Subject) -> None:
    """Each fitted parameter has an effect, and the same in its likelihood as in its simulator."""
    # With two equally likely values, each has the same mean posterior under the other's data.
    for name in subject.model.fitted:
        values = subject.values(2, **{name: _two_values(subject, name)})
        mistaken, changed = [], False
        for truth in (0, 1):
            runs = subject.simulate(values[[truth] * AGENTS])[1]
            changed |= len({subject.scores(values[[k]], runs[0], 0)[0] for k in (0, 1)}) > 1
            found = np.array([subject.scores(values, run, at) for at, run in enumerate(runs)])
            mistaken.append(expit(found[:, 1 - truth] - found[:, truth]))
        subject.require(changed or _is_gated(subject, name), f"{name} has no effect")
        gap, error = np.mean(mistaken[0] - mistaken[1]), np.std(mistaken) * (2 / AGENTS) ** 0.5
        subject.require(
            abs(gap) <= FALSE_ALARM * error,
            f"its likelihood and its simulator disagree about the effect of {name}",
        )


def _two_values(subject: _Subject, name: str) -> Floats:
    prior = subject.model.parameter(name).prior
    assert prior
    middle = np.clip(prior.score_of(subject.values()[name][0]), -2, 2)
    return np.asarray(prior.value_at(middle + np.array([-STEP, STEP]) / 2))


def _is_gated(subject: _Subject, name: str) -> bool:
    """Whether a parameter that does nothing at the defaults acts at the priors' medians."""
    medians = {each.name: each.prior.median for each in subject.model.parameters if each.prior}
    values = subject.values(2, **medians | {name: _two_values(subject, name)})
    run = subject.simulate(values[:1], example_design("cued"))[1][0]
    return len({subject.scores(values[[k]], run, 0)[0] for k in (0, 1)}) > 1
