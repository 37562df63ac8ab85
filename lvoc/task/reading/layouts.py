"""Which columns make a table one of trials, of people or of fits."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lvoc.errors import InputError
from lvoc.task.columns import COLUMNS, MINIMAL

DERIVED = ("choice", "points", "goal_consistent")  # always scored afresh


class Layout(NamedTuple):
    rows: str  # what the rows are, in the plural
    needed: Sequence[str]
    marks: Sequence[str]  # a row with nothing in these columns (or, without any, in all) is no data
    known: Collection[str] = ()  # read if they are there
    reads_others: bool = False  # under the names that the file gives them

    def matches(self, header: Sequence[str]) -> int:
        """How many of the needed columns a row names."""
        return len(set(map(_plain, header)) & set(map(_plain, self.needed)))

    def places(self, header: Sequence[str]) -> dict[str, int]:
        """Where a header has each column that we read. "RT (ms)" and "rt.ms" are both rt_ms."""
        ours = {_plain(name): name for name in (*self.known, *self.needed)}
        if self.reads_others:  # a column Seed beside seed is another column
            ours = {plain: name for plain, name in ours.items() if name not in header}
        places: dict[str, int] = {}
        for place, written in enumerate(header):
            name = ours.get(_plain(written), written.strip() * self.reads_others)
            if name and places.setdefault(name, place) != place:
                raise InputError(f"there are two columns named {name}; keep one")
        if missing := [name for name in self.needed if name not in places]:
            found = ", ".join(quoted(name) for name in header[:12]) or "none"
            raise InputError(
                f"there is no column {', '.join(missing)}. A table of {self.rows} needs "
                f"{', '.join(self.needed)}; this one has {found}"
            )
        return places


TRIALS = Layout(
    "trials", MINIMAL, ("ink", "word", "trial"), [name for name in COLUMNS if name not in DERIVED]
)


def quoted(cell: object, most: int = 40) -> str:
    text = str(cell)
    return repr(text if len(text) <= most else text[:most] + "…")


def _plain(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.casefold()))
