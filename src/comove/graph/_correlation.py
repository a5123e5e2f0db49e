"""The correlations that a network starts from, held as series or as the caller's own matrix."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from scipy import sparse

from comove._contracts.graph import as_square, check_symmetric
from comove.graph._settings import Settings
from comove.panel import Bare, Frame, Labels, Panel, standardized
from comove.runtime._checks import symmetry_tolerance
from comove.runtime._lapack import cholesky, eigenvalues, largest_eigenpairs
from comove.runtime._memory import require_memory
from comove.runtime._warnings import DataWarning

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
        found = eigenvalues(matrix) / self.unit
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

    def within(self, members: np.ndarray) -> float:
        """The mean correlation over the pairs of these stocks."""
        if self.factored:
            total = np.square(self.values[members].sum(axis=0)).mean()
        else:
            total = self.values[np.ix_(members, members)].sum()
        return float(total / len(members) - 1) / (len(members) - 1)


def noise_edge(largest: float, stocks: int, days: int) -> float:
    """The Marchenko-Pastur edge, for the variance that the largest eigenvalue leaves."""
    return float((1 - largest / stocks) * (1 + np.sqrt(stocks / days)) ** 2)


def is_positive_definite(matrix: np.ndarray, ridge: float) -> bool:
    """Whether ``matrix + ridge I`` is."""
    require_memory(matrix.nbytes, f"Factorising a matrix of {len(matrix):,} stocks")
    shifted = matrix.copy()
    np.fill_diagonal(shifted, matrix.diagonal() + ridge)
    try:
        cholesky(shifted)
    except np.linalg.LinAlgError:
        return False
    return True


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


def from_matrix(
    matrix: Frame | Bare, days: int | None, settings: Settings
) -> tuple[Correlation, Labels[Any, Any]]:
    """A caller's correlation or covariance matrix, and its labels."""
    entries, tickers = _aligned(matrix)
    array = as_square(entries)
    stocks = len(array)
    settings.check_size(stocks)
    require_memory(32 * stocks**2, f"A network from a matrix of {stocks:,} stocks")
    tolerance = symmetry_tolerance(entries)
    check_symmetric(array, tolerance)
    labels: Labels[Any, Any] = Labels(stocks, None, tickers)
    name = labels.name
    if array.diagonal().min() <= 0:
        raise ValueError(
            f"matrix gives {name(int(array.diagonal().argmin()))} no positive variance; a "
            "correlation or covariance matrix is positive all along its diagonal"
        )
    deviation = np.sqrt(array.diagonal())
    values = array / np.outer(deviation, 2 * deviation)
    values = values + values.T
    np.fill_diagonal(values, 1)
    i, j = divmod(int(abs(values).argmax()), stocks)
    rounding = max(1e-6, tolerance)
    if abs(values[i, j]) > 1 + rounding:
        raise ValueError(
            f"matrix is no correlation or covariance matrix: it gives {name(i)} and {name(j)} "
            f"a correlation of {values[i, j]:.6g}"
        )
    # Sorting each row first makes its fingerprint the same, to the last bit, in any column order.
    prints = np.sort(values, axis=1)
    prints *= np.sqrt(np.arange(1, stocks + 1))
    prints = prints.sum(axis=1)
    order = prints.argsort(kind="stable")
    if tickers is not None:
        order = _ties_by_name(order, np.flatnonzero(np.diff(prints[order]) == 0), tickers)
    values = values.take(order, axis=0).take(order, axis=1)
    # Rounding each entry moves an eigenvalue by about the root of n times as much.
    if not is_positive_definite(values, rounding * np.sqrt(stocks)):
        values = _repaired(values, settings)
    return Correlation(values, False, order, days), labels


def _repaired(matrix: np.ndarray, settings: Settings) -> np.ndarray:
    """Rebonato and Jaeckel (2000): negative eigenvalues become 0, and the diagonal 1 again."""
    values, vectors = largest_eigenpairs(matrix, len(matrix))
    factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    repaired = settings.kernels.row_products(factor, workers=settings.workers)
    np.fill_diagonal(repaired, 1)
    warnings.warn(
        f"matrix is not positive semidefinite: its correlations have an eigenvalue of "
        f"{values[-1]:.3g}, as pairwise or rounded ones can. Negative eigenvalues were set to 0, "
        f"which moved no correlation by more than {abs(repaired - matrix).max():.2g}",
        DataWarning,
        stacklevel=4,
    )
    return repaired


def _aligned(matrix: Frame | Bare) -> tuple[np.ndarray, pd.Index | None]:
    """A matrix's entries and tickers. Labelled rows come in the order of the columns."""
    if not hasattr(matrix, "columns"):
        return cast("np.ndarray", matrix), None
    import pandas as pd

    from comove._frames import as_pandas

    frame = as_pandas(matrix)
    rows, tickers, entries = frame.index, frame.columns, frame.to_numpy()
    if entries.dtype.kind == "O":
        entries = frame.to_numpy(object, na_value=np.nan)
    if not tickers.is_unique:
        raise ValueError(f"matrix has column {tickers[tickers.duplicated()][0]!r} twice")
    if len(rows) != len(tickers) or rows.equals(tickers):
        return entries, tickers
    if rows.is_unique and (places := rows.get_indexer(tickers)).min() >= 0:
        return entries[places], tickers
    if not rows.equals(pd.RangeIndex(len(rows))):
        raise ValueError("matrix must have the same tickers on its rows as on its columns")
    return entries, tickers


def _ties_by_name(order: np.ndarray, tied: np.ndarray, tickers: pd.Index) -> np.ndarray:
    """Sort by ticker each run of rows that content cannot tell apart: ``tied[k]`` and the next."""
    order = order.copy()
    for run in np.split(tied, np.flatnonzero(np.diff(tied) > 1) + 1) if len(tied) else ():
        rows = slice(run[0], run[-1] + 2)
        order[rows] = sorted(order[rows], key=lambda column: str(tickers[column]))
    return order
