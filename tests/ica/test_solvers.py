"""Every route to JADE's optimum: the same contrast, the same answer, and a true maximum."""

from itertools import product
from unittest import mock

import numpy as np
import pytest
from awkward import generators, matrices, noisy
from hypothesis import given, settings
from hypothesis import strategies as st
from jade_maths import (
    alternated,
    distance_index,
    full_tensor,
    overlaps,
    random_rotation,
    stationarity,
    whitened,
)
from scipy.linalg import hadamard

import comove as cm
from comove.ica._jade import costs, objectives, solving
from comove.ica._jade.options import JadeOptions
from comove.ica._optimizer.rotations import nearest_rotation
from comove.kernels import _ica as kernels
from comove.runtime import _memory as memory
from comove.runtime._threads import Team

ROUTES = ["jacobi", "tensor", "gram", "data"]
routes = pytest.mark.parametrize("route", ROUTES)
DRAWS = {
    "heavy": lambda rng, days: rng.laplace(size=days),
    "light": lambda rng, days: rng.uniform(-1, 1, days),
    "binary": lambda rng, days: rng.choice([-1.0, 1.0], days),
    "skewed": lambda rng, days: rng.exponential(size=days),
}


def on(route):
    return mock.patch.multiple(
        solving, choose_route=lambda *_: route, worth_separating=lambda *_: False
    )


def fit(x, route, **options):
    with on(route):
        return cm.jade(x, x.shape[1], **options)


@given(noisy(st.integers(12, 60), st.integers(1, 9)), generators)
def test_the_judge_of_these_tests_is_the_definition(x, rng):
    sources = whitened(x) @ random_rotation(rng, x.shape[1])
    expected = np.einsum("ppkl,pqkl->pq", *[full_tensor(sources)] * 2)
    np.testing.assert_allclose(overlaps(sources), expected, atol=1e-9)


def test_gradient_and_curvature_are_the_contrasts_derivatives():
    white = whitened(np.random.default_rng(0).standard_t(4, (300, 4)))
    tensor = objectives.TensorContrast(white.T.copy(), kernels, Team(1))

    def contrast(angle):
        turn = np.eye(4)
        turn[np.ix_([2, 0], [2, 0])] = (
            [np.cos(angle), np.sin(angle)],
            [-np.sin(angle), np.cos(angle)],
        )
        return overlaps(white @ turn.T).trace()

    moments, curvature = tensor.estimate(np.eye(4, dtype=np.float32), True)
    bends = curvature.diagonal - curvature.sizes
    left, middle, right = map(contrast, (-1e-4, 0, 1e-4))
    assert 4 * (moments - moments.T)[2, 0] == pytest.approx((right - left) / 2e-4, 1e-4)
    assert 4 * (bends + bends.T)[2, 0] == pytest.approx((left - 2 * middle + right) / 1e-8, 1e-4)


@settings(max_examples=15)
@given(generators, st.lists(st.sampled_from(list(DRAWS)), min_size=2, max_size=8))
def test_every_route_gives_the_reference_fit_of_planted_sources(instruction_set, rng, kinds):
    sources = np.column_stack([DRAWS[kind](rng, 2000) for kind in kinds])
    mixing = rng.normal(size=(len(kinds),) * 2)
    x = sources / sources.std(axis=0) @ mixing.T
    unmixing = cm.reference.jade(x)
    assert distance_index(unmixing, mixing) < 0.25
    for route in ROUTES:
        result = fit(x, route)
        assert result.converged
        assert stationarity(overlaps(result.sources)) <= 1e-6
        assert result.contrast == pytest.approx(overlaps(result.sources).trace(), 1e-9)
        assert distance_index(unmixing, result.mixing) < 1e-4


@routes
@settings(max_examples=15)
@given(noisy(st.integers(12, 300), st.integers(2, 8), 64.0))
def test_every_route_ends_where_the_reference_would_stay(instruction_set, route, x):
    """Drawn values have several optima, so the reference starts from the fit's."""
    result = fit(alternated(x), route, tol=1e-9)
    sources = np.asarray(result.sources)
    with mock.patch("numpy.linalg.svd", return_value=identity_svd(sources)):
        rotation = cm.reference.jade(sources)
    after = overlaps(sources @ rotation.T).trace()
    assert after == pytest.approx(result.contrast, rel=2e-4)


