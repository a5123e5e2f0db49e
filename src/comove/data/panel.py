"""The one door through which returns reach ``jade``, ``pca`` and ``network``."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.kernels.backend import choose_backend
from comove.reference.panel import Standardized
from comove.runtime.checks import as_floats
from comove.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

    from comove.data.result import Returns


@dataclass(frozen=True, eq=False)
class Panel:
    """Float64 values, days x stocks, with their labels if they came with any.

    ``values`` may be the caller's own array: never write to it, and never keep it in a result.
    """

    values: np.ndarray
    dates: pd.Index | None = None
    tickers: pd.Index | None = None
    returns: Returns | None = None

    def name(self, column: int) -> str:
        """A column as an error message names it."""
        return f"column {column if self.tickers is None else repr(self.tickers[column])}"

    def require_finite(self) -> None:
        """Raise a ValueError that names the first NaN or infinity, if there is one."""
        finite = np.isfinite(self.values)
        if finite.all():
            return
        row, column = map(int, np.unravel_index(finite.argmin(), finite.shape))
        fault = "NaN" if np.isnan(self.values[row, column]) else "infinity"
        where = f"in row {row}" if self.dates is None else f"at {self.dates[row]}"
        raise ValueError(
            f"{self.name(column)} holds {fault} {where}; comove.returns fills short gaps and "
            "leaves out stocks with long ones"
        )


def as_panel(data: Any) -> Panel:
    """Take a ``Returns``, a pandas or polars frame, or an array, and change none of its values."""
    # pandas is slow to import, and data that needs it cannot exist before it is imported.
    if isinstance(data, np.ndarray) or not ("pandas" in sys.modules or hasattr(data, "columns")):
        return Panel(as_floats(data, "returns", ("days", "stocks")))
    from comove.data.frames import as_frame
    from comove.data.result import Returns

    returns = data if isinstance(data, Returns) else None
    if returns is None and not hasattr(data, "columns"):
        return Panel(as_floats(data, "returns", ("days", "stocks")))
    frame = as_frame(data) if returns is None else returns.frame
    values = as_floats(frame.to_numpy(), "returns", ("days", "stocks"))
    return Panel(values, frame.index, frame.columns, returns)


def standardized(
    panel: Panel, backend: str, workers: int | None, *, refuse_prices: bool = True
) -> Standardized:
    """The panel's standardised series, or a ValueError that says why it cannot be analysed."""
    days, stocks = panel.values.shape
    if days < 3:
        raise ValueError(f"at least 3 days of returns are needed, and there are {days}")
    require_memory(8 * days * stocks, f"Standardising {stocks:,} stocks x {days:,} days")
    result = choose_backend(backend).standardize(panel.values, workers=workers)
    usable = result.low < result.high
    if not usable.all():
        panel.require_finite()
        raise ValueError(
            f"{panel.name(int(usable.argmin()))} is constant; drop it, or let comove.returns "
            "leave it out"
        )
    if refuse_prices and panel.returns is None and result.low.min() > 0:
        series = result.series
        persistence = np.einsum("it,it->i", series[:, 1:], series[:, :-1]) / days
        # A short random walk's sample autocorrelation falls short of 1 by about 5 / T.
        if np.median(persistence) > max(0.5, 0.9 - 10 / days):
            raise ValueError(
                "these look like prices, not returns: every value is positive and follows the "
                "one before. Call comove.returns(prices) first"
            )
    return result
