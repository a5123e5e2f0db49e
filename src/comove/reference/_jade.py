"""JADE as its paper gives it, on one page."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from comove.runtime._checks import as_floats, check_count, check_finite, check_number
from comove.runtime._memory import require_memory


def jade(x: ArrayLike, *, tol: float = 1e-8, max_sweeps: int = 2000) -> np.ndarray:
    """Whiten, form the cumulant matrices, and diagonalise them jointly by Givens rotations.

    This is the yardstick for :func:`comove.jade`, and shares no step with it. It takes about n^5
    operations a sweep, so keep n to a few dozen.

    Parameters
    ----------
    x : array, T x n
        Its centred columns must be linearly independent.
    tol : float
        Stop when no rotation of a sweep exceeds this many radians.
    max_sweeps : int
        Raise a ``RuntimeError`` if that takes more sweeps than this.

    Returns
    -------
    array, n x n
        The unmixing matrix: the sources are ``(x - x.mean(axis=0)) @ unmixing.T``. They have unit
        variance, and no particular order or sign.

    References
    ----------
    Cardoso and Souloumiac (1993), Blind beamforming for non-Gaussian signals, *IEE Proceedings F*
    140. As in Cardoso (1999), High-order contrasts for independent component analysis, *Neural
    Computation* 11, all the cumulant matrices are used.

    Examples
    --------
    >>> import numpy as np
    >>> import comove as cm
    >>> sources = np.random.default_rng(0).uniform(-1, 1, (5000, 2)) * 3**0.5
    >>> mixing = np.array([[1.0, 2.0], [3.0, 1.0]])
    >>> np.sort(abs(cm.reference.jade(sources @ mixing.T) @ mixing)).round(1)
    array([[0., 1.],
           [0., 1.]])
    """
    x = as_floats(x, "x", ("days", "series"))
    tol, max_sweeps = check_number(tol, "tol"), check_count(max_sweeps, "max_sweeps")
    days, n = x.shape
    require_memory(8 * n * n * (days + 4 * n * n), f"The reference JADE of {n:,} series")
    check_finite(x, "x")

    # 1. Whiten, so that z = x W' has the identity for its covariance.
    x = x - x.mean(axis=0)
    units = np.abs(x).max(axis=0) + np.finfo(float).tiny
    _, singular, axes = np.linalg.svd(x / units, full_matrices=False)
    if days <= n or singular[-1] <= 1e-7 * singular[0]:
        raise ValueError("the centred columns of x must be linearly independent")
    whitening = axes / singular[:, None] * np.sqrt(days) / units
    z = x @ whitening.T

    # 2. The n^2 cumulant matrices: c[:, :, a] is cum(z_i, z_j, z_k, z_l) for the a-th (k, l).
    products = np.einsum("ti,tj->tij", z, z).reshape(days, n * n)
    c = (products.T @ products / days).reshape(n, n, n, n)
    for pairing in "ij,kl", "ik,jl", "il,jk":
        c -= np.einsum(f"{pairing}->ijkl", np.eye(n), np.eye(n))
    c = c.reshape(n, n, n * n)

    # 3. Turn each pair of axes by the angle that most enlarges the matrices' diagonals.
    rotation = np.eye(n)
    for _ in range(max_sweeps):
        largest = 0.0
        for p, q in combinations(range(n), 2):
            a, b = c[p, p] - c[q, q], c[p, q] + c[q, p]
            across, up = a @ a - b @ b, 2 * a @ b
            angle = np.arctan2(up, across) / 4 if np.hypot(across, up) > 1e-20 else 0
            givens = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
            c[[p, q]] = np.tensordot(givens, c[[p, q]], 1)
            c[:, [p, q]] = givens @ c[:, [p, q]]
            rotation[[p, q]] = givens @ rotation[[p, q]]
            largest = max(largest, abs(angle))
        if largest <= tol:
            return rotation @ whitening
    raise RuntimeError(f"JADE did not converge in {max_sweeps} sweeps")
