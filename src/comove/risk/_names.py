"""Calling a set of stocks by what its members share, or else by its leading members."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

StockLabels: TypeAlias = "Mapping[Any, object] | pd.Series | pd.DataFrame"

_NAMED = 3
_SHARED = 0.6  # the share of a set's weight that must have a label, for it to name the set
_NARROWER = 1.6  # how much better a label must fit, to replace that of a broader column
_LEADING = 0.4  # of the largest loading
_TWO_SIDED = 0.3  # the share of the leaders' weight that makes the short side worth naming


class Names:
    """Names for sets of ``stocks``, from labels such as sectors and company names.

    Attributes
    ----------
    of_stocks : list of str
        Each stock's name, or else its ticker.
    kinds : dict of lists
        The columns of labels that stocks share, broadest first, with None where a stock has none.
    """

    def __init__(self, stocks: Sequence[Hashable], labels: StockLabels | None = None) -> None:
        self.of_stocks = [str(stock) for stock in stocks]
        self.kinds: dict[str, list[str | None]] = {}
        named = False
        columns = {} if labels is None else _by_stock(labels, stocks)
        for title in sorted(columns, key=lambda title: title.casefold() != "name"):
            column = columns[title]
            if not _identifies(title, column):
                self.kinds[title] = column
            elif not named:  # Later ones are codes, such as ISINs.
                named = True
                self.of_stocks = [a or b for a, b in zip(column, self.of_stocks, strict=True)]
        self.kinds = dict(sorted(self.kinds.items(), key=lambda pair: len(set(pair[1]))))

    def of_sets(self, weights: np.ndarray) -> list[str]:
        """A different name for each column of ``weights``, stocks x sets. Negative is short."""
        names = []
        for column in weights.T:
            long, short = column.clip(0), (-column).clip(0)
            two_sided = short.sum() > _TWO_SIDED * np.abs(column).sum()
            names.append(" vs ".join(map(self._of_side, [long, short] if two_sided else [long])))
        return self._told_apart(names, weights.argmax(axis=0))

    def of_groups(self, groups: Sequence[np.ndarray]) -> list[str]:
        """A different name for each group, given as positions with the most central first."""
        names = [self._of_members(members, np.ones(len(members))) for members in groups]
        return self._told_apart(names, [members[0] for members in groups])

    def _of_side(self, weights: np.ndarray) -> str:
        members = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return self._of_members(members, weights[members])

    def _of_members(self, members: np.ndarray, weights: np.ndarray) -> str:
        """One label or two that most of the weight has, or else the first few members."""
        best, name = 0.0, ", ".join(self.of_stocks[at] for at in members[:_NAMED])
        for kind in self.kinds.values():
            theirs = [kind[at] for at in members]
            uses, needed = Counter(theirs), _NARROWER * best
            shares: dict[str, float] = {}
            for label, share in zip(theirs, (weights / weights.sum()).tolist(), strict=True):
                if label is not None and uses[label] > 1:
                    shares[label] = shares.get(label, 0) + share
            commonest = sorted(shares, key=shares.__getitem__, reverse=True)
            for labels in commonest[:1], commonest[:2]:
                if (share := sum(shares[label] for label in labels)) < _SHARED - 1e-9:
                    continue
                # Of "Industrials" and "Airlines", the better is the one that few other stocks have.
                covered = sum(uses[label] for label in labels) / sum(map(kind.count, labels))
                if (merit := share * covered / len(labels)) > max(best, needed):
                    best, name = merit, " + ".join(labels)
        return name

    def _told_apart(self, names: list[str], leaders: Sequence[int] | np.ndarray) -> list[str]:
        """A name that repeats gets its leading stock, and if need be a number too."""
        uses, found = Counter(names), []
        seen: Counter[str] = Counter()
        for name, leader in zip(names, leaders, strict=True):
            if uses[name] > 1 and not name.startswith(self.of_stocks[leader]):
                name = f"{name} ({self.of_stocks[leader]})"
            seen[name] += 1
            found.append(name if seen[name] == 1 else f"{name} {seen[name]}")
        return found


def leading(loadings: np.ndarray) -> np.ndarray:
    """The signed weight of each factor's leading stocks in it, and 0 for the others."""
    sizes = np.abs(loadings)
    return np.where(sizes >= _LEADING * sizes.max(axis=0), loadings * sizes, 0)


def _identifies(title: str, column: list[str | None]) -> bool:
    """Whether a column tells the stocks apart, rather than sorting them into kinds."""
    known = [label for label in column if label is not None]
    if title.casefold() == "name":  # Two classes of share may have one name.
        return 2 * len(set(known)) > len(known)
    return len(set(known)) == len(column) and not re.search("(?i)sector|industr", title)


def _by_stock(labels: StockLabels, stocks: Sequence[Hashable]) -> dict[str, list[str | None]]:
    import pandas as pd

    frame = pd.DataFrame(pd.Series(labels) if isinstance(labels, Mapping) else labels)
    frame = frame[~frame.index.duplicated()]
    wanted = pd.Index(stocks, tupleize_cols=False)
    if not wanted.isin(frame.index).any():
        raise ValueError(f"labels name none of the stocks; its keys must be such as {stocks[0]!r}")
    frame = frame.set_axis(frame.index.to_flat_index()).astype(object).reindex(wanted)
    return {
        str(title): [None if pd.isna(label) else str(label) for label in column]
        for title, column in frame.items()
    }
