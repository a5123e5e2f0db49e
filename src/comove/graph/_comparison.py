"""A network's groups beside the caller's own labels, such as sectors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.graph._agreement import adjusted_rand
from comove.graph._grouping import UNASSOCIATED, as_partition

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """How the groups line up with labels. Stocks without a label are left out.

    Attributes
    ----------
    score : float
        The adjusted Rand index: 1 if groups and labels coincide, about 0 if they are unrelated.
        Each unassociated stock counts as a group of its own.
    counts : DataFrame, groups x labels
    groups : DataFrame
        group; size, in labelled stocks; label, its commonest; and that label's share.
    strays : DataFrame
        The stocks that trade with another label's group: ticker, label, group, group_label.
    unlabelled : Index
    """

    score: float
    counts: pd.DataFrame
    groups: pd.DataFrame
    strays: pd.DataFrame
    unlabelled: pd.Index

    def __repr__(self) -> str:
        left_out = f" ({len(self.unlabelled):,} have no label)" if len(self.unlabelled) else ""
        return (
            f"Adjusted Rand index {self.score:.2f} over {self.counts.to_numpy().sum():,} stocks"
            f"{left_out}; {len(self.strays):,} sit in another label's group\n"
            + self.groups.to_string(index=False, float_format="{:.2f}".format, max_rows=30)
        )


def compare(groups: Any, labels: Any) -> Comparison:
    """Compare a Series or array of groups with labels, matched by ticker where they have one."""
    import pandas as pd

    groups = pd.Series(groups)
    labels = _matched(labels, groups.index)
    known = labels.notna().to_numpy()
    if known.sum() < 2:
        raise ValueError(
            f"labels name {known.sum()} of the network's stocks; their keys must be its tickers, "
            f"such as {groups.index[:1].tolist()[0]!r}"
        )
    stocks = pd.DataFrame(
        {
            "ticker": groups.index.to_flat_index()[known],
            "label": labels.to_numpy()[known],
            "group": groups.to_numpy()[known],
        }
    )
    score = adjusted_rand(as_partition(stocks["group"].to_numpy()), stocks["label"].factorize()[0])
    counts = pd.crosstab(stocks["group"], stocks["label"])
    grouped = counts.drop(index=UNASSOCIATED, errors="ignore")
    commonest, sizes = grouped.idxmax(axis=1), grouped.sum(axis=1)
    table = pd.DataFrame({"size": sizes, "label": commonest, "share": grouped.max(axis=1) / sizes})
    stocks = stocks[stocks["group"] != UNASSOCIATED]
    stocks = stocks.assign(group_label=stocks["group"].map(commonest))
    strays = stocks[stocks["label"] != stocks["group_label"]].reset_index(drop=True)
    return Comparison(score, counts, table.reset_index(), strays, groups.index[~known])


def _matched(labels: Any, tickers: pd.Index) -> pd.Series:
    import pandas as pd

    if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    if isinstance(labels, Mapping):
        labels = pd.Series(dict(labels))
    if isinstance(labels, pd.Series):
        labels = labels[labels.index.isin(tickers)].dropna()
        labels = labels[~pd.Index(zip(labels.index, labels, strict=True)).duplicated()]
        if not labels.index.is_unique:
            twice = labels.index[labels.index.duplicated()][0]
            raise ValueError(f"labels give {twice!r} more than one label")
        return labels.astype(object).reindex(tickers)
    if np.shape(labels) != (len(tickers),):
        raise ValueError(
            f"labels must be a Series or dict by ticker, or {len(tickers)} values in the order "
            f"of the columns, not {type(labels).__name__} of shape {np.shape(labels)}"
        )
    return pd.Series(list(labels), tickers)
