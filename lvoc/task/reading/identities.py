"""Who played each row, in which group, and in what order."""

import re
import unicodedata
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lvoc.task.blocks import MOST_LEVEL
from lvoc.task.design import Design
from lvoc.task.reading.cells import Cells

LONGEST_ID = 200


def participants(cells: Cells, slot: NDArray[np.int64]) -> pd.Categorical:
    """IDs stay text, so 007 is not 7. They are ordered as a person would: p2 before p10.

    `slot` is a trial's place in a run. IDs that differ only in letter case are one person, unless
    they share a slot.
    """
    ids = cells.text("participant", partial(unicodedata.normalize, "NFC"), missing={""})
    cells.refuse(ids.isna(), lambda at: "participant is empty")
    too_long = np.asarray(ids.categories.str.len() > LONGEST_ID)[ids.codes]
    cells.refuse(too_long, lambda at: f"participant is over {LONGEST_ID} characters long")
    ids = ids.remove_unused_categories()
    ids = ids.reorder_categories(sorted(ids.categories, key=_naturally))
    person, distinct = pd.factorize(ids.categories.str.casefold())
    if len(distinct) == len(person):
        return ids
    shared = pd.DataFrame({"person": person[ids.codes], "slot": slot}).duplicated().to_numpy()
    apart = np.isin(person, person[ids.codes[shared]])
    first = np.unique(person, return_index=True)[1][person]
    codes = np.where(apart, np.arange(len(person)), first)[ids.codes]
    return pd.Categorical.from_codes(codes, ids.categories).remove_unused_categories()


def groups(cells: Cells, design: Design | None) -> NDArray[np.int64]:
    values = cells.numbers("group")
    if not (values > 0.5).any():
        values = np.round(100 * values, 6)  # Excel stores 20% as 0.2
    group = cells.whole("group", 0, MOST_LEVEL if design and design.blocks else 50, values)
    if design:
        known = list(design.groups)
        cells.refuse(
            ~np.isin(group, known), lambda at: f"group is {group[at]}, but the design has {known}"
        )
    return group


def refuse_two_values(
    cells: Cells, who: pd.Categorical, column: str, values: NDArray[np.integer]
) -> None:
    """A group or a kind belongs to the whole of a run."""
    first = np.empty(len(who.categories), np.intp)
    first[who.codes[::-1]] = np.arange(len(who))[::-1]
    first = first[who.codes]
    cells.refuse(
        values != values[first],
        lambda at: (
            f"participant {who[at]} has the {column} {cells.cell(column, at)}, but "
            f"{cells.cell(column, first[at])} in row {cells.rows[first[at]]}; "
            "each person needs an ID of their own"
        ),
    )


def playing_order(cells: Cells, who: pd.Categorical, slot: NDArray[np.int64]) -> NDArray[np.intp]:
    key = who.codes.astype(np.int64) * (slot.max() + 1) + slot
    order = np.argsort(key, kind="stable")
    repeated = np.zeros(len(key), bool)
    repeated[order[1:]] = np.diff(key[order]) == 0
    cells.refuse(
        repeated,
        lambda at: (
            f"participant {who[at]} already has trial {cells.cell('trial', at)} in row "
            f"{cells.rows[np.argmax(key == key[at])]}; trials count from 1 across all the "
            "rewarded phases"
        ),
    )
    return order


def _naturally(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name
