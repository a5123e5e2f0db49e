"""Prices in the order of time, with their faults still in them: what cleaning starts from."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from comove.cleaning._result import Returns
from comove.io._audit import Findings, as_findings
from comove.io._compounding import as_prices, checked
from comove.io._in_memory import as_wide
from comove.io._options import Given
from comove.io._sessions import Clock
from comove.io._timeline import Date, window
from comove.panel import Data
from comove.runtime._checks import check_choice

Prices: TypeAlias = "Data | pd.Series"


@dataclass(frozen=True, eq=False)
class Quotes:
    """Float64 prices, days x stocks, with one row a date, oldest first, and NaN where missing.

    ``values`` may be the caller's own array: never write to it, and never keep it in a result.
    ``findings`` says what it took to read them, and ``clock`` how their stamps became dates.
    """

    values: np.ndarray
    dates: pd.Index
    tickers: pd.Index
    findings: tuple[Findings, ...] = ()
    clock: Clock | None = None

    def take(self, rows: slice, columns: slice | np.ndarray = slice(None)) -> "Quotes":
        """Some rows of some columns, which know nothing of the others."""
        return Quotes(self.values[rows, columns], self.dates[rows], self.tickers[columns])


def as_quotes(
    data: Prices,
    given: Given = "prices",
    start: Date | None = None,
    end: Date | None = None,
    clock: Clock | None = None,
) -> Quotes:
    """Take what ``returns`` takes, and put it in order. Returns are compounded into prices.

    A row or two cannot show whether stamps are daily bars', or in which zone. The ``clock`` of
    earlier quotes from the same source says so.
    """
    quotes = as_given(data, given, start, end, clock)
    if given == "prices" or isinstance(data, Returns):
        return quotes
    values, dates = as_prices(quotes.values, quotes.dates, given)
    added = len(dates) - len(quotes.dates)
    findings = [
        each._replace(rows=None if each.rows is None else each.rows + added)
        for each in quotes.findings
    ]
    return replace(quotes, values=values, dates=dates, findings=tuple(findings))


def as_given(
    data: Prices,
    given: Given = "prices",
    start: Date | None = None,
    end: Date | None = None,
    clock: Clock | None = None,
) -> Quotes:
    """As ``as_quotes``, but returns stay returns, in their own unit. A ``Returns`` gives prices."""
    check_choice(given, "given", Given)
    if isinstance(data, Returns):
        prices, rows = data.prices, window(data.prices.index, start, end)
        return Quotes(prices.to_numpy(), prices.index, prices.columns).take(rows)
    values, dates, tickers, notes, _, clock = as_wide(data, given, clock)
    if start is not None or end is not None:
        rows = window(dates, start, end)
        values, dates = values[rows], dates[rows]
    # NumPy reduces slowly along short contiguous rows.
    values = checked(np.asfortranarray(values) if len(tickers) < 16 else values, given)
    return Quotes(values, dates, tickers, tuple(as_findings(notes, dates, tickers)), clock)
