"""``jade`` and ``pca``."""

import warnings
from typing import Any

import numpy as np

from comove.data.panel import as_panel, standardized
from comove.ica.components import find_components
from comove.ica.costs import require_feasible
from comove.ica.labels import Labels
from comove.ica.model import assemble
from comove.ica.options import Options
from comove.ica.result import Decomposition
from comove.runtime.checks import ConvergenceWarning


def jade(
    data: Any,
    n_components: int | str = "auto",
    *,
    solver: str = "auto",
    scale: str = "std",
    matrices: str = "all",
    init: Decomposition | None = None,
    tol: float = 1e-6,
    max_iter: int = 5000,
    backend: str = "native",
    workers: int | None = None,
    progress: bool | None = None,
) -> Decomposition:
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
    options = Options(
        "jade", n_components, scale, backend, workers, solver, matrices, tol, max_iter, progress
    )
    return decompose(data, options, init)


def pca(
    data: Any,
    n_components: int | str = "auto",
    *,
    scale: str = "std",
    backend: str = "native",
    workers: int | None = None,
) -> Decomposition:
    """Principal components through the same steps as :func:`jade`, for comparison.

    The parameters are :func:`jade`'s. Sources have unit variance, so their size is in ``mixing``.
    With the same ``scale`` and count, both span the same space and leave the same residuals.
    """
    return decompose(data, Options("pca", n_components, scale, backend, workers))


def decompose(
    data: Any, options: Options, init: Decomposition | None = None, *, refuse_prices: bool = True
) -> Decomposition:
    """Fit either method. Signals other than returns need ``refuse_prices=False``."""
    panel = as_panel(data)
    days, stocks = panel.values.shape
    require_feasible(stocks, days, options)
    prepared = standardized(panel, options.backend, options.workers, refuse_prices=refuse_prices)
    labels = Labels.of(panel)
    guess = None
    if init is not None:
        guess = (_earlier_unmixing(init, labels) * prepared.deviation)[:, prepared.order]
    found = find_components(prepared.series, options, guess)
    solution = found.solution
    if solution is not None and not solution.converged:
        warnings.warn(
            f"JADE did not converge in {solution.n_iter} iterations to tol={options.tol:g}. "
            "Raise max_iter or tol, or fit fewer components",
            ConvergenceWarning,
            stacklevel=3,
        )
    return Decomposition(assemble(prepared, *found[:3]), labels, options, solution)


def _earlier_unmixing(init: Decomposition, labels: Labels) -> np.ndarray:
    """An earlier fit's unmixing matrix over today's stocks, with zeros for new ones."""
    if not isinstance(init, Decomposition):
        raise ValueError(f"init must be the result of jade or pca, not {type(init).__name__}")
    unmixing, earlier = init.model.unmixing, init.labels
    if labels.tickers is None or earlier.tickers is None:
        if earlier.stocks != labels.stocks:
            raise ValueError(
                f"init was fitted to {earlier.stocks} stocks and there are {labels.stocks} now; "
                "only labelled data can be matched"
            )
        return unmixing
    columns = earlier.tickers.get_indexer(labels.tickers)
    if (columns < 0).all():
        raise ValueError("init shares no ticker with these returns")
    return np.where(columns >= 0, unmixing[:, columns], 0)
