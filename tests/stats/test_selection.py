import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lvoc import InputError
from lvoc.stats.selection import model_selection


def test_equals_groupbmc(shared):
    for case in json.loads((shared / "data" / "model_selection.json").read_text()):
        found = model_selection(case["log_evidence"])
        for name in ("frequency", "exceedance", "protected_exceedance"):
            assert found[name].tolist() == pytest.approx(case[name], abs=2e-5), name


def test_clear_cases_count_people_and_not_nats():
    evidence = pd.DataFrame({"few": [0, -50, -50, -50], "most": [-9000, 0, 0, 0]})
    found = model_selection(evidence)
    assert found["frequency"].to_dict() == pytest.approx({"few": 0.3, "most": 0.7})
    drawn = np.random.default_rng(0).beta(1.5, 3.5, 400_000)
    assert found.loc["few", "exceedance"] == pytest.approx((drawn > 0.5).mean(), abs=0.003)
    interval = found.loc["few", ["frequency_low", "frequency_high"]].tolist()
    assert interval == pytest.approx(np.quantile(drawn, [0.05, 0.95]), abs=0.003)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(arrays(float, (7, 3), elements=st.floats(-30, 30)), st.floats(-1e4, 1e4))
def test_only_differences_within_a_person_matter(evidence, shift):
    found = model_selection(evidence)
    moved = model_selection(evidence[::-1] + shift * np.arange(7)[:, None])
    pd.testing.assert_frame_equal(found, moved, atol=1e-3)
    assert found["protected_exceedance"].sum() == pytest.approx(1)
    assert found["protected_exceedance"].max() <= found["exceedance"].max() + 1e-12


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ([[1.0], [2.0]], "two or more"),
        (pd.DataFrame({"a": [1, np.nan], "b": 0}, ["x", "y"]), "row y .* model a"),
        (pd.DataFrame({"participant": ["x"], "a": 1, "b": 0}), "numbers alone"),
    ],
)
def test_bad_tables_are_named(evidence, message):
    with pytest.raises(InputError, match=message):
        model_selection(evidence)
