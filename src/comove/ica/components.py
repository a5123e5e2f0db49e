"""From standardised series to components: whiten, rotate, order."""

from typing import NamedTuple

import numpy as np

from comove.ica.options import Options
from comove.ica.rotations import nearest_rotation
from comove.ica.solving import Solution, solve
from comove.ica.whitening import Whitened, whiten
from comove.kernels.backend import choose_backend
from comove.runtime.blas import serial_blas
from comove.runtime.products import multiply
from comove.runtime.threads import Team, spans


class Components(NamedTuple):
    """``sources = unmixing @ series`` and ``mixing`` goes back. PCA has no ``solution``."""

    sources: np.ndarray
    unmixing: np.ndarray
    mixing: np.ndarray
    solution: Solution | None


def find_components(
    series: np.ndarray, options: Options, guess: np.ndarray | None = None
) -> Components:
    """Fit n x T standardised ``series``.

    ``guess`` is an unmixing matrix for these series to start from, with any number of rows.
    """
    with serial_blas, Team(options.workers) as team:
        sources, unmixing, mixing, _ = _whitened(series, options, team)
        solution = None
        if options.method == "jade":
            start = None if guess is None else _rotation_from(guess @ mixing)
            solution = solve(sources, start, options, team)
            explained = np.square(mixing @ solution.rotation.T).sum(axis=0)
            rotation = solution.rotation.take((-explained).argsort(kind="stable"), axis=0)
            sources = multiply(rotation, sources, team, out=sources)
            unmixing, mixing = rotation @ unmixing, mixing @ rotation.T
        signs, orient = np.empty(len(sources)), choose_backend(options.backend).ica.contrast.orient
        rows = spans(len(sources), 1 + 2**19 // series.shape[1])
        team.map(lambda part: orient(sources[part], signs[part]), rows)
    return Components(sources, unmixing * signs[:, None], mixing * signs, solution)


def _whitened(series: np.ndarray, options: Options, team: Team) -> Whitened:
    most = options.components(*series.shape)
    if options.scale == "std" or options.method == "jade":
        white = whiten(series, most, team)
        # Scaling cannot change a JADE that keeps everything, so it must not change its start.
        if options.scale == "std" or white.complete:
            return white
    peaks = np.maximum(series.max(axis=1), -series.min(axis=1))
    return whiten(series, most, team, 1 / np.maximum(peaks, 1))  # only a flat series peaks below 1


def _rotation_from(rows: np.ndarray) -> np.ndarray:
    """The orthogonal matrix whose first rows are nearest to these; spare ones are dropped."""
    k = rows.shape[1]
    square = np.zeros((k, k))
    square[: len(rows)] = rows[:k]
    return nearest_rotation(square)
