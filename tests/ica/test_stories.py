"""Reconstruction, attribution, shocks, reliability and risk."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from real_data import log_returns, panel

import comove as cm


@cache
def market():
    simulated = cm.simulate_market(60, 1000)
    returns = cm.returns(simulated.prices)
    return simulated, returns, cm.jade(returns)


@pytest.mark.parametrize("method", [cm.jade, cm.pca])
@pytest.mark.parametrize("kind", ["log", "simple", "diff"])
@pytest.mark.parametrize(("n_components", "n_dominant"), [(28, 28), (6, None)])
def test_everything_kept_gives_the_price_back(method, kind, n_components, n_dominant):
    prices = panel("tokyo28_1986_1989")
    fit = method(cm.returns(prices, kind=kind), n_components)
    for ticker in prices:
        rebuilt = fit.reconstruct(ticker, n_dominant, threshold=0).prices
        np.testing.assert_allclose(rebuilt, prices[ticker], rtol=1e-9)
        assert rebuilt.index.equals(prices.index)


def test_a_story_follows_the_papers_equations():
    _, returns, fit = market()
    ticker = returns.frame.columns[7]
    weighted = fit.weighted(ticker)
    assert weighted.abs().max().is_monotonic_decreasing
    np.testing.assert_allclose(weighted.sort_index(axis=1), fit.sources * fit.mixing.loc[ticker])

    story = fit.reconstruct(ticker, n_dominant=3, threshold=0.02)
    kept = weighted.iloc[:, :3].where(lambda z: z.abs() >= 0.02)
    np.testing.assert_allclose(story.returns, kept.sum(axis=1) + returns.frame[ticker].mean())
    np.testing.assert_allclose(story.returns + story.remainder, returns.frame[ticker], atol=1e-15)
    np.testing.assert_allclose(np.log(story.prices).diff().iloc[1:], story.returns)
    np.testing.assert_allclose(story.actual_prices, returns.prices[ticker])
    assert len(story.shocks) == kept.count().sum()
    assert all(size == kept.loc[date, k] for date, k, size in story.shocks.itertuples(index=False))


@pytest.mark.parametrize(("asked", "kept"), [(None, 25), (0, 0), (7, 7), (10**6, 4 * 999)])
def test_n_shocks_sets_the_threshold(asked, kept):
    _, returns, fit = market()
    story = fit.reconstruct(returns.frame.columns[0], n_shocks=asked)
    assert len(story.shocks) == kept
    assert f"{kept} shocks" in repr(story)


def test_without_prices_a_story_gives_running_totals():
    x = market()[1].frame.to_numpy()[:, :5]
    story = cm.jade(x).reconstruct(2, None, threshold=0)
    np.testing.assert_allclose(story.prices, x[:, 2].cumsum(), atol=1e-12)
    assert story.shocks.dtype.names == ("date", "component", "size")


def test_compare_scores_four_paths():
    _, returns, fit = market()
    ticker = returns.frame.columns[3]
    price, moves = returns.prices[ticker], returns.frame[ticker] - returns.frame[ticker].mean()
    own = moves.where(moves.abs().rank(ascending=False) <= 25, 0) + returns.frame[ticker].mean()
    assert fit.compare(ticker) == pytest.approx(
        {
            "jade": price.corr(fit.reconstruct(ticker).prices),
            "pca": price.corr(cm.pca(returns).reconstruct(ticker).prices),
            "line": abs(np.corrcoef(price, np.arange(len(price)))[0, 1]),
            "own moves": np.corrcoef(price, np.exp(np.r_[0, own.cumsum()]))[0, 1],
        }
    )


def test_attribution_adds_up_for_stocks_and_portfolios():
    _, returns, _ = market()
    fit, frame = cm.jade(returns, 8), returns.frame
    date, weights = frame.index[40], pd.Series([0.7, -0.2], frame.columns[[9, 2]])
    parts = fit.attribute(weights, str(date.date()))
    assert list(parts.index) == [*range(8), "mean", "residual"]
    assert parts.sum() == pytest.approx(frame.loc[date, weights.index] @ weights)
    assert parts["residual"] == pytest.approx(fit.residuals().loc[date, weights.index] @ weights)
    each = sum(weight * fit.attribute(ticker, date) for ticker, weight in weights.items())
    np.testing.assert_allclose(parts, each)


def test_the_largest_shocks_are_the_planted_ones_with_their_scope():
    simulated, _, fit = market()
    table = fit.largest_shocks(80, simulated.sectors)
    assert table.impact.is_monotonic_decreasing
    found = table.set_index("date")
    for shock in simulated.shocks.itertuples():
        row = found.loc[shock.date]
        assert row.scope == shock.scope.replace("sector", "group")
        assert np.sign(row.move) == np.sign(shock.size)
        assert shock.scope != "stock" or row.stocks == shock.ticker
        assert shock.scope != "sector" or row.group == shock.sector
    assert "group" not in set(fit.largest_shocks(40).scope)


def test_reliability_passes_real_sources_and_fails_noise():
    rng = np.random.default_rng(0)
    real = cm.jade(rng.laplace(size=(3000, 6)) @ rng.normal(size=(6, 6)))
    assert real.reliability().min() > 0.9
    assert "6 found again" in real.summary()
    assert (cm.jade(rng.normal(size=(750, 25))).reliability() > 0.7).mean() < 0.1


@pytest.mark.parametrize(("days", "k"), [(999, 5), (999, 60), (30, 29)])
def test_covariance_is_positive_definite_with_the_sample_variances(days, k):
    frame = market()[1].frame.iloc[:days, ::-1]
    covariance = cm.jade(frame, k).covariance()
    assert list(covariance.index) == list(covariance.columns) == list(frame.columns)
    assert np.linalg.eigvalsh(covariance).min() > 1e-7 * frame.var().min()
    np.testing.assert_allclose(np.diag(covariance), frame.var(), rtol=2e-6)
    if k > 5:
        np.testing.assert_allclose(covariance, frame.cov(), atol=1e-8)


def test_mistakes_are_named():
    _, returns, fit = market()
    ticker = returns.frame.columns[0]
    with pytest.raises(KeyError, match="'NOPE' is not among the 60 stocks"):
        fit.reconstruct("NOPE")
    with pytest.raises(ValueError, match="not both"):
        fit.reconstruct(ticker, n_shocks=3, threshold=0.1)
    with pytest.raises(ValueError, match="threshold"):
        fit.reconstruct(ticker, threshold=-1)
    with pytest.raises(KeyError, match="names 0 of the fitted dates"):
        fit.attribute(ticker, "1980-01-01")
    with pytest.raises(ValueError, match="none of the fitted stocks"):
        fit.largest_shocks(groups={"NOPE": 1})


@pytest.mark.parametrize(
    ("hits", "rest", "scope"),
    [
        ({0: 9, 1: -9, 2: 8, 20: -8}, 0.5, "several"),
        ({0: 9, 10: 9, 20: 8, 30: 8}, 3, "market"),
        ({0: 9, 1: -9}, 0, "several"),
        ({0: 9, 1: 9, 20: 9}, 0, "several"),
        ({0: -9, 1: -9}, 0, "group"),
    ],
)
def test_stocks_that_move_apart_are_no_market_and_no_group(hits, rest, scope):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4000, 40))
    x[7] = 4 * np.array([hits.get(stock, rest) for stock in range(40)])
    shocks = cm.jade(x, 20).largest_shocks(1, groups=np.arange(40) // 10)
    assert (shocks["date"][0], shocks["scope"][0]) == (7, scope)


@pytest.mark.parametrize(
    "name", ["lewis", "sp500_wide", "huge_2003_2007_unadjusted", "tokyo_wide_1986_1989"]
)
def test_the_largest_shocks_hold_the_markets_largest_days(name):
    returns = log_returns(name)
    scopes = cm.pca(returns).largest_shocks(25).set_index("date")["scope"]
    assert (scopes.reindex(returns.mean(axis=1).abs().nlargest(10).index) == "market").sum() >= 9


def test_fewer_factors_drop_no_risk_and_beat_the_sample_covariance():
    x = cm.simulate_market(64, 3000).prices.pct_change().to_numpy()[1:]
    fit, sample = cm.jade(x[:200], 50), np.cov(x[:200].T)
    assert fit.covariance(5).mean() == pytest.approx(sample.mean(), rel=0.05)

    def realised(covariance):
        weights = np.linalg.solve(covariance, np.ones(64))
        return (x[200:] @ weights / weights.sum()).std()

    assert realised(fit.covariance(5)) < realised(fit.covariance()) < realised(sample)
