"""Choosing rows by time: within a window, and at a frequency."""

import re
from datetime import date, datetime, time
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from comove._dates import parse_dates
from comove.io._sessions import session_clock
from comove.runtime._messages import spell

Frequency = Literal["daily", "weekly", "monthly"]
# A day, a month or a year, or the label of a row where the rows have no dates.
Date: TypeAlias = str | date | np.datetime64 | pd.Period | int

FREQUENCIES = {"daily": "D", "weekly": "W-FRI", "monthly": "M"}


def wall_clock(dates: pd.Index) -> pd.DatetimeIndex:
    """Dates or periods as the times that the clock showed."""
    return parse_dates(dates).clock


def is_daily(dates: pd.Index) -> bool:
    """Whether the rows are daily or finer, as rows with no dates are taken to be."""
    if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex) or len(dates) < 2:
        return True
    naive = isinstance(dates, pd.DatetimeIndex) and dates.tz is None
    steps = np.sort(np.diff((dates if naive else wall_clock(dates[-200:])).to_numpy()[-200:]))
    return bool(steps[len(steps) // 2] < np.timedelta64(5, "D"))


def as_date(value: object, name: str, dates: pd.Index | None = None) -> pd.Period:
    """The span of time that an argument names: "2020" is a year, and "2020-03-04" a day.

    An instant is given by the clock of ``dates``, if they have a time zone.
    """
    try:
        if isinstance(value, datetime) and value.tzinfo and (zone := getattr(dates, "tz", None)):
            value = value.astimezone(zone)
        if isinstance(value, str) and not re.match(r"\d{4}", value):
            value = parse_dates(pd.Index([value])).clock[0]
        if isinstance(value, datetime):
            midnight = value.time() == time()
            return pd.Period(value.replace(tzinfo=None), "D" if midnight else "us")
        period = pd.Period(str(value))
        if period is not pd.NaT:
            return period
    except ValueError:
        pass
    raise ValueError(f"{name}= must be a date such as 2020-01-31, not {value!r}")


def window(dates: pd.Index, start: Date | None, end: Date | None) -> slice:
    """The rows from ``start`` to ``end``, both included."""
    if start is None and end is None:
        return slice(None)
    if isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        clock = parse_dates(dates).clock
        inside = np.ones(len(dates), bool)
        if start is not None:
            inside &= clock >= as_date(start, "start", dates).start_time
        if end is not None:
            inside &= clock <= as_date(end, "end", dates).end_time
        rows = np.flatnonzero(inside)
    elif all(bound is None or bound in dates for bound in (start, end)):
        rows = np.arange(len(dates))[dates.slice_indexer(start, end)]
    else:
        raise ValueError("the rows have no dates, so start= and end= must be labels of rows")
    if not rows.size:
        raise ValueError(
            f"no row lies within start= and end=; the data runs from {spell(dates[0])} to "
            f"{spell(dates[-1])}"
        )
    return slice(rows[0], rows[-1] + 1)


def period_ends(dates: pd.Index, frequency: str) -> np.ndarray:
    """The position of the last row of each day, week or month."""
    if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        raise ValueError(f'frequency="{frequency}" needs dates, and these rows have none')
    periods = session_clock(parse_dates(dates)).to_period(FREQUENCIES[frequency]).asi8
    return np.flatnonzero(np.append(periods[1:] != periods[:-1], True))


def label_before(dates: pd.Index) -> pd.Index:
    """``dates`` with one more label in front, a usual step before the first."""
    if not isinstance(dates, pd.DatetimeIndex):
        counts = isinstance(dates, pd.PeriodIndex) or dates.dtype.kind in "if"
        return dates.insert(0, dates[0] - 1 if counts else "start")
    step = (dates[1:] - dates[:-1]).median() if len(dates) > 1 else pd.Timedelta(days=1)
    if step.days >= 28:
        months = round(step.days / 30.4)
        ends = dates.is_month_end.all()
        step = pd.offsets.MonthEnd(months) if ends else pd.DateOffset(months=months)
    elif 1 <= step.days < 5 and dates.day_of_week.max() < 5:
        step = pd.offsets.BDay()
    return dates.insert(0, dates[0] - step)
