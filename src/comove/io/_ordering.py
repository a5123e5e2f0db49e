"""Putting rows in the order of time, with one row a date, and a record of what that took."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from comove._dates import Stamps
from comove.io._audit import Note
from comove.io._sessions import Clock, local_dates
from comove.runtime._messages import counted, spell

# Two exports of one price may differ in their last digits.
_SAME_PRICE = 1e-9


class RepeatedDate(ValueError):
    """One stock has two different values on one date."""

    def __init__(
        self, ticker: object, date: object, values: Sequence[float], where: str = ""
    ) -> None:
        super().__init__(
            f"{spell(date)} appears more than once, and {ticker} has both {values[0]:.12g} and "
            f"{values[1]:.12g} there{where}; remove the wrong one"
        )


class Order(NamedTuple):
    """How to get from rows as they came to ``dates``: take ``rows``, and merge from each start."""

    dates: pd.Index
    rows: np.ndarray | None = None
    starts: np.ndarray | None = None
    notes: Sequence[Note] = ()
    clock: Clock | None = None

    @classmethod
    def of(
        cls,
        labels: Stamps | pd.PeriodIndex,
        values: np.ndarray,
        cells: tuple[np.ndarray, np.ndarray] | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """The order for rows of ``values``, whose daily bars go to their local dates.

        ``cells`` has the row and column of each price of a long table, in that table's order.
        """
        stamps = dates = labels.instants if isinstance(labels, Stamps) else pd.Index(labels)
        notes: list[Note] = []
        if isinstance(labels, Stamps):
            days, clock = local_dates(labels, values, clock)
            dates = stamps if days is None else days
            notes += _moved(labels, dates)
        notes += _disorder(stamps, dates, cells)
        rows = None if dates.is_monotonic_increasing else dates.argsort(kind="stable")
        dates = dates if rows is None else dates[rows]
        starts = None if dates.is_unique else np.flatnonzero(~dates.duplicated())
        return cls(dates if starts is None else dates[starts], rows, starts, notes, clock)

    def apply(
        self,
        values: np.ndarray,
        tickers: Sequence[object] | pd.Index | None = None,
        place: Callable[[int], str] | None = None,
    ) -> np.ndarray:
        """The values in this order. Given the ``tickers``, rows that are merged must agree."""
        values = values if self.rows is None else values[self.rows]
        if self.starts is None:
            return values
        low, high = np.fmin.reduceat(values, self.starts), np.fmax.reduceat(values, self.starts)
        for row, column in np.argwhere(disagree(low, high))[:1] if tickers is not None else ():
            assert tickers is not None
            both, start = (low[row, column], high[row, column]), self.starts[row]
            found = start + np.array([np.argmax(values[start:, column] == each) for each in both])
            found = found if self.rows is None else self.rows[found]
            where = "" if place is None else f" ({' and '.join(map(place, found))})"
            raise RepeatedDate(tickers[column], self.dates[row], both, where)
        return high


def disagree(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where both arrays have a value, and not the same one."""
    with np.errstate(invalid="ignore"):
        return np.abs(first - second) > _SAME_PRICE * np.minimum(np.abs(first), np.abs(second))


def merge_periods(values: np.ndarray, dates: pd.Index) -> tuple[np.ndarray, pd.Index, list[Note]]:
    """One row a week, month, quarter or year, if no stock has more but their calendars differ."""
    if not isinstance(dates, pd.DatetimeIndex) or len(dates) < 4 or dates.tz is not None:
        return values, dates, []
    quoted, days = ~np.isnan(values[:16]), dates.to_numpy()[:16]
    thrice = (quoted[:-2] & quoted[1:-1] & quoted[2:]).any(axis=1)
    if (thrice & (days[2:] - days[:-2] < np.timedelta64(7, "D"))).any():
        return values, dates, []
    quoted = ~np.isnan(values)
    for code, period in ("Y", "year"), ("Q", "quarter"), ("M", "month"), ("W", "week"):
        ordinals = dates.to_period(code).asi8
        starts = np.flatnonzero(np.append(True, ordinals[1:] != ordinals[:-1]))
        counts = np.add.reduceat(quoted, starts, dtype=np.int32)
        # Yahoo adds the latest day to a table of months, so the last period may have two prices.
        if len(starts) < 3 or counts[:-1].max() > 1 or counts[:-1].sum(axis=0).max() < 2:
            continue
        if counts[-1].max() > 1:
            starts = np.append(starts[:-1], np.arange(starts[-1], len(dates)))
        ends = np.append(starts[1:], len(dates)) - 1
        if len(moved := np.setdiff1d(np.arange(len(dates)), ends)) == 0:
            break
        later = dates[ends[ends.searchsorted(moved[0])]]
        text = (
            f"stocks are dated on different days of a {period}, so {counted(len(moved), 'row')} "
            f"moved to the last of them, such as {spell(dates[moved[0]])} to {spell(later)}"
        )
        return np.fmax.reduceat(values, starts), dates[ends], [Note("aligned", text)]
    return values, dates, []


def _rises(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def _moved(stamps: Stamps, dates: pd.Index) -> Iterator[Note]:
    if dates is stamps.instants:
        return
    if len(moved := np.flatnonzero(dates != stamps.clock.normalize())):
        text = (
            f"{counted(len(moved), 'daily bar')} moved to the date at their exchange, such as "
            f"{stamps.instants[moved[0]]} to {spell(dates[moved[0]])}"
        )
        yield Note("aligned", text)
    elif dates.nunique() < stamps.instants.nunique():
        yield Note("aligned", "daily bars stamped at different times of day")
    else:
        yield Note("read", "daily bars are dated without their time of day or zone")


def _disorder(
    stamps: pd.Index, dates: pd.Index, cells: tuple[np.ndarray, np.ndarray] | None
) -> Iterator[Note]:
    """A record of rows that did not come oldest first for their stock, or that came again."""
    if cells is None:
        ordered = stamps.is_monotonic_increasing
        repeated = () if stamps.is_unique else dates[stamps.duplicated()].unique()
    else:
        rows, stocks = cells
        ranks = stamps.factorize(sort=True)[0][rows]
        # Nearly every long table goes by date or by stock, and then it needs no sorting.
        ordered = _rises(ranks * (stocks.max(initial=0) + 1) + stocks) or _rises(
            stocks * len(stamps) + ranks
        )
        repeated = ()
        if not ordered:
            order = np.argsort(stocks.astype(np.min_scalar_type(stocks.max())), kind="stable")
            cell = (stocks * len(stamps) + ranks)[order]
            ordered = bool((np.diff(cell) >= 0).all())
            twice = np.flatnonzero(np.bincount(cell) > 1) % len(stamps)
            repeated = dates[rows[np.isin(ranks, twice)]].unique()
    if not ordered:
        yield Note("sorted", "rows not in order of date, oldest first")
    for date in repeated:
        yield Note("merged", "repeated date, whose rows agree", date=str(date))
