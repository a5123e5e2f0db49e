"""Keeping the largest entries of a symmetric matrix."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from comove._contracts.graph import Links, as_operand, as_square, as_symmetric
from comove.runtime._checks import check_finite, check_number
from comove.runtime._memory import require_memory


def quantile_threshold(
    matrix: ArrayLike, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """The off-diagonal entries strictly above a quantile of the whole matrix.

    Parameters
    ----------
    matrix, quantile, workers
        As for :func:`comove.kernels.quantile_threshold`. This twin uses one thread.

    Returns
    -------
    scipy.sparse.csr_array, n x n

    Examples
    --------
    >>> import comove as cm
    >>> correlation = [[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]
    >>> cm.reference.quantile_threshold(correlation, 0.4).data
    array([0.8, 0.8])
    """
    return _links(_checked(matrix), quantile, False, -np.inf).graph


def row_threshold(
    matrix: ArrayLike, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """The positive entries that lie strictly above the quantile of their row or of their column.

    Parameters
    ----------
    matrix, quantile, workers
        As for :func:`comove.kernels.row_threshold`. This twin uses one thread.

    Returns
    -------
    scipy.sparse.csr_array, n x n

    Examples
    --------
    >>> import comove as cm
    >>> correlation = [[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]
    >>> cm.reference.row_threshold(correlation, 0.5).data
    array([0.8, 0.8, 0.3, 0.3])
    """
    return _links(_checked(matrix), quantile, True, 0).graph


def strongest_links(
    values: ArrayLike,
    quantile: float,
    *,
    factored: bool = False,
    per_row: bool = False,
    workers: int | None = None,
) -> Links:
    """The positive entries of a symmetric matrix, or of F F', that pass either threshold.

    Parameters
    ----------
    values, quantile, factored, per_row, workers
        As for :func:`comove.kernels.strongest_links`. This twin uses one thread.

    Returns
    -------
    graph : scipy.sparse.csr_array, n x n
    cutoffs : array, n

    Examples
    --------
    >>> import comove as cm
    >>> correlation = [[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]]
    >>> cm.reference.strongest_links(correlation, 0.5, per_row=True).cutoffs
    array([0.1, 0.3, 0.1])
    """
    if not factored:
        return _links(_checked(values, "values"), quantile, per_row, 0)
    factor = as_operand(values, factored)
    check_finite(factor, "values")
    _require_room(len(factor))
    matrix = factor @ factor.T
    np.fill_diagonal(matrix, 1)
    return _links(matrix, quantile, per_row, 0)


def _links(matrix: np.ndarray, quantile: float, per_row: bool, least: float) -> Links:
    quantile, n = check_number(quantile, "quantile", 0, 1), len(matrix)
    off_diagonal = ~np.eye(n, dtype=bool)
    if per_row and n > 1:
        # No entry lies between a quantile and the entry below it, so both keep the same entries.
        rows = matrix[off_diagonal].reshape(n, n - 1)
        cutoffs = np.quantile(rows, quantile, axis=1, method="lower")
    else:
        cutoffs = np.full(n, np.quantile(matrix, quantile))
    cutoffs = np.maximum(cutoffs, least)
    kept = matrix > cutoffs[:, None]
    return Links(sparse.csr_array(np.where((kept | kept.T) & off_diagonal, matrix, 0)), cutoffs)


def _checked(matrix: ArrayLike, name: str = "matrix") -> np.ndarray:
    _require_room(len(as_square(matrix, name)))
    array = as_symmetric(matrix, name)
    return np.triu(array) + np.triu(array, 1).T


def _require_room(n: int) -> None:
    require_memory(32 * n * n, f"Thresholding {n:,} x {n:,} entries in NumPy")
