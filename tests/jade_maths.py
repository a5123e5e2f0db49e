"""JADE's quantities straight from their definitions, for judging the library's."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from threadpoolctl import threadpool_limits


def full_tensor(x):
    x = np.asarray(x, dtype=float)
    x = x - x.mean(axis=0)
    days, n = x.shape
    c = x.T @ x / days
    products = (x[:, :, None] * x[:, None, :]).reshape(days, n * n)
    moments = (products.T @ products / days).reshape(n, n, n, n)
    return moments - sum(np.einsum(f"{way}->ijkl", c, c) for way in ("ij,kl", "ik,jl", "il,jk"))


@threadpool_limits.wrap(1)
def overlaps(sources):
    """H_pq = <C_pp, C_pq> of white sources, one cumulant matrix C_pp at a time."""
    y = np.asarray(sources, dtype=float)
    days, n = y.shape
    if 2 * days < n * n:  # The same sums, with the days outermost.
        norms, squares = (y * y).sum(axis=1), y * y
        between = ((y @ y.T) ** 2 - norms - norms[:, None] + n + 8) / days - 4 * np.eye(days)
        return (between @ squares * y).T @ y / days
    result = np.empty((n, n))
    for p in range(n):
        own = (y.T * y[:, p] ** 2) @ y / days - np.eye(n)
        own[p, p] -= 2
        result[p] = (((y @ own) * y).sum(axis=1) * y[:, p]) @ y / days - 2 * own[p]
        result[p, p] -= own.trace()
    return result


def stationarity(h):
    return (np.abs(h - h.T) / (h.diagonal()[:, None] + h.diagonal())).max()


def distance_index(unmixing, mixing):
    """The minimum distance index of Ilmonen and others: 0 where the sources are recovered."""
    gains = (np.asarray(unmixing) @ np.asarray(mixing)) ** 2
    gains /= gains.sum(axis=1, keepdims=True)
    matched = gains[linear_sum_assignment(gains, maximize=True)].sum()
    return np.sqrt(max(len(gains) - matched, 0) / (len(gains) - 1))


def whitened(x):
    x = x - x.mean(axis=0)
    return np.linalg.qr(x)[0] * np.sqrt(len(x))


def random_rotation(rng, n):
    return np.linalg.qr(rng.normal(size=(n, n)))[0].copy()


def alternated(x):
    """Every other row negated, so that no drawn run of equal values looks like prices."""
    return x * (-1) ** np.arange(len(x))[:, None]
