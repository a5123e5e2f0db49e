"""Names, dates and counts as messages give them."""

from collections.abc import Iterable
from datetime import datetime, time
from numbers import Integral


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names."""
    texts = [str(name) for name in names]
    shown = ", ".join(text if len(text) <= 60 else f"{text[:60]}..." for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def spell(date: object) -> str:
    """A row's label: a date without its midnight, or a row number."""
    if isinstance(date, datetime) and date == date and date.time() == time():
        return date.date().isoformat()
    return f"row {date}" if isinstance(date, Integral) else str(date)


def counted(count: int, noun: str) -> str:
    """Such as "1 stock" or "1,200 stocks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
