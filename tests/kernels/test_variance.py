"""The risk model's kernels against their twins."""

import numpy as np
from awkward import forms
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from comove._backend import choose_backend
from comove.risk._variance import RULE
from comove.runtime._threads import Team

NATIVE, TWIN = choose_backend("native").risk, choose_backend("reference").risk
panels = arrays(
    np.float64,
    array_shapes(min_dims=2, max_dims=2, max_side=27),
    elements=st.floats(-100, 100) | st.just(np.nan),
    fill=st.nothing(),
)


def levels(data, shape):
    return data.draw(arrays(np.float64, shape, elements=st.floats(1e-4, 1e4)))


@given(panels, forms, st.data())
def test_mean_squares(instruction_set, values, form, data):
    values, limits = form(values).astype(float, copy=False), levels(data, values.shape[1])
    ours, theirs = (each.mean_squares(values, limits) for each in (NATIVE, TWIN))
    np.testing.assert_allclose(ours, theirs, rtol=1e-13, atol=1e-300)


@given(panels, forms, st.data())
def test_filter_variance(instruction_set, values, form, data):
    values, first = form(values).astype(float, copy=False), levels(data, (4, values.shape[1]))
    before, forecasts = first.copy(), np.empty((2, *values.shape))
    ours = NATIVE.filter_variance(values, first, RULE, forecasts[0])
    theirs = TWIN.filter_variance(values, first, RULE, forecasts[1])
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    np.testing.assert_allclose(*forecasts, rtol=1e-12)
    np.testing.assert_array_equal(first, before)

    for row in values:
        first = NATIVE.filter_variance(row[None], first, RULE)
    np.testing.assert_array_equal(first, ours)


def test_threads_change_no_bit(instruction_set):
    values = np.random.default_rng(0).standard_t(3, (800, 1101))
    limits, first, forecasts = np.full(1101, 9.0), np.ones((4, 1101)), np.empty((2, 800, 1101))
    with Team(3) as team:
        squares = NATIVE.mean_squares(values, limits, team)
        last = NATIVE.filter_variance(values, first, RULE, forecasts[0], team)
    np.testing.assert_array_equal(squares, NATIVE.mean_squares(values, limits))
    np.testing.assert_array_equal(last, NATIVE.filter_variance(values, first, RULE, forecasts[1]))
    np.testing.assert_array_equal(*forecasts)
