"""A correlation matrix with its eigenvalues freed of sampling error.

Ledoit and Wolf (2022), Quadratic shrinkage for large covariance matrices, *Bernoulli* 28.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._memory import require_memory
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team, spans

_LEAST_LEFT = 1e-6


class LowRank(NamedTuple):
    """The matrix ``columns @ columns.T + diag(specific)``, which need never be formed."""

    columns: np.ndarray
    specific: np.ndarray

    @property
    def diagonal(self) -> np.ndarray:
        return np.vecdot(self.columns, self.columns) + self.specific

    def times(self, vector: np.ndarray) -> np.ndarray:
        return self.columns @ (vector @ self.columns) + self.specific * vector

    def with_variances(self, variances: np.ndarray) -> "LowRank":
        """The same correlations, with these variances."""
        ratio = variances / self.diagonal
        return LowRank(self.columns * np.sqrt(ratio)[:, None], self.specific * ratio)

    def matrix(self, rows: np.ndarray, team: Team) -> np.ndarray:
        """The whole matrix, in the order of ``rows``."""
        matrix = gram(self.columns, team)
        matrix[np.diag_indices_from(matrix)] += self.specific
        # A product rounds by position, so the order is changed after it, and in place.
        for part in spans(len(rows), 64):
            matrix[part] = matrix[part].take(rows, axis=1)
        for part in spans(len(rows), 256):
            matrix[:, part] = matrix[rows, part]
        return matrix


def shrunk_correlation(series: np.ndarray, team: Team, as_measured: int = 0) -> LowRank:
    """The correlations of ``series``, stocks x days with rows of length 1, shrunk.

    The ``as_measured`` leading principal components are left as they are.
    """
    stocks, days = series.shape
    order = min(stocks, days)
    require_memory(8 * order * (4 * order + 2 * stocks), f"The spectrum of {stocks:,} stocks")
    values, vectors = largest_eigenpairs(gram(series if stocks <= days else series.T, team), order)
    values = values[values > 1e-10 * values[0]]
    vectors = vectors[:, : len(values)]
    if stocks > days:
        vectors = multiply(series, vectors / np.sqrt(values), team)
    # Directions without variance are real if stocks repeat, and unseen if the days ran out.
    unseen = stocks > len(values) and stocks >= days - 1
    shrunk, rest = _quadratic_inverse(
        values, stocks / len(values) if unseen else len(values) / days
    )
    floor = min(rest, shrunk.min()) if unseen else 1e-6 * shrunk.min()
    measured = vectors[:, :as_measured] * np.sqrt(values[:as_measured])
    columns = vectors[:, as_measured:] * np.sqrt(shrunk[as_measured:] - floor)
    left = np.maximum(1 - np.vecdot(measured, measured), _LEAST_LEFT)
    columns, specific = LowRank(columns, np.full(stocks, floor + 1e-9)).with_variances(left)
    return LowRank(np.hstack([measured, columns]) if as_measured else columns, specific)


def _quadratic_inverse(values: np.ndarray, ratio: float) -> tuple[np.ndarray, float]:
    """The shrunk eigenvalues, and that of the null space, at ``ratio`` stocks a day."""
    inverse = 1 / values
    bandwidth = (min(ratio, 1 / ratio) ** 2 / (len(values) * max(ratio, 1))) ** 0.35
    gaps = inverse - inverse[:, None]
    kernel = inverse / (gaps**2 + (bandwidth * inverse) ** 2)
    stein, conjugate = (kernel * gaps).mean(axis=1), bandwidth * (kernel * inverse).mean(axis=1)
    share = min(ratio, 1)
    shrunk = values / ((1 - share + share * stein) ** 2 + (share * conjugate) ** 2)
    # Near one stock a day the smallest come out wild. Pooling those out of order tames them.
    shrunk = isotonic_regression(shrunk, increasing=False).x
    return shrunk, 1 / (max(ratio - 1, 1e-9) * inverse.mean())
