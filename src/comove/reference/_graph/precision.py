"""Partial correlations, from a matrix or from the series behind it."""

import numpy as np

from comove._contracts.graph import as_square
from comove.runtime._checks import as_floats


def row_products(rows: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """The inner products of the rows of an n x T array: ``rows @ rows.T``."""
    rows = as_floats(rows, "rows", ("n", "T"))
    return rows @ rows.T


def partial_correlations(matrix: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """Minus the inverse of a covariance matrix (n x n), scaled to a unit diagonal.

    ``matrix`` may be overwritten. Raises ``numpy.linalg.LinAlgError`` unless it is
    positive definite.
    """
    root = np.linalg.inv(np.linalg.cholesky(as_square(matrix)))
    precision = root.T @ root
    scale = np.sqrt(precision.diagonal())
    partial = -precision / np.outer(scale, scale)
    np.fill_diagonal(partial, 1)
    return partial


def partial_factor(rows: np.ndarray, ridge: float, *, workers: int | None = None) -> np.ndarray:
    """An n x T array F such that F F' holds the partial correlations of Z Z' + ridge I.

    Z is ``rows``, n x T. The diagonal of F F' means nothing. By Woodbury's identity
    the inverse is (I - G G') / ridge, where G = Z L^-T and L L' = Z'Z + ridge I.
    """
    rows = as_floats(rows, "rows", ("n", "T"))
    root = np.linalg.cholesky(rows.T @ rows + ridge * np.eye(rows.shape[1]))
    g = np.linalg.solve(root, rows.T).T
    return g / np.sqrt(1 - (g * g).sum(axis=1, keepdims=True))
