"""Standardising a panel's columns."""

import numpy as np

from comove._contracts.panel import Standardized


def standardize(x: np.ndarray, *, workers: int | None = None) -> Standardized:
    """Centre and scale each column of a float64 days x stocks array, and sort the columns.

    They are sorted by a weighted sum of their standardised values, so that whatever follows
    sees the same numbers in the same places however the caller arranged or scaled them.
    """
    series = np.array(x.T, order="C")
    with np.errstate(all="ignore"):
        finite = np.isfinite(series).all(axis=1)
        low = np.where(finite, series.min(axis=1), np.nan)
        high = np.where(finite, series.max(axis=1), np.nan)
        unit = np.maximum(high, -low)
        series /= unit[:, None]
        mean, deviation = series.mean(axis=1), series.std(axis=1)
        series = (series - mean[:, None]) / deviation[:, None]
    day = np.arange(1.0, len(x) + 1)
    order = (series * day * (day + np.sqrt(2))).sum(axis=1).argsort(kind="stable")
    return Standardized(series[order], order, mean * unit, deviation * unit, low, high)
