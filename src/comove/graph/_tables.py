"""Tables about a network's edges and groups.

Each takes the graph and the groups in the correlation's order, so that sums and ties come out the
same however the caller arranged the columns. Row ``j`` is the caller's column ``order[j]``.
"""

import numpy as np
from scipy import sparse

from comove.graph._correlation import Correlation
from comove.graph._grouping import UNASSOCIATED, Grouping
from comove.panel import Column, Labels, Table

_CENTRAL_MEMBERS = 5


def edge_table(adjacency: sparse.csr_array, labels: Labels[Table, Column]) -> Table:
    """Each edge once, from a graph in the caller's order."""
    edges = sparse.triu(adjacency, format="coo")
    return labels.table(
        source=labels.stocks(edges.row), target=labels.stocks(edges.col), weight=edges.data
    )


def group_table(
    grouping: Grouping,
    correlation: Correlation,
    stability: np.ndarray,
    labels: Labels[Table, Column],
) -> Table:
    """Each group's size, central members, internal correlation and stability."""
    groups = grouping.groups
    count = groups.max() + 1
    weights = _weight_by_group(grouping).tocoo()
    own = weights.col == groups[weights.row]
    inward = np.bincount(weights.row[own], weights.data[own], len(groups))
    central, internal = np.empty(count, object), np.empty(count)
    for group in range(count):
        members = np.flatnonzero(groups == group)
        leaders = members[(-inward[members]).argsort(kind="stable")[:_CENTRAL_MEMBERS]]
        central[group] = tuple(labels.stocks(correlation.order[leaders]).tolist())
        internal[group] = correlation.within(members)
    return labels.table(
        group=np.arange(count),
        size=np.bincount(groups[groups != UNASSOCIATED]),
        central=central,
        correlation=internal,
        stability=stability,
    )


def link_table(grouping: Grouping, order: np.ndarray, labels: Labels[Table, Column]) -> Table:
    """Each pair of groups that edges join, with the strongest of those edges."""
    groups, edges = grouping.groups, grouping.graph.tocoo()
    across = (groups[edges.row] != UNASSOCIATED) & (groups[edges.row] < groups[edges.col])
    strongest_first = np.flatnonzero(across)[(-edges.data[across]).argsort(kind="stable")]
    source, target, weight = (part[strongest_first] for part in (edges.row, edges.col, edges.data))
    pairs = groups[source] * len(groups) + groups[target]
    _, best, pair, counts = np.unique(
        pairs, return_index=True, return_inverse=True, return_counts=True
    )
    totals = np.bincount(pair, weight)
    heaviest = (-totals).argsort(kind="stable")
    source, target = source[best[heaviest]], target[best[heaviest]]
    return labels.table(
        group=groups[source],
        other_group=groups[target],
        edges=counts[heaviest],
        weight=totals[heaviest],
        source=labels.stocks(order[source]),
        target=labels.stocks(order[target]),
    )


def bridge_table(grouping: Grouping, order: np.ndarray, labels: Labels[Table, Column]) -> Table:
    """Each stock with an edge into another group, and the group that it leans to most."""
    groups, weights = grouping.groups, _weight_by_group(grouping).tocoo()
    own = groups[weights.row]
    outward = np.flatnonzero((own != UNASSOCIATED) & (own != weights.col))
    share = weights.data / grouping.graph.sum(axis=1)[weights.row]
    outward = outward[(-share[outward]).argsort(kind="stable")]
    best = outward[np.sort(np.unique(weights.row[outward], return_index=True)[1])]
    return labels.table(
        ticker=labels.stocks(order[weights.row[best]]),
        group=own[best],
        other_group=weights.col[best].astype(np.int64),
        weight=weights.data[best],
        share=share[best],
    )


def _weight_by_group(grouping: Grouping) -> sparse.csr_array:
    """Stocks x groups: the weight of each stock's edges into each group."""
    groups = grouping.groups
    members = np.flatnonzero(groups != UNASSOCIATED)
    shape = (len(groups), max(groups.max() + 1, 1))
    membership = sparse.csr_array((np.ones(len(members)), (members, groups[members])), shape)
    return grouping.graph @ membership
