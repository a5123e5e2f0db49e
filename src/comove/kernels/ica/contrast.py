"""Compiled twins of :mod:`comove.reference.ica.contrast`. They too check nothing."""

import numpy as np

from comove.kernels import _ica

day_overlaps = _ica.day_overlaps
symmetrize_tensor = _ica.symmetrize_tensor


def pair_products(rows: np.ndarray) -> np.ndarray:
    count, n = rows.shape
    out = np.empty((count, n * (n + 1) // 2), rows.dtype)
    _ica.pair_products(rows, out)
    return out


def apply_triangles(triangles: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty_like(rows)
    _ica.apply_triangles(triangles, rows, out)
    return out


def pair_slopes(overlaps: np.ndarray) -> tuple[np.ndarray, float]:
    n = len(overlaps)
    slopes = np.empty(n * (n - 1) // 2)
    return slopes, _ica.pair_slopes(overlaps, slopes)
