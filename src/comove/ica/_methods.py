"""The entry points: one for each method of decomposition."""

from __future__ import annotations

from typing import Any, TypedDict, Unpack, overload

import numpy as np

from comove._backend import BackendName
from comove.ica._jade.options import JadeOptions, Matrices, Solver
from comove.ica._options import Count, Options, Scale
from comove.ica._result import Decomposition, decompose
from comove.panel import Bare, Data, Labelled, as_panel


class _Keywords(TypedDict, total=False):
    scale: Scale
    backend: BackendName
    workers: int | None


class _JadeKeywords(_Keywords, total=False):
    solver: Solver
    matrices: Matrices
    init: Decomposition[Any, Any] | None
    tol: float
    max_iter: int
    progress: bool | None


@overload
def jade(
    data: Bare, n_components: Count = ..., **options: Unpack[_JadeKeywords]
) -> Decomposition[np.ndarray, np.ndarray]: ...
@overload
def jade(
    data: Labelled, n_components: Count = ..., **options: Unpack[_JadeKeywords]
) -> Decomposition: ...
def jade(
    data: Data,
    n_components: Count = "auto",
    *,
    solver: Solver = "auto",
    scale: Scale = "std",
    matrices: Matrices = "all",
    init: Decomposition[Any, Any] | None = None,
    tol: float = 1e-6,
    max_iter: int = 5000,
    backend: BackendName = "native",
    workers: int | None = None,
    progress: bool | None = None,
) -> Decomposition[Any, Any]:
    """Split returns into independent components with JADE (Cardoso and Souloumiac, 1993).

    JADE whitens the returns and finds the rotation that maximises the summed squares of the
    cumulants ``cum(y_i, y_i, y_k, y_l)``. On returns, many components are single large days:
    :meth:`Decomposition.reliability` tells which would be found again.

    Parameters
    ----------
    data : Returns, DataFrame or array, days x stocks
        Analysed as given; only :func:`comove.returns` cleans. An array gives arrays.
    n_components : int or "auto"
        "auto" is ``min(rank, max(2, days // 10), 100)``. A count is honoured up to the rank.
    solver : {"auto", "jacobi", "lbfgs"}
        Both maximise the exact contrast. "auto" takes the faster for the shape.
    scale : {"std", "maxabs"}
        What each stock is divided by before the leading subspace is chosen. "maxabs" is Back and
        Weigend's choice. It changes nothing when every component is kept.
    matrices : {"all", "eigen"}
        Diagonalise every cumulant matrix, or the 1993 paper's n leading eigenmatrices.
    init : Decomposition, optional
        An earlier fit to start from. Stocks are matched by ticker, and may differ.
    tol : float
        Stop when ``|<C_pp - C_qq, C_pq>| / (|C_pp|^2 + |C_qq|^2)`` is this small for every pair.
    max_iter : int
        The most sweeps or steps. Reaching it sets ``converged`` to False and raises a
        ``ConvergenceWarning``.
    backend : {"native", "reference"}
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.
    progress : bool, optional
        By default a long fit shows a bar on a terminal or in a notebook.

    Raises
    ------
    ValueError
        For NaN, infinities, a constant column, or prices in place of returns.
    MemoryError
        At once, if the fit cannot be held, with the ``n_components`` that could.
    """
    options = JadeOptions(
        n_components, scale, backend, workers, progress, solver, matrices, tol, max_iter
    )
    return decompose(as_panel(data), options, init)


@overload
def pca(
    data: Bare, n_components: Count = ..., **options: Unpack[_Keywords]
) -> Decomposition[np.ndarray, np.ndarray]: ...
@overload
def pca(
    data: Labelled, n_components: Count = ..., **options: Unpack[_Keywords]
) -> Decomposition: ...
def pca(
    data: Data,
    n_components: Count = "auto",
    *,
    scale: Scale = "std",
    backend: BackendName = "native",
    workers: int | None = None,
) -> Decomposition[Any, Any]:
    """Principal components through the same steps as :func:`jade`, for comparison.

    The parameters are :func:`jade`'s. Sources have unit variance, so their size is in ``mixing``.
    With the same ``scale`` and count, both span the same space and leave the same residuals.
    """
    return decompose(as_panel(data), Options(n_components, scale, backend, workers))
