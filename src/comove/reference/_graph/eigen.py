"""The leading eigenpairs of a correlation matrix."""

import numpy as np

from comove._contracts.graph import as_operand, check_pairs
from comove.runtime._checks import check_finite


def leading_eigenpairs(
    values: np.ndarray, count: int, *, factored: bool = False, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The ``count`` largest eigenvalues, largest first, and their eigenvectors (n x count).

    ``values`` is a symmetric matrix or, if ``factored``, an n x T array F that stands for
    F F'. The sign of each eigenvector is arbitrary.
    """
    values = as_operand(values, factored)
    count = check_pairs(count, values)
    check_finite(values, "values")
    eigenvalues, eigenvectors = np.linalg.eigh(values @ values.T if factored else values)
    return eigenvalues[::-1][:count], eigenvectors[:, ::-1][:, :count]
