"""Ranks, for Spearman's correlation."""

from typing import Any

import numpy as np

from comove.runtime._checks import as_floats, check_finite


def average_ranks(x: Any, *, workers: int | None = None) -> np.ndarray:
    """Rank each column from 1 to T, and give tied values the mean of their ranks.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Threads for the compiled twin.

    Returns
    -------
    array, T x n
    """
    x = as_floats(x, "x", ("days", "stocks"))
    check_finite(x, "x")
    ranks = np.empty(x.shape, order="F")
    for j, column in enumerate(x.T):
        ordered = np.sort(column)
        below, through = ordered.searchsorted(column), ordered.searchsorted(column, side="right")
        ranks[:, j] = (below + 1 + through) / 2
    return ranks


def rank_scores(x: np.ndarray, order: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """The ranks of ``x[:, order]`` as rows (n x T) of mean 0 and variance 1.

    ``order`` is a permutation. A constant column gives a row of zeros.
    """
    centred = average_ranks(x).T[order] - (len(x) + 1) / 2
    deviation = centred.std(axis=1, keepdims=True)
    return centred / np.where(deviation > 0, deviation, 1)
