"""Tickers and dates as Plotly needs them. A ticker is never read as markup."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

# Plotly reads tags and entities in any text, %{...} as a field, and $...$ as LaTeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "%": "&#37;", "$": "&#36;"})


def literal(value: Any) -> str:
    """Text that Plotly shows as it is written, in a title, a label or a hover box."""
    return str(value).translate(_ENTITIES)


def literal_in_webgl(value: Any) -> str:
    """The same for labels in a 3D scene, which know tags but not entities."""
    return str(value).replace("<", "<\N{ZERO WIDTH SPACE}")


def names(tickers: Iterable[Any] | None, count: int) -> list[str]:
    """The tickers as strings, or the column numbers for a fit of an array."""
    return [str(name) for name in (range(count) if tickers is None else tickers)]


def time_axis(dates: Any, count: int = 0) -> np.ndarray:
    """Row labels as x values, or ``count`` row numbers if there are none."""
    index = pd.RangeIndex(count) if dates is None else pd.Index(dates)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        clock = index.tz_localize(None)
        return clock.to_numpy("datetime64[D]" if clock.is_normalized else "datetime64[ms]")
    return index.to_numpy() if index.dtype.kind in "iuf" else np.array([*map(literal, index)])
