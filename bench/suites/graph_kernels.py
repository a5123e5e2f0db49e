"""The threshold, ranking and Louvain kernels against their peers."""

import random

import igraph
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.stats import rankdata

import comove as cm
from bench import graph_peers as peers
from bench.graph_panels import real, simulated
from bench.harness import duration, peer_seconds, ratio_table, seconds, table
from comove import kernels


def run():
    ratio_table("Kernels for networks", _ratios())
    graph = cm.network(real("us_large_2013_2017"), "truncated").to_scipy()
    title = f"Louvain on us_large_2013_2017 ({graph.shape[0]:,} nodes, {graph.nnz // 2:,} edges)"
    table(title, ["Library", "Time", "Over comove's", "Modularity, mean of 5"], _louvain(graph))
    graph = cm.network(real("sp500_wide"), "truncated").to_networkx()
    title = f"Louvain on a networkx graph ({len(graph):,} nodes, {graph.size():,} edges)"
    ratio_table(title, [_from_networkx(graph)])


def _ratios():
    x, _ = simulated(2000)
    matrix = cm.network(x, "truncated").affinity
    assert (kernels.quantile_threshold(matrix, 0.9) != peers.partition_threshold(matrix)).nnz == 0
    theirs = peer_seconds(lambda: peers.partition_threshold(matrix))
    for workers, case in [(None, ""), (1, ", one thread")]:
        ours = seconds(lambda w=workers: kernels.quantile_threshold(matrix, 0.9, workers=w))
        yield f"Threshold, n = 2,000{case}", "np.partition, mask, CSR", theirs, ours, None
    x = np.asfortranarray(x)
    theirs, ours = (
        peer_seconds(lambda: rankdata(x, axis=0)),
        seconds(lambda: kernels.average_ranks(x)),
    )
    yield "Ranks, 1,250 x 2,000", "scipy.stats.rankdata", theirs, ours, None


def _louvain(graph):
    edges = sparse.triu(graph, format="coo")
    built = igraph.Graph(graph.shape[0], np.column_stack([edges.row, edges.col]).tolist())
    weights = edges.data.tolist()
    random.seed(0)  # igraph draws from Python's generator.
    solvers = {
        "comove": lambda seed=0: kernels.louvain(graph, seed=seed),
        "scikit-network": lambda seed=0: peers.sknetwork_louvain(graph),
        "igraph": lambda seed=0: built.community_multilevel(weights).membership,
    }
    times = {name: seconds(solve) for name, solve in solvers.items()}
    for name, solve in solvers.items():
        score = np.mean([kernels.modularity(graph, solve(seed)) for seed in range(5)])
        yield name, duration(times[name]), f"{times[name] / times['comove']:.1f}x", f"{score:.4f}"


def _from_networkx(graph):
    theirs = seconds(lambda: nx.community.louvain_communities(graph, seed=0))
    ours = seconds(lambda: kernels.louvain(graph))
    return "Conversion included", "networkx", theirs, ours, None
