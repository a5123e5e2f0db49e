"""The elementwise passes between the matrix products that give JADE's contrast and gradient.

They serve the solver, which gives them C-contiguous float32 or float64 arrays; they check nothing.
"""

import numpy as np

from comove.reference.ica.pairs import pairs


def pair_products(rows: np.ndarray) -> np.ndarray:
    """The lower triangle of ``outer(row, row)`` for each row."""
    i, j, _, _ = pairs(rows.shape[1])
    return rows[:, i] * rows[:, j]


def apply_triangles(triangles: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """``A_p @ rows[p]``, where ``triangles[p]`` is A_p's with the off-diagonal entries doubled."""
    _, _, counts, index = pairs(len(rows))
    return np.einsum("pij,pj->pi", (triangles / counts.astype(rows.dtype))[:, index], rows)


def day_overlaps(dots: np.ndarray, first: int, norms: np.ndarray, n: int) -> None:
    """Turn the dot products of some whitened days with all T into rows of K, in place.

    ``K_ts = (<x_t x_t' - I, x_s x_s' - I> + 8) / T^2 - 4 [t = s] / T``. The rows start at day
    ``first``, and ``norms`` holds every day's squared length.
    """
    count, days = dots.shape
    dots[:] = (dots**2 - norms[first : first + count, None] - norms + n + 8) / days**2
    dots[np.arange(count), first + np.arange(count)] -= 4 / days


def pair_slopes(overlaps: np.ndarray) -> tuple[np.ndarray, float]:
    """The contrast's slope in each angle (p > q), and its stationarity, from H = <C_pp, C_pq>."""
    h = overlaps.astype(np.float64)
    p, q = np.tril_indices(len(h), -1)
    gaps = h[p, q] - h[q, p]
    return 4 * gaps, float((np.abs(gaps) / np.maximum(h[p, p] + h[q, q], 1e-8)).max(initial=0))


def symmetrize_tensor(tensor: np.ndarray, n: int) -> None:
    """Average a symmetric m x m float32 matrix over the pairings of its four indices, in place."""
    i, j, _, index = pairs(n)
    for row, (a, b) in zip(whole := np.empty_like(tensor), zip(i, j, strict=True), strict=True):
        row[:] = tensor[index[a, i], index[b, j]] + tensor[index[a, j], index[b, i]]
    tensor += whole
    tensor /= 3
