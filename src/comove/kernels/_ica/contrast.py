"""Compiled twins of :mod:`comove.reference._ica.contrast`. They too check nothing."""

import numpy as np

from comove.kernels._ica import native

day_overlaps = native.day_overlaps
orient = native.orient


def pair_products(vectors: np.ndarray) -> np.ndarray:
    n, count = vectors.shape
    out = np.empty((n * (n + 1) // 2, count), vectors.dtype)
    native.pair_products(vectors, out)
    return out


def apply_triangles(triangles: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    out = np.empty_like(vectors)
    native.apply_triangles(triangles, vectors, out)
    return out


def pair_slopes(overlaps: np.ndarray) -> tuple[np.ndarray, float]:
    slopes = np.empty(overlaps.shape, np.float32)
    return slopes, native.pair_slopes(overlaps, slopes)


def weigh_cubes(sources: np.ndarray, diagonal: np.ndarray, frozen: np.ndarray) -> np.ndarray:
    out = np.empty_like(sources)
    native.weigh_cubes(sources, diagonal, frozen, out)
    return out
