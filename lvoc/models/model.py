"""What a model is: its parameters, its state, and what it does on a trial."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator, SeedSequence
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.models.parameter import DEFAULT_PRESET, USUAL_SPREAD, Parameter, Values
from lvoc.models.source import as_written, fingerprint, home_of, reached_from
from lvoc.progress import Progress
from lvoc.task.columns import COLUMNS

if TYPE_CHECKING:
    import pandas as pd

    from lvoc.task.design import Design
    from lvoc.task.reading import TrialSource

PARTICLE_STEP = 16  # particles come in multiples of this
Spread = bool | float | Mapping[str, float] | None

# Each step's arguments, of which the fourth may be left out.
STEPS = {
    "start": ("state", "p"),
    "choose": ("state", "p", "trial", "rng"),
    "respond": ("state", "p", "trial", "control"),
    "learn": ("state", "p", "trial", "control"),
}
_PLAIN = "lvoc.models.plain.runner"
_RESERVED = {
    # The front ends take parameters as keywords beside their own, and fits give them columns.
    "parameters": {"model", "n", "seed", "preset", "design", "spread", "workers", "progress"}
    | {"trials", "particles", "participant", "group", "kind", "status", "note", "bic", "draws"},
    "latents": {"model", *COLUMNS},
}


class Latent(NamedTuple):
    """A number that a model's steps set as `state.NAME`, and that is reported for every trial."""

    name: str
    meaning: str
    after: bool = False  # whether it is read after learning, not before the response


CONTROL_LATENTS = (
    Latent(
        "expected_control",
        "The control signal expected before the response, from 0 (read the word) to 1 (name the "
        "ink).",
    ),
    Latent("inferred_control", "The control signal inferred from the key and its time.", True),
)


class Run(NamedTuple):
    """One participant's rewarded trials, in order."""

    participant: str
    rows: NDArray[np.intp]  # the trials' places in the table
    trials: NDArray[Any]  # an item for each, as the model's likelihood takes it
    responses: int  # how many of them have a response
    mapping: int  # how many come before the first test block
    missing: int  # trials that the numbering skips
    deadline: float  # in seconds
    guide: Any = None  # from `Model.guided`

    def head(self, count: int) -> "Run":
        """The first `count` trials."""
        responses = int((self.trials[:count]["response"] >= 0).sum())
        return self._replace(
            rows=self.rows[:count], trials=self.trials[:count], responses=responses, guide=None
        )


class Guided(NamedTuple):
    run: Run
    gain: float = 0.0  # in nats, over the guide that the run had
    variance: float | None = None  # of a log likelihood from `PARTICLE_STEP` particles, if measured


