"""Kernels for the risk model."""

import numpy as np

from comove._contracts.risk import VarianceRule
from comove.kernels._risk import native


def mean_squares(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """See :meth:`comove._contracts.risk.RiskKernels.mean_squares`."""
    sums, counts = np.zeros((2, len(limits)))
    native.add_squares(np.ascontiguousarray(values), limits, sums, counts)
    return sums / np.maximum(counts, 1)


def filter_variance(
    values: np.ndarray, averages: np.ndarray, rule: VarianceRule, out: np.ndarray | None = None
) -> np.ndarray:
    """See :meth:`comove._contracts.risk.RiskKernels.filter_variance`."""
    averages = np.array(averages, order="C")
    native.filter_variance(np.ascontiguousarray(values), *rule, averages, out)
    return averages
