"""Missing prices: which rows to trim, which gaps to fill, and which stocks to leave out."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from comove.io._audit import CALENDARS_DIFFER, Findings

# Even an unlimited fill invents no more than this many rows before a stock's first price.
_LONGEST_LEAD = 5
# Cairo was shut for 55 days in 2011. A longer gap is a hole in the data, whoever shares it.
_LONGEST_CLOSURE = 60
# A run of unchanged prices is padding if it is this long, and would come by chance this rarely.
_SHORTEST_PADDING, _CHANCE = 10, 1e-9


class Gaps(NamedTuple):
    """Runs of missing prices: rows ``start`` to ``stop - 1`` of ``column``, column by column."""

    column: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, missing: np.ndarray) -> Self:
        """The runs of True in a days x stocks mask."""
        if not len(columns := np.flatnonzero(missing.any(axis=0))):
            return cls(columns, columns, columns)
        padded = np.zeros((len(columns), len(missing) + 2), bool)
        padded[:, 1:-1] = missing.T[columns]
        edges = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
        which, rows = np.divmod(edges, len(missing) + 1)
        return cls(columns[which[::2]], rows[::2], rows[1::2])

    def where(self, chosen: np.ndarray) -> Self:
        """Some of the gaps."""
        return type(self)(*(part[chosen] for part in self))

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of every missing cell, and the gap that it is in."""
        lengths = self.stop - self.start
        gap = np.repeat(np.arange(len(lengths)), lengths)
        return np.arange(len(gap)) + (self.stop - lengths.cumsum())[gap], gap

    def fill(self, prices: np.ndarray, short: np.ndarray) -> None:
        """Carry a price across each ``short`` gap, and put NaN in the others, in place."""
        source = np.where(self.start > 0, self.start - 1, self.stop) % len(prices)
        rows, gap = self.cells()
        prices[rows, self.column[gap]] = np.where(short, prices[source, self.column], np.nan)[gap]


class GapLimit(NamedTuple):
    """Which gaps are short. ``closures`` has the start and stop of each closure of an exchange."""

    max_gap: float
    days: int
    closures: np.ndarray

    @classmethod
    def of(cls, gaps: Gaps, dates: pd.Index, stocks: int, max_gap: int | None) -> Self:
        """The limit for a panel, in which a long gap that many stocks share is a closure."""
        limit = math.inf if max_gap is None else max_gap
        if not len(gaps.start):
            return cls(limit, len(dates), np.empty((0, 2), int))
        inside = (gaps.start > 0) & (gaps.stop < len(dates))
        long = gaps.where(inside & (gaps.stop - gaps.start > limit) & (limit > 0))
        spans, counts = np.unique(long.start * len(dates) + long.stop, return_counts=True)
        start, stop = np.divmod(spans, len(dates))
        # The longer a gap, the more stocks must share it: halts also coincide.
        many = counts >= np.maximum(3, np.minimum((stop - start) / 3, min(10, stocks / 4)))
        days = stop - start
        if many.any() and isinstance(dates, pd.DatetimeIndex):
            days = (dates[stop - 1] - dates[start]).days.to_numpy()
        return cls(limit, len(dates), np.c_[start, stop][many & (days <= _LONGEST_CLOSURE)])

    def closed(self, gaps: Gaps) -> np.ndarray:
        """How many of each gap's rows a closure explains."""
        rows = np.zeros(len(gaps.start), int)
        for start, stop in self.closures:
            rows = np.maximum(rows, (stop - start) * ((gaps.start <= start) & (stop <= gaps.stop)))
        return rows * (gaps.stop < self.days)

    def short(self, gaps: Gaps) -> np.ndarray:
        """Which gaps are to be filled."""
        lead = min(_LONGEST_LEAD if self.max_gap == math.inf else self.max_gap, self.days - 2)
        open_rows = gaps.stop - gaps.start - self.closed(gaps)
        return np.where(gaps.start > 0, open_rows <= self.max_gap, gaps.stop <= lead)


def unusable(prices: np.ndarray) -> np.ndarray:
    """Where a price is missing, zero, negative or infinite."""
    usable = prices > 0
    usable &= prices < np.inf
    return np.logical_not(usable, out=usable)


def count(mask: np.ndarray, axis: int) -> np.ndarray:
    """The True values along an axis. The narrowest type that holds them adds up fastest."""
    return mask.view(np.uint8).sum(axis, np.min_scalar_type(mask.shape[axis])).astype(int)


