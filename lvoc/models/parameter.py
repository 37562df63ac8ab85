"""A model's parameter with all its facts, and the prior under which it is fitted."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from keyword import iskeyword
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.errors import InputError

PRESETS = ("calibrated", "published")
DEFAULT_PRESET = PRESETS[0]
USUAL_SPREAD = 0.15  # between people, as a share of a parameter's value
_UNIFORM_SPREAD = 1.6  # in log odds; such a logit-normal is close to uniform

Values = NDArray[np.void]  # records with a field for each of a model's parameters


class Prior(NamedTuple):
    """A logit-normal between two bounds; `spread` is its SD in log odds."""

    low: float
    high: float
    median: float
    spread: float = 1.0

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Prior":
        """A checked prior from (low, high), (low, high, median) or all four numbers.

        Bounds alone give one that is nearly uniform, or nearly uniform in the logarithm if they
        are positive and ten times apart.
        """
        try:
            low, high, *shape = map(float, numbers)
            if not shape:
                middle = math.sqrt(low * high) if 0 < 10 * low <= high else (low + high) / 2
                shape = [middle, _UNIFORM_SPREAD]
            prior = cls(low, high, *shape)
        except (TypeError, ValueError):
            raise InputError(
                f"a prior is (lowest, highest), with a median and a spread if you like, "
                f"not {numbers!r}"
            ) from None
        if not -math.inf < low < prior.median < high < math.inf or not 0 < prior.spread < math.inf:
            raise InputError(
                "a prior needs finite bounds with the lowest first, a median between them and a "
                f"spread above 0, not {tuple(numbers)!r}"
            )
        return prior

    def value_at(self, score: Any) -> Any:
        """The parameter's value at a standard normal score of the prior."""
        shift = np.clip(self.spread * score, -30, 30)
        return self.low + (self.high - self.low) / (1 + self._odds_against * np.exp(-shift))

    def score_of(self, value: Any) -> Any:
        """The inverse of `value_at`."""
        share = np.clip((value - self.low) / (self.high - self.low), 1e-12, 1 - 1e-12)
        return np.log(share / (1 - share) * self._odds_against) / self.spread

    @property
    def _odds_against(self) -> float:
        return (self.high - self.median) / (self.median - self.low)


@dataclass(frozen=True, init=False)
class Parameter:
    """One number that a model's steps read as `p.NAME`."""

    name: str
    meaning: str
    default: float | str  # or the name of another parameter, which it then equals
    low: float  # simulations and likelihoods refuse a value outside this range
    high: float
    prior: Prior | None
    fitted: bool  # whether a fit estimates it without being asked to
    recovery: tuple[float, float] | None  # where a recovery study draws true values
    log_scale: bool  # whether it is drawn and plotted by its logarithm
    spread: float | None  # its usual SD between people, if not `USUAL_SPREAD` of its value
    published: float | None  # its value in the preset `published`, if not the default
    whole: bool
    needs: tuple[str, ...]  # the tasks, cn or wr, that a person must do to reveal it

    def __init__(
        self,
        name: str,
        meaning: str,
        default: float | str,
        low: float = -math.inf,
        high: float = math.inf,
        *,
        prior: Sequence[float] | None = None,
        fitted: bool = True,
        recovery: tuple[float, float] | None = None,
        log_scale: bool = False,
        spread: float | None = None,
        published: float | None = None,
        whole: bool = False,
        needs: tuple[str, ...] = (),
    ) -> None:
        facts = {name: value for name, value in locals().items() if name != "self"}
        if not isinstance(name, str) or not name.isidentifier() or iskeyword(name):
            raise InputError(f"a parameter's name is a word such as learning_rate, not {name!r}")
        if not isinstance(meaning, str):
            raise InputError(f"{name} needs a sentence that says what it means, after its name")
        checked = None if prior is None else Prior.of(prior)
        vars(self).update(facts, prior=checked, fitted=fitted and prior is not None)
        for number in (default, published, *(recovery or ()), *(checked or ())[:2]):
            if number is not None and not isinstance(number, str):
                self.checked(number)
        if recovery and not (0 if log_scale else -math.inf) < recovery[0] < recovery[1]:
            raise InputError(f"the recovery range of {name} must rise, from above 0 on a log scale")

    def value_in(self, preset: str) -> float | str:
        if preset not in PRESETS:
            raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        published = self.published if preset == "published" else None
        return self.default if published is None else published

    def checked(self, value: Any, count: int = 1) -> NDArray[np.float64]:
        """One number, or `count` of them, if all are within the range."""
        try:
            numbers = np.asarray(value, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{self.name} must be a number, not {value!r}") from None
        if numbers.shape not in ((), (count,)):
            each = f", or one for each of {count} participants" if count > 1 else ""
            raise InputError(f"{self.name} must be one number{each}, not {numbers.size}")
        if not (inside := (numbers >= self.low) & (numbers <= self.high)).all():
            outside = numbers[~inside].flat[0]
            raise InputError(f"{self.name} must be from {self.low} to {self.high}, not {outside:g}")
        if self.whole and (numbers != np.floor(numbers)).any():
            raise InputError(f"{self.name} must be a whole number")
        return numbers

    def scattered(
        self, means: NDArray[np.float64], sd: float, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """Normal draws, or log-normal with the same mean and SD if it is never negative."""
        if self.low < 0:
            drawn = rng.normal(means, sd)
        else:
            variance = np.log1p((sd / np.maximum(means, 1e-12)) ** 2)
            drawn = means * rng.lognormal(-variance / 2, np.sqrt(variance))
        return np.clip(drawn.round() if self.whole else drawn, self.low, self.high)


def revised(parameters: Iterable[Parameter], **facts: Mapping[str, Any]) -> tuple[Parameter, ...]:
    """The same parameters with some facts changed, as in `threshold={"default": 2}`."""
    by_name = {parameter.name: parameter for parameter in parameters}
    if unknown := facts.keys() - by_name.keys():
        raise InputError(f"there is no parameter {min(unknown)!r} among {', '.join(by_name)}")
    return tuple(replace(own, **facts.get(name, {})) for name, own in by_name.items())
