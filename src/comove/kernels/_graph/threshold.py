"""Keeping the largest entries of a symmetric matrix, exactly, without sorting or storing it.

A small sample gives a bar that is almost surely below the cut-off. One pass keeps what exceeds the
bar, and the cut-off is found among those. If the sample proves to have misled, the pass runs again
with more room, so the sample decides only the time and never the result.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from comove._contracts.graph import Links, as_operand, as_square
from comove.kernels._graph import native
from comove.kernels._graph.strips import (
    Strips,
    Symmetric,
    assemble,
    checked_symmetric,
    safe_rank,
    to_scipy,
)
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_finite, check_number
from comove.runtime._memory import require_memory
from comove.runtime._products import gram
from comove.runtime._threads import Team, spans

# How many standard errors of its sample a bar lies below the estimated cut-off: one, and a row's.
_MARGIN, _ROW_MARGIN = 4.0, 5.5
_ROW_SAMPLE = 400
# Up to this many rows, storing F F' for a moment is quicker than sampling each row.
_MOST_STORED = 4000
_ENTRIES_PER_TASK = 150_000


def quantile_threshold(
    matrix: ArrayLike, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """The off-diagonal entries strictly above a quantile of the whole matrix.

    Parameters
    ----------
    matrix : array, n x n
        Symmetric to within rounding. Its upper triangle is what counts.
    quantile : float
        From 0 to 1: R's type 7, over all n x n entries, the diagonal included.
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    scipy.sparse.csr_array, n x n
        Exactly symmetric, with sorted indices and no stored zero.

    References
    ----------
    Hyndman and Fan (1996), Sample quantiles in statistical packages, *The American Statistician*
    50.

    Examples
    --------
    >>> import comove as cm
    >>> correlation = [[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]
    >>> cm.kernels.quantile_threshold(correlation, 0.4).toarray()
    array([[0. , 0.8, 0. ],
           [0.8, 0. , 0. ],
           [0. , 0. , 0. ]])
    """
    quantile = check_number(quantile, "quantile", 0, 1)
    _require_room(len(as_square(matrix)), 1 - quantile)
    with Team(workers) as team:
        source = Symmetric(checked_symmetric(matrix, team), False, team)
        return _whole(source, quantile, -math.inf).graph


def row_threshold(
    matrix: ArrayLike, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """The positive entries that lie strictly above the quantile of their row or of their column.

    Parameters
    ----------
    matrix : array, n x n
        Symmetric to within rounding. Its upper triangle is what counts.
    quantile : float
        From 0 to 1, over the n - 1 entries of a row that are off the diagonal.
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    scipy.sparse.csr_array, n x n
        Exactly symmetric, with sorted indices and an empty diagonal.

    Examples
    --------
    >>> import comove as cm
    >>> correlation = [[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]
    >>> cm.kernels.row_threshold(correlation, 0.5).toarray()
    array([[0. , 0.8, 0. ],
           [0.8, 0. , 0.3],
           [0. , 0.3, 0. ]])
    """
    quantile = check_number(quantile, "quantile", 0, 1)
    _require_room(len(as_square(matrix)), 2 * (1 - quantile))
    with Team(workers) as team:
        return _by_row(Symmetric(checked_symmetric(matrix, team), False, team), quantile).graph


def strongest_links(
    values: ArrayLike,
    quantile: float,
    *,
    factored: bool = False,
    per_row: bool = False,
    workers: int | None = None,
) -> Links:
    """The positive entries of a symmetric matrix that pass a threshold, with the cut-offs.

    Parameters
    ----------
    values : array, n x n or n x k
        A symmetric matrix or, if ``factored``, an array F that stands for F F' with its diagonal
        set to 1. A large F F' is formed a strip at a time, and never stored.
    quantile : float
        From 0 to 1.
    factored : bool
    per_row : bool
        Cut as :func:`row_threshold` does, in place of :func:`quantile_threshold`.
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    graph : scipy.sparse.csr_array, n x n
    cutoffs : array, n
        What each row's entries had to exceed, and at least 0.

    Examples
    --------
    >>> import comove as cm
    >>> directions = [[1, 0], [0.8, 0.6], [0, 1]]
    >>> links = cm.kernels.strongest_links(directions, 0.4, factored=True)
    >>> links.graph.data, links.cutoffs
    (array([0.8, 0.8]), array([0.64, 0.64, 0.64]))
    """
    quantile = check_number(quantile, "quantile", 0, 1)
    array = as_operand(values, factored)
    _require_room(len(array), 2 * (1 - quantile) if per_row else 1 - quantile)
    with serial_blas, Team(workers) as team:
        if factored:
            check_finite(array, "values")
        else:
            array = checked_symmetric(values, team, "values")
        source = Symmetric(array, factored, team)
        return _by_row(source, quantile) if per_row else _whole(source, quantile, 0.0)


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
    down = int(safe_rank(last / pairs, size, margin))
    up = int(safe_rank(1 - first / pairs, size, margin))
    bar = math.nextafter(sample[-1 - down], -math.inf) if down < size else -math.inf
    return bar, sample[up] if up < size else math.inf


def _by_row(source: Symmetric, quantile: float) -> Links:
    """Each row's cut-off is its entry off the diagonal that is at or just below the quantile."""
    if source.n == 1:
        return Links(sparse.csr_array((1, 1)), np.maximum(source.diagonal, 0))
    ahead = source.n - 2 - math.floor(quantile * (source.n - 2))
    search = _by_sampling if source.factored and source.n > _MOST_STORED else _by_storing
    strips, cutoffs = search(source, ahead)
    return Links(to_scipy(assemble(strips, cutoffs, source.team)), cutoffs)


def _by_storing(source: Symmetric, ahead: int) -> tuple[Strips, np.ndarray]:
    """Strips that hold all that is above each row's cut-off, and the cut-offs, at least 0."""
    n, team, cutoffs = source.n, source.team, np.empty(source.n)
    if source.factored:
        source = Symmetric(gram(source.values, team), False, team)
    team.map(
        lambda rows: native.kth_in_rows(source.values[rows], rows.start, ahead, cutoffs[rows]),
        spans(n, max(1, _ENTRIES_PER_TASK // n)),
    )
    cutoffs = np.maximum(cutoffs, 0)
    return source.collect(cutoffs), cutoffs


def _by_sampling(source: Symmetric, ahead: int) -> tuple[Strips, np.ndarray]:
    """The same from one pass over a triangle of F F', above bars that a sample of columns sets."""
    n, team, size = source.n, source.team, min(_ROW_SAMPLE, source.n)
    sample = np.random.default_rng(0).choice(n, size, replace=False)
    rank = safe_rank((ahead + 1) / (n - 1), size, _ROW_MARGIN)
    bars = np.full(n, -np.inf)
    if rank < size:
        team.map(
            lambda rows: native.kth_in_rows(source.block(rows, sample), -1, int(rank), bars[rows]),
            spans(n, 512),
        )
    bars = np.maximum(np.nextafter(bars, -np.inf), 0)
    while True:
        strips = source.collect(bars)
        cutoffs = _kth_in_each_row(assemble(strips, bars, team), ahead, team)
        # A row's cut-off is sure if it is above the bar, since nothing above the bar is missing.
        unsure = (cutoffs <= bars) & (bars > 0)
        if not unsure.any():
            return strips, np.maximum(cutoffs, 0)
        bars[unsure] = 0


def _kth_in_each_row(candidates: native.Rows, k: int, team: Team) -> np.ndarray:
    found = np.full(len(candidates.starts) - 1, -np.inf)
    team.map(
        lambda rows: native.kth_in_sparse_rows(candidates, rows.start, k, found[rows]),
        spans(len(found), 512),
    )
    return found


def _require_room(n: int, share: float) -> None:
    require_memory(
        n * n * 22 * min(share + 0.03, 1),
        f"Keeping {min(share, 1):.0%} of {n:,} x {n:,} entries",
        "A higher quantile keeps fewer.",
    )
