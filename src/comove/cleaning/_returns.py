"""From prices to complete returns.

``returns`` is ``as_quotes`` and then ``clean``. Code that cleans many windows of one panel calls
``as_quotes`` and ``require_settled_splits`` once, and ``clean`` on each ``Quotes.take``.
"""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from comove._kinds import Kind, to_returns
from comove.cleaning import _gaps as gap_rules
from comove.cleaning._gaps import GapLimit, Gaps
from comove.cleaning._jumps import Jumps, require_settled
from comove.cleaning._quotes import Prices, Quotes, as_quotes
from comove.cleaning._repair import LeftOut, repair
from comove.cleaning._result import Returns
from comove.cleaning._splits import Splits, check_split_keys, check_splits
from comove.io._audit import Findings, audit_table, needs_warning
from comove.io._options import Given
from comove.io._timeline import Date, Frequency, period_ends
from comove.runtime._checks import check_choice, check_count, check_number
from comove.runtime._warnings import DataWarning


@dataclass(frozen=True)
class Rules:
    """The choices that cleaning leaves to the user, checked. ``returns`` describes them."""

    kind: Kind = "log"
    max_gap: int | None = 5
    splits: Splits = None
    frequency: Frequency | None = None

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", Kind)
        check_splits(self.splits)
        if isinstance(self.splits, Mapping):
            object.__setattr__(self, "splits", dict(self.splits))
        if self.max_gap is not None:
            check_count(self.max_gap, "max_gap", 0)
        if self.frequency is not None:
            check_choice(self.frequency, "frequency", Frequency)


def returns(
    data: Prices,
    kind: Kind = "log",
    *,
    given: Given = "prices",
    start: Date | None = None,
    end: Date | None = None,
    frequency: Frequency | None = None,
    max_gap: int | None = 5,
    max_left_out: float = 0.5,
    splits: Splits = None,
) -> Returns:
    """Clean prices and take their returns, with a record of everything that was changed.

    Short gaps are filled. Bad ticks, impossible prices and a vendor's padding count as gaps. A
    stock that lists late, is delisted, halts for long or never moves is left out. If anything was
    changed or is worth a look, one ``DataWarning`` sums it up. ``data`` is never modified.

    Parameters
    ----------
    data : pandas or polars DataFrame, or array, days x stocks
        Dates may be the index or a column. Any layout that :func:`read_prices` takes will do.
    kind : {"log", "simple", "diff"}
        The returns to give. "diff" is the change in price, as in Back and Weigend.
    given : {"prices", "simple", "log", "percent", "log_percent"}
        What ``data`` holds. Returns are compounded from 100 and cleaned as prices are.
    start, end : date or str, optional
        The first and last rows to use. ``end="2020"`` includes all of that year.
    frequency : {"daily", "weekly", "monthly"}, optional
        After cleaning, use only the last row of each period. Weeks end on Friday.
    max_gap : int or None
        The most missing rows in a run to fill, besides those on which the stock's exchange was
        closed. None fills forward without limit, as Lewis does, and 0 fills nothing.
    max_left_out : float
        The largest share of the stocks that may be left out without an error.
    splits : {"adjust", "keep"} or dict, optional
        What to do with a jump within 4% of a split ratio. "adjust" also undoes near misses and
        3-for-2 splits. A dict gives a choice for a ticker, for a ``(ticker, date)``, and for
        ``"*"``, the rest. A named stock's choice may be a ratio, such as 2 or ``"3:2"``, and its
        "keep" also keeps what would be taken for a bad tick.

    Returns
    -------
    Returns
        The returns, the cleaned prices and the audit.

    Raises
    ------
    SplitError
        If a jump may be a split and ``splits`` does not settle it.
    ValueError
        If a choice in ``splits`` cannot be carried out, if too many stocks would be left out, if
        the values are not what ``given`` says, or if a repeated date's rows disagree.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(20, 300).prices
    >>> cm.returns(prices, "simple", end="2015", frequency="monthly")
    Returns (simple): 20 stocks x 11 periods, 2015-02-27 to 2015-12-31
    The data needed no cleaning.
    """
    rules = Rules(kind, max_gap, splits, frequency)
    check_number(max_left_out, "max_left_out", 0, 1)
    quotes = as_quotes(data, given, start, end)
    first, last = (
        quotes.dates[0] if start is None else None,
        quotes.dates[-1] if end is None else None,
    )
    check_split_keys(splits, quotes.tickers, first, last)
    result = clean(quotes, rules, ask_about_splits=True, max_left_out=max_left_out)
    if needs_warning(result._audit):
        warnings.warn(f"{result.summary()} The audit has the details.", DataWarning, stacklevel=2)
    return result


