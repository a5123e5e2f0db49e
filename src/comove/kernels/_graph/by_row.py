"""A cut-off for each row of a symmetric matrix, and the entries above it.

Most entries of F F' are thrown away. So where F has long rows, a float32 product picks out those
that may be kept, and only they are computed in float64. The result is that of a float64 product.
"""

import math

import numpy as np
from scipy import sparse

from comove.kernels._graph import native
from comove.kernels._graph.strips import Strips, Symmetric, assemble, cautious_place, to_scipy
from comove.reference._graph.threshold import Links
from comove.runtime._products import gram
from comove.runtime._threads import Team, spans

# How many standard errors of a row's sample its bar lies below the estimated cut-off.
_MARGIN = 5.5
_SAMPLE = 400
# Up to this many rows, storing F F' for a moment is quicker than sampling each row.
_MOST_STORED = 4000
_ENTRIES_PER_TASK = 150_000
# Screening pays if the products are long, and few enough are kept.
_SCREENED_LENGTHS = range(500, 2**16)
_SCREENED_QUANTILE = 0.88


def links_by_row(source: Symmetric, quantile: float) -> Links:
    """Each row's cut-off is its entry off the diagonal that is at or just below the quantile."""
    n, team, none = source.n, source.team, np.zeros(source.n)
    if n == 1:
        return Links(sparse.csr_array((1, 1)), np.maximum(source.diagonal, 0))
    ahead = n - 2 - math.floor(quantile * (n - 2))
    search = _by_sample if source.factored and n > _MOST_STORED else _by_storing
    long = source.factored and source.values.shape[1] in _SCREENED_LENGTHS
    if long and quantile >= _SCREENED_QUANTILE:
        rough, excess = _rounded_up(source.values, team)
        strips, bars = search(Symmetric(rough, True, team), ahead, excess)
        del rough

        def weigh(strip: tuple[int, native.Rows]) -> None:
            origin, rows = strip
            native.prune(rows, origin, bars, np.zeros(n, np.int64))
            native.weigh(rows, origin, source.values)

        team.map(weigh, strips)
        cutoffs = np.maximum(_among(assemble(strips, none, team), ahead, team), 0)
    else:
        strips, cutoffs = search(source, ahead, none)
    return Links(to_scipy(assemble(strips, cutoffs, team)), cutoffs)


def _rounded_up(factor: np.ndarray, team: Team) -> tuple[np.ndarray, np.ndarray]:
    """A float32 factor of a multiple of F F' with no entry too low, and each row's most excess.

    Rounding moves an entry by under ``(k + 3) / 2^24`` times the lengths of its two rows. One more
    column adds a little more than that.
    """
    n, k = factor.shape
    error, parts = (k + 4) / (2**24 - 2 * k), spans(n, 1 + 4 * _ENTRIES_PER_TASK // k)
    squares = np.concatenate(team.map(lambda rows: np.vecdot(factor[rows], factor[rows]), parts))
    unit = 1 / (math.sqrt(squares.max()) or 1)
    lengths = np.maximum(np.sqrt(squares) * unit, 1e-10)  # The floor covers underflow.
    rough = np.empty((n, k + 1), np.float32)
    team.map(lambda rows: np.multiply(factor[rows], unit, out=rough[rows, :k]), parts)
    rough[:, k] = lengths * math.sqrt(error)
    return rough, 2.1 * error * lengths


def _by_storing(source: Symmetric, ahead: int, slack: np.ndarray) -> tuple[Strips, np.ndarray]:
    """Each row's cut-off less ``slack``, at least 0, and strips that hold all that is above it."""
    n, team, cutoffs = source.n, source.team, np.empty(source.n)
    if source.factored:
        source = Symmetric(gram(source.values, team), False, team)
    team.map(
        lambda rows: native.kth_in_rows(
            source.block(rows, slice(None)), rows.start, ahead, cutoffs[rows]
        ),
        spans(n, max(1, _ENTRIES_PER_TASK // n)),
    )
    cutoffs = np.maximum(cutoffs - slack, 0)
    return source.collect(cutoffs), cutoffs


def _by_sample(source: Symmetric, ahead: int, slack: np.ndarray) -> tuple[Strips, np.ndarray]:
    """The same from one pass over a triangle of F F', above bars that a sample of columns sets."""
    n, team, size = source.n, source.team, min(_SAMPLE, source.n)
    sample = np.random.default_rng(0).choice(n, size, replace=False)
    place = cautious_place((ahead + 1) / (n - 1), size, _MARGIN)
    bars = np.full(n, -np.inf)
    if place < size:
        team.map(
            lambda rows: native.kth_in_rows(source.block(rows, sample), -1, int(place), bars[rows]),
            spans(n, 512),
        )
    bars = np.maximum(np.nextafter(bars - slack, -np.inf), 0)
    while True:
        strips = source.collect(bars)
        cutoffs = _among(assemble(strips, bars, team), ahead, team) - slack
        # A row's cut-off is sure if it is above the bar, since nothing above the bar is missing.
        unsure = (cutoffs <= bars) & (bars > 0)
        if not unsure.any():
            return strips, np.maximum(cutoffs, 0)
        bars[unsure] = 0


def _among(candidates: native.Rows, ahead: int, team: Team) -> np.ndarray:
    cutoffs = np.full(len(candidates.starts) - 1, -np.inf)
    team.map(
        lambda rows: native.kth_in_sparse_rows(candidates, rows.start, ahead, cutoffs[rows]),
        spans(len(cutoffs), 512),
    )
    return cutoffs
