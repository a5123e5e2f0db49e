"""Factors through time, and signals made neutral with them."""

import numpy as np
import pandas as pd
import pytest

import comove as cm

pytestmark = pytest.mark.filterwarnings("ignore::comove.DataWarning")


@pytest.fixture(scope="module")
def market():
    return cm.simulate_market(60, 700, seed=1)


@pytest.fixture(scope="module")
def history(market):
    return cm.rolling(market.prices, 400, 50, only=["network", "factors"])


def test_factors_keep_their_ids_and_their_stocks(market, history):
    table = history.factors.table("sector " + market.sectors.astype(str))
    lasting = table[table["n_windows"] == len(history.as_of)]
    assert len(lasting) >= 3
    for factor in lasting.index[1:]:
        leaders = [history.factors.at(date).exposures[factor].idxmax() for date in history.as_of]
        assert {f"sector {market.sectors[stock]}" for stock in leaders} == {table["name"][factor]}


@pytest.mark.parametrize("options", [{}, {"frequency": "weekly", "window": 30, "step": 7}])
def test_the_model_of_an_evening_gives_the_next_days_output(dirty, options):
    history = cm.rolling(
        dirty, **{"window": 100, "step": 40, **options}, only="factors", splits="adjust"
    )
    factors = history.factors
    dates = factors.returns.index
    for today, tomorrow in zip(dates[:-1:7], dates[1::7], strict=True):
        model = factors.at(today)
        assert model.as_of == today
        if today not in history.as_of:
            volatility = factors.volatility.loc[today, model.exposures.columns]
            np.testing.assert_allclose(model.table()["volatility"], volatility)
        model = model.update(dirty[today:tomorrow], splits="adjust")
        for ours, theirs in (model.returns, factors.returns), (model.residuals, factors.residuals):
            pd.testing.assert_series_equal(
                ours.iloc[-1].dropna().sort_index(), theirs.loc[tomorrow].dropna().sort_index()
            )


def test_on_an_as_of_date_the_model_is_that_windows_fit(market, history):
    fit = cm.factors(cm.returns(market.prices[50:451]))
    model = history.factors.at(history.as_of[1])
    np.testing.assert_array_equal(model.exposures, fit.exposures)
    np.testing.assert_allclose(model.covariance(), fit.covariance())
    with pytest.raises(KeyError, match="no fit on or before"):
        history.factors.at("2015")


@pytest.mark.slow
@pytest.mark.parametrize("output", ["residuals", "sources", "factors.residuals"])
def test_no_past_signal_earns_anything_on_random_walks(output):
    moves = np.random.default_rng(0).normal(0, 0.01, (2500, 80))
    history = cm.rolling(moves, 100, 20, given="simple", kind="simple", only=["pca", "factors"])
    series = history.factors.residuals if "." in output else getattr(history, output)
    prices = pd.DataFrame(moves).cumsum()
    signals = [series.rolling(days, min_periods=1).sum() for days in (1, 20, 100)]
    if output != "sources":
        signals.append(prices.diff(100).reindex(series.index))
    for signal in signals:
        earned = (signal.shift() * series).sum(axis=1)
        assert abs(earned.mean() / earned.std()) * len(earned) ** 0.5 < 3


def test_a_neutral_signal_has_no_exposure_that_was_known(market, history):
    signal = market.prices.pct_change(20).iloc[:, ::-1].assign(OTHER=1.0)
    signal.iloc[500:600, 3] = np.nan
    by_factors, by_groups = history.neutralize(signal), history.neutralize(signal, by="groups")
    for neutral in by_factors, by_groups:
        assert neutral[:400].isna().all(axis=None)
        assert neutral[400:].isna().sum().sum() == 300 + 100
    for row in 400, 449, 450, 555:
        date = signal.index[row]
        exposures, groups = history.factors.at(date).exposures, history.groups[:date].iloc[-1]
        np.testing.assert_allclose(
            by_factors.loc[date, exposures.index].fillna(0) @ exposures, 0, atol=1e-12
        )
        expected = signal.loc[date] - signal.loc[date].groupby(groups).transform("mean")
        np.testing.assert_allclose(by_groups.loc[date], expected, atol=1e-12)


def test_neutralizing_does_not_look_ahead(market, history):
    signal = market.prices.pct_change(20)
    earlier = cm.rolling(market.prices[:520], 400, 50, only="factors")
    pd.testing.assert_frame_equal(
        earlier.neutralize(signal[:520]), history.neutralize(signal)[:520]
    )
    with pytest.raises(ValueError, match="gives no groups"):
        earlier.neutralize(signal, by="groups")
    with pytest.raises(ValueError, match="Did you mean 'SIM000'"):
        earlier.neutralize(signal.rename(columns=str.lower))


def test_a_history_is_frozen(history):
    for ask in lambda: history.groups, lambda: history.windows, lambda: history.factors.residuals:
        before, table = ask().copy(), ask()
        table.iloc[:, 1] = 7
        pd.testing.assert_frame_equal(ask(), before)
