"""The time axis: what a year and a month of rows are, and which rows of a long series are drawn."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from comove.io._timeline import wall_clock
from comove.view._text import literal

MAX_ROWS = 10_000  # forty years of days
STRETCHES = 600  # about one to a pixel in the report
_LEAST_ROWS = 4  # of a recent period


class Period(NamedTuple):
    """The latest ``rows``, and a ``name`` such as "the last month"."""

    rows: slice
    name: str


class Calendar(NamedTuple):
    """What a panel's dates say of its rows. Without dates, nothing is annualised.

    ``row`` is what one is called, such as "day", and ``per_year`` is how many a year has.
    """

    row: str
    per_year: int | None
    month: Period
    year: Period

    @classmethod
    def of(cls, dates: pd.Index) -> Self:
        count, clock = len(dates), _clock(dates)
        if clock is None:
            return cls("row", None, _latest(21, count, "row"), _latest(252, count, "row"))
        days = clock.to_numpy("datetime64[D]")
        days = days[np.r_[True, days[1:] != days[:-1]]].astype(np.int64)
        step, span = np.median(np.diff(days)) if len(days) > 1 else 1, days[-1] - days[0]
        # Whole weeks are counted, so that no weekend more or less sways the rate.
        if (weeks := span // 7) >= 4:
            days_a_year = 365.25 * np.count_nonzero(days > days[-1] - 7 * weeks) / (7 * weeks)
        else:
            days_a_year = 252 if np.is_busday(days.astype("datetime64[D]")).all() else 365
        names = {"day": step <= 2, "week": 6 <= step <= 8, "month": 28 <= step <= 31, "row": True}
        row = "bar" if count > len(days) else next(name for name, fits in names.items() if fits)

        def last(name: str, months: int, least: int) -> Period:
            start = clock[-1].normalize() + pd.DateOffset(days=1) - pd.DateOffset(months=months)
            rows = count - int(clock.searchsorted(start))
            if least <= rows < count:
                return Period(slice(count - rows, count), f"the last {name}")
            return _latest(max(rows, least), count, row)

        per_year = max(round(days_a_year * count / len(days)), 1)
        return cls(row, per_year, last("month", 1, _LEAST_ROWS), last("year", 12, 3 * _LEAST_ROWS))

    @property
    def scale(self) -> float:
        """What annualises one row's volatility."""
        return (self.per_year or 1) ** 0.5

    @property
    def basis(self) -> str:
        """What follows a volatility that has been multiplied by ``scale``."""
        return "a row" if self.per_year is None else "a year"

    @property
    def note(self) -> str:
        """A sentence on how volatilities are given."""
        if self.per_year is None:
            return "The rows have no dates, so volatilities are those of one row."
        return f"Volatilities are annualised at this data's {self.per_year:,} {self.row}s a year."


def time_axis(dates: pd.Index | pd.Series | None, count: int = 0) -> np.ndarray:
    """Row labels as x values, or ``count`` row numbers if there are none."""
    index = pd.RangeIndex(count) if dates is None else pd.Index(dates)
    if (clock := _clock(index)) is not None:
        return clock.to_numpy("datetime64[D]" if clock.is_normalized else "datetime64[ms]")
    return index.to_numpy() if index.dtype.kind in "iuf" else np.array([*map(literal, index)])


def is_long(count: int) -> bool:
    """Whether a panel of so many rows is thinned. Nothing is computed from what is left."""
    return count > MAX_ROWS


def thinning_note(count: int) -> str:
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


def times(dates: pd.Index | None, rows: np.ndarray) -> np.ndarray:
    """Some rows as x values. Text gives way to row numbers, since Plotly could not space it."""
    x = rows if dates is None else time_axis(dates[rows])
    return rows if x.dtype.kind == "U" else x


def points(dates: pd.Index | None, values: ArrayLike, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The x and y to draw for a series from a panel of ``count`` rows of returns."""
    values = np.asarray(values)
    if not is_long(count):
        return time_axis(dates, len(values)), values
    rows = extremes(values)
    return times(dates, rows), values[rows]


def _clock(index: pd.Index) -> pd.DatetimeIndex | None:
    """The rows' times on their own wall clock, if they have any."""
    return wall_clock(index) if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) else None


def _latest(rows: int, count: int, row: str) -> Period:
    rows = min(rows, count)
    return Period(slice(count - rows, count), f"the last {rows:,} {row}s")
