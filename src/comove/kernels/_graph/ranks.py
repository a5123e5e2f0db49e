"""Ranks, for Spearman's correlation."""

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.graph import as_order
from comove.kernels._graph import native
from comove.runtime._checks import as_floats, check_finite
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans

_VALUES_PER_TASK = 70_000
_MOST_DAYS = 2**31 - 64


def average_ranks(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """Rank each column from 1 to T, and give tied values the mean of their ranks.

    Parameters
    ----------
    x : array, T x n
        Finite.
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    array, T x n

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.average_ranks([[0.02], [-0.01], [0.0], [0.0]]).T
    array([[4. , 1. , 2.5, 2.5]])
    """
    x = as_floats(x, "x", ("days", "stocks"))
    return _rank(x, np.arange(x.shape[1]), False, workers).T


def rank_scores(x: ArrayLike, order: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The ranks of ``x[:, order]`` as rows (n x T) of mean 0 and variance 1, or 0 if constant."""
    x = as_floats(x, "x", ("days", "stocks"))
    return _rank(x, as_order(order, x.shape[1]).argsort(), True, workers)


def _rank(x: np.ndarray, rows: np.ndarray, standardize: bool, workers: int | None) -> np.ndarray:
    days, stocks = x.shape
    if days > _MOST_DAYS:
        raise ValueError(f"a column may have {_MOST_DAYS:,} values at most, and has {days:,}")
    require_memory(8 * days * (stocks + 12), f"Ranking {stocks:,} stocks x {days:,} days")
    out, rows = np.empty((stocks, days)), rows.astype(np.int64, copy=False)
    parts = spans(stocks, max(1, _VALUES_PER_TASK // days))
    with Team(workers) as team:
        finite = team.map(lambda part: native.rank(x[:, part], rows[part], standardize, out), parts)
    if not all(finite):
        check_finite(x, "x")
    return out
