import math

import numpy as np
import pytest
from numba import njit
from scipy import stats

from lvoc.models.fast.lanes import WIDTH, aligned, gather, if_less, load, store, total
from lvoc.models.fast.student import (
    student_cdf,
    student_falloff,
    student_from_uniforms,
    student_peak,
)


@njit
def evaluate(x, freedom, out):
    for at in range(0, len(x), WIDTH):
        lanes = load(x, at)
        store(out[0], at, math.exp(lanes))
        store(out[1], at, math.log(abs(lanes)))
        store(out[2], at, if_less(lanes, 1, min(-lanes, 2.0), max(3, lanes / 2 - 1)))
        store(out[3], at, total(lanes) + x[at + 3])
        store(out[4], at, gather(x, math.floor(abs(lanes))))
        store(out[5], at, student_cdf(lanes, freedom))
        store(out[6], at, student_peak(freedom) * student_falloff(lanes, freedom))


def results(x, freedom=5.0):
    x, out = np.float32(x), np.empty((7, len(x)), np.float32)
    evaluate(x, freedom, out)
    return x.astype(float), out


def test_arithmetic_agrees_with_numpy():
    x, out = results(np.linspace(-70, 70, 1600))
    np.testing.assert_allclose(out[0], np.exp(x), rtol=5e-6)
    np.testing.assert_allclose(out[1], np.log(abs(x)), atol=1e-6)
    np.testing.assert_allclose(
        out[2], np.where(x < 1, np.minimum(-x, 2), np.maximum(3, x / 2 - 1)), rtol=1e-6
    )
    blocks = x.reshape(-1, WIDTH)
    np.testing.assert_allclose(out[3][::WIDTH], blocks.sum(1) + blocks[:, 3], atol=1e-3)
    np.testing.assert_array_equal(out[4], x[abs(x).astype(int)])


@pytest.mark.parametrize(("freedom", "tolerance"), [(2, 0.02), (6, 5e-4), (50, 5e-4), (5000, 2e-3)])
def test_student_t_keeps_its_relative_precision_in_the_tail(freedom, tolerance):
    x, out = results(np.linspace(-8, 8, 320), float(freedom))
    np.testing.assert_allclose(out[5], stats.t.cdf(x, freedom), rtol=tolerance)
    np.testing.assert_allclose(out[6], stats.t.pdf(x, freedom), rtol=5e-4)


@njit
def draw(uniforms, freedom):
    for at in range(0, uniforms.shape[1], WIDTH):
        first, second = load(uniforms[0], at), load(uniforms[1], at)
        store(uniforms, at, student_from_uniforms(first, second, freedom))


@pytest.mark.parametrize("freedom", [2.0, 20.0, 5000.0])
def test_student_draws_follow_the_distribution(freedom):
    uniforms = np.random.default_rng(0).random((2, 160_000), np.float32)
    draw(uniforms, freedom)
    assert stats.kstest(uniforms[0], stats.t(freedom).cdf).pvalue > 0.001


def test_arrays_start_on_a_cache_line():
    assert all(aligned(rows, WIDTH).ctypes.data % 64 == 0 for rows in range(1, 20))
