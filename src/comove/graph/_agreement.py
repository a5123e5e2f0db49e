"""How far two partitions of the same stocks agree, such as a network's groups and sectors."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from comove.graph._grouping import UNASSOCIATED, as_partition
from comove.runtime._frozen import detached
from comove.runtime._html import as_html

if TYPE_CHECKING:
    import pandas as pd

# A Mapping is invariant in its keys, so nothing narrower than Any admits a dict[str, str].
StockLabels: TypeAlias = "Mapping[Any, Hashable] | pd.Series | pd.DataFrame | Iterable[Hashable]"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How a network's groups line up with labels. Stocks without a label are left out.

    :meth:`Network.compare` makes it.

    Attributes
    ----------
    score : float
        The adjusted Rand index: 1 if groups and labels coincide, about 0 if they are unrelated.
        Each unassociated stock counts as a group of its own.

    References
    ----------
    Hubert and Arabie (1985), Comparing partitions, *Journal of Classification* 2.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(40, 500)
    >>> sectors = market.sectors.copy()
    >>> sectors["SIM000"] = 3
    >>> cm.network(cm.returns(market.prices)).compare(sectors).strays["ticker"].tolist()
    ['SIM000']
    """

    score: float
    _counts: pd.DataFrame
    _groups: pd.DataFrame
    _strays: pd.DataFrame
    _unlabelled: pd.Index

    @property
    def counts(self) -> pd.DataFrame:
        """The number of stocks, groups x labels."""
        return detached(self._counts)

    @property
    def groups(self) -> pd.DataFrame:
        """One row a group: group; size, in labelled stocks; label, its commonest; its share."""
        return detached(self._groups)

    @property
    def strays(self) -> pd.DataFrame:
        """The stocks that trade with another label's group: ticker, label, group, group_label."""
        return detached(self._strays)

    @property
    def unlabelled(self) -> pd.Index:
        """The stocks that were left out."""
        return self._unlabelled.copy()

    def __repr__(self) -> str:
        left_out = f" ({len(self.unlabelled):,} have no label)" if len(self.unlabelled) else ""
        return (
            f"Adjusted Rand index {self.score:.2f} over {self.counts.to_numpy().sum():,} stocks"
            f"{left_out}; {len(self.strays):,} sit in another label's group\n"
            + self.groups.to_string(index=False, float_format="{:.2f}".format, max_rows=30)
        )

    def _repr_html_(self) -> str:
        return as_html(repr(self).splitlines()[0], self._groups, {"share": ".0%"})


def compare(groups: np.ndarray, stocks: np.ndarray | pd.Index, labels: StockLabels) -> Comparison:
    """Compare these stocks' groups with labels, matched by ticker where they have one."""
    import pandas as pd

    tickers = pd.Index(stocks)
    # From here on a label is its number, since tuples and pd.NA do not compare as plain values do.
    codes, names = _factorize(_in_order(labels, tickers))
    known = codes >= 0
    if known.sum() < 2:
        raise ValueError(
            f"labels name {known.sum()} of the network's stocks; their keys must be its tickers, "
            f"such as {tickers[:1].tolist()[0]!r}"
        )
    groups, codes = groups[known], codes[known]
    numbers, rows = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(numbers), len(names)), np.int64)
    np.add.at(counts, (rows, codes), 1)
    commonest, sizes = counts.argmax(axis=1), counts.sum(axis=1)
    by_group = {
        "group": numbers,
        "size": sizes,
        "label": names[commonest],
        "share": counts.max(axis=1) / sizes,
    }
    by_stock = {
        "ticker": tickers[known],
        "label": names[codes],
        "group": groups,
        "group_label": names[commonest[rows]],
    }
    strays = (groups != UNASSOCIATED) & (codes != commonest[rows])
    return Comparison(
        adjusted_rand(as_partition(groups), codes),
        pd.DataFrame(counts, pd.Index(numbers, name="group"), names.rename("label")),
        pd.DataFrame(by_group)[numbers != UNASSOCIATED].reset_index(drop=True),
        pd.DataFrame(by_stock)[strays].reset_index(drop=True),
        tickers[~known],
    )


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """1 for the same partition, and about 0 for unrelated ones. Labels are whole numbers from 0."""
    both, in_first, in_second = (float(count.sum()) for count in _pair_counts(first, second))
    chance = in_first * in_second / max(len(first) * (len(first) - 1), 1)
    most = (in_first + in_second) / 2
    return (both - chance) / (most - chance) if most > chance else 1.0


def adjusted_rand_by_stock(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same index over the pairs that include each stock; 0 for a stock alone in both."""
    both, in_first, in_second = _pair_counts(first, second)
    chance = in_first * in_second / (len(first) - 1)
    room = (in_first + in_second) / 2 - chance
    return np.divide(both - chance, room, out=np.zeros(len(first)), where=room > 0)


def _pair_counts(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """How many others share each stock's group: in both partitions, in the first, in the second."""
    cells = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    return [np.bincount(labels)[labels] - 1 for labels in (cells, first, second)]


def _in_order(labels: StockLabels, tickers: pd.Index) -> list[object]:
    """Each stock's label, or None."""
    import pandas as pd

    if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    if isinstance(labels, Mapping | pd.Series):
        keys = pd.Index(list(labels.keys()), dtype=object, tupleize_cols=False)
        found: dict[int, object] = {}
        for column, (_, label) in zip(tickers.get_indexer(keys), labels.items(), strict=True):
            known = column >= 0 and pd.isna(label) is not True
            if known and found.setdefault(column, label) not in [label]:
                raise ValueError(f"labels give {tickers[column]!r} more than one label")
        return [found.get(column) for column in range(len(tickers))]
    shape = getattr(labels, "shape", (len(labels),) if isinstance(labels, Sized) else ())
    if shape != (len(tickers),) or isinstance(labels, str | set):
        raise ValueError(
            f"labels must be a Series or dict by ticker, or {len(tickers)} values in the order "
            f"of the columns, not {type(labels).__name__} of shape {shape}"
        )
    return list(labels)


def _factorize(labels: list[object]) -> tuple[np.ndarray, pd.Index]:
    """Each label's number, -1 if it is missing, and the labels: sorted, or else sorted as text."""
    import pandas as pd

    try:
        codes, found = pd.factorize(np.fromiter(labels, object))
    except TypeError as error:
        raise ValueError(f"a label must be a name, a number or a tuple of those: {error}") from None
    try:
        order = found.argsort()
    except TypeError:
        order = np.argsort([str(name) for name in found])
    names = pd.Index(found[order].tolist(), tupleize_cols=False)
    return np.append(order.argsort(), -1)[codes], names
