"""From returns, or a matrix, to a network."""

from typing import Any

from comove._backend import BackendName
from comove.graph._affinity import find_affinity
from comove.graph._correlation import Correlation, correlate, from_matrix
from comove.graph._grouping import find_grouping
from comove.graph._result import Network
from comove.graph._settings import Settings
from comove.panel import Panel, as_panel
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count


def network(
    returns: Any = None,
    method: str = "partial",
    *,
    quantile: float = 0.9,
    resolution: float | None = None,
    rank: int | str | None = None,
    ridge: float | None = None,
    seed: int = 0,
    matrix: Any = None,
    n_days: int | None = None,
    backend: BackendName = "native",
    workers: int | None = None,
) -> Network:
    """Join each stock to those that move most like it, and find the groups that they form.

    Parameters
    ----------
    returns : Returns, DataFrame or array, days x stocks
        Analysed as given: only :func:`comove.returns` cleans.
    method : {"partial", "truncated", "ledoit_wolf", "schaefer_strimmer"}
        ``"partial"`` takes the partial correlations of ranks under a heavy ridge, and each stock
        keeps its own strongest links. ``"truncated"`` is Lewis's low-rank precision matrix. The
        other two take the partial correlations of a shrunk covariance matrix.
    quantile : float
        An affinity becomes an edge if it is positive and above this quantile: of either stock's
        own affinities for ``"partial"``, and of the whole matrix otherwise.
    resolution : float, optional
        Louvain's: higher values give more and smaller groups. Left out, ``"partial"`` starts from
        2 and then joins or parts groups where the correlations plainly call for it; the other
        methods use 1.
    rank : int or "auto", optional
        The eigenpairs that ``"truncated"`` keeps, by default 10. ``"auto"`` keeps those above the
        noise edge, from 2 to 10.
    ridge : float, optional
        What ``"partial"`` adds to the correlation's diagonal, by default sqrt(stocks) / 2.
    seed : int
        Fixes the order in which Louvain visits the stocks.
    matrix : DataFrame or array, stocks x stocks, optional
        A correlation or covariance matrix, in place of ``returns``.
    n_days : int, optional
        The number of days behind ``matrix``, for ``rank="auto"`` and the noise edge.
    backend : {"native", "reference"}
    workers : int, optional
        Threads. The result is the same for any number, and for any order of the columns.

    Returns
    -------
    Network
    """
    settings = Settings(method, quantile, resolution, rank, ridge, seed, backend, workers)
    if (returns is None) == (matrix is None):
        raise ValueError("pass either returns or matrix=, a correlation or covariance matrix")
    if matrix is not None:
        days = None if n_days is None else check_count(n_days, "n_days", 3)
        correlation, tickers = from_matrix(matrix, days)
        settings.check_size(correlation.stocks)
        return _fit(correlation, tickers, settings)
    if n_days is not None:
        raise ValueError("n_days goes with matrix=; returns have their own number of days")
    panel = as_panel(returns)
    return fit_network(panel, settings)


def fit_network(panel: Panel, settings: Settings, *, any_signal: bool = False) -> Network:
    """:func:`network`, for a caller that has its panel and settings already."""
    settings.check_size(panel.values.shape[1])
    return _fit(correlate(panel, settings, any_signal=any_signal), panel.labels.tickers, settings)


def _fit(correlation: Correlation, tickers: Any, settings: Settings) -> Network:
    with serial_blas:
        affinity = find_affinity(correlation, settings)
        grouping = find_grouping(affinity, correlation, settings)
    return Network(tickers, settings, correlation, grouping)._with(affinity)
