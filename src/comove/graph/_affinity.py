"""Each method's way from correlations to an affinity: the larger, the more alike."""

from dataclasses import dataclass

import numpy as np

from comove.graph._correlation import Correlation, is_positive_definite, noise_edge
from comove.graph._settings import LEWIS_RANK, NoEdgeError, Settings
from comove.graph.shrinkage import choose_shrinkage
from comove.runtime._blas import serial_blas
from comove.runtime._memory import require_memory

# Woodbury's identity takes fewer operations than the plain inverse beyond this many stocks a day.
_WIDE = 1.5
_SINGULAR = 1e-10


@dataclass(frozen=True, eq=False)
class Affinity:
    """A symmetric matrix with a unit diagonal, or if ``factored`` the F of F F' off the diagonal.

    ``rank``, ``ridge`` and ``shrinkage`` record what the method chose.
    """

    values: np.ndarray
    factored: bool
    rank: int | None = None
    ridge: float | None = None
    shrinkage: float | None = None

    def row(self, stock: int) -> np.ndarray:
        """One stock's affinity with every stock. Its own entry means nothing."""
        if self.factored:
            return np.einsum("ik,k->i", self.values, self.values[stock])
        return self.values[stock]

    def matrix(self, rows: np.ndarray, settings: Settings) -> np.ndarray:
        """The whole matrix, with the stocks in the order of ``rows``."""
        require_memory(8 * len(rows) ** 2, f"The affinity matrix of {len(rows):,} stocks")
        if not self.factored:
            return self.values[np.ix_(rows, rows)]
        matrix = settings.kernels.row_products(self.values[rows], workers=settings.workers)
        np.fill_diagonal(matrix, 1)
        return matrix


def find_affinity(correlation: Correlation, settings: Settings) -> Affinity:
    """The affinity that ``settings.method`` gives."""
    method = {"partial": _partial, "truncated": _truncated}.get(settings.method, _shrunk)
    with serial_blas:
        try:
            return method(correlation, settings)
        except np.linalg.LinAlgError:
            raise ValueError(
                "the correlation matrix is not positive definite, even after shrinking, so it has "
                "no partial correlations. Use method='partial' with a larger ridge"
            ) from None


def _truncated(correlation: Correlation, settings: Settings) -> Affinity:
    """Lewis: V diag(1 / lambda) V' over the leading eigenpairs, scaled to a unit diagonal."""
    stocks, days = correlation.stocks, correlation.days
    most = min(stocks, days or stocks) - 1
    if settings.rank == "auto" and days is None:
        raise ValueError("rank='auto' needs n_days, the number of days behind the matrix")
    rank = min(LEWIS_RANK, most) if settings.rank == "auto" else int(settings.rank or LEWIS_RANK)
    if rank > most:
        raise ValueError(
            f"rank must be below the number of stocks ({stocks})"
            + (f" and of days ({days})" if days else "")
            + f", and is {rank}. Lower it, or pass rank='auto'"
        )
    eigenvalues, eigenvectors = settings.kernels.leading_eigenpairs(
        correlation.values, rank, factored=correlation.factored, workers=settings.workers
    )
    eigenvalues = eigenvalues / correlation.unit
    if settings.rank == "auto" and days:
        edge = max(noise_edge(eigenvalues[0], stocks, days), _SINGULAR * eigenvalues[0])
        rank = max(2, int((eigenvalues > edge).sum()))
    independent = int((eigenvalues > _SINGULAR * eigenvalues[0]).sum())
    if independent < rank:
        raise ValueError(
            f"rank is {rank}, but the correlation matrix has rank {independent}: "
            "some columns repeat or combine others"
        )
    factor = eigenvectors[:, :rank] / np.sqrt(eigenvalues[:rank])
    lengths = np.linalg.norm(factor, axis=1, keepdims=True)
    # A stock with no part in the leading eigenvectors has no direction, and so no peers.
    lengths[lengths < _SINGULAR * lengths.max()] = np.inf
    return Affinity(np.ascontiguousarray(factor / lengths), True, rank=rank)


def _partial(correlation: Correlation, settings: Settings) -> Affinity:
    """The partial correlations of C + ridge I."""
    ridge = float(np.sqrt(correlation.stocks) / 2 if settings.ridge is None else settings.ridge)
    kernels, workers = settings.kernels, settings.workers
    if _is_wide(correlation) and ridge > _SINGULAR:
        factor = kernels.partial_factor(
            correlation.values, ridge * correlation.unit, workers=workers
        )
        return Affinity(factor, True, ridge=ridge)
    matrix = correlation.unscaled(settings)
    np.fill_diagonal(matrix, (1 + ridge) * correlation.unit)
    # Rounding can carry a singular matrix through the inverse, which is then all rounding.
    if ridge <= _SINGULAR and not is_positive_definite(matrix, -_SINGULAR * correlation.unit):
        raise np.linalg.LinAlgError
    kernels.partials_in_place(matrix, workers=workers)
    return Affinity(matrix, False, ridge=ridge)


def _shrunk(correlation: Correlation, settings: Settings) -> Affinity:
    """The partial correlations of Ledoit and Wolf's or Schaefer and Strimmer's matrix."""
    if not correlation.factored:
        raise ValueError(
            f"method={settings.method!r} estimates its shrinkage from returns, so it cannot start "
            "from a matrix. For a matrix that is already shrunk, use method='partial', ridge=0"
        )
    kernels, workers, days = settings.kernels, settings.workers, correlation.unit
    products = None if _is_wide(correlation) else correlation.unscaled(settings)
    intensity, target = shrinkage = choose_shrinkage(correlation, settings, products)
    if intensity == 1:
        raise NoEdgeError(
            f"the network has no edge: {settings.method} cannot tell these correlations from "
            "noise, and shrinks them all to one value. Too few days or a few extreme ones can do "
            "that; method='partial' withstands both"
        )
    if products is None and target >= 0 and intensity * (1 - target) > _SINGULAR:
        # The common correlation acts as one more day, on which every stock moves alike.
        odds = days * intensity / (1 - intensity)
        rows = np.pad(correlation.values, [(0, 0), (0, 1)], constant_values=np.sqrt(odds * target))
        factor = kernels.partial_factor(rows, odds * (1 - target), workers=workers)
        return Affinity(factor, True, shrinkage=intensity)
    matrix = shrinkage.apply(correlation.unscaled(settings) if products is None else products, days)
    kernels.partials_in_place(matrix, workers=workers)
    return Affinity(matrix, False, shrinkage=intensity)


def _is_wide(correlation: Correlation) -> bool:
    return correlation.factored and correlation.stocks > _WIDE * correlation.unit
