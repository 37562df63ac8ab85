import numpy as np
import pandas as pd
import pytest

from lvoc import InputError
from lvoc.fitting.comparison import compare, winners

COLUMNS = ["participant", "model", "bic", "choice_log_likelihood", "transfer_log_likelihood"]
FITS = pd.DataFrame(
    [
        ("a", "sr", 30, -5, -9),
        ("a", "lvoc", 10, -6, -4),
        ("b", "sr", 20, -3, np.nan),
        ("b", "lvoc", 25, -4, np.nan),
        ("waiting", "sr", 1, -1, -1),
        ("refused", "sr", np.nan, np.nan, np.nan),
        ("refused", "lvoc", np.nan, np.nan, np.nan),
    ],
    columns=COLUMNS,
).assign(log_likelihood=lambda fits: -fits["bic"] / 2, observations=520, status="ok")


def test_winners_need_every_models_score():
    found = winners(FITS)[["participant", "bic", "choice", "transfer"]]
    assert found.fillna("").to_numpy().tolist() == [
        ["a", "lvoc", "sr", "lvoc"],
        ["b", "sr", "sr", ""],
        ["waiting", "", "", ""],
        ["refused", "", "", ""],
    ]


def test_totals_are_over_the_same_participants():
    totals = compare(FITS).to_dict("list")
    assert totals["model"] == ["lvoc", "sr"]
    assert (totals["bic"], totals["bic_above_best"], totals["bic_wins"]) == (
        [35, 50],
        [0, 15],
        [1, 1],
    )
    assert (totals["choice_wins"], totals["transfer_log_likelihood"]) == ([0, 2], [-4, -9])
    assert (totals["participants"], totals["transfer_participants"]) == ([2, 2], [1, 1])


def test_excluded_participants_and_unequal_observations_are_left_out():
    assert compare(FITS.assign(exclusion=["manual"] * 2 + [None] * 5))["bic"].tolist() == [20, 25]
    assert compare(FITS.assign(observations=[520, 300] + [520] * 5))["bic"].tolist() == [20, 25]


def test_nothing_to_compare_gives_empty_totals():
    assert compare(FITS[:0]).empty
    assert compare(FITS[5:])["bic"].isna().all()
    assert compare(FITS.assign(exclusion="rule"))["participants"].tolist() == [0, 0]


def test_a_repeated_row_is_refused():
    with pytest.raises(InputError, match="two rows"):
        compare(pd.concat([FITS, FITS]))


def test_the_evidence_decides_where_every_fit_has_it():
    fits = FITS.assign(log_evidence=[-1, -50, -1, -50, -1, np.nan, np.nan])
    assert winners(fits)["best"].tolist()[:2] == ["sr", "sr"]
    totals = compare(fits)
    assert (totals["model"].tolist(), totals["wins"].tolist()) == (["sr", "lvoc"], [2, 0])
    assert totals["frequency"].tolist() == pytest.approx([2.5 / 3, 0.5 / 3])
    fits.loc[0, "log_evidence"] = np.nan
    assert winners(fits)["best"].tolist()[:2] == ["lvoc", "sr"]
    assert compare(fits)["model"].tolist() == ["lvoc", "sr"]
