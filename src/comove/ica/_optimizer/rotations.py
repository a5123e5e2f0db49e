"""Small operations on orthogonal matrices."""

import math

import numpy as np

from comove.runtime._products import multiply
from comove.runtime._threads import Team

_MOST_STEPS = 30


def reorthogonalize(rotation: np.ndarray, team: Team) -> np.ndarray:
    """A nearly orthogonal matrix made so to float64's rounding, by Newton-Schulz steps."""
    rotation = rotation.astype(np.float64, copy=False)
    while True:
        excess = multiply(rotation, rotation.T.copy(), team)
        excess.flat[:: len(excess) + 1] -= 1
        rotation = rotation - multiply(excess, rotation, team) / 2
        if not np.vdot(excess, excess) > 1e-13:  # Each step squares the error.
            return rotation


def nearest_rotation(matrix: np.ndarray, team: Team) -> np.ndarray:
    """The orthogonal polar factor of a square matrix, to about 1e-5, in the matrix's precision.

    Newton-Schulz steps, scaled as by Chen and Chow (2014), take a third of the time of an
    eigendecomposition. A singular matrix is completed with rows that have no structure.
    """
    n = len(matrix)
    identity = np.eye(n, dtype=matrix.dtype)
    matrix = matrix / max(float(np.abs(matrix).max()), 1e-30)
    square = multiply(matrix, matrix.T.copy(), team)
    # The singular values, times this scale, are at most 1. Most are guessed to be above `least`.
    scale, least = max(float(np.abs(square).sum(axis=1).max()), 1) ** -0.5, 0.02
    for _ in range(_MOST_STEPS):
        scale *= (stretch := math.sqrt(3 / (1 + least + least**2)))
        last = least > 0.99 and np.square(square - identity).sum() < 1e-4
        square *= -0.5 * scale**3
        square += 1.5 * scale * identity
        matrix = multiply(square, matrix, team)
        if last:
            return matrix
        scale, least = 1, stretch * least * (3 - (stretch * least) ** 2) / 2
        square = multiply(matrix, matrix.T.copy(), team)
    filling = (identity - square) @ unstructured(n) @ (identity - matrix.T @ matrix)
    return nearest_rotation(matrix + filling.astype(matrix.dtype), team)


def unstructured(n: int) -> np.ndarray:
    """A fixed n x n matrix that is as good as random."""
    return np.sin(np.arange(1.0, n * n + 1) ** 2).reshape(n, n)


def mix_pairs(rotation: np.ndarray, p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """``rotation`` with each of the disjoint pairs of rows ``(p[i], q[i])`` turned 45 degrees."""
    result = rotation.copy()
    result[p] = (rotation[p] + rotation[q]) / math.sqrt(2)
    result[q] = (rotation[q] - rotation[p]) / math.sqrt(2)
    return result
