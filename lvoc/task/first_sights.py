"""The trials on which no earlier feedback has pointed to the task that pays."""

from collections import defaultdict
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.task.cues import CUE_FIELDS
from lvoc.task.design import COLOR_COUNT, Design
from lvoc.task.schedule import TRAINING, Schedule, stimuli
from lvoc.task.table import schedule_of

Features = tuple[str, ...]  # fields of a schedule
_NEVER = np.iinfo(np.int32).max


def first_sights(trials: pd.DataFrame, who: NDArray[np.intp], design: Design) -> NDArray[np.bool_]:
    """Mark each person's first trial of each rule, such as "red ink pays for naming".

    A rule is left out if those met before point only to its task, as for the paper's NEITHER
    trials. `who` numbers each row's participant.
    """
    shown, trial = schedule_of(trials, design), trials["trial"].to_numpy()
    order, task = np.argsort(trial, kind="stable"), shown.cn_pays
    first, foretold, contradicted = np.zeros((3, len(trial)), bool)
    for features, phases in _deciding_features(design).items():
        rule, possible = _combination(who, shown, features)
        rows = order[np.isin(shown.phase[order], phases)]
        rows = rows[~pd.Index(2 * rule[rows] + task[rows]).duplicated()]
        met_at = np.full((possible, 2), _NEVER, np.int32)
        first[rows], met_at[rule[rows], task[rows]] = True, trial[rows]
        foretold |= met_at[rule, task] < trial
        contradicted |= met_at[rule, 1 - task] < trial
    if not design.blocks:  # after the paper's mapping phases, only BOTH trials are a surprise
        in_transfer = shown.phase == design.phase_names.index("transfer")
        mapped = np.isin(who, who[first & ~in_transfer])
        first &= ~(in_transfer & mapped) | (shown.trial_type == design.trial_types.index("both"))
    return np.asarray(first & (contradicted | ~foretold))


@lru_cache(maxsize=16)
def _deciding_features(design: Design) -> dict[Features, list[int]]:
    """The blocks' codes, by the fewest features that tell which task pays in each.

    A block in which one stimulus pays now for this task and now for that has no such features.
    """
    by_group = [stimuli(design, group) for group in design.groups]
    every = Schedule._make(map(np.concatenate, zip(*by_group, strict=True)))
    group = np.repeat(np.arange(len(by_group)), len(by_group[0].ink))
    used = ("ink", "word", *CUE_FIELDS[: len(design.cues)])
    found = defaultdict(list)
    for phase in range(TRAINING + 1, len(design.phase_names)):
        rows = np.flatnonzero(every.phase == phase)
        block = every.take(rows)
        for features in (some for n in range(len(used) + 1) for some in combinations(used, n)):
            rule, _ = _combination(group[rows], block, features)
            if not np.isin(rule[block.cn_pays == 1], rule[block.cn_pays == 0]).any():
                found[features].append(phase)
                break
    return dict(found)


def _combination(
    owner: NDArray[np.intp], shown: Schedule, features: Features
) -> tuple[NDArray[np.intp], int]:
    """A number for each trial's owner and values of the features, and how many there can be."""
    shape = (owner.max(initial=0) + 1, *[COLOR_COUNT] * len(features))
    values = (owner, *(getattr(shown, feature) for feature in features))
    return np.ravel_multi_index(values, shape, mode="clip"), int(np.prod(shape))
