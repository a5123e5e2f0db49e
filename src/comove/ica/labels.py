"""Labels on the way in and out. A fit of an array has none, and then pandas is never touched."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.data.labelling import as_table, check_position, find_column
from comove.data.panel import Panel, as_panel
from comove.runtime.checks import as_floats, check_finite

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Labels:
    """The dates and tickers of a fit, and where its prices began if it was given a ``Returns``."""

    stocks: int
    dates: pd.Index | None = None
    tickers: pd.Index | None = None
    kind: str | None = None
    price_dates: pd.Index | None = None
    first_prices: np.ndarray | None = None

    @classmethod
    def of(cls, panel: Panel) -> Labels:
        stocks = panel.values.shape[1]
        if panel.returns is None:
            return cls(stocks, panel.dates, panel.tickers)
        prices = panel.returns.prices
        first = np.array(prices.to_numpy()[0], dtype=np.float64)
        return cls(stocks, panel.dates, panel.tickers, panel.returns.kind, prices.index, first)

    @property
    def path_dates(self) -> pd.Index | None:
        """The dates of a price path."""
        return self.dates if self.price_dates is None else self.price_dates

    def table(self, values: np.ndarray, rows: Any = None, columns: Any = None) -> Any:
        """``values`` as a DataFrame or Series, or as they are for a fit of an array.

        An axis that is an integer array, or that is left out, holds component numbers.
        """
        if self.tickers is None:
            return values
        import pandas as pd

        def axis(labels: Any, length: int) -> pd.Index:
            if labels is None:
                return pd.RangeIndex(length, name="component")
            return pd.Index(labels, name="component") if isinstance(labels, np.ndarray) else labels

        if values.ndim == 1:
            return pd.Series(values, axis(rows, len(values)), copy=True)
        return pd.DataFrame(
            values, axis(rows, len(values)), axis(columns, values.shape[1]), copy=True
        )

    def records(self, **columns: Any) -> Any:
        """Named columns as a DataFrame, or as a structured array for a fit of an array."""
        return as_table(self.tickers is not None, columns)

    def column(self, stock: Any) -> int:
        """Where a ticker stands; for a fit of an array, a stock is its column number."""
        return find_column(stock, self.tickers, self.stocks)

    def row(self, date: Any, days: int) -> int:
        """Where a date stands; for a fit of an array, a date is its row number."""
        if self.dates is None:
            return check_position(date, days, "date is a row")
        rows = np.arange(days)[self.dates.get_loc(date)] if date in self.dates else np.empty(0)
        if np.size(rows) != 1:
            raise KeyError(
                f"{date!r} names {np.size(rows)} of the fitted dates, which run from "
                f"{self.dates[0]} to {self.dates[-1]}"
            )
        return int(np.ravel(rows)[0])

    def weights(self, holding: Any) -> np.ndarray:
        """One weight a stock, from a ticker, a mapping or Series by ticker, or a whole vector."""
        weights = np.zeros(self.stocks)
        if isinstance(holding, Mapping) or hasattr(holding, "iloc"):
            for stock, weight in holding.items():
                weights[self.column(stock)] += weight
        elif isinstance(holding, list | np.ndarray):
            weights = as_floats(holding, "weights", ("stocks",))
            if len(weights) != self.stocks:
                raise ValueError(f"there are {len(weights)} weights for {self.stocks} stocks")
        else:
            weights[self.column(holding)] = 1
        check_finite(weights, "weights")
        return weights

    def align(self, data: Any) -> Panel:
        """Other returns with the fitted stocks, in the fitted order."""
        kind = getattr(data, "kind", None) if hasattr(data, "audit") else None
        if kind and self.kind and kind != self.kind:
            raise ValueError(f"these are {kind} returns, and the fit was of {self.kind} returns")
        panel = as_panel(data)
        if self.tickers is not None and panel.tickers is not None:
            columns = panel.tickers.get_indexer(self.tickers)
            if (columns < 0).any():
                missing = self.tickers[columns < 0]
                raise ValueError(
                    f"these returns lack {len(missing)} of the fitted stocks: "
                    f"{', '.join(map(str, missing[:5]))}{', ...' if len(missing) > 5 else ''}"
                )
            if not panel.tickers.equals(self.tickers):
                panel = Panel(panel.values[:, columns], panel.dates, self.tickers)
        if panel.values.shape[1] != self.stocks:
            raise ValueError(
                f"these returns have {panel.values.shape[1]} columns, and the fit had {self.stocks}"
            )
        panel.require_finite()
        return panel
