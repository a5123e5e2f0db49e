"""From returns, or a matrix, to a network."""

from __future__ import annotations

from typing import Any, TypedDict, Unpack, overload

import numpy as np

from comove._backend import BackendName
from comove.graph._affinity import find_affinity
from comove.graph._correlation import Correlation, correlate, from_matrix
from comove.graph._grouping import find_grouping
from comove.graph._result import Network
from comove.graph._settings import Method, Rank, Settings
from comove.panel import Bare, Data, Frame, Labelled, Labels, Panel, as_panel
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count
from comove.runtime._threads import Team


class _Keywords(TypedDict, total=False):
    quantile: float
    resolution: float | None
    rank: Rank | None
    ridge: float | None
    seed: int
    backend: BackendName
    workers: int | None


class _MatrixKeywords(_Keywords, total=False):
    method: Method
    n_days: int | None


@overload
def network(
    returns: Bare, method: Method = ..., **options: Unpack[_Keywords]
) -> Network[np.ndarray, np.ndarray]: ...
@overload
def network(returns: Labelled, method: Method = ..., **options: Unpack[_Keywords]) -> Network: ...
@overload
def network(
    *, matrix: Bare, **options: Unpack[_MatrixKeywords]
) -> Network[np.ndarray, np.ndarray]: ...
@overload
def network(*, matrix: Frame, **options: Unpack[_MatrixKeywords]) -> Network: ...
def network(
    returns: Data | None = None,
    method: Method = "partial",
    *,
    quantile: float = 0.9,
    resolution: float | None = None,
    rank: Rank | None = None,
    ridge: float | None = None,
    seed: int = 0,
    matrix: Frame | Bare | None = None,
    n_days: int | None = None,
    backend: BackendName = "native",
    workers: int | None = None,
) -> Network[Any, Any]:
    """Join each stock to those that move most like it, and find the groups that they form.

    Parameters
    ----------
    returns : Returns, DataFrame or array, days x stocks
        Analysed as given: only :func:`comove.returns` cleans. An array gives arrays.
    method : {"partial", "truncated", "ledoit_wolf", "schaefer_strimmer"}
        ``"partial"`` takes the partial correlations of ranks under a heavy ridge, and each stock
        keeps its own strongest links. ``"truncated"`` is Lewis's low-rank precision matrix. The
        other two take the partial correlations of a shrunk covariance matrix.
    quantile : float
        An affinity becomes an edge if it is positive and above this quantile: of either stock's
        own affinities for ``"partial"``, and of the whole matrix otherwise.
    resolution : float, optional
        Louvain's: higher values give more and smaller groups. Left out, ``"partial"`` starts from
        2 and then splits or merges groups where the correlations call for it; the other methods
        use 1.
    rank : int or "auto", optional
        The eigenpairs that ``"truncated"`` keeps, by default 10. ``"auto"`` keeps those above the
        noise edge, from 2 to 10.
    ridge : float, optional
        What ``"partial"`` adds to the correlation's diagonal, by default sqrt(stocks) / 2.
    seed : int
        Fixes the order in which Louvain visits the stocks.
    matrix : DataFrame or array, stocks x stocks, optional
        A correlation or covariance matrix, in place of ``returns``. One with negative eigenvalues
        is repaired, with a ``DataWarning``.
    n_days : int, optional
        The number of days behind ``matrix``, for ``rank="auto"`` and the noise edge.
    backend : {"native", "reference"}
    workers : int, optional
        Threads. The result is the same for any number, and for any order of the columns.

    Returns
    -------
    Network
        Its ``groups``, ``edges`` and ``stability``, among others. Every group is connected.

    Raises
    ------
    ValueError
        For NaN, infinities, a constant column, or prices in place of returns.
    NoEdgeError
        If no affinity is positive and above the quantile.

    References
    ----------
    Lewis, the repository ``bwlewis/correlation-regularization``, for ``"truncated"``.

    Blondel, Guillaume, Lambiotte and Lefebvre (2008), Fast unfolding of communities in large
    networks, *Journal of Statistical Mechanics* P10008.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(40, 500)
    >>> net = cm.network(cm.returns(market.prices))
    >>> net.n_groups, net.compare(market.sectors).score
    (5, 1.0)
    """
    settings = Settings(method, quantile, resolution, rank, ridge, seed, backend, workers)
    if matrix is not None and returns is None:
        days = None if n_days is None else check_count(n_days, "n_days", 3)
        return _fit(*from_matrix(matrix, days, settings), settings)
    if matrix is not None or returns is None:
        raise ValueError("pass either returns or matrix=, a correlation or covariance matrix")
    if n_days is not None:
        raise ValueError("n_days goes with matrix=; returns have their own number of days")
    return fit_network(as_panel(returns), settings)


def fit_network(panel: Panel, settings: Settings, *, any_signal: bool = False) -> Network[Any, Any]:
    """:func:`network`, for a caller that has its panel and settings already."""
    stocks = panel.values.shape[1]
    settings.check_size(stocks)
    with serial_blas, Team(settings.workers):  # Every kernel borrows this team's threads.
        correlation = correlate(panel, settings, any_signal=any_signal)
        return _fit(correlation, Labels(stocks, None, panel.labels.tickers), settings)


def _fit(
    correlation: Correlation, labels: Labels[Any, Any], settings: Settings
) -> Network[Any, Any]:
    with serial_blas:
        affinity = find_affinity(correlation, settings)
        grouping = find_grouping(affinity, correlation, settings)
    return Network(labels, settings, correlation, grouping)._with(affinity)
