"""What the risk model's kernels share with their twins."""

from typing import NamedTuple, Protocol

import numpy as np

from comove.runtime._threads import Team


class VarianceRule(NamedTuple):
    """Four exponential averages' rates, and their weights in the forecast, which sum to 1.

    Each average counts a square as at most its cap times the forecast.
    """

    rates: np.ndarray
    weights: np.ndarray
    caps: np.ndarray


class RiskKernels(Protocol):
    """What either back end offers for the risk model."""

    def mean_squares(
        self, values: np.ndarray, limits: np.ndarray, team: Team | None = None
    ) -> np.ndarray:
        """Each column's mean square, with none above its limit and NaN passed over."""

    def filter_variance(
        self,
        values: np.ndarray,
        averages: np.ndarray,
        rule: VarianceRule,
        out: np.ndarray | None = None,
        team: Team | None = None,
    ) -> np.ndarray:
        """The ``averages`` (4 x n) after ``values`` (days x n), which pass over a NaN.

        ``out`` gets each value's variance as it was forecast the day before. Nothing is checked.
        """
