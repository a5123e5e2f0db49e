"""From prices to complete returns.

``returns`` is ``as_quotes`` and then ``clean``. Code that cleans many windows of one panel calls
``as_quotes`` and ``require_settled_splits`` once, and ``clean`` on each ``Quotes.take``.
"""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from comove._kinds import KINDS, Kind, to_returns
from comove.cleaning import _gaps as gap_rules
from comove.cleaning import _jumps as jump_rules
from comove.cleaning._gaps import Gaps
from comove.cleaning._jumps import Splits
from comove.cleaning._quotes import Quotes, as_quotes
from comove.cleaning._result import Returns
from comove.io._audit import Findings, audit_table
from comove.io._timeline import FREQUENCIES, period_ends
from comove.runtime._checks import check_choice, check_count
from comove.runtime._warnings import DataWarning


@dataclass(frozen=True)
class Rules:
    """The choices that cleaning leaves to the user, checked. ``returns`` describes them."""

    kind: Kind = "log"
    max_gap: int | None = 5
    splits: Splits = None
    frequency: str | None = None

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", KINDS)
        jump_rules.check_splits(self.splits)
        if self.max_gap is not None:
            check_count(self.max_gap, "max_gap", 0)
        if self.frequency is not None:
            check_choice(self.frequency, "frequency", FREQUENCIES)

    @property
    def longest_gap(self) -> float:
        return math.inf if self.max_gap is None else self.max_gap


def returns(
    data: Any,
    kind: Kind = "log",
    *,
    given: str = "prices",
    start: Any = None,
    end: Any = None,
    frequency: str | None = None,
    max_gap: int | None = 5,
    splits: Splits = None,
) -> Returns:
    """Clean prices and take their returns, with a record of everything that was changed.

    Short gaps are filled forward, and bad ticks and impossible prices count as gaps. A stock that
    lists late, is delisted, halts for long or never moves is left out. If the audit has any row,
    one ``DataWarning`` sums it up. ``data`` is never modified.

    Parameters
    ----------
    data : pandas or polars DataFrame, or array, days x stocks
        Dates may be the index or a column. Long tables and yfinance's frames are taken too.
    kind : {"log", "simple", "diff"}
        The returns to give. "diff" is the change in price, as in Back and Weigend.
    given : {"prices", "simple", "log", "percent", "log_percent"}
        What ``data`` holds. Returns are compounded from 100 and cleaned as prices are.
    start, end : date or str, optional
        The first and last rows to use. ``end="2020"`` includes all of that year.
    frequency : {"daily", "weekly", "monthly"}, optional
        After cleaning, use only the last row of each period. Weeks end on Friday.
    max_gap : int or None
        The most missing rows in a run to fill. None fills without limit, as Lewis does.
    splits : {"adjust", "keep"} or dict, optional
        What to do with a jump within 4% of a split ratio. A dict gives a choice for each ticker or
        ``(ticker, date)``, and for ``"*"``, the rest.

    Returns
    -------
    Returns

    Raises
    ------
    ValueError
        If a jump may be a split and ``splits`` does not settle it (the error's ``jumps`` lists them
        all), if the values are not what ``given`` says, or if a repeated date's rows disagree.
    """
    rules = Rules(kind, max_gap, splits, frequency)
    quotes = as_quotes(data, given, start, end)
    jump_rules.check_split_tickers(splits, quotes.tickers)
    result = clean(quotes, rules, ask_about_splits=True)
    if len(result.audit):
        warnings.warn(f"{result.summary()} The audit has the details.", DataWarning, stacklevel=2)
    return result


