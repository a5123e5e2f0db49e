"""Each method against its formula, the laws that all obey, and what they refuse."""

import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypfopt.risk_models import CovarianceShrinkage
from scipy.stats import spearmanr

import comove as cm
from comove.graph._settings import METHODS, NoEdgeError
from comove.graph.shrinkage import shrunk_covariance
from comove.kernels._graph import threshold

EVERY_METHOD = pytest.mark.parametrize("method", METHODS)
SHAPES = pytest.mark.parametrize("shape", [(60, 300), (130, 70)], ids=["tall", "wide"])
BACKENDS = pytest.mark.parametrize("backend", ["native", "reference"])


def simulated(stocks=60, days=300):
    prices = cm.simulate_market(stocks, days + 1, n_shocks=0).prices
    return np.log(prices).diff().iloc[1:]


def partial_correlations(covariance):
    precision = np.linalg.inv(covariance)
    scale = np.sqrt(precision.diagonal())
    return 2 * np.eye(len(scale)) - precision / np.outer(scale, scale)


@SHAPES
@BACKENDS
def test_default_follows_its_recipe(shape, backend):
    x, n = simulated(*shape).round(3).to_numpy(), shape[0]
    affinity = partial_correlations(spearmanr(x).statistic + np.sqrt(n) / 2 * np.eye(n))
    net = cm.network(x, backend=backend)
    np.testing.assert_allclose(net.affinity, affinity, atol=1e-13)

    off_diagonal = ~np.eye(n, dtype=bool)
    cutoffs = np.quantile(affinity[off_diagonal].reshape(n, -1), 0.9, axis=1)
    kept = (affinity > np.maximum(np.minimum.outer(cutoffs, cutoffs), 0)) & off_diagonal
    np.testing.assert_allclose(net.to_scipy().toarray(), affinity * kept, atol=1e-13)
    assert (net.method, net.quantile, net.resolution) == ("partial", 0.9, 2)


@pytest.mark.parametrize("shape", [(60, 300), (130, 70), (260, 400), (500, 230)])
def test_truncated_follows_its_recipe(shape):
    x = simulated(*shape).to_numpy()
    values, vectors = np.linalg.eigh(np.corrcoef(x.T))
    precision = (vectors[:, -10:] / values[-10:]) @ vectors[:, -10:].T
    precision /= np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    net = cm.network(x, "truncated")
    np.testing.assert_allclose(net.affinity, precision, atol=1e-12)
    assert net.cutoff == pytest.approx(np.quantile(precision, 0.9), abs=1e-12)
    np.testing.assert_allclose(net.eigenvalues, values[::-1], atol=1e-10)


@SHAPES
@BACKENDS
@pytest.mark.parametrize("market", [1, 0], ids=["market", "negative mean correlation"])
def test_ledoit_wolf_matches_pyportfolioopt(shape, backend, market):
    r = simulated(*shape)
    r = r.sub((1 - market) * 0.9 * r.mean(axis=1), axis=0)
    peer = CovarianceShrinkage(r, returns_data=True, frequency=1)
    theirs = peer.ledoit_wolf("constant_correlation")
    pd.testing.assert_frame_equal(
        shrunk_covariance(r, backend=backend), theirs, atol=1e-16, rtol=1e-10
    )
    net = cm.network(r, "ledoit_wolf", backend=backend)
    assert net.shrinkage == pytest.approx(peer.delta, rel=1e-10)
    np.testing.assert_allclose(net.affinity, partial_correlations(theirs), atol=1e-10)


@SHAPES
def test_schaefer_strimmer_follows_its_papers(shape):
    x, days = simulated(*shape).to_numpy(), shape[1]
    centred = x - x.mean(axis=0)

    def estimate_and_error(a, b):
        terms = a * b
        return terms.sum(axis=0) / (days - 1), terms.var(axis=0) * days**2 / (days - 1) ** 3

    z = centred / x.std(axis=0, ddof=1)
    r, error = estimate_and_error(z[:, :, None], z[:, None])
    intensity = np.triu(error, 1).sum() / np.triu(r**2, 1).sum()
    v, error = estimate_and_error(centred, centred)
    v += min(1, error.sum() / ((v - np.median(v)) ** 2).sum()) * (np.median(v) - v)
    covariance = (r + intensity * (np.eye(len(r)) - r)) * np.sqrt(np.outer(v, v))
    np.testing.assert_allclose(shrunk_covariance(x, "schaefer_strimmer"), covariance, rtol=1e-9)
    net = cm.network(x, "schaefer_strimmer")
    np.testing.assert_allclose(net.affinity, partial_correlations(covariance), atol=1e-10)


@pytest.mark.parametrize("method", ["ledoit_wolf", "schaefer_strimmer"])
@pytest.mark.parametrize("stocks", [1, 2])
def test_covariance_of_very_few_stocks(method, stocks):
    x = simulated(10, 500).to_numpy()[:, :stocks]
    np.testing.assert_allclose(shrunk_covariance(x, method), np.atleast_2d(np.cov(x.T)), rtol=0.2)


