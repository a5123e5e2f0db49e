"""Plain NumPy twins of ``comove.kernels``, written to be read beside the papers."""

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
from comove.reference._ica import cumulants, joint_diagonalize

__all__ = [
    "average_ranks",
    "cumulants",
    "joint_diagonalize",
    "leading_eigenpairs",
    "louvain",
    "modularity",
    "partial_correlations",
    "quantile_threshold",
    "row_threshold",
    "strongest_links",
]
