"""Calling a set of stocks by what its members share, or else by its leading members."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

StockLabels: TypeAlias = "Mapping[Any, object] | pd.Series | pd.DataFrame"

_NAMED = 3
_SHARED = 0.6  # the share of a set's weight that must have a label, for it to name the set
_LEADING = 0.4  # of the largest loading
_TWO_SIDED = 0.3  # the share of the leaders' weight that makes the short side worth naming


class Names:
    """Names for sets of ``stocks``, from labels such as sectors and company names."""

    def __init__(self, stocks: Sequence[Hashable], labels: StockLabels | None = None) -> None:
        self.of_stocks = [str(stock) for stock in stocks]
        self._kinds: list[list[str | None]] = []
        for title, column in ({} if labels is None else _by_stock(labels, stocks)).items():
            known = [label for label in column if label is not None]
            if str(title).casefold() == "name" or len(set(known)) == len(stocks):
                self.of_stocks = [a or b for a, b in zip(column, self.of_stocks, strict=True)]
            else:
                self._kinds.append(column)

    def of_sets(self, weights: np.ndarray) -> list[str]:
        """A different name for each column of ``weights``, stocks x sets. Negative is short."""
        names = []
        for column in weights.T:
            long, short = column.clip(0), (-column).clip(0)
            two_sided = short.sum() > _TWO_SIDED * np.abs(column).sum()
            names.append(" vs ".join(map(self._of_set, [long, short] if two_sided else [long])))
        repeated = {name for name, count in Counter(names).items() if count > 1}
        return [
            f"{name} ({self.of_stocks[column.argmax()]})" if name in repeated else name
            for name, column in zip(names, weights.T, strict=True)
        ]

    def _of_set(self, weights: np.ndarray) -> str:
        members = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        best, name = 0.0, ", ".join(self.of_stocks[at] for at in members[:_NAMED])
        for kind in self._kinds if len(members) > 1 else ():
            shares: dict[str | None, float] = {}
            for at in members:
                shares[kind[at]] = shares.get(kind[at], 0) + weights[at] / weights.sum()
            label = max(shares, key=shares.__getitem__)
            # Of "Industrials" and "Airlines", the better is the one that few other stocks have.
            covered = sum(kind[at] == label for at in members) / kind.count(label)
            if label is not None and shares[label] >= _SHARED and shares[label] * covered > best:
                best, name = shares[label] * covered, label
        return name


def leading(loadings: np.ndarray) -> np.ndarray:
    """The signed weight of each factor's leading stocks in it, and 0 for the others."""
    sizes = np.abs(loadings)
    return np.where(sizes >= _LEADING * sizes.max(axis=0), loadings * sizes, 0)


def _by_stock(labels: StockLabels, stocks: Sequence[Hashable]) -> dict[Hashable, list[str | None]]:
    import pandas as pd

    frame = pd.DataFrame(pd.Series(labels) if isinstance(labels, Mapping) else labels)
    frame = frame[~frame.index.duplicated()]
    wanted = pd.Index(stocks, tupleize_cols=False)
    if not wanted.isin(frame.index).any():
        raise ValueError(f"labels name none of the stocks; its keys must be such as {stocks[0]!r}")
    frame = frame.set_axis(frame.index.to_flat_index()).astype(object).reindex(wanted)
    return {
        title: [None if pd.isna(label) else str(label) for label in column]
        for title, column in frame.items()
    }
