"""The covariance forecast: the mean of two estimates whose errors differ.

One goes through the factors. The other shrinks the eigenvalues of the stocks' own correlations.
Both start from returns over their forecast volatilities, and end at today's volatilities.
"""

from typing import NamedTuple

import numpy as np

from comove.ica._spectrum import LowRank, shrunk_correlation
from comove.risk._record import Series
from comove.risk._structure import Structure
from comove.risk._variance import forecast, usual
from comove.runtime._products import multiply
from comove.runtime._threads import Team

_CLIP = 6  # sigmas
_RECENT_HALF_LIFE, _RECENT_DAYS = 40, 280
_RECENT_SHARE = 0.15  # of the estimate through the factors, which is the recent days as they were
_BETA_DRIFT = 0.6  # of the residuals' recent beta, which is taken to last
_POOLING = 0.3  # of a residual's volatility against usual, which is taken from the other stocks'
_LEAST_SPECIFIC_SHARE = 1e-4


class Correlations(NamedTuple):
    """What the forecasts of all horizons share.

    ``factors`` and ``residuals`` are the recent days in sigmas, weighted by age, in columns of
    length 1. A stock's gaps shorten its column.
    """

    factors: np.ndarray
    residuals: np.ndarray
    stocks: LowRank


def correlations(
    sigmas: Series, structure: Structure, averages: Series, team: Team
) -> Correlations:
    """From the days in ``sigmas``, with NaN where a stock has no ordinary return."""
    ages = np.arange(min(len(sigmas.factors), _RECENT_DAYS))[::-1, None]
    weights = 0.5 ** (ages / _RECENT_HALF_LIFE / 2)
    factors, residuals = (_unit_columns(part[-len(ages) :], weights) for part in sigmas[:2])

    # A gap is filled with what the factors did. The stock's own part of it goes on the diagonal.
    returns, gaps = sigmas.returns.clip(-_CLIP, _CLIP), np.isnan(sigmas.returns)
    own = gaps.mean(axis=0) * np.minimum(usual(averages.residuals) / usual(averages.returns), 1)
    if len(some := np.flatnonzero(own)):
        scale = np.sqrt(usual(averages.factors) / usual(averages.returns)[some, None])
        expected = sigmas.factors.clip(-_CLIP, _CLIP) @ (structure.exposures[some] * scale).T
        returns[:, some] = np.where(gaps[:, some], expected, returns[:, some])
    shrunk = shrunk_correlation(np.ascontiguousarray(_unit_columns(returns, np.ones(1)).T), team)
    shrunk = shrunk.with_variances(1 - own)
    return Correlations(factors, residuals, shrunk._replace(specific=shrunk.specific + own))


def covariance(
    shared: Correlations, structure: Structure, averages: Series, horizon: int, team: Team
) -> LowRank:
    """The covariance of one row's returns, averaged over the next ``horizon`` rows."""
    exposures, portfolios = structure.exposures, structure.portfolios
    factor_volatility = np.sqrt(forecast(averages.factors, horizon))
    total = forecast(averages.returns, horizon)
    residual = np.maximum(_pooled(averages.residuals, horizon), _LEAST_SPECIFIC_SHARE * total)
    factors, residuals = shared.factors * factor_volatility, shared.residuals * np.sqrt(residual)
    recent = multiply(exposures, factors.T, team) + residuals.T
    drift = _BETA_DRIFT * factors[:, 0] @ residuals / factor_volatility[0] ** 2

    # A factor's portfolio also holds its few stocks' own noise. That part belongs to them.
    leverage = np.minimum(np.einsum("ik,ki->i", exposures, portfolios), 0.95)
    measured = factors.T @ factors
    noise = (portfolios * (residual / (1 - leverage))) @ portfolios.T
    values, vectors = np.linalg.eigh((measured - noise) / np.outer(*[factor_volatility] * 2))
    root = vectors * np.sqrt(values.clip(0)) * factor_volatility[:, None]
    moved = np.vecdot(exposures @ (measured - root @ root.T), exposures)
    common = exposures @ root + np.outer(drift, root[0])
    # What recent gaps keep out of the recent days is put back on the diagonal.
    unseen = residual - np.square(residuals).sum(axis=0)
    specific = (1 - _RECENT_SHARE) * (residual + moved.clip(0)) + _RECENT_SHARE * unseen.clip(0)

    direct = shared.stocks.with_variances(total)
    columns = [
        common * np.sqrt((1 - _RECENT_SHARE) / 2),
        recent * np.sqrt(_RECENT_SHARE / 2),
        (direct.columns + np.outer(drift, portfolios[0] @ direct.columns)) * np.sqrt(1 / 2),
    ]
    return LowRank(np.hstack(columns), (specific + direct.specific) / 2)


def _pooled(averages: np.ndarray, horizon: int) -> np.ndarray:
    """Residual variances, which rise and fall together more than one stock's few days can show."""
    now = forecast(averages, horizon)
    excess = np.log(now / usual(averages))
    return now * np.exp(_POOLING * (np.median(excess) - excess))


def _unit_columns(sigmas: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Clipped and weighted columns of length 1, were each gap an ordinary day."""
    values = sigmas.clip(-_CLIP, _CLIP) * weights
    squares = np.where(np.isnan(values), weights**2, values**2).sum(axis=0)
    return np.nan_to_num(values / np.sqrt(np.maximum(squares, 1e-12)), copy=False)
