"""A fitted linear model of returns, as bare arrays in the caller's column order."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from comove.reference.panel import Standardized


@dataclass(frozen=True, eq=False)
class Model:
    """``returns = mean + sources.T @ mixing.T + residual``, with ``sources`` k x T and white."""

    sources: np.ndarray
    mixing: np.ndarray
    unmixing: np.ndarray
    data: Standardized

    def __post_init__(self) -> None:
        for array in (self.sources, self.mixing, self.unmixing, self.data.mean):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.sources, self.mixing, self.unmixing, self.data)

    @property
    def loadings(self) -> np.ndarray:
        """``mixing`` in each stock's own standard deviations: its correlations with the sources."""
        return self.mixing / self.data.deviation[:, None]

    @cached_property
    def peaks(self) -> np.ndarray:
        """Each source's largest absolute value."""
        return np.maximum(self.sources.max(axis=1), -self.sources.min(axis=1))

    def returns(self, weights: np.ndarray) -> np.ndarray:
        """The returns of a portfolio, as they were observed."""
        data = self.data
        exposure = (weights * data.deviation)[data.order]
        held = np.flatnonzero(exposure)
        return weights @ data.mean + exposure[held] @ data.series[held]


def assemble(
    data: Standardized, sources: np.ndarray, unmixing: np.ndarray, mixing: np.ndarray
) -> Model:
    """Bring matrices that apply to ``data.series`` to the caller's order and units."""
    position = data.order.argsort()
    mixing, unmixing = mixing.take(position, axis=0), unmixing.take(position, axis=1)
    return Model(sources, mixing * data.deviation[:, None], unmixing / data.deviation, data)
