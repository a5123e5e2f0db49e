"""Results in the caller's terms: pandas objects by ticker, or plain arrays by column."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.panel import Labels

if TYPE_CHECKING:
    import pandas as pd

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


@dataclass(frozen=True, eq=False)
class Naming:
    """The caller's tickers, if any, and the way between the caller's columns and internal rows."""

    tickers: pd.Index | None
    order: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        """The row of each of the caller's columns."""
        return self.order.argsort()

    def names(self, columns: np.ndarray) -> Any:
        """The tickers of these columns, or their numbers if there are no tickers."""
        return columns if self.tickers is None else self.tickers[columns].to_flat_index()

    def column(self, ticker: Any) -> int:
        """The column of a ticker or, if there are no tickers, of a column number."""
        return Labels(len(self.order), None, self.tickers).column(ticker)

    def by_stock(self, values: np.ndarray, name: str) -> Any:
        """One value a row, rearranged into one a column."""
        if self.tickers is None:
            return values[self.rows]
        import pandas as pd

        return pd.Series(values[self.rows], self.tickers, name=name)

    def by_group(self, values: np.ndarray, name: str) -> Any:
        """One value a group."""
        if self.tickers is None:
            return values.copy()
        import pandas as pd

        return pd.Series(values, name=name).rename_axis("group")

    def square(self, matrix: np.ndarray) -> Any:
        """A new matrix that is already in the caller's order."""
        if self.tickers is None:
            return matrix
        import pandas as pd

        return pd.DataFrame(matrix, self.tickers, self.tickers, copy=False)

    def table(self, **columns: Any) -> Any:
        """A DataFrame, or a structured array with the same columns."""
        return Labels(len(self.order), None, self.tickers).table(**columns)


def check_node_ids(tickers: list[Any]) -> None:
    """Refuse tickers that would make a GraphML file unreadable, or merge two of its nodes."""
    seen = set()
    for text in map(str, tickers):
        if re.search(_NOT_IN_XML, text):
            raise ValueError(f"GraphML cannot hold the control character in ticker {text!r}")
        if text in seen:
            raise ValueError(f"two tickers would both be written as {text!r} in GraphML")
        seen.add(text)
