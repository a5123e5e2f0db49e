import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from awkward import forms, generators, matrices, worker_counts
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import full_tensor

from comove import kernels, reference
from comove._contracts.pairs import pairs

backends = pytest.mark.parametrize("backend", [kernels, reference])
names = pytest.mark.parametrize("name", ["cumulants", "coskewness", "cokurtosis"])


@names
@given(generators, matrices(st.integers(1, 1100), st.integers(1, 23)), forms, worker_counts)
def test_agrees_with_twin(instruction_set, name, rng, drawn, form, workers):
    x = form(drawn + rng.integers(2) * rng.standard_t(5, drawn.shape))
    before = x.copy()
    size = np.abs(x - x.mean(axis=0, dtype=float)).max() + 1e-3 * np.abs(x).max()
    tolerance = 1e-12 * size ** (3 if name == "coskewness" else 4)
    ours, theirs = getattr(kernels, name)(x, workers=workers), getattr(reference, name)(x)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(x, before)


@names
@pytest.mark.parametrize("shape", [(40_001, 11), (700, 37), (300_001, 2)])
def test_threaded_sizes_agree_and_repeat_exactly(instruction_set, name, shape):
    x = np.random.default_rng(0).laplace(size=shape)
    first, *others = (getattr(kernels, name)(x, workers=workers) for workers in (1, 2, 5))
    np.testing.assert_allclose(first, getattr(reference, name)(x), atol=1e-11)
    for other in others:
        np.testing.assert_array_equal(other, first)


@backends
@given(generators, st.integers(1, 5))
def test_is_the_definition_and_fully_symmetric(backend, rng, n):
    x = rng.exponential(size=(60, n))
    index = pairs(n).position
    tensor = backend.cumulants(x)[index][:, :, index]
    np.testing.assert_allclose(tensor, full_tensor(x), atol=1e-11)
    for order in permutations(range(4)):
        np.testing.assert_allclose(tensor.transpose(order), tensor, atol=1e-11)


@backends
@given(matrices(st.integers(2, 40), st.integers(1, 6), 4.0), generators)
def test_co_moments_give_any_portfolios_moments(backend, x, rng):
    weights = rng.normal(size=x.shape[1])
    portfolio, twice = (x - x.mean(axis=0)) @ weights, np.kron(weights, weights)
    third, fourth = weights @ backend.coskewness(x) @ twice, twice @ backend.cokurtosis(x) @ twice
    assert third == pytest.approx(np.mean(portfolio**3), abs=1e-8)
    assert fourth == pytest.approx(np.mean(portfolio**4), abs=1e-7)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_memory_does_not_grow_with_the_days(dtype):
    x = np.random.default_rng(0).normal(size=(3_000_000, 3)).astype(dtype)
    tracemalloc.start()
    kernels.cumulants(x, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6


@backends
@names
@pytest.mark.parametrize(
    ("x", "error", "cause"),
    [
        (np.ones(5), ValueError, "shape"),
        (np.ones((0, 3)), ValueError, "non-empty"),
        ([[1.0, np.nan], [2, 3]], ValueError, r"NaN at \(0, 1\)"),
        ([[1.0, 2], [-np.inf, 3]], ValueError, "infinity"),
        ([[2e110], [-1e110], [-1e110]], ValueError, "overflow"),
        ([["a"]], ValueError, "real numbers"),
        (np.ones((2, 2), complex), ValueError, "real numbers"),
        (np.ma.masked_equal([[1.0], [2]], 1), ValueError, "masked"),
        (np.ones((3, 5000)), MemoryError, "5,000 series"),
    ],
)
def test_bad_input(backend, name, x, error, cause):
    with pytest.raises(error, match=cause):
        getattr(backend, name)(x)
