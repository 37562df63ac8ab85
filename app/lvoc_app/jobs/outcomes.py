"""What a job hands in, in the form in which it is stored."""

import gzip
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Outcome(NamedTuple):
    inputs: str  # says which data it came from, so that a stale result can be told
    result: dict[str, Any]
    gzipped: dict[str, bytes]  # files by name
    then: str | None = None  # the task that the job goes on to, while this result is shown
    refit: Sequence[int] = ()  # runs whose fits were found to lack a model


def packed(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=6, mtime=0)


def drawn(figures: Mapping[str, "Figure"]) -> dict[str, bytes]:
    from lvoc.figures.style import rendered

    return {f"{name}.svg": packed(rendered(figure)) for name, figure in figures.items()}


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Rows at full precision, without the cells that JSON cannot hold."""
    return [
        {
            name: cell
            for name, cell in row.items()
            if cell is not None and (not isinstance(cell, float) or math.isfinite(cell))
        }
        for row in table.to_dict("records")
    ]
