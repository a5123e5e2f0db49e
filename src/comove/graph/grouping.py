"""From an affinity to edges, and from edges to groups numbered by size."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from comove.graph.affinity import Affinity
from comove.graph.settings import Settings

UNASSOCIATED = -1


class Grouping(NamedTuple):
    """The graph, each stock's cut-off and each stock's group, in the correlation's order."""

    graph: sparse.csr_array
    cutoffs: np.ndarray
    groups: np.ndarray


def find_grouping(affinity: Affinity, settings: Settings) -> Grouping:
    """Keep the strongest positive affinities as edges, and find the groups among them."""
    graph, cutoffs = settings.kernels.strongest_links(
        affinity.values,
        settings.quantile,
        factored=affinity.factored,
        per_row=settings.per_stock,
        least=0.0,
        workers=settings.workers,
    )
    if not graph.nnz:
        cause = (
            "no two stocks have a positive affinity"
            if cutoffs.max() == 0
            else f"the largest affinities are all equal, so none exceeds the {settings.quantile:g} "
            "quantile. Try a lower quantile"
        )
        raise ValueError(f"the network has no edge: {cause}")
    return Grouping(graph, cutoffs, find_groups(graph, settings))


def find_groups(graph: sparse.csr_array, settings: Settings) -> np.ndarray:
    """Louvain's groups: 0 is the largest, and a stock left alone is unassociated."""
    labels = settings.kernels.louvain(
        graph, settings.resolution, settings.seed, runs=4, check=False, workers=settings.workers
    )
    sizes = np.bincount(labels)
    numbers = (-sizes).argsort(kind="stable").argsort()
    return np.where(sizes > 1, numbers, UNASSOCIATED)[labels]


def as_partition(groups: np.ndarray) -> np.ndarray:
    """Labels from 0, with each unassociated stock in a group of its own."""
    alone = groups == UNASSOCIATED
    return np.where(alone, groups.max() + alone.cumsum(), groups)
