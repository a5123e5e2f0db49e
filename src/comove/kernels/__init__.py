"""The compiled back end: arrays in, arrays out. ``comove.reference`` has a twin of each kernel."""

from comove._contracts.diagonalization import JointDiagonalization
from comove.kernels._dispatch import instruction_set, instruction_sets, use_instruction_set
from comove.kernels._graph import (
    average_ranks,
    leading_eigenpairs,
    louvain,
    modularity,
    partial_correlations,
    quantile_threshold,
    row_threshold,
    strongest_links,
)
from comove.kernels._ica import cokurtosis, coskewness, cumulants, joint_diagonalize

__all__ = [
    "JointDiagonalization",
    "average_ranks",
    "cokurtosis",
    "coskewness",
    "cumulants",
    "instruction_set",
    "instruction_sets",
    "joint_diagonalize",
    "leading_eigenpairs",
    "louvain",
    "modularity",
    "partial_correlations",
    "quantile_threshold",
    "row_threshold",
    "strongest_links",
    "use_instruction_set",
]
