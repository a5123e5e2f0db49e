"""The default method finds planted groups and real sectors, and calls noise noise."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import panel, shared
from scipy.sparse.csgraph import connected_components

import comove as cm
from comove.graph._settings import METHODS


def planted(sizes, days=1000, market=1.0, strength=0.8, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(len(sizes)).repeat(sizes)
    loadings = rng.uniform(0.7, 1.3, (3, len(truth)))
    x = loadings[0] * rng.normal(size=(days, len(truth)))
    x += loadings[1] * market * rng.normal(size=(days, 1))
    return x + loadings[2] * strength * rng.normal(size=(days, len(sizes)))[:, truth], truth


def log_returns(prices):
    return np.log(prices.ffill().dropna(axis=1)).diff().iloc[1:]


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("lewis", 0.60),
        ("sp500_wide", 0.68),
        ("huge_2003_2007_unadjusted", 0.62),
        ("us_large_2013_2017", 0.31),
        ("tokyo_wide_1986_1989", 0.17),
    ],
)
def test_real_sectors(name, least):
    sectors = pd.read_csv(shared("data", f"{name}.sectors.csv"), index_col=0)["sector"]
    net = cm.network(log_returns(panel(name)))
    assert net.compare(sectors).score >= least
    assert not net.stability.is_noise


@pytest.mark.parametrize("market", [0, 1])
@pytest.mark.parametrize(
    "sizes",
    [[6] * 2, [50] * 2, [100] * 3, [10] * 10, [5] * 30, [2] * 25, [8] * 60, [60, 30, 10], [80, 20]],
    ids=lambda sizes: f"{len(sizes)} groups, the first of {sizes[0]}",
)
def test_flat_groups_are_recovered(sizes, market):
    x, truth = planted(sizes, market=market)
    assert cm.network(x).compare(truth).score == 1


def test_a_crash_does_not_merge_the_sectors():
    name = "sp500_ragged_1999_2021"
    sectors = pd.read_csv(shared("data", f"{name}.sectors.csv"), index_col=0)["sector"]
    returns = log_returns(panel(name).loc["2020-01":"2020-08"])
    net = cm.network(returns.loc[:, returns.std() > 0])
    assert net.compare(sectors).score > net.at(resolution=2).compare(sectors).score - 0.03


def test_faint_groups_are_not_joined_or_dissolved():
    x, truth = planted([25] * 4, days=6000, strength=0.25)
    assert cm.network(x).compare(truth).score > 0.95


@pytest.mark.parametrize(
    ("sectors", "stocks"), [(2, 30), (2, 60), (2, 400), (3, 60), (3, 300), (50, 200), (50, 400)]
)
@pytest.mark.parametrize("days", [500, 1250])
def test_flat_simulated_markets_are_recovered(sectors, stocks, days):
    market = cm.simulate_market(stocks, days, seed=7, n_sectors=sectors)
    assert cm.network(log_returns(market.prices)).compare(market.sectors).score == 1


def test_the_resolution_chooses_between_sectors_and_industries():
    market = cm.simulate_market(240, n_sectors=3, n_industries=4)
    net = cm.network(log_returns(market.prices))
    assert net.at(resolution=0.5).compare(market.sectors).score == 1
    assert net.compare(market.industries).score == 1


@pytest.mark.parametrize("sizes", [[15] * 7, [12] * 3], ids=["equal", "one small"])
def test_two_countries_keep_their_sectors(sizes):
    (first, home), (second, away) = planted([15] * 7, market=2), planted(sizes, market=2, seed=1)
    assert cm.network(np.hstack([first, second])).compare(np.r_[home, away + 7]).score == 1


@given(
    st.lists(st.integers(1, 40), min_size=2, max_size=12).filter(lambda sizes: sum(sizes) > 3),
    st.integers(20, 400),
    st.floats(0, 3),
    st.floats(0, 2),
    st.floats(0.8, 0.99),
)
def test_every_group_is_connected(sizes, days, market, strength, quantile):
    x, _ = planted(sizes, days, market, strength)
    x[:, 1] += x[:, 0]
    net = cm.network(x, quantile=quantile)
    inner = net.to_scipy().toarray() * (net.groups[:, None] == net.groups) * (net.groups >= 0)
    assert connected_components(inner)[0] == net.n_groups + (net.groups < 0).sum()


def test_a_given_resolution_is_left_to_louvain():
    net = cm.network(planted([50] * 2)[0])
    assert net.refined
    assert not net.at(resolution=2).refined
    assert net.n_groups == 2 < net.at(resolution=2).n_groups < net.at(resolution=6).n_groups


@pytest.mark.parametrize("method", METHODS)
def test_real_groups_are_called_stable(method):
    x, truth = planted([10] * 8)
    net = cm.network(x, method)
    assert net.compare(truth).score > 0.85
    assert net.stability.verdict == "stable"
    assert "The groups are stable" in net.summary()


@pytest.mark.parametrize("method", ["partial", "truncated"])
@pytest.mark.parametrize("stocks", [30, 100, 400])
@pytest.mark.parametrize("market", [0, 1], ids=["pure noise", "a market and no sectors"])
def test_groups_in_noise_are_called_noise(method, stocks, market):
    net = cm.network(planted([stocks], market=market, strength=0)[0], method)
    assert net.n_groups > 1
    assert net.stability.is_noise
    assert "no more stable than noise" in net.summary()


def test_a_stock_that_changes_sector_is_unstable():
    x, _ = planted([10] * 8)
    x[500:, [0, 79]] = x[500:, [79, 0]]
    stability = cm.network(x).stability
    assert stability.by_stock[[0, 79]].max() < 0.1 < 0.8 < stability.by_stock[1:79].min()
    assert np.sort(stability.by_group)[2:].tolist() == [1] * 6


def test_a_stock_that_never_moves_in_one_half():
    x, _ = planted([10] * 8)
    x[:500, 3] = 0
    stability = cm.network(x).stability
    assert stability.verdict == "stable"
    assert stability.by_stock[3] == 0


def test_stability_is_unknown_without_two_halves():
    x, _ = planted([10] * 8)
    for net in (cm.network(matrix=np.cov(x.T)), cm.network(x[:16], "truncated")):
        assert net.stability.verdict == "unknown"
        assert not net.stability.is_noise
        assert "unknown" in net.summary()
        assert np.isnan(net.group_table()["stability"]).all()


@pytest.mark.parametrize("backend", ["native", "reference"])
@pytest.mark.parametrize("seed", range(6))
def test_a_close_pair_among_three_stocks_is_a_group(seed, backend):
    x, _ = planted([2, 1], market=0.3, strength=2, seed=seed)
    assert cm.network(x, backend=backend).groups.tolist() == [0, 0, -1]


def test_the_halves_of_lewis_sample_agree_in_part():
    stability = cm.network(panel("lewis_logreturns"), "truncated").stability
    assert (round(stability.overall, 2), stability.noise_level) == (0.58, 0.05)
