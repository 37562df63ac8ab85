"""Systematic resampling that moves as few particles as it can."""

from typing import Any

from numpy.typing import NDArray

from lvoc.compiled import kernel

RESAMPLE_BELOW = 0.5  # of the particles, as an effective number


@kernel
def systematic_sources(weights: NDArray[Any], uniform: float, sources: NDArray[Any]) -> None:
    """Fill `sources[k]` with the particle that place k is to hold.

    A survivor keeps its own place, and its further offspring take the places of the dead, so
    the copies can be made in any order. Only `len(sources)` weights are read.
    """
    count, whole = len(sources), 0.0
    for k in range(count):
        whole += weights[k]
    reached, dealt = 0.0, 0
    for k in range(count):
        reached += weights[k]
        due = min(int(uniform + count * reached / whole), count)
        sources[k], dealt = dealt - due - 1, due  # −1 − offspring, until the place is settled
    vacant = 0
    for k in range(count):
        offspring = -1 - sources[k]
        if offspring > 0:
            sources[k] = k
            for _ in range(offspring - 1):
                while sources[vacant] != -1:
                    vacant += 1
                sources[vacant] = k
