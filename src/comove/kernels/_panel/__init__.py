"""Standardising a panel's columns."""

import numpy as np

from comove._contracts.panel import Standardized
from comove.kernels._panel import native
from comove.runtime._threads import Team, spans

_VALUES_PER_TASK = 150_000


def standardize(x: np.ndarray, *, workers: int | None = None) -> Standardized:
    """Compiled twin of :func:`comove.reference._panel.standardize`."""
    days, stocks = x.shape
    series = np.empty((stocks, days))
    statistics = np.empty((stocks, 5))
    # Ten stocks or so share the cache lines of a row-major panel, so a task takes at least that.
    parts = spans(stocks, max(10, _VALUES_PER_TASK // days))
    with Team(workers) as team:
        team.map(lambda part: native.standardize(x[:, part], series[part], statistics[part]), parts)
        low, high, mean, deviation, fingerprint = statistics.T
        order = fingerprint.argsort(kind="stable")
        team.map(
            lambda part: native.permute_rows(series[:, part], order.astype(np.int64)),
            spans(days, max(512, 4 * _VALUES_PER_TASK // stocks)),
        )
    return Standardized(series, order, mean, deviation, low, high)
