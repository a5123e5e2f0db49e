"""Following groups from window to window."""

from typing import NamedTuple

import numpy as np

from comove.graph._grouping import UNASSOCIATED
from comove.history._lineage import Lineage, Succession, pair_off

# A Jaccard index low enough that the larger part of a group keeps its id in a three-way split.
_SAME = 0.3
_LEAST_OVERLAP = 0.5


class GroupIds(NamedTuple):
    """The ids in use, and the last window's own numbers for the groups of its ``columns``."""

    lineage: Lineage
    columns: np.ndarray = np.empty(0, int)
    groups: np.ndarray = np.empty(0, int)


def follow_groups(
    last: GroupIds, columns: np.ndarray, groups: np.ndarray
) -> tuple[GroupIds, Succession, float]:
    """Match a window's groups to the last that had any, and give the share of stocks that moved.

    Overlaps count only the stocks in both universes, so listings and delistings end no group.
    """
    _, old_rows, new_rows = np.intersect1d(last.columns, columns, True, return_indices=True)
    before, after = last.groups[old_rows], groups[new_rows]
    old_ids = np.append(last.lineage.ids, UNASSOCIATED)
    # The unassociated stocks, whose label is -1, fall in the last row and column.
    counts = np.zeros((len(old_ids), groups.max() + 2))
    np.add.at(counts, (before, after), 1)
    both, old, new = counts[:-1, :-1], counts.sum(axis=1)[:-1, None], counts.sum(axis=0)[:-1]
    jaccard, of_new, of_old = (both / np.maximum(n, 1) for n in (old + new - both, new, old))
    parents = pair_off(jaccard, _SAME)
    lineage, succession = last.lineage.succeeded(parents, jaccard, of_new, of_old, _LEAST_OVERLAP)
    ids = np.append(succession.ids, UNASSOCIATED)
    turnover = float(np.mean(old_ids[before] != ids[after])) if len(after) else np.nan
    return GroupIds(lineage, columns, groups), succession, turnover
