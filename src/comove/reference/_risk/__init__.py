"""NumPy twins of the kernels for the risk model."""

import numpy as np

from comove._contracts.risk import VarianceRule
from comove.runtime._threads import Team


def mean_squares(values: np.ndarray, limits: np.ndarray, team: Team | None = None) -> np.ndarray:
    """The mean of ``min(y^2, limit)`` over the days that are not NaN, or 0 if all are."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    return np.nansum(np.minimum(values**2, limits), axis=0) / np.maximum(counts, 1)


def filter_variance(
    values: np.ndarray,
    averages: np.ndarray,
    rule: VarianceRule,
    out: np.ndarray | None = None,
    team: Team | None = None,
) -> np.ndarray:
    """``a <- a + rate (min(y^2, cap v) - a)``, where the forecast v is the weighted mean of a."""
    for day, value in enumerate(values):
        forecast = (rule.weights[:, None] * averages).sum(axis=0)
        if out is not None:
            out[day] = forecast
        square = np.minimum(value**2, rule.caps[:, None] * forecast)
        moved = averages + rule.rates[:, None] * (square - averages)
        averages = np.where(np.isnan(value), averages, moved)
    return averages.copy()
