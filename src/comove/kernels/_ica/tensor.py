"""Tensors of cumulants and of co-moments."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.ica import checked_moments
from comove.kernels._ica import native
from comove.runtime._threads import Team, spans

_SHARED_FROM = 3e7  # multiply-adds: below this, starting a thread costs more than it saves
_TASKS = 16
_VALUES_PER_TASK = 2**18


def cumulants(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The fourth-order cumulants of the columns of ``x``.

    ``cum(a, b, c, d) = E[abcd] - E[ab] E[cd] - E[ac] E[bd] - E[ad] E[bc]``, with each column
    centred (not whitened) and moments divided by T. Only the n^4 / 24 distinct entries are
    computed, in memory that does not grow with T.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.

    Returns
    -------
    array, m x m, with m = n(n+1)/2
        ``cum(x_i, x_j, x_k, x_l)``, unweighted, with ``(i, j)`` down the rows and ``(k, l)``
        across, both in ``np.tril_indices`` order.

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.cumulants([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    array([[-2.,  0.,  0.],
           [ 0.,  0.,  0.],
           [ 0.,  0., -2.]])
    """
    with Team(workers) as team:
        compute = partial(_fourth_order, dtype=np.float64, team=team)
        return checked_moments(compute, x, "cumulant tensor", lambda n: (n * (n + 1) / 2) ** 2)


def coskewness(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The third central co-moments of the columns of ``x``, divided by T.

    The layout is that of Riskfolio-Lib's ``coskewness_matrix`` and PerformanceAnalytics' ``M3.MM``:
    a portfolio's third central moment is ``w @ M @ np.kron(w, w)``. Nothing is standardised.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.

    Returns
    -------
    array, n x n^2
        ``E[x_i x_j x_k]`` of the centred columns, at row ``i`` and column ``j * n + k``.

    References
    ----------
    Jondeau and Rockinger (2006), Optimal portfolio allocation under higher moments, *European
    Financial Management* 12.

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.coskewness([[2, 1], [-1, 0], [-1, -1]])
    array([[2.        , 1.        , 1.        , 0.33333333],
           [1.        , 0.33333333, 0.33333333, 0.        ]])
    """

    def compute(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
        out = np.empty((len(mean), len(mean) ** 2))
        native.expand_third_moments(_sums(x, mean, 3, np.float64, team), len(x), out)
        return out

    with Team(workers) as team:
        return checked_moments(compute, x, "coskewness matrix", lambda n: 2 * n**3)


def cokurtosis(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The fourth central co-moments of the columns of ``x``, divided by T.

    The layout is that of Riskfolio-Lib's ``cokurtosis_matrix``: with ``v = np.kron(w, w)``, a
    portfolio's fourth central moment is ``v @ M @ v``. ``M.reshape(n, -1)`` is
    PerformanceAnalytics' ``M4.MM``. Nothing is standardised.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.

    Returns
    -------
    array, n^2 x n^2
        ``E[x_i x_j x_k x_l]`` of the centred columns, at row ``i*n + j`` and column ``k*n + l``.

    References
    ----------
    Jondeau and Rockinger (2006), Optimal portfolio allocation under higher moments, *European
    Financial Management* 12.

    Examples
    --------
    >>> import comove as cm
    >>> cm.kernels.cokurtosis([[1, 2], [1, -2], [-1, 2], [-1, -2]])
    array([[ 1.,  0.,  0.,  4.],
           [ 0.,  4.,  4.,  0.],
           [ 0.,  4.,  4.,  0.],
           [ 4.,  0.,  0., 16.]])
    """

    def compute(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
        n, packed = len(mean), _fourth_order(x, mean, np.float64, team, cumulant=False)
        out = np.empty((n * n, n * n))
        parts = spans(n, 1 + 2**19 // n**3)
        team.map(lambda part: native.expand_moments(packed, n, part.start, part.stop, out), parts)
        return out

    with Team(workers) as team:
        return checked_moments(compute, x, "cokurtosis matrix", lambda n: 1.3 * n**4)


def cumulant_tensor(series: np.ndarray, dtype: type, team: Team) -> np.ndarray:
    return _fourth_order(series.T, np.zeros(len(series)), dtype, team)


def complete_tensor(
    tensor: np.ndarray, n: int, fill: Callable[[int, int], None], team: Team
) -> None:
    """Fill the lower triangle a slab at a time, and mirror it. Slab i is the rows (i, j)."""

    def complete(slabs: slice) -> None:
        first, last = slabs.start, slabs.stop
        fill(first, last)
        native.mirror_rows(tensor, first * (first + 1) // 2, last * (last + 1) // 2)

    team.map(complete, spans(n, n if n < 32 else 2)[::-1])


def _fourth_order(
    x: np.ndarray, mean: np.ndarray, dtype: type, team: Team, *, cumulant: bool = True
) -> np.ndarray:
    days, n = x.shape
    sums = _sums(x, mean, 4, dtype, team)
    sums[-1] = sums[-1] / days if cumulant else 0
    complete_tensor(sums, n, partial(native.finish_cumulants, sums, n, days), team)
    return sums[:-1]


def _sums(x: np.ndarray, mean: np.ndarray, order: int, dtype: type, team: Team) -> np.ndarray:
    """The distinct moments' sums over the days, as ``add_moments`` lays them out."""
    days, n = x.shape
    m = n * (n + 1) // 2
    rows = n if order == 3 else m + 1
    work = days * m * rows / (3 if order == 3 else 6)
    # A task takes two panels of columns. Where those are too few to share, the days are dealt
    # into lanes with sums of their own.
    bands = [
        (at, min(m, at + 2 * native.MOMENT_PANEL)) for at in range(0, m, 2 * native.MOMENT_PANEL)
    ]
    lanes = int(max(1, min(_TASKS // len(bands), work / _SHARED_FROM / len(bands), days / 1500)))
    if len(bands) < 3 and work > _SHARED_FROM:
        lanes = max(2, lanes)
    sums = np.zeros((lanes, rows, m), dtype)
    blocks = spans(days, min(-(-days // lanes), max(768, _VALUES_PER_TASK // n)))

    def add(task: tuple[tuple[int, int], int, slice]) -> None:
        band, lane, block = task
        native.add_moments(np.require(x[block], np.float64, "A"), mean, order, *band, sums[lane])

    for first in range(0, len(blocks), lanes):
        dealt = list(enumerate(blocks[first : first + lanes]))
        tasks = [(band, lane, block) for band in bands for lane, block in dealt]
        team.map(add, tasks, share=work > _SHARED_FROM)
    return sums[0] if lanes == 1 else sums.sum(axis=0)
