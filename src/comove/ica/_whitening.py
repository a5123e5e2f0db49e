"""Whitening: the leading principal components, scaled to unit variance."""

import numpy as np

from comove._backend import BackendName, choose_backend
from comove.ica._model import LinearModel
from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._products import multiply
from comove.runtime._threads import Team

_RANK_TOLERANCE = 1e-12
_WELL_CONDITIONED = 3e-6  # Down to this ratio of eigenvalues, one pass whitens to within 1e-10.


def whiten(
    standardized: np.ndarray,
    most: int,
    team: Team,
    weights: np.ndarray | None = None,
    backend: BackendName = "native",
) -> tuple[LinearModel, bool]:
    """Whiten n x T series, each times its weight, to ``most`` components or their rank if lower.

    The flag says that the components span the data, with nothing left over.
    """
    n, days = standardized.shape
    kernels = choose_backend(backend).ica
    data = standardized if weights is None else standardized * weights[:, None]
    # With more stocks than days, the days' Gram matrix is smaller and has the same eigenvalues.
    moments = kernels.series_gram(data if n <= days else data.T, team) / days
    values, vectors = largest_eigenpairs(moments, most + 1)
    rank = int(np.count_nonzero(values > _RANK_TOLERANCE * values[0]))
    roots, vectors = np.sqrt(values[: min(rank, most)]), vectors[:, : min(rank, most)]
    if n > days:
        vectors = multiply(data, vectors, team) / (roots * np.sqrt(days))
    unmixing, mixing = (vectors / roots).T, vectors * roots
    if weights is not None:
        unmixing, mixing = unmixing * weights, mixing / weights[:, None]
    series = kernels.combine_series(unmixing, standardized, team)
    if roots[-1] ** 2 < _WELL_CONDITIONED * values[0]:
        # Small eigenvalues carry the rounding of large ones. A second pass removes it.
        factor = np.linalg.cholesky(kernels.series_gram(series, team) / days)
        repair = np.linalg.inv(factor)
        series = kernels.combine_series(repair, series, team, out=series)
        unmixing, mixing = repair @ unmixing, mixing @ factor
    return LinearModel(mixing, unmixing, series), rank <= most
