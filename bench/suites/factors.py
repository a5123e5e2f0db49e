"""How many factors come back in years that the fit never saw."""

import numpy as np
from scipy.optimize import linear_sum_assignment

import comove as cm
from bench.harness import table
from bench.risk_peers import RAGGED, simple_returns, varimax


def run():
    columns = [
        "Panel",
        "Stocks x days",
        "Factors",
        "comove",
        "Varimax",
        "PCA",
        "`cm.jade`",
        "Shuffled",
    ]
    table("Factors that last", columns, (row(*panel) for panel in panels()))


def panels():
    yield "S&P 500, 2012-19 (tuning)", simple_returns("sp500_wide")
    yield "S&P 500, 2003-10 (tuning)", simple_returns(RAGGED, "2003", "2010")
    yield "S&P 500, 2018-21", simple_returns(RAGGED, "2018", "2021")
    yield "Lewis's stocks", simple_returns("lewis")
    yield "Tokyo, 1986-89", simple_returns("tokyo_wide_1986_1989")
    yield "Tokyo, with short gaps filled", simple_returns("tokyo_wide_1986_1989", fill=True)
    yield "Large US stocks, 2013-17", simple_returns("us_large_2013_2017")
    yield "S&P 500, 1999-2002", simple_returns(RAGGED, "1999", "2002")
    yield "A fifth of the large US stocks", simple_returns("us_large_2013_2017").iloc[:, 3::5]


def row(name, frame):
    x = frame.to_numpy()
    count = min(cm.factors(half).n_factors for half in np.array_split(x, 2))
    shuffled = np.random.default_rng(0).permuted(x, axis=0)
    return [
        name,
        f"{x.shape[1]:,} x {len(x):,}",
        count - 1,
        lasting(x, lambda half: cm.factors(half).portfolios[1:]),
        lasting(x, lambda half: varimax(half, count)),
        lasting(x, lambda half: cm.pca(half, count).unmixing[1:]),
        lasting(x, lambda half: cm.jade(half).unmixing),
        lasting(shuffled, lambda half: cm.factors(half, count).portfolios[1:]),
    ]


def lasting(x, portfolios):
    """Pairs of the two halves' portfolios that correlate above 0.7, with the market taken out."""
    market, series = np.column_stack([np.ones(len(x)), x.mean(axis=1)]), []
    for half in np.array_split(x, 2):
        returns = x @ portfolios(half).T
        returns -= market @ np.linalg.lstsq(market, returns)[0]
        series.append(returns / np.linalg.norm(returns, axis=0))
    agreement = np.abs(series[0].T @ series[1])
    return np.count_nonzero(agreement[linear_sum_assignment(agreement, maximize=True)] > 0.7)
