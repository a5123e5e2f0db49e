"""The fourth-order cumulant tensor."""

from collections.abc import Callable
from typing import Any

import numpy as np

from comove._contracts.pairs import pairs
from comove.runtime._checks import as_reals, check_finite
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans


def cumulants(x: Any, *, workers: int | None = None) -> np.ndarray:
    """The fourth-order cumulants of the columns of ``x``.

    ``cum(a, b, c, d) = E[abcd] - E[ab] E[cd] - E[ac] E[bd] - E[ad] E[bc]``, with each column
    centred (not whitened) and moments divided by T.

    Parameters
    ----------
    x : array, T x n
    workers : int, optional
        Threads for the compiled kernel. The result does not depend on it.

    Returns
    -------
    array, m x m, with m = n(n+1)/2
        ``cum(x_i, x_j, x_k, x_l)``, unweighted, with ``(i, j)`` down the rows and ``(k, l)``
        across, both in ``np.tril_indices`` order.
    """
    return checked_cumulants(centred_cumulants, x, copies=4)


def centred_cumulants(x: np.ndarray, mean: np.ndarray, team: Team | None = None) -> np.ndarray:
    """The cumulants of ``x - mean``, unchecked."""
    days, n = x.shape
    i, j, _, index = pairs(n)
    fourth, second = np.zeros((len(i), len(i))), np.zeros(len(i))
    for block in spans(days, 2048):
        centred = x[block] - mean
        products = centred[:, i] * centred[:, j]
        fourth += products.T @ products / days
        second += products.sum(axis=0) / days
    c = second[index]
    return fourth - np.outer(second, second) - c[i][:, i] * c[j][:, j] - c[i][:, j] * c[j][:, i]


def checked_cumulants(
    compute: Callable[[np.ndarray, np.ndarray], np.ndarray], x: Any, copies: int
) -> np.ndarray:
    """``compute(x, mean)``, which holds ``copies`` of the tensor, if the input is sound."""
    x = as_reals(x, "x", ("days", "series"))
    days, n = x.shape
    require_memory(copies * 2 * (n * (n + 1)) ** 2, f"The cumulant tensor of {n:,} series")
    with np.errstate(all="ignore"):
        mean = np.einsum("ti->i", x, dtype=np.float64, casting="same_kind") / days
        if not np.isfinite(mean).all():
            check_finite(x, "x")
        tensor = compute(x, mean)
    # No entry is much larger than the largest of cum(x_i, x_i, x_i, x_i), on the diagonal.
    if not np.isfinite(tensor.diagonal()).all():
        raise ValueError("the fourth powers of x overflow float64; scale it down first")
    return tensor


def symmetrize_tensor(tensor: np.ndarray, n: int, team: Team | None = None) -> None:
    """Turn a quartic form's symmetric m x m float32 matrix into its fully symmetric one, in place.

    Each entry is averaged over the three pairings of its indices, and multiplied by the counts of
    its row and its column. Only the lower triangle is read.
    """
    i, j, counts, index = pairs(n)
    tensor[:] = np.tril(tensor) + np.tril(tensor, -1).T
    for row, (a, b) in zip(whole := np.empty_like(tensor), zip(i, j, strict=True), strict=True):
        row[:] = tensor[index[a, i], index[b, j]] + tensor[index[a, j], index[b, i]]
    tensor += whole
    tensor *= np.outer(counts, counts) / 3
