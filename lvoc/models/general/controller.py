"""A paradigm with a rule for choosing control, as a `Model` that every tool takes."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from numbers import Real
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, SeedSequence

from lvoc.errors import InputError
from lvoc.models.general import guided, interference, sequence
from lvoc.models.general.arrays import Arrays
from lvoc.models.general.belief import Floats
from lvoc.models.general.interference import Integers, Interference
from lvoc.models.general.paradigm import Parameters, SequenceParadigm, Task
from lvoc.models.general.parameters import COMMON, RULES
from lvoc.models.general.table import checked_table, runs_of
from lvoc.models.model import Latent, Model, Run
from lvoc.models.parameter import Parameter, Values
from lvoc.models.seeds import stream
from lvoc.models.source import as_written, fingerprint
from lvoc.progress import Progress, silent

MOST_ROWS = 50_000_000
MOST_NUMBERS = 200_000_000  # in all the particles' states
_BATCH_NUMBERS = 2_000_000  # of learners' states and trials, between reports of progress
TRACING = 4  # times the particles asked for, since a trace draws its control blindly
LATENTS = (
    Latent("expected_control", "The control expected before the response, from 0 to 1."),
    Latent("inferred_control", "The control inferred from the response and its time.", True),
    Latent("value", "The value of control expected for this stimulus."),
    Latent("value_sd", "The uncertainty of that value: the scale of its Student t."),
    Latent("prediction_error", "The trial's payoff less the payoff expected.", True),
)


class Controller(Model):
    """Learns how much control to use in a paradigm, by the rule `lvoc`, `rw` or `wsls`."""

    exact = False
    steps: dict[str, FunctionType] = {}

    def __init__(self, paradigm: Task, rule: str = "lvoc", name: str | None = None) -> None:
        if rule not in RULES:
            raise InputError(f"there is no model {rule!r}; choose from {', '.join(RULES)}")
        self.paradigm, self.rule, self.arrays = paradigm, rule, Arrays(paradigm)
        self._rule = RULES[rule]
        self.name, self.title = name or rule, name or self._rule.title
        own = {key: _declared(key, value) for key, value in paradigm.parameters().items()}
        is_sequence = isinstance(paradigm, SequenceParadigm)
        idle = self._rule.unused(is_sequence)
        self.latents = () if is_sequence else LATENTS if self._rule.has_belief else LATENTS[:2]
        self.parameters = [each for key, each in (own | COMMON | own).items() if key not in idle]
        self._defaults = {key: each.default for key, each in (COMMON | own).items()}

    def __reduce_ex__(self, protocol: Any) -> Any:
        return vars(self).get("_reload") or (Controller, (self.paradigm, self.rule, self.name))

    @cached_property
    def digest(self) -> str:
        methods = [
            method for _, method in inspect.getmembers(type(self.paradigm), inspect.isfunction)
        ]
        task = self.arrays.at(self._rule, self.named({}))[0]
        return fingerprint([self.name, self.rule, *methods, *task], as_written)

    def named(self, given: Mapping[str, Any]) -> Parameters:
        """What a paradigm's methods get as `p`."""
        return Parameters(**self._defaults | dict(given))

    def table(self, trials: Any, design: Any = None) -> pd.DataFrame:
        _refuse(design)
        return checked_table(trials)

    def runs(self, table: pd.DataFrame, design: Any = None) -> list[Run]:
        return runs_of(self.arrays.stimuli, table)

    def doubts(self, run: Run) -> list[tuple[str, tuple[str, ...]]]:
        return []

    def scores(
        self,
        values: Values,
        run: Run,
        rng: Generator,
        particles: int,
        *,
        with_choices: bool = False,
    ) -> Floats:
        found = np.full((len(values), 2), np.nan)
        found[:, 0] = [self._filter(each, run, rng, particles, np.empty((0, 5))) for each in values]
        return found

    def trace(self, values: Values, run: Run, rng: Generator, particles: int) -> Floats:
        if not self.latents:
            raise InputError("a sequence paradigm has no trial-wise variables")
        sums = np.zeros((len(run.trials), len(LATENTS)))
        for record in values:
            self._filter(record, run, rng, TRACING * particles, sums)
        return sums[:, : len(self.latents)] / len(values)

    def simulate(
        self,
        values: Values,
        root: SeedSequence,
        *,
        design: Any,
        workers: int | None,
        progress: Progress,
    ) -> pd.DataFrame:
        _refuse(design)
        check_rows(len(values) * self.arrays.stimuli.length)
        rng = stream(root, "simulate")
        return self._table(values, self.arrays.stimuli.shuffled(len(values), rng), rng, progress)

    def replay(self, values: Values, table: pd.DataFrame, run: Run, rng: Generator) -> pd.DataFrame:
        check_rows(len(values) * len(run.trials))
        played = self._table(values, np.tile(run.trials["stimulus"], (len(values), 1)), rng, silent)
        played.insert(1, "repeat", played["participant"])
        return played.assign(participant=table["participant"].iloc[run.rows[0]])

    def play(self, p: Parameters, orders: Integers, rng: Generator) -> Iterator[Floats]:
        """Batches of records, shaped (`arrays.recorded`, agent, trial), with times in seconds."""
        task, start, s = self.arrays.at(self._rule, p)
        size = max(1, _BATCH_NUMBERS // (start.size + orders.shape[1]))
        for first in range(0, len(orders), size):
            batch = orders[first : first + size]
            record = np.empty((len(self.arrays.recorded), *batch.shape))
            self.arrays.kernels.play(
                task, np.tile(start, (len(batch), 1, 1)), batch, s, rng, record
            )
            yield record

    def _filter(
        self, record: np.void, run: Run, rng: Generator, particles: int, trace: Floats
    ) -> float:
        task, start, s = self.arrays.at(self._rule, self._of(record))
        if particles > (most := MOST_NUMBERS // start.size):
            raise InputError(f"with so many features, particles must be at most {most:,}")
        outcomes = np.array([run.trials["rt"], run.trials["response"]])
        given = run.trials["stimulus"].copy(), outcomes, s, rng
        if isinstance(task, Interference) and not len(trace) and guided.suits(task, start, s):
            return guided.log_likelihood(task, start, particles, *given)
        states = np.tile(start, (particles, 1, 1))
        if isinstance(task, Interference):
            return interference.log_likelihood(task, states, *given, trace)
        if s.rt_sd == 0:
            raise InputError("with an rt_sd of 0, times have no density; set or fit rt_sd")
        return sequence.log_likelihood(task, states, *given)

    def _of(self, record: np.void) -> Parameters:
        return self.named(dict(zip(record.dtype.names or (), record.item(), strict=True)))

    def _table(
        self, values: Values, orders: Integers, rng: Generator, progress: Progress
    ) -> pd.DataFrame:
        (n, length), records, done = orders.shape, [], 0
        for _, alike in groupby(values.tolist()):
            own = orders[done : done + len(list(alike))]
            for record in self.play(self._of(values[done]), own, rng):
                records.append(record.reshape(len(record), -1))
                done += record.shape[1]
                progress("Simulating", done, n)
        outcomes = dict(zip(self.arrays.recorded, np.hstack(records), strict=True))
        outcomes["rt_ms"] *= 1000
        outcomes |= {key: outcomes[key].astype(int) for key in {"correct", "signals"} & {*outcomes}}
        shown = self.arrays.stimuli.table.items()
        columns = {
            "participant": np.repeat(np.arange(1, n + 1), length),
            "kind": "simulated",
            "model": self.name,
            "trial": np.tile(np.arange(1, length + 1), n),
            **{name: column.array.take(orders.ravel()) for name, column in shown},
            **outcomes,
        }
        return pd.DataFrame(columns, copy=False)


def check_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"that is more than {MOST_ROWS:,} trials; lower n")


def _declared(name: str, value: float | Parameter) -> Parameter:
    if isinstance(value, Parameter):
        return replace(value, name=name)
    if not isinstance(value, Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    if name in COMMON:
        return replace(COMMON[name], default=value)
    return Parameter(name, "One of the paradigm's own parameters.", value)


def _refuse(design: object) -> None:
    if design is not None:
        raise InputError("a paradigm describes its own trials, so it takes no design")
