"""Ranks, for Spearman's correlation."""

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import as_order
from comove.runtime._checks import as_floats, check_finite


def average_ranks(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """Rank each column from 1 to T, and give tied values the mean of their ranks.

    Parameters
    ----------
    x, workers
        As for :func:`comove.kernels.average_ranks`. This twin uses one thread.

    Returns
    -------
    array, T x n

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.average_ranks([[0.02], [-0.01], [0.0], [0.0]]).T
    array([[4. , 1. , 2.5, 2.5]])
    """
    x = as_floats(x, "x", ("days", "stocks"))
    check_finite(x, "x")
    ranks = np.empty(x.shape, order="F")
    for j, column in enumerate(x.T):
        ordered = np.sort(column)
        below, through = ordered.searchsorted(column), ordered.searchsorted(column, side="right")
        ranks[:, j] = (below + 1 + through) / 2
    return ranks


def rank_scores(x: ArrayLike, order: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The ranks of ``x[:, order]`` as rows (n x T) of mean 0 and variance 1.

    ``order`` is a permutation. A constant column gives a row of zeros.
    """
    ranks = average_ranks(x)
    centred = ranks.T[as_order(order, ranks.shape[1])] - (len(ranks) + 1) / 2
    deviation = centred.std(axis=1, keepdims=True)
    return centred / np.where(deviation > 0, deviation, 1)
