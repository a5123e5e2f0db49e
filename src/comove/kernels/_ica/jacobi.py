"""Joint diagonalisation by Jacobi sweeps."""

import math
import sys

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.diagonalization import JointDiagonalization, checked_diagonalize
from comove._contracts.pairs import pairs
from comove.kernels._ica import native
from comove.runtime._progress import Progress

_ENTRIES_PER_CALL = 2**27  # some tens of milliseconds, after which Python can see a Ctrl-C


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
        Its ``rotation`` V makes each ``V @ A @ V.T`` near diagonal.

    References
    ----------
    Cardoso and Souloumiac (1996), Jacobi angles for simultaneous diagonalization, *SIAM Journal on
    Matrix Analysis and Applications* 17.

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.joint_diagonalize([[[2, 1], [1, 2]], [[0, 4], [4, 0]]]).diagonals
    array([[ 3.,  1.],
           [ 4., -4.]])
    """
    return checked_diagonalize(diagonalize, matrices, tol, max_sweeps)


def diagonalize(
    triangles: np.ndarray, tol: float, max_sweeps: int, progress: Progress
) -> JointDiagonalization:
    m, count = triangles.shape
    n = math.isqrt(2 * m)
    stack = native.aligned(m, -(-count // 8) * 8, np.float64, np.zeros)
    stack[:, :count] = triangles
    rotation = np.eye(n)

    def report(sweeps: int, angle: float) -> None:
        progress.advance(sweeps, "largest angle {:.0e}", angle)

    most = min(max_sweeps, sys.maxsize)
    sweeps, angle = native.jacobi_sweeps(stack, rotation, tol, most, _ENTRIES_PER_CALL, report)
    diagonals = stack[pairs(n).position.diagonal(), :count].T
    return JointDiagonalization(rotation, diagonals, angle <= tol, sweeps)
