import numpy as np
import pytest
from scipy import stats

from lvoc.errors import InputError
from lvoc.stats import bic_bayes_factor, linear, mixed_logistic, savage_dickey


def test_the_bic_factor_follows_from_the_variance_explained(rows):
    few = rows[::12]
    fit, null = linear(few, "rt", ["x"]), linear(few, "rt", [])
    expected = (1 - few["rt"].corr(few["x"]) ** 2) ** (-60 / 2) / np.sqrt(60)
    assert bic_bayes_factor(fit, null) == pytest.approx(expected)
    with pytest.raises(InputError, match="720 and 60 rows"):
        bic_bayes_factor(linear(rows, "rt", ["x"]), null)


def test_the_bic_factor_needs_the_same_outcome_in_the_same_rows(rows):
    fit = linear(rows[:360], "rt", ["x"])
    same = bic_bayes_factor(fit, linear(rows[:360], "rt", []))
    for copy in (rows[:360].sample(frac=1, random_state=0), rows[:360].set_index("who")):
        assert bic_bayes_factor(fit, linear(copy, "rt", [])) == pytest.approx(same)
    for other, outcome in ((rows[360:].reset_index(), "rt"), (rows[:360], "y")):
        with pytest.raises(InputError, match="different outcomes or rows"):
            bic_bayes_factor(fit, linear(other, outcome, []))
    with pytest.raises(InputError, match="logistic"):
        bic_bayes_factor(mixed_logistic(rows, "y", ["x"], "who"), linear(rows, "y", []))


@pytest.mark.parametrize("mean", [0, 1, 2, 3, 5])
def test_savage_dickey_matches_a_normal_posterior(mean):
    draws = np.random.default_rng(mean).normal(mean, 1, 20_000)
    expected = 0.2 / stats.norm.pdf(0, mean)
    assert np.log(savage_dickey(draws, 0.2) / expected) == pytest.approx(0, abs=0.05 + mean**2 / 40)


def test_savage_dickey_follows_a_skewed_posterior_where_a_normal_would_not():
    posterior = stats.gamma(3, loc=-1.5)
    factor = savage_dickey(posterior.rvs(20_000, random_state=0), 1)
    assert factor == pytest.approx(1 / posterior.pdf(0), rel=0.07)
    assert factor != pytest.approx(1 / stats.norm.pdf(0, 1.5, 3**0.5), rel=0.2)


def test_overwhelming_evidence_is_infinite_and_equal_draws_are_refused():
    assert savage_dickey([100, 100.1, 99.9], 1) == np.inf
    with pytest.raises(InputError, match="draws that differ"):
        savage_dickey([1, 1], 1)
