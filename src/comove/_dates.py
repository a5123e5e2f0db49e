"""Dates as people write them. A column's spelling is decided from all of it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timezone
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LOOKS_LIKE = re.compile(
    rf"""(?ix) (?:[a-z]{{3,9}},?\ )?
    (?: \d{{1,4}} (?P<mark>[-/.]) \ ?\d\d? (?P=mark) \ ?(?:\d{{4}}|\d\d?) \.?
      | \d{{4}} [-/年년]\ ? \d\d? (?:[月월]\ ? (?:\d\d?[日일])?)?
      | \d\d? / \d{{4}} | \d{{4}} -? Q[1-4]
      | \d{{0,4}} (?:st|nd|rd|th)? [-/.\ ]{{0,2}} {_MONTH} [-/\ ]? \d{{1,4}}
        (?:(?:st|nd|rd|th)? ,?[-/\ ]\d{{2,4}})?
      | (?:18|19|20)\d\d (?:0[1-9]|1[0-2]) (?:[0-3]\d)?
    ) (?:,?[T\ ]+\d\d?:?\d\d.*)?"""
)
_TIME = r"(?:(?<=\d)T|,?\s+)(\d\d?:\d\d.*|\d{6})$"
_OFFSET = r"(?<=:\d\d)((?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)$"
_WEEKDAY_OR_ORDINAL = r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(\d)(?:st|nd|rd|th)\b"
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")
_SPELLINGS = (
    *("%Y-%m-%d", *_DAY_FIRST, *_MONTH_FIRST, "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d-%b-%y"),
    *("%b-%d-%y", "%d%b%Y", "%Y%m%d", "%Y-%m", "%m-%Y", "%b-%Y", "%Y-%b", "%b-%y"),
)
_DIGITS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# Unix time is told from other numbers, and its unit is known, by lying between 1973 and 2096.
_EPOCH = (1e8, 4e9)


class DateError(ValueError):
    """``text`` could not be read as a date. ``trial`` holds options with which it could."""

    def __init__(self, text: str, fault: str, **trial: object) -> None:
        super().__init__(f"{text[:60]!r} {fault}")
        self.text, self.trial = text, trial


class Stamps(NamedTuple):
    """Instants, and what the clock showed where each was written."""

    instants: pd.DatetimeIndex
    clock: pd.DatetimeIndex

    @classmethod
    def of(cls, instants: pd.DatetimeIndex) -> "Stamps":
        return cls(instants, instants if instants.tz is None else instants.tz_localize(None))


def looks_like_date(text: str) -> bool:
    """Whether some text is shaped like a date, with or without a time."""
    return _LOOKS_LIKE.fullmatch(text) is not None


def counts_dates(cells: Sequence[str]) -> bool:
    """Whether some rows' digits are Unix times or a spreadsheet's serial numbers.

    No price or volume only rises, or only falls, in steps so small beside its size.
    """
    numbers = [int(cell) for cell in cells if cell.isdecimal() and cell.isascii()]
    if len(numbers) < max(2, len(cells) / 2):
        return False
    steps = [after - before for before, after in pairwise(numbers)]
    if all(20_000 < number < 60_000 for number in numbers):
        rising = all(0 < step < 35 for step in steps)
        return len(steps) > 2 and (rising or all(-35 < step < 0 for step in steps))
    if min(numbers) < _EPOCH[0]:
        return False
    seconds = np.array(numbers, float) / _per_second(np.array(numbers, float))
    moves = np.diff(seconds)
    steady = (moves >= 0).all() or (moves <= 0).all()
    close = np.abs(moves).max() < 35 * 86400 and len(moves) > 2
    return bool(seconds.max() < _EPOCH[1] and ((steady and close) or not (seconds % 900).any()))


def parse_dates(
    labels: pd.Index, dayfirst: bool | None = None, date_format: str | None = None
) -> Stamps:
    """Read labels, none missing, as dates, or raise a DateError that names one that is not."""
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex):
        return Stamps.of(labels)
    if labels.dtype.kind in "fiu" and date_format is None:
        return Stamps.of(_complete(_numbered(labels), labels))
    if date_format is None and re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ][\d:]+)?", str(labels[0])):
        import pyarrow

        with suppress(ValueError, TypeError, NotImplementedError):  # Others are spelled otherwise.
            # Arrow reads the usual form ten times as fast as pandas.
            parsed = pyarrow.array(labels.array, pyarrow.large_string()).cast("timestamp[us]")
            return Stamps.of(pd.DatetimeIndex(np.array(parsed)))
    text = labels.astype(str).str.strip()
    if labels.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    if date_format is not None:
        try:
            utc = "%z" in date_format
            parsed = pd.to_datetime(text, format=date_format, errors="coerce", utc=utc)
        except re.error:
            raise ValueError("date_format= has a code twice; %m is a month, %M a minute") from None
        return Stamps.of(_complete(parsed, text))
    if iso := re.fullmatch(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+([+-]\d\d:\d\d)?)?", text[0]):
        try:
            if iso[1] is None:
                return Stamps.of(_iso(text))
            clock = _iso(text.str.replace(r"[+-]\d\d:\d\d$", "", regex=True))
            if clock.tz is None:
                return _zoned(_iso(text, utc=True).tz_localize(None), clock)
        except ValueError:
            pass  # Some later label is spelled another way, or is no date.
    if re.fullmatch(r"\d{4}-?Q[1-4]", text[0]):
        quarters = text.str.replace(
            r"-?Q(\d)$", lambda match: f"-{3 * int(match[1]) - 2}", regex=True
        )
        return Stamps.of(_complete(pd.to_datetime(quarters, format="%Y-%m", errors="coerce"), text))
    if re.fullmatch(r"\d+(?:\.\d+)?", text[0]):
        return Stamps.of(_complete(_numbered(pd.to_numeric(text, errors="coerce")), text))
    return _spelled(text, dayfirst)


def _iso(text: pd.Index, utc: bool = False) -> pd.DatetimeIndex:
    return _complete(pd.to_datetime(text, format="ISO8601", utc=utc, cache=False), text)


def _complete(parsed: pd.DatetimeIndex, text: pd.Index) -> pd.DatetimeIndex:
    if parsed.hasnans:
        raise DateError(
            str(text[parsed.isna().argmax()]).removesuffix(".0"),
            "is not a date like the others; correct or remove that row, or give the spelling with "
            "date_format=",
        )
    return parsed


def _numbered(labels: pd.Index) -> pd.DatetimeIndex:
    """Dates written as one number: 20240131, a spreadsheet's serial number, or Unix time."""
    numbers = labels.to_numpy(np.float64, na_value=np.nan)
    first = f"{np.floor(numbers[0]):.0f}"
    if len(first) in _DIGITS and first.startswith(("18", "19", "20")):
        sound = (numbers >= 10 ** (len(first) - 1)) & (numbers < 10 ** len(first))
        text = np.where(sound & (numbers == np.floor(numbers)), numbers, 0).astype(np.int64)
        return pd.to_datetime(text.astype(str), format=_DIGITS[len(first)], errors="coerce")
    if len(first) == 5:
        days = np.where((numbers > 0) & (numbers < 10**5), numbers, np.nan)
        return pd.to_datetime(days, unit="D", origin="1899-12-30").round("s")
    if not _EPOCH[0] <= numbers[0] < 1e9 * _EPOCH[1]:
        raise DateError(
            first,
            "is not a date; give the spelling with date_format=, or pass dates=False if the rows "
            "are only numbered",
        )
    # Each value has its own unit, since Binance changed from milliseconds to microseconds. Those
    # before 1973 are in the unit of the typical value.
    units = _per_second(np.where(numbers >= _EPOCH[0], numbers, np.nanmedian(numbers)))
    usual = np.sort(units)[len(units) // 2]
    units[~(numbers / units < _EPOCH[1]) & (numbers / usual < _EPOCH[1])] = usual
    micros = np.where(np.abs(numbers / units) < _EPOCH[1], np.rint(numbers * (1e6 / units)), np.nan)
    return pd.DatetimeIndex(micros.astype("datetime64[us]"), tz="UTC")


def _per_second(numbers: np.ndarray) -> np.ndarray:
    """How many units of each Unix time make a second: 1, a thousand, a million or a billion."""
    return 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], numbers, "right")


