"""The one shape of a fitted linear model."""

from typing import NamedTuple

import numpy as np

from comove._contracts.panel import Standardized


class LinearModel(NamedTuple):
    """``sources = unmixing @ series``, and ``mixing @ sources`` is the part of them explained.

    With n series of T days and k sources, ``mixing`` is n x k, ``unmixing`` k x n and ``sources``
    k x T. Whitening, PCA, ICA and the factor model all give one.
    """

    mixing: np.ndarray
    unmixing: np.ndarray
    sources: np.ndarray

    def unstandardized(self, data: Standardized) -> "LinearModel":
        """This model of ``data.series``, for the caller's own order and units."""
        position = data.order.argsort()
        mixing, unmixing = self.mixing.take(position, axis=0), self.unmixing.take(position, axis=1)
        return LinearModel(
            mixing * data.deviation[:, None], unmixing / data.deviation, self.sources
        )
