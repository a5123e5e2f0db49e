"""What the caller says about splits, and the error that asks where they have said nothing."""

import re
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from comove.io._tickers import find_tickers
from comove.io._timeline import as_date, wall_clock
from comove.panel import near_spellings
from comove.runtime._messages import listed, spell

# A key is a ticker, a (ticker, date) pair or "*". A value is a word, or a ratio such as 2 or "3:2".
Splits: TypeAlias = Literal["adjust", "keep"] | Mapping[Any, str | float] | None


class SplitError(ValueError):
    """Some jumps may be splits, and ``splits=`` does not say whether they are.

    Attributes
    ----------
    jumps : DataFrame
        All of them: ``ticker``, ``date``, ``finding``, and ``volatility``, which is the stock's
        mean absolute return on the five rows each side of the jump, over its usual one.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(5, 100).prices
    >>> prices.iloc[:50, 0] *= 2
    >>> try:
    ...     cm.returns(prices)
    ... except cm.SplitError as error:
    ...     print(error.jumps["ticker"].tolist())
    ['SIM000']
    """

    jumps: pd.DataFrame


class Choice(NamedTuple):
    """What to do with the jumps that end on rows ``start`` to ``stop - 1`` of ``column``.

    A ``pinned`` choice names one move, and applies to it however small it is.
    """

    key: Hashable
    action: str | float
    column: int
    start: int
    stop: int
    pinned: bool = False


class Choices(NamedTuple):
    """``splits`` in terms of a panel's rows and columns. A later choice overrides an earlier."""

    default: str
    named: list[Choice]

    @classmethod
    def of(cls, splits: Splits, dates: pd.Index, tickers: pd.Index, missing: np.ndarray) -> Self:
        """The choices that concern this panel, in which ``missing`` marks the prices not quoted."""
        if not isinstance(splits, Mapping):
            return cls(splits or "", [])
        named = []
        for key, column, day in _keys(splits, tickers):
            if column < 0:
                continue
            action = _action(splits[key])
            if day is None:
                named.append(Choice(key, action, column, 0, len(dates)))
                continue
            start, stop, one_day = _rows(day, dates)
            if one_day and not isinstance(action, str):
                stop = start + 1
            if start < len(dates) and stop > 1:
                # A move shows when the stock is next quoted.
                first = start + int(missing[start:, column].argmin())
                pinned = stop - start == 1 and action != "keep" and not missing[first, column]
                named.append(Choice(key, action, column, first, max(stop, first + 1), pinned))
        named.sort(key=lambda choice: choice.start - choice.stop)
        return cls(str(splits.get("*", "")), named)

    def from_row(self, row: int) -> Self:
        """The same choices, for a panel that begins at ``row``."""
        moved = [each._replace(start=each.start - row, stop=each.stop - row) for each in self.named]
        return self._replace(named=moved)


def check_splits(splits: Splits) -> None:
    """Refuse a ``splits`` argument of the wrong form."""
    general = splits.get("*") if isinstance(splits, Mapping) else splits
    if general is not None and not (isinstance(general, str) and general in ("adjust", "keep")):
        raise ValueError(
            f'splits must be "adjust" or "keep", not {general!r}, unless it names a stock'
        )
    for action in splits.values() if isinstance(splits, Mapping) else ():
        _action(action)


def check_split_keys(splits: Splits, tickers: pd.Index, first: object, last: object) -> None:
    """Refuse a choice for a stock that is not there, or dated outside ``first`` to ``last``."""
    if not isinstance(splits, Mapping):
        return
    keys = _keys(splits, tickers)
    if unknown := [key if day is None else key[0] for key, column, day in keys if column < 0]:
        raise ValueError(
            f"splits= names {listed(sorted(map(repr, unknown)))}, not in the data"
            + near_spellings(unknown, tickers.tolist())
        )
    for key, _, day in keys:
        if day is not None and first is not None and _rows(day, pd.Index([first]), False)[1] == 0:
            raise ValueError(f"splits= names {key!r}, but the data begins on {spell(first)}")
        if day is not None and last is not None and _rows(day, pd.Index([last]))[0] == 1:
            raise ValueError(f"splits= names {key!r}, but the data ends on {spell(last)}")


def unsettled_error(table: pd.DataFrame) -> SplitError:
    """The error for the jumps in ``table``, which has the columns of ``SplitError.jumps``."""
    table = table.sort_values(["date", "ticker"], key=_sortable, ignore_index=True)
    shown = "; ".join(
        f"{name} on {spell(date)}: {what}"
        + (f", amid {volatility:.1f} times its usual volatility" if volatility > 0 else "")
        for name, date, what, volatility in table[:5].to_numpy(object)
    )
    more = f"; and {len(table) - 5:,} more" if len(table) > 5 else ""
    error = SplitError(
        f"prices cannot tell a split from a real move ({shown}{more}). The days around a split "
        "are about as volatile as usual, and those around a crash are often several times that.\n"
        'Pass splits="adjust" to undo each by its exact ratio, splits="keep" if they are real, or '
        f'a choice per stock, such as splits={{"{table["ticker"][0]}": "keep", "*": "adjust"}}'
    )
    error.jumps = table
    return error


def _sortable(column: pd.Series) -> pd.Series:
    return column.map(str) if column.dtype == object else column


def _action(choice: object) -> str | float:
    """A choice as "adjust", "keep", or the number of new shares for each old one."""
    if isinstance(choice, str):
        if choice in ("adjust", "keep"):
            return choice
        number = r"(\d+(?:\.\d+)?)"
        if parts := re.fullmatch(rf"{number}(?:(?::|/|[- ]for[- ]){number})?", choice):
            new, old = float(parts[1]), float(parts[2] or 1)
            if new and old:
                return new / old
    elif isinstance(choice, Real) and not isinstance(choice, bool) and 0 < float(choice) < np.inf:
        return float(choice)
    raise ValueError(
        f'splits must be "adjust", "keep", or a ratio such as 2 or "3:2", not {choice!r}'
    )


def _keys(splits: Mapping[Any, str | float], tickers: pd.Index) -> list[tuple[Any, int, object]]:
    """Each key but "*", with its stock's column or -1, and its date if it has one."""
    keys = [key for key in splits if key != "*"]
    whole = find_tickers(keys, tickers)  # A ticker may itself be a tuple.
    dated = [
        isinstance(key, tuple) and len(key) == 2 and column < 0
        for key, column in zip(keys, whole, strict=True)
    ]
    pairs = [key if has_date else (key, None) for key, has_date in zip(keys, dated, strict=True)]
    columns = find_tickers([ticker for ticker, _ in pairs], tickers).tolist()
    return [(key, at, day) for key, at, (_, day) in zip(keys, columns, pairs, strict=True)]


def _rows(day: object, dates: pd.Index, or_next: bool = True) -> tuple[int, int, bool]:
    """The rows that fall on ``day``, or else the next, and whether it is no more than a day."""
    if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        rows = np.flatnonzero(dates.astype(str) == str(day))
        return (int(rows[0]), int(rows[0]) + 1, True) if len(rows) else (0, 1, True)
    span = as_date(day, "splits", dates)
    ends = dates.end_time if isinstance(dates, pd.PeriodIndex) else wall_clock(dates)
    start = np.count_nonzero(ends < span.start_time)
    stop = np.count_nonzero(wall_clock(dates) <= span.end_time)
    one_day = span.start_time.date() == span.end_time.date()
    return int(start), int(max(stop, start + or_next)), one_day
