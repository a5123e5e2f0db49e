"""Partial correlations, from a matrix or from the series behind it."""

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import as_symmetric
from comove.runtime._checks import as_floats


def row_products(rows: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The inner products of the rows of an n x T array: ``rows @ rows.T``."""
    rows = as_floats(rows, "rows", ("n", "T"))
    return rows @ rows.T


def partial_correlations(matrix: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """-P_ij / sqrt(P_ii P_jj) off the diagonal, where P is the inverse of a covariance matrix.

    Parameters
    ----------
    matrix, workers
        As for :func:`comove.kernels.partial_correlations`. This twin uses one thread.

    Returns
    -------
    array, n x n
        With 1 on its diagonal.

    Examples
    --------
    >>> import comove as cm
    >>> chain = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
    >>> abs(cm.reference.partial_correlations(chain)[0]).round(3)
    array([1.   , 0.447, 0.   ])
    """
    root = np.linalg.inv(np.linalg.cholesky(as_symmetric(matrix)))
    precision = root.T @ root
    scale = np.sqrt(precision.diagonal())
    partial = -precision / np.outer(scale, scale)
    np.fill_diagonal(partial, 1)
    return partial


def partials_in_place(matrix: np.ndarray, *, workers: int | None = None) -> None:
    """Turn a covariance matrix into its partial correlations."""
    matrix[:] = partial_correlations(matrix)


def partial_factor(rows: ArrayLike, ridge: float, *, workers: int | None = None) -> np.ndarray:
    """An n x T array F such that F F' holds the partial correlations of Z Z' + ridge I.

    Z is ``rows``, n x T. The diagonal of F F' means nothing. By Woodbury's identity
    the inverse is (I - G G') / ridge, where G = Z L^-T and L L' = Z'Z + ridge I.
    """
    rows = as_floats(rows, "rows", ("n", "T"))
    root = np.linalg.cholesky(rows.T @ rows + ridge * np.eye(rows.shape[1]))
    g = np.linalg.solve(root, rows.T).T
    return g / np.sqrt(1 - (g * g).sum(axis=1, keepdims=True))