def identity_svd(sources):
    """Stands in for the reference's whitening, so that it leaves white sources as they are."""
    return None, len(sources) ** 0.5 / np.abs(sources).max(axis=0), np.eye(sources.shape[1])


@pytest.mark.parametrize(
    ("x", "error", "cause"),
    [
        (np.ones((9, 2)), ValueError, "linearly independent"),
        (np.eye(3), ValueError, "linearly independent"),
        ([[1, np.nan]] * 5, ValueError, "NaN"),
        (np.broadcast_to(0.0, (5000, 1000)), MemoryError, "1,000 series"),
        (np.random.default_rng(0).normal(size=(99, 5)), RuntimeError, "1 sweeps"),
    ],
)
def test_the_reference_refuses_what_it_cannot_do(x, error, cause):
    with pytest.raises(error, match=cause):
        cm.reference.jade(x, max_sweeps=1)


@given(st.integers(1, 12).flatmap(lambda n: matrices(n, n)), st.sampled_from(["f4", "f8"]))
def test_the_nearest_rotation_of_any_matrix(matrix, dtype):
    rotation = nearest_rotation(matrix.astype(dtype), Team(1))
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(len(matrix)), atol=1e-4)
    assert np.vdot(rotation, matrix) == pytest.approx(np.linalg.norm(matrix, "nuc"), 1e-3)


@routes
def test_the_reference_back_end_gives_the_same_fit(route):
    rng = np.random.default_rng(1)
    x = rng.laplace(size=(900, 6)) @ rng.normal(size=(6, 6))
    ours, theirs = fit(x, route), fit(x, route, backend="reference")
    np.testing.assert_allclose(ours.sources, theirs.sources, atol=1e-4)


@routes
@pytest.mark.parametrize("shape", [(3000, 2), (1500, 6), (250, 22), (24, 23)])
def test_gaussian_noise_ends_stationary(route, shape):
    result = fit(np.random.default_rng(2).normal(size=shape), route)
    assert result.converged
    assert stationarity(overlaps(result.sources)) <= 1e-6


@routes
def test_data_with_no_fourth_cumulant_at_all_ends_at_once(route):
    values = [-1.0, 0, 0, 0, 0, 1]  # kurtosis exactly 3
    result = fit(np.array(list(product(values, repeat=3))), route)
    assert result.converged
    assert result.contrast == pytest.approx(0, abs=1e-10)


@routes
@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.parametrize("values", [[-1.0, 1], [-3.0, 0, 0, 0, 0, 0, 0, 3]])
def test_no_route_stops_on_a_saddle(route, n, values):
    # Every combination of values occurs once, so these equal sources are exactly independent.
    sources = np.array(list(product(values, repeat=n))) / np.std(values)
    saddle = hadamard(n) / np.sqrt(n)
    at_saddle = overlaps(sources @ saddle)
    np.testing.assert_allclose(at_saddle, at_saddle.T, atol=1e-12)
    with on(route):
        found = solving.solve(np.ascontiguousarray(sources.T), saddle, JadeOptions(), Team(1))
    assert distance_index(found.rotation, np.eye(n)) < 1e-5
    assert distance_index(fit(sources @ saddle, route).unmixing, saddle.T) < 1e-5


@routes
def test_a_tighter_tolerance_is_met(route):
    result = fit(np.random.default_rng(3).standard_t(4, (500, 12)), route, tol=1e-11)
    assert result.converged
    assert stationarity(overlaps(result.sources)) <= 1.1e-11


@routes
@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"tol": 0, "max_iter": 150}])
def test_a_fit_that_does_not_converge_says_so(route, limit):
    with pytest.warns(cm.ConvergenceWarning, match="did not converge"):
        result = fit(np.random.default_rng(4).standard_t(4, (300, 9)), route, **limit)
    assert not result.converged
    assert "NOT converged" in repr(result)
    np.testing.assert_allclose(result.sources.T @ result.sources / 300, np.eye(9), atol=1e-10)


