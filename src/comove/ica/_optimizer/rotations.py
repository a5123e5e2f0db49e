"""Small operations on orthogonal matrices."""

import math
from functools import partial

import numpy as np

from comove.runtime._products import multiply
from comove.runtime._threads import Team, interruptibly


def polished(rotation: np.ndarray, team: Team) -> np.ndarray:
    """A nearly orthogonal matrix with its error squared: one Newton-Schulz step."""
    excess = multiply(rotation, rotation.T.copy(), team)
    return 1.5 * rotation - 0.5 * multiply(excess, rotation, team)


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The orthogonal polar factor of a square matrix."""
    factorize = partial(np.linalg.svd, matrix)
    left, _, right = interruptibly(factorize) if len(matrix) > 700 else factorize()
    return left @ right


def half_turned(rotation: np.ndarray, p: np.ndarray, q: np.ndarray) -> np.ndarray:
    """``rotation`` with each of the disjoint pairs of rows ``(p[i], q[i])`` turned 45 degrees."""
    result = rotation.copy()
    result[p] = (rotation[p] + rotation[q]) / math.sqrt(2)
    result[q] = (rotation[q] - rotation[p]) / math.sqrt(2)
    return result
