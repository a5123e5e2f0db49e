"""Moving over the orthogonal matrices, with matrix products alone."""

import math

import numpy as np

from comove.ica.products import multiply
from comove.runtime.threads import Team


def turned(rotation: np.ndarray, skew: np.ndarray, team: Team) -> np.ndarray:
    """About ``expm(skew) @ rotation``, orthogonal to the precision of ``skew``.

    ``I + S + S^2/2 + S^3/8`` misses orthogonality by only ``|S|^6 / 64``; a longer step is halved
    and squared. Only the change is rounded, so a short float32 step keeps a float64 rotation exact.
    """
    square = multiply(skew, skew, team)
    length = (float(np.vdot(square, square)) / 2) ** 0.25  # at least the largest angle
    longest = 0.12 if skew.dtype == np.float32 else 0.006
    halvings = math.ceil(math.log2(length / longest)) if length > longest else 0
    scale = 0.5**halvings
    change = skew * scale + square * (scale**2 / 2)
    if length > longest**2 / 4:
        change += multiply(square, skew, team) * (scale**3 / 8)
    for _ in range(halvings):
        change = 2 * change + multiply(change, change, team)
    return rotation + multiply(change, rotation.astype(skew.dtype, copy=False), team)


def polished(rotation: np.ndarray, team: Team) -> np.ndarray:
    """A nearly orthogonal matrix with its error squared: one Newton-Schulz step."""
    excess = multiply(rotation, rotation.T.copy(), team)
    return 1.5 * rotation - 0.5 * multiply(excess, rotation, team)


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The orthogonal polar factor of a square matrix."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right
