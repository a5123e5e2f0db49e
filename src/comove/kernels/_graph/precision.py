"""Partial correlations, from a matrix or from the series behind it.

The arithmetic is BLAS's. It is cut into pieces that do not depend on the number of threads, so that
results repeat to the last bit and Ctrl-C waits for one piece at most.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from comove._contracts.graph import as_square
from comove.kernels._graph import native
from comove.kernels._graph.strips import checked_symmetric
from comove.runtime._blas import serial_blas
from comove.runtime._checks import as_floats
from comove.runtime._lapack import cholesky, solve_triangular
from comove.runtime._memory import require_memory
from comove.runtime._products import even_spans, gram
from comove.runtime._threads import Team, spans

_WORK_PER_TASK = 4 * 10**9


def row_products(rows: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The inner products of the rows of an n x T array: ``rows @ rows.T``."""
    with serial_blas, Team(workers) as team:
        return gram(as_floats(rows, "rows", ("n", "T")), team)


def partial_correlations(matrix: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The correlation of each pair of variables once all the others are regressed out.

    That is minus the inverse of their covariance matrix, scaled to a unit diagonal.

    Parameters
    ----------
    matrix : array, n x n
        A covariance or correlation matrix, symmetric to within rounding.
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    array, n x n
        Exactly symmetric, with 1 on its diagonal.

    Raises
    ------
    numpy.linalg.LinAlgError
        Unless ``matrix`` is positive definite.

    References
    ----------
    Goodnight (1979), A tutorial on the SWEEP operator, *The American Statistician* 33.

    Examples
    --------
    The first and the last of these are correlated only through the second.

    >>> import comove as cm
    >>> chain = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
    >>> abs(cm.kernels.partial_correlations(chain)[0]).round(3)
    array([1.   , 0.447, 0.   ])
    """
    n = len(as_square(matrix))
    require_memory(8 * n * n, f"Inverting a matrix of {n:,} x {n:,}")
    with Team(workers) as team:
        result = checked_symmetric(matrix, team).copy()
    partials_in_place(result, workers=workers)
    return result


def partials_in_place(matrix: np.ndarray, *, workers: int | None = None) -> None:
    """Turn a row-major float64 covariance matrix into its partial correlations."""
    with serial_blas, Team(workers) as team:
        blocks = spans(len(matrix), 128 if len(matrix) < 800 else 192)
        for k in range(len(blocks)):
            _sweep(matrix, blocks, k, team)
        scale = 1 / np.sqrt(-matrix.diagonal())
        team.map(
            lambda part: native.finish_partials(matrix, part.start, part.stop, scale),
            spans(len(matrix), 64)[::-1],
            share=len(matrix) > 300,
        )


def partial_factor(rows: ArrayLike, ridge: float, *, workers: int | None = None) -> np.ndarray:
    """An n x T array F such that F F' holds the partial correlations of Z Z' + ridge I.

    Z is ``rows``, n x T. The diagonal of F F' means nothing.
    """
    z = as_floats(rows, "rows", ("n", "T"))
    stocks, days = z.shape
    require_memory(8 * days * (stocks + days), f"Inverting {stocks:,} stocks x {days:,} days")
    factor = np.empty((stocks, days))

    def solve(part: slice) -> None:
        g = factor[part]
        g[:] = z[part]
        solve_triangular(root, g)
        g *= (1 - np.vecdot(g, g))[:, None] ** -0.5

    with serial_blas, Team(workers) as team:
        root = gram(z.T, team, lower=True)
        np.fill_diagonal(root, root.diagonal() + ridge)
        cholesky(root)
        team.map(solve, even_spans(stocks, int(np.clip(_WORK_PER_TASK // days**2, 32, 1024))))
    return factor


def _inverse(block: np.ndarray) -> np.ndarray:
    """The inverse of a small positive definite matrix whose lower triangle is given."""
    root, fault = lapack.dpotrf(block, lower=True)
    if fault or not np.isfinite(root.diagonal()).all():
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    inverse_root = lapack.dtrtri(root, lower=True)[0]
    return inverse_root.T @ inverse_root


def _sweep(matrix: np.ndarray, blocks: list[slice], k: int, team: Team) -> None:
    """Beaton's sweep on one block of the lower triangle. Sweeping all leaves minus the inverse."""
    pivot = blocks[k]
    inverse = _inverse(matrix[pivot, pivot])
    matrix[pivot, pivot] = -inverse
    before, after = slice(pivot.start), slice(pivot.stop, None)
    # The pivot's column as it stands, without the pivot itself.
    column = np.concatenate([matrix[pivot, before].T, matrix[after, pivot]])
    size = pivot.stop - pivot.start

    def update(rows: slice) -> None:
        if rows.start < pivot.start:
            weights = column[rows] @ inverse
            matrix[rows, : rows.stop] -= weights @ column[: rows.stop].T
            matrix[pivot, rows] = weights.T
        else:
            weights = column[rows.start - size : rows.stop - size] @ inverse
            change = weights @ column[: rows.stop - size].T
            matrix[rows, before] -= change[:, before]
            matrix[rows, pivot.stop : rows.stop] -= change[:, pivot.start :]
            matrix[rows, pivot] = weights

    team.map(update, [rows for rows in blocks[::-1] if rows != pivot], share=len(matrix) > 300)
