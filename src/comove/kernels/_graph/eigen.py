"""The leading eigenpairs of a correlation matrix, without forming the matrix where it is large."""

import math
from collections.abc import Callable

import numpy as np

from comove._contracts.graph import as_operand, check_pairs
from comove.kernels._graph import native
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_finite
from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._products import gram
from comove.runtime._threads import Team, spans

_BLOCK = native.LANCZOS_BLOCK
# A pair counts as found when its residual is this small beside the least eigenvalue wanted.
_RESIDUAL = 1e-13
_VALUES_PER_TASK = 600_000
_MOST_VECTORS = 1000


def leading_eigenpairs(
    values: np.ndarray, count: int, *, factored: bool = False, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Compiled twin of :func:`comove.reference.leading_eigenpairs`."""
    values = np.ascontiguousarray(as_operand(values, factored))
    count = check_pairs(count, values)
    with serial_blas, Team(workers) as team:
        if factored and min(values.shape) > 200 and (found := _of_factor(values, count, team)):
            return found
        check_finite(values, "values")
        if not factored:
            # A matrix made by hand can repeat an eigenvalue many times, which Lanczos may not see.
            return _of_matrix(values, count, iterate=len(values) > 1500)
        if len(values) <= values.shape[1]:
            return _of_matrix(gram(values, team), count, iterate=False)
        # F F' and F'F have the same eigenvalues, and F carries the eigenvectors across.
        eigenvalues, across = _of_matrix(gram(values.T, team), count, iterate=False)
        return eigenvalues, _unit_columns(values @ across)


def _of_matrix(matrix: np.ndarray, count: int, iterate: bool) -> tuple[np.ndarray, np.ndarray]:
    n = len(matrix)
    if iterate and (found := _lanczos(lambda block: (block @ matrix)[None], n, n, count)):
        eigenvalues, weights, basis = found
        return eigenvalues, basis.T @ weights
    return largest_eigenpairs(matrix, count)


def _of_factor(factor: np.ndarray, count: int, team: Team) -> tuple[np.ndarray, np.ndarray] | None:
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


def _lanczos(
    apply: Callable[[np.ndarray], np.ndarray], length: int, rank: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Block Lanczos, fully reorthogonalised: eigenvalues, eigenvectors in the basis, the basis.

    ``apply`` returns the image of a block as a stack of parts to be summed. The result is None
    where a dense solver does better: many pairs are wanted, the spectrum is too flat, or it has so
    few distinct values that the basis stops growing.
    """
    most = min(rank * 3 // 4, _MOST_VECTORS) // _BLOCK * _BLOCK
    due = 3 * count + 30
    if due > most:
        return None
    basis = np.empty((most + _BLOCK, length))
    projected = np.zeros((most, most + _BLOCK))
    start = np.random.default_rng(0).random((1, _BLOCK, length)) - 0.5
    native.extend_basis(basis, 0, start, np.zeros((_BLOCK, _BLOCK)))
    scale = 0.0
    for known in range(_BLOCK, most + 1, _BLOCK):
        last, new = slice(known - _BLOCK, known), slice(known, known + _BLOCK)
        growth = native.extend_basis(basis, known, apply(basis[last]), projected[last])
        scale = max(scale, projected[known - 1, known - 1])
        if not growth > 1e-9 * scale:
            return None
        if known < due:
            continue
        eigenvalues, weights = np.linalg.eigh(projected[:known, :known])
        eigenvalues, weights = eigenvalues[::-1][:count], weights[:, ::-1][:, :count]
        residual = np.linalg.norm(projected[last, new].T @ weights[last], axis=0).max()
        allowed = _RESIDUAL * max(eigenvalues[-1], 1e-3 * eigenvalues[0])
        if residual <= allowed:
            return eigenvalues, weights, basis[:known]
        # A look costs several steps, and a step seldom gains more than a digit.
        due = known + _BLOCK * max(math.ceil(math.log10(residual / allowed)), known // 24)
    return None


def _unit_columns(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=0)
    return vectors / np.where(lengths > 0, lengths, 1)