def require_settled_splits(quotes: Quotes, rules: Rules) -> None:
    """Raise the errors of ``returns`` about splits, for any stock at any date."""
    check_split_keys(rules.splits, quotes.tickers, None, None)
    if isinstance(rules.splits, str):
        return
    missing = gap_rules.unusable(quotes.values)
    rows = np.flatnonzero(~missing.all(axis=1))
    if len(rows) < 2:
        return
    prices, missing, dates = quotes.values[rows], missing[rows], quotes.dates[rows]
    gaps = Gaps.of(missing)
    limit = GapLimit.of(gaps, dates, len(quotes.tickers), rules.max_gap)
    moves, jumps, choices, _ = repair(
        prices, missing, gaps, limit, rules.splits, dates, quotes.tickers
    )
    require_settled(jumps, moves, choices, dates, quotes.tickers)


def clean(
    quotes: Quotes, rules: Rules, *, ask_about_splits: bool = False, max_left_out: float = 1
) -> Returns:
    """The returns of ``quotes``, from those rows alone and without a warning.

    Unless ``ask_about_splits``, an unsettled split-like jump is kept and listed in the audit: at
    the edge of a window, it may be half of a bad tick.
    """
    holes, tickers = gap_rules.unusable(quotes.values), quotes.tickers
    gap_rules.mark_padding(quotes.values, holes)
    rows, trimmed = gap_rules.rows_to_keep(holes)
    _require_rows(len(rows))
    raw, missing, dates = quotes.values, holes, quotes.dates
    if len(rows) < len(raw):
        part = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        raw, missing, dates = raw[part], missing[part], dates[part]
    ends = None if rules.frequency is None else period_ends(dates, rules.frequency)
    _require_rows(len(rows if ends is None else ends))

    gaps = Gaps.of(missing)
    limit = GapLimit.of(gaps, dates, len(tickers), rules.max_gap)
    audit = _AuditBuilder(raw, gaps, max_left_out)
    if len(gaps.start):
        audit.leave_out(gap_rules.reasons_to_leave_out(gaps.where(~limit.short(gaps)), raw))
        gaps = gaps.where(audit.kept[gaps.column])
        audit.findings += gap_rules.filled_gaps(gaps, raw, limit)
    if rules.frequency in (None, "daily"):
        audit.findings += gap_rules.calendars_differ(gaps, rows, holes)

    # From here on the arrays hold only ``columns``. Findings go by the input's positions.
    columns = np.flatnonzero(audit.kept)
    if audit.kept.all():
        prices, holes, names = raw.copy("K"), missing, tickers
    else:
        prices, holes, names = _columns(raw, columns), _columns(missing, columns), tickers[columns]
        gaps = gaps._replace(column=columns.searchsorted(gaps.column))
    moves, jumps, choices, long = repair(prices, holes, gaps, limit, rules.splits, dates, names)
    audit.note_jumps(jumps, long, columns)
    if ask_about_splits and (len(jumps.row) or choices.named):
        stays = audit.kept[columns]
        choices = choices._replace(named=[each for each in choices.named if stays[each.column]])
        require_settled(jumps.where(stays[jumps.column]), moves, choices, dates, names)

    if ends is not None:
        moves = to_returns(prices[ends], "log")
    audit.note_stillness(moves, columns)
    if not (stays := audit.kept[columns]).all():
        prices, moves, names = prices[:, stays], moves[:, stays], names[stays]
    others, labels = np.flatnonzero(~audit.kept), (dates.view(), tickers.view())
    rest = _columns(raw, others), _columns(missing, others)
    left_out = LeftOut(audit.kept, prices, *rest, limit, rules.splits, *labels, ends)
    if ends is not None:
        prices, dates = prices[ends], dates[ends]
    if rules.kind != "log":
        moves = to_returns(prices, rules.kind)
    return Returns(
        pd.DataFrame(moves, dates[1:], names.view(), copy=False),
        rules.kind,
        audit_table([*quotes.findings, *trimmed, *audit.close(rows)], quotes.dates, tickers),
        pd.DataFrame(prices, dates.view(), names.view(), copy=False),
        rules.frequency,
        left_out,
        quotes.clock,
    )


