from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from lvoc import ddm
from lvoc.ddm.density import density, survival

# Computed with mpmath at 50 digits.
EXACT = pd.read_csv(Path(__file__).with_name("wfpt.csv"))
ARGUMENTS = [EXACT[name] for name in ("t", "upper", "v", "a", "z", "sv")]

processes = st.tuples(st.floats(-6, 6), st.floats(0.3, 5), st.floats(0.05, 0.95), st.floats(0, 3))


def test_log_density_matches_exact_values_in_the_tails_too():
    np.testing.assert_allclose(ddm.logpdf(*ARGUMENTS), EXACT["logpdf"], rtol=0, atol=1e-9)


def test_the_density_without_logarithms_matches_them_too():
    found = [density(t, bool(upper), *rest) for t, upper, *rest in zip(*ARGUMENTS, strict=True)]
    np.testing.assert_allclose(found, np.exp(EXACT["logpdf"]), rtol=1e-8, atol=1e-300)


def test_distribution_matches_exact_values_relatively():
    np.testing.assert_allclose(ddm.cdf(*ARGUMENTS), EXACT["cdf"], rtol=1e-8, atol=1e-300)


@given(processes)
def test_the_two_bounds_share_all_probability(process):
    assert ddm.cdf(np.inf, [True, False], *process).sum() == pytest.approx(1, abs=1e-11)


@given(processes, st.floats(0.05, 3), st.booleans())
def test_the_distribution_grows_by_the_density(process, t, upper):
    area, _ = quad(lambda s: np.exp(ddm.logpdf(s, upper, *process)), t, 2 * t)
    assert np.diff(ddm.cdf([t, 2 * t], upper, *process))[0] == pytest.approx(area, abs=1e-8)


@given(processes, st.floats(-1, 4), st.booleans())
def test_survival_is_what_the_bounds_leave(process, t, varies):
    v, a, _, sv = process
    left = 1 - ddm.cdf(t, [True, False], v, a, sv=sv * varies).sum()
    assert survival(t, v, a, sv * varies) == pytest.approx(left, abs=1e-9)


def test_survival_keeps_chances_too_small_for_a_difference():
    tail, _ = quad(lambda t: np.exp(ddm.logpdf(t, [0, 1], 7, 1.5)).sum(), 2.6, 6, epsabs=0)
    assert survival(2.6, 7.0, 1.5, 0.0) == pytest.approx(tail, rel=1e-6, abs=0)
    assert tail < 1e-25
