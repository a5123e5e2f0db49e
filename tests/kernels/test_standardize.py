import numpy as np
import pytest
from awkward import forms, generators, noisy, worker_counts
from hypothesis import given
from hypothesis import strategies as st

from comove import kernels, reference
from comove.runtime._checks import as_floats


@given(generators, noisy(st.integers(3, 300), st.integers(1, 25)), forms, worker_counts)
def test_agrees_with_twin(instruction_set, rng, x, form, workers):
    x = x * 10.0 ** rng.integers(-9, 9, x.shape[1])
    x = as_floats(form(x), "x", ("days", "stocks"))
    before = x.copy()
    ours, theirs = kernels._panel.standardize(x, workers=workers), reference._panel.standardize(x)
    np.testing.assert_allclose(ours.series, theirs.series, atol=1e-12)
    for a, b in zip(ours[1:], theirs[1:], strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-9)
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("backend", [kernels, reference])
def test_series_repeat_exactly_for_any_order_layout_and_workers(backend):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2001, 403))
    shuffled = np.asfortranarray(x[:, rng.permutation(403)])
    first, second = (
        backend._panel.standardize(x, workers=1),
        backend._panel.standardize(shuffled, workers=3),
    )
    np.testing.assert_array_equal(first.series, second.series)
    np.testing.assert_allclose(first.series.T, ((x - x.mean(0)) / x.std(0))[:, first.order])


@pytest.mark.parametrize("backend", [kernels, reference])
@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160, 1e300])
def test_extreme_scales(backend, scale):
    x = np.random.default_rng(1).normal(size=(50, 3))
    np.testing.assert_allclose(
        backend._panel.standardize(x * scale).series, backend._panel.standardize(x).series
    )


@given(st.integers(0, 36), st.sampled_from([np.nan, np.inf, -np.inf]))
def test_a_bad_value_anywhere_spoils_the_range(instruction_set, row, bad):
    x = np.random.default_rng(2).normal(size=(37, 3))
    x[row, 1] = bad
    assert np.isnan(kernels._panel.standardize(x).low).tolist() == [False, True, False]