class _AuditBuilder:
    """The findings so far, and which stocks are still kept."""

    def __init__(self, raw: np.ndarray, gaps: Gaps, max_left_out: float) -> None:
        self.findings: list[Findings] = []
        self.kept = np.ones(raw.shape[1], bool)
        # A column that is empty on these rows is no loss.
        empty = gaps.column[gaps.stop - gaps.start == len(raw)]
        self._stocks = raw.shape[1] - np.count_nonzero(np.isnan(raw[:, empty]).all(axis=0))
        self._max_left_out = max_left_out

    def leave_out(self, reasons: Findings) -> None:
        """Leave some stocks out, each for a reason of its own, or stop if too few would remain."""
        self.kept[reasons.columns] = False
        self.findings.append(reasons)
        lost = self._stocks - np.count_nonzero(self.kept)
        if lost < self._stocks and lost <= self._max_left_out * self._stocks:
            return
        texts = (text for each in self.findings if each.action == "left out" for text in each.text)
        causes = Counter(text.partition(":")[0].lstrip("0123456789, ") for text in texts)
        why = "; ".join(f"{cause}: {count:,}" for cause, count in causes.most_common())
        advice = "Choose a window in which they trade with start= and end=, or fill longer gaps"
        if lost == self._stocks:
            raise ValueError(f"every stock would be left out ({why}). {advice} with max_gap=")
        raise ValueError(
            f"{lost:,} of the {self._stocks:,} stocks would be left out ({why}). {advice} with "
            "max_gap=. To go on with the others, pass max_left_out=1"
        )

    def note_jumps(self, jumps: Jumps, long: Gaps, columns: np.ndarray) -> None:
        """List the jumps, and leave out the stocks with gaps that bad ticks made too ``long``."""
        if not len(jumps.row):
            return
        long = long.where(np.unique(long.column, return_index=True)[1])
        texts = ["bad tick: with it, a gap is too long to fill"] * len(long.start)
        self.leave_out(Findings("left out", texts, long.start, columns[long.column]))
        ticks, splits = jumps.verdict == "tick", jumps.verdict == "adjust"
        for action, chosen in ("filled", ticks), ("adjusted", splits), ("kept", ~ticks & ~splits):
            some = jumps.where(chosen)
            self.findings.append(Findings(action, some.describe(), some.row, columns[some.column]))

    def note_stillness(self, moves: np.ndarray, columns: np.ndarray) -> None:
        """Leave out what never moves, and list what seldom does."""
        days, still = len(moves), gap_rules.count(moves == 0, axis=0)
        if len(constant := columns[(still == days) & self.kept[columns]]):
            self.leave_out(Findings("left out", ["constant price"] * len(constant), None, constant))
        if (stale := (still > days / 2) & (days >= 20)).any():
            texts = [f"price unchanged on {count / days:.0%} of rows" for count in still[stale]]
            self.findings.append(Findings("kept", texts, None, columns[stale]))
        if len(still) >= 5 and still.min() >= (often := max(3, 0.01 * days)):
            shut = days - np.count_nonzero(moves.any(axis=1))
            if shut >= often:
                text = f"no price changed on {shut:,} rows, as when closed days are filled forward"
                self.findings.append(Findings("kept", text))

    def close(self, input_rows: np.ndarray) -> Iterator[Findings]:
        """The findings by the input's rows. A stock that is left out has that one finding."""
        for action, text, rows, columns in self.findings:
            rows = None if rows is None else np.where(rows < 0, -1, input_rows[rows])
            if action != "left out" and columns is not None and not self.kept[columns].all():
                kept = self.kept[columns]
                text, columns = np.asarray(text, object)[kept], columns[kept]
                rows = None if rows is None else rows[kept]
            yield Findings(action, text, rows, columns)


def _columns(array: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``array[:, columns]``, copied along whichever axis is contiguous."""
    return array.take(columns, axis=1) if array.flags.c_contiguous else array.T[columns].T


def _require_rows(count: int) -> None:
    if count < 2:
        raise ValueError(f"returns need at least 2 rows of prices, and there are {count}")
