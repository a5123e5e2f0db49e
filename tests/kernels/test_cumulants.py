import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from awkward import forms, generators, worker_counts
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import full_tensor

from comove import kernels, reference
from comove._contracts.pairs import pairs

backends = pytest.mark.parametrize("backend", [kernels, reference])


@given(generators, st.integers(1, 1100), st.integers(1, 19), st.booleans(), forms, worker_counts)
def test_agrees_with_twin(instruction_set, rng, days, n, tied, form, workers):
    x = form(rng.integers(-2, 3, (days, n)) if tied else rng.standard_t(5, (days, n)) + 3)
    expected = reference.cumulants(x)
    tolerance = 1e-12 * (1 + np.abs(expected).max())
    np.testing.assert_allclose(kernels.cumulants(x, workers=workers), expected, atol=tolerance)


@pytest.mark.parametrize("shape", [(40_001, 11), (700, 37), (300_001, 2)])
def test_threaded_sizes_agree_and_repeat_exactly(instruction_set, shape):
    x = np.random.default_rng(0).laplace(size=shape)
    first, *others = (kernels.cumulants(x, workers=workers) for workers in (1, 2, 5))
    np.testing.assert_allclose(first, reference.cumulants(x), atol=1e-11)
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


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_memory_does_not_grow_with_the_days(dtype):
    x = np.random.default_rng(0).normal(size=(3_000_000, 3)).astype(dtype)
    tracemalloc.start()
    kernels.cumulants(x, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6


@backends
@pytest.mark.parametrize(
    ("x", "error", "cause"),
    [
        (np.ones(5), ValueError, "shape"),
        (np.ones((0, 3)), ValueError, "non-empty"),
        ([[1.0, np.nan], [2, 3]], ValueError, r"NaN at \(0, 1\)"),
        ([[1.0, 2], [-np.inf, 3]], ValueError, "infinity"),
        ([[1e100], [-1e100]], ValueError, "overflow"),
        ([["a"]], ValueError, "real numbers"),
        (np.ones((2, 2), complex), ValueError, "real numbers"),
        (np.ma.masked_equal([[1.0], [2]], 1), ValueError, "masked"),
        (np.ones((3, 5000)), MemoryError, "5,000 series"),
    ],
)
def test_bad_input(backend, x, error, cause):
    with pytest.raises(error, match=cause):
        backend.cumulants(x)
