"""Keeping the largest entries of a symmetric matrix."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from comove._contracts.graph import as_operand, as_square, check_symmetric
from comove.runtime._checks import check_finite, check_number, symmetry_tolerance
from comove.runtime._memory import require_memory


class Links(NamedTuple):
    """The entries that were kept, and for each row the value that its entries had to exceed."""

    graph: sparse.csr_array
    cutoffs: np.ndarray


def quantile_threshold(
    matrix: Any, quantile: float, *, workers: int | None = None
) -> sparse.csr_array:
    """The off-diagonal entries strictly above a quantile of the whole matrix.

    Parameters
    ----------
    matrix : array, n x n
        Symmetric to within rounding. Its upper triangle is what counts.
    quantile : float
        From 0 to 1: R's type 7, over all n x n entries, the diagonal included.
    workers : int, optional
        Threads for the compiled twin.

    Returns
    -------
    scipy.sparse.csr_array, n x n
        Exactly symmetric, with sorted indices and no stored zero.
    """
    return _links(_checked(matrix), quantile, False, -np.inf).graph


def row_threshold(matrix: Any, quantile: float, *, workers: int | None = None) -> sparse.csr_array:
    """The positive entries that lie strictly above the quantile of their row or of their column.

    Parameters
    ----------
    matrix : array, n x n
        Symmetric to within rounding. Its upper triangle is what counts.
    quantile : float
        From 0 to 1, over the n - 1 entries of a row that are off the diagonal.
    workers : int, optional
        Threads for the compiled twin.

    Returns
    -------
    scipy.sparse.csr_array, n x n
        Exactly symmetric, with sorted indices and an empty diagonal.
    """
    return _links(_checked(matrix), quantile, True, 0).graph


def strongest_links(
    values: np.ndarray,
    quantile: float,
    *,
    factored: bool = False,
    per_row: bool = False,
    workers: int | None = None,
) -> Links:
    """The positive entries that pass either threshold, with the cut-offs.

    ``values`` is an exactly symmetric matrix or, if ``factored``, an n x k array F
    that stands for F F' with its diagonal set to 1.
    """
    values = as_operand(values, factored)
    check_finite(values, "values")
    n = len(values)
    require_memory(32 * n * n, f"Thresholding {n:,} x {n:,} entries in NumPy")
    matrix = values @ values.T if factored else values
    if factored:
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


def _checked(matrix: Any) -> np.ndarray:
    array = as_square(matrix)
    require_memory(32 * array.size, f"Thresholding {len(array):,} x {len(array):,} entries")
    check_symmetric(array, symmetry_tolerance(matrix))
    return np.triu(array) + np.triu(array, 1).T