@pytest.mark.parametrize("solver", ["auto", "jacobi", "lbfgs"])
def test_the_eigenmatrix_form_diagonalises_the_leading_eigenmatrices(solver):
    rng = np.random.default_rng(5)
    x = np.column_stack([draw(rng, 3000) for draw in DRAWS.values()]) @ rng.normal(size=(4, 4))
    result = cm.jade(x, matrices="eigen", solver=solver)
    values, vectors = np.linalg.eigh(full_tensor(result.sources).reshape(16, 16))
    leading = (vectors * values).T[np.argsort(-np.abs(values))[:4]].reshape(4, 4, 4)
    rest = cm.reference.joint_diagonalize(leading).rotation
    np.testing.assert_allclose(rest, np.eye(4), atol=1e-5)
    assert result.contrast == pytest.approx(overlaps(result.sources).trace())
    assert 1e-6 < distance_index(result.unmixing, cm.jade(x).mixing) < 0.05


@pytest.mark.parametrize(
    ("n", "days", "kind", "route"),
    [
        (5, 1000, "spiky", "jacobi"),
        (28, 750, "spiky", "tensor"),
        (55, 1500, "spiky", "gram"),
        (55, 1500, "flat", "tensor"),
        (100, 20_000, "spiky", "tensor"),
        (100, 20_000, "separable", "data"),
        (200, 2000, "spiky", "gram"),
        (250, 200_000, "spiky", "data"),
    ],
)
def test_auto_takes_the_route_that_suits_the_series(n, days, kind, route):
    assert costs.choose_route(n, days, "auto", "all", kind) == route


@pytest.mark.slow
@pytest.mark.parametrize("separable", [True, False])
def test_only_separable_series_go_without_the_tensor(separable):
    rng = np.random.default_rng(7)
    x = rng.laplace(size=(12_000, 60)) @ rng.normal(size=(60, 60))
    x *= 1 if separable else rng.lognormal(0, 0.3, (12_000, 1))
    with mock.patch.object(kernels, "cumulant_tensor", wraps=kernels.cumulant_tensor) as tensor:
        result = cm.jade(x)
    assert tensor.called is not separable
    assert stationarity(overlaps(result.sources)) <= 1e-6


def test_few_days_a_component_end_stationary_though_long_steps_are_inexact():
    result = cm.jade(np.random.default_rng(8).standard_t(4, (300, 80)), 80)
    assert stationarity(overlaps(result.sources)) <= 1e-6
    assert result.contrast == pytest.approx(overlaps(result.sources).trace(), 1e-9)


@pytest.mark.slow
def test_free_memory_changes_no_bit(monkeypatch):
    x = np.random.default_rng(9).standard_t(4, (3500, 130))
    ample = cm.jade(x, 130, tol=1e-2)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 8e7)
    with mock.patch.object(kernels, "day_gram", wraps=kernels.day_gram) as day_gram:
        np.testing.assert_array_equal(cm.jade(x, 130, tol=1e-2).sources, ample.sources)
    assert {call.args[1] for call in day_gram.call_args_list} == {False}  # K was never kept


@pytest.mark.parametrize("solver", ["auto", "jacobi"])
def test_too_large_a_fit_is_refused_with_a_count_that_fits(solver):
    x = np.broadcast_to(0.0, (60_000, 3000))
    with (
        mock.patch("psutil.virtual_memory", return_value=mock.Mock(available=8e9)),
        pytest.raises(MemoryError, match=r"n_components=\d+ would fit") as refusal,
    ):
        cm.jade(x, 3000, solver=solver)
    count = int(str(refusal.value).split("n_components=")[1].split()[0])
    assert 100 < count < 3000
    assert JadeOptions(solver=solver).memory(count, 60_000) < 8e9


@pytest.mark.parametrize("route", ROUTES[1:])
@pytest.mark.parametrize("spike", [30, 1e3, 1e6])
@pytest.mark.parametrize("shape", [(1500, 6), (1500, 22)])
def test_a_huge_day_does_not_drown_faint_components_in_rounding(route, spike, shape):
    x = np.random.default_rng(6).normal(size=shape)
    x[7, :2] += spike
    result = fit(x, route, max_iter=300)
    assert result.converged
    assert stationarity(overlaps(result.sources)) <= 1.01e-6
