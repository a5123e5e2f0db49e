"""Finding JADE's rotation of whitened series, by the route that the cost model chooses."""

from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import NamedTuple

import numpy as np

from comove.ica.contractions import (
    DataContraction,
    Evaluation,
    GramContraction,
    TensorContraction,
)
from comove.ica.costs import choose_route
from comove.ica.lbfgs import Ascent
from comove.ica.options import Options
from comove.ica.products import multiply
from comove.ica.whitening import leading_eigenpairs
from comove.kernels.backend import choose_backend
from comove.reference.ica.jacobi import diagonalize
from comove.reference.ica.pairs import pairs
from comove.runtime.blas import serial_blas
from comove.runtime.progress import Progress
from comove.runtime.threads import Team


class Solution(NamedTuple):
    rotation: np.ndarray
    contrast: float
    converged: bool
    n_iter: int
    solver: str


def solve(white: np.ndarray, start: np.ndarray | None, options: Options, team: Team) -> Solution:
    """The rotation of ``white`` (n x T) that maximises the contrast, sought from ``start``."""
    n, days = white.shape
    if start is not None:
        white = multiply(start, white, team)
    route = choose_route(n, days, options)
    backend = choose_backend(options.backend).ica
    with Progress("JADE", show=options.progress) as progress:
        if route == "jacobi":
            matrices = _matrices(white, backend, options.matrices, team)
            # A pair's stationarity is at most twice its angle.
            swept = diagonalize(
                backend.jacobi.jacobi_sweep, matrices, options.tol / 2, options.max_iter, progress
            )
            contrast = float(np.square(swept.diagonals).sum())
            found = Solution(swept.rotation, contrast, swept.converged, swept.n_iter, "jacobi")
        else:
            ascent = Ascent(
                contraction(route, white, options, team), n, backend.contrast, team, progress
            )
            top = ascent.run(options.tol, options.max_iter, warm=start is not None)
            converged = top.stationarity <= options.tol
            found = Solution(top.rotation, top.contrast, converged, ascent.steps, "lbfgs")
    return found if start is None else found._replace(rotation=found.rotation @ start)


def contraction(
    route: str, white: np.ndarray, options: Options, team: Team
) -> Callable[[np.ndarray], Evaluation]:
    """The contraction of ``white`` that ``route`` names: "tensor", "gram" or "data"."""
    backend = choose_backend(options.backend).ica
    if route == "tensor":
        matrices = _matrices(white, backend, options.matrices, team)
        return TensorContraction(matrices, len(white), backend.contrast, team)
    return {"gram": GramContraction, "data": DataContraction}[route](white, backend.contrast, team)


def contrast_of(sources: np.ndarray, options: Options) -> float:
    """The contrast of white ``sources`` (n x T) as they stand."""
    n, days = sources.shape
    options = replace(options, solver="lbfgs", matrices="all")
    with serial_blas, Team(options.workers) as team:
        evaluate = contraction(choose_route(n, days, options), sources, options, team)
        return float(evaluate(np.eye(n)).overlaps.trace())


def _matrices(white: np.ndarray, backend: ModuleType, which: str, team: Team) -> np.ndarray:
    """The matrices to diagonalise, as lower triangles down the columns."""
    n = len(white)
    weights = np.sqrt(pairs(n).counts)  # C_kl stands for C_lk too
    matrices = backend.tensor.centred_cumulants(white.T, np.zeros(n), team)
    matrices *= weights
    if which == "all":
        return matrices
    # In these coordinates the tensor is a symmetric operator on the symmetric matrices.
    matrices *= weights[:, None]
    values, vectors = leading_eigenpairs(matrices, len(matrices))
    kept = np.argsort(-np.abs(values), kind="stable")[:n]
    return vectors[:, kept] * values[kept] / weights[:, None]
