"""Keeping the largest entries of a symmetric matrix, exactly, without sorting or storing it.

A small sample gives a bar that is almost surely below the cut-off. One pass keeps what exceeds the
bar, and the cut-off is found among those. If the sample proves to have misled, the pass runs again
with more room, so the sample decides only the time and never the result.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from comove._contracts.graph import as_operand, as_square, check_symmetric
from comove.kernels._graph import native
from comove.kernels._graph.by_row import links_by_row
from comove.kernels._graph.strips import Symmetric, assemble, cautious_place, to_scipy
from comove.reference._graph.threshold import Links
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_finite, check_number, symmetry_tolerance
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans

# How many standard errors of the sample a bar lies below the estimated cut-off.
_MARGIN = 4.0


def quantile_threshold(
    matrix: Any, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """Compiled twin of :func:`comove.reference.quantile_threshold`."""
    quantile = check_number(quantile, "quantile", 0, 1)
    with Team(workers) as team:
        source = Symmetric(_checked(matrix, quantile, team)[0], False, team)
        return _whole(source, quantile, -math.inf).graph


def row_threshold(matrix: Any, quantile: float, *, workers: int | None = None) -> sparse.csr_array:
    """Compiled twin of :func:`comove.reference.row_threshold`."""
    quantile = check_number(quantile, "quantile", 0, 1)
    with Team(workers) as team:
        array, exact = _checked(matrix, quantile, team)
        if not exact:
            require_memory(9 * array.size, f"Mirroring {len(array):,} x {len(array):,} entries")
            array = np.where(np.tri(len(array), dtype=bool), array.T, array)
        return links_by_row(Symmetric(array, False, team), quantile).graph


def strongest_links(
    values: np.ndarray,
    quantile: float,
    *,
    factored: bool = False,
    per_row: bool = False,
    workers: int | None = None,
) -> Links:
    """Compiled twin of :func:`comove.reference.strongest_links`."""
    quantile = check_number(quantile, "quantile", 0, 1)
    values = as_operand(values, factored)
    _require_room(len(values), 2 * (1 - quantile) if per_row else 1 - quantile)
    check_finite(values, "values")
    with serial_blas, Team(workers) as team:
        source = Symmetric(values, factored, team)
        return links_by_row(source, quantile) if per_row else _whole(source, quantile, 0.0)


def _whole(source: Symmetric, quantile: float, least: float) -> Links:
    """One cut-off: the type 7 quantile of all n x n entries."""
    n = source.n
    position = quantile * (n * n - 1)
    # Counting down from the largest, the cut-off lies between entries `ahead` and `ahead - 1`.
    ahead = n * n - 1 - math.floor(position)
    # Each pair stands twice and the diagonal once, so those two are the diagonal's or these pairs'.
    pairs = n * (n - 1) // 2
    first, last = max(ahead - 1 - n, 0) // 2, min(ahead // 2 + 1, pairs)
    for margin in (_MARGIN, 4 * _MARGIN, math.inf):
        bar, ceiling = _bracket(source, first, last, margin)
        strips = source.collect(np.full(n, bar))
        found = sum(len(strip.weights) for _, strip in strips)
        band, size = np.empty(found), 0
        for _, strip in strips:
            size += native.copy_not_above(strip.weights, ceiling, band[size:])
        if found - size <= first and last <= found:
            break
    near = _between(band[:size], found - last, found - first)
    near = np.sort(np.concatenate([near, near, source.diagonal]))[::-1]
    low, high = float(near[ahead - 2 * first]), float(near[max(ahead - 1, 0) - 2 * first])
    # NumPy's way to interpolate, which is exact at both ends.
    share = position - math.floor(position)
    cutoff = low + (high - low) * share if share < 0.5 else high - (high - low) * (1 - share)
    cutoffs = np.full(n, max(cutoff, least))
    return Links(to_scipy(assemble(strips, cutoffs, source.team)), cutoffs)


def _between(values: np.ndarray, start: int, stop: int) -> np.ndarray:
    """``np.sort(values)[start:stop]`` in any order. One place at a time is NumPy's fast path."""
    if stop < len(values):
        values.partition(stop)
    if start < stop:
        values[:stop].partition(start)
    return values[start:stop]


def _bracket(source: Symmetric, first: int, last: int, margin: float) -> tuple[float, float]:
    """Values either side of the pairs ranked first to last, unless a sample is ``margin`` off."""
    n, size = source.n, min(2 * source.n, 20_000)
    if n < 64 or margin == math.inf:
        return -math.inf, math.inf
    rows, columns = np.random.default_rng(0).integers([[n], [n - 1]], size=(2, size))
    columns += columns >= rows
    entries = [source.entries(rows[part], columns[part]) for part in spans(size, 2000)]
    sample, pairs = np.sort(np.concatenate(entries)), n * (n - 1) / 2
    down = int(cautious_place(last / pairs, size, margin))
    up = int(cautious_place(1 - first / pairs, size, margin))
    bar = math.nextafter(sample[-1 - down], -math.inf) if down < size else -math.inf
    return bar, sample[up] if up < size else math.inf


def _checked(matrix: Any, quantile: float, team: Team) -> tuple[np.ndarray, bool]:
    """``matrix`` in row-major order, and whether it is symmetric to the last bit."""
    array = as_square(matrix)
    n = len(array)
    _require_room(n, 1 - quantile, copies=not array.flags.forc)
    rows = array.T if array.flags.f_contiguous else np.ascontiguousarray(array)
    parts = [slice(first, min(first + 128, n)) for first in range(0, n, 128)]
    measured = team.map(lambda part: native.asymmetry(rows, part.start, part.stop), parts)
    gap, peak = np.max(measured, axis=0)
    tolerance = symmetry_tolerance(matrix)
    if not gap <= tolerance * peak:
        check_symmetric(array, tolerance)
    # The transpose stands in for a column-major matrix only if the two are the same.
    return (np.ascontiguousarray(array) if gap and array.flags.f_contiguous else rows), not gap


def _require_room(n: int, share: float, copies: bool = False) -> None:
    require_memory(
        n * n * (22 * min(share + 0.03, 1) + 8 * copies),
        f"Keeping {min(share, 1):.0%} of {n:,} x {n:,} entries",
        "A higher quantile keeps fewer.",
    )
