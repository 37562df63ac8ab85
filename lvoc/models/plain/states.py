"""A model's state as records, one for each agent or particle."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.models.fast.lanes import aligned
from lvoc.models.model import CONTROL_LATENTS, Latent

Floats = NDArray[np.float64]
MOST_BYTES = 2 * 2**30  # over all particles


class States(NamedTuple):
    records: NDArray[np.void]
    words: Floats  # the same memory, a row each; the latents come first
    blank: Floats  # one row, as it is before `start`


def new_states(blank: NDArray[np.void], count: int) -> States:
    if count * blank.itemsize > MOST_BYTES:
        raise InputError(f"{count:,} particles of this model need over 2 GB; ask for fewer")
    words = aligned(count, blank.itemsize // 4).view(np.float64)
    return States(words.reshape(-1).view(blank.dtype), words, blank.view(np.float64))


def blank_record(declared: Iterable[Latent], state: Mapping[str, Any]) -> NDArray[np.void]:
    """One record: the latents, then the declared state, with each array on a cache line."""
    latents = {latent.name: math.nan for latent in (*CONTROL_LATENTS, *declared)}
    # A plain 0 is as likely to become 0.5 as 1, so Python's whole numbers are stored as floats.
    initial = {
        name: np.asarray(value, float if name in latents else getattr(value, "dtype", float))
        for name, value in (latents | dict(state)).items()
    }
    offsets, size = [], 0
    for value in initial.values():
        offsets.append(size + -size % (64 if value.ndim else 8))
        size = offsets[-1] + value.nbytes
    formats = [(value.dtype, value.shape) for value in initial.values()]
    layout: Any = {"names": list(initial), "formats": formats, "offsets": offsets}
    blank: NDArray[np.void] = np.zeros(1, layout | {"itemsize": size + -size % 64})
    for name, value in initial.items():
        blank[name] = value
    return blank
