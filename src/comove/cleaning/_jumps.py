"""Large moves: bad ticks, jumps that may be splits, and the rest."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from comove.io._timeline import as_date
from comove.runtime._checks import check_choice
from comove.runtime._messages import listed, spell

Splits = str | Mapping[Any, str] | None

# Sizes are log returns, net of the day's median.
_LARGE = 0.38
_SPLIT_TOLERANCE = 0.04
_LARGEST_SPLIT = 100
_HALVED = np.log(2 * (1 - _SPLIT_TOLERANCE))
# A price is back if it lies this near to where it stood before the tick.
_BACK = 0.2
_CHOICES = ("adjust", "keep")


class Jumps(NamedTuple):
    """Moves of ``size`` that end at price ``row`` of ``column``, column by column."""

    column: np.ndarray
    row: np.ndarray
    size: np.ndarray

    def where(self, chosen: np.ndarray) -> Self:
        """Some of the jumps."""
        return type(self)(*(part[chosen] for part in self))

    def split_ratios(self) -> np.ndarray:
        """The whole ratio that each jump is near to, or 0."""
        ratio = np.exp(np.minimum(np.abs(self.size), 10))
        whole = np.clip(np.rint(ratio), 2, _LARGEST_SPLIT)
        return np.where(np.abs(ratio / whole - 1) <= _SPLIT_TOLERANCE, whole, 0).astype(int)

    def describe(self) -> list[str]:
        """Each jump in words."""
        texts = []
        for size, ratio in zip(self.size.tolist(), self.split_ratios().tolist(), strict=True):
            like = f"{ratio}-for-1" if size < 0 else f"1-for-{ratio}"
            move = f"jump of {np.expm1(size):+.0%}"
            texts.append(f"{move}, like a {like} split" if ratio else move)
        return texts


class SplitError(ValueError):
    """Some jumps may be splits. ``jumps`` lists them all: ticker, date and finding."""

    jumps: pd.DataFrame


def find_jumps(moves: np.ndarray, missing: np.ndarray) -> tuple[Jumps, Jumps]:
    """The bad ticks and the other large jumps.

    ``moves`` are the log returns of filled prices, and ``missing`` marks the prices not quoted.
    """
    # The median lies between a day's extremes, so most days need none.
    low, high = np.fmin.reduce(moves, axis=1), np.fmax.reduce(moves, axis=1)
    days = np.flatnonzero(np.maximum(high, 0) - np.minimum(low, 0) > _LARGE)
    net = np.where(missing[days + 1], np.nan, moves[days])
    net -= _market(net)[:, None]
    column, day = np.nonzero(np.abs(net.T) > _LARGE)
    jumps = Jumps(column, days[day] + 1, net[day, column])

    column, row, size = jumps
    returned = (
        (column[1:] == column[:-1])
        & (np.maximum(np.abs(size[1:]), np.abs(size[:-1])) >= _HALVED)
        & (np.abs(size[1:] + size[:-1]) < _BACK)
    )
    tick, rebound = np.zeros((2, len(row)), bool)
    for at in np.flatnonzero(returned):
        if not rebound[at] and missing[row[at] + 1 : row[at + 1], column[at]].all():
            tick[at] = rebound[at + 1] = True
    return jumps.where(tick), jumps.where(~tick & ~rebound)


def _market(moves: np.ndarray) -> np.ndarray:
    """Each row's median, or 0 where too few stocks are quoted to tell the market from a stock."""
    ordered = np.sort(moves, axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(moves))
    middle = (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
    return np.where(counts >= 3, middle, 0)


def check_splits(splits: Splits) -> None:
    """Refuse a ``splits`` argument of the wrong form."""
    if splits is not None:
        for choice in splits.values() if isinstance(splits, Mapping) else [splits]:
            check_choice(choice, "splits", _CHOICES)


def check_split_tickers(splits: Splits, tickers: pd.Index) -> None:
    """Refuse a choice for a stock that is not there, which is most likely a slip."""
    if isinstance(splits, Mapping):
        named = {which[0] if isinstance(which, tuple) else which for which in splits}
        if unknown := [name for name in named if name != "*" and name not in tickers]:
            raise ValueError(f"splits= names {listed(sorted(map(repr, unknown)))}, not in the data")


def choices(jumps: Jumps, splits: Splits, dates: pd.Index, tickers: pd.Index) -> np.ndarray:
    """For each jump, "adjust", "keep", or "" if it is like a split and ``splits`` is silent."""
    chosen = np.full(len(jumps.row), "keep", object)
    like_splits = np.flatnonzero(jumps.split_ratios())
    if not isinstance(splits, Mapping):
        chosen[like_splits] = splits or ""
        return chosen
    dated = [(*which, choice) for which, choice in splits.items() if isinstance(which, tuple)]
    for at in like_splits:
        ticker, date = tickers[jumps.column[at]], dates[jumps.row[at]]
        exact = (choice for name, day, choice in dated if name == ticker and _falls_on(date, day))
        chosen[at] = next(exact, splits.get(ticker, splits.get("*", "")))
    return chosen


def _falls_on(date: Any, day: Any) -> bool:
    if not isinstance(date, pd.Timestamp):
        return str(date) == str(day)
    span = as_date(day, "splits")
    return span.start_time <= date.tz_localize(None) <= span.end_time


def refuse_unsettled(jumps: Jumps, dates: pd.Index, tickers: pd.Index) -> None:
    """Stop if there are any of these jumps, since prices cannot tell a split from a crash."""
    if not len(jumps.row):
        return
    table = pd.DataFrame(
        {"ticker": tickers[jumps.column], "date": dates[jumps.row], "finding": jumps.describe()}
    ).sort_values(["date", "ticker"], key=_sortable, ignore_index=True)
    shown = "; ".join(f"{name} on {spell(date)}: {what}" for name, date, what in table[:5].values)
    more = f"; and {len(table) - 5:,} more" if len(table) > 5 else ""
    error = SplitError(
        f"prices cannot tell a split from a real move ({shown}{more}).\n"
        'Pass splits="adjust" to undo each by its exact ratio, splits="keep" if they are real, or '
        f'a choice per stock, such as splits={{"{table["ticker"][0]}": "keep", "*": "adjust"}}'
    )
    error.jumps = table
    raise error


def _sortable(column: pd.Series) -> pd.Series:
    return column.astype(str) if column.dtype == object else column


def undo_splits(prices: np.ndarray, jumps: Jumps) -> None:
    """Scale the prices before each split by its exact ratio, in place; the latest stay."""
    for column, row, size, ratio in zip(*jumps, jumps.split_ratios(), strict=True):
        before = prices[:row, column]
        (np.divide if size < 0 else np.multiply)(before, ratio, out=before)
