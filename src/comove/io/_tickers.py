"""Finding tickers from one source among those of another."""

import unicodedata
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from comove.panel import near_spellings
from comove.runtime._messages import listed

Table = TypeVar("Table", pd.Series, pd.DataFrame)


def find_tickers(names: Sequence[Hashable], universe: pd.Index) -> np.ndarray:
    """Where each name stands in ``universe``, or -1.

    A name that is not there as it is matches the one ticker, if there is just one, that differs
    from it only in letter case, in being text rather than a number, or in leading zeros.
    """
    tickers = universe.tolist()
    exact = {ticker: at for at, ticker in enumerate(tickers)}
    found = np.array([exact.get(name, -1) for name in names], int)
    if (found < 0).any():
        loose: dict[str, int] = {}
        for at, ticker in enumerate(map(_folded, tickers)):
            loose[ticker] = -1 if ticker in loose else at
        found = np.where(found < 0, [loose.get(_folded(name), -1) for name in names], found)
    return found


def match_tickers(table: Table, universe: pd.Index) -> Table:
    """A book or labels, by the tickers of ``universe`` as it spells them and in its order.

    Each holding of a Series must match a stock. A frame's labels for other stocks are dropped,
    unless none matches.
    """
    names = table.index.tolist()
    columns = find_tickers(names, universe)
    unknown = [name for name, column in zip(names, columns, strict=True) if column < 0]
    book = isinstance(table, pd.Series)
    if unknown and (book or len(unknown) == len(names)):
        whose = "the portfolio holds" if book else "the labels are all for"
        raise ValueError(
            f"{whose} {listed(map(repr, unknown))}, not among the {len(universe):,} stocks, whose "
            f"tickers begin {', '.join(map(repr, universe[:3].tolist()))}"
            + near_spellings(unknown, universe.tolist())
        )
    groups = table[columns >= 0].groupby(columns[columns >= 0])
    matched = groups.sum() if book else groups.first()
    return matched.set_axis(universe[matched.index])


def _folded(name: Hashable) -> str:
    text = unicodedata.normalize("NFKC", str(name)).strip().casefold()
    digits = text.removesuffix(".0")
    return digits.lstrip("0") if digits.isdecimal() else text