def require_settled_splits(quotes: Quotes, rules: Rules) -> None:
    """Raise the error of ``returns`` for unsettled split-like jumps, in any stock at any date."""
    jump_rules.check_split_tickers(rules.splits, quotes.tickers)
    if isinstance(rules.splits, str):
        return
    missing = gap_rules.unusable(quotes.values)
    rows = np.flatnonzero(~missing.all(axis=1))
    missing, dates = missing[rows], quotes.dates[rows]
    prices = np.where(missing, np.nan, quotes.values[rows])
    gaps = Gaps.of(missing)
    gaps.where(gaps.fillable(rules.longest_gap)).fill(prices)
    _, jumps = jump_rules.find_jumps(to_returns(prices, "log"), missing)
    chosen = jump_rules.choices(jumps, rules.splits, dates, quotes.tickers)
    jump_rules.refuse_unsettled(jumps.where(chosen == ""), dates, quotes.tickers)


def clean(quotes: Quotes, rules: Rules, *, ask_about_splits: bool = False) -> Returns:
    """The returns of ``quotes``, from those rows alone and without a warning.

    Unless ``ask_about_splits``, an unsettled split-like jump is kept and listed in the audit: at
    the edge of a window, it may be half of a bad tick.
    """
    missing = gap_rules.unusable(quotes.values)
    rows, trimmed = gap_rules.rows_to_keep(missing, rules.longest_gap)
    _require_rows(len(rows))
    kept = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
    work = _Cleaning(quotes.values[kept], missing[kept], quotes.dates[kept], quotes.tickers, rules)
    work.mend_jumps(ask_about_splits)
    work.resample()
    prices, moves = work.finish()
    found = [each._replace(rows=_at(rows, each.rows)) for each in work.findings]
    audit = audit_table([*quotes.findings, *trimmed, *found], quotes.dates, quotes.tickers)
    return Returns(moves, rules.kind, audit, prices)


