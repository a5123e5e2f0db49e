import numpy as np
import pytest
from awkward import forms, generators, worker_counts
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from comove import kernels, reference
from comove.kernels._graph import eigen

few = settings(max_examples=settings().max_examples // 3)
factors = arrays(
    float, array_shapes(min_dims=2, max_dims=2, max_side=20), elements=st.floats(-9, 9)
)
sizes = st.integers(2, 30) | st.integers(120, 400)


def market(rng, stocks, days, factors=12):
    strengths = np.geomspace(3, 0.2, factors)
    common = (rng.normal(size=(stocks, factors)) * strengths) @ rng.normal(size=(factors, days))
    return (common + rng.normal(size=(stocks, days))) / np.sqrt(days)


def assert_eigenpairs(found, matrix):
    eigenvalues, eigenvectors = found
    true = np.linalg.eigvalsh(matrix)[::-1][: len(eigenvalues)]
    np.testing.assert_allclose(eigenvalues, true, atol=1e-13 * true[0])
    np.testing.assert_allclose(matrix @ eigenvectors, eigenvectors * true, atol=1e-13 * true[0])
    np.testing.assert_allclose(eigenvectors.T @ eigenvectors, np.eye(len(true)), atol=1e-11)


@few
@given(generators, sizes, sizes, forms, worker_counts)
def test_eigenpairs_agree_with_twin(instruction_set, rng, stocks, days, form, workers):
    factor, count = form(market(rng, stocks, days)), min(10, stocks, days)
    ours = kernels.leading_eigenpairs(factor, count, factored=True, workers=workers)
    theirs = reference.leading_eigenpairs(factor.astype(float), count, factored=True)
    np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-9)
    np.testing.assert_allclose(abs(ours[1]), abs(theirs[1]), atol=1e-9)


@given(factors, st.integers(1, 20), st.booleans())
def test_eigenpairs_of_any_values(instruction_set, factor, count, factored):
    matrix, count = factor @ factor.T, min(count, *factor.shape)
    values = factor if factored else matrix
    eigenvalues, eigenvectors = kernels.leading_eigenpairs(values, count, factored=factored)
    near = 1e-12 * (1 + matrix.trace())
    theirs = reference.leading_eigenpairs(values, count, factored=factored)[0]
    np.testing.assert_allclose(eigenvalues, theirs, rtol=0, atol=near)
    sound = eigenvectors[:, eigenvalues > 1e3 * near]
    np.testing.assert_allclose(sound.T @ sound, np.eye(sound.shape[1]), atol=1e-6)
    np.testing.assert_allclose(matrix @ sound, sound * theirs[: sound.shape[1]], atol=1e4 * near)


@given(factors, st.floats(0.01, 100))
def test_partial_correlations_of_any_values(instruction_set, rows, ridge):
    matrix = rows @ rows.T + ridge * np.eye(len(rows))
    theirs = reference.partial_correlations(matrix)
    np.testing.assert_allclose(kernels.partial_correlations(matrix), theirs, atol=1e-8)
    factor = kernels._graph.partial_factor(rows, ridge)
    np.testing.assert_allclose(np.triu(factor @ factor.T, 1), np.triu(theirs, 1), atol=1e-7)


@pytest.mark.parametrize("shape", [(601, 755), (1203, 603)])
@pytest.mark.parametrize("factors", [1, 12], ids=["flat spectrum", "factors"])
def test_lanczos_needs_no_matrix(instruction_set, monkeypatch, shape, factors):
    factor = market(np.random.default_rng(0), *shape, factors)
    monkeypatch.delattr(eigen, "gram")
    found = kernels.leading_eigenpairs(factor, 10, factored=True, workers=1)
    assert_eigenpairs(found, factor @ factor.T)
    threaded = kernels.leading_eigenpairs(factor, 10, factored=True, workers=3)
    np.testing.assert_array_equal(found[1], threaded[1])


@pytest.mark.parametrize("shape", [(300, 400), (403, 301), (302, 310), (303, 500)])
def test_lanczos_on_the_smaller_gram_matrix(instruction_set, monkeypatch, shape):
    factor, orders = market(np.random.default_rng(1), *shape), []
    dense = eigen.largest_eigenpairs
    monkeypatch.setattr(
        eigen, "largest_eigenpairs", lambda a, count: (orders.append(len(a)), dense(a, count))[1]
    )
    assert_eigenpairs(kernels.leading_eigenpairs(factor, 10, factored=True), factor @ factor.T)
    assert max(orders) < 150


@pytest.mark.parametrize("shape", [(100, 500), (700, 500), (900, 1000)])
def test_sixty_pairs_most_of_them_noise(shape):
    factor = market(np.random.default_rng(5), *shape)
    assert_eigenpairs(kernels.leading_eigenpairs(factor, 60, factored=True), factor @ factor.T)


