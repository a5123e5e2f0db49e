"""Which rows of a long series are drawn. Nothing is computed from what is left."""

from typing import Any

import numpy as np

from comove.view._text import time_axis

MAX_ROWS = 10_000  # forty years of days
STRETCHES = 600  # about one to a pixel in the report


def is_long(count: int) -> bool:
    """Whether a panel of so many rows is thinned."""
    return count > MAX_ROWS


def note(count: int) -> str:
    """What a figure of so many rows adds to its subtitle."""
    return f". Thinned to highs and lows of {count:,} rows" if is_long(count) else ""


def extremes(values: np.ndarray) -> np.ndarray:
    """The rows of the two ends, and of each stretch's lowest and highest value, in order.

    A series of scattered marks, with NaN between them, keeps them all unless they too are many.
    """
    if np.isnan(values).any():
        marked = np.flatnonzero(~np.isnan(values))
        return marked[extremes(values[marked])] if is_long(len(marked)) else marked
    width = -(-len(values) // STRETCHES)
    # A tie goes to the first row, so the padding is never chosen.
    table = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    starts = np.arange(0, len(values), width)
    return np.unique(np.r_[0, starts + table.argmin(1), starts + table.argmax(1), len(values) - 1])


def times(dates: Any, rows: np.ndarray) -> np.ndarray:
    """Some rows as x values. Text gives way to row numbers, since Plotly could not space it."""
    x = rows if dates is None else time_axis(dates[rows])
    return rows if x.dtype.kind == "U" else x


def points(dates: Any, values: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and y to draw for a series from a panel of ``count`` rows of returns."""
    values = np.asarray(values)
    if not is_long(count):
        return time_axis(dates, len(values)), values
    rows = extremes(values)
    return times(dates, rows), values[rows]
