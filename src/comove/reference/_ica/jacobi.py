"""Joint diagonalisation by plain Jacobi sweeps."""

import math
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.diagonalization import JointDiagonalization, checked_diagonalize
from comove._contracts.pairs import pairs
from comove.runtime._progress import Progress


def joint_diagonalize(
    matrices: ArrayLike, *, tol: float = 1e-8, max_sweeps: int = 2000
) -> JointDiagonalization:
    """Find the rotation that maximises the summed squares of some matrices' diagonals.

    Parameters
    ----------
    matrices : array, m x n x n
        Symmetric to within rounding.
    tol : float
        Stop when no pair of axes would turn by more than this many radians.
    max_sweeps : int
        Past this, the result says that it did not converge, with a ``ConvergenceWarning``.

    Returns
    -------
    JointDiagonalization
        Its ``rotation`` V makes each ``V @ A @ V.T`` near diagonal. The compiled kernel takes the
        pairs in another order, so its rows can differ in order and sign.

    References
    ----------
    Cardoso and Souloumiac (1996), Jacobi angles for simultaneous diagonalization, *SIAM Journal on
    Matrix Analysis and Applications* 17.

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.joint_diagonalize([[[2, 1], [1, 2]], [[0, 4], [4, 0]]]).diagonals
    array([[ 3.,  1.],
           [ 4., -4.]])
    """
    return checked_diagonalize(diagonalize, matrices, tol, max_sweeps)


def diagonalize(
    triangles: np.ndarray, tol: float, max_sweeps: int, progress: Progress
) -> JointDiagonalization:
    """Sweep matrices, given as columns of lower triangles, until no angle exceeds ``tol``."""
    n = math.isqrt(2 * len(triangles))
    stack, rotation = triangles[pairs(n).position], np.eye(n)  # n x n x count
    largest, sweeps = math.inf, 0
    while largest > tol and sweeps < max_sweeps:
        largest, sweeps = 0, sweeps + 1
        for p, q in combinations(range(n), 2):
            a, b = stack[p, p] - stack[q, q], 2 * stack[p, q]
            y, x = 2 * a @ b, a @ a - b @ b
            if abs(x) + abs(y) <= 1e-13 * (a @ a + b @ b) + 1e-28:
                continue  # Only rounding tells the angles apart.
            angle = math.atan2(y, x) / 4
            largest = max(largest, abs(angle))
            givens = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            stack[[p, q]] = np.tensordot(givens, stack[[p, q]], 1)
            stack[:, [p, q]] = givens @ stack[:, [p, q]]
            rotation[[p, q]] = givens @ rotation[[p, q]]
        progress.advance(1, "largest angle {:.0e}", largest)
    return JointDiagonalization(rotation, stack.diagonal().copy(), largest <= tol, sweeps)
