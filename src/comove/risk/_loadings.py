"""Finding the factors: JADE across stocks, on the leading eigenvectors of rank correlations.

A real factor touches a few related stocks and leaves the rest alone, so its loadings are
heavy-tailed over the stocks. That is what JADE seeks when the stocks are its samples.
"""

import numpy as np

from comove._backend import BackendName
from comove.ica._fit import find_components
from comove.ica._jade.options import JadeOptions
from comove.ica._model import LinearModel
from comove.risk._subspace import Subspace
from comove.runtime._products import multiply
from comove.runtime._threads import Team

_SHRINK_BELOW = 3  # robust standard deviations of a factor's loadings
_REFINEMENTS = 3
# A factor is dropped if the others leave less than this share of its loadings unexplained.
_LEAST_NEW = 0.15


def find_loadings(
    scores: np.ndarray, subspace: Subspace, keep_all: bool, backend: BackendName, team: Team
) -> LinearModel:
    """The market, and the sparse factors that span the rest of the subspace of ``scores``.

    Shrinking the loadings moves them out of the subspace, so a few rounds of alternating least
    squares then fit them to the scores themselves.
    """
    basis, specific, _ = subspace
    scores = scores / specific
    loadings = np.column_stack([basis[:, 0], _sparse(_independent(basis[:, 1:], backend))])
    model = _regressed(scores, loadings, team)
    for _ in range(_REFINEMENTS):
        loadings = _regressed_back(scores, model.sources, team)
        loadings[:, 1:] = _sparse(loadings[:, 1:] * specific) / specific
        distinct = _distinct(loadings)
        if keep_all and not distinct.all():
            break
        model = _regressed(scores, loadings[:, distinct], team)
    return LinearModel(model.mixing * specific, model.unmixing / specific.T, model.sources)


def _independent(vectors: np.ndarray, backend: BackendName) -> np.ndarray:
    """The combinations of the columns that are most independent over the stocks."""
    if vectors.shape[1] < 2:
        return vectors
    series = (vectors - vectors.mean(axis=0)).T
    series = np.ascontiguousarray(series / series.std(axis=1, keepdims=True))
    options = JadeOptions(len(series), backend=backend, workers=1, progress=False)
    return find_components(series, options)[0].sources.T


def _sparse(loadings: np.ndarray) -> np.ndarray:
    """Each column centred on its median, with the entries that may be noise shrunk towards 0."""
    rows, middle = loadings.T.astype(np.float32, order="C"), len(loadings) // 2
    rows -= np.partition(rows, middle)[:, middle, None]
    squares = np.square(rows)
    noise = (1.48 * _SHRINK_BELOW) ** 2 * np.partition(squares, middle)[:, middle, None]
    return (rows * squares / (squares + noise + 1e-30)).T


def _regressed(scores: np.ndarray, loadings: np.ndarray, team: Team) -> LinearModel:
    """Each day's factors, by least squares across the stocks."""
    loadings = loadings / np.linalg.norm(loadings, axis=0)
    unmixing = np.linalg.inv(loadings.T @ loadings) @ loadings.T
    return LinearModel(loadings, unmixing, multiply(unmixing.astype(np.float32), scores, team))


def _regressed_back(scores: np.ndarray, sources: np.ndarray, team: Team) -> np.ndarray:
    """Each stock's loadings, by least squares over the days."""
    exact = sources.astype(np.float64)
    return multiply(scores, sources.T, team) @ np.linalg.inv(exact @ exact.T)


def _distinct(loadings: np.ndarray) -> np.ndarray:
    """Which columns add enough to those kept before them. The last of all sectors adds nothing."""
    left = loadings.T @ loadings
    lengths, kept = left.diagonal().copy(), np.zeros(len(left), bool)
    for j in range(len(left)):
        if left[j, j] > _LEAST_NEW * lengths[j]:
            kept[j] = True
            left -= left[:, j, None] * (left[j] / left[j, j])
    return kept
