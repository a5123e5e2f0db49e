"""What the kernels for networks and their twins accept, and the words in which they refuse."""

from typing import Any

import numpy as np
from scipy import sparse

from comove.runtime._checks import as_floats, check_count, check_finite, symmetry_tolerance
from comove.runtime._memory import require_memory
from comove.runtime._threads import spans

GraphKernels = Any
MOST_NODES = 2**31 - 1


def as_square(matrix: Any, name: str = "matrix") -> np.ndarray:
    """``matrix`` as a square float64 array, which may be the caller's own."""
    if sparse.issparse(matrix):
        raise ValueError(f"{name} must be dense, not sparse; pass {name}.toarray()")
    array = as_floats(matrix, name, ("n", "n"))
    if array.shape[0] != array.shape[1]:
        raise ValueError(f"{name} must be square, not of shape {array.shape}")
    return array


def as_operand(values: Any, factored: bool) -> np.ndarray:
    """A square matrix or, if ``factored``, an array F of any shape that stands for F F'."""
    return as_floats(values, "values", ("n", "k")) if factored else as_square(values, "values")


def check_pairs(count: Any, values: np.ndarray) -> int:
    """``count``, if ``values`` has that many eigenpairs to give."""
    if check_count(count, "count") > min(values.shape):
        raise ValueError(f"count must be {min(values.shape)} at most for shape {values.shape}")
    return int(count)


def check_symmetric(matrix: np.ndarray, tolerance: float, name: str = "matrix") -> None:
    """Refuse a square array that is not finite, or not symmetric to within ``tolerance``."""
    allowed = tolerance * check_finite(matrix, name)
    for rows in spans(len(matrix), 64):
        with np.errstate(over="ignore"):
            apart = abs(matrix[rows] - matrix[:, rows].T) > allowed
        if apart.any():
            i, j = np.argwhere(apart)[0] + (rows.start, 0)
            raise ValueError(_asymmetry(name, matrix, i, j))


def as_csr(graph: Any) -> sparse.csr_array:
    """A square sparse matrix as float64 CSR, with only the lengths of its arrays checked."""
    if not sparse.issparse(graph):
        raise ValueError(
            f"graph must be a SciPy sparse matrix, not {type(graph).__name__}; "
            "wrap a dense one in scipy.sparse.csr_array"
        )
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1] or not graph.shape[0]:
        raise ValueError(f"graph must be square and not empty, not of shape {graph.shape}")
    if graph.dtype.kind not in "fiub":
        raise ValueError(f"graph must hold real weights, not {graph.dtype}")
    nodes = graph.shape[0]
    if nodes > MOST_NODES:
        raise ValueError(f"graph may have {MOST_NODES:,} nodes at most, and has {nodes:,}")
    require_memory(160 * nodes, f"A graph of {nodes:,} nodes")
    # Converting CSC would follow its indices unchecked, and a symmetric matrix is its transpose.
    graph = graph if graph.format == "csc" else graph.tocsr()
    weights, indices, starts = graph.data, graph.indices, graph.indptr
    if (
        any(array.ndim != 1 for array in (weights, indices, starts))
        or indices.dtype.kind != "i"
        or starts.dtype.kind != "i"
        or len(starts) != nodes + 1
        or starts[0] != 0
        or starts[-1] > min(len(indices), len(weights))
        or (starts[1:] < starts[:-1]).any()
    ):
        raise ValueError("graph is malformed CSR: indptr must rise from 0 to the number of entries")
    used = slice(starts[-1])
    if starts[-1] and not 0 <= indices[used].min() <= indices[used].max() < nodes:
        raise ValueError(f"graph is malformed CSR: it has a column outside 0..{nodes - 1}")
    weights = np.ascontiguousarray(weights[used], np.float64)
    return sparse.csr_array((weights, indices[used], starts), shape=graph.shape)


def as_graph(graph: Any) -> sparse.csr_array:
    """A symmetric matrix of non-negative weights as sorted CSR with no zero or repeated entry."""
    tidy = as_csr(graph).copy()
    tidy.sum_duplicates()
    tidy.eliminate_zeros()
    if not tidy.nnz:
        return tidy
    usable = np.isfinite(tidy.data) & (tidy.data > 0)
    if not usable.all():
        entry = usable.argmin()
        weight = tidy.data[entry]
        fault = "NaN" if np.isnan(weight) else "infinity" if weight > 0 else "a negative weight"
        row = tidy.indptr.searchsorted(entry, side="right") - 1
        raise ValueError(f"graph holds {fault} at ({row}, {tidy.indices[entry]})")
    apart = abs(tidy - tidy.T).tocoo()
    if (
        apart.nnz
        and apart.data.max() > symmetry_tolerance(np.empty(0, graph.dtype)) * tidy.data.max()
    ):
        worst = apart.data.argmax()
        raise ValueError(_asymmetry("graph", tidy, apart.row[worst], apart.col[worst]))
    return tidy.maximum(tidy.T) if apart.nnz else tidy


def as_labels(labels: Any, nodes: int) -> np.ndarray:
    """One label a node, renumbered from 0."""
    labels = np.asarray(labels)
    if labels.shape != (nodes,) or labels.dtype.kind not in "iu":
        raise ValueError(
            f"labels must be {nodes} whole numbers, not {labels.dtype} of shape {labels.shape}"
        )
    return np.unique(labels, return_inverse=True)[1]


def _asymmetry(name: str, matrix: Any, i: int, j: int) -> str:
    return (
        f"{name} is not symmetric: it holds {matrix[i, j]:.12g} at ({i}, {j}) "
        f"and {matrix[j, i]:.12g} at ({j}, {i})"
    )
