"""The time and memory of fitting, updating and asking the factor model."""

from functools import partial
from itertools import count

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import duration, peak_megabytes, peer_seconds, seconds, table
from bench.risk_peers import simple_returns, varimax
from comove.sklearn import Factors


def run():
    columns = ["Returns", "Factors", "FactorAnalysis with varimax", "comove", "Ratio"]
    table("The fit", columns, fits())
    columns = ["Stocks", "Fit", "A row", "A row after a year", "After ten years", "Share of a fit"]
    table("One more day", columns, updates())
    shapes = [(5, 250), (70, 900), (700, 900), (70, 9000), (5000, 250), (10, 1_000_000)]
    timings = [dict(interfaces(*shape)) for shape in shapes]
    rows = ([name, *(duration(each[name]) for each in timings)] for name in timings[0])
    table("Each interface", ["Call", *(f"{n:,} x {days:,}" for n, days in shapes)], rows)
    code = (
        "import comove; from bench.ica_peers import market; x = market(10_000, 1250);"
        "comove.factors(x).risk({0: 1.0}).value_at_risk()"
    )
    print(
        f"\n10,000 x 1,250, fitted and asked a book's risk, peaks at {peak_megabytes(code):.0f} MB."
    )


def fits():
    large = simple_returns("us_large_2013_2017", fill=True).to_numpy()
    for name, x in [
        ("S&P 500, 457 x 756", simple_returns("sp500_wide").to_numpy()[-756:]),
        ("Large US stocks, 500 x 756", large[:756, ::3][:, :500]),
        (f"Large US stocks, {large.shape[1]:,} x 756", large[-756:]),
        ("Simulated, 500 x 756", simulated(500, 756).pct_change().to_numpy()[1:]),
        ("Simulated, 2,000 x 756", simulated(2000, 756).pct_change().to_numpy()[1:]),
    ]:
        x, factors = np.ascontiguousarray(x), cm.factors(x).n_factors
        theirs, ours = peer_seconds(partial(varimax, x, factors)), seconds(partial(cm.factors, x))
        yield name, factors, duration(theirs), duration(ours), f"{theirs / ours:.1f}x"


def simulated(stocks, days):
    return cm.simulate_market(stocks, days + 1).prices


def updates():
    for stocks in 100, 500, 2000:
        prices = simulated(stocks, 756 + 2521)
        returns = cm.returns(prices[:757])
        model, times = cm.factors(returns), [seconds(partial(cm.factors, returns))]
        for day in range(757, len(prices)):
            row = prices[day : day + 1]
            if day - 757 in (0, 252, 2520):
                times.append(seconds(partial(model.update, row), 0.1))
            model = model.update(row)
        yield f"{stocks:,}", *map(duration, times), f"{max(times[1:]) / times[0]:.1%}"


def interfaces(stocks, days):
    x = cm.simulate_market(stocks, days + 1).prices.pct_change().to_numpy()[1:] if days < 1e5 else 0
    x = x if days < 1e5 else 1e-3 * np.random.default_rng(0).standard_t(5, (days, stocks))
    frame = pd.DataFrame(
        x, pd.date_range("2000", periods=days, freq="min"), map(str, range(stocks))
    )
    ragged, book = frame.copy(), frame.iloc[0].abs()
    for column, late in zip(range(0, stocks, 5), count(days // 4), strict=False):
        ragged.iloc[: min(late, days - 70), column] = np.nan
    yield "factors, array", seconds(partial(cm.factors, x))
    yield "factors, DataFrame", seconds(partial(cm.factors, frame))
    yield "factors, a fifth listed late", seconds(partial(cm.factors, ragged))
    yield "factors, estimator", seconds(partial(Factors().fit, frame))
    for name, ask in [
        ("and table", lambda model: model.table()),
        ("and covariance", lambda model: model.covariance()),
        ("and alerts", lambda model: model.alerts),
        ("and a book's summary", lambda model: repr(model.risk(book))),
    ]:
        yield f"factors {name}", seconds(lambda ask=ask: ask(cm.factors(frame)))
    model = cm.factors(frame)
    yield "another book's summary", seconds(lambda: repr(model.risk(book)))
    yield "hedge", seconds(model.risk(book).hedge)
    yield "attribute", seconds(partial(model.attribute, book))
