"""The leading eigenpairs of a correlation matrix."""

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import as_operand, as_symmetric, check_pairs
from comove.runtime._checks import check_finite


def leading_eigenpairs(
    values: ArrayLike, count: int, *, factored: bool = False, workers: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a symmetric matrix or of F F', and their eigenvectors.

    Parameters
    ----------
    values, count, factored, workers
        As for :func:`comove.kernels.leading_eigenpairs`. This twin uses one thread.

    Returns
    -------
    eigenvalues : array, count
        Largest first.
    eigenvectors : array, n x count

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.leading_eigenpairs([[1, 0.5], [0.5, 1]], 1)[0]
    array([1.5])
    """
    array = as_operand(values, factored)
    count = check_pairs(count, array)
    check_finite(array, "values")
    matrix = array @ array.T if factored else as_symmetric(values, "values")
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    return eigenvalues[::-1][:count], eigenvectors[:, ::-1][:, :count]
