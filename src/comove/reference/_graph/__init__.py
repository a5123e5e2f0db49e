"""NumPy twins of the kernels for networks."""

from comove.reference._graph.communities import louvain, louvain_within, modularity
from comove.reference._graph.eigen import leading_eigenpairs
from comove.reference._graph.precision import (
    partial_correlations,
    partial_factor,
    partials_in_place,
    row_products,
)
from comove.reference._graph.ranks import average_ranks, rank_scores
from comove.reference._graph.threshold import quantile_threshold, row_threshold, strongest_links

__all__ = [
    "average_ranks",
    "leading_eigenpairs",
    "louvain",
    "louvain_within",
    "modularity",
    "partial_correlations",
    "partial_factor",
    "partials_in_place",
    "quantile_threshold",
    "rank_scores",
    "row_products",
    "row_threshold",
    "strongest_links",
]
