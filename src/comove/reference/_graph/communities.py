"""Louvain's communities (Blondel, Guillaume, Lambiotte and Lefebvre, 2008) and their modularity."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from comove._contracts.graph import Graph, as_graph, as_labels
from comove.runtime._checks import check_count, check_number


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

    This is python-louvain at resolution 1, and networkx at any other. Neither polishes, and both
    search in another random order than the kernel, so the twins may find different groups.

    Parameters
    ----------
    csr, resolution, seed, runs, polish, workers
        As for :func:`comove.kernels.louvain`. This twin uses one thread.

    Returns
    -------
    array of int, n
        Each node's group, numbered from 0 in order of first appearance.

    References
    ----------
    Blondel, Guillaume, Lambiotte and Lefebvre (2008), Fast unfolding of communities in large
    networks, *Journal of Statistical Mechanics* P10008.

    Examples
    --------
    >>> import networkx as nx
    >>> import comove as cm
    >>> cm.reference.louvain(nx.barbell_graph(4, 0))
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """
    resolution, seed = check_number(resolution, "resolution"), check_count(seed, "seed", 0)
    graph = as_graph(csr)
    if not graph.nnz:
        return np.arange(graph.shape[0])
    seeds = np.random.default_rng(seed).integers(2**32, size=check_count(runs, "runs"))
    found = [_connected(graph, _run(graph, resolution, int(each))) for each in seeds]
    return max(found, key=lambda labels: modularity(graph, labels, resolution))


def louvain_within(csr: Graph, labels: ArrayLike, seed: int = 0) -> np.ndarray:
    """Split each group further: Louvain at resolution 1 on the edges inside it alone.

    Returns each node's part, numbered from 0 in order of first appearance.
    """
    graph = as_graph(csr)
    labels = as_labels(labels, graph.shape[0])
    leaders = np.empty(len(labels), int)
    for group in range(labels.max() + 1):
        members = np.flatnonzero(labels == group)
        parts = louvain(graph[members][:, members], seed=seed)
        leaders[members] = members[np.unique(parts, return_index=True)[1][parts]]
    return np.unique(leaders, return_inverse=True)[1]


def modularity(csr: Graph, labels: ArrayLike, resolution: float = 1.0) -> float:
    """The share of the weight that lies within groups, less what chance would put there.

    Q = sum over i, j in one group of (A_ij - resolution k_i k_j / 2m) / 2m, where k holds the row
    sums of A and 2m is their total. A graph with no edge scores 0.

    Parameters
    ----------
    csr, labels, resolution
        As for :func:`comove.kernels.modularity`.

    Returns
    -------
    float

    References
    ----------
    Newman (2004), Analysis of weighted networks, *Physical Review E* 70.

    Examples
    --------
    >>> import networkx as nx
    >>> import comove as cm
    >>> cm.reference.modularity(nx.Graph(["AB", "CD"]), [0, 0, 1, 1])
    0.5
    """
    resolution = check_number(resolution, "resolution")
    edges = as_graph(csr).tocoo()
    labels = as_labels(labels, edges.shape[0])
    if not edges.nnz:
        return 0.0
    weights = edges.data / edges.data.max()
    weights /= weights.sum()
    within = weights[labels[edges.row] == labels[edges.col]].sum()
    return float(within - resolution * (np.bincount(labels[edges.row], weights) ** 2).sum())


def _run(graph: sparse.csr_array, resolution: float, seed: int) -> np.ndarray:
    import networkx as nx
    from community import community_louvain

    scaled = sparse.csr_array((graph.data / graph.data.max(), graph.indices, graph.indptr))
    scaled.resize(graph.shape)
    # networkx counts a loop twice in a node's degree, where a row sum counts it once.
    network = nx.from_scipy_sparse_array(scaled - sparse.diags_array(scaled.diagonal() / 2))
    if resolution == 1:
        group_of = community_louvain.best_partition(network, random_state=seed)
    else:
        # python-louvain's stopping rule misapplies any other resolution.
        groups = nx.community.louvain_communities(network, resolution=resolution, seed=seed)
        group_of = {node: label for label, group in enumerate(groups) for node in group}
    return np.array([group_of[node] for node in range(graph.shape[0])])


def _connected(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Louvain can leave a group in pieces. Parting them never lowers the modularity."""
    from scipy.sparse.csgraph import connected_components

    edges = graph.tocoo()
    within = labels[edges.row] == labels[edges.col]
    inner = sparse.coo_array(
        (edges.data[within], (edges.row[within], edges.col[within])), graph.shape
    )
    return connected_components(inner, directed=False)[1].astype(np.int64)
