"""Passes over whole series, and how a pass over the days is shared among threads."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from comove.kernels._ica import native
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team, spans

STRIP = native.STRIP_BYTES // 4  # days

_MOST_SERIES = 128  # Beyond this, BLAS is as fast.
_SHARED_FROM = 2e7  # float32 multiply-adds, about a fifth of a millisecond
_LONGEST_TASK = 4e9
_LANES = 8


def series_gram(series: np.ndarray, team: Team) -> np.ndarray:
    n, days = series.shape
    if n > _MOST_SERIES or not series.flags.c_contiguous:
        return gram(series, team)
    add = partial(native.add_series_gram, series)
    sums = sum_over_days(days, add, (n, n), np.float64, n * (n + 30), team)
    native.mirror_rows(sums, 0, n)
    return sums


def combine_series(
    matrix: np.ndarray, series: np.ndarray, team: Team, out: np.ndarray | None = None
) -> np.ndarray:
    n, days = series.shape
    if n > _MOST_SERIES or not series.flags.c_contiguous:
        return multiply(matrix, series, team, out)
    matrix = np.ascontiguousarray(matrix)
    result = np.empty((len(matrix), days)) if out is None else out
    parts = cut(days, 2 * n * (len(matrix) + 30), STRIP)
    team.map(lambda part: native.combine_series(matrix, series, *part, result), parts)
    return result


def orient(sources: np.ndarray, team: Team) -> np.ndarray:
    signs = np.empty(len(sources))
    rows = spans(len(sources), 1 + 2**19 // sources.shape[1])
    team.map(lambda part: native.orient(sources[part], signs[part]), rows)
    return signs


def cut(length: int, work: float, unit: int) -> list[tuple[int, int]]:
    """Ranges in whole units, for items of ``work`` float32 multiply-adds each.

    They are few, since each wakes a thread, and yet short enough for Ctrl-C.
    """
    total, count = length * work, 1
    while total > count * min(_LONGEST_TASK, _SHARED_FROM * count**4):
        count *= 2
    if count == 1:
        return [(0, length)]
    units = -(-length // unit)
    count = min(count, units)
    return list(pairwise(min(length, units * i // count * unit) for i in range(count + 1)))


def sum_over_days(
    days: int,
    add: Callable[[int, int, np.ndarray], None],
    shape: tuple[int, ...],
    dtype: DTypeLike,
    work: float,
    team: Team,
) -> np.ndarray:
    """What ``add(first, last, sums)`` adds over all days, in an order that the shape fixes."""
    parts = cut(days, work, STRIP)
    if len(parts) == 1:
        add(0, days, sums := np.zeros(shape, dtype))
        return sums
    lanes = np.zeros((min(len(parts), _LANES), *shape), dtype)
    for at in range(0, len(parts), _LANES):
        team.map(lambda task: add(*task[0], task[1]), zip(parts[at:], lanes, strict=False))
    return lanes.sum(axis=0)
