"""What a fit estimates: a model, priors for its free parameters, and values for the others."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.models import Model, ModelSource, Prior, resolve

Floats = NDArray[np.floating[Any]]
Fixed: TypeAlias = Mapping[str, float] | None
Free: TypeAlias = str | Iterable[str] | None
Priors: TypeAlias = Mapping[str, Prior | Sequence[float]] | None


@dataclass(frozen=True)
class Specification:
    model: Model
    priors: dict[str, Prior]
    fixed: dict[str, float | str]  # text names the parameter that this one equals

    @cached_property
    def settings(self) -> str:
        """The fits table's record of this."""
        priors = {name: list(map(float, prior)) for name, prior in self.priors.items()}
        return json.dumps({"fixed": self.fixed, "priors": priors}, separators=(",", ":"))

    @property
    def additions(self) -> list[str]:
        """The freed parameters that the plain model holds at 0, if the fit can do without each."""
        off = {each.name for each in self.model.parameters if each.default == 0}
        return [
            name
            for name, prior in self.priors.items()
            if name in off.difference(self.model.fitted)
            and prior.low <= 0 <= prior.high
            and len(self.priors) > 1
        ]

    @property
    def plateaus(self) -> list[dict[str, float]]:
        """Those of the model's plateaus that the fit can reach, and that leave something to fit."""

        def reachable(name: str, value: float) -> bool:
            return name in self.priors and self.priors[name].low < value < self.priors[name].high

        return [
            dict(held)
            for held in self.model.plateaus
            if all(reachable(*each) for each in held.items()) and len(held) < len(self.priors)
        ]

    def holding(self, name: str, value: float) -> "Specification":
        """The same, with one of the free parameters fixed."""
        priors = {other: prior for other, prior in self.priors.items() if other != name}
        return Specification(self.model, priors, self.fixed | {name: value})

    def values_at(self, scores: Floats) -> dict[str, Floats]:
        """The free parameters at normal scores of their priors, which run along the last axis."""
        return {
            name: prior.value_at(scores[..., at])
            for at, (name, prior) in enumerate(self.priors.items())
        }

    def records_at(self, scores: Floats) -> NDArray[np.void]:
        """A record of all parameters for each row, which the priors keep within range."""
        records = self._defaults.repeat(len(scores))
        for name, values in self.values_at(scores).items():
            records[name] = values
        for name, leader in self.fixed.items():
            if isinstance(leader, str):
                records[name] = records[leader]
        return records

    @cached_property
    def _defaults(self) -> NDArray[np.void]:
        return self.model.values(1, self.fixed)


def specify(
    models: ModelSource | Iterable[ModelSource],
    fixed: Fixed = None,
    free: Free = None,
    priors: Priors = None,
) -> list[Specification]:
    """Each model's specification. A model that lacks a named parameter goes without it."""
    chosen = _distinct(models)
    for argument, given in (("fixed", fixed), ("priors", priors)):
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{argument} must be a dict with the parameters' names as its keys")
    if isinstance(free, Mapping):
        raise InputError("free is a list of names; give bounds as priors={NAME: (low, high)}")
    fixed, priors = dict(fixed or {}), dict(priors or {})
    freed = [*([free] if isinstance(free, str) else free or ()), *priors]
    known = list(dict.fromkeys(each.name for model in chosen for each in model.parameters))
    for name in (*fixed, *freed):
        if name not in known:
            owners = " or ".join(model.name for model in chosen)
            raise InputError(f"{name!r} is no parameter of {owners}; there are {', '.join(known)}")
        if name in fixed and name in freed:
            raise InputError(f"{name} cannot be both free and fixed")
    return [_specification(model, fixed, freed, priors) for model in chosen]


def _distinct(models: ModelSource | Iterable[ModelSource]) -> list[Model]:
    by_name: dict[str, Model] = {}
    for model in map(resolve, [models] if isinstance(models, str | Model | type) else models):
        if by_name.setdefault(model.name, model).digest != model.digest:
            raise InputError(f"two different models are called {model.name}; rename one")
    if not by_name:
        raise InputError("name at least one model to fit")
    first, *others = by_name.values()
    if strangers := [model for model in others if type(model).runs != type(first).runs]:
        raise InputError(f"{first.name} and {strangers[0].name} are models of different tasks")
    return [first, *others]


def _specification(
    model: Model,
    fixed: Mapping[str, float],
    freed: list[str],
    priors: Mapping[str, Prior | Sequence[float]],
) -> Specification:
    result = Specification(model, {}, {})
    for parameter in model.parameters:
        name = parameter.name
        if name in fixed:
            result.fixed[name] = float(parameter.checked(fixed[name], 1).item())
        elif name not in freed and name not in model.fitted:
            result.fixed[name] = parameter.default
        elif parameter.whole:
            raise InputError(f"{name} is a whole number, so compare fits in which it is fixed")
        elif name in priors:
            try:
                result.priors[name] = prior = Prior.of(priors[name])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
            parameter.checked([prior.low, prior.high], 2)
        elif parameter.prior is None:
            raise InputError(f"{name} has no prior of its own, so give it one to fit it")
        else:
            result.priors[name] = parameter.prior
    if not result.priors:
        raise InputError(f"{model.name} has no free parameter, so there is nothing to fit")
    return result
