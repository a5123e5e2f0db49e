"""What vendors call their columns."""

import re
from functools import lru_cache
from typing import Any

# Each tuple is in order of preference, and spelled as ``key`` leaves it.
DATES = (
    *("date", "datetime", "tradedate", "tradingdate", "datadate", "pricedate", "dlycaldt"),
    *("dates", "timestamp", "datum", "data", "fecha", "time", "day", "month", "year", "index"),
)
TICKERS = (
    *("permno", "ticker", "symbol", "tickersymbol", "tic", "ric", "tscode", "code", "isin"),
    *("stock", "asset", "security", "instrument", "id", "name", "company", "variable"),
    *("gvkey", "cusip", "sedol", "figi"),
)
ADJUSTED = (
    *("adjclose", "adjustedclose", "closeadj", "closeadjusted", "adjustedclosingprice"),
    *("adjustedprice", "adjprice", "adjustedcloseprice", "adjcloseprice", "closepriceadj"),
    *("priceadj", "priceadjusted", "adjprc", "prcadj", "splitadjustedclose", "adjusted"),
)
CLOSES = (
    *("close", "closelast", "closeprice", "closingprice", "pxlast", "lastprice", "price"),
    *("prices", "dlyprc", "prccd", "prc", "last", "settle", "nav"),
)
RETURNS = ("ret", "return", "returns", "dlyret", "logreturn", "totalreturn")
NOT_PRICES = (
    *("open", "high", "low", "volume", "vol", "adjvolume", "pxvolume", "amount", "turnover"),
    *("dividends", "stocksplits", "capitalgains", "change", "openint", "marketcap", "shares"),
)
# What pandas' reset_index calls the old row numbers, as it spells them.
ROW_NUMBERS = ("index", "level_0")
FIELDS = frozenset(ADJUSTED + CLOSES + RETURNS + NOT_PRICES)
# LOW, OPEN, NAV and others are tickers too. These never are.
SURELY_FIELDS = frozenset(name for name in FIELDS if len(name) > 4)

# Some vendors number their columns ("4. close") or add a unit ("Close (USD)").
_DECORATION = re.compile(r"^\d+[a-z]?\. |(?<=\w) ?\((?:[a-z]{3}|\W)\)$")


def key(name: Any) -> str:
    """A column's name without its case, spaces and punctuation."""
    text = str(name).casefold()
    if " " in text or "(" in text:
        text = _DECORATION.sub("", text.strip())
    return "".join(filter(str.isalnum, text))


def first_of(wanted: tuple[str, ...], keys: list[str]) -> int | None:
    """The position among ``keys`` of the most preferred name that is there."""
    present = set(keys)
    return next((keys.index(name) for name in wanted if name in present), None)


@lru_cache
def ticker_rank(name: str) -> int | None:
    """How well a name suits a column of tickers: 0 is best, and None is not at all."""
    spelled = "code" if re.search(r"(?i)[_ ](?:id|code|ticker|symbol)$", name) else key(name)
    return TICKERS.index(spelled) if spelled in TICKERS else None
