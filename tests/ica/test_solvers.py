"""Every route to JADE's optimum: the same contrast, the same answer, and a true maximum."""

from itertools import product
from unittest import mock

import numpy as np
import pytest
from awkward import generators
from hypothesis import given, settings
from hypothesis import strategies as st
from jade_maths import (
    distance_index,
    full_tensor,
    overlaps,
    random_rotation,
    stationarity,
    whitened,
)
from scipy.linalg import hadamard

import comove as cm
from comove.ica._jade import costs, solving
from comove.ica._jade.options import JadeOptions
from comove.runtime import _memory as memory
from comove.runtime._threads import Team

ROUTES = ["jacobi", "tensor", "gram", "data"]
routes = pytest.mark.parametrize("route", ROUTES)
backends = pytest.mark.parametrize("backend", ["native", "reference"])
DRAWS = {
    "heavy": lambda rng, days: rng.laplace(size=days),
    "light": lambda rng, days: rng.uniform(-1, 1, days),
    "binary": lambda rng, days: rng.choice([-1.0, 1.0], days),
    "skewed": lambda rng, days: rng.exponential(size=days),
}


def on(route):
    return mock.patch.object(solving, "choose_route", return_value=route)


def fit(x, route, **options):
    with on(route):
        return cm.jade(x, x.shape[1], **options)


@backends
@pytest.mark.parametrize("route", ROUTES[1:])
@settings(max_examples=10)
@given(generators, st.integers(1, 9), st.integers(12, 700))
def test_contractions_give_the_explicit_tensors_overlaps(backend, route, rng, n, days):
    white, rotation = whitened(rng.standard_t(4, (days, n))), random_rotation(rng, n)
    expected = np.einsum("ppkl,pqkl->pq", *[full_tensor(white @ rotation.T)] * 2)
    np.testing.assert_allclose(overlaps(white @ rotation.T), expected, atol=1e-9)
    evaluate = solving.contraction(route, white.T, JadeOptions(backend=backend), Team(1))
    for dtype, tolerance in (np.float64, 1e-13), (np.float32, 1e-5):
        found = evaluate(rotation.astype(dtype)).overlaps
        np.testing.assert_allclose(found, expected, atol=tolerance * (expected.max() + 10))


def test_slopes_and_curvature_are_the_contrasts_derivatives():
    white = whitened(np.random.default_rng(0).standard_t(4, (300, 4)))
    evaluate = solving.contraction("tensor", white.T, JadeOptions(), Team(1))

    def contrast(angle):
        turn = np.eye(4)
        turn[np.ix_([2, 0], [2, 0])] = (
            [np.cos(angle), np.sin(angle)],
            [-np.sin(angle), np.cos(angle)],
        )
        return overlaps(white @ turn.T).trace()

    at, (left, middle, right) = evaluate(np.eye(4)), map(contrast, (-1e-4, 0, 1e-4))
    assert 4 * (at.overlaps - at.overlaps.T)[2, 0] == pytest.approx((right - left) / 2e-4, 1e-5)
    assert -4 * at.curvature()[0][2, 0] == pytest.approx((left - 2 * middle + right) / 1e-8, 1e-4)


@settings(max_examples=15)
@given(generators, st.lists(st.sampled_from(list(DRAWS)), min_size=2, max_size=8))
def test_routes_agree_and_recover_planted_sources(instruction_set, rng, kinds):
    sources = np.column_stack([DRAWS[kind](rng, 2000) for kind in kinds])
    mixing = rng.normal(size=(len(kinds),) * 2) / sources.std(axis=0)
    fits = [fit(sources @ mixing.T, route) for route in ROUTES]
    for result in fits:
        assert result.converged
        assert stationarity(overlaps(result.sources)) <= 1e-6
        assert result.contrast == pytest.approx(overlaps(result.sources).trace(), 1e-9)
        assert distance_index(result.unmixing, mixing * sources.std(axis=0)) < 0.25
        assert distance_index(result.unmixing, fits[0].mixing) < 1e-4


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
    ("n", "days", "route"),
    [(5, 1000, "jacobi"), (28, 750, "tensor"), (100, 20_000, "tensor"), (200, 2000, "gram")],
)
def test_auto_takes_the_route_that_suits_the_shape(n, days, route):
    assert costs.choose_route(n, days, JadeOptions()) == route


def test_a_route_that_does_not_fit_gives_way_to_one_that_does(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 3e9)
    assert costs.choose_route(250, 40_000, JadeOptions()) == "data"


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
    route_costs = costs.route_costs(count, 60_000, JadeOptions(solver=solver))
    assert min(cost.bytes for cost in route_costs.values()) < 8e9


@pytest.mark.parametrize("route", ROUTES[1:])
@pytest.mark.parametrize("spike", [30, 1e3, 1e6])
@pytest.mark.parametrize("shape", [(1500, 6), (1500, 22)])
def test_a_huge_day_does_not_drown_faint_components_in_rounding(route, spike, shape):
    x = np.random.default_rng(6).normal(size=shape)
    x[7, :2] += spike
    result = fit(x, route, max_iter=300)
    assert result.converged
    assert stationarity(overlaps(result.sources)) <= 1.01e-6
