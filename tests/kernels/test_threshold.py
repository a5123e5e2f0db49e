import numpy as np
import pytest
from awkward import forms, generators, worker_counts
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from comove import kernels, reference
from comove.kernels._graph import threshold

BACKENDS = pytest.mark.parametrize("backend", [kernels, reference])
THRESHOLDS = pytest.mark.parametrize("name", ["quantile_threshold", "row_threshold"])
quantiles = st.sampled_from([0, 0.5, 0.8, 0.9, 0.97, 1]) | st.floats(0, 1)
sizes = st.integers(1, 40) | st.integers(150, 330)


def symmetric(rng, n, digits=None):
    a = rng.normal(size=(n, n))
    return a + a.T if digits is None else (a + a.T).round(digits)


def assert_same(ours, theirs):
    assert isinstance(ours, sparse.csr_array)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))


def exact_factor(rng, n, k):
    """Sixteenths multiply and add without rounding, so that every BLAS gives the same ties."""
    return rng.integers(-5, 6, (n, k)) / 16


@THRESHOLDS
@given(generators, sizes, quantiles, st.sampled_from([None, 1, 0, -1]), forms, worker_counts)
def test_agrees_with_twin(instruction_set, name, rng, n, quantile, digits, form, workers):
    matrix = form(symmetric(rng, n, digits))
    before = matrix.copy()
    ours = getattr(kernels, name)(matrix, quantile, workers=workers)
    assert_same(ours, getattr(reference, name)(matrix, quantile))
    np.testing.assert_array_equal(matrix, before)


@THRESHOLDS
@given(st.data(), st.integers(1, 12) | st.integers(64, 70), quantiles)
def test_agrees_with_twin_on_any_values(instruction_set, name, data, n, quantile):
    upper = np.triu(data.draw(arrays(float, (n, n), elements=st.floats(-1e300, 1e300))))
    matrix = upper + np.triu(upper, 1).T
    assert_same(*(getattr(backend, name)(matrix, quantile) for backend in (kernels, reference)))


@pytest.mark.parametrize("per_row", [False, True])
@given(st.data(), array_shapes(min_dims=2, max_dims=2, max_side=70), quantiles)
def test_fused_agrees_with_twin_on_any_values(instruction_set, per_row, data, shape, quantile):
    factor = data.draw(arrays(int, shape, elements=st.integers(-1000, 1000))) / 1024
    ours, theirs = (
        backend.strongest_links(factor, quantile, factored=True, per_row=per_row)
        for backend in (kernels, reference)
    )
    assert_same(ours.graph, theirs.graph)
    np.testing.assert_array_equal(ours.cutoffs, theirs.cutoffs)


@pytest.mark.parametrize("per_row", [False, True])
@pytest.mark.parametrize("margin", [5.0, -3.0], ids=["fair sample", "misleading sample"])
@given(generators, sizes, st.sampled_from([1, 10, 70]), quantiles, worker_counts)
def test_fused_agrees_with_twin(
    instruction_set, monkeypatch, per_row, margin, rng, n, k, quantile, workers
):
    monkeypatch.setattr(threshold, "_MOST_STORED", 20)
    monkeypatch.setattr(threshold, "_ROW_SAMPLE", 100)
    monkeypatch.setattr(threshold, "_MARGIN", margin)
    monkeypatch.setattr(threshold, "_ROW_MARGIN", margin)
    factor = exact_factor(rng, n, k)
    options = {"factored": True, "per_row": per_row}
    ours = kernels.strongest_links(factor, quantile, workers=workers, **options)
    theirs = reference.strongest_links(factor, quantile, **options)
    assert_same(ours.graph, theirs.graph)
    np.testing.assert_array_equal(ours.cutoffs, theirs.cutoffs)


@BACKENDS
def test_keeps_what_exceeds_numpys_quantile(backend):
    matrix = symmetric(np.random.default_rng(0), 200)
    off_diagonal = ~np.eye(200, dtype=bool)
    kept = (matrix > np.quantile(matrix, 0.9)) & off_diagonal
    np.testing.assert_array_equal(backend.quantile_threshold(matrix, 0.9).toarray(), matrix * kept)

    cutoffs = np.quantile(matrix[off_diagonal].reshape(200, 199), 0.9, axis=1)
    kept = (matrix > np.minimum.outer(cutoffs, cutoffs)) & off_diagonal & (matrix > 0)
    np.testing.assert_array_equal(backend.row_threshold(matrix, 0.9).toarray(), matrix * kept)


@THRESHOLDS
@given(generators, forms)
def test_the_upper_triangle_settles_rounding(instruction_set, name, rng, form):
    upper = symmetric(rng, 70, 1)
    matrix = upper + np.tril(rng.normal(size=upper.shape), -1) * 1e-13
    ours = getattr(kernels, name)(form(matrix), 0.8)
    assert_same(ours, getattr(reference, name)(form(upper), 0.8))


@given(st.integers(0, 70), st.integers(0, 70), st.sampled_from([np.nan, np.inf, 1e-7]))
def test_one_bad_entry_anywhere_is_found(instruction_set, i, j, fault):
    matrix = symmetric(np.random.default_rng(1), 71)
    j = (j + 1) % 71 if i == j and fault == 1e-7 else j
    matrix[i, j] += fault
    with pytest.raises(ValueError, match=rf"(NaN|infinity|not symmetric.*) at \({i}, {j}\)"):
        kernels.quantile_threshold(matrix, 0.9)


@BACKENDS
@THRESHOLDS
@pytest.mark.parametrize(
    ("matrix", "quantile", "cause"),
    [
        (np.ones(3), 0.9, "shape"),
        (np.ones((2, 3)), 0.9, "square"),
        (np.ones((0, 0)), 0.9, "non-empty"),
        (np.tri(3), 0.9, "not symmetric"),
        (np.eye(3) * 1j, 0.9, "real numbers"),
        (sparse.eye_array(3), 0.9, "dense"),
        (np.eye(3), 90, "quantile"),
        (np.eye(3), np.nan, "quantile"),
    ],
)
def test_bad_input(backend, name, matrix, quantile, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(backend, name)(matrix, quantile)


@BACKENDS
@THRESHOLDS
def test_too_large(backend, name):
    with pytest.raises(MemoryError, match="GB"):
        getattr(backend, name)(np.broadcast_to(1.0, (10**6, 10**6)), 0.9)
