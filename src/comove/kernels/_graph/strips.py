"""A symmetric matrix seen a strip of rows at a time, whether it is stored or is F F'."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from comove._contracts.graph import as_square, check_symmetric
from comove.kernels._graph import native
from comove.runtime._checks import symmetry_tolerance
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans

Strips = list[tuple[int, native.Rows]]


class Symmetric:
    """A row-major matrix or, if ``factored``, the F of F F' with its diagonal set to 1."""

    def __init__(self, values: np.ndarray, factored: bool, team: Team) -> None:
        self.values = np.ascontiguousarray(values)
        self.factored, self.team, self.n = factored, team, len(values)

    @property
    def diagonal(self) -> np.ndarray:
        return np.ones(self.n) if self.factored else self.values.diagonal()

    def block(self, rows: slice, columns: slice | np.ndarray) -> np.ndarray:
        """A block. Where it crosses a factored one's diagonal it means nothing."""
        values = self.values
        return values[rows] @ values[columns].T if self.factored else values[rows, columns]

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Scattered entries."""
        if self.factored:
            return np.einsum("ik,ik->i", self.values.take(rows, 0), self.values.take(columns, 0))
        return self.values[rows, columns]

    def collect(self, bars: np.ndarray) -> Strips:
        """The upper triangle's entries above the bar of their row or column, a strip at a time."""
        # A strip of a thin F is scanned while it is still in cache. For a thick F, what counts is
        # enough rows to repay packing the columns.
        thick = self.factored and self.values.shape[1] > 64
        parts, first = [], 0
        while first < self.n:
            width = self.n - first
            rows = (
                min(max(width // 12, 128), 384)
                if thick
                else max(16, min(160_000 // width, 128 + width // 8))
            )
            parts.append(slice(first, min(first + rows, self.n)))
            first += rows

        def scan(rows: slice) -> tuple[int, native.Rows]:
            strip = self.block(rows, slice(rows.start, None))
            return rows.start, native.collect(strip, bars, rows.start)

        return self.team.map(scan, parts, share=self.n > 600 or thick)


def checked_symmetric(matrix: ArrayLike, team: Team, name: str = "matrix") -> np.ndarray:
    """``matrix`` in row-major order, and exactly symmetric: its upper triangle settles rounding."""
    array = as_square(matrix, name)
    n = len(array)
    job = f"Copying {n:,} x {n:,} entries"
    require_memory(0 if array.flags.forc else 8 * array.size, job)
    rows = array.T if array.flags.f_contiguous else np.ascontiguousarray(array)
    parts = [slice(first, min(first + 128, n)) for first in range(0, n, 128)]
    measured = team.map(
        lambda part: native.asymmetry(rows, part.start, part.stop), parts, share=n > 600
    )
    gap, peak = np.max(measured, axis=0)
    tolerance = symmetry_tolerance(matrix)
    if not gap <= tolerance * peak:
        check_symmetric(array, tolerance, name)
    if gap:
        require_memory(8 * array.size, job)
        rows = np.array(array, order="C")
        team.map(lambda part: native.mirror_upper(rows, part.start, part.stop), parts)
    return rows


def safe_rank(share: float, size: int, margin: float) -> float:
    """How far down a sorted sample to go, to be past the top ``share`` of what it came from."""
    return max(share * size + margin * math.sqrt(share * (1 - share) * size + 1), 0)


def assemble(strips: Strips, cutoffs: np.ndarray, team: Team) -> native.Rows:
    """Prune the strips to what exceeds the cut-off of either end, and mirror that into a graph."""
    # Each run of strips fills a stretch of its own in every row, so runs need not wait in turn.
    entries = sum(len(strip.weights) for _, strip in strips)
    count = 1 if entries < 40_000 else 2 if entries < 1_000_000 else 8
    runs = [strips[part] for part in spans(len(strips), -(-len(strips) // count))]
    degrees = np.zeros((len(runs), len(cutoffs)), np.int64)

    def prune(run: int) -> None:
        for origin, strip in runs[run]:
            native.prune(strip, origin, cutoffs, degrees[run])

    def mirror(run: int) -> None:
        for origin, strip in runs[run]:
            native.mirror(strip, origin, graph, cursors[run])

    team.map(prune, range(len(runs)))
    starts = np.concatenate([[0], degrees.sum(axis=0).cumsum()])
    cursors = starts[:-1] + degrees.cumsum(axis=0) - degrees
    graph = native.Rows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]))
    team.map(mirror, range(len(runs)))
    return graph


def to_scipy(graph: native.Rows) -> sparse.csr_array:
    """The same arrays as a SciPy matrix, with 32-bit indices where they fit."""
    n = len(graph.starts) - 1
    starts = graph.starts.astype(np.int32) if graph.starts[-1] < 2**31 else graph.starts
    return sparse.csr_array((graph.weights, graph.columns, starts), shape=(n, n))
