"""What the kernel that standardises a panel shares with its twin."""

from typing import NamedTuple, Protocol

import numpy as np


class Standardized(NamedTuple):
    """A panel as standardised series, in an order that does not depend on the caller's.

    Row ``j`` of ``series`` (stocks x days) is column ``order[j]`` of the panel. The statistics
    are in the panel's own order, with moments divided by T. A column that is not finite has NaN
    for ``low`` and ``high``; its series, like that of a constant column, is meaningless.
    """

    series: np.ndarray
    order: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray


class PanelKernels(Protocol):
    """What either back end offers for panels."""

    def standardize(self, x: np.ndarray, *, workers: int | None = None) -> Standardized: ...
