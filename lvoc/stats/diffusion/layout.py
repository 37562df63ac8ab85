"""Check the data, name the parameters, and lay both out as arrays for the kernels."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.errors import InputError
from lvoc.stats.diffusion.likelihood import Floats, Integers, Model
from lvoc.stats.diffusion.priors import GROUP, SPREAD
from lvoc.stats.terms import check_columns, check_frame, complete_rows, listed, numbers

DependsOn = Mapping[str, str | Sequence[str]]

MAX_CELLS = 200  # of one parameter
MAX_SLOTS = 64  # parameters of one participant
MAX_MEDIAN_SECONDS = 30
MAX_DEADLINE_SECONDS = 100
MISSING_CODE = 999  # HDDM's, for a trial without an RT
MAX_UNEXPLAINED_SHARE = 0.05  # of rows without an RT; leaving out 15% lowers a by a seventh
SHOWN = ("a", "v", "t", "z", "sv")  # the kernels count on sv coming after every mean


class Layout(NamedTuple):
    model: Model
    names: list[str]  # of the group-level parameters
    kinds: list[str]  # "v" for "v(HC)"; a spread's is its name
    subjects: pd.Index
    rows: Integers  # where in the data each of the model's trials stood
    person: Integers  # by trial
    slots: Integers  # by trial, as Model.block_slots
    notes: list[str]


def lay_out(
    data: pd.DataFrame,
    depends_on: DependsOn,
    include: Iterable[str],
    outlier: float,
    deadline: float | None = None,
) -> Layout:
    check_frame(data)
    conditions = _conditions(depends_on, include)
    if not 0 <= outlier < 1:
        raise InputError(f"outlier must be at least 0 and below 1, not {outlier}.")
    labels = ["subj_idx", *(column for used in conditions.values() for column in used)]
    check_columns(data, [*labels, "rt", "response"])
    data, notes = _with_timeouts(data.reset_index(drop=True), deadline)
    data, left_out = complete_rows(data, [*labels, "rt", "response"])
    notes += left_out
    rt, upper = _responses(data)
    person, subjects = pd.factorize(data["subj_idx"], sort=True)

    names: list[str] = []
    kinds: list[str] = []
    cells = {}
    for kind, used in conditions.items():
        codes, own_names = _cells(data, kind, used)
        cells[kind] = len(names) + codes
        names += own_names
        kinds += [kind] * len(own_names)
    spreads = [f"{kind}_std" for kind in conditions if kind in SPREAD]
    names, kinds = names + spreads, kinds + spreads
    priors = GROUP | {f"{kind}_std": prior for kind, prior in SPREAD.items()}
    spread_of = np.array([kinds.index(f"{k}_std") if k in SPREAD else -1 for k in kinds])

    slots, parent = _slots(person, cells, len(names))
    order = np.lexsort((upper, *slots.T, person))
    person, slots = person[order], slots[order]
    changes = np.diff(np.column_stack([person, slots]), axis=0, prepend=-2).any(axis=1)
    blocks = np.flatnonzero(changes)
    own = (parent >= 0) & (spread_of[parent] >= 0)
    governors = np.concatenate([parent[own], spread_of[parent[own]]])
    by_governor = np.argsort(governors, kind="stable")
    model = Model(
        rt=rt[order],
        upper=upper[order],
        outlier=float(outlier),
        deadline=float(deadline or np.inf),
        block_start=np.append(blocks, len(rt)),
        block_slots=slots[blocks],
        person_start=np.searchsorted(person[blocks], np.arange(len(subjects) + 1)),
        own=own.sum(axis=1),
        parent=parent,
        spread_of=spread_of,
        prior=np.array([priors[kind] for kind in kinds], np.float64),
        child_start=np.searchsorted(governors[by_governor], np.arange(len(names) + 1)),
        children=np.tile(np.argwhere(own), (2, 1))[by_governor],
    )
    rows = data.index.to_numpy()[order]
    return Layout(model, names, kinds, pd.Index(subjects), rows, person, slots, notes)


def _conditions(depends_on: DependsOn, include: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The columns that each fitted parameter depends on."""
    if not isinstance(depends_on, Mapping):
        raise InputError('depends_on maps parameters to columns, as in {"v": "condition"}.')
    fitted = {"a", "v", "t", *listed(include)}
    if unknown := sorted((fitted | set(depends_on)) - set(GROUP)):
        raise InputError(f"There is no parameter {unknown[0]!r}. There are: {', '.join(SHOWN)}.")
    if absent := sorted(set(depends_on) - fitted):
        raise InputError(f"{absent[0]} is in depends_on, so it must be in include too.")
    return {kind: listed(depends_on.get(kind, ())) for kind in SHOWN if kind in fitted}


