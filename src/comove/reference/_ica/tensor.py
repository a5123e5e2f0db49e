"""Tensors of cumulants and of co-moments."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.ica import checked_moments
from comove._contracts.pairs import pairs
from comove.runtime._threads import Team, spans

_BLOCK_DAYS = 2048


def cumulants(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The fourth-order cumulants of the columns of ``x``.

    ``cum(a, b, c, d) = E[abcd] - E[ab] E[cd] - E[ac] E[bd] - E[ad] E[bc]``, with each column
    centred (not whitened) and moments divided by T.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Unused; the compiled kernel takes it.

    Returns
    -------
    array, m x m, with m = n(n+1)/2
        ``cum(x_i, x_j, x_k, x_l)``, unweighted, with ``(i, j)`` down the rows and ``(k, l)``
        across, both in ``np.tril_indices`` order.

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.cumulants([[1, 1], [1, -1], [-1, 1], [-1, -1]]).diagonal()
    array([-2.,  0., -2.])
    """
    return checked_moments(_cumulants, x, "cumulant tensor", lambda n: (n * (n + 1)) ** 2)


def coskewness(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The third central co-moments of the columns of ``x``, divided by T.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Unused; the compiled kernel takes it.

    Returns
    -------
    array, n x n^2
        ``E[x_i x_j x_k]`` of the centred columns, at row ``i`` and column ``j * n + k``.

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.coskewness([[2], [-1], [-1]])
    array([[2.]])
    """

    def compute(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
        blocks = (x[days] - mean for days in spans(len(x), _BLOCK_DAYS))
        return reduce(np.add, (block.T @ _squares(block) for block in blocks)) / len(x)

    return checked_moments(compute, x, "coskewness matrix", lambda n: (3 * n + _BLOCK_DAYS) * n**2)


def cokurtosis(x: ArrayLike, *, workers: int | None = None) -> np.ndarray:
    """The fourth central co-moments of the columns of ``x``, divided by T.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Unused; the compiled kernel takes it.

    Returns
    -------
    array, n^2 x n^2
        ``E[x_i x_j x_k x_l]`` of the centred columns, at row ``i*n + j`` and column ``k*n + l``.

    Examples
    --------
    >>> import comove as cm
    >>> cm.reference.cokurtosis([[1, 2], [1, -2], [-1, 2], [-1, -2]]).diagonal()
    array([ 1.,  4.,  4., 16.])
    """

    def compute(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
        blocks = (_squares(x[days] - mean) for days in spans(len(x), _BLOCK_DAYS))
        return reduce(np.add, (block.T @ block for block in blocks)) / len(x)

    return checked_moments(compute, x, "cokurtosis matrix", lambda n: 3 * n**4)


def cumulant_tensor(series: np.ndarray, dtype: type, team: Team) -> np.ndarray:
    """:func:`cumulants` of centred float64 series, n x T, as an array of ``dtype``."""
    return _cumulants(series.T, np.zeros(len(series))).astype(dtype)


def _cumulants(x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    days, n = x.shape
    i, j, _, position = pairs(n)
    fourth, second = np.zeros((len(i), len(i))), np.zeros(len(i))
    for block in spans(days, _BLOCK_DAYS):
        centred = x[block] - mean
        products = centred[:, i] * centred[:, j]
        fourth += products.T @ products / days
        second += products.sum(axis=0) / days
    c = second[position]
    return fourth - np.outer(second, second) - c[i][:, i] * c[j][:, j] - c[i][:, j] * c[j][:, i]


def _squares(days: np.ndarray) -> np.ndarray:
    """``np.kron(day, day)`` for each row."""
    return (days[:, :, None] * days[:, None, :]).reshape(len(days), -1)
