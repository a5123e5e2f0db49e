"""The one path from standardised series to components: whiten, rotate, order and sign."""

from bisect import bisect

import numpy as np

from comove._backend import choose_backend
from comove.ica._model import LinearModel
from comove.ica._optimizer.rotations import nearest_rotation, reorthogonalize
from comove.ica._options import Options, Solution
from comove.ica._whitening import whiten
from comove.runtime._blas import serial_blas
from comove.runtime._memory import available_memory, fits, require_memory
from comove.runtime._threads import Team


def find_components(
    series: np.ndarray, options: Options, guess: np.ndarray | None = None
) -> tuple[LinearModel, Solution | None]:
    """Fit n x T standardised ``series``.

    ``guess`` is an unmixing matrix for these series to start from, with any number of rows.
    """
    kernels = choose_backend(options.backend).ica
    with serial_blas, Team(options.workers) as team:
        mixing, unmixing, sources = _whitened(series, options, team)
        start = None if guess is None else _rotation_from(guess @ mixing, team)
        if (solution := options.rotate(sources, start, team)) is not None:
            explained = np.square(mixing @ solution.rotation.T).sum(axis=0)
            rotation = solution.rotation.take((-explained).argsort(kind="stable"), axis=0)
            sources = kernels.combine_series(rotation, sources, team, out=sources)
            unmixing, mixing = rotation @ unmixing, mixing @ rotation.T
        signs = kernels.orient(sources, team)
    return LinearModel(mixing * signs, unmixing * signs[:, None], sources), solution


def require_feasible(stocks: int, days: int, options: Options) -> None:
    """Raise a MemoryError, with the number of components that would fit, if these will not."""

    def need(n: int) -> float:
        whitening = 8 * (stocks * days + 4 * min(stocks, days) ** 2 + 2 * n * (days + 2 * stocks))
        return whitening + options.memory(n, days)

    asked = options.components(stocks, days)
    if (stocks <= 30 and days <= 10_000) or fits(need(asked)):
        return
    most = bisect(range(1, asked), 0.9 * available_memory(), key=need)
    advice = f"n_components={most} would fit" if most else "Use fewer stocks or days"
    if type(options)().memory(asked, days) < options.memory(asked, days):
        advice += ", and the default solver needs far less memory"
    job = f"{options.title} with {asked:,} components of {stocks:,} stocks x {days:,} days"
    require_memory(need(asked), job, advice)


def _whitened(series: np.ndarray, options: Options, team: Team) -> LinearModel:
    most = options.components(*series.shape)
    if options.scale == "std" or options.method != "pca":
        white, complete = whiten(series, most, team, backend=options.backend)
        # Scaling cannot change an ICA that keeps everything, so it must not change its start.
        if options.scale == "std" or complete:
            return white
    peaks = np.maximum(series.max(axis=1), -series.min(axis=1))
    weights = 1 / np.maximum(peaks, 1)  # Only a flat series peaks below 1.
    return whiten(series, most, team, weights, options.backend)[0]


def _rotation_from(rows: np.ndarray, team: Team) -> np.ndarray:
    """The orthogonal matrix whose first rows are nearest to these; spare ones are dropped."""
    k = rows.shape[1]
    square = np.zeros((k, k))
    square[: len(rows)] = rows[:k]
    return reorthogonalize(nearest_rotation(square, team), team)
