"""What the kernels for networks and their twins share: signatures, and checks on arguments."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from comove.runtime._checks import (
    as_floats,
    check_count,
    check_finite,
    symmetry_tolerance,
)
from comove.runtime._memory import require_memory
from comove.runtime._threads import spans

if TYPE_CHECKING:
    import networkx as nx

Graph: TypeAlias = "sparse.sparray | sparse.spmatrix | nx.Graph"
MOST_NODES = 2**31 - 1


class Links(NamedTuple):
    """The entries that were kept, and for each row the value that its entries had to exceed."""

    graph: sparse.csr_array
    cutoffs: np.ndarray


class GraphKernels(Protocol):
    """What either back end offers for networks."""

    def average_ranks(self, x: ArrayLike, *, workers: int | None = None) -> np.ndarray: ...
    def rank_scores(
        self, x: ArrayLike, order: ArrayLike, *, workers: int | None = None
    ) -> np.ndarray: ...
    def row_products(self, rows: ArrayLike, *, workers: int | None = None) -> np.ndarray: ...
    def leading_eigenpairs(
        self, values: ArrayLike, count: int, *, factored: bool = False, workers: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def partial_correlations(
        self, matrix: ArrayLike, *, workers: int | None = None
    ) -> np.ndarray: ...
    def partials_in_place(self, matrix: np.ndarray, *, workers: int | None = None) -> None: ...
    def partial_factor(
        self, rows: ArrayLike, ridge: float, *, workers: int | None = None
    ) -> np.ndarray: ...
    def quantile_threshold(
        self, matrix: ArrayLike, quantile: float, *, workers: int | None = None
    ) -> sparse.csr_array: ...
    def row_threshold(
        self, matrix: ArrayLike, quantile: float, *, workers: int | None = None
    ) -> sparse.csr_array: ...
    def strongest_links(
        self,
        values: ArrayLike,
        quantile: float,
        *,
        factored: bool = False,
        per_row: bool = False,
        workers: int | None = None,
    ) -> Links: ...
    def louvain(
        self,
        csr: Graph,
        resolution: float = 1.0,
        seed: int = 0,
        *,
        runs: int = 1,
        polish: bool = True,
        workers: int | None = None,
    ) -> np.ndarray: ...
    def louvain_within(self, csr: Graph, labels: ArrayLike, seed: int = 0) -> np.ndarray: ...
    def modularity(self, csr: Graph, labels: ArrayLike, resolution: float = 1.0) -> float: ...


def as_square(matrix: ArrayLike, name: str = "matrix") -> np.ndarray:
    """``matrix`` as a square float64 array, which may be the caller's own."""
    if sparse.issparse(matrix):
        raise ValueError(f"{name} must be dense, not sparse; pass {name}.toarray()")
    array = as_floats(matrix, name, ("n", "n"))
    if array.shape[0] != array.shape[1]:
        raise ValueError(f"{name} must be square, not of shape {array.shape}")
    return array


def as_symmetric(matrix: ArrayLike, name: str = "matrix") -> np.ndarray:
    """As :func:`as_square`, if it is finite and symmetric to within rounding."""
    array = as_square(matrix, name)
    check_symmetric(array, symmetry_tolerance(matrix), name)
    return array


def as_operand(values: ArrayLike, factored: bool) -> np.ndarray:
    """A square matrix or, if ``factored``, an array F of any shape that stands for F F'."""
    return as_floats(values, "values", ("n", "k")) if factored else as_square(values, "values")


def as_order(order: ArrayLike, columns: int) -> np.ndarray:
    """``order``, if it is a permutation of the columns."""
    order = np.asarray(order)
    if order.dtype.kind not in "iu" or not np.array_equal(np.sort(order), np.arange(columns)):
        raise ValueError(f"order must list each of the {columns} columns once")
    return order


def check_pairs(count: int, values: np.ndarray) -> int:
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


def as_csr(graph: Graph) -> sparse.csr_array:
    """A graph as a square float64 CSR matrix, with only the lengths of its arrays checked."""
    if _is_networkx(graph):
        graph = _from_networkx(graph)
    if not sparse.issparse(graph):
        raise ValueError(
            "graph must be a SciPy sparse matrix or a networkx graph, not "
            f"{type(graph).__name__}; wrap a dense matrix in scipy.sparse.csr_array"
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


def as_graph(graph: Graph) -> sparse.csr_array:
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
        nodes: Sequence[object] = list(graph) if _is_networkx(graph) else range(tidy.shape[0])
        raise ValueError(f"graph holds {fault} at {nodes[row], nodes[tidy.indices[entry]]}")
    apart = abs(tidy - tidy.T).tocoo()
    if apart.nnz and apart.data.max() > symmetry_tolerance(np.empty(0, graph.dtype)) * tidy.max():
        worst = apart.data.argmax()
        raise ValueError(_asymmetry("graph", tidy, apart.row[worst], apart.col[worst]))
    return tidy.maximum(tidy.T) if apart.nnz else tidy


def as_labels(labels: ArrayLike, nodes: int) -> np.ndarray:
    """One label a node, renumbered from 0."""
    labels = np.asarray(labels)
    if labels.shape != (nodes,) or labels.dtype.kind not in "iu":
        raise ValueError(
            f"labels must be {nodes} whole numbers, not {labels.dtype} of shape {labels.shape}"
        )
    return np.unique(labels, return_inverse=True)[1]


def _is_networkx(graph: object) -> bool:
    # networkx is slow to import, and no graph of its can exist before it is imported.
    return isinstance(graph, getattr(sys.modules.get("networkx"), "Graph", ()))


def _from_networkx(graph: nx.Graph) -> sparse.csr_array:
    """The adjacency matrix, in the order of ``graph.nodes``. An edge with no weight has 1."""
    import networkx as nx

    if graph.is_directed():
        raise ValueError("graph must be undirected; pass graph.to_undirected()")
    if not len(graph):
        raise ValueError("graph is empty")
    try:
        matrix = nx.to_scipy_sparse_array(graph, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"graph must hold real weights: {error}") from None
    # networkx counts a loop twice in a node's degree, where a row sum counts it once.
    loops = matrix.diagonal()
    return matrix + sparse.diags_array(loops) if loops.any() else matrix


def _asymmetry(name: str, matrix: np.ndarray | sparse.csr_array, i: int, j: int) -> str:
    return (
        f"{name} is not symmetric: it holds {matrix[i, j]:.12g} at ({i}, {j}) "
        f"and {matrix[j, i]:.12g} at ({j}, {i})"
    )