@pytest.mark.parametrize(("sectors", "rank"), [(1, 2), (5, 5), (20, 10)])
def test_auto_rank_counts_the_factors(sectors, rank):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 200)) + 0.4 * rng.normal(size=(1000, sectors)).repeat(
        200 // sectors, 1
    )
    net = cm.network(x, "truncated", rank="auto")
    assert net.rank == np.clip((net.eigenvalues > net.noise_edge).sum(), 2, 10)
    assert rank <= net.rank <= (rank if sectors > 5 else 10)
    np.testing.assert_allclose(
        net.affinity, cm.network(x, "truncated", rank=net.rank).affinity, atol=1e-10
    )


@EVERY_METHOD
@pytest.mark.parametrize("shape", [(60, 300), (420, 260), (300, 2100)])
def test_same_to_the_last_bit_for_any_column_order_and_workers(method, shape):
    r = simulated(*shape)
    shuffled = r.sample(frac=1, axis=1, random_state=0)
    first, second = cm.network(r, method, workers=1), cm.network(shuffled, method, workers=3)
    pd.testing.assert_series_equal(first.groups, second.groups[r.columns])
    plain = cm.network(np.ascontiguousarray(shuffled), method, workers=2)
    np.testing.assert_array_equal(plain.groups, second.groups)
    back = shuffled.columns.get_indexer(r.columns)
    assert (first.to_scipy() != plain.to_scipy()[back][:, back]).nnz == 0


