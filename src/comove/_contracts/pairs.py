"""Symmetric matrices stored as one triangle, in ``np.tril_indices`` order."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np


class Pairs(NamedTuple):
    """The m = n(n+1)/2 pairs ``(rows[a], columns[a])``.

    ``counts[a]`` is how often pair ``a`` stands in the whole matrix, and ``position[i, j]`` is its
    place, so ``triangle[position]`` is the whole matrix.
    """

    rows: np.ndarray
    columns: np.ndarray
    counts: np.ndarray
    position: np.ndarray


@lru_cache(maxsize=8)
def pairs(n: int) -> Pairs:
    """The pairs of ``n`` indices. Callers share the arrays."""
    rows, columns = np.tril_indices(n)
    index = np.empty((n, n), dtype=np.intp)
    index[rows, columns] = index[columns, rows] = np.arange(len(rows))
    return Pairs(rows, columns, np.where(rows == columns, 1.0, 2.0), index)
