"""Joint diagonalisation by Jacobi sweeps."""

from typing import Any

import numpy as np

from comove.kernels._ica import native
from comove.reference._ica.jacobi import JointDiagonalization, checked_diagonalize

_ENTRIES_PER_CALL = 2**27  # some tens of milliseconds, after which Python can see a Ctrl-C


def joint_diagonalize(
    matrices: Any, *, tol: float = 1e-8, max_sweeps: int = 2000
) -> JointDiagonalization:
    """Compiled twin of :func:`comove.reference.joint_diagonalize`."""
    return checked_diagonalize(jacobi_sweep, matrices, tol, max_sweeps)


def jacobi_sweep(stack: np.ndarray, rotation: np.ndarray, least: float, stretch: float) -> float:
    """Compiled twin of :func:`comove.reference._ica.jacobi.jacobi_sweep`."""
    n = len(rotation)
    if n * stack.size < _ENTRIES_PER_CALL:
        return native.jacobi_sweep(stack, rotation, least, stretch, 0, n * n)
    blocks = -(-n // native.SWEEP_BLOCK)
    count = max(1, _ENTRIES_PER_CALL // (2 * native.SWEEP_BLOCK**2 * n * stack.shape[1]))
    firsts = range(0, blocks * (blocks + 1) // 2, count)
    return max(native.jacobi_sweep(stack, rotation, least, stretch, at, count) for at in firsts)
