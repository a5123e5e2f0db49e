"""Joint diagonalisation by Jacobi sweeps (Cardoso and Souloumiac, 1996)."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from comove._contracts.pairs import pairs
from comove.runtime._checks import (
    as_floats,
    check_count,
    check_finite,
    check_number,
    symmetry_tolerance,
)
from comove.runtime._memory import require_memory
from comove.runtime._progress import Progress
from comove.runtime._warnings import ConvergenceWarning

Sweep = Callable[[np.ndarray, np.ndarray, float, float], float]

_BLOCK = 4


@dataclass(frozen=True, eq=False)
class JointDiagonalization:
    """A rotation that makes a stack of symmetric matrices as diagonal as it can.

    Attributes
    ----------
    rotation : array, n x n
        The orthogonal V for which each ``V @ A @ V.T`` is near diagonal.
    diagonals : array, m x n
        The diagonals of those matrices.
    converged : bool
    n_iter : int
        The sweeps made.
    """

    rotation: np.ndarray
    diagonals: np.ndarray
    converged: bool
    n_iter: int

    def __repr__(self) -> str:
        count, n = self.diagonals.shape
        state = "converged" if self.converged else "NOT converged"
        return (
            f"JointDiagonalization of {count} {n} x {n} matrices, {state} in {self.n_iter} sweeps"
        )


def joint_diagonalize(
    matrices: Any, *, tol: float = 1e-8, max_sweeps: int = 2000
) -> JointDiagonalization:
    """Find the rotation that maximises the summed squares of the matrices' diagonals.

    Parameters
    ----------
    matrices : array, m x n x n
        Symmetric to within rounding.
    tol : float
        Stop when no pair of axes would turn by more than this many radians.
    max_sweeps : int
        Past this, the result says that it did not converge, and a warning is raised.
    """
    return checked_diagonalize(jacobi_sweep, matrices, tol, max_sweeps)


def jacobi_sweep(stack: np.ndarray, rotation: np.ndarray, least: float, stretch: float) -> float:
    """Turn each pair of axes once, in place, and return the largest angle that was called for.

    ``stack`` holds one triangle down its rows and the matrices across. Angles up to ``least`` are
    left alone, and those under 0.1 are multiplied by ``stretch``.
    """
    n = len(rotation)
    index = pairs(n).position
    blocks = [range(start, min(n, start + _BLOCK)) for start in range(0, n, _BLOCK)]
    order = [pair for two in combinations_with_replacement(blocks, 2) for pair in product(*two)]
    largest = 0.0
    for p, q in ((p, q) for p, q in order if p < q):
        a, b = stack[index[p, p]] - stack[index[q, q]], 2 * stack[index[p, q]]
        y, x = 2 * a @ b, a @ a - b @ b
        rounding = abs(x) + abs(y) <= 1e-13 * (a @ a + b @ b) + 1e-28
        angle = 0 if rounding else math.atan2(y, x) / 4
        largest = max(largest, abs(angle))
        if abs(angle) > least:
            angle *= stretch if abs(angle) < 0.1 else 1
            turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            rows = np.tensordot(turn, stack[index[[p, q]]], 1)
            rows[:, [p, q]] = turn @ rows[:, [p, q]]
            stack[index[[p, q]]] = rows
            rotation[[p, q]] = turn @ rotation[[p, q]]
    return largest


def diagonalize(
    sweep: Sweep, triangles: np.ndarray, tol: float, max_sweeps: int, progress: Progress
) -> JointDiagonalization:
    """Sweep matrices, given as columns of lower triangles, until no angle exceeds ``tol``."""
    m, count = triangles.shape
    n = math.isqrt(2 * m)
    unit = math.ldexp(1, -max(-1000, math.frexp(max(triangles.max(), -triangles.min()))[1]))
    stack = _aligned_zeros(m, -(-count // 8) * 8)
    np.multiply(triangles, unit, out=stack[:, :count])
    rotation = np.eye(n)
    largest, stretch, sweeps = math.inf, 1.0, 0
    while largest > tol and sweeps < max_sweeps:
        # Turns far smaller than the largest cost as much and gain little, so they wait.
        least = max(tol, min(0.01, 0.03 * largest))
        before, largest = largest, sweep(stack, rotation, least, stretch)
        if before / 2 < largest < 0.1:
            stretch = 1.4  # Over-relaxing shortens a slow tail; below 2, a turn still gains.
        sweeps += 1
        progress.advance(1, "largest angle {:.0e}", largest)
    diagonals = stack[pairs(n).position.diagonal(), :count].T / unit
    return JointDiagonalization(rotation, diagonals, largest <= tol, sweeps)


def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    buffer = np.zeros(rows * columns + 7)
    start = -buffer.__array_interface__["data"][0] % 64 // 8
    return buffer[start : start + rows * columns].reshape(rows, columns)


def checked_diagonalize(
    sweep: Sweep, matrices: Any, tol: float, max_sweeps: int
) -> JointDiagonalization:
    """:func:`diagonalize` for a caller's stack, if it is sound."""
    tol, max_sweeps = check_number(tol, "tol"), check_count(max_sweeps, "max_sweeps")
    values = as_floats(matrices, "matrices", ("m", "n", "n"))
    count, n, width = values.shape
    if n != width:
        raise ValueError(f"matrices must be square, of shape (m, n, n), not {values.shape}")
    require_memory(4 * (3 * count + 20) * n * n, f"Diagonalising {count:,} matrices of order {n:,}")
    peak = check_finite(values, "matrices")
    i, j, _, _ = pairs(n)
    lower, gaps = values[:, i, j], values[:, j, i]
    gaps -= lower
    gaps = np.abs(gaps, out=gaps).max(axis=1)
    if gaps.max() > symmetry_tolerance(matrices) * peak:
        raise ValueError(
            f"matrix {gaps.argmax()} is not symmetric: entries differ by {gaps.max():g}"
        )
    with Progress("Jacobi sweeps") as progress:
        result = diagonalize(sweep, lower.T, tol, max_sweeps, progress)
    if not result.converged:
        message = f"joint diagonalisation did not converge in {max_sweeps} sweeps"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return result
