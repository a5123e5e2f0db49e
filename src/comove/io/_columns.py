"""Telling stocks from fields: one stock's bars, joined names, and columns that are no stock's."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from comove.io._audit import Note
from comove.io._options import Unsettled
from comove.io._vendors import FACTORS, FIELDS, Role, is_sure, key, meanings, role_of
from comove.runtime._messages import listed

_PRICES = ("adjusted", "close")
_VALUES = (*_PRICES, "returns", "change")
# What pandas calls the old row numbers, as it spells them.
ROW_NUMBERS = ("index", "level_0")
_CALENDAR = {"year": "year", "quarter": "quarter", "month": "month", "day": "day"}
_CALENDAR |= {"weekday": "day_of_week", "dayofweek": "day_of_week"}
_HELPERS = frozenset(("", *ROW_NUMBERS, *_CALENDAR))
_JOINT = re.compile(r"['\"]?, ?['\"]?|[ ._:|(-]+")
_ROWS = 60
# No vendor's bars have more columns, and among many stocks a chance likeness is not rare.
MOST_FIELDS = 20


def are_bars(names: Sequence[str]) -> bool:
    """Whether columns of numbers are named as one stock's fields. One odd name is never enough."""
    fields = _fields(names)
    roles, sure = Counter(fields.values()), {fields[name] for name in fields if is_sure(name)}
    if len(names) == 1:
        return bool(sure - {"other"}) or key(names[0]) in ("last", "prc", "ret")
    priced = not roles.keys().isdisjoint(_PRICES)
    mostly = 2 * len(fields) > len(names) and (bool(sure) or len(fields) >= 3)
    # Indicators may stand beside the bars, in any number.
    with_others = priced and ("volume" in sure or roles["bar"] >= 3)
    only = priced and len(fields) == len(names) and not roles["bar"]
    return (
        mostly or with_others or only or (len(sure - {"other"}) > 1 and len(names) <= MOST_FIELDS)
    )


def are_namesakes(names: Sequence[str], read: Callable[[str], np.ndarray]) -> bool:
    """Whether columns that ``are_bars`` by name are stocks after all, such as LOW, OPEN and NAV.

    Among other names, or if all are tickers too, fields must bear each other out: some must lie
    near the close, or be no price at all.
    """
    fields = _fields(names)
    price = next((name for name in fields if fields[name] in _PRICES), None)
    plain = len(fields) == len(names) and any(map(is_sure, names))
    if price is None or plain or "adjusted" in fields.values():
        return False
    close = read(price)

    def unrelated(values: np.ndarray) -> bool:
        known = np.isfinite(values) & (close > 0) & (close < np.inf)
        values = values[known]
        if len(values) < 2 or values.min() <= 0 or not (values % 1 > 0).any():
            return False
        # An open or a low keeps coming back to the close. Another stock wanders off from it.
        gap = np.log(values / close[known])
        return bool(
            np.median(np.abs(gap)) > 0.15
            or np.abs(gap).mean() > 3 * np.abs(np.diff(gap)).mean() > 1e-3
        )

    others = [name for name in fields if name != price]
    return all(fields[name] not in FACTORS and unrelated(read(name)) for name in others)


def joined_names(
    names: Sequence[str], field: str | None = None, part: bool = False
) -> list[tuple[str, str]] | None:
    """Each name as a ticker and a field, if most join the two, as AAPL.Close and Close_AAPL do.

    A ``part`` of a table has dates of its own.
    """
    asked = None if field is None else key(field)
    sample = [name for name in names[:12] if not name.isalnum()]
    if not any(_halves(name, asked, side) for name in sample for side in (0, 1)):
        return None
    # Close Brothers and T. Rowe Price have a field each, but not on the same side.
    for side in 1, 0:
        split = [_halves(name, asked, side) for name in names]
        pairs = list(filter(None, split))
        tickers, fields = {ticker for ticker, _ in pairs}, {field for _, field in pairs}
        # With one column a stock, "Gold Price" is its name, and there is nothing to choose.
        spaced = any(
            name in (" ".join(pair), " ".join(pair[::-1]))
            for name, pair in zip(names, split, strict=True)
            if pair
        )
        one_field = len(fields) == 1 and len(pairs) == len(names) and (part or not spaced)
        regular = one_field or len(tickers) < len(pairs) or not tickers.isdisjoint(names)
        regular = regular or (len(fields) < len(pairs) and not spaced)
        sure = any(
            key(each) == asked or is_sure(each) or f"({each})" in "".join(sample) for each in fields
        )
        if not (sure and regular):
            continue
        # Any other name is a stock's, unless it is one of these stocks' with an unknown field.
        whole = [pair or _of_stock(name, tickers) for pair, name in zip(split, names, strict=True)]
        valued = {each for each in fields if key(each) == asked or _role(each) in _VALUES}
        priced = {
            ticker for ticker, each in whole if each in valued or (not each and ticker in tickers)
        }
        if 2 * len(priced) >= len({ticker for ticker, _ in whole}):
            return whole
    return None


