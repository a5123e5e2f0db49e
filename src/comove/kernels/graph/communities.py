"""Louvain's communities and their modularity."""

from typing import Any

import numpy as np

from comove.kernels import _graph
from comove.reference.graph.checks import as_csr, as_graph, as_labels
from comove.runtime.checks import check_count, check_number
from comove.runtime.threads import Team, count_workers, spans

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
    check: bool = True,
    workers: int | None = None,
) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.louvain`."""
    resolution, seed = check_number(resolution, "resolution"), check_count(seed, "seed", 0)
    runs, workers = check_count(runs, "runs"), count_workers(workers)
    graph = _as_rows(csr, check)
    if not len(graph.weights):
        return np.arange(len(graph.starts) - 1)
    seeds = np.random.SeedSequence(seed).generate_state(runs, np.uint64).tolist()
    stops: list[BaseException] = []
    with Team(workers if len(graph.weights) > _WORTH_THREADS else 1) as team:
        try:
            found = team.map(
                lambda each: _graph.louvain(graph, resolution, each, polish, stops), seeds
            )
        except BaseException as error:
            stops.append(error)
            raise
    return max(found, key=lambda run: run[0])[1].astype(np.int64)


def modularity(csr: Any, labels: Any, resolution: float = 1.0, *, check: bool = True) -> float:
    """Compiled twin of :func:`comove.reference.modularity`."""
    resolution = check_number(resolution, "resolution")
    graph = _as_rows(csr, check)
    labels = as_labels(labels, len(graph.starts) - 1).astype(np.int32)
    return _graph.modularity(graph, labels, resolution)


def _as_rows(csr: Any, check: bool) -> _graph.Rows:
    """Most graphs pass one quick look. The rest are tidied, or refused with the cause."""
    graph = as_csr(csr) if check else csr
    rows = _graph.Rows(graph.indptr, graph.indices, graph.data)
    if not check:
        return rows
    nodes, cursors = graph.shape[0], rows.starts.copy()
    parts = spans(nodes, max(1, nodes * _ENTRIES_PER_CHECK // max(graph.nnz, 1)))
    if all(_graph.is_tidy(rows, part.start, part.stop, cursors) for part in parts):
        return rows
    graph = as_graph(csr)
    if graph.nnz:
        # Scaling by a power of two changes no decision, and keeps the sums in range.
        graph.data = np.ldexp(graph.data, -np.frexp(graph.data.max())[1])
        graph.eliminate_zeros()
    return _graph.Rows(graph.indptr, graph.indices, graph.data)
