"""Volatility forecasts: a weighted mean of exponential averages of squares, fast to slow."""

import numpy as np

from comove._contracts.risk import RiskKernels, VarianceRule
from comove.runtime._threads import Team

_HALF_LIVES = np.array([5.0, 20.0, 80.0, 500.0])  # in rows; the slowest is the usual level
_WEIGHTS = np.array([4.0, 2.0, 1.0, 1.0]) / 8
_FADING = 2
# The market's volatility rises more after a fall than after a rise.
_LEVERAGE = 0.8
# An earnings day says little of next week, but such days are part of the long run.
_CAPS = 7 * np.sqrt(_HALF_LIVES)

RULE = VarianceRule(1 - 0.5 ** (1 / _HALF_LIVES), _WEIGHTS, _CAPS)


def starting_averages(
    values: np.ndarray, kernels: RiskKernels, team: Team | None = None
) -> np.ndarray:
    """Every average at the mean of each column's capped squares."""
    level = kernels.mean_squares(values, np.full(values.shape[1], np.inf), team)
    return np.tile(kernels.mean_squares(values, _CAPS[-2] * level, team), (len(_HALF_LIVES), 1))


def filtered(
    values: np.ndarray,
    averages: np.ndarray,
    kernels: RiskKernels,
    out: np.ndarray | None = None,
    team: Team | None = None,
) -> np.ndarray:
    """The averages after ``values``, the market first. ``out`` gets each day's forecasts."""
    after = kernels.filter_variance(values, averages, RULE, out, team)
    market = values[:, :1] * np.sqrt(1 - _LEVERAGE * np.sign(values[:, :1]))
    forecasts = np.empty_like(market)
    after[:, :1] = kernels.filter_variance(market, averages[:, :1], RULE, forecasts)
    if out is not None:
        out[:, :1] = forecasts
    return after


def forecast(averages: np.ndarray, horizon: int = 1) -> np.ndarray:
    """The variance of one row, averaged over the next ``horizon``.

    What each average knows fades twice as fast as it was learned, so the slow ones take over.
    """
    fading = 0.5 ** (_FADING / _HALF_LIVES)
    weights = _WEIGHTS * (1 - fading**horizon) / (1 - fading)
    return weights / weights.sum() @ averages


def usual(averages: np.ndarray) -> np.ndarray:
    """The variance over the long run."""
    return averages[-1]
