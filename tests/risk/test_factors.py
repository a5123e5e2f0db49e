"""The fit: what it finds, whom it takes, and what it refuses."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from real_data import panel, shared
from scipy.optimize import linear_sum_assignment

import comove as cm


def test_factors_and_residuals_are_returns_of_portfolios(returns):
    model = cm.factors(returns)
    assert model.exposures.columns[0] == "market"
    np.testing.assert_allclose(model.portfolios @ model.exposures, np.eye(6), atol=1e-12)
    pd.testing.assert_frame_equal(model.returns, returns @ model.portfolios.T)
    pd.testing.assert_frame_equal(model.residuals, returns - model.returns @ model.exposures.T)
    assert model.returns["market"].corr(returns.mean(axis=1)) > 0.98
    assert model.exposures["market"].mean() == pytest.approx(1)


@pytest.mark.parametrize(("stocks", "days", "sectors"), [(100, 1250, 8), (400, 250, 16)])
def test_planted_sectors_are_found_and_named(stocks, days, sectors):
    market = cm.simulate_market(stocks, days, n_sectors=sectors)
    model = cm.factors(cm.returns(market.prices))
    # The market and all the sectors but one span the last.
    assert model.n_factors in (sectors, sectors + 1)
    table = model.table("sector " + market.sectors.astype(str)).iloc[1:]
    assert table["name"].is_unique
    assert table["name"].str.fullmatch(r"sector \d+").all()
    assert table["reliable"].mean() > 0.8
    assert model.table()["name"].iloc[1] == ", ".join(table["stocks"].iloc[0][:3])


def test_the_narrower_label_names_a_factor_and_names_replace_tickers(market, model):
    tickers = market.prices.columns
    labels = pd.DataFrame({"name": "Firm " + tickers, "country": "Utopia"}, tickers)
    assert model.table(labels[["name"]])["name"].iloc[1].startswith("Firm SIM")
    labels["industry"] = "trade " + market.sectors.astype(str)
    assert model.table(labels)["name"].iloc[1].startswith("trade ")
    with pytest.raises(ValueError, match="none of the stocks"):
        model.table({"NOPE": "Banks"})


@pytest.mark.parametrize("n_factors", ["auto", 4])
@pytest.mark.parametrize("shape", [(500, 5), (300, 20), (750, 100), (250, 400)])
def test_nothing_in_noise_is_reliable(shape, n_factors):
    for seed in range(3):
        noise = 0.01 * np.random.default_rng(seed).standard_t(4, shape)
        assert not cm.factors(noise, n_factors).table()["reliable"].any()


@pytest.mark.parametrize("shape", [(2, 12), (5, 30), (5, 500), (30, 30), (31, 30), (300, 40)])
def test_small_and_wide_panels(shape):
    x = cm.simulate_market(shape[0], shape[1] + 1).prices.pct_change().to_numpy()[1:]
    model = cm.factors(x)
    assert np.linalg.eigvalsh(model.covariance()).min() > 0
    assert len(model.table()) == model.n_factors
    assert "Volatility" in repr(model.risk(np.ones(shape[0])))


@pytest.mark.parametrize("count", [1, 2, 15, 59])
def test_a_count_is_honoured(returns, count):
    model = cm.factors(returns, count)
    assert model.exposures.shape == (60, count)
    assert np.linalg.eigvalsh(model.covariance(1)).min() > 0


@pytest.mark.filterwarnings("ignore::comove.DataWarning")
def test_any_order_and_any_workers_give_the_same_bits():
    x = cm.simulate_market(400, 600).prices.pct_change().iloc[1:]
    x.iloc[:300, ::9], x.iloc[400, 5::7] = np.nan, np.nan
    one, two = cm.factors(x, workers=1), cm.factors(x.sample(frac=1, axis=1), workers=3)
    for ask in (lambda m: m.exposures, lambda m: m.covariance()[x.columns]):
        pd.testing.assert_frame_equal(ask(one), ask(two).loc[x.columns], check_exact=True)
    pd.testing.assert_frame_equal(one.table(), two.table(), check_exact=True)


def test_the_reference_back_end_agrees(returns):
    ours, theirs = cm.factors(returns), cm.factors(returns, backend="reference")
    np.testing.assert_allclose(ours.exposures, theirs.exposures, atol=1e-3)
    np.testing.assert_allclose(ours.covariance(), theirs.covariance(), rtol=1e-3)


@pytest.mark.parametrize("kind", ["log", "diff"])
def test_any_kind_of_returns_gives_the_model_of_simple_ones(prices, returns, kind):
    model = cm.factors(cm.returns(prices, kind))
    np.testing.assert_allclose(model.returns, cm.factors(returns).returns, atol=1e-8)


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_units_do_not_matter(returns, scale):
    np.testing.assert_allclose(
        cm.factors(returns * scale).covariance() / scale**2, cm.factors(returns).covariance(), 1e-3
    )


def test_late_listings_get_exposures_and_the_rest_are_named(prices, returns):
    whole = cm.factors(returns)
    prices.iloc[:-61, 0], prices.iloc[:-60, 1], prices.iloc[:-200, 2] = np.nan, np.nan, np.nan
    prices.iloc[500:, 3] = np.nan
    with pytest.warns(cm.DataWarning) as caught:
        model = cm.factors(cm.returns(prices))
    assert "SIM001" in str(caught[-1].message)
    assert model.left_out == {"SIM001": "it has 59 returns, and needs 60"}
    short = ["SIM000", "SIM002", "SIM003"]
    assert (model.portfolios[short] == 0).all(axis=None)
    assert model.residuals["SIM000"].count() == 60
    ours, theirs = model.covariance(), whole.covariance()
    assert np.linalg.eigvalsh(ours).min() > 0
    for stock in short:
        assert ours.loc[stock, stock] == pytest.approx(theirs.loc[stock, stock], rel=0.6)
        assert ours.loc[stock, "SIM005"] > 1.2 * ours.loc[stock, "SIM055"]
    with pytest.raises(KeyError, match=r"SIM001.*59 returns"):
        model.risk({"SIM001": 1})


def test_a_universe_that_mostly_listed_late(returns):
    returns.iloc[:600, 6:] = np.nan
    assert cm.factors(returns).n_factors >= 5


def test_a_long_history_follows_its_recent_years():
    old, new = (cm.simulate_market(80, 3001, seed) for seed in (0, 1))
    shuffled = old.prices.pct_change().to_numpy()[1:, np.random.default_rng(0).permutation(80)]
    x = np.vstack([shuffled, new.prices.pct_change().to_numpy()[-1300:]])
    model = cm.factors(x)
    assert len(model.returns) == len(x)
    for leaders in model.table()["stocks"][1:]:
        assert new.sectors.iloc[list(leaders)].nunique() == 1


def test_repeated_stocks_an_index_and_an_inverse_fund(returns):
    x = returns.assign(TWIN=returns["SIM000"], INDEX=returns.mean(axis=1))
    x["SHORT"] = -x["INDEX"]
    model = cm.factors(x)
    assert np.linalg.eigvalsh(model.covariance()).min() > 0
    assert model.exposures.loc["SHORT", "market"] == pytest.approx(-1, abs=0.1)
    assert model.risk({"SIM000": 1, "TWIN": -1}).volatility < 0.6 * returns["SIM000"].std()


def test_weekly_rows(prices):
    model = cm.factors(cm.returns(prices, frequency="weekly"))
    assert model.n_factors >= 5
    ratio = np.diag(model.covariance(52)) / np.diag(cm.factors(cm.returns(prices)).covariance(260))
    assert 3.5 < np.median(ratio) < 7


def test_the_forecast_follows_volatility_and_reverts(returns):
    calm = cm.factors(returns).covariance(1).to_numpy().mean()
    returns.iloc[-15:] *= 3
    model = cm.factors(returns)
    day, month, year = (model.covariance(h).to_numpy().mean() for h in (1, 21, 252))
    assert day > month > year > calm
    assert day > 3 * calm


def test_no_cliff_where_stocks_equal_days():
    x = cm.simulate_market(120, 900).prices.pct_change().to_numpy()[1:]

    def realised(days):
        weights = np.linalg.solve(cm.factors(x[200 - days : 200]).covariance(), np.ones(120))
        return (x[200:] @ weights / weights.sum()).std()

    found = [realised(days) for days in (100, 118, 119, 120, 121, 122, 140)]
    assert max(found[1:]) < found[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: (1 + x).cumprod(), "look like prices"),
        (lambda x: x.cov(), "symmetric matrix"),
        (lambda x: x[::-1], "oldest to newest"),
        (lambda x: x[:9], "10 days or more"),
        (lambda x: x.iloc[:, :1], "2 stocks or more"),
        (lambda x: x.assign(SIM004=np.inf), "'SIM004' holds infinity"),
        (lambda x: x.assign(SIM004=0.0).to_numpy(), "column 4 .* constant"),
    ],
)
def test_bad_input(returns, spoil, message):
    with pytest.raises(ValueError, match=message):
        cm.factors(spoil(returns))


def test_a_model_is_frozen_and_pickles(model):
    before = model.exposures, model.returns, model.table()
    for table in model.exposures, model.returns, model.residuals, model.table():
        table.iloc[0, 2:4] = 0
    for each in model, pickle.loads(pickle.dumps(model)):
        for old, new in zip(before, (each.exposures, each.returns, each.table()), strict=True):
            pd.testing.assert_frame_equal(old, new)


def test_an_array_needs_no_pandas():
    code = (
        "import sys, numpy, comove; x = numpy.random.default_rng(0).normal(size=(200, 9));"
        "m = comove.factors(x); m.table(); m.covariance(); print(m, 'pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[-1] == "False"


def test_real_factors_come_back_in_other_years_and_have_their_names():
    x = panel("sp500_wide").pct_change().iloc[1:]
    market, series = x.mean(axis=1), []
    for half in x[:1005], x[1005:]:
        factors = x @ cm.factors(half).portfolios[1:].T
        series.append(factors - np.outer(market, factors.apply(market.cov) / market.var()))
    count = series[0].shape[1]
    agreement = np.abs(np.corrcoef(*series, rowvar=False)[:count, count:])
    assert (agreement[linear_sum_assignment(agreement, maximize=True)] > 0.7).sum() >= 22
    sectors = pd.read_csv(shared("data", "sp500_wide.sectors.csv"), index_col=0)
    table = cm.factors(x).table(sectors)
    assert {"Airlines", "Railroads", "Homebuilding"} <= set(table["name"][table["reliable"]])