class _Cleaning:
    """Prices part of the way through cleaning, which begins by filling the short gaps.

    ``prices`` and ``moves``, their log returns, hold only ``columns`` of the input. Findings
    name columns by their position in the input.
    """

    def __init__(
        self, raw: np.ndarray, missing: np.ndarray, dates: pd.Index, tickers: pd.Index, rules: Rules
    ) -> None:
        self.dates, self.tickers, self.rules = dates, tickers, rules
        self.findings: list[Findings] = []
        self.kept = np.ones(len(tickers), bool)
        gaps = Gaps.of(missing)
        self._leave_out(gap_rules.reasons_to_leave_out(gaps, len(raw), rules.longest_gap))
        self.columns = np.flatnonzero(self.kept)
        self.prices = raw.copy("K") if self.kept.all() else _columns(raw, self.columns)
        self.missing = missing if self.kept.all() else _columns(missing, self.columns)

        gaps = gaps.where(self.kept[gaps.column])
        gaps._replace(column=np.searchsorted(self.columns, gaps.column)).fill(self.prices)
        self.findings += gap_rules.filled_gaps(gaps, raw)
        if rules.frequency in (None, "daily"):
            self.findings += gap_rules.calendars_differ(gaps, len(raw))
        self.moves = to_returns(self.prices, "log")

    def mend_jumps(self, ask_about_splits: bool) -> None:
        """Fill over bad ticks, undo the splits that were chosen, and list the other jumps."""
        ticks, jumps = jump_rules.find_jumps(self.moves, self.missing)
        if len(ticks.row):
            self._fill_ticks(ticks)
            jumps = jumps.where(self.kept[self.columns[jumps.column]])
        if not len(jumps.row):
            return
        tickers = self.tickers[self.columns]
        chosen = jump_rules.choices(jumps, self.rules.splits, self.dates, tickers)
        if ask_about_splits:
            jump_rules.refuse_unsettled(jumps.where(chosen == ""), self.dates, tickers)
        splits, others = jumps.where(chosen == "adjust"), jumps.where(chosen != "adjust")
        jump_rules.undo_splits(self.prices, splits)
        self._update_moves(splits.column)
        for action, some in (("adjusted", splits), ("kept", others)):
            self.findings.append(
                Findings(action, some.describe(), some.row, self.columns[some.column])
            )

    def resample(self) -> None:
        """Keep the last row of each period."""
        if self.rules.frequency is not None:
            ends = period_ends(self.dates, self.rules.frequency)
            _require_rows(len(ends))
            self.prices, self.dates = self.prices[ends], self.dates[ends]
            self.moves = to_returns(self.prices, "log")

    def finish(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Leave out what never moves, and label the prices and returns that remain."""
        days = len(self.moves)
        still = (self.moves == 0).sum(axis=0, dtype=np.int32)
        constant = (still == days) & self.kept[self.columns]
        self._leave_out([Findings("left out", "constant price", None, self.columns[constant])])
        stale = (still > days / 2) & (days >= 20)
        texts = [f"price unchanged on {count / days:.0%} of rows" for count in still[stale]]
        self.findings.append(Findings("kept", texts, None, self.columns[stale]))
        if len(still) >= 5 and still.min() >= (often := max(3, 0.01 * days)):
            shut = days - np.count_nonzero(self.moves.any(axis=1))
            if shut >= often:
                text = f"no price changed on {shut:,} rows, as when closed days are filled forward"
                self.findings.append(Findings("kept", text))

        prices, moves = self.prices, self.moves
        if not (remain := self.kept[self.columns]).all():
            prices, moves = prices[:, remain], moves[:, remain]
        if self.rules.kind != "log":
            moves = to_returns(prices, self.rules.kind)
        tickers = self.tickers if self.kept.all() else self.tickers[self.kept]
        self.findings = [self._of_kept_stocks(each) for each in self.findings]
        return (
            pd.DataFrame(prices, self.dates, tickers, copy=False),
            pd.DataFrame(moves, self.dates[1:], tickers, copy=False),
        )

    def _fill_ticks(self, ticks: jump_rules.Jumps) -> None:
        columns, which = np.unique(ticks.column, return_inverse=True)
        missing = self.missing[:, columns]
        missing[ticks.row, which] = True
        gaps = Gaps.of(missing)
        gaps = gaps._replace(column=columns[gaps.column])
        texts = [f"bad tick: {np.expm1(size):+.0%}, and then back" for size in ticks.size]
        self.findings.append(Findings("filled", texts, ticks.row, self.columns[ticks.column]))
        gaps.fill(self.prices)
        self._update_moves(columns)
        gaps = gaps._replace(column=self.columns[gaps.column])
        self._leave_out(gap_rules.reasons_to_leave_out(gaps, len(missing), self.rules.longest_gap))

    def _update_moves(self, columns: np.ndarray) -> None:
        columns = np.unique(columns)
        self.moves[:, columns] = to_returns(self.prices[:, columns], "log")

    def _leave_out(self, reasons: Iterable[Findings]) -> None:
        for reason in reasons:
            self.kept[reason.columns] = False
            self.findings.append(reason)
        if not self.kept.any():
            causes = ", ".join(sorted(set(self._causes())))
            raise ValueError(
                f"every stock would be left out ({causes}). Choose a window in which they trade "
                "with start= and end=, or fill longer gaps with max_gap="
            )

    def _causes(self) -> Iterator[str]:
        for action, text, _, columns in self.findings:
            if action == "left out" and columns is not None and len(columns):
                yield (text if isinstance(text, str) else text[0]).partition(":")[0]

    def _of_kept_stocks(self, findings: Findings) -> Findings:
        """A stock that is left out has that one row in the audit."""
        action, text, rows, columns = findings
        if action == "left out" or columns is None or (kept := self.kept[columns]).all():
            return findings
        return Findings(action, np.asarray(text, object)[kept], _at(rows, kept), columns[kept])


def _columns(array: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``array[:, columns]``, copied along whichever axis is contiguous."""
    return array.take(columns, axis=1) if array.flags.c_contiguous else array[:, columns]


def _at(array: np.ndarray | None, positions: np.ndarray | None) -> np.ndarray | None:
    return None if array is None or positions is None else array[positions]


def _require_rows(count: int) -> None:
    if count < 2:
        raise ValueError(f"returns need at least 2 rows of prices, and there are {count}")
