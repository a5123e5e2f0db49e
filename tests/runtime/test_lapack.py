import numpy as np
from awkward import generators
from hypothesis import given
from hypothesis import strategies as st
from jade_maths import random_rotation

from comove.runtime._lapack import largest_eigenpairs


@given(generators, st.integers(1, 200), st.integers(1, 30), st.sampled_from([1, 3, 10**6]))
def test_largest_eigenpairs_even_where_values_repeat(rng, n, count, distinct):
    spectrum, basis = (
        np.sort(rng.integers(distinct, size=n))[::-1] / distinct,
        random_rotation(rng, n),
    )
    matrix = basis * spectrum @ basis.T
    values, vectors = largest_eigenpairs(matrix, count)
    np.testing.assert_allclose(values, spectrum[:count], atol=1e-13)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-12)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-11)
