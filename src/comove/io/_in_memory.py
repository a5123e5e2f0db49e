"""Prices that are passed straight to ``returns``: taken as they are, or read as a file would be."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from comove._dates import looks_like_date, parse_dates
from comove._frames import as_pandas, counts_time, date_column, holds_dates, pointing_to_reader
from comove.io._audit import attached_notes
from comove.io._columns import MOST_FIELDS, may_hold_more_than_stocks, odd_names, refuse_bars
from comove.io._grids import as_text
from comove.io._headers import NoTable
from comove.io._limits import check_shape
from comove.io._options import Given, Hints, settled
from comove.io._ordering import Order, merge_periods
from comove.io._reading import ALL_STOCKS, Wide, read_frame
from comove.io._sessions import DAY_SHIFTS, Clock
from comove.io._vendors import role_of
from comove.runtime._checks import as_floats


def as_wide(data: Any, given: Given, clock: Clock | None = None) -> Wide:
    """A frame in any layout, or an array, with a column for each stock and a row for each date.

    The values may be the caller's own array.
    """
    if isinstance(data, str | os.PathLike):
        raise ValueError("expected prices, not a path; read the file with comove.read_prices")
    if isinstance(data, list | tuple) and data and isinstance(data[0], pd.Series):
        raise ValueError("expected one frame, not a list; join the stocks with pd.concat(axis=1)")
    if not any(hasattr(data, name) for name in ("to_frame", "collect", "columns")):
        return _from_array(data)
    frame = as_pandas(data)
    if frame.empty:
        raise ValueError(f"there are no prices: the data's shape is {frame.shape}")
    check_shape(*frame.shape)
    notes = attached_notes(frame)
    try:
        table = _as_it_is(frame, given, ALL_STOCKS in notes, clock) or _read(frame, given, clock)
    except ValueError as error:
        raise pointing_to_reader(error) from None
    if table.clock == Clock(False) and (shifts := frame.attrs.get(DAY_SHIFTS)):
        table = table._replace(clock=Clock(False, tuple(map(tuple, shifts))))
    return table._replace(notes=list(dict.fromkeys(notes + table.notes)))


def _from_array(data: Any) -> Wide:
    array = (
        np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
    )
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim == 2:
        check_shape(*array.shape)
    values = as_floats(array, "prices", ("days", "stocks"))
    return Wide(values, pd.RangeIndex(len(values)), pd.RangeIndex(values.shape[1]), [])


def _as_it_is(
    frame: pd.DataFrame, given: Given, all_stocks: bool, clock: Clock | None
) -> Wide | None:
    """The frame with its own labels, if it holds dates and stocks' numbers and nothing else."""
    if frame.columns.nlevels > 1 or frame.index.nlevels > 1 or not frame.columns.is_unique:
        return None
    labels = frame.index
    if not isinstance(labels, pd.DatetimeIndex) and (name := date_column(frame)) is not None:
        labels, frame = pd.Index(frame[name]), frame.drop(columns=name)
    kinds = {dtype.kind for dtype in set(frame.dtypes.tolist())}
    names = tuple(map(str, frame.columns.to_numpy(object)))
    if not names or not kinds <= set("fiu") or labels.hasnans:
        return None
    numbered = labels.dtype.kind == "i" and all(map(looks_like_date, labels[:20].astype(str)))
    dated = numbered or holds_dates(labels) or counts_time(labels)
    if not all_stocks:
        # Dates that mostly repeat are a long table's, and whole numbers may be dates or codes.
        long = dated and not labels.is_unique and labels.nunique() <= 0.75 * len(labels)
        hidden = kinds != {"f"} and any(role_of(name) in ("date", "ticker") for name in names[:32])
        # A Shenzhen ticker such as 200012 is shaped like a month.
        across = not dated and holds_dates(frame.columns) and not names[0].isdigit()
        if not dated and labels.dtype.kind == "O" and _are_years_or_days(names):
            raise ValueError("its dates run across; transpose it, so that they run down")
        if long or hidden or across or may_hold_more_than_stocks(names):
            return None
    values = frame.to_numpy(np.float64, na_value=np.nan)
    if not dated:
        return Wide(values, labels, frame.columns, [])
    try:
        stamps = labels if isinstance(labels, pd.PeriodIndex) else parse_dates(labels)
    except ValueError:
        return None
    order = Order.of(stamps, values, clock=clock)
    values = order.apply(values, frame.columns)
    few = given == "prices" and not all_stocks and 1 < len(names) <= MOST_FIELDS
    # Where all are whole numbers, as in yen, a volatile stock could pass for a volume.
    if few and len(values) >= 8 and (values[-8:] > np.floor(values[-8:])).any():
        refuse_bars(values, names)
    values, dates, moved = merge_periods(values, order.dates)
    notes = [*order.notes, *moved, *([] if all_stocks or len(names) == 1 else odd_names(names))]
    return Wide(values, dates.rename(labels.name), frame.columns, notes, clock=order.clock)


def _are_years_or_days(names: tuple[str, ...]) -> bool:
    years = [int(name) for name in names if re.fullmatch(r"(?:19|20)\d\d", name)]
    consecutive = len(years) == len(names) > 2 and set(np.abs(np.diff(years))) == {1}
    return consecutive or all(len(name) == 8 and looks_like_date(name) for name in names)


def _read(frame: pd.DataFrame, given: Given, clock: Clock | None) -> Wide:
    def read(hints: Hints) -> Wide:
        with suppress(NoTable):
            return read_frame(frame, hints)
        return read_frame(frame, replace(hints, dates=False))

    table = settled(read, Hints(given=given, clock=clock))
    # Stocks keep the caller's labels, which need not be text.
    labels = {as_text(label): label for label in frame.columns.tolist()}
    if frame.columns.nlevels == 1 and all(ticker in labels for ticker in table.tickers):
        tickers = pd.Index([labels[ticker] for ticker in table.tickers], tupleize_cols=False)
        table = table._replace(tickers=tickers.rename(frame.columns.name))
    return table._replace(dates=table.dates.rename("date" if holds_dates(table.dates) else None))
