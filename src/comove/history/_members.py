"""Point-in-time membership: which stocks may be in the universe on each as-of date."""

import os
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from comove._frames import holds_dates
from comove.cleaning._gaps import unusable
from comove.cleaning._quotes import Quotes
from comove.io._audit import Findings, audit_table
from comove.io._members import read_members
from comove.io._sessions import Clock
from comove.io._tickers import find_tickers
from comove.io._timeline import wall_clock
from comove.panel import Frame, near_spellings
from comove.runtime._messages import listed, spell

MemberFlags: TypeAlias = "Frame | str | os.PathLike[str]"

NO_PRICES = "a member, but it has had no price"


class Members(NamedTuple):
    """``allowed`` is as-of dates x tickers. ``audits`` has each window's unpriced members."""

    allowed: np.ndarray
    audits: dict[int, pd.DataFrame]
    warning: str = ""


def members_on(frame: pd.DataFrame | None, quotes: Quotes, as_of_rows: np.ndarray) -> Members:
    """Membership by the latest row of flags on or before each as-of date."""
    as_of, tickers = quotes.dates[as_of_rows], quotes.tickers
    if frame is None:
        return Members(np.broadcast_to(True, (len(as_of), len(tickers))), {})
    names = frame.columns.tolist()
    columns = find_tickers(names, tickers)
    if (columns < 0).all():
        raise ValueError(
            f"members has none of the tickers ({listed(map(repr, tickers), 3)}) as a column; its "
            f"columns are {listed(map(repr, names), 3)}"
        )
    flags = _flags_on(frame, as_of)
    allowed = np.zeros((len(as_of), len(tickers) + 1), bool)
    np.logical_or.at(allowed.T, columns, flags.T)

    # A member that has yet to list is recorded as one that is not there, or that would look ahead.
    missing = unusable(quotes.values)
    first = np.append(
        np.where(missing.all(axis=0), len(missing), missing.argmin(axis=0)), len(missing)
    )
    unpriced = flags & (first[columns] >= as_of_rows[:, None])
    if not len(ever := np.flatnonzero(unpriced.any(axis=0))):
        return Members(allowed[:, :-1], {})
    others = tickers.delete(columns[columns >= 0]).tolist()
    texts = np.full(len(names), "", object)
    texts[ever] = [NO_PRICES + near_spellings([names[at]], others) for at in ever]
    audits = {
        window: audit_table(
            [Findings("left out", texts[row], None, np.flatnonzero(row))], as_of, frame.columns
        )
        for window, row in enumerate(unpriced)
        if row.any()
    }
    absent = [names[at] for at in ever]
    warning = (
        f"Some members have no prices: {listed(absent)}{near_spellings(absent, others) or '.'}"
    )
    return Members(allowed[:, :-1], audits, warning)


def joined_members(
    old: pd.DataFrame | None, new: MemberFlags, as_of: pd.Index, clock: Clock | None
) -> pd.DataFrame:
    """The flags of both, unless the ``new`` would change who was a member of a fitted window."""
    if old is None:
        raise ValueError("this history was made without members=, so every stock is a member")
    both = pd.concat([old, as_flags(new, holds_dates(as_of), clock)]).eq(True)
    both = both[~both.index.duplicated(keep="last")].sort_index()
    before = _flags_on(old.reindex(columns=both.columns, fill_value=False), as_of)
    for row, column in np.argwhere(_flags_on(both, as_of) != before)[:1]:
        raise ValueError(
            f"members= would change whether {both.columns[column]} was a member on "
            f"{spell(as_of[row])}, which has been fitted; run the history again"
        )
    return both


def _flags_on(frame: pd.DataFrame, as_of: pd.Index) -> np.ndarray:
    dates, wanted = comparable(frame.index, as_of)
    # The row of False serves the dates before the first.
    return np.pad(frame.to_numpy(), [(1, 0), (0, 0)])[dates.searchsorted(wanted, side="right")]


def as_flags(members: Any, dated: bool, clock: Clock | None) -> pd.DataFrame:
    """A frame or a file of membership as booleans, dates x names."""
    if not (
        isinstance(members, str | os.PathLike)
        or hasattr(members, "columns")
        or hasattr(members, "read")
    ):
        raise ValueError(
            f"members must be a file or a frame of dates x tickers, not {type(members).__name__}"
        )
    rows = None
    if isinstance(members, pd.DataFrame) and not dated:
        if holds_dates(members.index):
            raise ValueError("members and the prices must both have dates down their rows")
        members = members.sort_index()
        rows, members = members.index, members.reset_index(drop=True)
    # Beside intraday prices, a change of members keeps its time of day.
    flags = read_members(members, dates=dated, clock=clock if clock and clock.intraday else None)
    return flags if rows is None else flags.set_axis(rows)


def comparable(dates: pd.Index, as_of: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Both as instants if both have a time zone, and otherwise as the clock on the wall."""
    if not holds_dates(as_of):
        return dates, as_of
    if dates.tz is not None and getattr(as_of, "tz", None) is not None:
        return dates.tz_convert(as_of.tz).as_unit("us"), as_of.as_unit("us")
    return wall_clock(dates).as_unit("us"), wall_clock(as_of).as_unit("us")
