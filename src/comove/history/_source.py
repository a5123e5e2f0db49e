"""The rows that a history has been given, and how later rows join them."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from comove._frames import followed_by
from comove.cleaning._gaps import unusable
from comove.cleaning._quotes import Prices, Quotes, as_given
from comove.io._audit import Findings, audit_table
from comove.io._compounding import as_prices
from comove.io._limits import check_shape
from comove.io._options import Given
from comove.io._sessions import Clock
from comove.risk._update import as_row, growth_of, last_usable, refuse_other_scale
from comove.runtime._messages import listed, spell

_AGREE = 2e-6  # Returns are often saved to six decimals.


class Source(NamedTuple):
    """Prices or returns as they were given, and the audit of reading them."""

    values: np.ndarray
    dates: pd.Index
    tickers: pd.Index
    audit: pd.DataFrame
    clock: Clock | None

    @classmethod
    def of(cls, quotes: Quotes) -> Self:
        audit = audit_table(quotes.findings, quotes.dates, quotes.tickers)
        values = np.array(quotes.values, order="C")
        return cls(values, quotes.dates, quotes.tickers, audit, quotes.clock)

    def trading_days(self, given: Given) -> tuple[Quotes, pd.DataFrame]:
        """The prices without their blank rows, and the audit of what concerns no one window."""
        values, dates = as_prices(self.values, self.dates, given)
        quoted = ~unusable(values)
        if not quoted.any():
            raise ValueError("there are no prices: every value is missing, zero or negative")
        opening = quoted.any(axis=1).argmax()
        # Compounding puts a first price on the row before the first return, which must not give
        # away tomorrow's listing by making today a trading day.
        quoted[quoted.argmax(axis=0), np.arange(quoted.shape[1])] = False
        trading = np.logical_or.reduce(quoted, axis=1)
        trading[opening] = True
        if trading.all():
            return Quotes(values, dates, self.tickers), self.audit
        blank = Findings("trimmed", "no stock has a return", np.flatnonzero(~trading))
        audit = joined_audits(self.audit, audit_table([blank], dates, self.tickers))
        return Quotes(values[trading], dates[trading], self.tickers), audit

    def extended(self, data: Prices, given: Given, own: Given) -> "Source":
        """With the rows of ``data`` that are new. New tickers come last, with their own past."""
        later = as_given(as_row(data), given, clock=self.clock)
        if isinstance(data, np.ndarray | list):
            if not isinstance(self.dates, pd.RangeIndex) or len(later.tickers) != len(self.tickers):
                raise ValueError("an array can only follow an array, with as many columns")
            later = replace(later, dates=later.dates + self.dates.stop, tickers=self.tickers)
        if not later.tickers.isin(self.tickers).any():
            raise ValueError(
                f"none of these tickers ({listed(map(repr, later.tickers), 3)}) is among the "
                f"history's ({listed(map(repr, self.tickers), 3)})"
            )
        try:
            new = np.asarray(later.dates > self.dates[-1])
        except TypeError:
            raise ValueError(
                f"these rows are labelled like {later.dates[0]!r}, and the history's like "
                f"{self.dates[-1]!r}"
            ) from None

        unknown = later.tickers[~later.tickers.isin(self.tickers)]
        tickers = (
            self.tickers.append(unknown).rename(self.tickers.name) if len(unknown) else self.tickers
        )
        dates = followed_by(self.dates, later.dates[new]) if new.any() else self.dates
        check_shape(len(dates), len(tickers))
        values = np.full((len(dates), len(tickers)), np.nan)
        values[: len(self.dates), : len(self.tickers)] = self.values
        rows, columns = dates.get_indexer(later.dates), tickers.get_indexer(later.tickers)
        if (
            skipped := (rows < 0) & (later.dates > dates[0]) & ~np.isnan(later.values).all(1)
        ).any():
            raise ValueError(
                f"{spell(later.dates[skipped][0])} is before the history's last day, but it never "
                "saw that day; run it again from the start"
            )
        theirs, rows = later.values[rows >= 0], rows[rows >= 0]
        if given != own:
            theirs = _as_prices(values[:, columns], rows, growth_of(theirs, given), own)
        _take_in(values, theirs, rows, columns, len(self.dates), dates, tickers, own == "prices")
        audit = audit_table(later.findings, later.dates, later.tickers)
        return Source(values, dates, tickers, joined_audits(self.audit, audit), self.clock)


def joined_audits(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Both, by date, with nothing twice."""
    if second.empty or first.empty:
        return second if first.empty and len(second) else first
    both = pd.concat([first, second]).drop_duplicates()
    return both.sort_values("date", kind="stable", na_position="first", ignore_index=True)


def _as_prices(ours: np.ndarray, rows: np.ndarray, growth: np.ndarray, own: Given) -> np.ndarray:
    """Returns as the prices that they give, each from the last price before it."""
    if own != "prices":
        raise ValueError(f'this history was made from returns, so it needs given="{own}"')
    prices, nothing = np.empty_like(growth), np.full(ours.shape[1], np.nan)
    last, done = nothing, 0
    for at, row in enumerate(rows):
        last, done = last_usable(ours[done:row], last), row
        prices[at] = last * growth[at]
        # A stock's first return gives it a price to go on from.
        prices[at] = np.where(
            np.isnan(last) & np.isnan(ours[row]) & ~np.isnan(growth[at]), 100, prices[at]
        )
        ours[row] = np.where(np.isnan(ours[row]), prices[at], ours[row])
    return prices


def _take_in(
    values: np.ndarray,
    theirs: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    seen: int,
    dates: pd.Index,
    tickers: pd.Index,
    are_prices: bool,
) -> None:
    """Write the new rows into ``values``, if the others agree with it.

    A gap that has been seen stays one, except in a stock that has had no value at all.
    """
    cells = np.ix_(rows, columns)
    ours = values[cells]
    with np.errstate(invalid="ignore"):
        apart = np.abs(ours - theirs) > _AGREE * (np.abs(ours) if are_prices else 1)
    for row, column in np.argwhere(apart)[:1]:
        raise ValueError(
            f"these rows disagree with the history: {tickers[columns[column]]} has "
            f"{theirs[row, column]:.8g} on {spell(dates[rows[row]])}, and had "
            f"{ours[row, column]:.8g}. If the vendor has adjusted its earlier prices, pass the new "
            'days\' returns with given="simple"; if it has corrected them, run the history again'
        )
    unseen = np.isnan(values[:seen]).all(axis=0)[columns]
    values[cells] = np.where((rows >= seen)[:, None] | unseen, theirs, ours)
    if are_prices and len(values) > seen:
        refuse_other_scale(values[seen:], values[seen - 1])
