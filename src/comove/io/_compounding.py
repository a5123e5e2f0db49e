"""Telling returns from prices, and compounding returns into prices that can be cleaned."""

import numpy as np
import pandas as pd

from comove._kinds import Kind, to_prices
from comove.io._numerals import RETURN_CODES
from comove.io._options import Given, Unsettled
from comove.io._timeline import label_before

_SAMPLE = 5_000


def checked(values: np.ndarray, given: Given) -> np.ndarray:
    """Values that look like what is ``given``, with NaN for vendors' codes for a missing return."""
    if given == "prices":
        _refuse_returns(_sample(values))
        return values
    # In percent, CRSP's -66 could be a return.
    codes = [code for code in RETURN_CODES if code < -99 or not given.endswith("percent")]
    if (values <= max(codes)).any():
        values = np.where(np.isin(values, codes), np.nan, values)
    _refuse_other_units(_sample(values), given)
    return values


def as_prices(values: np.ndarray, dates: pd.Index, given: Given) -> tuple[np.ndarray, pd.Index]:
    """``checked`` prices as they are, or returns compounded from 100."""
    if given == "prices":
        return values, dates
    moves = values / (100 if given.endswith("percent") else 1)
    kind: Kind = "log" if given.startswith("log") else "simple"

    # A blank first row, as pct_change leaves, is the date of the first prices.
    if np.isnan(moves[0]).all():
        moves = moves[1:]
    else:
        dates = label_before(dates)
    absent = np.isnan(moves)
    impossible = np.isinf(moves) | ((moves <= -1) if kind == "simple" else False)
    moves[absent | impossible] = 0
    prices = to_prices(moves, kind, 100.0)
    prices[1:][impossible] = 0
    prices[1:][absent] = prices[0] = np.nan
    listed = np.flatnonzero(~absent.all(axis=0))
    if listed.size:
        prices[absent.argmin(axis=0)[listed], listed] = 100
    return prices, dates


def _sample(values: np.ndarray) -> np.ndarray:
    """Some rows from all through the table."""
    return values[:: max(1, min(values.size // _SAMPLE, len(values) // 30))]


def _refuse_returns(sample: np.ndarray) -> None:
    # Vendors write 0, -1 or -999 for a missing price, so only varied negative values count.
    known = sample[np.isfinite(sample) & (sample != 0)]
    negative = known[known < 0]
    if len(negative) > 0.2 * len(known) and len(np.unique(negative)) > 2 and _changes_sign(sample):
        raise Unsettled(
            f"these look like returns, not prices: {len(negative) / len(known):.0%} of the values "
            'are negative. Say which they are with given="simple" (0.01 is 1%), given="log", '
            'given="percent" (1 is 1%) or given="log_percent"',
            given="simple",
        )
    if len(sample) >= 30 and _centred_on_one(known):
        # A price wanders off from its mean. One plus a return crosses 1 about every other day.
        above = sample[:, np.isfinite(sample).all(axis=0)] > 1
        if above.size and (above[1:] != above[:-1]).mean(axis=0).min() > 0.3:
            raise ValueError(
                "these look like gross returns, not prices: they keep crossing 1. Subtract 1, "
                'and pass given="simple"'
            )


def _changes_sign(sample: np.ndarray) -> bool:
    """Whether signs often change from row to row. An adjusted price stays negative for years."""
    products = np.sign(sample[1:]) * np.sign(sample[:-1])
    return bool(np.sum(products < 0) >= 0.15 * np.sum(np.abs(products) > 0))


def _centred_on_one(values: np.ndarray) -> bool:
    """Whether the median is within 2% of 1. Counting is quicker than finding it."""
    outside = max(np.count_nonzero(values <= 0.98), np.count_nonzero(values >= 1.02))
    return bool(2 * outside < len(values))


def _refuse_other_units(sample: np.ndarray, given: str) -> None:
    known = sample[np.isfinite(sample)]
    if len(known) >= 20 and known.min() >= 0 and np.median(known) > 0.5:
        raise ValueError(
            f'given="{given}" says that these are returns, but none is negative. If they are '
            "prices, leave given= out"
        )
    if given.endswith("percent") or not known.size:
        return
    if np.median(np.abs(known)) > 0.3 or np.count_nonzero(known < -1) > 2 + 0.01 * len(known):
        percent = "percent" if given == "simple" else "log_percent"
        raise Unsettled(
            f'these returns are too large to be fractions; if 1 means 1%, pass given="{percent}"',
            given=percent,
        )
