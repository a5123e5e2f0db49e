"""From loadings to exposures in the returns' own units, for long and for short histories."""

import numpy as np

from comove._backend import Backend
from comove.risk._structure import Structure
from comove.risk._variance import RULE, starting_averages
from comove.runtime._threads import spans

_CLIP = 5  # standard deviations
_BETA_HALF_LIFE = 400
_LEAST_RESIDUAL_SHARE = 0.05
# A short history's exposures have a Student prior, since a stock belongs to few factors.
_PRIOR_DEGREES, _PRIOR_SCALE, _PRIOR_ROUNDS = 2, 0.15, 5


def estimate_structure(
    series: np.ndarray, deviation: np.ndarray, loadings: np.ndarray, backend: Backend
) -> Structure:
    """The structure of standardised ``series`` (stocks x days), given its sparse ``loadings``.

    The market's exposures are betas that average 1. Every other factor is market-neutral, and is
    scaled and signed so that its leading stocks have an exposure of about 1.
    """
    series = series.astype(np.float32)
    series.clip(-_CLIP, _CLIP, out=series)
    days = series.shape[1]
    market = _market(series, loadings[:, 0])
    column, variance = market[:, None].astype(np.float64), np.empty((days, 1))
    backend.risk.filter_variance(column, starting_averages(column, backend.risk), RULE, variance)
    # Recent days count for more, and a wild day for no more than a calm one.
    weights = 0.5 ** (np.arange(days)[::-1] / _BETA_HALF_LIFE) / (variance + column**2 / 16)[:, 0]
    weighted = (weights * market).astype(np.float32)
    beta = (series @ weighted).astype(np.float64) / float(market @ weighted)
    total = np.vecdot(series, series).astype(np.float64)
    residual = total - 2 * beta * (series @ market) + beta**2 * float(market @ market)
    precisions = days / np.maximum(residual, _LEAST_RESIDUAL_SHARE * total) / deviation**2

    beta *= deviation
    beta /= np.copysign(np.abs(beta).mean(), beta.sum())
    others = loadings[:, 1:] * (deviation * np.sqrt(total / days))[:, None]
    cubes = others * others * others
    others *= np.copysign(np.square(others).sum(axis=0) / np.abs(cubes).sum(axis=0), cubes.sum(0))
    others -= np.outer(beta, (precisions * beta) @ others / (precisions @ beta**2))
    structure = Structure.of(np.column_stack([beta, others]), precisions, np.empty(0))
    factors = (structure.portfolios * (deviation / deviation.max())).astype(np.float32) @ series
    variances = np.vecdot(factors, factors).astype(np.float64) / days * deviation.max() ** 2
    return structure._replace(variances=variances)


def regress_on_factors(returns: np.ndarray, factors: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The exposures of stocks with gaps in their ``returns`` (days x stocks), stocks x factors.

    Sixty days cannot tell forty exposures apart, so each is drawn towards those of the other
    stocks: ``typical`` holds theirs, over their volatilities.
    """
    centre = np.r_[typical[:, 0].mean(), np.zeros(typical.shape[1] - 1)]
    spread = np.square(typical - centre).mean(axis=0) + 1e-4 * np.square(typical).mean(axis=0)
    scale = spread * np.r_[1, np.full(len(spread) - 1, _PRIOR_SCALE)]
    found = []
    for part in spans(returns.shape[1], 64):
        known = ~np.isnan(returns[:, part].T)
        counts, values = known.sum(axis=1, keepdims=True), np.where(known, returns[:, part].T, 0)
        limit = _CLIP * np.sqrt(np.square(values).sum(axis=1, keepdims=True) / counts)
        values = values.clip(-limit, limit)
        deviation = np.sqrt(np.square(values).sum(axis=1, keepdims=True) / counts)
        values = np.where(known, values / deviation - factors @ centre, 0)
        normal = np.stack([factors[days].T @ factors[days] for days in known])
        noise, prior = np.square(values).sum(axis=1, keepdims=True) / counts, spread
        for _ in range(_PRIOR_ROUNDS):
            ridge = np.eye(len(centre)) / np.atleast_2d(prior)[:, None]
            error = np.linalg.inv(normal / noise[:, None] + ridge)
            shift = np.einsum("ijk,ik->ij", error, values @ factors / noise)
            squares = shift**2 + np.einsum("ijj->ij", error)
            prior = (_PRIOR_DEGREES * scale + squares) / (_PRIOR_DEGREES + 1)
        found.append((centre + shift) * deviation)
    return np.concatenate(found)


def _market(series: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """The mean of the series, with any that plainly move against the rest turned round."""
    loadings = loadings * np.copysign(1, loadings.sum())
    signs = np.where(loadings < -np.abs(loadings).mean() / 2, -1, 1)
    return (signs / len(series)).astype(np.float32) @ series
