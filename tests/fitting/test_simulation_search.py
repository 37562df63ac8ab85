import numpy as np
import pytest

from lvoc.fitting.simulation_search import Found, Search

RANGES = {"x": (-3, 3), "y": (0.01, 10), "idle": (0, 2)}


def searcher(results, seed, workers=1):
    def simulate(values, share, rng):
        exact = np.array(results(**values))
        return exact + rng.normal(0, 0.2 / share**0.5, len(exact))

    return Search(simulate, lambda found: found, np.random.default_rng(seed), workers=workers)


def valley(x, y, idle):
    """Curved and narrow, among plateaus on which every point is as bad as the next."""
    return 30 * np.tanh([np.log(y) - x * x + 2, (x - 1.2) / 3])


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_noisy_valley_and_says_how_well_each_parameter_is_known(seed):
    search = searcher(valley, seed)
    found = search.refine(search.explore(RANGES))
    assert found.converged
    assert found.values["x"] == pytest.approx(1.2, abs=0.1)
    assert np.log(found.values["y"]) == pytest.approx(1.2**2 - 2, abs=0.25)
    low, high = found.interval(0.9)
    assert high["x"] - low["x"] == pytest.approx(2 * 1.645 / 10, rel=0.3)
    assert high["idle"] - low["idle"] > 1.3


def test_a_search_that_is_still_moving_has_not_converged():
    start = Found.near({"x": -2.9, "y": 1, "idle": 1}, RANGES)
    assert start.values == pytest.approx({"x": -2.9, "y": 1, "idle": 1})
    assert not searcher(lambda x, y, idle: [np.exp(5 - x)], 0).refine(start, 2).converged


def test_results_that_cannot_be_simulated_are_avoided_on_any_number_of_cores():
    def results(x, y, idle):
        return [np.nan if x < 0 else 20 * (x - 1)]

    one, two = (searcher(results, 0, workers).explore(RANGES).values for workers in (1, 2))
    assert one == two
    assert one["x"] == pytest.approx(1, abs=0.1)
