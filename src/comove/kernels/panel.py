"""Standardising a panel's columns."""

import numpy as np

from comove.kernels import _panel
from comove.reference.panel import Standardized
from comove.runtime.threads import Team, spans

_VALUES_PER_TASK = 150_000


def standardize(x: np.ndarray, *, workers: int | None = None) -> Standardized:
    """Compiled twin of :func:`comove.reference.panel.standardize`."""
    days, stocks = x.shape
    series = np.empty((stocks, days))
    statistics = np.empty((stocks, 5))
    # Ten stocks or so share the cache lines of a row-major panel, so a task takes at least that.
    parts = spans(stocks, max(10, _VALUES_PER_TASK // days))
    with Team(workers) as team:
        team.map(lambda part: _panel.standardize(x[:, part], series[part], statistics[part]), parts)
        low, high, mean, deviation, fingerprint = statistics.T
        order = fingerprint.argsort(kind="stable")
        team.map(
            lambda part: _panel.permute_rows(series[:, part], order.astype(np.int64)),
            spans(days, max(512, 4 * _VALUES_PER_TASK // stocks)),
        )
    return Standardized(series, order, mean, deviation, low, high)
