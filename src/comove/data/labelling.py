"""What every result does with labels. A result of an array has none, and never touches pandas."""

from numbers import Integral
from typing import Any

import numpy as np


def find_column(stock: Any, tickers: Any, stocks: int) -> int:
    """Where a ticker stands among ``tickers``. Without tickers, a stock is its column number."""
    if tickers is None:
        return check_position(stock, stocks, "stock is a column")
    flat = tickers.to_flat_index()
    if stock not in flat:
        raise KeyError(
            f"{stock!r} is not among the {stocks:,} stocks, whose tickers begin "
            f"{', '.join(map(repr, flat[:3]))}"
        )
    return int(flat.get_loc(stock))


def check_position(value: Any, length: int, meaning: str) -> int:
    """``value``, if it is a position along an axis of ``length``."""
    if not isinstance(value, Integral) or not 0 <= int(value) < length:
        raise KeyError(
            f"this result came from an array, so a {meaning} number from 0 to {length - 1}, "
            f"not {value!r}"
        )
    return int(value)


def as_table(labelled: bool, columns: dict[str, Any]) -> Any:
    """Named columns as a DataFrame or, without labels, as a structured array."""
    if not labelled:
        fields = [(name, values.dtype) for name, values in columns.items()]
        return np.rec.fromarrays(list(columns.values()), fields).view(fields, np.ndarray)
    import pandas as pd

    return pd.DataFrame(columns)
