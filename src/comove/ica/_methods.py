"""The entry points: one for each method of decomposition."""

from __future__ import annotations

from typing import Any, TypedDict, Unpack, overload

import numpy as np

from comove._backend import BackendName
from comove.ica._decompose import decompose
from comove.ica._infomax.likelihood import InfomaxOptions
from comove.ica._jade.options import JadeOptions, Matrices, Solver
from comove.ica._options import Count, Options, Scale
from comove.ica._result import Decomposition
from comove.panel import Bare, Data, Labelled, as_panel


class _Keywords(TypedDict, total=False):
    scale: Scale
    backend: BackendName
    workers: int | None


class _IcaKeywords(_Keywords, total=False):
    init: Decomposition[Any, Any] | None
    tol: float
    max_iter: int
    progress: bool | None


class _JadeKeywords(_IcaKeywords, total=False):
    solver: Solver
    matrices: Matrices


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
        Both maximise the exact contrast: by Jacobi sweeps, or by limited-memory quasi-Newton
        steps. "auto" takes the faster for the shape.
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
        The compiled kernels, or their NumPy twins.
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.
    progress : bool, optional
        By default a long fit shows a bar on a terminal or in a notebook.

    Returns
    -------
    Decomposition

    Raises
    ------
    ValueError
        For NaN, infinities, a constant column, or prices in place of returns.
    MemoryError
        At once, if the fit cannot be held, with the ``n_components`` that could.

    See Also
    --------
    infomax : Recovers independent sources more accurately, and is faster on long records.
    comove.factors : Lasting factors of a market, with a risk model.

    References
    ----------
    Cardoso and Souloumiac (1993), Blind beamforming for non-Gaussian signals, *IEE Proceedings F*
    140.

    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 501).prices), 6)
    >>> ica.sources.shape, ica.mixing.shape, ica.converged
    ((500, 6), (20, 6), True)
    """
    options = JadeOptions(
        n_components, scale, backend, workers, progress, tol, max_iter, solver, matrices
    )
    return decompose(as_panel(data), options, init)


@overload
def infomax(
    data: Bare, n_components: Count = ..., **options: Unpack[_IcaKeywords]
) -> Decomposition[np.ndarray, np.ndarray]: ...
@overload
def infomax(
    data: Labelled, n_components: Count = ..., **options: Unpack[_IcaKeywords]
) -> Decomposition: ...
def infomax(
    data: Data,
    n_components: Count = "auto",
    *,
    scale: Scale = "std",
    init: Decomposition[Any, Any] | None = None,
    tol: float = 1e-6,
    max_iter: int = 5000,
    backend: BackendName = "native",
    workers: int | None = None,
    progress: bool | None = None,
) -> Decomposition[Any, Any]:
    """Split returns, or any signals, into independent components by maximum likelihood.

    It whitens the data, and finds the rotation under which the sources are most likely. Each
    source chooses its own score function ``-p'(y) / p(y)``, so heavy tails, light tails and skew
    can be mixed. The scores are fitted three times at most, and then stay. Nothing is random.

    Parameters
    ----------
    data : Returns, DataFrame or array, days x stocks
        Analysed as given; only :func:`comove.returns` cleans. An array gives arrays.
    n_components : int or "auto"
        "auto" is ``min(rank, max(2, days // 10), 100)``. A count is honoured up to the rank.
    scale : {"std", "maxabs"}
        What each stock is divided by before the leading subspace is chosen. It changes nothing
        when every component is kept.
    init : Decomposition, optional
        An earlier fit to start from. Stocks are matched by ticker, and may differ.
    tol : float
        Stop when ``|E[score_p(y_p) y_q] - E[score_q(y_q) y_p]|``, the gradient of the mean
        log-likelihood, is this small for every pair.
    max_iter : int
        The most steps after the start. Reaching it sets ``converged`` to False and raises a
        ``ConvergenceWarning``.
    backend : {"native", "reference"}
        The compiled kernels, or their NumPy twins.
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.
    progress : bool, optional
        By default a long fit shows a bar on a terminal or in a notebook.

    Returns
    -------
    Decomposition
        As from :func:`jade`, with uncorrelated sources.

    Raises
    ------
    ValueError
        For NaN, infinities, a constant column, or prices in place of returns.
    MemoryError
        At once, if the fit cannot be held, with the ``n_components`` that could.

    References
    ----------
    Bell and Sejnowski (1995), An information-maximization approach to blind separation and blind
    deconvolution, *Neural Computation* 7.

    Pham and Garat (1997), Blind separation of mixture of independent sources through a
    quasi-maximum likelihood approach, *IEEE Transactions on Signal Processing* 45.

    Examples
    --------
    >>> import numpy as np
    >>> import comove as cm
    >>> rng = np.random.default_rng(0)
    >>> sources = np.c_[rng.laplace(size=5000), rng.random(5000), rng.exponential(size=5000)]
    >>> ica = cm.infomax(sources @ rng.normal(size=(3, 3)))
    >>> abs(np.corrcoef(sources.T, ica.sources.T)[:3, 3:]).max(axis=1).round(2)
    array([1., 1., 1.])
    """
    options = InfomaxOptions(n_components, scale, backend, workers, progress, tol, max_iter)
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

    Sources have unit variance, so their size is in ``mixing``. With the same ``scale`` and count,
    every method spans the same space and leaves the same residuals.

    Parameters
    ----------
    data : Returns, DataFrame or array, days x stocks
        Analysed as given; only :func:`comove.returns` cleans. An array gives arrays.
    n_components : int or "auto"
        "auto" is ``min(rank, max(2, days // 10), 100)``. A count is honoured up to the rank.
    scale : {"std", "maxabs"}
        What each stock is divided by. "std" gives the components of the correlation matrix.
    backend : {"native", "reference"}
        The compiled kernels, or their NumPy twins.
    workers : int, optional
        Threads; by default, every core allowed. The result does not depend on it.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> import comove as cm
    >>> pcs = cm.pca(cm.returns(cm.simulate_market(20, 501).prices), 3)
    >>> pcs.mixing.shape, pcs.explained.is_monotonic_decreasing
    ((20, 3), True)
    """
    return decompose(as_panel(data), Options(n_components, scale, backend, workers))
