"""Following groups from window to window."""

from typing import NamedTuple

import numpy as np

from comove.graph._grouping import UNASSOCIATED
from comove.history._lineage import Lineage, Succession, pair_off

OUTSIDE = -2
# A Jaccard index low enough that the larger part of a group keeps its id in a three-way split.
_SAME = 0.3
_KINSHIP = 0.5


class Regrouped(NamedTuple):
    """Each group's id, each stock's id or OUTSIDE, and the share of stocks whose id changed."""

    succession: Succession
    by_stock: np.ndarray
    turnover: float


class GroupIds:
    """Gives each window's groups their ids, in order of time.

    Overlaps count only the stocks in both universes, so listings and delistings end no group.
    """

    def __init__(self, stocks: int) -> None:
        self._lineage = Lineage(_KINSHIP)
        self._last = np.full(stocks, OUTSIDE)

    def follow(self, columns: np.ndarray, groups: np.ndarray) -> Regrouped:
        """Match the ``groups`` of the panel's ``columns`` to the last window that had any."""
        old_ids = np.append(self._lineage.ids, UNASSOCIATED)
        stayed = self._last[columns] != OUTSIDE
        before, after = self._last[columns][stayed], groups[stayed]
        # The unassociated stocks, whose label is -1, fall in the last row and column.
        counts = np.zeros((len(old_ids), groups.max() + 2))
        np.add.at(counts, (before, after), 1)
        both, old, new = counts[:-1, :-1], counts.sum(axis=1)[:-1, None], counts.sum(axis=0)[:-1]
        jaccard, of_new, of_old = (both / np.maximum(n, 1) for n in (old + new - both, new, old))
        succession = self._lineage.succeed(pair_off(jaccard, _SAME), jaccard, of_new, of_old)

        ids = np.append(succession.ids, UNASSOCIATED)
        turnover = float(np.mean(old_ids[before] != ids[after])) if stayed.any() else np.nan
        self._last, by_stock = np.full((2, len(self._last)), OUTSIDE)
        self._last[columns], by_stock[columns] = groups, ids[groups]
        return Regrouped(succession, by_stock, turnover)
