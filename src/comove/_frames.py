"""Frames as users hold them, brought to one shape."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from comove._dates import looks_like_date, parse_dates

_FLOAT64 = np.dtype(np.float64)
# A column of numbers such as 20240131 is told from a stock only by its name.
_NUMBERED_DATES = ("date", "Date", "DATE", "trade_date", "timestamp", "Timestamp")


def as_frame(data: Any) -> pd.DataFrame:
    """A pandas or polars frame as a pandas one, with time as its index and unique columns.

    No value is changed, and a frame that needs nothing is returned as it is.
    """
    frame = data if isinstance(data, pd.DataFrame) else as_pandas(data)
    if not frame.columns.is_unique:
        raise ValueError(f"column {frame.columns[frame.columns.duplicated()][0]!r} appears twice")
    if isinstance(frame.index, pd.DatetimeIndex) or frame.empty:
        return frame
    name = date_column(frame)
    if name is None:
        return frame
    return frame.drop(columns=name).set_axis(as_dates(pd.Index(frame[name])))


def as_pandas(data: Any) -> pd.DataFrame:
    """A pandas or polars frame or series as a pandas frame. Polars needs no pyarrow for it."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "to_frame"):
        return as_pandas(data.to_frame())
    if not hasattr(data, "get_columns"):
        raise ValueError(f"expected a pandas or polars frame, not {type(data).__name__}")
    columns = {}
    for column in data.get_columns():
        values, zone = column.to_numpy(), getattr(column.dtype, "time_zone", None)
        if zone:
            values = pd.DatetimeIndex(values, tz="UTC").tz_convert(zone)
        columns[column.name] = values
    return pd.DataFrame(columns)


def as_dates(labels: pd.Index) -> pd.DatetimeIndex:
    """A frame's labels as dates."""
    if labels.hasnans:
        raise ValueError(f"the date of row {labels.isna().argmax()} is missing")
    try:
        return parse_dates(labels).instants.rename(labels.name)
    except ValueError as error:
        raise pointing_to_reader(error) from None


def pointing_to_reader(error: ValueError) -> ValueError:
    """The error, saying where to pass the options that it offers, if it offers any."""
    where = " (comove.read_prices takes a frame, and has that option)"
    return ValueError(f"{error}{where}") if "=" in str(error) else error


def holds_dates(values: pd.Index | pd.Series) -> bool:
    """Whether the first value is a date, a period, or text shaped like a date."""
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    return values.dtype.kind == "O" and looks_like_date(str(values.array[0]).strip())


def counts_time(values: pd.Index | pd.Series) -> bool:
    """Whether numbers are Unix times or dates like 20240131. No price is as large and as steady."""
    if values.dtype.kind not in "iuf" or values.hasnans or values.array[0] < 18e6:
        return False
    if not (values.is_monotonic_increasing or values.is_monotonic_decreasing):
        return False
    try:
        return parse_dates(pd.Index(values.take([0, -1]))).instants.is_unique
    except ValueError:
        return False


def date_column(frame: pd.DataFrame) -> Hashable | None:
    """The label of the column that holds the dates, if one does."""
    dtypes = frame.dtypes.tolist()
    floats = dtypes.count(_FLOAT64) == len(dtypes)
    for position, name in enumerate([frame.columns[0]] if floats else frame.columns.tolist()):
        kind = dtypes[position].kind
        if kind in "MO" and holds_dates(frame.iloc[:, position]):
            return name
        if position in (0, 1, len(dtypes) - 1) and counts_time(frame.iloc[:, position]):
            return name
        # DATE is a ticker too, so the values must be too large for prices or returns.
        numbered = kind in "if" and name in _NUMBERED_DATES
        if numbered and frame.iloc[:, position].min() > 1e4:
            return name
    return None


def followed_by(dates: pd.Index, later: pd.Index) -> pd.Index:
    """Both, with the name of ``dates``, and its unit of time unless that is too coarse."""
    stamped = isinstance(dates, pd.DatetimeIndex) and isinstance(later, pd.DatetimeIndex)
    if (
        stamped
        and later.unit != dates.unit
        and same_dates(cast := later.as_unit(dates.unit), later)
    ):
        later = cast
    return dates.append(later.rename(dates.name))


def same_dates(one: pd.Index, other: pd.Index) -> bool:
    """Before pandas 3, ``equals`` tells the same instants apart by their unit."""
    return len(one) == len(other) and bool((one == other).all())
