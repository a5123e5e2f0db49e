"""Daily prices from Yahoo Finance, through yfinance."""

import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from comove.io import _limits as limits
from comove.io._reading import read_prices
from comove.io._timeline import as_date
from comove.runtime._warnings import DataWarning

# Given no start, yfinance sends one month, and Yahoo may refuse a request for over 100 years.
_LONGEST = pd.DateOffset(years=99, months=11)


def download(
    tickers: str | Iterable[str], start: Any = None, end: Any = None, *, adjusted: bool = True
) -> pd.DataFrame:
    """Download daily closing prices. It needs the ``download`` extra.

    Parameters
    ----------
    tickers : str or list of str
        Yahoo's symbols. One string may hold several, with spaces or commas between.
    start, end : date or str, optional
        The first and last dates, both included. By default, all that Yahoo has.
    adjusted : bool
        Whether to adjust for dividends. Yahoo adjusts for splits either way.

    Returns
    -------
    DataFrame, days x stocks
        As from ``read_prices``, in the order asked for, each stock on its exchange's own dates.
        A ticker that failed is left out, and named in a ``DataWarning`` and ``attrs["failed"]``.

    Raises
    ------
    ValueError
        If every ticker failed.
    """
    words = [tickers] if isinstance(tickers, str) else map(str, tickers)
    # yfinance answers in capitals.
    asked = list(dict.fromkeys(" ".join(words).replace(",", " ").upper().split()))
    if not asked:
        raise ValueError("no ticker was given")
    limits.check_shape(0, len(asked))
    # yfinance leaves out the day that it is given as the end.
    after = None if end is None else as_date(end, "end").end_time.normalize() + pd.Timedelta(days=1)
    first = min(after or pd.Timestamp.max, pd.Timestamp.now()).normalize() - _LONGEST
    if start is not None:
        first = max(first, as_date(start, "start").start_time.normalize())
    if after is not None and after <= first:
        raise ValueError("start= is later than end=")
    try:
        import yfinance
    except ImportError:
        raise ImportError('downloading needs yfinance: pip install ".[download]"') from None

    bars = yfinance.download(
        asked,
        start=first.date().isoformat(),
        end=None if after is None else after.date().isoformat(),
        auto_adjust=adjusted,
        ignore_tz=True,
        progress=False,
    )
    if bars is None or bars.isna().all(axis=None):
        raise ValueError(
            f"no prices came for any ticker ({', '.join(asked)}); check the symbols, the dates and "
            "the connection"
        )
    # Once adjusted, the close is called Close too. An Adj Close block is a failed ticker's.
    prices = read_prices(bars, field="Close").dropna(axis=1, how="all")
    failed = [ticker for ticker in asked if ticker not in prices]
    prices = prices[[ticker for ticker in asked if ticker in prices]]
    prices.attrs = {"field": "Adj Close" if adjusted else "Close", "failed": failed}
    if failed:
        warnings.warn(f"No prices came for {', '.join(failed)}.", DataWarning, stacklevel=2)
    return prices
