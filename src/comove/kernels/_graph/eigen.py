"""The leading eigenpairs of a symmetric matrix, or of F F' without forming it where it is large."""

import math
from collections.abc import Callable
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import as_operand, check_pairs
from comove.kernels._graph import native
from comove.kernels._graph.strips import checked_symmetric
from comove.runtime._blas import serial_blas
from comove.runtime._cancel import checkpoint
from comove.runtime._checks import check_finite
from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._memory import require_memory
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team, spans

_BLOCK = native.LANCZOS_BLOCK
# A pair counts as found when its residual is this small beside the least eigenvalue wanted.
_RESIDUAL = 1e-13
_VALUES_PER_TASK = 600_000
_MOST_VECTORS = 1000
# Forming a Gram matrix of order n costs as much as passing n / 10 vectors through its factor.
_ORDER_PER_VECTOR = 10

Eigenpairs = tuple[np.ndarray, np.ndarray]


def leading_eigenpairs(
    values: ArrayLike, count: int, *, factored: bool = False, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric matrix, and their eigenvectors.

    A few pairs of a large matrix come from block Lanczos, and the rest from LAPACK.

    Parameters
    ----------
    values : array, n x n or n x T
        A symmetric matrix or, if ``factored``, an array F that stands for F F'.
    count : int
        The number of pairs, at most the shorter side of ``values``.
    factored : bool
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    eigenvalues : array, count
        Largest first.
    eigenvectors : array, n x count
        Unit columns of arbitrary sign. Beyond the rank of F they mean nothing.

    References
    ----------
    Golub and Underwood (1977), The block Lanczos method for computing eigenvalues, in
    *Mathematical Software III*.

    Examples
    --------
    >>> import comove as cm
    >>> series = [[1, 1, 1, 1], [1, 1, 1, -1], [1, -1, 0, 0]]
    >>> eigenvalues, eigenvectors = cm.kernels.leading_eigenpairs(series, 1, factored=True)
    >>> eigenvalues.round(3), abs(eigenvectors.T).round(3)
    (array([6.]), array([[0.707, 0.707, 0.   ]]))
    """
    array = as_operand(values, factored)
    count = check_pairs(count, array)
    with serial_blas, Team(workers) as team:
        if factored:
            return _of_factor(np.ascontiguousarray(array), count, team)
        # A matrix made by hand can repeat an eigenvalue many times, which Lanczos may not see.
        return _of_matrix(checked_symmetric(values, team, "values"), count, len(array) > 1500)


def _of_factor(factor: np.ndarray, count: int, team: Team) -> Eigenpairs:
    (n, days), order = factor.shape, min(factor.shape)
    iterate = order > max(128, 16 * count)  # Otherwise LAPACK is quicker.
    if order > _ORDER_PER_VECTOR * _least_vectors(count):
        if found := _through_factor(factor, count, team):
            return found
        iterate = False
    # F F' and F'F have the same eigenvalues, and F carries the eigenvectors across.
    with np.errstate(invalid="ignore"):
        lower = gram(factor if n <= days else factor.T, team, lower=True)
    if not math.isfinite(lower.trace()):
        check_finite(factor, "values")
    eigenvalues, vectors = _of_matrix(lower, count, iterate)
    return eigenvalues, vectors if n <= days else _unit_columns(multiply(factor, vectors, team))


def _of_matrix(lower: np.ndarray, count: int, iterate: bool) -> Eigenpairs:
    """From the lower triangle alone."""
    n = len(lower)
    images, upward = np.empty((1, _BLOCK, n)), cycle([True, False])

    def apply(block: np.ndarray) -> np.ndarray:
        native.apply_symmetric(lower, block, next(upward), images[0])
        return images

    if iterate and (found := _lanczos(apply, n, n, count)):
        eigenvalues, weights, basis = found
        return eigenvalues, basis.T @ weights
    return largest_eigenpairs(lower.T, count)


def _through_factor(factor: np.ndarray, count: int, team: Team) -> Eigenpairs | None:
    """Lanczos on F'F. F times each vector falls out on the way, and gives those of F F'."""
    stocks, days = factor.shape
    pieces = 1 if factor.size < _VALUES_PER_TASK else 2 * -(-factor.size // (4 * _VALUES_PER_TASK))
    parts = list(enumerate(spans(stocks, -(-stocks // pieces))))
    images = np.empty((len(parts), _BLOCK, days))
    carried = []

    def apply(block: np.ndarray) -> np.ndarray:
        dots = np.empty((_BLOCK, stocks))
        carried.append(dots)
        team.map(
            lambda task: native.apply_factor(
                factor[task[1]], block, dots[:, task[1]], images[task[0]]
            ),
            parts,
        )
        return images

    found = _lanczos(apply, days, min(stocks, days), count)
    return found and (found[0], _unit_columns(np.concatenate(carried).T @ found[1]))


def _least_vectors(count: int) -> int:
    """About the smallest basis in which ``count`` pairs converge."""
    return 3 * count + 30


def _lanczos(
    apply: Callable[[np.ndarray], np.ndarray], length: int, rank: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Block Lanczos, fully reorthogonalised: eigenvalues, eigenvectors in the basis, the basis.

    ``apply`` returns the image of a block as a stack of parts to be summed. The result is None
    where a dense solver does better: many pairs are wanted, the spectrum is too flat, or it has so
    few distinct values that the basis stops growing.
    """
    most = min(rank * 3 // 4, _MOST_VECTORS) // _BLOCK * _BLOCK
    due = _least_vectors(count)
    if due > most:
        return None
    require_memory(8 * most * (length + most), f"Finding {count} eigenvectors of {length:,} values")
    basis = np.empty((most + _BLOCK, length))
    projected = np.empty((most, most + _BLOCK))
    start = np.random.default_rng(0).random((1, _BLOCK, length)) - 0.5
    native.extend_basis(basis, 0, start, np.zeros((_BLOCK, _BLOCK)))
    scale = 0.0
    for known in range(_BLOCK, most + 1, _BLOCK):
        checkpoint()
        last, new = slice(known - _BLOCK, known), slice(known, known + _BLOCK)
        projected[last] = 0
        growth = native.extend_basis(basis, known, apply(basis[last]), projected[last])
        scale = max(scale, projected[known - 1, known - 1])
        if not growth > 1e-9 * scale:
            return None
        if known < due:
            continue
        eigenvalues, weights = largest_eigenpairs(projected[:known, :known].T, count)
        residual = np.linalg.norm(projected[last, new].T @ weights[last], axis=0).max()
        allowed = _RESIDUAL * max(eigenvalues[-1], 1e-3 * eigenvalues[0])
        if residual <= allowed:
            return eigenvalues, weights, basis[:known]
        # A test of convergence costs several steps, and a step seldom gains more than a digit.
        due = known + _BLOCK * max(math.ceil(math.log10(residual / allowed)), known // 24)
    return None


def _unit_columns(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(lengths > 0, lengths, 1)