def _spelled(text: pd.Index, dayfirst: bool | None) -> Stamps:
    times = text.str.extract(_TIME, expand=False)
    codes, days = text.str.replace(_TIME, "", regex=True).factorize()
    midnights = _days(days, dayfirst).take(codes)
    if times.isna().all():
        return Stamps.of(midnights)

    codes, times = times.fillna("00:00").factorize()
    anchor = pd.Timestamp("2000-01-01")

    def since_midnight(times: pd.Index) -> pd.TimedeltaIndex:
        parsed = pd.to_datetime("2000-01-01 " + times, format="mixed", utc=True, errors="coerce")
        return (parsed.tz_localize(None) - anchor).take(codes)

    bare = times.str.replace(_OFFSET, r"\1", regex=True)
    # "ET" or "CST" names no one offset, so such times stay as the clock showed them.
    local = bare.str.replace(r" (?![AP]M)[A-Z]{2,4}$", "", regex=True)
    clock = _complete(midnights + since_midnight(local), text)
    if bare.equals(times):
        return Stamps.of(clock)
    return _zoned(_complete(midnights + since_midnight(times), text), clock)


def _zoned(instants: pd.DatetimeIndex, clock: pd.DatetimeIndex) -> Stamps:
    """Times in their own offset if they share one, and otherwise in UTC, as ``instants`` are."""
    offsets = (clock - instants).unique()
    if len(offsets) > 1:
        return Stamps(instants.tz_localize("UTC"), clock)
    return Stamps(clock.tz_localize(timezone(offsets[0])), clock)


