"""Covariance forecasts, walking forward: minimum-variance volatility and log-likelihood."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from threadpoolctl import threadpool_limits

import comove as cm
from bench import risk_peers as peers
from bench.harness import table
from bench.risk_peers import RAGGED, STEP, WINDOW, forecast_panels, simple_returns

ESTIMATORS = {
    "Ledoit-Wolf": peers.linear_shrinkage,
    "Nonlinear shrinkage": peers.nonlinear_shrinkage,
    "DCC": peers.dcc,
    "comove": lambda x: cm.factors(x).covariance(),
}


def run():
    with threadpool_limits(1):
        compare("Four panels", forecast_panels())
        compare("Fresh selections", dict(fresh_selections()))
        columns = ["Stocks", "Sample", "`cm.factors`", "`cm.jade`", "`cm.jade`, 5 kept"]
        table("Against the sample covariance, S&P 500 of 2015-21", columns, by_size())


def fresh_selections():
    rng = np.random.default_rng(2027)
    for name, frame, sizes in [
        ("Tokyo", simple_returns("tokyo_wide_1986_1989", fill=True), (60, 300)),
        ("Large US stocks", simple_returns("us_large_2013_2017"), (60, 200, 600)),
        ("S&P 500, 2015-21", simple_returns(RAGGED, "2015", "2021"), (20, 60)),
        ("Dow, 1986-89", simple_returns("dow_1986_1989"), (26,)),
    ]:
        for size in sizes:
            yield f"{name} ({size})", frame.iloc[:, rng.choice(frame.shape[1], size, replace=False)]


def compare(title, panels):
    scores = np.array(
        [[walk(x.to_numpy(), fit) for fit in ESTIMATORS.values()] for x in panels.values()]
    )
    rows = [
        [name, x.shape[1], *(f"{vol:.2f} ({fit:.3f})" for vol, fit, _ in row), f"{row[-1, 2]:.1f}x"]
        for (name, x), row in zip(panels.items(), scores, strict=True)
    ]
    ratios = np.exp(np.log(scores[:, -1:, 0] / scores[:, :, 0]).mean(axis=0))
    means = (
        f"{a:.3f} ({b:.3f})" for a, b in zip(ratios, scores[:, :, 1].mean(axis=0), strict=True)
    )
    rows.append(["comove over each (mean log-likelihood)", "", *means, ""])
    table(title, ["Panel", "Stocks", *ESTIMATORS, "Realised over comove's forecast"], rows)


def by_size():
    x, rng = simple_returns(RAGGED, "2015", "2021").to_numpy(), np.random.default_rng(1)
    fits = [
        lambda x: np.cov(x.T),
        ESTIMATORS["comove"],
        lambda x: cm.pca(x).covariance(),  # It equals JADE's.
        lambda x: cm.pca(x).covariance(5),
    ]
    for size in 20, 40, 55, 64, 100, 250, x.shape[1]:
        draws = [x[:, rng.choice(x.shape[1], size, replace=False)] for _ in range(-(-300 // size))]
        volatilities = [[walk(chosen, fit)[0] for fit in fits] for chosen in draws]
        yield size, *(f"{value:.2f}" for value in np.mean(volatilities, axis=0))


def walk(x, covariance):
    """The minimum-variance book's volatility in percent a year, the log-likelihood a stock a day,
    and that volatility over its forecast."""
    returns, likelihoods, forecasts = [], [], []
    for day in range(WINDOW, len(x) - STEP + 1, STEP):
        root, later = np.linalg.cholesky(covariance(x[day - WINDOW : day])), x[day : day + STEP]
        weights = cho_solve((root, True), np.ones(len(root)))
        returns.append(later @ weights / weights.sum())
        forecasts.append(1 / weights.sum())
        white = solve_triangular(root, later.T, lower=True)
        likelihoods.append(-np.mean(white**2) / 2 - np.log(root.diagonal()).mean())
    realised = np.std(returns)
    return 100 * 252**0.5 * realised, np.mean(likelihoods), realised / np.mean(forecasts) ** 0.5
