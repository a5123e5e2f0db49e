"""What ``jade``, ``infomax`` and ``pca`` take, give and refuse."""

import dataclasses
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from awkward import forms, generators
from hypothesis import given
from hypothesis import strategies as st

import comove as cm

methods = pytest.mark.parametrize("method", [cm.jade, cm.infomax, cm.pca])
iterative = pytest.mark.parametrize("method", [cm.jade, cm.infomax])


def mixed(days=600, n=5, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.exponential(size=(days, n)) @ rng.normal(size=(n, n)) / 100
    dates = pd.bdate_range("2020-01-01", periods=days)
    return pd.DataFrame(values - values.mean(axis=0) / 2, dates, [f"S{i}" for i in range(n)])


def assert_white(sources):
    sources = np.asarray(sources)
    identity = np.eye(sources.shape[1])
    np.testing.assert_allclose(sources.T @ sources / len(sources), identity, atol=1e-10)


@methods
@pytest.mark.parametrize("scale", ["std", "maxabs"])
@pytest.mark.parametrize(("days", "n", "k"), [(600, 5, 5), (600, 40, 3), (30, 70, 9), (20, 30, 19)])
def test_the_parts_fit_together(method, scale, days, n, k):
    x = mixed(days, n)
    fit = method(x, k, scale=scale)
    assert_white(fit.sources)
    pd.testing.assert_frame_equal((x - fit.mean) @ fit.unmixing.T, fit.sources, atol=1e-9)
    pd.testing.assert_frame_equal(fit.sources @ fit.mixing.T + fit.mean + fit.residuals(), x)
    np.testing.assert_allclose(fit.unmixing @ fit.mixing, np.eye(k), atol=1e-9)
    assert ((fit.sources**3).sum() > 0).all()
    assert scale == "maxabs" or fit.explained.is_monotonic_decreasing


def test_pca_is_the_correlation_matrixs_and_leaves_jades_residuals():
    x = mixed(n=8)
    fit = cm.pca(x, 3)
    np.testing.assert_allclose(fit.explained, np.linalg.eigvalsh(x.corr())[:-4:-1] / 8)
    pd.testing.assert_frame_equal(fit.residuals(), cm.jade(x, 3).residuals())
    assert 0 < fit.contrast < cm.jade(x, 3).contrast


def test_maxabs_is_the_papers_scaling_and_changes_no_full_jade():
    x = mixed()
    centred = x - x.mean()
    scores = np.linalg.svd(centred / centred.abs().max(), full_matrices=False)[0]
    np.testing.assert_allclose(abs(cm.pca(x, scale="maxabs").sources), abs(scores) * 600**0.5)
    pd.testing.assert_frame_equal(cm.jade(x, scale="maxabs").sources, cm.jade(x).sources)


@methods
@given(generators, forms, st.integers(0, 200))
def test_units_column_order_and_layout_change_nothing(method, rng, form, decades):
    x = form(mixed(seed=rng.integers(99)).to_numpy())
    order, units = rng.permutation(5), 10.0 ** rng.integers(-decades, decades + 1, 5)
    plain, other = method(x), method(x[:, order] * units)
    np.testing.assert_allclose(other.sources, plain.sources, atol=1e-5)
    np.testing.assert_allclose(other.mixing / units[:, None], plain.mixing[order], atol=1e-7)


@iterative
@pytest.mark.parametrize(
    ("days", "n", "k"),
    [
        *[(1500, 45, 45), (700, 300, 70), (30_000, 9, 9)],
        *(
            pytest.param(*shape, marks=pytest.mark.slow)
            for shape in [(500, 170, 170), (9000, 70, 70)]
        ),
    ],
)
def test_column_order_and_workers_change_no_bit(method, days, n, k):
    x = mixed(days, n)
    first = method(x, k, workers=1)
    second = method(x.sample(frac=1, axis=1, random_state=0), k, workers=3)
    np.testing.assert_array_equal(first.sources, second.sources)
    np.testing.assert_array_equal(first.mixing, second.mixing.loc[x.columns])


@methods
def test_duplicates_and_indices_lower_the_rank(method):
    x = mixed().assign(twin=lambda f: f.S0, index=lambda f: f.mean(axis=1))
    fit = method(x, 7)
    assert fit.n_components == 5
    assert_white(fit.sources)
    assert fit.unmixing.abs().max().max() < 1e4


@iterative
@pytest.mark.parametrize("days", [600, 12])
@pytest.mark.parametrize("apart", [1e-5, 1e-3, 5e-3, 2e-2])
def test_a_near_duplicate_is_still_whitened_exactly(method, days, apart):
    x = mixed(days, 15).to_numpy().copy()
    x[:, 1], x[1] = x[:, 0] + apart * x[:, 1], x[0] + apart * x[1]
    assert_white(method(x, 15).sources)


@pytest.mark.parametrize(
    ("days", "n", "k"), [(600, 5, 5), (99, 40, 9), (9, 6, 2), (1300, 120, 100)]
)
def test_the_automatic_count(days, n, k):
    assert cm.pca(np.random.default_rng(0).normal(size=(days, n))).n_components == k


@pytest.mark.parametrize("solver", ["jacobi", "lbfgs"])
def test_one_stock(solver):
    x = mixed(n=1)
    fit = cm.jade(x, solver=solver)
    assert fit.contrast == pytest.approx(((fit.sources[0] ** 4).mean() - 3) ** 2)


def test_infomax_of_one_stock_standardises_it():
    x = mixed(n=1).to_numpy()
    np.testing.assert_allclose(abs(cm.infomax(x).sources), abs(x - x.mean()) / x.std())


def test_transform_matches_by_ticker():
    x = mixed()
    fit = cm.jade(x.iloc[:500])
    later = x.iloc[500:, ::-1].assign(extra=1.0)
    pd.testing.assert_frame_equal(fit.transform(later), (x.iloc[500:] - fit.mean) @ fit.unmixing.T)
    assert fit.transform(x.to_numpy()[:1]).shape == (1, 5)
    with pytest.raises(ValueError, match="lack 1 of the fitted stocks: S3"):
        fit.transform(later.drop(columns="S3"))
    with pytest.raises(ValueError, match="'S2' holds NaN"):
        fit.transform(later.assign(S2=np.nan))


def test_transform_refuses_another_kind_of_return():
    prices = cm.simulate_market(10, 200).prices
    with pytest.raises(ValueError, match="diff returns, and the fit was of log"):
        cm.jade(cm.returns(prices)).transform(cm.returns(prices, kind="diff"))


@pytest.mark.parametrize("k", [2, 5])
@pytest.mark.parametrize("solver", ["jacobi", "lbfgs"])
def test_a_warm_start_may_have_any_number_of_components(k, solver):
    x = mixed()
    warm = cm.jade(x, 4, init=cm.jade(x, k), solver=solver)
    assert warm.contrast == pytest.approx(cm.jade(x, 4).contrast)


@pytest.mark.parametrize(("earlier", "k"), [(cm.infomax, 5), (cm.jade, 5), (cm.pca, 2)])
def test_infomax_starts_from_any_fit_and_matches_its_stocks_by_ticker(earlier, k):
    x = mixed(3000)
    warm = cm.infomax(x.iloc[:, ::-1], init=earlier(x.iloc[:2500], k))
    np.testing.assert_allclose(np.diag(warm.sources.T @ cm.infomax(x).sources), 3000, rtol=1e-4)


def test_results_are_frozen_picklable_and_apart_from_the_input():
    x = mixed().to_numpy().copy()
    before = x.copy()
    fit = cm.jade(x)
    np.testing.assert_array_equal(x, before)
    x[:] = 0
    copy = pickle.loads(pickle.dumps(fit))
    np.testing.assert_allclose(copy.reconstruct(1, None, threshold=0).returns, before[:, 1])
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.model = None
    with pytest.raises(ValueError, match="read-only"):
        copy.sources[0, 0] = 1


def test_an_array_fit_loads_no_heavy_library():
    code = (
        "import sys, numpy, comove; x = numpy.random.default_rng(0).laplace(size=(99, 4));"
        "comove.jade(x).reconstruct(0).shocks; comove.network(numpy.tile(x, 5) + x[::-1, :1]);"
        "comove.infomax(x);"
        "print(*{'pandas', 'plotly', 'networkx', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@methods
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: x.assign(S1=0.01), "'S1' is constant"),
        (lambda x: x.assign(S2=x.S2.shift()), "'S2' holds NaN at 2020-01-01"),
        (lambda x: x.assign(S2=np.inf).to_numpy(), "column 2 holds infinity in row 0"),
        (lambda x: 100 * np.exp((x - x.mean()).cumsum()), "look like prices"),
        (lambda x: x.iloc[:2], "at least 3 days"),
        (lambda x: x.S0.to_numpy(), "shape"),
        (lambda x: x.rename(columns={"S1": "S0"}), "S0"),
    ],
)
def test_bad_data(method, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        method(spoil(mixed()))


@pytest.mark.parametrize(
    "option",
    [
        {"n_components": 0},
        {"n_components": 2.5},
        {"n_components": "all"},
        {"solver": "newton"},
        {"scale": None},
        {"matrices": "some"},
        {"tol": np.nan},
        {"max_iter": 0},
        {"backend": "gpu"},
        {"workers": 0},
        {"init": np.eye(5)},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        cm.jade(mixed(), **option)
    if not {"solver", "matrices"} & set(option):
        with pytest.raises(ValueError, match=next(iter(option))):
            cm.infomax(mixed(), **option)


def test_progress_can_be_asked_for(capsys):
    cm.jade(mixed())
    assert capsys.readouterr().err == ""
    cm.jade(mixed(), solver="lbfgs", progress=True)
    assert "stationarity" in capsys.readouterr().err
