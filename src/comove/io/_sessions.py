"""Which trading day a stamp belongs to, when it is not written in its exchange's own zone."""

import numpy as np
import pandas as pd

from comove._dates import Stamps

_MONDAY, _FRIDAY, _SATURDAY, _SUNDAY = 0, 4, 5, 6
# The exchanges that trade on Sundays keep about Riyadh's time.
_SUNDAY_ZONE = pd.Timedelta(hours=3)


def local_dates(stamps: Stamps, values: np.ndarray) -> pd.DatetimeIndex | None:
    """Each bar's date at its own exchange, or None if the bars are intraday."""
    clock = stamps.clock
    if clock.is_normalized:
        return clock
    if not _daily(clock, values):
        return None
    days = clock.normalize()
    if stamps.instants.tz is None:
        return days
    utc, weekdays = stamps.instants.tz_convert(None), days.day_of_week.to_numpy()
    sunday_in_the_west = ((weekdays == _SUNDAY) & (clock < utc)).any()
    if not (days.has_duplicates or clock.equals(utc) or sunday_in_the_west):
        return days
    # In another zone, Hong Kong's Monday can begin on Sunday and New York's Friday end on Saturday.
    # The weekdays of the bars that share a time of day show it.
    codes, times = (clock - days).factorize()
    counts = np.bincount(7 * codes + weekdays, minlength=7 * len(times)).reshape(-1, 7).T
    early = (counts[_SUNDAY] > 2 * counts[_FRIDAY])[codes]
    late = (counts[_SATURDAY] > 2 * counts[_MONDAY])[codes]
    early &= ((utc + _SUNDAY_ZONE).normalize() > days) | _eastern_midnight(utc)
    moved = days + np.select([early, late], [1, -1]).astype("timedelta64[D]")
    # Where times vary, a weekend bar stands alone, and only its neighbours show that it belongs.
    return days if moved.has_duplicates and not days.has_duplicates else moved


def _daily(clock: pd.DatetimeIndex, values: np.ndarray) -> bool:
    """Whether the best-quoted stocks each have about a day, or more, between their quotes."""
    quoted = ~np.isnan(values)
    day = pd.Timedelta(hours=20) // pd.Timedelta(1, clock.unit)
    for column in np.argsort(-quoted.sum(axis=0), kind="stable")[:5]:
        steps = np.diff(np.sort(clock.asi8[quoted[:, column]], kind="stable"))
        if np.count_nonzero(steps) > 2 * np.count_nonzero(steps >= day):
            return False
    return True


def _eastern_midnight(utc: pd.DatetimeIndex) -> np.ndarray:
    """Which instants begin a day somewhere from Dubai to Auckland."""
    hours = (utc.hour + utc.minute / 60).to_numpy()
    midnight = (hours >= 11) & (hours < 21) & ((hours % 1 == 0) | (hours > 18))
    # Noon is also Riyadh's close. Auckland gives itself away by its summer time.
    return midnight & ((hours != 12) | (hours == 11).any())


def session_clock(stamps: Stamps) -> pd.DatetimeIndex:
    """The times, moved so that each session lies within its own date.

    Midnight in UTC falls within Sydney's session and New York's late trading. So for intraday bars
    in UTC, a day begins halfway through the hours in which there is never a bar.
    """
    clock, zone = stamps.clock, stamps.instants.tz
    if zone is None or not clock.equals(stamps.instants.tz_convert(None)):
        return clock
    hours = np.flatnonzero(np.bincount(clock.hour))
    pauses = np.diff(hours, append=hours[0] + 24)
    if len(hours) < 4 or pauses.max() <= 6:
        return clock
    night = hours[pauses.argmax()] + (pauses.max() + 1) / 2
    return clock - pd.Timedelta(hours=(night + 12) % 24 - 12)
