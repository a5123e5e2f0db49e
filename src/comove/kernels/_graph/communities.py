"""Louvain's communities and their modularity."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import Graph, as_csr, as_graph, as_labels
from comove.kernels._graph import native
from comove.runtime._checks import check_count, check_number
from comove.runtime._threads import Team, spans

# On a graph with fewer entries, starting a thread costs more than the run that it would take over.
_WORTH_THREADS = 10_000
_ENTRIES_PER_CHECK = 10_000_000


def louvain(
    csr: Graph,
    resolution: float = 1.0,
    seed: int = 0,
    *,
    runs: int = 1,
    polish: bool = True,
    workers: int | None = None,
) -> np.ndarray:
    """Split a weighted graph into connected groups of high modularity.

    Parameters
    ----------
    csr : SciPy sparse matrix, n x n, or networkx graph
        Symmetric, with no negative weight. A networkx graph is undirected; an edge's weight is its
        ``"weight"`` attribute or 1, and nodes come in the order of ``graph.nodes``.
    resolution : float
        Higher values give more and smaller groups.
    seed : int
        Fixes the order in which nodes are visited.
    runs : int
        The best of this many runs is kept.
    polish : bool
        Let single nodes move again after groups have merged, which raises the modularity a little.
        False gives the algorithm of Blondel and others.
    workers : int, optional
        Threads, which share the runs. The result does not depend on their number.

    Returns
    -------
    array of int, n
        Each node's group, numbered from 0 in order of first appearance.

    References
    ----------
    Blondel, Guillaume, Lambiotte and Lefebvre (2008), Fast unfolding of communities in large
    networks, *Journal of Statistical Mechanics* P10008.

    Rotta and Noack (2011), Multilevel local search algorithms for modularity clustering, *ACM
    Journal of Experimental Algorithmics* 16.

    Examples
    --------
    >>> import networkx as nx
    >>> import comove as cm
    >>> cm.kernels.louvain(nx.barbell_graph(4, 0))
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    resolution, seeds = check_number(resolution, "resolution"), _seeds(seed, runs)
    graph = _as_rows(csr)
    if not len(graph.weights):
        return np.arange(len(graph.starts) - 1)
    with Team(workers) as team:
        found = team.map(
            lambda each: native.louvain(graph, resolution, each, polish),
            seeds,
            share=len(graph.weights) > _WORTH_THREADS,
        )
    return max(found, key=lambda run: run[0])[1].astype(np.int64)


def louvain_within(csr: Graph, labels: ArrayLike, seed: int = 0) -> np.ndarray:
    """Split each group further: Louvain at resolution 1 on the edges inside it alone."""
    graph = _as_rows(csr)
    labels = as_labels(labels, len(graph.starts) - 1).astype(np.int32)
    inner = native.isolate_groups(graph, labels)
    # With every group scaled to one total, a single run at resolution k does all k of them.
    groups = np.count_nonzero(np.bincount(labels, np.diff(inner.starts)))
    if not groups:
        return np.arange(len(labels))
    return native.louvain(inner, float(groups), _seeds(seed, 1)[0], True)[1].astype(np.int64)


def modularity(csr: Graph, labels: ArrayLike, resolution: float = 1.0) -> float:
    """The share of the weight that lies within groups, less what chance would put there.

    Parameters
    ----------
    csr : SciPy sparse matrix, n x n, or networkx graph
        Symmetric, with no negative weight. A networkx graph is undirected; an edge's weight is its
        ``"weight"`` attribute or 1, and nodes come in the order of ``graph.nodes``.
    labels : array of int, n
        Each node's group.
    resolution : float
        What the share due to chance is multiplied by.

    Returns
    -------
    float
        At most 1. A graph with no edge scores 0.

    References
    ----------
    Newman (2004), Analysis of weighted networks, *Physical Review E* 70.

    Examples
    --------
    >>> import networkx as nx
    >>> import comove as cm
    >>> cm.kernels.modularity(nx.Graph(["AB", "CD"]), [0, 0, 1, 1])
    0.5
    """
    resolution = check_number(resolution, "resolution")
    graph = _as_rows(csr)
    labels = as_labels(labels, len(graph.starts) - 1).astype(np.int32)
    return native.modularity(graph, labels, resolution)


def _seeds(seed: int, runs: int) -> list[int]:
    sequence = np.random.SeedSequence(check_count(seed, "seed", 0))
    return sequence.generate_state(check_count(runs, "runs"), np.uint64).tolist()


def _as_rows(csr: Graph) -> native.Rows:
    """Most graphs pass one quick look. The rest are tidied, or refused with the cause."""
    graph = as_csr(csr)
    rows = native.Rows(graph.indptr, graph.indices, graph.data)
    nodes, cursors = graph.shape[0], rows.starts.copy()
    parts = spans(nodes, max(1, nodes * _ENTRIES_PER_CHECK // max(graph.nnz, 1)))
    if all(native.is_tidy(rows, part.start, part.stop, cursors) for part in parts):
        return rows
    graph = as_graph(csr)
    if graph.nnz:
        # Scaling by a power of two changes no decision, and keeps the sums in range.
        graph.data = np.ldexp(graph.data, -np.frexp(graph.data.max())[1])
        graph.eliminate_zeros()
    return native.Rows(graph.indptr, graph.indices, graph.data)
