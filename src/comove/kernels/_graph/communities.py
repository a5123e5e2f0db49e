"""Louvain's communities and their modularity."""

from typing import Any

import numpy as np

from comove._contracts.graph import as_csr, as_graph, as_labels
from comove.kernels._graph import native
from comove.runtime._checks import check_count, check_number
from comove.runtime._threads import Team, spans

# On a graph with fewer entries, starting a thread costs more than the run that it would take over.
_WORTH_THREADS = 10_000
_ENTRIES_PER_CHECK = 10_000_000


def louvain(
    csr: Any,
    resolution: float = 1.0,
    seed: int = 0,
    *,
    runs: int = 1,
    polish: bool = True,
    workers: int | None = None,
) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.louvain`."""
    resolution, seeds = check_number(resolution, "resolution"), _seeds(seed, runs)
    graph = _as_rows(csr)
    if not len(graph.weights):
        return np.arange(len(graph.starts) - 1)
    stops: list[BaseException] = []
    with Team(workers) as team:
        try:
            found = team.map(
                lambda each: native.louvain(graph, resolution, each, polish, stops),
                seeds,
                share=len(graph.weights) > _WORTH_THREADS,
            )
        except BaseException as error:
            stops.append(error)
            raise
    return max(found, key=lambda run: run[0])[1].astype(np.int64)


def louvain_within(csr: Any, labels: Any, seed: int = 0) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.louvain_within`."""
    graph = _as_rows(csr)
    labels = as_labels(labels, len(graph.starts) - 1).astype(np.int32)
    inner = native.isolate_groups(graph, labels)
    # With every group scaled to one total, a single run at resolution k does all k of them.
    groups = np.count_nonzero(np.bincount(labels, np.diff(inner.starts)))
    if not groups:
        return np.arange(len(labels))
    return native.louvain(inner, float(groups), _seeds(seed, 1)[0], True, [])[1].astype(np.int64)


def modularity(csr: Any, labels: Any, resolution: float = 1.0) -> float:
    """Compiled twin of :func:`comove.reference.modularity`."""
    resolution = check_number(resolution, "resolution")
    graph = _as_rows(csr)
    labels = as_labels(labels, len(graph.starts) - 1).astype(np.int32)
    return native.modularity(graph, labels, resolution)


def _seeds(seed: int, runs: int) -> list[int]:
    sequence = np.random.SeedSequence(check_count(seed, "seed", 0))
    return sequence.generate_state(check_count(runs, "runs"), np.uint64).tolist()


def _as_rows(csr: Any) -> native.Rows:
    """Most graphs pass one quick look. The rest are tidied, or refused with the cause."""
    graph = as_csr(csr)
    rows = native.Rows(graph.indptr, graph.indices, graph.data)
    nodes, cursors = graph.shape[0], rows.starts.copy()
    parts = spans(nodes, max(1, nodes * _ENTRIES_PER_CHECK // max(graph.nnz, 1)))
    if all(native.is_tidy(rows, part.start, part.stop, cursors) for part in parts):
        return rows
    graph = as_graph(csr)
    if graph.nnz:
        # Scaling by a power of two changes no decision, and keeps the sums in range.
        graph.data = np.ldexp(graph.data, -np.frexp(graph.data.max())[1])
        graph.eliminate_zeros()
    return native.Rows(graph.indptr, graph.indices, graph.data)
