"""Which rows each window fits, and which it is then applied to.

Windows are counted from the first row, so that adding rows at the end moves none of them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from comove._dates import parse_dates
from comove.cleaning._gaps import unusable
from comove.cleaning._quotes import Quotes
from comove.io._audit import Findings, audit_table
from comove.io._timeline import FREQUENCIES, period_ends
from comove.runtime._checks import check_choice, check_count


class Schedule(NamedTuple):
    """``rows`` are the rows of prices between which returns are taken: all, or each period's last.

    Window ``i`` fits from ``rows[first[i]]`` to ``rows[last[i]]``, its as-of date, and is applied
    from there to ``rows[until[i]]``.
    """

    rows: np.ndarray
    first: np.ndarray
    last: np.ndarray
    until: np.ndarray


def plan_windows(
    dates: pd.Index, window: int, step: int | str, expanding: bool, frequency: str | None
) -> Schedule:
    """Windows of ``window`` returns, or of at least that many if they are ``expanding``."""
    window = check_count(window, "window", 3)
    rows = np.arange(len(dates)) if frequency is None else _finished_periods(dates, frequency)
    if len(rows) <= window:
        raise ValueError(
            f"window={window} is longer than the data, which has {max(len(rows) - 1, 0):,} "
            + (f"{frequency} returns" if frequency else "returns")
        )
    if not isinstance(step, str):
        last = np.arange(window, len(rows), min(check_count(step, "step"), len(rows)))
    else:
        check_choice(step, "step, unless it is a number,", ("weekly", "monthly"))
        if frequency not in (None, "daily"):
            raise ValueError(f"with {frequency} returns, give step as a number of returns")
        if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
            raise ValueError(f'step="{step}" needs dates, and these rows have none')
        last = _finished_periods(dates[rows], step)
        last = last[last >= window]
        if not len(last):
            raise ValueError(f"no {step[:-2]} ends after the first {window} returns")
    first = np.zeros_like(last) if expanding else last - window
    return Schedule(rows, first, last, np.append(last[1:], len(rows) - 1))


def _finished_periods(dates: pd.Index, frequency: str) -> np.ndarray:
    """The last row of each period, but not of one that tomorrow's row could still belong to."""
    ends, clock = period_ends(dates, frequency), parse_dates(dates).clock
    today = clock[-1]
    tomorrow = today + (pd.offsets.BDay() if clock.day_of_week.max() < 5 else pd.offsets.Day())
    code = FREQUENCIES[frequency]
    over = today == today.normalize() and tomorrow.to_period(code) != today.to_period(code)
    return ends if over else ends[:-1]


def trading_days(quotes: Quotes) -> tuple[Quotes, pd.DataFrame]:
    """The quotes without their blank rows, and the audit of what concerns no one window."""
    quoted = ~unusable(quotes.values)
    if not quoted.any():
        raise ValueError("there are no prices: every value is missing, zero or negative")
    opening = quoted.any(axis=1).argmax()
    # Compounding puts a first price on the row before the first return, which must not give away
    # tomorrow's listing by making today a trading day.
    quoted[quoted.argmax(axis=0), np.arange(quoted.shape[1])] = False
    trading = np.logical_or.reduce(quoted, axis=1)
    trading[opening] = True
    blank = Findings("trimmed", "no stock has a return", np.flatnonzero(~trading))
    audit = audit_table([*quotes.findings, blank], quotes.dates, quotes.tickers)
    if not trading.all():
        quotes = Quotes(
            quotes.values[trading], quotes.dates[trading], quotes.tickers, clock=quotes.clock
        )
    return quotes, audit
