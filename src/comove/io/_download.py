"""Daily prices from Yahoo Finance, through yfinance."""

import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import pandas as pd

from comove.io import _limits as limits
from comove.io._audit import Note, attach_notes
from comove.io._reading import read_prices
from comove.io._timeline import Date, as_date
from comove.runtime._messages import listed
from comove.runtime._progress import Progress
from comove.runtime._warnings import DataWarning

# Given no start, yfinance sends one month, and Yahoo may refuse a request for over 100 years.
_LONGEST = pd.DateOffset(years=99, months=11)
_CONNECTIONS = 4
_NOTHING = "check the symbols, the dates and the connection"
_LIMITED = "Yahoo is limiting the rate of requests, so try again later"


def download(
    tickers: str | Iterable[str],
    start: Date | None = None,
    end: Date | None = None,
    *,
    adjusted: bool = True,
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
        As from :func:`read_prices`, in the order asked for, each stock on its exchange's own dates.
        A ticker that failed is left out, and named in a ``DataWarning``, in ``attrs["failed"]`` and
        in the audit of :func:`returns`. Once Yahoo limits the rate, nothing more is asked of it.

    Raises
    ------
    ValueError
        If every ticker failed.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.download("AAPL MSFT 7203.T", start="2020")  # doctest: +SKIP
    """
    words = [tickers] if isinstance(tickers, str) else map(str, tickers)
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
    limited = threading.Event()

    def fetch(ticker: str) -> pd.Series | str:
        """A ticker's closes by their local dates, or why there are none."""
        if limited.is_set():
            return _LIMITED
        try:
            bars = yfinance.Ticker(ticker).history(
                start=first.date().isoformat(),
                end=None if after is None else after.date().isoformat(),
                auto_adjust=adjusted,
                actions=False,
            )
            if bars.empty or (closes := bars["Close"].dropna()).empty:
                return _NOTHING
            return closes.groupby(closes.index.tz_localize(None).normalize()).last()
        except yfinance.exceptions.YFRateLimitError:
            limited.set()
            return _LIMITED
        except yfinance.exceptions.YFTickerMissingError:
            return _NOTHING
        except Exception as error:  # One ticker's failure must not cost the others.
            return f"{type(error).__name__}: {error}"

    answers = _fetch_all(fetch, asked)
    failures = {ticker: why for ticker in asked if isinstance(why := answers[ticker], str)}
    faults = [
        f"No prices came for {', '.join(name for name in failures if failures[name] == why)}: {why}"
        for why in dict.fromkeys(failures.values())
    ]
    if len(failures) == len(asked):
        raise ValueError(f"every ticker failed. {'. '.join(faults)}")
    closes = {ticker: answers[ticker] for ticker in asked if ticker not in failures}
    prices = read_prices(pd.concat(closes, axis=1, sort=True), wide=True)
    field = "Adj Close" if adjusted else "Close"
    prices.attrs = {"field": field, "failed": list(failures)}
    attach_notes(prices, [Note("ignored", fault) for fault in faults])
    if adjusted and len(negative := prices.columns[(prices <= 0).any()]):
        faults.append(
            f"Yahoo's adjusted closes of {listed(negative)} are not all positive, so cleaning may "
            "leave them out; adjusted=False gives the closes without dividends"
        )
    if faults:
        warnings.warn(f"{'. '.join(faults)}.", DataWarning, stacklevel=2)
    return prices


def _fetch_all(
    fetch: Callable[[str], pd.Series | str], tickers: list[str]
) -> dict[str, pd.Series | str]:
    """Each ticker's answer. Ctrl-C waits for no request, which an executor's threads would."""
    waiting, answers = deque(tickers), {}

    def work() -> None:
        with suppress(IndexError):
            while ticker := waiting.popleft():
                answers[ticker] = fetch(ticker)

    threads = [threading.Thread(target=work, daemon=True) for _ in tickers[:_CONNECTIONS]]
    try:
        with Progress("Downloading", len(tickers)) as progress:
            for thread in threads:
                thread.start()
            shown = 0
            for thread in threads:
                while thread.is_alive():
                    thread.join(0.1)  # On Windows, Ctrl-C cannot break into a wait.
                    progress.advance((done := len(answers)) - shown)
                    shown = done
    finally:
        waiting.clear()
    return answers