@EVERY_METHOD
def test_identical_columns_are_told_apart_by_name(method):
    r = simulated()
    r = r.assign(**{f"COPY{k}": r.iloc[:, k // 3] for k in range(9)})
    first, second = cm.network(r, method), cm.network(r.iloc[:, ::-1], method)
    assert (first.to_scipy() != second.to_scipy()[::-1, ::-1]).nnz == 0
    assert first.groups["COPY0"] == first.groups["SIM000"] == second.groups["COPY1"]


@pytest.mark.parametrize("method", ["partial", "truncated", "schaefer_strimmer"])
def test_units_do_not_matter(method):
    r = simulated()
    rescaled = r * 10.0 ** np.linspace(-100, 100, 60)
    pd.testing.assert_series_equal(
        cm.network(r, method).groups, cm.network(rescaled, method).groups
    )


def test_a_bad_tick_barely_moves_the_default():
    r = simulated()
    spoilt = r.copy()
    spoilt.iloc[100:102, ::7] = [[5], [-5]]
    assert cm.network(spoilt).compare(cm.network(r).groups).score == 1


@pytest.mark.parametrize("kind", ["corr", "cov"])
def test_a_matrix_gives_what_its_returns_give(kind):
    r = simulated()
    for method, source in [("truncated", r), ("partial", r.rank())]:
        matrix = getattr(source, kind)()
        theirs, ours = cm.network(r, method), cm.network(matrix=matrix, method=method, n_days=300)
        pd.testing.assert_frame_equal(ours.edges, theirs.edges)
        assert ours.compare(theirs.groups).score == 1
        assert ours.noise_edge == pytest.approx(theirs.noise_edge)
    jumbled = cm.network(matrix=matrix.sample(frac=1, random_state=1).iloc[:, ::-1], n_days=300)
    pd.testing.assert_series_equal(jumbled.groups[r.columns], ours.groups)
    np.testing.assert_array_equal(cm.network(matrix=matrix.to_numpy()).groups, ours.groups)


@BACKENDS
def test_an_indefinite_matrix_is_repaired(backend):
    matrix = pd.read_csv(Path(__file__).with_name("indefinite.csv"), index_col=0)
    with pytest.warns(cm.DataWarning, match="eigenvalue of -1.44") as caught:
        net = cm.network(matrix=matrix, backend=backend)
    assert [each.filename for each in caught] == [__file__]
    assert net.compare(matrix.columns.str[0]).score == 1
    assert net.eigenvalues.sum() == pytest.approx(24)
    with warnings.catch_warnings(action="ignore", category=cm.DataWarning):
        jumbled = cm.network(matrix=matrix.iloc[::-1, ::-1], backend=backend)
        with pytest.raises(ValueError, match="larger ridge"):
            cm.network(matrix=matrix, ridge=0, backend=backend)
    pd.testing.assert_frame_equal(jumbled.affinity.iloc[::-1, ::-1], net.affinity, check_exact=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, "Float64"])
@pytest.mark.filterwarnings("error")
def test_a_matrix_that_is_only_singular_is_left_alone(dtype):
    matrix = simulated(200, 50).corr()
    net = cm.network(matrix=matrix.astype(dtype))
    np.testing.assert_allclose(net.eigenvalues, np.linalg.eigvalsh(matrix)[::-1], atol=1e-5)


@pytest.mark.parametrize("days", range(20, 40))
def test_one_day_too_few_for_an_inverse_is_always_refused(days):
    with pytest.raises(ValueError, match="not positive definite"):
        cm.network(simulated(days, days), ridge=0)


def test_ridge_zero_takes_a_matrix_as_it_is():
    covariance = shrunk_covariance(simulated())
    net = cm.network(matrix=covariance, ridge=0)
    np.testing.assert_allclose(net.affinity, partial_correlations(covariance), atol=1e-12)


@EVERY_METHOD
def test_a_wide_panel_stores_no_square_matrix(method, monkeypatch):
    monkeypatch.setattr(threshold, "_MOST_STORED", 1000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 3000)) + rng.normal(size=(60, 10)).repeat(300, axis=1)
    tracemalloc.start()
    try:
        net = cm.network(x, method, quantile=0.98, workers=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert net.n_groups > 1
    assert peak < 8 * 3000**2 / 2


def test_an_array_needs_no_heavy_import():
    code = """if True:
        import sys, numpy as np, comove as cm
        rng = np.random.default_rng(0)
        x = rng.normal(size=(300, 40)) + rng.normal(size=(300, 2)).repeat(20, axis=1)
        for method in ("partial", "truncated", "ledoit_wolf", "schaefer_strimmer"):
            net = cm.network(x, method)
            net.summary(), net.edges, net.peers(0), net.group_table(), net.links(), net.bridges()
        print(*{"pandas", "networkx", "sklearn", "scipy.stats", "community"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


R = simulated()


@BACKENDS
@pytest.mark.parametrize(
    ("returns", "options", "cause"),
    [
        (None, {}, "either returns or matrix"),
        (R, {"matrix": R.corr()}, "either returns or matrix"),
        (R, {"n_days": 300}, "n_days goes with matrix"),
        (R, {"method": "lewis"}, "method must be one of"),
        (R, {"quantile": 90}, "quantile must be"),
        (R, {"quantile": 1}, "leaves no edge"),
        (R, {"resolution": -1}, "resolution"),
        (R, {"seed": None}, "seed"),
        (R, {"workers": 0}, "workers"),
        (R, {"rank": 5}, "rank belongs to method='truncated'"),
        (R, {"method": "truncated", "ridge": 1}, "ridge belongs to"),
        (R, {"method": "truncated", "rank": 1}, "at least 2"),
        (R, {"method": "truncated", "rank": "all"}, "auto"),
        (R, {"method": "truncated", "rank": 60}, r"below the number of stocks \(60\)"),
        (R[:10], {"method": "truncated"}, r"of days \(10\)"),
        (R.iloc[:, :11], {"method": "truncated", "rank": 3}, "no edge among 11 stocks.*0.899"),
        (np.tile(R.iloc[:, :4], 5), {"method": "truncated"}, "has rank 4"),
        (R[:30], {"ridge": 0}, "not positive definite"),
        (R.iloc[:, :2], {}, "at least 3 stocks"),
        (R[:2], {}, "at least 3 days"),
        (R.iloc[:, 0], {}, "shape"),
        (R.assign(X=0.0), {}, "'X' is constant"),
        (R.assign(X=np.nan), {}, "'X' holds NaN"),
        (R.assign(X=np.inf), {"method": "truncated"}, "'X' holds infinity"),
        (np.exp(R.cumsum()), {}, "look like prices"),
        (R.corr(), {}, r"network\(matrix="),
        (None, {"matrix": R}, "square"),
        (None, {"matrix": np.tri(20)}, "not symmetric"),
        (None, {"matrix": R.corr() * np.nan}, "NaN"),
        (None, {"matrix": R.corr().astype("Float64").mask(R.corr() < 0.3)}, "NaN"),
        (None, {"matrix": 1 - R.corr()}, "no positive variance"),
        (None, {"matrix": 2 - np.eye(20)}, "a correlation of 2"),
        (None, {"matrix": R.corr().rename(index={"SIM000": "X"})}, "same tickers"),
        (None, {"matrix": R.corr(), "method": "ledoit_wolf"}, "cannot start from a matrix"),
        (None, {"matrix": R.corr(), "method": "truncated", "rank": "auto"}, "needs n_days"),
    ],
)
def test_refusals_name_the_cause(backend, returns, options, cause):
    with pytest.raises(ValueError, match=cause):
        cm.network(returns, backend=backend, **options)


def test_twelve_stocks_are_enough_for_lewis():
    assert cm.network(R.iloc[:, :12], "truncated", rank=3).n_edges == 1


@BACKENDS
def test_a_network_with_no_edge_says_why(backend):
    with pytest.raises(NoEdgeError, match="no two stocks have a positive affinity"):
        cm.network(matrix=np.eye(20), backend=backend)
    noise = np.linalg.qr(np.random.default_rng(3).normal(size=(50, 20)))[0]
    with pytest.raises(NoEdgeError, match="cannot tell these correlations from noise"):
        cm.network(noise, "ledoit_wolf", backend=backend)


def test_too_large():
    with pytest.raises(MemoryError, match="GB"):
        cm.network(np.broadcast_to(1.0, (10**5, 10**7)))
