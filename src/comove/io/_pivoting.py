"""From a long table, with a row for each stock and date, to a column for each stock."""

import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.io import _limits as limits
from comove.io import _names as names
from comove.io._tables import as_text
from comove.io._timeline import clash, disagree


class Pivoted(NamedTuple):
    """``values`` is labels x tickers, and ``fields`` says which field each stock's came from.

    ``cells`` holds the row and the column that each price went to, in the long table's order.
    """

    values: np.ndarray
    labels: pd.Index
    tickers: list[str]
    fields: np.ndarray
    cells: tuple[np.ndarray, np.ndarray]


def pivot(dates: pd.Series, stock_column: pd.Series, numbers: np.ndarray) -> Pivoted:
    """Spread a long table's prices over a column for each stock.

    ``numbers`` has a column for each field, best first. A stock gets the best that it has any of.
    """
    rows, labels = pd.factorize(dates, use_na_sentinel=False)
    stocks, tickers = _stocks(stock_column, rows, numbers)
    limits.check_shape(len(labels), len(tickers))
    if fields := [name for name in tickers if names.key(name) in ("close", "adjclose", "volume")]:
        raise ValueError(f"{fields[0]!r} stands among the tickers; keep only rows of prices")

    quoted = ~np.isnan(numbers)
    counts = [np.bincount(stocks[known], minlength=len(tickers)) for known in quoted.T]
    best = (np.array(counts) > 0).argmax(axis=0)
    used = np.flatnonzero(quoted[np.arange(len(rows)), best[stocks]])
    rows, stocks, prices = rows[used], stocks[used], numbers[used, best[stocks[used]]]
    values = np.full((len(labels), len(tickers)), np.nan, order="F")
    values[rows, stocks] = prices
    for at in np.flatnonzero(disagree(values[rows, stocks], prices))[:1]:
        raise clash(tickers[stocks[at]], labels[rows[at]], prices[at], values[rows[at], stocks[at]])
    return Pivoted(values, labels, tickers, best, (rows, stocks))


def _stocks(
    column: pd.Series, rows: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Each row's stock, or -1 if it has none and no price, and the tickers in sorted order."""
    codes, cells = pd.factorize(column)
    written = [unicodedata.normalize("NFC", as_text(cell)) for cell in cells]
    # One stock typed in two ways is one stock, unless both are quoted on one date.
    usual: dict[str, str] = {}
    folded = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in written]
    for at in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        usual.setdefault(folded[at], written[at])
    merged = [usual[name] for name in folded]
    for spellings in (merged, written):
        tickers = sorted(set(spellings) - {""})
        stocks = np.append(pd.Index(tickers).get_indexer(spellings), -1)[codes]
        if merged == written or not pd.Index(stocks * len(rows) + rows).has_duplicates:
            break
    if not np.isnan(prices[stocks < 0]).all() or not tickers:
        raise ValueError("a row has a price but no ticker")
    return stocks, tickers