def mark_padding(prices: np.ndarray, missing: np.ndarray) -> None:
    """Add to ``missing`` the runs of one price that are far too long for their stock.

    Vendors repeat the last price through a halt and after a delisting, and some repeat the first
    price before a listing.
    """
    same = prices[1:] == prices[:-1]
    # Few stocks have a run of even eight, which three doublings find.
    long = same
    for step in 1, 2, 4:
        if not long.any():
            return
        long = long[step:] & long[:-step]
    if not len(columns := np.flatnonzero(long.any(axis=0))):
        return
    runs = Gaps.of(same[:, columns])
    runs = runs.where(runs.stop - runs.start >= _SHORTEST_PADDING)
    runs = runs.where(~missing[runs.start, columns[runs.column]])
    if not len(runs.start):
        return
    # Rows on which nothing moves are closed days that were filled forward, and prove nothing.
    traded = ~(same | missing[1:] | missing[:-1]).all(axis=1)
    before = np.append(0, traded.cumsum())
    length = before[runs.stop] - before[runs.start]
    own, which = np.unique(runs.column, return_inverse=True)
    gone = missing[:, columns[own]]
    known = ~(gone[1:] | gone[:-1]) & traded[:, None]
    trials, repeats = known.sum(axis=0)[which], (same[:, columns[own]] & known).sum(axis=0)[which]
    usual = (repeats - length + 1) / (trials - length + 2)
    padded = (length >= _SHORTEST_PADDING) & (repeats < trials) & (trials * usual**length < _CHANCE)
    runs = runs.where(padded)
    rows, run = runs.cells()
    missing[rows + (runs.start > 0)[run], columns[runs.column[run]]] = True


def rows_to_keep(missing: np.ndarray) -> tuple[np.ndarray, list[Findings]]:
    """The rows on which at least half of the stocks have a price, and a record of the others."""
    if not missing.any():
        return np.arange(len(missing)), []
    quoted = missing.shape[1] - count(missing, axis=1)
    blank, sparse = quoted == 0, 2 * quoted < quoted.max()
    full = np.flatnonzero(~sparse)
    inner = full[0] + np.flatnonzero((sparse & ~blank)[full[0] : full[-1]])
    if len(inner):
        # A universe shrinks and grows, so between its ends only the stocks then listed count.
        ever = ~missing.all(axis=0)
        first, after = missing.argmin(axis=0), len(missing) - missing[::-1].argmin(axis=0)
        listed = np.sort(first[ever]).searchsorted(inner, "right")
        listed -= np.sort(after[ever]).searchsorted(inner, "right")
        sparse[inner] = 2 * quoted[inner] < listed
    return np.flatnonzero(~(sparse | blank)), [
        Findings("trimmed", "no stock has a price", np.flatnonzero(blank)),
        Findings("trimmed", "most stocks have no price", np.flatnonzero(sparse & ~blank)),
    ]


def reasons_to_leave_out(long: Gaps, raw: np.ndarray) -> Findings:
    """For each stock with some of these gaps, which cannot be filled, what the first one is."""
    long = long.where(np.unique(long.column, return_index=True)[1])
    # A gap that holds values has one at an end.
    hollow = np.isnan(raw[long.start, long.column]) & np.isnan(raw[long.stop - 1, long.column])
    texts, rows = [], []
    for column, start, stop, empty in np.transpose([*long, hollow]).tolist():
        prices, row, padded = raw[start:stop, column], start, ""
        if quoted := 0 if empty else int(np.count_nonzero(~np.isnan(prices))):
            padded = f" (the vendor repeats one for {_rows(quoted)})"
        if quoted and quoted > 2 * np.count_nonzero(~unusable(prices)):
            many = np.count_nonzero(raw[:, column] <= 0)
            text = f"{many:,} prices are not positive" if many > 1 else "impossible prices"
        elif stop - start == len(raw):
            text, row = "no usable price", -1
        elif start == 0:
            text, row = f"late listing: no price before this date{padded}", stop
        elif stop == len(raw):
            text, row = f"delisted: no price after this date{padded}", start - 1
        else:
            text = f"long halt: no price for {_rows(stop - start)}{padded}"
        texts.append(text)
        rows.append(row)
    return Findings("left out", texts, np.array(rows, int), long.column)


def filled_gaps(gaps: Gaps, raw: np.ndarray, limit: GapLimit) -> Iterator[Findings]:
    """A record of short gaps, each with its cause, which ``raw`` shows."""
    if not len(gaps.start):
        return
    rows, gap = gaps.cells()
    prices = raw[rows, gaps.column[gap]]
    cause = (limit.closed(gaps) > 0).astype(int)
    cause[gap[~np.isnan(prices)]] = 2
    cause[gap[~unusable(prices)]] = 3
    texts = (
        "no price for {}",
        "no price for {}, as for many stocks: their exchange seems to have been closed",
        "zero, negative or infinite price for {}",
        "the vendor repeats a price for {}",
    )
    kinds, which = np.unique(4 * (gaps.stop - gaps.start) + cause, return_inverse=True)
    words = np.array([texts[kind % 4].format(_rows(kind // 4)) for kind in kinds], object)
    yield Findings("filled", words[which], gaps.start, gaps.column)


def calendars_differ(gaps: Gaps, rows: np.ndarray, missing: np.ndarray) -> Iterator[Findings]:
    """Advice, if some stock misses as many days as it would on another exchange's calendar.

    ``missing`` has all the input's rows, of which ``rows`` are kept.
    """
    trimmed = rows[-1] + 1 - rows[0] - len(rows)
    trimmed -= trimmed and np.count_nonzero(missing[rows[0] : rows[-1]].all(axis=1))
    if np.bincount(gaps.column, minlength=1).max() + trimmed >= max(3, 0.01 * len(rows)):
        yield Findings("kept", CALENDARS_DIFFER)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"
