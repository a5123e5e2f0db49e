"""The elementwise passes between the matrix products that give JADE's contrast and gradient.

They serve the solver, which gives them C-contiguous float32 or float64 arrays; they check nothing.
"""

import numpy as np

from comove._contracts.pairs import pairs


def pair_products(vectors: np.ndarray) -> np.ndarray:
    """For each column v, the lower triangle of ``outer(v, v)`` as a column."""
    i, j, _, _ = pairs(len(vectors))
    return vectors[i] * vectors[j]


def apply_triangles(triangles: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """``A_p @ v_p`` for each of n columns, given A_p's triangle with its off-diagonal doubled."""
    _, _, counts, index = pairs(len(vectors))
    matrices = (triangles / counts[:, None].astype(vectors.dtype))[index]
    return np.einsum("ijp,jp->ip", matrices, vectors)


def day_overlaps(dots: np.ndarray, first: int, norms: np.ndarray, n: int) -> None:
    """Turn the dot products of some whitened days with all T into rows of K, in place.

    ``K_ts = (<x_t x_t' - I, x_s x_s' - I> + 8) / T^2 - 4 [t = s] / T``. The rows start at day
    ``first``, and ``norms`` holds every day's squared length.
    """
    count, days = dots.shape
    dots[:] = (dots**2 - norms[first : first + count, None] - norms + n + 8) / days**2
    dots[np.arange(count), first + np.arange(count)] -= 4 / days


def pair_slopes(overlaps: np.ndarray) -> tuple[np.ndarray, float]:
    """The contrast's float32 slope in each angle, and its stationarity, from H = <C_pp, C_pq>."""
    h = overlaps.astype(np.float64)
    sizes = np.maximum(h.diagonal()[:, None] + h.diagonal(), 1e-8)
    return (4 * (h - h.T)).astype(np.float32), float((np.abs(h - h.T) / sizes).max())


def weigh_cubes(sources: np.ndarray, diagonal: np.ndarray, frozen: np.ndarray) -> np.ndarray:
    """``Y * (D Y^2 + frozen)`` in float32, where D is a diagonal matrix over the days."""
    return sources * (diagonal[:, None] * sources**2 + frozen)


def orient(sources: np.ndarray, signs: np.ndarray) -> None:
    """Give each float64 row positive skew in place, and write its factor, 1 or -1, to ``signs``."""
    signs[:] = np.where((sources**3).sum(axis=1) < 0, -1, 1)
    sources *= signs[:, None]
