"""Transfer trials as plain arrays, which a search can measure thousands of times."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lvoc.task.design import TRIAL_TYPES, Design
from lvoc.task.outcomes import ANALYSED_TYPES, pooled_types
from lvoc.task.schedule import deal_places
from lvoc.task.scoring import NONE

TIME_OUT, LEFT_OUT = -1, -1
_POOLED = np.array([ANALYSED_TYPES.index(pooled_types([name])[0]) for name in TRIAL_TYPES], np.int8)


class Transfer(NamedTuple):
    """Arrays by participant and trial."""

    group: NDArray[np.intp]  # by participant: a place among the groups
    trial_type: NDArray[np.int8]  # a place in ANALYSED_TYPES; LEFT_OUT if another key was pressed
    error: NDArray[np.int8]  # 1, 0 or TIME_OUT
    rt: NDArray[np.float64]  # in seconds; a time-out has the deadline

    @classmethod
    def of(cls, records: NDArray[np.void], design: Design) -> "Transfer":
        """The test trials of what `simulate_records` gives for a design with the paper's types."""
        tests = [design.phase_names.index(name) for name in design.test_phases]
        tested = np.isin(records["phase"], tests)
        kind, ink, word, cn_pays, response, rt = (
            records[name][tested].reshape(len(records), -1)
            for name in ("trial_type", "ink", "word", "cn_pays", "response", "rt")
        )
        named, late = response == ink, response == NONE
        return cls(
            np.searchsorted(design.groups, deal_places(design, np.arange(len(records)))[0]),
            np.where(named | late | (response == word), _POOLED[kind], np.int8(LEFT_OUT)),
            np.where(late, np.int8(TIME_OUT), named != cn_pays),
            rt.astype(np.float64),
        )

    def studies(self, per_group: int) -> list["Transfer"]:
        """These agents as two or more studies, with about so many in each group."""
        rounds = np.arange(len(self.group)).reshape(-1, self.group.max() + 1)  # dealt in turn
        parts = np.array_split(rounds, max(len(rounds) // per_group, 2))
        return [Transfer._make(field[part.ravel()] for field in self) for part in parts]

    def counts(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """(errors, responses), by participant and trial type."""
        shape = len(self.group), len(ANALYSED_TYPES), 2
        cell = 2 * (np.arange(shape[0])[:, None] * shape[1] + self.trial_type) + self.error
        scored = (self.trial_type != LEFT_OUT) & (self.error != TIME_OUT)
        counts = np.bincount(cell[scored], minlength=np.prod(shape)).reshape(shape)
        return counts[..., 1], counts.sum(2)
