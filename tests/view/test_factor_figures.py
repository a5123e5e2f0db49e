import numpy as np
import pandas as pd
import pytest

import comove as cm
from comove.view._time import Calendar

STOCK = "SIM005"
MONTH = slice("2016-01-26", None)  # The market's last day is 2016-02-25.


def bars(figure):
    return pd.Series(figure.data[0].x, figure.data[-1].text)


def test_drivers_are_shares_of_the_months_squared_returns(market, model):
    shares, _, returns, _, names = cm.view.drivers(model, labels=market.labels).data
    x, f = market.prices.pct_change()[MONTH], model.returns[MONTH]
    # The weight is each stock's usual variance, which its sample variance is close to.
    scaled = x / market.prices.pct_change().var()
    expected = ((scaled @ model.exposures) * f).sum() / (scaled * x).sum().sum()
    ids = model.table(market.labels).reset_index().set_index("name")["factor"]
    ids = ids[[name.replace("&amp;", "&") for name in names.text]]
    np.testing.assert_allclose(shares.x, expected[ids], rtol=0.15)
    np.testing.assert_allclose(returns.x, (1 + f[ids]).prod() - 1)
    assert list(shares.x) == sorted(shares.x, reverse=True)


def test_a_factors_volatility_is_what_the_model_forecast_the_day_before(market):
    before = cm.factors(cm.returns(market.prices[:-1]))
    model = before.update(market.prices[-1:])
    for factor in "market", "f2":
        growth, risk = cm.view.factor(model, factor).data
        np.testing.assert_allclose(growth.y, (1 + model.returns[factor]).cumprod() - 1)
        assert risk.y[-1] == pytest.approx(before.table()["volatility"][factor] * 261**0.5)
    with pytest.raises(KeyError, match="market, f1"):
        cm.view.factor(model, "Banks")


@pytest.mark.parametrize("count", [2, 3, 10])
def test_a_books_bars_add_up_however_few(model, book, count):
    risk = model.risk(book)
    by_factor = bars(cm.view.book_risk(risk, count=count))
    by_stock = bars(cm.view.book_risk(risk, "stock", count))
    earned = bars(cm.view.book_return(model, book, count=count))
    assert max(map(len, [by_factor, by_stock, earned])) <= count
    assert [by_factor.sum(), by_stock.sum()] == pytest.approx([1, 1])
    assert by_factor["Stock-specific"] == pytest.approx(
        risk.by_factor["specific"] / risk.volatility
    )
    assert earned.sum() == pytest.approx(model.attribute(book, MONTH.start).sum())


def test_a_short_is_called_short_and_money_is_money(model, book):
    risk = model.risk(book)
    share = bars(cm.view.book_risk(risk, "stock"))["Short SIM020"]
    assert share == pytest.approx(risk.by_stock["SIM020"] / risk.volatility)
    assert "Short the market" in bars(cm.view.book_risk(model.risk({"SIM001": -1})))
    money = cm.view.book_return(model, {"SIM001": 1e9}, "2015-03", "2015-03")
    total = model.attribute({"SIM001": 1e3}, "2015-03", "2015-03").sum()
    assert money.layout.title.subtitle.text == f"{total:+.1f}m in all, 2015-03-02 to 2015-03-31"


def test_a_stocks_three_parts_add_up_to_buying_and_keeping_it(market, model):
    *parts, total = cm.view.return_split(model, STOCK, "2015-06", "2015-09").data
    prices = market.prices[STOCK]["2015-05-29":"2015-09"]
    np.testing.assert_allclose(total.y, prices[1:] / prices.iloc[0] - 1, atol=1e-12)
    np.testing.assert_allclose(sum(part.y for part in parts), total.y, atol=1e-12)
    first = prices.index[1]
    market_part = model.exposures["market"][STOCK] * model.returns["market"][first]
    assert [parts[0].y[0], parts[2].y[0]] == pytest.approx(
        [market_part, model.residuals[STOCK][first]]
    )


def test_a_stock_earns_nothing_before_it_lists(market):
    prices = market.prices
    prices.iloc[:150, 5] = np.nan
    with pytest.warns(cm.DataWarning):
        model = cm.factors(cm.returns(prices))
    *parts, total = cm.view.return_split(model, STOCK, "2015-01").data
    assert not np.any([part.y[:150] for part in parts])
    assert total.y[-1] == pytest.approx(prices[STOCK].iloc[-1] / prices[STOCK].iloc[150] - 1)


def test_exposures_begin_with_the_market_and_the_stocks_own_sector(market, model):
    shown = bars(cm.view.exposures(model, STOCK, 2, labels=market.labels))
    table = model.table(market.labels)
    assert shown.index.tolist() == ["Market", "Airlines"]
    assert shown.tolist() == model.exposures.loc[STOCK][table["name"].isin(shown.index)].tolist()


def test_a_model_of_an_array_is_drawn_by_position(market):
    model = cm.factors(market.prices.pct_change().to_numpy()[1:])
    assert "the last 21 rows" in cm.view.drivers(model).layout.title.text
    assert cm.view.factor(model, "f1").data[1].name == "Volatility, a row"
    assert cm.view.return_split(model, 5).data[0].x[0] == 299 - 252
    assert cm.view.exposures(model, 5).data[0].x[0] == model.exposures[5, 0]
    assert bars(cm.view.book_risk(model.risk({5: 1}), "stock")).to_dict() == pytest.approx({"5": 1})
    assert bars(cm.view.book_return(model, {5: 1})).sum() == pytest.approx(
        model.attribute({5: 1}, 299 - 21).sum()
    )


SESSION = pd.timedelta_range("9:31:00", periods=390, freq="min")


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (pd.bdate_range("2020", "2022-06-30"), ("day", 261, 22, "the last month")),
        (pd.date_range("2020", "2022-06-30", tz="Asia/Tokyo"), ("day", 365, 30, "the last month")),
        (pd.date_range("2020", periods=100, freq="W-FRI"), ("week", 52, 5, "the last month")),
        (pd.period_range("2020", periods=60, freq="M"), ("month", 12, 4, "the last 4 months")),
        (pd.bdate_range("2020-01-06", periods=12), ("day", 252, 12, "the last 12 days")),
        (pd.Timestamp("2024-01-02") + SESSION, ("bar", 252 * 390, 390, "the last 390 bars")),
        (pd.RangeIndex(100), ("row", None, 21, "the last 21 rows")),
    ],
)
def test_a_year_and_a_month_are_those_of_the_dates(dates, expected):
    row, per_year, month, _ = Calendar.of(dates)
    assert (row, per_year, len(dates[month.rows]), month.name) == expected
