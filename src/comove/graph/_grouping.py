"""From an affinity to edges, and from edges to groups numbered by size."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from comove.graph._affinity import Affinity
from comove.graph._correlation import Correlation
from comove.graph._refinement import refine
from comove.graph._settings import NoEdgeError, Settings
from comove.runtime._blas import serial_blas

UNASSOCIATED = -1


class Grouping(NamedTuple):
    """The graph, each stock's cut-off and each stock's group, in the correlation's order."""

    graph: sparse.csr_array
    cutoffs: np.ndarray
    groups: np.ndarray


def find_grouping(affinity: Affinity, correlation: Correlation, settings: Settings) -> Grouping:
    """Keep the strongest positive affinities as edges, and find the groups among them."""
    graph, cutoffs = settings.kernels.strongest_links(
        affinity.values,
        settings.quantile,
        factored=affinity.factored,
        per_row=settings.per_stock,
        workers=settings.workers,
    )
    if not graph.nnz:
        cause = (
            "no two stocks have a positive affinity"
            if cutoffs.max() == 0
            else f"the largest affinities are all equal, so none exceeds the {settings.quantile:g} "
            "quantile. Try a lower quantile"
        )
        raise NoEdgeError(f"the network has no edge: {cause}")
    return Grouping(graph, cutoffs, find_groups(graph, correlation, settings))


def find_groups(
    graph: sparse.csr_array, correlation: Correlation, settings: Settings
) -> np.ndarray:
    """Louvain's groups: 0 is the largest, and a stock left alone is unassociated."""
    # On a small graph runs differ most and cost least.
    runs = 16 if graph.nnz < 2500 else 4 if graph.nnz < 10_000 else 2
    # Where one stock is on every edge, as among any three, no merge gains at resolution 2.
    star = settings.refined and 2 * np.diff(graph.indptr).max() == graph.nnz
    labels = settings.kernels.louvain(
        graph,
        1.5 if star else settings.louvain_resolution,
        settings.seed,
        runs=runs,
        polish=settings.method != "truncated",  # Lewis runs the algorithm of the paper.
        workers=settings.workers,
    )
    if settings.refined:
        with serial_blas:
            labels = refine(labels, graph, correlation, settings)
    sizes = np.bincount(labels)
    numbers = (-sizes).argsort(kind="stable").argsort()
    return np.where(sizes > 1, numbers, UNASSOCIATED)[labels]


def as_partition(groups: np.ndarray) -> np.ndarray:
    """Labels from 0, with each unassociated stock in a group of its own."""
    alone = groups == UNASSOCIATED
    return np.where(alone, groups.max() + alone.cumsum(), groups)
