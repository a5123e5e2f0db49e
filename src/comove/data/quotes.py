"""Prices in the order of time, with their faults still in them: what cleaning starts from."""

import os
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from comove.data.audit import Findings
from comove.data.compounding import as_prices
from comove.data.dates import Stamps, looks_like_date
from comove.data.frames import as_dates, as_frame, as_pandas, holds_dates, pointing_to_reader
from comove.data.headers import NoTable
from comove.data.hints import Hints
from comove.data.limits import check_shape
from comove.data.reading import read_frame
from comove.data.result import Returns
from comove.data.timeline import local_dates, merge_rows, window
from comove.runtime.checks import as_floats

_NOT_A_TICKER = re.compile(r"(?im)close|volume|permno|unnamed: |^(?:price|high|year)$")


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
    frame = _one_column_a_stock(data, given)
    if frame.empty:
        raise ValueError(f"there are no prices: the data's shape is {frame.shape}")
    check_shape(*frame.shape)
    values, dates = frame.to_numpy(np.float64, na_value=np.nan), _row_labels(frame.index)

    findings, repeated = [], dates[:0]
    if isinstance(dates, pd.DatetimeIndex):
        local = local_dates(Stamps.of(dates), values)
        if local is not None and local.has_duplicates and local.nunique() < dates.nunique():
            findings.append(Findings("aligned", "daily bars stamped at different times of day"))
            values, dates = merge_rows(values, local, frame.columns)
    if isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        if not dates.is_monotonic_increasing:
            findings.append(Findings("sorted", "rows not in order of date, oldest first"))
        if dates.has_duplicates:
            repeated = dates[dates.duplicated()].unique()
        values, dates = merge_rows(values, dates, frame.columns)

    rows = window(dates, start, end)
    values, dates = as_prices(values[rows], dates[rows], given)
    if len(repeated):
        where = np.flatnonzero(dates.isin(repeated))
        findings.append(Findings("merged", "repeated date, whose rows agree", where))
    return Quotes(values, dates, frame.columns, tuple(findings))


def _one_column_a_stock(data: Any, given: str) -> pd.DataFrame:
    if not any(hasattr(data, name) for name in ("to_frame", "collect", "columns")):
        if np.ma.isMaskedArray(data):
            data = np.ma.filled(data.astype(float), np.nan)
        array = np.asarray(data)
        array = array[:, None] if array.ndim == 1 else array
        if array.ndim == 2:
            check_shape(*array.shape)
        return pd.DataFrame(as_floats(array, "prices", ("days", "stocks")), copy=False)
    frame = as_pandas(data)
    if frame.empty:
        return frame
    if frame.columns.nlevels == frame.index.nlevels == 1:
        dated = as_frame(frame)
        if _plainly_wide(dated):
            return dated
    try:
        try:
            block = read_frame(frame, Hints(given=given))
        except NoTable:
            block = read_frame(frame, Hints(given=given, dates=False))
    except ValueError as error:
        raise pointing_to_reader(error) from None
    return pd.DataFrame(block.values, block.dates, block.tickers, copy=False)


def _plainly_wide(frame: pd.DataFrame) -> bool:
    """Whether every column holds numbers, and none is named like a field or a row number."""
    if any(dtype.kind not in "fiu" for dtype in set(frame.dtypes.tolist())):
        return False
    return not _NOT_A_TICKER.search("\n".join(map(str, frame.columns.tolist())))


def _row_labels(labels: pd.Index) -> pd.Index:
    """The labels as dates, if that is what they are."""
    if isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex) and not labels.hasnans:
        return labels
    numbered = labels.dtype.kind == "i" and all(map(looks_like_date, labels[:20].astype(str)))
    return as_dates(labels) if numbered or holds_dates(labels) else labels
