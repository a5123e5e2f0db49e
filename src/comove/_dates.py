"""Dates as people write them. A column's spelling is decided from all of it."""

import re
from datetime import datetime, timezone
from typing import NamedTuple

import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LOOKS_LIKE = re.compile(
    rf"""(?ix) (?:[a-z]{{3,9}},?\ )?
    (?: \d{{1,4}} (?P<mark>[-/.]) \ ?\d\d? (?P=mark) \ ?(?:\d{{4}}|\d\d?)
      | \d{{4}} [-/年] \d\d? (?:月 (?:\d\d?日)?)?
      | \d\d? / \d{{4}}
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
_EPOCH_UNITS = {9: "s", 10: "s", 12: "ms", 13: "ms", 16: "us", 19: "ns"}


class Stamps(NamedTuple):
    """Instants, and what the clock showed where each was written."""

    instants: pd.DatetimeIndex
    clock: pd.DatetimeIndex

    @classmethod
    def of(cls, instants: pd.DatetimeIndex) -> "Stamps":
        return cls(instants, instants.tz_localize(None))


def looks_like_date(text: str) -> bool:
    """Whether some text is shaped like a date, with or without a time."""
    return _LOOKS_LIKE.fullmatch(text) is not None


def parse_dates(
    labels: pd.Index, dayfirst: bool | None = None, date_format: str | None = None
) -> Stamps:
    """Read labels, none missing, as dates, or raise a ValueError that names one that is not."""
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if isinstance(labels, pd.DatetimeIndex):
        return Stamps.of(labels)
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
    if re.fullmatch(r"\d+(?:\.\d+)?", text[0]):
        return Stamps.of(_complete(_numbered(text), text))
    return _spelled(text, dayfirst)


def _iso(text: pd.Index, utc: bool = False) -> pd.DatetimeIndex:
    return _complete(pd.to_datetime(text, format="ISO8601", utc=utc, cache=False), text)


def _complete(parsed: pd.DatetimeIndex, text: pd.Index) -> pd.DatetimeIndex:
    if parsed.hasnans:
        raise ValueError(
            f"{text[parsed.isna().argmax()][:60]!r} is not a date like the others; correct or "
            "remove that row, or give the spelling with date_format="
        )
    return parsed


def _numbered(text: pd.Index) -> pd.DatetimeIndex:
    """Dates written as one number: 20240131, a spreadsheet's serial number, or Unix time."""
    digits = len(text[0].partition(".")[0])
    if digits in _DIGITS and text[0].startswith(("18", "19", "20")):
        whole = text.where(text.str.len() == digits)
        return pd.to_datetime(whole, format=_DIGITS[digits], errors="coerce")
    numbers = pd.to_numeric(text, errors="coerce")
    if digits == 5:
        days = numbers.where((numbers > 0) & (numbers < 10**5))
        return pd.to_datetime(days, unit="D", origin="1899-12-30").round("s")
    if digits in _EPOCH_UNITS:
        return pd.to_datetime(numbers, unit=_EPOCH_UNITS[digits], utc=True, errors="coerce")
    raise ValueError(
        f"{text[0][:60]!r} is not a date; give the spelling with date_format=, or pass "
        "dates=False if the rows are only numbered"
    )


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
        raise ValueError(f"{days[0][:60]!r} is not a date; give the spelling with date_format=")
    spelling = min(readings, key=lambda name: readings[name].isna().sum())
    parsed = _complete(readings.pop(spelling), days)
    for other in readings.values():
        if not other.hasnans and not other.equals(parsed):
            raise ValueError(
                f"{days[(other != parsed).argmax()]!r} can have the day or the month first, and no "
                "other date settles it; pass dayfirst=True or dayfirst=False"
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
        raise ValueError(
            f"{days[0]!r} seems to have the year first; give the spelling with date_format="
        )
    # strptime puts 68 in 2068, and no price comes from the future.
    future = parsed.year > datetime.now().year + 1
    return parsed.where(~future, parsed - pd.DateOffset(years=100))


def _span(dates: pd.DatetimeIndex) -> pd.Timedelta:
    return dates.max() - dates.min()
