"""The correlations that a network starts from, held as series or as the caller's own matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from comove._contracts.graph import as_square, check_symmetric
from comove.graph._settings import Settings
from comove.panel import Panel, standardized
from comove.runtime._blas import serial_blas
from comove.runtime._checks import symmetry_tolerance
from comove.runtime._memory import require_memory

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Correlation:
    """A correlation matrix, with the stocks in an order that does not depend on the caller's.

    Attributes
    ----------
    values : array
        If ``factored``, series (stocks x days) of mean 0 and variance 1, whose correlation matrix
        is ``values @ values.T / days``. Otherwise the matrix itself.
    factored : bool
    order : array of int
        Row ``j`` is the caller's column ``order[j]``.
    days : int or None
    deviation : array or None
        Each row's standard deviation before it was standardised.
    """

    values: np.ndarray
    factored: bool
    order: np.ndarray
    days: int | None
    deviation: np.ndarray | None = None

    @property
    def stocks(self) -> int:
        return len(self.values)

    @property
    def unit(self) -> int:
        """What ``values``, or its product with itself, holds on the diagonal."""
        return self.values.shape[1] if self.factored else 1

    def unscaled(self, settings: Settings) -> np.ndarray:
        """A new copy of the matrix, times ``unit``."""
        require_memory(8 * self.stocks**2, f"Correlating {self.stocks:,} stocks")
        if self.factored:
            return settings.kernels.row_products(self.values, workers=settings.workers)
        return self.values.copy()

    def eigenvalues(self, settings: Settings) -> np.ndarray:
        """All the eigenvalues, largest first."""
        if self.factored and self.stocks > self.unit:
            matrix = settings.kernels.row_products(self.values.T, workers=settings.workers)
        else:
            matrix = self.unscaled(settings)
        with serial_blas:
            found = np.linalg.eigvalsh(matrix)[::-1] / self.unit
        return np.pad(np.maximum(found, 0), (0, self.stocks - len(found)))

    def summed(self, members: sparse.csr_array) -> np.ndarray:
        """The correlations summed over each pair of the sets whose members these rows mark."""
        sums = members @ self.values
        return sums @ sums.T / self.unit if self.factored else members @ sums.T

    def with_market(self) -> np.ndarray:
        """Each stock's correlation with the mean of all; 0 if that mean never moves."""
        totals = np.ones(self.stocks) @ self.values
        if self.factored:
            totals = self.values @ totals / self.unit
        variance = totals.sum()
        return totals / np.sqrt(variance) if variance > 1e-9 else np.zeros(self.stocks)

    def with_the_rest(self, members: np.ndarray) -> np.ndarray:
        """Each member's mean correlation with the other members."""
        if self.factored:
            series = self.values[members]
            totals = np.einsum("it,t->i", series, series.sum(axis=0)) / self.unit
        else:
            totals = self.values[np.ix_(members, members)].sum(axis=1)
        return (totals - 1) / (len(members) - 1)


def noise_edge(largest: float, stocks: int, days: int) -> float:
    """The Marchenko-Pastur edge, for the variance that the largest eigenvalue leaves."""
    return float((1 - largest / stocks) * (1 + np.sqrt(stocks / days)) ** 2)


def correlate(panel: Panel, settings: Settings, *, any_signal: bool = False) -> Correlation:
    """Spearman's correlation for the default method, and Pearson's for the others."""
    standard = standardized(panel, settings.backend, settings.workers, any_signal=any_signal)
    series, order, deviation = standard.series, standard.order, standard.deviation
    del standard
    if panel.labels.tickers is not None:
        same = np.flatnonzero(series[1:, 0] == series[:-1, 0])
        order = _ties_by_name(
            order, same[(series[same] == series[same + 1]).all(axis=1)], panel.labels.tickers
        )
    if settings.method == "partial":
        del series
        series = settings.kernels.rank_scores(panel.values, order, workers=settings.workers)
    return Correlation(series, True, order, len(panel.values), deviation[order])


def from_matrix(matrix: Any, days: int | None) -> tuple[Correlation, pd.Index | None]:
    """A caller's correlation or covariance matrix, and its tickers if it has any."""
    tickers = None
    if hasattr(matrix, "columns"):
        matrix, tickers = _aligned(matrix)
    array = as_square(matrix)
    stocks = len(array)
    require_memory(32 * stocks**2, f"A network from a matrix of {stocks:,} stocks")
    tolerance = symmetry_tolerance(matrix)
    check_symmetric(array, tolerance)
    name = Panel.of(array, tickers=tickers).labels.name
    if array.diagonal().min() <= 0:
        raise ValueError(
            f"matrix gives {name(int(array.diagonal().argmin()))} no positive variance; a "
            "correlation or covariance matrix is positive all along its diagonal"
        )
    deviation = np.sqrt(array.diagonal())
    values = (array / 2 + array.T / 2) / np.outer(deviation, deviation)
    np.fill_diagonal(values, 1)
    i, j = divmod(int(abs(values).argmax()), stocks)
    if abs(values[i, j]) > 1 + max(1e-6, tolerance):
        raise ValueError(
            f"matrix is no correlation or covariance matrix: it gives {name(i)} and {name(j)} "
            f"a correlation of {values[i, j]:.6g}"
        )
    # Sorting each row first makes its fingerprint the same, to the last bit, in any column order.
    prints = (np.sort(values, axis=1) * np.sqrt(np.arange(1, stocks + 1))).sum(axis=1)
    order = prints.argsort(kind="stable")
    if tickers is not None:
        order = _ties_by_name(order, np.flatnonzero(np.diff(prints[order]) == 0), tickers)
    return Correlation(values[np.ix_(order, order)], False, order, days), tickers


def _aligned(frame: Any) -> tuple[np.ndarray, pd.Index]:
    """A labelled matrix with its rows in the order of its columns."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        return frame.to_numpy(), pd.Index(frame.columns)
    rows, tickers = frame.index, frame.columns
    if not tickers.is_unique:
        raise ValueError(f"matrix has column {tickers[tickers.duplicated()][0]!r} twice")
    if rows.is_unique and len(rows) == len(tickers) and rows.isin(tickers).all():
        return frame.loc[tickers].to_numpy(), tickers
    if len(rows) == len(tickers) and not rows.equals(pd.RangeIndex(len(rows))):
        raise ValueError("matrix must have the same tickers on its rows as on its columns")
    return frame.to_numpy(), tickers


def _ties_by_name(order: np.ndarray, tied: np.ndarray, tickers: pd.Index) -> np.ndarray:
    """Sort by ticker each run of rows that content cannot tell apart: ``tied[k]`` and the next."""
    order = order.copy()
    for run in np.split(tied, np.flatnonzero(np.diff(tied) > 1) + 1) if len(tied) else ():
        rows = slice(run[0], run[-1] + 2)
        order[rows] = sorted(order[rows], key=lambda column: str(tickers[column]))
    return order
