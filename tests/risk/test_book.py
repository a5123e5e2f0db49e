"""A book's risk, its hedges, and its return by factor."""

import datetime
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest

import comove as cm

BOOK = {"SIM001": 0.4, "SIM002": 0.3, "SIM015": 0.5, "SIM033": -0.6, "SIM058": 0.2}


def volatility(model, weights):
    weights = pd.Series(weights)
    return (weights @ model.covariance(1).loc[weights.index, weights.index] @ weights) ** 0.5


def test_the_parts_add_up_to_the_covariances_volatility(model):
    risk = model.risk(BOOK)
    assert risk.volatility == pytest.approx(volatility(model, BOOK), rel=1e-12)
    assert risk.by_factor.sum() == pytest.approx(risk.volatility)
    assert risk.by_stock.sum() == pytest.approx(risk.volatility)
    assert list(risk.by_stock.index) == list(BOOK)
    nudged = volatility(model, BOOK | {"SIM015": 0.5 * 1.0001})
    assert risk.by_stock["SIM015"] == pytest.approx(1e4 * (nudged - risk.volatility), rel=1e-3)


def test_a_factors_portfolio_has_that_risk_alone(model):
    risk = model.risk(model.portfolios.loc["f2"])
    assert risk.by_factor["f2"] == pytest.approx(risk.volatility)
    assert repr(risk).startswith(f"Largest bets, as shares of the risk: {model.table().name['f2']}")


@pytest.mark.parametrize(
    "form",
    [
        lambda book: pd.Series(book)[::-1],
        lambda book: pd.Series(book, dtype="Float64").to_frame(),
        lambda book: pl.DataFrame({"ticker": list(book), "weight": list(book.values())}),
        lambda book: pl.DataFrame(book),
    ],
)
def test_weights_in_any_form(model, form):
    assert model.risk(form(BOOK)).volatility == model.risk(BOOK).volatility


def test_money_gives_money(model):
    shares, money = model.risk(BOOK), model.risk(1e6 * pd.Series(BOOK))
    assert money.value_at_risk() == pytest.approx(1e6 * shares.value_at_risk())
    np.testing.assert_allclose(money.hedge()["trade"], 1e6 * shares.hedge()["trade"])
    assert "gross 2,000,000" in repr(money)


def test_bad_books(model):
    with pytest.raises(KeyError, match=r"'sim001' is not among.*Did you mean 'SIM001'"):
        model.risk({"sim001": 1})
    for weight in np.nan, pd.NA, "1":
        with pytest.raises(ValueError, match="SIM001"):
            model.risk({"SIM001": weight})
    with pytest.raises(ValueError, match=r"at most 0\.9985"):
        model.risk(BOOK).value_at_risk(0.9999)
    empty = model.risk({})
    assert (empty.volatility, empty.value_at_risk(), len(empty.hedge())) == (0, 0, 0)


def test_value_at_risk_is_exceeded_as_often_as_it_says():
    x = cm.simulate_market(40, 6000, n_shocks=0).prices.pct_change().to_numpy()[1:]
    books, beyond = np.random.default_rng(0).normal(0.3, 1, (5, 40)), []
    for day in range(1000, 5990, 25):
        model = cm.factors(x[day - 1000 : day])
        limits = [model.risk(book).value_at_risk(0.95) for book in books]
        beyond.append(-x[day : day + 10] @ books.T > limits)
    assert np.mean(beyond) == pytest.approx(0.05, abs=0.012)


def test_the_worst_day_is_the_planted_crash(returns):
    returns.iloc[300] -= 0.2
    risk = cm.factors(returns).risk(dict.fromkeys(returns, 1 / 60))
    worst = risk.worst_days(3)
    assert (worst["date"][0], worst["driver"][0]) == (returns.index[300], "market")
    assert worst["loss_then"][0] == pytest.approx(-returns.iloc[300].mean())
    assert worst["loss"].is_monotonic_decreasing
    assert risk.value_at_risk() < risk.expected_shortfall() < worst["loss"][0]


def test_a_hedge_is_the_best_of_its_candidates(model):
    candidates = [f"SIM{number:03}" for number in range(3, 60, 5)]
    trades = model.risk(BOOK).hedge(3, candidates).set_index("ticker")
    hedged = pd.Series(BOOK).add(trades["trade"], fill_value=0)
    assert trades["volatility"].iloc[-1] == pytest.approx(volatility(model, hedged))
    assert trades["volatility"].is_monotonic_decreasing
    covariance = model.covariance(1)
    pull = covariance[list(BOOK)] @ pd.Series(BOOK)

    def removed(three):
        return pull[three] @ np.linalg.solve(covariance.loc[three, three], pull[three])

    assert set(trades.index) == set(max(map(list, combinations(candidates, 3)), key=removed))


def test_a_hedge_stops_when_nothing_is_left_and_trades_no_delisted_stock(model, prices):
    assert model.risk({"SIM001": 2}).hedge(3)["trade"].tolist() == pytest.approx([-2])
    later = model.update(prices[700:].drop(columns="SIM001"))
    assert "SIM001" not in set(later.risk({"SIM001": 2}).hedge(3)["ticker"])


def test_attribution_adds_up_over_any_days(model, prices, returns):
    prices.iloc[720:723, 1] = np.nan
    model, book = model.update(prices[700:]), pd.Series(BOOK)
    start, end = datetime.date(2017, 8, 1), "2017-12"
    parts = model.attribute(BOOK, start, end)
    earned = prices.ffill().pct_change().loc[str(start) : end, book.index] @ book
    assert parts.sum() == pytest.approx(earned.sum())
    assert list(parts.index) == [*model.exposures, "specific"]
    early = model.attribute(BOOK, end="2015")
    expected = book @ model.exposures.loc[book.index] * model.returns[:"2015"].sum()
    np.testing.assert_allclose(early[:-1], expected)
    with pytest.raises(ValueError, match="no row lies within"):
        model.attribute(BOOK, "2030")
