"""Point-in-time membership: which stocks may be in the universe on each as-of date."""

from typing import Any

import numpy as np
import pandas as pd

from comove._dates import parse_dates
from comove._frames import as_dates, as_frame, holds_dates
from comove.runtime._messages import listed, spell


def members_on(members: Any, as_of: pd.Index, tickers: pd.Index) -> np.ndarray:
    """A mask, as-of dates x tickers, from the latest row of ``members`` on or before each date."""
    if members is None:
        return np.broadcast_to(True, (len(as_of), len(tickers)))
    if not hasattr(members, "columns"):
        raise ValueError(
            f"members must be a frame of dates x tickers, not {type(members).__name__}"
        )
    frame = as_frame(members)
    if frame.empty or not frame.columns.isin(tickers).any():
        raise ValueError(
            f"members has none of the tickers ({listed(map(repr, tickers), 3)}) as a column; its "
            f"columns are {listed(map(repr, frame.columns), 3) or 'none'}"
        )
    dates, wanted = _comparable(frame.index, as_of)
    if dates.has_duplicates:
        raise ValueError(f"members has more than one row for {spell(dates[dates.duplicated()][0])}")
    order = dates.argsort()
    known = dates[order].searchsorted(wanted, side="right")
    # The row and the column of False serve dates before the first, and tickers that are absent.
    flags = np.pad(_flags(frame)[order], [(1, 0), (0, 1)])
    return flags[np.ix_(known, frame.columns.get_indexer(tickers))]


def _comparable(dates: pd.Index, as_of: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Both as instants if both have a time zone, and otherwise as the clock on the wall."""
    if holds_dates(dates) != holds_dates(as_of):
        raise ValueError("members and the prices must both have dates down their rows")
    if not holds_dates(as_of):
        return dates, as_of
    dates = as_dates(dates)
    if dates.tz is not None and getattr(as_of, "tz", None) is not None:
        return dates.tz_convert(as_of.tz).as_unit("us"), as_of.as_unit("us")
    return parse_dates(dates).clock.as_unit("us"), parse_dates(as_of).clock.as_unit("us")


def _flags(frame: pd.DataFrame) -> np.ndarray:
    wrong = (frame.notna() & ~frame.isin([0, 1, False, True])).to_numpy(bool)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"members must hold True and False, or 1 and 0, but {frame.columns[column]} has "
            f"{frame.iloc[row, column]} on {spell(frame.index[row])}"
        )
    return frame.isin([1, True]).to_numpy(bool)
