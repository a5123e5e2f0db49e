"""The moments of each objective at a rotation, each in one fused pass over blocks of days."""

import math
from functools import partial

import numpy as np

from comove._contracts.ica import Curvature, Score, Slopes
from comove._contracts.pairs import pairs
from comove.kernels._ica import native
from comove.kernels._ica.series import STRIP, cut, sum_over_days
from comove.kernels._ica.tensor import complete_tensor
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team

_LARGEST_SERIAL_FORM = 560  # rows. Up to here, one thread is faster than BLAS on two.


def score_moments(
    series: np.ndarray, rotation: np.ndarray, score: Score, slopes: Slopes, team: Team
) -> np.ndarray:
    n, days = series.shape

    def add(first: int, last: int, sums: np.ndarray) -> None:
        native.add_score_moments(series, first, last, rotation, *score, slopes == "pairwise", sums)

    work = n * (2 * n + 20) * series.itemsize / 4
    return sum_over_days(days, add, (2 if slopes else 1, n, n), series.dtype, work, team)


def histograms(
    series: np.ndarray, rotation: np.ndarray, knee: float, bins: int, team: Team
) -> np.ndarray:
    n, days = series.shape

    def add(first: int, last: int, counts: np.ndarray) -> None:
        # float32 counts must stay small enough to take a day's fraction.
        for start in range(first, last, 2**14):
            part = np.zeros(counts.shape, np.float32)
            native.add_histograms(series, start, min(last, start + 2**14), rotation, knee, part)
            counts += part

    return sum_over_days(days, add, (n, bins), np.float64, n * (n + 80), team)


def cumulant_slices(series: np.ndarray, rotation: np.ndarray, team: Team) -> np.ndarray:
    n, days = series.shape
    m, own = n * (n + 1) // 2, pairs(n).position.diagonal()

    def add(first: int, last: int, sums: np.ndarray) -> None:
        native.add_cumulant_slices(series, first, last, rotation, sums)

    slices = sum_over_days(days, add, (m, n), series.dtype, m * n * series.itemsize / 4, team)
    slices /= days
    slices[own, np.arange(n)] -= 2
    return slices


def slice_moments(
    series: np.ndarray, rotation: np.ndarray, slices: np.ndarray, team: Team
) -> np.ndarray:
    n, days = series.shape
    _, _, counts, position = pairs(n)
    doubled = np.multiply(slices.T, counts.astype(slices.dtype), order="C")
    traces = slices[position.diagonal()].sum(axis=0)

    def add(first: int, last: int, sums: np.ndarray) -> None:
        native.add_slice_moments(series, first, last, rotation, doubled, traces, sums)

    sums = sum_over_days(days, add, (n, n), series.dtype, slices.nbytes / 4, team)
    return sums / days - 2 * slices[position, np.arange(n)[:, None]]


class _DayGram:
    def __init__(self, series: np.ndarray, keep: bool, team: Team) -> None:
        days = series.shape[1]
        self._series, self._by_day, self._team = series, series.T.copy(), team
        self._norms = np.vecdot(self._by_day, self._by_day)
        self._strips = (
            native.aligned(-(-days // STRIP), STRIP * days, series.dtype) if keep else None
        )
        self._filled = False
        self._sources, self._squares, self._images = np.empty((3, *series.shape), series.dtype)
        self._all = np.arange(len(series), dtype=np.int64)

    def moments(
        self, rotation: np.ndarray, curvature: bool, renewed: np.ndarray | None = None
    ) -> np.ndarray:
        n, days = self._series.shape
        sources = multiply(rotation, self._series, self._team, out=self._sources)
        rows = self._all if renewed is None else self._all[renewed]
        squares = np.square(
            sources if renewed is None else sources[rows], out=self._squares[: len(rows)]
        )
        held = self._by_day, self._norms, self._strips, self._filled
        add = partial(native.add_gram_moments, *held, squares, rows, sources, self._images)
        work = n * (days + n) * sources.itemsize / 4
        sums = sum_over_days(days, add, (1 + curvature, n, n), sources.dtype, work, self._team)
        self._filled = self._strips is not None
        return sums


class _Quartic:
    def __init__(self, triangles: np.ndarray, team: Team) -> None:
        m = len(triangles)
        self._n = n = math.isqrt(2 * m)
        self._team = team
        if m > _LARGEST_SERIAL_FORM:
            self._form = gram(triangles, team, lower=True)
        else:
            self._form = np.zeros((m, m), np.float32)
            native.add_series_gram(triangles, 0, triangles.shape[1], self._form)
        complete_tensor(self._form, n, partial(native.symmetrize_tensor, self._form, n), team)
        room = native.aligned(m + 2 * n, native.padded(n), np.float32, np.zeros)
        self._squares, self._axes, self._gradients = room[:m], room[m : m + n], room[m + n :]
        self._parts = cut(m, m * native.padded(n), 6)

    def moments(self, rotation: np.ndarray) -> tuple[np.ndarray, Curvature]:
        n, squares = self._n, self._squares
        images = native.aligned(len(squares), squares.shape[1], np.float32)
        self._axes[:, :n] = rotation.T
        native.pair_products(self._axes, squares)

        def apply(part: tuple[int, int]) -> None:
            rows = slice(*part)
            native.padded_product(self._form[rows], squares, images[rows])

        self._team.map(apply, self._parts)
        native.apply_triangles(images, self._axes, self._gradients)
        moments = self._gradients[:, :n].T @ rotation.T
        images *= 3
        diagonal = images[:, :n].T @ squares[:, :n]
        sizes = moments.diagonal().copy()
        return moments, Curvature(diagonal, sizes, None, None, images[:, :n], rotation, True)


day_gram, quartic = _DayGram, _Quartic
