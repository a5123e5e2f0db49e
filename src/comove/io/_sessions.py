"""Which trading day a stamp belongs to, when it is not written in its exchange's own zone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from comove._dates import Stamps

# Where a frame of dates keeps its source's shifts, which a later row or two could not show.
DAY_SHIFTS = "comove_day_shifts"

_MONDAY, _FRIDAY, _SATURDAY, _SUNDAY = 0, 4, 5, 6
# The exchanges that trade on Sundays keep about Riyadh's time.
_SUNDAY_ZONE = pd.Timedelta(hours=3)
# Without a zone, earlier stamps on Sunday to Thursday are as likely to be the Gulf's closes.
_EVENING = 16 * 60


class Clock(NamedTuple):
    """How a source stamps its bars. ``shifts`` pairs a minute of the day with the days to add."""

    intraday: bool
    shifts: tuple[tuple[int, int], ...] = ()

    def days_to_add(self, minutes: np.ndarray) -> np.ndarray:
        """The shift of the same minute, or of one an hour off, as it is after summer time."""
        known = dict(self.shifts)
        return np.array(
            [known.get(at, known.get(at - 60, known.get(at + 60, 0))) for at in minutes]
        )


def local_dates(
    stamps: Stamps, values: np.ndarray, known: Clock | None = None
) -> tuple[pd.DatetimeIndex | None, Clock]:
    """Each bar's date at its own exchange, or None if the bars are intraday, and their clock."""
    clock = stamps.clock
    if known.intraday if known else not (clock.is_normalized or _daily(clock, values)):
        return None, Clock(intraday=True)
    if clock.is_normalized:
        return clock if stamps.instants.tz is not None else stamps.instants, known or Clock(False)
    days = clock.normalize()
    codes, minutes = pd.factorize((clock.hour * 60 + clock.minute).to_numpy())
    found = known or Clock(False, _shifts(stamps, days, codes, minutes))
    moved = days + found.days_to_add(minutes)[codes].astype("timedelta64[D]")
    # Where times vary, a weekend bar stands alone, and only its neighbours show that it belongs.
    if moved.has_duplicates and not days.has_duplicates and not known:
        return days, Clock(False)
    return moved, found


def _shifts(
    stamps: Stamps, days: pd.DatetimeIndex, codes: np.ndarray, minutes: np.ndarray
) -> tuple[tuple[int, int], ...]:
    """In another zone, Hong Kong's Monday can begin on Sunday and New York's Friday end on
    Saturday. The weekdays of the bars that share a time of day show it.
    """
    clock, zoned = stamps.clock, stamps.instants.tz is not None
    utc, weekdays = (
        stamps.instants.tz_convert(None) if zoned else clock,
        days.day_of_week.to_numpy(),
    )
    sunday_in_the_west = ((weekdays == _SUNDAY) & (clock < utc)).any()
    if not (days.has_duplicates or clock.equals(utc) or sunday_in_the_west):
        return ()
    counts = np.bincount(7 * codes + weekdays, minlength=7 * len(minutes)).reshape(-1, 7).T
    begins_day = ((utc + _SUNDAY_ZONE).normalize() > days) | _eastern_midnight(utc)
    early = (counts[_SUNDAY] > 2 * counts[_FRIDAY]) & (np.bincount(codes, begins_day) > 0)
    early &= zoned | (minutes >= _EVENING)
    shifts = np.select([early, counts[_SATURDAY] > 2 * counts[_MONDAY]], [1, -1])
    shown = (shifts != 0) | (counts[_MONDAY] * counts[_FRIDAY] > 0)
    return tuple(zip(minutes[shown].tolist(), shifts[shown].tolist(), strict=True))


def _daily(clock: pd.DatetimeIndex, values: np.ndarray) -> bool:
    """Whether the best-quoted stocks each have about a day, or more, between their quotes."""
    # Intraday bars show it at once, so a long table need not be searched.
    clock, quoted = clock[-5000:], ~np.isnan(values[-5000:])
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
