"""Which rows each window fits, and which it is then applied to.

Windows are counted from the first row, so that adding rows at the end moves none of them.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from comove.io._timeline import window as window_of
from comove.risk._update import finished_periods
from comove.runtime._checks import check_choice, check_count
from comove.runtime._messages import spell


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
    rows = np.arange(len(dates)) if frequency is None else finished_periods(dates, frequency)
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
        last = finished_periods(dates[rows], step)
        last = last[last >= window]
        if not len(last):
            raise ValueError(f"no {step[:-2]} ends after the first {window} returns")
    first = np.zeros_like(last) if expanding else last - window
    return Schedule(rows, first, last, np.append(last[1:], len(rows) - 1))


def row_on(dates: pd.Index, date: Any) -> int:
    """The last of ``dates`` that is on or before ``date``, or the very last."""
    if date is not None and dates.dtype.kind in "if":
        date = max(dates[dates <= date], default=date)
    try:
        return len(dates[window_of(dates, None, date)]) - 1
    except ValueError:
        raise KeyError(
            f"there is no fit on or before {date!r}; the first is as of {spell(dates[0])}"
        ) from None
