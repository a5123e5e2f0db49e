"""Finding tickers from one source among those of another."""

import unicodedata
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd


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


def _folded(name: Hashable) -> str:
    text = unicodedata.normalize("NFKC", str(name)).strip().casefold()
    digits = text.removesuffix(".0")
    return digits.lstrip("0") if digits.isdecimal() else text