class Model:
    """Subclass this, declare `parameters` and `state`, and write the steps as static methods.

    - `start(state, p)` sets whatever in the state depends on the parameters. It is optional.
    - `choose(state, p, trial)` returns the control signal, or its distribution. It is optional.
    - `respond(state, p, trial, control)` returns the distribution of the key and its time.
    - `learn(state, p, trial, control)` changes the state after the feedback. It is optional.

    The likelihood is exact unless `learn` takes the control signal, or `choose` takes a random
    generator as a fourth argument. Then the state is hidden, and particles track it.

    A model of another task overrides the methods from `table` on, and has no steps.
    """

    name: str  # in tables and on the command line; the class's name by default
    title: str  # in figures and reports
    about: str  # the first line of the docstring by default
    parameters: Sequence[Parameter] = ()
    state: ClassVar[Mapping[str, Any]] = {}  # numbers and arrays, as they are before any trial
    latents: Sequence[Latent] = ()
    # Values at which it behaves in one simple way, which a search for the best fit may overlook.
    plateaus: Sequence[Mapping[str, float]] = ()
    _back_end = _PLAIN

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        cls.name = own.get("name", cls.__name__)
        cls.title = own.get("title", cls.name)
        cls.about = own.get("about", inspect.cleandoc(cls.__doc__ or "").partition("\n")[0])
        _check_declarations(cls)
        latents = [latent for latent in cls.latents if latent not in CONTROL_LATENTS]
        cls.latents = (*(CONTROL_LATENTS if hasattr(cls, "choose") else ()), *latents)
        if not _is_as(cls, next(each for each in cls.__mro__ if "_back_end" in vars(each))):
            cls._back_end = _PLAIN

    def __repr__(self) -> str:
        return f"<the model {self.name}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A model from a file travels as its source, so that a worker needs no such file."""
        return vars(self).get("_reload") or super().__reduce_ex__(protocol)

    @cached_property
    def steps(self) -> dict[str, FunctionType]:
        """The steps that the model has, by name, once their arguments have been checked."""
        steps = {name: getattr(type(self), name) for name in STEPS if hasattr(self, name)}
        if "respond" not in steps:
            raise InputError(f"{self.name} needs a step called respond, which gives its response")
        for name, step in steps.items():
            takes_control = STEPS[name][-1] == "control"
            allowed = STEPS[name][: 3 if takes_control and "choose" not in steps else 4]
            given = list(inspect.signature(step).parameters)
            if not len(allowed[:3]) <= len(given) <= len(allowed) or given[0] in ("self", "cls"):
                raise InputError(
                    f"{place_of(step)}: {name} must be a static method that takes "
                    f"({', '.join(allowed)}), not ({', '.join(given)})"
                )
        used, own = reached_from(steps.values()), vars(type(self)).keys() - STEPS.keys()
        for name, method in inspect.getmembers(type(self), inspect.isfunction):
            is_stray = name in own and home_of(method) != "lvoc" and method not in used
            if is_stray and "state" in method.__code__.co_varnames[: method.__code__.co_argcount]:
                raise InputError(
                    f"{place_of(method)}: {name} would never run, since no step calls it and it "
                    f"is not a step itself. The steps are {', '.join(STEPS)}"
                )
        return steps

    @property
    def fitted(self) -> tuple[str, ...]:
        """The parameters that a fit estimates by default."""
        return tuple(parameter.name for parameter in self.parameters if parameter.fitted)

    @property
    def exact(self) -> bool:
        """Whether the likelihood is computed exactly, not estimated with particles."""
        return not has_hidden_state(self)

    @property
    def has_guides(self) -> bool:
        """Whether its particles can be told what later trials say of the hidden state."""
        return hasattr(self.back_end, "guided")

    @cached_property
    def digest(self) -> str:
        """Sixteen hexadecimal digits that change when a researcher changes the model's code."""
        return fingerprint([self.name, *self.steps.values(), *self.state.values()], as_written)

    @property
    def learns_values(self) -> bool:
        """Whether it has a value of control for each stimulus."""
        return any(latent.name == "value" for latent in self.latents)

    def parameter(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.name == name:
                return parameter
        known = ", ".join(parameter.name for parameter in self.parameters) or "none"
        raise InputError(f"{self.name} has no parameter {name!r}; it has {known}")

    def values(
        self, count: int = 1, given: Mapping[str, Any] | None = None, preset: str = DEFAULT_PRESET
    ) -> Values:
        """`count` records: the preset, changed by the given numbers or arrays of `count`."""
        wanted: dict[str, Any] = {each.name: each.value_in(preset) for each in self.parameters}
        values = np.zeros(count, [(name, np.float64) for name in wanted] or [("none", np.float64)])
        for name, value in (given or {}).items():
            own = self.parameter(name)
            follows = isinstance(value, str) and value == own.default
            wanted[name] = value if follows else own.checked(value, count)
        for name, value in sorted(wanted.items(), key=lambda item: isinstance(item[1], str)):
            values[name] = values[self.parameter(value).name] if isinstance(value, str) else value
        return values

    def spreads(
        self, spread: Spread, given: Mapping[str, Any] | None = None, preset: str = DEFAULT_PRESET
    ) -> dict[str, float]:
        """Each parameter's SD between people.

        `spread` is True for the usual SDs, a share of each fitted parameter's value, or the SDs.
        """
        count = max(map(np.size, (given or {}).values()), default=1)
        values = self.values(count, given, preset)
        if not isinstance(spread, Mapping):
            if not isinstance(spread, int | float | None) or not 0 <= (spread or 0) <= 1:
                raise InputError(f"a spread is a share from 0 to 1, or SDs by name, not {spread!r}")
            share, sds = USUAL_SPREAD if spread is True else spread, {}
            for name in self.fitted if share else ():
                usual, size = self.parameter(name).spread, float(np.abs(values[name]).mean())
                sds[name] = usual if spread is True and usual is not None else size * (share or 0)
            return sds
        for name, sd in spread.items():
            own = self.parameter(name)
            if not 0 <= sd <= own.high - own.low or sd == np.inf:
                raise InputError(f"the spread of {name} must be from 0 to {own.high - own.low}")
            if sd and own.low >= 0 and not values[name].any():
                raise InputError(f"{name} is 0 and cannot be negative, so it cannot have a spread")
        return dict(spread)

    def scattered(self, values: Values, spreads: Mapping[str, float], rng: Generator) -> Values:
        """People who differ from these values by the given SDs."""
        people = values.copy()
        for name, sd in spreads.items():
            people[name] = self.parameter(name).scattered(values[name], sd, rng)
        for name, leader in ((each.name, each.default) for each in self.parameters):
            follows = isinstance(leader, str) and np.array_equal(values[name], values[leader])
            if follows and name not in spreads:
                people[name] = people[str(leader)]
        return people

    def table(self, trials: "TrialSource", design: "Design | None" = None) -> "pd.DataFrame":
        """The checked table of anything that the front ends take as trials."""
        from lvoc.task.reading import as_trial_table
        from lvoc.task.table_design import design_of, with_design

        table = as_trial_table(trials, design)
        return table if design is None else with_design(table, design_of(table, design))

    def runs(self, table: "pd.DataFrame", design: "Design | None" = None) -> list[Run]:
        """A run for each participant, in order of first appearance."""
        from lvoc.models.runs import runs_of

        return runs_of(table, design)

    def doubts(self, run: Run) -> list[tuple[str, tuple[str, ...]]]:
        """What is odd about a run: each a sentence, and the parameters that it leaves unknown."""
        from lvoc.models.runs import doubts_about

        return doubts_about(run, self.parameters)

    def scores(
        self,
        values: Values,
        run: Run,
        rng: Generator,
        particles: int,
        *,
        with_choices: bool = False,
    ) -> NDArray[np.float64]:
        """For each record of `values`, two log likelihoods of a run's trials.

        They are of keys with their times, and (if asked) of keys alone. Either way, each trial is
        predicted from all that happened before it.
        """
        found, untraced = np.zeros((len(values), 2)), np.zeros((0, 0))
        self.back_end.score(self, values, run, rng, particles, with_choices, found, untraced)
        return found

    def guided(self, values: Values, run: Run, rng: Generator) -> Guided:
        """The run with a guide that makes `scores` more precise near one record of `values`.

        A model without guides returns the run as it is.
        """
        if not self.has_guides:
            return Guided(run)
        found: Guided = self.back_end.guided(self, values, run, rng)
        return found

    def trace(
        self, values: Values, run: Run, rng: Generator, particles: int
    ) -> NDArray[np.float64]:
        """The `latents` on each trial, averaged over the records of `values`."""
        found, sums = np.zeros((len(values), 2)), np.zeros((len(run.trials), len(self.latents)))
        self.back_end.score(self, values, run, rng, particles, False, found, sums)
        if not np.isfinite(found[:, 0]).all():
            raise InputError(
                f"the trials of {run.participant} are impossible under these parameters"
            )
        return sums / len(values)

    def simulate(
        self,
        values: Values,
        root: SeedSequence,
        *,
        design: "Design | None",
        workers: int | None,
        progress: Progress,
    ) -> "pd.DataFrame":
        """The trial table of an agent for each record of `values`."""
        from lvoc.models.simulation import experiment_table

        return experiment_table(self, values, root, design, workers, progress)

    def replay(
        self, values: Values, table: "pd.DataFrame", run: Run, rng: Generator
    ) -> "pd.DataFrame":
        """The same, with every agent on one participant's own schedule."""
        from lvoc.models.simulation import replayed_table

        return replayed_table(self, values, table, run, rng)

    @property
    def back_end(self) -> ModuleType:
        """The module whose `play` and `score` run this model."""
        return import_module(self._back_end)


def _is_as(model: type[Model], original: type[Model]) -> bool:
    """Whether a back end that was written for the original runs this model too."""
    names = {each.name for each in model.parameters}
    return (
        all(getattr(model, part, 0) is getattr(original, part, 0) for part in (*STEPS, "state"))
        and model.latents == original.latents
        and all(each.name in names for each in original.parameters)
    )


def _check_declarations(model: type[Model]) -> None:
    for part, kind in (("parameters", Parameter), ("latents", Latent)):
        items = getattr(model, part)
        if type(items) not in (list, tuple) or not all(isinstance(each, kind) for each in items):
            raise InputError(f"{part} must be a list or a tuple, each item a {kind.__name__}")
        names = [each.name for each in items]
        if twice := {name for name in names if names.count(name) > 1}:
            raise InputError(f"{min(twice)} is among the {part} twice")
        if taken := _RESERVED[part].intersection(names):
            raise InputError(f"lvoc itself uses the name {min(taken)}, so the {part} cannot")
    if not isinstance(model.state, Mapping):
        raise InputError('state must be a dict, such as {"q": np.zeros(8)}')
    for name, value in model.state.items():
        if np.asarray(value).dtype.kind not in "biuf":
            raise InputError(f"the state's {name} must be a number or an array of numbers")


def has_hidden_state(model: Model) -> bool:
    """Whether its state can depend on a control signal or a random draw, which nobody can see."""
    steps = (model.steps.get(name) for name in ("choose", "learn"))
    return any(step and step.__code__.co_argcount == 4 for step in steps)


def place_of(step: Callable[..., Any], line: int | None = None) -> str:
    """Where a step is written, as an error message begins."""
    return f"{step.__code__.co_filename}, line {line or step.__code__.co_firstlineno}"
