"""What a quant could use in place of ``cm.factors``, and the panels that both are given."""

import numpy as np
from scipy.signal import lfilter
from sklearn.covariance import ledoit_wolf
from sklearn.decomposition import FactorAnalysis

from bench.harness import prices

RAGGED = "sp500_ragged_1999_2021"
WINDOW, STEP = 504, 21


def simple_returns(name, first=None, last=None, fill=False):
    """Those of a real panel's complete columns, with no cleaning but to ``fill`` short gaps."""
    panel = prices(name).loc[first:last].dropna(how="all")
    return (panel.ffill(limit=5) if fill else panel).dropna(axis=1).pct_change().iloc[1:]


def forecast_panels():
    """Every second stock of four panels. The first two set the model's constants."""
    return {
        "S&P 500, 2012-19": simple_returns("sp500_wide").iloc[:, ::2],
        "S&P 500, 2001-11": simple_returns(RAGGED, "2001", "2011").iloc[:, ::2],
        "S&P 500, 2017-21": simple_returns(RAGGED, "2017", "2021").iloc[:, ::2],
        "Lewis's stocks": simple_returns("lewis"),
    }


def varimax(x, count):
    """The portfolios of scikit-learn's factor analysis, which is quickest on standardised data."""
    deviation = x.std(axis=0)
    fit = FactorAnalysis(count, rotation="varimax").fit(x / deviation)
    weighted = fit.components_ / fit.noise_variance_
    return np.linalg.solve(np.eye(count) + weighted @ fit.components_.T, weighted) / deviation


def linear_shrinkage(x):
    return ledoit_wolf(x)[0]


def nonlinear_shrinkage(x):
    """Ledoit and Wolf's quadratic-inverse shrinkage, as their paper of 2022 gives it."""
    n, dof = x.shape[1], len(x) - 1
    values, vectors = np.linalg.eigh(np.cov(x.T))
    ratio = n / dof
    inverse, bandwidth = 1 / values[max(n - dof, 0) :], (min(ratio, 1 / ratio) ** 2 / n) ** 0.35
    gaps = inverse - inverse[:, None]
    kernel = inverse / (gaps**2 + (bandwidth * inverse) ** 2)
    stein, conjugate = (kernel * gaps).mean(axis=1), bandwidth * (kernel * inverse).mean(axis=1)
    c = min(ratio, 1)
    shrunk = 1 / (inverse * ((1 - c + c * stein) ** 2 + (c * conjugate) ** 2))
    if n > dof:
        shrunk = np.r_[np.full(n - dof, 1 / ((ratio - 1) * inverse.mean())), shrunk]
    return (vectors * shrunk * values.sum() / shrunk.sum()) @ vectors.T


def dcc(x):
    """Engle, Ledoit and Wolf's DCC-NL at typical parameters, averaged over the next month."""
    x = x - x.mean(axis=0)
    level, ahead = x.var(axis=0), np.arange(STEP)
    garch = lfilter([1], [1, -0.92], 0.03 * level + 0.05 * x**2, axis=0, zi=0.92 * level[None])[0]
    z = x / np.sqrt(np.vstack([level, garch[:-1]]))
    target, weights = _correlation(nonlinear_shrinkage(z)), 0.003 * 0.98 ** np.arange(len(x))[::-1]
    today = _correlation((1 - weights.sum()) * target + (z.T * weights) @ z)
    deviation = np.sqrt(level + np.mean(0.97**ahead) * (garch[-1] - level))
    return (target + np.mean(0.983**ahead) * (today - target)) * np.outer(deviation, deviation)


def _correlation(covariance):
    deviation = np.sqrt(covariance.diagonal())
    return covariance / np.outer(deviation, deviation)
