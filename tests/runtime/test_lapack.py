import numpy as np
import pytest
from awkward import generators
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from comove.runtime._lapack import (
    cholesky,
    eigenvalues,
    largest_eigenpairs,
    lower_gram,
    solve_triangular,
)


def assert_eigenpairs(matrix, count, spectrum):
    near = 1e-12 * abs(spectrum).max() + 1e-300
    values, vectors = largest_eigenpairs(np.triu(matrix), count)
    np.testing.assert_allclose(values, spectrum[:count], rtol=0, atol=near)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, rtol=0, atol=near)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-11)
    np.testing.assert_allclose(eigenvalues(matrix), spectrum, rtol=0, atol=near)


@given(generators, st.integers(1, 200), st.integers(1, 30), st.sampled_from([1, 3, 10**6]))
def test_eigenpairs_even_where_values_repeat(rng, n, count, distinct):
    spectrum = np.sort(rng.integers(distinct, size=n))[::-1] / distinct
    basis = np.linalg.qr(rng.normal(size=(n, n)))[0]
    assert_eigenpairs(basis * spectrum @ basis.T, count, spectrum)


@given(st.data(), st.integers(1, 9) | st.integers(65, 70), st.integers(1, 16))
def test_eigenpairs_of_any_values(data, n, count):
    half = data.draw(arrays(float, (n, n), elements=st.floats(-1e6, 1e6, width=32)))
    assert_eigenpairs(half + half.T, count, np.linalg.eigvalsh(half + half.T)[::-1])


@pytest.mark.slow
def test_eigenpairs_of_a_matrix_that_is_reduced_in_panels():
    matrix = np.cov(np.random.default_rng(0).normal(size=(1301, 1500)))
    assert_eigenpairs(matrix, 20, np.linalg.eigvalsh(matrix)[::-1])


@pytest.mark.parametrize("n", [1, 70, pytest.param(2801, marks=pytest.mark.slow)])
def test_cholesky_and_its_triangular_systems(n):
    rows = np.random.default_rng(n).normal(size=(5, n))
    matrix = rows.T @ rows + np.eye(n)
    root, solved = np.tril(matrix), rows.copy()
    cholesky(root)
    np.testing.assert_allclose(root, np.linalg.cholesky(matrix), atol=1e-12)
    solve_triangular(root, solved)
    np.testing.assert_allclose(solved @ root.T, rows, atol=1e-12)
    for corner, fault in [(0, -1), (-1, -1), (-1, np.nan)]:
        spoilt = matrix.copy()
        spoilt[corner, corner] = fault
        with pytest.raises(np.linalg.LinAlgError):
            cholesky(spoilt)


@given(st.data(), st.integers(1, 9), st.integers(1, 9), st.sampled_from("CF"))
def test_lower_gram_of_some_columns(data, n, length, order):
    whole = data.draw(arrays(float, (n, length + 2), elements=st.floats(-9, 9))).copy(order)
    for rows in (whole, whole[:, 1:-1]):
        np.testing.assert_allclose(lower_gram(rows), np.tril(rows @ rows.T), atol=1e-12)
