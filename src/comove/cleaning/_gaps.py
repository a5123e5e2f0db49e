"""Missing prices: which rows to trim, which gaps to fill, and which stocks to leave out."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from comove.io._audit import CALENDARS_DIFFER, Findings

# The longest that an exchange is usually shut while others trade.
_HOLIDAY = 5


class Gaps(NamedTuple):
    """Runs of missing prices: rows ``start`` to ``stop - 1`` of ``column``, column by column."""

    column: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    @classmethod
    def of(cls, missing: np.ndarray) -> Self:
        """The runs of True in a days x stocks mask."""
        columns = np.flatnonzero(missing.any(axis=0))
        padded = np.zeros((len(columns), len(missing) + 2), bool)
        padded[:, 1:-1] = missing.T[columns]
        edges = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
        which, rows = np.divmod(edges, len(missing) + 1)
        return cls(columns[which[::2]], rows[::2], rows[1::2])

    def where(self, chosen: np.ndarray) -> Self:
        """Some of the gaps."""
        return type(self)(*(part[chosen] for part in self))

    def fillable(self, max_gap: float) -> np.ndarray:
        """Which gaps are short, and follow a price."""
        return (self.start > 0) & (self.stop - self.start <= max_gap)

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of every missing cell, and the gap that it is in."""
        lengths = self.stop - self.start
        gap = np.repeat(np.arange(len(lengths)), lengths)
        return np.arange(len(gap)) + (self.stop - lengths.cumsum())[gap], gap

    def fill(self, prices: np.ndarray) -> None:
        """Carry the price before each gap across it, in place."""
        rows, gap = self.cells()
        prices[rows, self.column[gap]] = prices[self.start - 1, self.column][gap]


def unusable(prices: np.ndarray) -> np.ndarray:
    """Where a price is missing, zero, negative or infinite."""
    usable = prices > 0
    usable &= prices < np.inf
    return np.logical_not(usable, out=usable)


def rows_to_keep(missing: np.ndarray, max_gap: float) -> tuple[np.ndarray, list[Findings]]:
    """The rows left once blank ones and sparse ends are trimmed, and a record of the others."""
    quoted = missing.shape[1] - missing.sum(axis=1, dtype=np.int32)
    rows = np.flatnonzero(quoted)
    blank = Findings("trimmed", "no stock has a price", np.flatnonzero(quoted == 0))
    if not rows.size:
        return rows, [blank]
    full = np.flatnonzero(2 * quoted[rows] >= quoted.max())
    first, last = full[0], full[-1]
    # A first row that falls on one exchange's holiday would cost all of that exchange's stocks.
    opening = quoted[rows[first : first + _HOLIDAY + 1]]
    first += np.argmax(opening >= 0.9 * opening.max())
    if len(rows) - 1 - last <= max_gap:
        last = len(rows) - 1
    sparse = np.concatenate([rows[:first], rows[last + 1 :]])
    return rows[first : last + 1], [blank, Findings("trimmed", "few stocks have a price", sparse)]


def reasons_to_leave_out(gaps: Gaps, days: int, max_gap: float) -> Iterator[Findings]:
    """For each stock with a gap that cannot be filled, what the first such gap is."""
    long = gaps.where(~gaps.fillable(max_gap))
    column, start, stop = long.where(np.unique(long.column, return_index=True)[1])
    opens, closes = start == 0, stop == days
    yield Findings("left out", "no usable price", None, column[opens & closes])
    late, early, halted = opens & ~closes, closes & ~opens, ~opens & ~closes
    yield Findings("left out", "late listing: no price before this date", stop[late], column[late])
    yield Findings(
        "left out", "delisted: no price after this date", start[early] - 1, column[early]
    )
    texts = [f"long halt: no price for {_rows(length)}" for length in (stop - start)[halted]]
    yield Findings("left out", texts, start[halted], column[halted])


def filled_gaps(gaps: Gaps, raw: np.ndarray) -> Iterator[Findings]:
    """A record of short gaps, which tells a missing price from an impossible one in ``raw``."""
    rows, gap = gaps.cells()
    impossible = np.bincount(gap, ~np.isnan(raw[rows, gaps.column[gap]]), len(gaps.start)) > 0
    for chosen, what in (
        (~impossible, "no price"),
        (impossible, "zero, negative or infinite price"),
    ):
        column, start, stop = gaps.where(chosen)
        lengths, which = np.unique(stop - start, return_inverse=True)
        texts = np.array([f"{what} for {_rows(length)}" for length in lengths], object)
        yield Findings("filled", texts[which], start, column)


def calendars_differ(gaps: Gaps, days: int) -> Iterator[Findings]:
    """Advice, if some stock misses as many days as it would on another exchange's calendar."""
    if np.bincount(gaps.column, minlength=1).max() >= max(3, 0.01 * days):
        yield Findings("kept", CALENDARS_DIFFER)


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"
