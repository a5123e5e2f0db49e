"""The moments of each objective at a rotation. Results have the precision of the arguments.

JADE's moments are ``H_pq = <C_pp, C_pq>``, where ``C_pq`` is the matrix ``cum(y_p, y_q, y_k, y_l)``
of the white sources. Their trace is the contrast.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from comove._contracts.ica import Curvature, Score, Slopes
from comove._contracts.pairs import pairs
from comove.runtime._threads import Team, spans


def score_and_slope(score: Score, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score function and its derivative, in float64."""
    y, top, bottom = sources.astype(np.float64), score.numerators[..., None], score.denominator
    below = polyval(y * y, bottom)
    value = polyval(y, top, tensor=False) / below
    below_slope = 2 * y * polyval(y * y, polyder(bottom))
    return value, (polyval(y, polyder(top), tensor=False) - value * below_slope) / below


def score_moments(
    series: np.ndarray, rotation: np.ndarray, score: Score, slopes: Slopes, team: Team
) -> np.ndarray:
    """The sums over days of ``score_p(y_p) y_q`` and then, if asked, of the score's slopes.

    Those are ``score_p'(y_p) y_q^2`` if "pairwise", and ``score_p'(y_p)`` for every q if "alone".
    """
    sums = np.zeros((2, *rotation.shape))
    for y in _blocks(series, rotation):
        value, slope = score_and_slope(score, y)
        sums += value @ y.T, slope @ (y * y if slopes == "pairwise" else np.ones_like(y)).T
    return sums[: 2 if slopes else 1].astype(series.dtype)


def histograms(
    series: np.ndarray, rotation: np.ndarray, knee: float, bins: int, team: Team
) -> np.ndarray:
    """Each source's float64 counts, in bins evenly spaced in ``y / (|y| + knee)`` from -1 to 1.

    A value is shared between the two nearest bins.
    """
    counts = np.zeros((len(series), bins))
    for y in _blocks(series, rotation):
        for row, places in zip(counts, (y / (abs(y) + knee) + 1) * (bins - 1) / 2, strict=True):
            below = np.minimum(places.astype(int), bins - 2)
            row += np.bincount(below, below + 1 - places, bins)
            row += np.bincount(below + 1, places - below, bins)
    return counts


def cumulant_slices(series: np.ndarray, rotation: np.ndarray, team: Team) -> np.ndarray:
    """The lower triangle of each ``C_pp``, as the columns of an m x n array."""
    n, days = series.shape
    i, j, _, position = pairs(n)
    slices = np.zeros((len(i), n))
    for y in _blocks(series, rotation):
        slices += y[i] * y[j] @ (y * y - 1).T / days
    slices[position.diagonal(), range(n)] -= 2
    return slices.astype(series.dtype)


def slice_moments(
    series: np.ndarray, rotation: np.ndarray, slices: np.ndarray, team: Team
) -> np.ndarray:
    """JADE's moments, given the result of :func:`cumulant_slices`."""
    n, days = series.shape
    matrices = slices.T[:, pairs(n).position].astype(np.float64)
    moments = -2 * matrices[range(n), range(n)]
    for y in _blocks(series, rotation):
        forms = np.array([(matrix @ y * y).sum(axis=0) - matrix.trace() for matrix in matrices])
        moments += (forms * y) @ y.T / days
    return moments.astype(series.dtype)


class _DayGram:
    """With ``W = Y^2`` and ``V = W K``, JADE's moments are ``(V * Y) Y'``, where

    ``K_ts = (<x_t x_t' - I, x_s x_s' - I> + 8) / T^2 - 4 [t = s] / T``.

    ``keep`` says that K may be stored, which changes no result.
    """

    def __init__(self, series: np.ndarray, keep: bool, team: Team) -> None:
        self._series, self._others = series.astype(np.float64), np.empty(series.shape)

    def moments(
        self, rotation: np.ndarray, curvature: bool, renewed: np.ndarray | None = None
    ) -> np.ndarray:
        """The moments and, if asked, ``(V + 2 W D) W'``, where D's diagonal is ``|x_t|^4 / T^2``.

        A source that the mask ``renewed`` leaves out keeps, on each day, what the other days added
        to V when it was last renewed.
        """
        x, rows = self._series, slice(None) if renewed is None else renewed
        n, days = x.shape
        norms, y = (x * x).sum(axis=0), rotation @ x
        squares = y * y
        for block in spans(days, 256):
            gram = (x.T @ x[:, block]) ** 2 - norms[:, None] - norms[block] + n + 8
            np.fill_diagonal(gram[block], 0)
            self._others[rows, block] = squares[rows] @ gram / days**2
        images = self._others + squares * (norms**2 - 2 * norms + n + 8 - 4 * days) / days**2
        bends = images + 2 * squares * (norms / days) ** 2
        sums = [(images * y) @ y.T, bends @ squares.T]
        return np.array(sums[: 1 + curvature], rotation.dtype)


class _Quartic:
    """The summed squares of the diagonals of matrices, given as float32 columns of triangles."""

    def __init__(self, triangles: np.ndarray, team: Team) -> None:
        self._matrices = triangles.T[:, pairs(math.isqrt(2 * len(triangles))).position]

    def moments(self, rotation: np.ndarray) -> tuple[np.ndarray, Curvature]:
        """A quarter of each axis's first and second derivatives."""
        i, j, counts, _ = pairs(len(rotation))
        axes = rotation.astype(np.float64)
        images = (self._matrices @ axes.T).T  # at [p, :, k], A_k u_p
        diagonals = np.einsum("pik,pi->pk", images, axes)
        first = np.einsum("pik,pk->pi", images, diagonals)
        second = np.tensordot(diagonals, self._matrices, 1) + 2 * images @ images.mT
        moments = first @ axes.T
        diagonal = (second @ axes.T * axes.T).sum(axis=1)
        moments, diagonal, triangles = (
            array.astype(np.float32, order="C")
            for array in (moments, diagonal, (second[:, i, j] * counts).T)
        )
        sizes = moments.diagonal().copy()
        return moments, Curvature(diagonal, sizes, triangles=triangles, axes=rotation, exact=True)


day_gram, quartic = _DayGram, _Quartic


def _blocks(series: np.ndarray, rotation: np.ndarray) -> Iterator[np.ndarray]:
    """The float64 sources, some days at a time."""
    for days in spans(series.shape[1], 1024):
        yield rotation.astype(np.float64) @ series[:, days]
