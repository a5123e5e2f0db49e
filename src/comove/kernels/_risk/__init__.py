"""Kernels for the risk model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from comove._contracts.risk import VarianceRule
from comove.kernels._risk import native
from comove.runtime._threads import Team, spans

_VALUES_PER_TASK, _NARROWEST = 400_000, 512


def mean_squares(values: np.ndarray, limits: np.ndarray, team: Team | None = None) -> np.ndarray:
    """See :meth:`comove._contracts.risk.RiskKernels.mean_squares`."""
    sums, counts = np.zeros((2, len(limits)))
    values = np.ascontiguousarray(values)
    _by_columns(partial(native.add_squares, values, limits, sums, counts), values, team)
    return sums / np.maximum(counts, 1)


def filter_variance(
    values: np.ndarray,
    averages: np.ndarray,
    rule: VarianceRule,
    out: np.ndarray | None = None,
    team: Team | None = None,
) -> np.ndarray:
    """See :meth:`comove._contracts.risk.RiskKernels.filter_variance`."""
    values, averages = np.ascontiguousarray(values), np.array(averages, order="C")
    _by_columns(partial(native.filter_variance, values, *rule, averages, out), values, team)
    return averages


def _by_columns(task: Callable[[slice], None], values: np.ndarray, team: Team | None) -> None:
    days, n = values.shape
    if team is None:
        task(slice(0, n))
    else:
        team.map(task, spans(n, max(_NARROWEST, _VALUES_PER_TASK // days)))