def _with_timeouts(data: pd.DataFrame, deadline: float | None) -> tuple[pd.DataFrame, list[str]]:
    """The data with the deadline as each time-out's rt, and what a reader should know of them."""
    untimed = data["rt"].isna().to_numpy()
    _check_times(data[~untimed])
    if deadline is None:
        if not untimed.all() and untimed.mean() > MAX_UNEXPLAINED_SHARE:
            raise InputError(
                f"{untimed.mean():.0%} of the rows have no rt. If they are time-outs, give the "
                "deadline in seconds, as in deadline=3, since leaving them out would bias the fit. "
                "If they are not, drop those rows first."
            )
        return data, []
    if not isinstance(deadline, Real) or not 0 < float(deadline) <= MAX_DEADLINE_SECONDS:
        raise InputError(
            f"deadline must be in seconds, above 0 and at most {MAX_DEADLINE_SECONDS}, "
            f"not {deadline!r}."
        )
    rt = data["rt"].to_numpy(np.float64, na_value=np.inf)
    late = rt >= deadline
    if late.all():
        raise InputError(f"No rt is below the deadline of {deadline:g} s.")
    overdue = (late & ~untimed).sum()
    notes = [f"RTs at or past the deadline, counted as time-outs: {overdue:,}."] if overdue else []
    response = data["response"].astype(object).mask(late, 0)
    return data.assign(rt=np.minimum(rt, deadline), response=response), notes


def _check_times(timed: pd.DataFrame) -> None:
    rt = numbers(timed, "rt")
    medians = (
        pd.Series(rt, timed.index)[np.abs(rt) != MISSING_CODE].groupby(timed["subj_idx"]).median()
    )
    if len(slow := medians[medians > MAX_MEDIAN_SECONDS]):
        raise InputError(
            f"rt must be in seconds, but participant {slow.index[0]}'s median is {slow.iloc[0]:g}."
        )
    if coded := (np.abs(rt) == MISSING_CODE).sum():
        raise InputError(
            f"{coded:,} rows have an rt of {MISSING_CODE}, which is HDDM's code for a missing RT. "
            "If they are time-outs, leave their rt empty and give the deadline in seconds, as in "
            "deadline=3. If they are not, drop those rows."
        )
    if (rt <= 0).any():
        raise InputError(f"rt must be positive, not {rt.min():g}.")


def _responses(data: pd.DataFrame) -> tuple[Floats, NDArray[np.bool_]]:
    rt, response = numbers(data, "rt"), numbers(data, "response")
    if (wrong := (response != 0) & (response != 1)).any():
        raise InputError(
            f"response must be 1 (the upper bound) or 0 (the lower), not {response[wrong][0]:g}."
        )
    return rt, response == 1


def _cells(data: pd.DataFrame, kind: str, columns: Sequence[str]) -> tuple[Integers, list[str]]:
    """Each trial's cell, and the names of the cells that have trials."""
    if not columns:
        return np.zeros(len(data), np.int64), [kind]
    codes = data.groupby(list(columns), observed=True).ngroup().to_numpy()
    firsts = np.unique(codes, return_index=True)[1]
    if len(firsts) > MAX_CELLS:
        raise InputError(
            f"{kind} would have {len(firsts):,} conditions, and the limit is {MAX_CELLS}. "
            "depends_on takes conditions, not continuous predictors."
        )
    levels = zip(*(data[column].iloc[firsts] for column in columns), strict=True)
    names = [f"{kind}({'.'.join(map(str, level))})" for level in levels]
    if len(set(names)) < len(names):
        raise InputError(f"Two conditions of {kind} would have the same name; rename their levels.")
    return codes, names


def _slots(person: Integers, cells: dict[str, Integers], count: int) -> tuple[Integers, Integers]:
    """Each trial's slots in its participant's vector, and each slot's group-level parameter."""
    slots = np.full((len(person), len(GROUP)), -1)
    used = np.zeros(person.max() + 1, np.int64)
    parent = np.full((len(used), MAX_SLOTS), -1)
    for place, kind in enumerate(GROUP):
        if kind in cells:
            pairs, pair = np.unique(person * count + cells[kind], return_inverse=True)
            owner, cell = np.divmod(pairs, count)
            slot = used[owner] + np.arange(len(pairs)) - np.searchsorted(owner, owner)
            used += np.bincount(owner)
            if used.max() > MAX_SLOTS:
                raise InputError(f"A participant would have more than {MAX_SLOTS} parameters.")
            slots[:, place], parent[owner, slot] = slot[pair], cell
    return slots, parent[:, : used.max()].copy()
