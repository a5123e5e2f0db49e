"""A network at each stop of the quantile slider, with group numbers that carry over."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from comove.graph._result import Network
from comove.runtime._checks import check_number
from comove.runtime._frozen import cached

QUANTILES = (0.97, 0.95, 0.90, 0.85, 0.80)
_GROUP_PULL = 10.0


@dataclass(frozen=True, eq=False)
class Step:
    """The edges (stocks x stocks) and the groups at one quantile."""

    quantile: float
    weights: sparse.csr_array
    groups: np.ndarray

    @property
    def n_edges(self) -> int:
        return self.weights.nnz // 2

    @cached
    def pulls(self) -> sparse.csr_array:
        """Each edge's pull: its weight beside its two ends' strongest, and more within a group."""
        edges, degrees = self.weights, np.diff(self.weights.indptr)
        row, col = np.arange(len(degrees)).repeat(degrees), edges.indices.astype(np.intp)
        strongest = edges.max(axis=1).toarray().ravel()
        pull = edges.data / strongest[row] + edges.data / strongest[col]
        # Few stocks part into groups by themselves, and need the room for their labels.
        extra = np.clip(len(self.groups) / 100, 1.5, _GROUP_PULL)
        np.multiply(pull, extra, out=pull, where=self.groups[row] == self.groups[col])
        # Sharing out each stock's pull keeps a clique from collapsing into a knot.
        total = np.bincount(row, pull)
        pull /= np.sqrt(total[row] * total[col])
        return sparse.csr_array((pull, edges.indices, edges.indptr), edges.shape)

    def strongest(self, share: float) -> tuple[np.ndarray, np.ndarray]:
        """The two ends of ``share`` of the edges: each stock's best, then its next, and so on."""
        if share >= 1:
            edges = self.weights.tocoo()
            return edges.row[edges.row < edges.col], edges.col[edges.row < edges.col]
        count = int(share * self.n_edges)
        leading = _leading(self.weights, count)
        edges = leading.tocoo()
        order = np.argsort(edges.row - edges.data / (2 * edges.data.max(initial=1)), kind="stable")
        place = np.empty(edges.nnz)
        place[order] = np.arange(edges.nnz) - leading.indptr[edges.row[order]]
        merit = sparse.csr_array((1 / (1 + place), (edges.row, edges.col)), edges.shape)
        best = sparse.triu(merit.maximum(merit.T) + leading.maximum(leading.T) / 1e9, format="coo")
        kept = np.argsort(-best.data, kind="stable")[:count]
        return best.row[kept], best.col[kept]


@dataclass(frozen=True, eq=False)
class Steps:
    """Steps by falling quantile, of which ``home`` is the network's own.

    Stocks are in the order of their tickers, so that the order of the columns does not show.
    """

    stocks: list[Hashable]
    steps: list[Step]
    home: int


def take_steps(net: Network[Any, Any], quantiles: Sequence[float] = QUANTILES) -> Steps:
    """The network at its own quantile and at these."""
    stops = sorted({net.quantile, *(check_number(q, "a quantile", 0, 1) for q in quantiles)})[::-1]
    stocks = net._labels.stocks(np.arange(net.n_stocks)).tolist()
    order = np.argsort(list(map(str, stocks)), kind="stable")
    steps, home = [_step(net, quantile, order) for quantile in stops], stops.index(net.quantile)
    unused = net.n_groups
    for step in [*range(home + 1, len(steps)), *reversed(range(home))]:
        before = steps[step + np.sign(home - step)].groups
        steps[step] = replace(steps[step], groups=_carry(before, steps[step].groups, unused))
        unused = max(unused, steps[step].groups.max() + 1)
    return Steps([stocks[i] for i in order], steps, home)


def _leading(weights: sparse.csr_array, count: int) -> sparse.csr_array:
    """Enough of each stock's best edges to hold ``count`` in all, so that few need sorting."""
    degrees, depth = np.diff(weights.indptr), 1
    while np.minimum(degrees, depth).sum() < 2 * count:  # An edge may count at both its ends.
        depth *= 2
    rows = (weights.data[start:stop] for start, stop in pairwise(weights.indptr))
    floors = [np.partition(row, -depth)[-depth] if len(row) > depth else 0 for row in rows]
    kept = np.flatnonzero(weights.data >= np.repeat(floors, degrees))
    starts = kept.searchsorted(weights.indptr)
    return sparse.csr_array((weights.data[kept], weights.indices[kept], starts), weights.shape)


def _step(net: Network[Any, Any], quantile: float, order: np.ndarray) -> Step:
    try:
        found = net.at(quantile=quantile)
    except ValueError:  # The quantile is too high for any edge among so few stocks.
        return Step(quantile, sparse.csr_array((len(order), len(order))), np.full(len(order), -1))
    weights = found.to_scipy()[order][:, order]
    weights.sort_indices()
    return Step(quantile, weights, np.asarray(found.groups)[order])


def _carry(before: np.ndarray, groups: np.ndarray, unused: int) -> np.ndarray:
    """Renumber ``groups``: each takes the earlier number that it overlaps most, or a new one."""
    both = (before >= 0) & (groups >= 0)
    pairs, counts = np.unique(np.c_[groups[both], before[both]], axis=0, return_counts=True)
    number = np.full(groups.max() + 2, -1)  # The last entry serves the unassociated.
    for group, earlier in pairs[np.argsort(-counts, kind="stable")]:
        if number[group] < 0 and earlier not in number:
            number[group] = earlier
    new = np.flatnonzero(number[:-1] < 0)
    number[new] = unused + np.arange(len(new))
    return number[groups]
