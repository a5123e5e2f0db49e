"""A stand-in for Yahoo Finance that needs no network.

Only the ``Ticker`` class, which makes the requests, is replaced.
"""

import numpy as np
import pandas as pd
import yfinance

DAYS = pd.bdate_range("2024-01-02", periods=60, name="Date")
CLOSES = {
    "AAPL": ("America/New_York", np.linspace(100, 130, 60)),
    "0005.HK": ("Asia/Hong_Kong", np.linspace(60, 50, 60)),
    "WOLD": ("Europe/London", np.linspace(5, 20, 60)),
}
DIVIDEND_FACTOR = 0.9


class Ticker:
    _price_history = None

    def __init__(self, ticker):
        self.ticker = ticker

    def history(self, *, start, end, auto_adjust, **_):
        if self.ticker == "LIMIT":
            raise yfinance.exceptions.YFRateLimitError
        if self.ticker not in CLOSES:
            raise yfinance.exceptions.YFTzMissingError(self.ticker)
        if pd.Timestamp(start) + pd.DateOffset(years=100) < pd.Timestamp(end or "today"):
            raise yfinance.exceptions.YFException("over 100 years of daily bars in one request")
        zone, close = CLOSES[self.ticker]
        adjusted = close * DIVIDEND_FACTOR - 12 * (self.ticker == "WOLD")
        bars = dict.fromkeys(["Open", "High", "Low", "Close"], adjusted if auto_adjust else close)
        bars |= {"Volume": 1000} if auto_adjust else {"Adj Close": adjusted, "Volume": 1000}
        wanted = (start <= DAYS) & (pd.Timestamp(end or "2100") > DAYS)
        return pd.DataFrame(bars, DAYS.tz_localize(zone))[wanted]


def install(monkeypatch):
    monkeypatch.setattr(yfinance, "Ticker", Ticker)
    monkeypatch.setattr(yfinance.multi, "Ticker", Ticker)
