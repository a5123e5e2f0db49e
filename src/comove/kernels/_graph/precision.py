"""Partial correlations, from a matrix or from the series behind it.

The arithmetic is BLAS's. It is cut into pieces that do not depend on the number of threads, so that
results repeat to the last bit and Ctrl-C waits for one piece at most.
"""

import numpy as np
from scipy.linalg import lapack

from comove._contracts.graph import as_square
from comove.kernels._graph import native
from comove.runtime._blas import serial_blas
from comove.runtime._checks import as_floats
from comove.runtime._lapack import divide_by_root
from comove.runtime._memory import require_memory
from comove.runtime._products import even_spans, gram
from comove.runtime._threads import Team, spans

_WORK_PER_TASK = 4 * 10**9


def row_products(rows: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.row_products`."""
    with serial_blas, Team(workers) as team:
        return gram(as_floats(rows, "rows", ("n", "T")), team)


def partial_correlations(matrix: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.partial_correlations`."""
    matrix = np.require(as_square(matrix), requirements=["C", "W"])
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
    return matrix


def partial_factor(rows: np.ndarray, ridge: float, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.partial_factor`."""
    rows = as_floats(rows, "rows", ("n", "T"))
    stocks, days = rows.shape
    require_memory(8 * days * (stocks + days), f"Inverting {stocks:,} stocks x {days:,} days")
    factor = np.empty((stocks, days))

    def solve(part: slice) -> None:
        g = divide_by_root(rows[part], root)
        np.multiply(g, (1 - np.vecdot(g, g))[:, None] ** -0.5, out=factor[part])

    with serial_blas, Team(workers) as team:
        root = gram(rows.T, team)
        np.fill_diagonal(root, root.diagonal() + ridge)
        for block in spans(days, 128):
            _eliminate(root, block, team)
        team.map(solve, even_spans(stocks, int(np.clip(_WORK_PER_TASK // days**2, 32, 512))))
    return factor


def _root(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Cholesky factor of a block whose lower triangle is given, and its inverse."""
    root, fault = lapack.dpotrf(block, lower=True)
    if fault or not np.isfinite(root.diagonal()).all():
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return root, lapack.dtrtri(root, lower=True)[0]


def _eliminate(matrix: np.ndarray, block: slice, team: Team) -> None:
    """Turn one block column of the lower triangle into that of Cholesky's factor."""
    before = slice(block.start)
    done = matrix[block, before]
    matrix[block, block], inverse = _root(matrix[block, block] - done @ done.T)

    def finish(part: slice) -> None:
        rows = matrix[block.stop :][part]
        np.matmul(rows[:, block] - rows[:, before] @ done.T, inverse.T, out=rows[:, block])

    if block.stop < len(matrix):
        team.map(finish, even_spans(len(matrix) - block.stop, 512))


def _sweep(matrix: np.ndarray, blocks: list[slice], k: int, team: Team) -> None:
    """Beaton's sweep on one block of the lower triangle. Sweeping all leaves minus the inverse."""
    pivot = blocks[k]
    _, root = _root(matrix[pivot, pivot])
    inverse = root.T @ root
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
