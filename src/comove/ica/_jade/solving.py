"""Finding JADE's rotation of whitened series, by the route that the cost model chooses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from comove._backend import choose_backend
from comove._contracts.pairs import pairs
from comove.ica._jade.contractions import (
    Contraction,
    DataContraction,
    GramContraction,
    TensorContraction,
)
from comove.ica._jade.costs import choose_route
from comove.ica._jade.start import cold_start
from comove.ica._optimizer.ascent import Ascent
from comove.ica._optimizer.rotations import polished
from comove.ica._options import Options, Solution
from comove.reference._ica.jacobi import diagonalize
from comove.runtime._blas import serial_blas
from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._products import multiply
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

if TYPE_CHECKING:
    from comove.ica._jade.options import JadeOptions


def solve(
    white: np.ndarray, start: np.ndarray | None, options: JadeOptions, team: Team
) -> Solution:
    """The rotation of ``white`` (n x T) that maximises the contrast, sought from ``start``."""
    n, days = white.shape
    route = choose_route(n, days, options)
    backend = choose_backend(options.backend).ica
    if start is None and route != "jacobi":
        # The other contractions have a cheap model of their own to start on.
        start = cold_start(white, route == "tensor", backend, team)
    if start is not None:
        # Along these axes, float32's rounding of a huge component stays out of the faint ones.
        start = polished(polished(start, team), team)
        white = multiply(start, white, team)
    with Progress("JADE", show=options.progress) as bar:
        if route == "jacobi":
            matrices, weights = _matrices(white, options, team)
            matrices *= weights
            # A pair's stationarity is at most twice its angle.
            sweep = backend.jacobi.jacobi_sweep
            swept = diagonalize(sweep, matrices, options.tol / 2, options.max_iter, bar)
            contrast = float(np.vdot(swept.diagonals, swept.diagonals))
            found = Solution(swept.rotation, contrast, swept.converged, swept.n_iter, "jacobi")
        else:
            evaluate = contraction(route, white, options, team)
            ascent = Ascent(evaluate, options.max_iter, backend, team, bar)
            top = ascent.run(options.tol)
            converged = top.stationarity <= options.tol
            found = Solution(top.rotation, top.contrast, converged, ascent.steps, "lbfgs")
    if options.matrices == "eigen":
        found = found._replace(contrast=None)
    return found if start is None else found._replace(rotation=found.rotation @ start)


def contraction(route: str, white: np.ndarray, options: JadeOptions, team: Team) -> Contraction:
    """The contraction of ``white`` that ``route`` names: "tensor", "gram" or "data"."""
    backend = choose_backend(options.backend).ica
    if route == "tensor":
        return TensorContraction(*_matrices(white, options, team), len(white), backend, team)
    return (GramContraction if route == "gram" else DataContraction)(white, backend, team)


def contrast_of(sources: np.ndarray, options: Options) -> float:
    """The contrast of white ``sources`` (n x T) as they stand."""
    n, days = sources.shape
    # One evaluation costs 4 T^2 n operations through K, and 2 T n^3 through its factors.
    with serial_blas, Team(options.workers) as team:
        route = GramContraction if 2 * days < n * n else DataContraction
        evaluate = route(sources, choose_backend(options.backend).ica, team)
        return float(evaluate(np.eye(n)).overlaps.trace())


def _matrices(white: np.ndarray, options: JadeOptions, team: Team) -> tuple[np.ndarray, np.ndarray]:
    """The matrices to diagonalise, as lower triangles down the columns, and their weights."""
    n = len(white)
    weights = np.sqrt(pairs(n).counts)  # C_kl stands for C_lk too
    backend = choose_backend(options.backend).ica
    tensor = backend.tensor.centred_cumulants(white.T, np.zeros(n), team)
    if options.matrices == "all":
        return tensor, weights
    # In these coordinates the tensor is a symmetric operator on the symmetric matrices.
    tensor *= weights
    tensor *= weights[:, None]
    values, vectors = largest_eigenpairs(tensor, len(tensor))
    kept = np.argsort(-np.abs(values), kind="stable")[:n]
    return vectors[:, kept] / weights[:, None], values[kept]