@pytest.mark.parametrize(
    "spectrum",
    [
        np.r_[[9.0] * 6, [4.0] * 6, np.ones(238)],
        np.r_[np.arange(12.0, 0, -1), np.zeros(238)],
        np.r_[[9.0] * 5, np.linspace(5, 4, 5), np.linspace(1, 0.1, 240)],
    ],
    ids=["few distinct", "low rank", "repeated among many"],
)
def test_repeated_eigenvalues_are_all_found(spectrum):
    rng = np.random.default_rng(2)
    left, right = (np.linalg.qr(rng.normal(size=(n, 250)))[0] for n in (250, 300))
    factor = (left * np.sqrt(spectrum)) @ right.T
    assert_eigenpairs(kernels.leading_eigenpairs(factor, 10, factored=True), factor @ factor.T)
    assert_eigenpairs(kernels.leading_eigenpairs(factor @ factor.T, 10), factor @ factor.T)


@few
@given(generators, sizes, sizes, worker_counts)
def test_partial_correlations_agree_with_twin(instruction_set, rng, stocks, days, workers):
    rows = market(rng, stocks, days)
    matrix = kernels._graph.row_products(rows, workers=workers)
    np.testing.assert_allclose(matrix, reference._graph.row_products(rows), atol=1e-12)
    np.testing.assert_array_equal(matrix, matrix.T)

    matrix += 3 * np.eye(stocks)
    theirs = reference.partial_correlations(matrix)
    ours = kernels.partial_correlations(matrix, workers=workers)
    np.testing.assert_allclose(ours, theirs, atol=1e-11)
    np.testing.assert_array_equal(ours, ours.T)
    np.testing.assert_array_equal(ours, kernels.partial_correlations(matrix, workers=1))

    for backend in (kernels, reference):
        factor = backend._graph.partial_factor(rows, 3.0, workers=workers)
        np.testing.assert_allclose(np.triu(factor @ factor.T, 1), np.triu(theirs, 1), atol=1e-11)


def test_long_rows_are_summed_in_parts():
    rows = np.random.default_rng(3).normal(size=(30, 40_000))
    np.testing.assert_allclose(kernels._graph.row_products(rows), rows @ rows.T, atol=1e-9)


@pytest.mark.parametrize("backend", [kernels, reference])
def test_partial_correlation_is_that_of_the_residuals(backend):
    x = market(np.random.default_rng(4), 6, 200)
    residuals = x[:2] - np.linalg.lstsq(x[2:].T, x[:2].T)[0].T @ x[2:]
    unit = residuals / np.linalg.norm(residuals, axis=1, keepdims=True)
    assert backend.partial_correlations(x @ x.T)[0, 1] == pytest.approx(unit[0] @ unit[1])


@pytest.mark.parametrize("backend", [kernels, reference])
def test_an_indefinite_matrix_is_refused(backend):
    matrix = np.eye(200)
    matrix[0, 199] = matrix[199, 0] = 2
    with pytest.raises(np.linalg.LinAlgError):
        backend.partial_correlations(matrix)


@pytest.mark.parametrize("backend", [kernels, reference])
@pytest.mark.parametrize(
    ("name", "arguments", "options", "cause"),
    [
        ("leading_eigenpairs", (np.ones((3, 4)), 2), {}, "square"),
        ("leading_eigenpairs", (np.ones((9, 4)), 5), {"factored": True}, "4 at most"),
        ("leading_eigenpairs", (np.full((300, 300), np.nan), 2), {"factored": True}, "NaN"),
        ("partial_correlations", (np.ones((3, 4)),), {}, "square"),
        ("partial_correlations", (np.tri(3),), {}, "not symmetric"),
        ("partial_correlations", (np.full((3, 3), np.nan),), {}, "NaN"),
        ("leading_eigenpairs", (np.tri(3), 2), {}, "not symmetric"),
        ("leading_eigenpairs", (np.full((400, 400), np.inf), 1), {"factored": True}, "infinity"),
        ("strongest_links", (np.tri(3), 0.5), {}, "not symmetric"),
        ("rank_scores", (np.eye(3), [0, 0, 1]), {}, "each of the 3 columns once"),
        ("partial_factor", (np.ones(3), 1.0), {}, "shape"),
        ("row_products", (np.ones(3),), {}, "shape"),
        ("strongest_links", (np.ones((4, 3)), 0.5), {}, "square"),
        ("strongest_links", (np.full((4, 3), np.inf), 0.5), {"factored": True}, "infinity"),
        ("rank_scores", (np.full((4, 1), np.nan), [0]), {}, "NaN"),
    ],
)
def test_bad_input(backend, name, arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(backend._graph, name)(*arguments, **options)
