"""Joint diagonalisation's result, and the checks that its kernel and its twin share."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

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
        Whether the last sweep met the tolerance.
    n_iter : int
        The sweeps made.

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.joint_diagonalize([[[2.0, 1.0], [1.0, 2.0]]])
    JointDiagonalization of 1 matrix, 2 x 2, converged in 2 sweeps
    """

    rotation: np.ndarray
    diagonals: np.ndarray
    converged: bool
    n_iter: int

    def __repr__(self) -> str:
        count, n = self.diagonals.shape
        matrices = "1 matrix" if count == 1 else f"{count:,} matrices"
        state = "converged" if self.converged else "NOT converged"
        return f"JointDiagonalization of {matrices}, {n} x {n}, {state} in {self.n_iter} sweeps"


def checked_diagonalize(
    diagonalize: Callable[[np.ndarray, float, int, Progress], JointDiagonalization],
    matrices: ArrayLike,
    tol: float,
    max_sweeps: int,
) -> JointDiagonalization:
    """A back end's ``diagonalize`` for a caller's stack, if it is sound."""
    tol, max_sweeps = check_number(tol, "tol"), check_count(max_sweeps, "max_sweeps")
    values = as_floats(matrices, "matrices", ("m", "n", "n"))
    count, n, width = values.shape
    if n != width:
        raise ValueError(f"matrices must be square, of shape (m, n, n), not {values.shape}")
    require_memory(4 * (3 * count + 20) * n * n, f"Diagonalising {count:,} matrices of order {n:,}")
    peak = check_finite(values, "matrices")
    i, j, _, _ = pairs(n)
    flat = values.reshape(count, n * n)
    lower, gaps = flat.take(i * n + j, axis=1), flat.take(j * n + i, axis=1)
    gaps -= lower
    if (gap := max(gaps.max(), -gaps.min())) > symmetry_tolerance(matrices) * peak:
        worst = np.abs(gaps).max(axis=1).argmax()
        raise ValueError(f"matrix {worst} is not symmetric: entries differ by {gap:g}")
    # Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
    unit = math.ldexp(1, -max(-1000, math.frexp(peak)[1]))
    lower *= unit
    with Progress("Jacobi sweeps") as progress:
        result = diagonalize(lower.T, tol, max_sweeps, progress)
    result.diagonals[:] /= unit
    if not result.converged:
        message = f"joint diagonalisation did not converge in {max_sweeps} sweeps"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return result
