"""A paradigm's distinct stimuli, and the order in which a participant meets them."""

from numbers import Integral

import numpy as np
import pandas as pd

from lvoc.errors import InputError
from lvoc.models.general.interference import Integers
from lvoc.models.general.paradigm import Task, Trial

MOST_STIMULI = 100_000
MOST_TRIALS = 1_000_000
_RESERVED = {"participant", "kind", "model", "trial", "repeat"}
_RESERVED |= {"rt_ms", "correct", "control", "drift", "signals"}


class Stimuli:
    def __init__(self, paradigm: Task) -> None:
        if not isinstance(paradigm, Task):
            raise InputError("give an instance of a paradigm, such as Krebs2010()")
        rows = []
        for stimulus in paradigm.stimuli():
            rows.append(dict(stimulus))
            if len(rows) > MOST_STIMULI:
                raise InputError(f"a paradigm may have at most {MOST_STIMULI:,} distinct stimuli")
        counts = [row.pop("count", 1) for row in rows]
        if not all(isinstance(count, Integral) and int(count) >= 0 for count in counts):
            raise InputError("a stimulus's count must be a whole number, 0 or more")
        if not 0 < sum(counts) <= MOST_TRIALS:
            raise InputError(f"a paradigm needs 1 to {MOST_TRIALS:,} trials, not {sum(counts):,}")
        if not rows[0] or any(row.keys() != rows[0].keys() for row in rows):
            raise InputError("every stimulus needs the same entries, and one besides its count")
        if taken := _RESERVED & rows[0].keys():
            raise InputError(f"{min(taken)!r} is a column of the trial table; rename that entry")
        self.trials = [Trial(**row) for row in rows]
        self.table = pd.DataFrame(rows)
        shown = np.repeat(np.arange(len(rows), dtype=np.int32), counts)
        phases, _ = pd.factorize(pd.Series([row.get("phase", "") for row in rows]))
        self._phases = [shown[phases[shown] == phase] for phase in np.unique(phases)]
        self.length = len(shown)

    def shuffled(self, n: int, rng: np.random.Generator) -> Integers:
        """A row of stimulus numbers for each of n participants."""
        return np.hstack([rng.permuted(np.tile(phase, (n, 1)), axis=1) for phase in self._phases])

    def numbers(self, trials: pd.DataFrame) -> Integers:
        """Which stimulus each row of a table shows."""
        columns = list(self.table)
        if missing := [name for name in columns if name not in trials]:
            raise InputError(f"the table lacks the paradigm's columns: {', '.join(missing)}")
        known = {row: number for number, row in enumerate(self.table.itertuples(index=False))}
        numbers = np.empty(len(trials), np.int32)
        for place, row in enumerate(trials[columns].itertuples(index=False)):
            if row not in known:
                shown = ", ".join(f"{a}={b!r}" for a, b in zip(columns, row, strict=True))
                raise InputError(f"row {place + 1} is not one of the paradigm's stimuli: {shown}")
            numbers[place] = known[row]
        return numbers