def _days(days: pd.Index, dayfirst: bool | None) -> pd.DatetimeIndex:
    plain = days.str.replace(_WEEKDAY_OR_ORDINAL, r"\1", regex=True)
    plain = plain.str.replace(r"([A-Za-z]{3})[A-Za-z]+", r"\1", regex=True)
    plain = plain.str.replace(r"[^0-9A-Za-z]+", "-", regex=True).str.strip("-")
    ruled_out = () if dayfirst is None else _MONTH_FIRST if dayfirst else _DAY_FIRST
    probes = [plain[0], plain[len(plain) // 2], plain[-1]]
    readings = {
        spelling: pd.to_datetime(plain, format=spelling, errors="coerce")
        for spelling in _SPELLINGS
        if spelling not in ruled_out and any(_fits(probe, spelling) for probe in probes)
    }
    if not readings:
        raise DateError(days[0], "is not a date; give the spelling with date_format=")
    spelling = min(readings, key=lambda name: readings[name].isna().sum())
    parsed = _complete(readings.pop(spelling), days)
    for other in readings.values():
        if not other.hasnans and not other.equals(parsed):
            raise DateError(
                days[(other != parsed).argmax()],
                "can have the day or the month first, and no other date settles it; pass "
                "dayfirst=True or dayfirst=False",
                dayfirst=True,
            )
    if spelling.endswith("%y"):
        parsed = _two_digit_years(parsed, plain, days, spelling)
    return parsed


def _fits(text: str, spelling: str) -> bool:
    try:
        datetime.strptime(text, spelling)
    except ValueError:
        return False
    return True


def _two_digit_years(
    parsed: pd.DatetimeIndex, plain: pd.Index, days: pd.Index, spelling: str
) -> pd.DatetimeIndex:
    # With the year first, the same text gives dates that lie much closer together.
    rival = pd.to_datetime(plain, format="%y-%m-%d", errors="coerce")
    if "%m" in spelling and not rival.hasnans and _span(rival) < _span(parsed):
        codes = re.sub(r"\d+(\D+)\d+(\D+)\d+", r"%y\1%m\2%d", days[0])
        fault = f'seems to have the year first; if so, pass date_format="{codes}"'
        raise DateError(days[0], fault, date_format=codes)
    # strptime puts 68 in 2068, and no price comes from the future.
    future = parsed.year > datetime.now().year + 1
    return parsed.where(~future, parsed - pd.DateOffset(years=100))


def _span(dates: pd.DatetimeIndex) -> pd.Timedelta:
    return dates.max() - dates.min()