@lru_cache(8)
def may_hold_more_than_stocks(names: tuple[str, ...]) -> bool:
    """Whether a frame of numbers with these names needs its layout worked out."""
    return bool(may_help(names) or (len(names) > 1 and are_bars(names)) or joined_names(names))


def helps_only(name: str, values: np.ndarray, dates: pd.Index) -> str | None:
    """What a column among stocks is, if its values show it to be a volume or part of the date."""
    if "volume" in name.casefold():
        return None if (values > np.floor(values)).any() else "volumes"
    if (part := _CALENDAR.get(key(name))) and isinstance(dates, pd.DatetimeIndex):
        offsets = np.unique((values - getattr(dates, part).to_numpy())[~np.isnan(values)])
        return "parts of the dates" if offsets.tolist() in ([0], [1]) else None
    return None


def odd_names(names: Sequence[str]) -> list[Note]:
    """A note of each stock that is named as only a closing price should be."""
    known = meanings(tuple(names))
    odd = [name for name in known if known[name].role in _PRICES and is_sure(name)]
    text = "named like a price field, but read as a stock; field= makes it the only price"
    return [Note("kept", text, name) for name in sorted(odd) if not key(name).startswith("price")]


def may_help(names: Sequence[str]) -> list[int]:
    """The columns that ``helps_only`` may have something to say of."""
    folded = map(str.lower, names)
    return [
        at
        for at, name in enumerate(folded)
        if name in _HELPERS or "volume" in name or name.startswith("unnamed: ")
    ]


def refuse_bars(values: np.ndarray, names: Sequence[str]) -> None:
    """Stop if some columns behave like a volume, or like a day's high and low."""
    sample = values[-_ROWS:]
    if len(names) <= MOST_FIELDS and (found := _high_and_low(sample)):
        high, low, inner = found
        sign = f"{names[high]!r} and {names[low]!r} look like one stock's high and low"
    elif (volume := _volume(sample)) is not None:
        sign, inner = f"{names[volume]!r} looks like a volume", volume - 1
    else:
        return
    raise Unsettled(
        f"{sign}. Name the closing price among {listed(names, 12)} with field=, or pass wide=True "
        "if each is a stock",
        field=names[inner],
    )


def _fields(names: Sequence[str]) -> dict[str, Role]:
    known = meanings(tuple(names))
    return {name: known[name].role for name in sorted(known) if known[name].role in FIELDS}


def _role(field: str) -> str | None:
    return next((meaning.role for meaning in meanings((field,), True).values()), None)


def _halves(name: str, asked: str | None, side: int) -> tuple[str, str] | None:
    """A name as a ticker and the longest field on one side of it."""
    # Datastream's fields are a letter or two, in brackets.
    if (
        side
        and (short := re.fullmatch(r"(.+)\(([A-Z#]{1,3})\)(?:~\S+)?", name))
        and _role(short[2])
    ):
        return short[1].strip(), short[2]
    name = name.strip("()'\" ")
    cuts = [(name[: cut.start()], name[cut.end() :]) for cut in _JOINT.finditer(name)]
    for ticker, field in cuts if side else [cut[::-1] for cut in cuts[::-1]]:
        if ticker and (key(field) == asked or role_of(field) in FIELDS):
            return ticker, field
    return None


def _of_stock(name: str, tickers: set[str]) -> tuple[str, str]:
    for cut in [] if name in tickers else reversed(list(_JOINT.finditer(name))):
        left, right = name[: cut.start()], name[cut.end() :].removesuffix(")")
        if left in tickers or right in tickers:
            return (left, right) if left in tickers else (right, left)
    return name, ""


def _volume(sample: np.ndarray) -> int | None:
    """A column of large whole numbers that change by over 15% from most rows to the next."""
    whole = np.flatnonzero(~(sample > np.floor(sample)).any(axis=0))
    counts = sample[:, whole]
    larger, smaller = np.maximum(counts[1:], counts[:-1]), np.minimum(counts[1:], counts[:-1])
    leaps = ((larger > 1.15 * smaller) & (smaller >= 100)).sum(axis=0)
    found = whole[(leaps >= 2) & (leaps > 0.4 * (smaller > 0).sum(axis=0))]
    # A volume stands beside a price.
    return int(found[0]) if 0 < len(found) < max(2, sample.shape[1]) else None


def _high_and_low(sample: np.ndarray) -> tuple[int, int, int] | None:
    """Two columns that always enclose a third, which swings about between them from row to row."""
    below = np.count_nonzero(sample[:, :, None] > sample[:, None, :], axis=0) == 0
    np.fill_diagonal(below, False)
    low, inner, high = np.nonzero(below[:, :, None] & below[None, :, :])
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        span = sample[:, high] - sample[:, low]
        narrow = (span > 0) & (span < 0.3 * sample[:, inner])
    for at in np.flatnonzero(narrow.sum(axis=0) >= max(8, len(sample) / 2)):
        rows = narrow[:, at]
        place = (sample[rows, inner[at]] - sample[rows, low[at]]) / span[rows, at]
        if np.abs(np.diff(place)).mean() > 0.2:
            return int(high[at]), int(low[at]), int(inner[at])
    return None
