"""Filling gaps and mending jumps, for stocks with a complete history and for the others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove._kinds import Kind, to_returns
from comove.cleaning._gaps import GapLimit, Gaps
from comove.cleaning._jumps import Jumps, judge_jumps
from comove.cleaning._splits import Choices, Splits
from comove.io._timeline import is_daily


class Repaired(NamedTuple):
    """Log returns, the jumps among them, and the gaps that bad ticks made too long to fill."""

    moves: np.ndarray
    jumps: Jumps
    choices: Choices
    long: Gaps


def repair(
    prices: np.ndarray,
    missing: np.ndarray,
    gaps: Gaps,
    limit: GapLimit,
    splits: Splits,
    dates: pd.Index,
    tickers: pd.Index,
) -> Repaired:
    """Fill short gaps and bad ticks, blank long gaps, and undo the chosen splits, all in place.

    ``gaps`` are the runs of ``missing``, which is left as it is.
    """
    if len(gaps.start):
        gaps.fill(prices, limit.short(gaps))
    moves = to_returns(prices, "log")
    choices = Choices.of(splits, dates, tickers, missing)
    jumps = judge_jumps(moves, missing, choices, is_daily(dates))
    if not len(jumps.row):
        return Repaired(moves, jumps, choices, Gaps(*[jumps.row] * 3))

    ticks, adjusted = (jumps.where(jumps.verdict == verdict) for verdict in ("tick", "adjust"))
    columns, which = np.unique(ticks.column, return_inverse=True)
    holes = missing[:, columns]
    holes[ticks.row, which] = True
    gaps = Gaps.of(holes)
    gaps = gaps._replace(column=columns[gaps.column])
    short = limit.short(gaps)
    gaps.fill(prices, short)
    adjusted.undo_splits(prices)
    changed = np.union1d(columns, adjusted.column)
    moves[:, changed] = to_returns(prices[:, changed], "log")
    return Repaired(moves, jumps, choices, gaps.where(~short))


@dataclass(frozen=True, eq=False)
class LeftOut:
    """What it takes to clean the stocks that were left out, if that is ever asked for.

    ``kept`` marks the other ``tickers``, whose cleaned prices are ``cleaned``. ``raw`` and
    ``missing`` hold the rest. Returns are taken between the rows ``ends``, or between all.
    """

    kept: np.ndarray
    cleaned: np.ndarray
    raw: np.ndarray
    missing: np.ndarray
    limit: GapLimit
    splits: Splits
    dates: pd.Index
    tickers: pd.Index
    ends: np.ndarray | None

    def quoted(self) -> np.ndarray:
        """Which of the tickers have any usable price."""
        return self._beside(np.True_, np.asarray(~self.missing.all(axis=0)))

    def last_prices(self) -> np.ndarray:
        """Each ticker's last usable price. Cleaning never rescales it."""
        rows = len(self.raw) - 1 - self.missing[::-1].argmin(axis=0)
        return self._beside(self.cleaned[-1], self.raw[rows, np.arange(len(rows))])

    def returns(self, kind: Kind) -> np.ndarray:
        """Every ticker's returns, with NaN where one is not known."""
        prices, missing = (
            self._beside(self.cleaned, self.raw),
            self._beside(np.False_, self.missing),
        )
        moves, jumps, *_ = repair(
            prices, missing, Gaps.of(missing), self.limit, self.splits, self.dates, self.tickers
        )
        unknown = np.isnan(moves)
        unknown[:, ~(np.abs(moves) > 0).any(axis=0)] = True
        unsettled = jumps.where(jumps.verdict == "")
        unknown[unsettled.row - 1, unsettled.column] = True
        # The kept stocks stood beside the others only to give each day's median return.
        prices[:, self.kept], unknown[:, self.kept] = self.cleaned, False
        if self.ends is not None:
            prices = prices[self.ends]
            unknown = np.logical_or.reduceat(unknown, self.ends[:-1])
        return np.where(unknown, np.nan, to_returns(prices, kind))

    def _beside(self, kept: np.ndarray | np.generic, others: np.ndarray) -> np.ndarray:
        whole = np.empty((*others.shape[:-1], len(self.kept)), others.dtype)
        whole[..., self.kept], whole[..., ~self.kept] = kept, others
        return whole
