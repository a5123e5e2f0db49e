"""What the stocks, and the groups that they form, are called."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from comove.io._by_ticker import ByTicker
from comove.io._labels import read_labels
from comove.io._tickers import match_tickers
from comove.panel import Labels
from comove.risk._names import Names

if TYPE_CHECKING:
    from comove.risk._model import FactorModel

StockLabels: TypeAlias = "ByTicker | None"


class Roster:
    """The stocks with a user's labels, in any form that :func:`comove.read_labels` takes."""

    def __init__(self, stocks: pd.Index, labels: StockLabels = None) -> None:
        self.stocks: list[Hashable] = stocks.tolist()
        self.table = None if labels is None else match_tickers(read_labels(labels), stocks)
        self._names = Names(self.stocks, self.table)
        self._position = {stock: at for at, stock in enumerate(self.stocks)}
        kinds = self._names.kinds
        # The official sector is the column so called, or else the broadest.
        titles = [title for title in kinds if len(set(kinds[title]) - {None}) > 1]
        titles.sort(key=lambda title: "sector" not in title.lower())
        self._kinds = [kinds[title] for title in titles]
        self.sector_title = next((title.lower() for title in titles), None)
        if self.sector_title == "name":  # as an unnamed Series or a dict of sectors is read
            self.sector_title = "label"

    @classmethod
    def of(cls, axes: Labels[Any, Any], labels: StockLabels = None) -> Self:
        """For the stocks of a result. Those of an array are its column numbers."""
        return cls(pd.Index(axes.stocks(np.arange(axes.n_stocks))), labels)

    def position(self, stock: Hashable) -> int:
        return self._position[stock]

    def positions(self, axes: Labels[Any, Any]) -> np.ndarray:
        """Where each stock of a result stands."""
        stocks = axes.stocks(np.arange(axes.n_stocks)).tolist()
        return np.array([self._position[stock] for stock in stocks])

    def spread(self, values: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Some stocks' rows among those of all, whose others hold NaN or -1."""
        spread = np.full(
            (len(self.stocks), *values.shape[1:]), np.nan if values.dtype.kind == "f" else -1
        )
        spread[positions] = values
        return spread

    def name(self, stock: Hashable) -> str:
        """A stock's name, or else its ticker."""
        return self._names.of_stocks[self._position[stock]]

    def full(self, stock: Hashable) -> str:
        """As in "Toyota (7203.T)", or the ticker alone."""
        name = self.name(stock)
        return name if name == str(stock) else f"{name} ({stock})"

    def described(self, stock: Hashable) -> str:
        """As :meth:`full`, but a stock that has no name gets its sector."""
        full, sector = self.full(stock), self.sector(stock)
        return f"{full} ({sector})" if sector and full == str(stock) else full

    def sector(self, stock: Hashable) -> str | None:
        return self._kinds[0][self._position[stock]] if self._kinds else None

    def kinds(self, stock: Hashable) -> list[str]:
        """All that a stock shares with others, broadest first."""
        at = self._position[stock]
        return list(dict.fromkeys(filter(None, (kind[at] for kind in self._kinds))))

    def factor_names(self, model: FactorModel[Any, Any]) -> list[str]:
        """As in the model's own table."""
        labelled = self.table is not None and any(
            stock in self.table.index for stock in model._labels.stocks(model._columns)
        )
        return model._names(self.table if labelled else None)

    def group_names(
        self, stocks: list[Hashable], groups: np.ndarray, edges: sparse.csr_array
    ) -> dict[int, str]:
        """By number. A group's central members are those with most weight inside it."""
        rows = np.arange(len(groups)).repeat(np.diff(edges.indptr))
        inward = np.bincount(
            rows, edges.data * (groups[rows] == groups[edges.indices]), len(groups)
        )
        order = np.lexsort((np.array(list(map(str, stocks))), -inward.round(9)))
        numbers = np.unique(groups[groups >= 0]).tolist()
        members = [[stocks[at] for at in order[groups[order] == number]] for number in numbers]
        return dict(zip(numbers, self.names_of(members), strict=True))

    def names_of(self, groups: list[list[Hashable]]) -> list[str]:
        """A different name for each group, whose most central members come first."""
        return self._names.of_groups([np.array(list(map(self.position, each))) for each in groups])
