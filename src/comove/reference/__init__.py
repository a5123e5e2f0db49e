"""Plain NumPy twins of ``comove.kernels``, and JADE itself, to be read beside the papers."""

from comove.reference._graph import (
    average_ranks,
    leading_eigenpairs,
    louvain,
    modularity,
    partial_correlations,
    quantile_threshold,
    row_threshold,
    strongest_links,
)
from comove.reference._ica import cokurtosis, coskewness, cumulants, joint_diagonalize
from comove.reference._jade import jade

__all__ = [
    "average_ranks",
    "cokurtosis",
    "coskewness",
    "cumulants",
    "jade",
    "joint_diagonalize",
    "leading_eigenpairs",
    "louvain",
    "modularity",
    "partial_correlations",
    "quantile_threshold",
    "row_threshold",
    "strongest_links",
]
