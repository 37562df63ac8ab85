"""Split a trial table into participants, each in the form that the likelihoods take."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.models.model import Run
from lvoc.models.parameter import Parameter
from lvoc.models.trial import OBSERVED, Trials
from lvoc.task.cues import CUE_FIELDS
from lvoc.task.design import Design
from lvoc.task.schedule import TRAINING, Schedule
from lvoc.task.scoring import CHOICES, CN, NONE, WR, choice_of, points_for
from lvoc.task.table import coded, schedule_of
from lvoc.task.table_design import design_of

_ONE_TASK = 0.98  # of the responses that follow either task
_MANY_TIMEOUTS = 0.1


def runs_of(trials: pd.DataFrame, design: Design | None = None) -> list[Run]:
    """A run for each participant, in order of first appearance; one with only training is empty."""
    design = design_of(trials, design)
    who, names = pd.factorize(trials["participant"], use_na_sentinel=False)
    shown, number = schedule_of(trials, design), trials["trial"].to_numpy(np.int64)
    rows = np.flatnonzero(shown.phase != TRAINING)
    rows = rows[np.lexsort((number[rows], who[rows]))]
    observed, deadline = (
        _observed(trials, rows, shown.take(rows), design),
        design.deadline_ms / 1000,
    )
    tests = [design.phase_names.index(phase) for phase in design.test_phases]
    tested, ends = (
        np.isin(shown.phase, tests),
        np.searchsorted(who[rows], np.arange(len(names) + 1)),
    )
    runs = []
    for name, start, end in zip(map(str, names), ends, ends[1:], strict=False):
        own, records = rows[start:end], observed[start:end]
        skipped = np.diff(number[own], prepend=0) - 1
        if (skipped[1:] < 0).any():
            raise InputError(
                f"participant {name} has trial {number[own][1:][skipped[1:] < 0][0]} twice"
            )
        records["after_gap"] = skipped > 0
        _stand_in_for_unknown_times(records, deadline)
        responses, missing = int((records["response"] != NONE).sum()), int(skipped.clip(0).sum())
        mapping = int(np.append(tested[own], True).argmax())
        runs.append(Run(name, own, records, responses, mapping, missing, deadline))
    return runs


def doubts_about(run: Run, parameters: Iterable[Parameter]) -> list[tuple[str, tuple[str, ...]]]:
    """As `Model.doubts`."""
    doubts: list[tuple[str, tuple[str, ...]]] = []
    if (late := 1 - run.responses / max(len(run.trials), 1)) > _MANY_TIMEOUTS:
        sentence = f"{late:.0%} of the trials timed out, which the model takes for slow decisions."
        doubts.append((sentence, ()))
    named, read = ((run.trials["choice"] == choice).sum() for choice in (CN, WR))
    for count, habit, neglected in ((read, "read the word", CN), (named, "named the ink", WR)):
        unknown = tuple(each.name for each in parameters if CHOICES[neglected] in each.needs)
        if unknown and count > _ONE_TASK * (named + read):
            doubts.append((f"This participant {habit} on almost every trial.", unknown))
    return doubts


def _observed(
    trials: pd.DataFrame, rows: NDArray[np.intp], shown: Schedule, design: Design
) -> Trials:
    observed = np.zeros(len(rows), OBSERVED)
    for name in ("word", "ink", *CUE_FIELDS):
        observed[name] = getattr(shown, name)
    observed["response"] = coded(trials["response"], design.color_names)[rows]
    cues = {field: cue.name for field, cue in zip(CUE_FIELDS, design.cues, strict=False)}
    for field in ("word", "ink", "response", *cues):
        unknown, name = observed[field] == NONE, cues.get(field, field)
        if field == "response":
            unknown &= pd.notna(trials[name].array)[rows]
        if unknown.any():
            among = "levels" if field in cues else "colours"
            _refuse(
                trials, rows[unknown][0], f"the {name} is not one of the design's {among}", name
            )
    rt, deadline = trials["rt_ms"].to_numpy(np.float64)[rows] / 1000, design.deadline_ms / 1000
    reshown = (
        trials["reshown"].to_numpy(np.float64)[rows] == 1 if "reshown" in trials else np.False_
    )
    pressed = observed["response"] != NONE
    if (untimely := pressed & ~reshown & ~(rt >= 0)).any():
        _refuse(trials, rows[untimely][0], "a key needs a time from 0", "rt_ms")
    # Scored again, since a table's responses may have been edited and its points not.
    observed["points"] = points_for(
        shown.word, shown.ink, shown.cn_pays, shown.stake, observed["response"], shown.payable
    )
    late = ~pressed | (~reshown & (rt >= deadline))
    observed["response"][late] = NONE
    observed["choice"] = choice_of(observed["word"], observed["ink"], observed["response"])
    observed["timed"], observed["rt"] = ~late & ~reshown, np.where(late, deadline, rt)
    return observed


def _stand_in_for_unknown_times(records: Trials, deadline: float) -> None:
    """A reshown trial's time cost is taken at the mean RT so far, which leaks nothing later."""
    timed = records["timed"]
    if (unknown := ~timed & (records["response"] != NONE)).any():
        sums = np.cumsum(np.where(timed, records["rt"], 0)) + deadline / 2
        records["rt"][unknown] = (sums / (np.cumsum(timed) + 1))[unknown]


def _refuse(trials: pd.DataFrame, place: int, reason: str, column: str) -> None:
    row = trials.iloc[place]
    raise InputError(
        f"participant {row['participant']}, trial {row['trial']}: {reason} ({row.get(column)})"
    )
