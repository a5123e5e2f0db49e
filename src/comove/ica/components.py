"""From standardised series to components: whiten, rotate, order."""

from typing import NamedTuple

import numpy as np

from comove.ica.options import Options
from comove.ica.products import multiply
from comove.ica.rotations import nearest_rotation
from comove.ica.solving import Solution, solve
from comove.ica.whitening import whiten
from comove.runtime.blas import serial_blas
from comove.runtime.threads import Team


class Components(NamedTuple):
    """``sources = unmixing @ series`` and ``mixing`` goes back. PCA has no ``solution``."""

    sources: np.ndarray
    unmixing: np.ndarray
    mixing: np.ndarray
    solution: Solution | None


def find_components(
    series: np.ndarray, peaks: np.ndarray, options: Options, guess: np.ndarray | None = None
) -> Components:
    """Fit n x T standardised ``series``, whose largest absolute values are ``peaks``.

    ``guess`` is an unmixing matrix for these series to start from, with any number of rows.
    """
    most = options.components(*series.shape)
    weights = 1 / peaks if options.scale == "maxabs" else None
    with serial_blas, Team(options.workers) as team:
        if options.method == "pca":
            white = whiten(series, most, team, weights)
            return Components(white.series, white.unmixing, white.mixing, None)
        # Scaling cannot change a JADE that keeps everything, so it must not change its start.
        white = whiten(series, most, team)
        if weights is not None and not white.complete:
            white = whiten(series, most, team, weights)
        start = None if guess is None else _rotation_from(guess @ white.mixing)
        solution = solve(white.series, start, options, team)
        mixing = white.mixing @ solution.rotation.T
        order = np.argsort(-np.einsum("ik,ik->k", mixing, mixing), kind="stable")
        rotation = solution.rotation[order]
        sources = multiply(rotation, white.series, team)
        return Components(sources, rotation @ white.unmixing, mixing[:, order], solution)


def _rotation_from(rows: np.ndarray) -> np.ndarray:
    """The orthogonal matrix whose first rows are nearest to these; spare ones are dropped."""
    k = rows.shape[1]
    square = np.zeros((k, k))
    square[: len(rows)] = rows[:k]
    return nearest_rotation(square)
