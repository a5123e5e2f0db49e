"""Prices in the order of time, with their faults still in them: what cleaning starts from."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from comove._dates import Stamps, looks_like_date
from comove._frames import (
    as_dates,
    as_frame,
    as_pandas,
    counts_time,
    holds_dates,
    pointing_to_reader,
)
from comove.cleaning._result import Returns
from comove.io._audit import Findings
from comove.io._compounding import as_prices
from comove.io._headers import NoTable
from comove.io._hints import Hints
from comove.io._limits import check_shape
from comove.io._names import ROW_NUMBERS
from comove.io._reading import read_frame
from comove.io._sessions import local_dates
from comove.io._timeline import Arrival, merge_rows, window
from comove.panel import Data
from comove.runtime._checks import as_floats

Prices: TypeAlias = "Data | pd.Series"

_NOT_A_TICKER = re.compile(r"(?im)close|volume|permno|unnamed: |^(?:price|high|year|vol|(?-i:v))$")


@dataclass(frozen=True, eq=False)
class Quotes:
    """Float64 prices, days x stocks, with one row a date, oldest first, and NaN where missing.

    ``values`` may be the caller's own array: never write to it, and never keep it in a result.
    ``findings`` says what it took to put the rows in order.
    """

    values: np.ndarray
    dates: pd.Index
    tickers: pd.Index
    findings: tuple[Findings, ...] = ()

    def take(self, rows: slice, columns: slice | np.ndarray = slice(None)) -> "Quotes":
        """Some rows of some columns, which know nothing of the others."""
        return Quotes(self.values[rows, columns], self.dates[rows], self.tickers[columns])


def as_quotes(data: Any, given: str = "prices", start: Any = None, end: Any = None) -> Quotes:
    """Take what ``returns`` takes, and put it in order. Returns are compounded into prices."""
    if isinstance(data, str | os.PathLike):
        raise ValueError("expected prices, not a path; read the file with comove.read_prices")
    if isinstance(data, Returns):
        data, given = data.prices, "prices"
    frame, arrival = _one_column_a_stock(data, given)
    if frame.empty:
        raise ValueError(f"there are no prices: the data's shape is {frame.shape}")
    check_shape(*frame.shape)
    values, dates = frame.to_numpy(np.float64, na_value=np.nan), _row_labels(frame.index)
    if values.shape[1] < 16:
        values = np.asfortranarray(values)  # NumPy reduces slowly along short contiguous rows.
    if arrival is None and isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        arrival = _arrival(dates, values)
        values, dates = merge_rows(values, arrival.dates, frame.columns)
    rows = window(dates, start, end)
    values, dates = as_prices(values[rows], dates[rows], given)
    findings = () if arrival is None else tuple(_put_in_order(arrival, dates))
    return Quotes(values, dates, frame.columns, findings)


def _arrival(stamps: pd.Index, values: np.ndarray) -> Arrival:
    """The rows keep the caller's labels, unless daily bars must be aligned."""
    local = local_dates(Stamps.of(stamps), values) if isinstance(stamps, pd.DatetimeIndex) else None
    if local is not None and local.has_duplicates and Arrival(stamps, local).aligned():
        return Arrival(stamps, local)
    return Arrival(stamps, stamps)


def _put_in_order(arrival: Arrival, dates: pd.Index) -> Iterator[Findings]:
    """What it took to get from the rows as they came to ``dates``."""
    if arrival.aligned():
        yield Findings("aligned", "daily bars stamped at different times of day")
    if not arrival.in_order():
        yield Findings("sorted", "rows not in order of date, oldest first")
    if len(repeated := arrival.repeated()):
        rows = np.flatnonzero(dates.isin(repeated))
        yield Findings("merged", "repeated date, whose rows agree", rows)


def _one_column_a_stock(data: Any, given: str) -> tuple[pd.DataFrame, Arrival | None]:
    """The data as a wide frame, and how its rows came if they had to be rearranged."""
    if isinstance(data, list | tuple) and data and isinstance(data[0], pd.Series):
        raise ValueError("expected one frame, not a list; join the stocks with pd.concat(axis=1)")
    if not any(hasattr(data, name) for name in ("to_frame", "collect", "columns")):
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(float), np.nan)
        array = np.asarray(data)
        array = array[:, None] if array.ndim == 1 else array
        if array.ndim == 2:
            check_shape(*array.shape)
        return pd.DataFrame(as_floats(array, "prices", ("days", "stocks")), copy=False), None
    frame = as_pandas(data)
    if frame.empty:
        return frame, None
    if frame.columns.nlevels == frame.index.nlevels == 1:
        dated = as_frame(frame)
        _refuse_transposed(dated)
        if _plainly_wide(dated):
            return dated, None
    try:
        try:
            block = read_frame(frame, Hints(given=given))
        except NoTable:
            block = read_frame(frame, Hints(given=given, dates=False))
    except ValueError as error:
        raise pointing_to_reader(error) from None
    return pd.DataFrame(block.values, block.dates, block.tickers, copy=False), block.arrival


def _refuse_transposed(frame: pd.DataFrame) -> None:
    # A Shenzhen ticker such as 200012 is shaped like a month.
    across = not frame.empty and holds_dates(frame.columns) and not str(frame.columns[0]).isdigit()
    if across and not holds_dates(frame.index):
        raise ValueError("the dates run across the columns; transpose the frame")


def _plainly_wide(frame: pd.DataFrame) -> bool:
    """Whether every column holds numbers, and none is named like a field or a row number."""
    kinds = {dtype.kind for dtype in set(frame.dtypes.tolist())}
    if not kinds <= set("fiu"):
        return False
    if kinds != {"f"}:
        # Whole numbers may be row numbers, or, beside dates that mostly repeat, stocks' codes.
        counted = any(name in frame and frame[name].dtype.kind != "f" for name in ROW_NUMBERS)
        if counted or (holds_dates(frame.index) and frame.index.nunique() <= len(frame) / 2):
            return False
    return not _NOT_A_TICKER.search("\n".join(map(str, frame.columns.tolist())))


def _row_labels(labels: pd.Index) -> pd.Index:
    """The labels as dates, if that is what they are."""
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex) and not labels.hasnans:
        return labels
    numbered = labels.dtype.kind == "i" and all(map(looks_like_date, labels[:20].astype(str)))
    return as_dates(labels) if numbered or holds_dates(labels) or counts_time(labels) else labels
