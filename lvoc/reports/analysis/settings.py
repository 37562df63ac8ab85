"""The choices that an analysis makes beside the design and the plan."""

from numbers import Integral
from typing import NamedTuple, Self

from lvoc.errors import InputError
from lvoc.reports.slow_sections import SLOW_SECTIONS

SKIPPED = "It was left out on request, to save time."


class Settings(NamedTuple):
    seed: int
    outlier: float
    skip: tuple[str, ...]
    workers: int | None
    cluster: str | None

    @classmethod
    def checked(
        cls,
        seed: int,
        outlier: float,
        skip: tuple[str, ...],
        workers: int | None,
        cluster: str | None,
    ) -> Self:
        if not isinstance(seed, Integral) or seed < 0:
            raise InputError(f"a seed is a whole number from 0, not {seed!r}")
        if not 0 <= outlier <= 0.5:
            raise InputError(f"outlier is a share from 0 to 0.5, not {outlier}")
        if unknown := [name for name in skip if name not in SLOW_SECTIONS]:
            raise InputError(f"skip takes {', '.join(SLOW_SECTIONS)}, not {unknown[0]!r}")
        return cls(int(seed), outlier, skip, workers, cluster)
