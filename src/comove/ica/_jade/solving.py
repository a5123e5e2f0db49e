"""Finding JADE's rotation of white series, by the route that the cost model chooses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from comove._backend import choose_backend
from comove._contracts.ica import IcaKernels
from comove._contracts.pairs import pairs
from comove.ica._jade.costs import Matrices, choose_route, worth_separating
from comove.ica._jade.objectives import (
    DataContrast,
    Diagonality,
    GramContrast,
    TensorContrast,
    exact_moments,
)
from comove.ica._optimizer.ascent import Ascent, Objective, Point
from comove.ica._optimizer.rotations import mix_pairs
from comove.ica._optimizer.start import LargeDays, cube, fixed_point_start, momentum_start
from comove.ica._options import Options, Solution
from comove.runtime._blas import serial_blas
from comove.runtime._lapack import largest_eigenpairs
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

if TYPE_CHECKING:
    from comove.ica._jade.options import JadeOptions

_FIXED_POINT_STEPS, _KURTOSIS_STEPS = 20, 8
_SPIKY = 4  # the mean excess kurtosis
_SEPARABLE = 3e-3  # the largest angle of the last of them


def solve(
    white: np.ndarray, start: np.ndarray | None, options: JadeOptions, team: Team
) -> Solution:
    """The rotation of ``white`` (n x T) that maximises the contrast, sought from ``start``."""
    kernels = choose_backend(options.backend).ica
    n, days = white.shape
    shape = n, days, options.solver, options.matrices
    with Progress(options.title, show=options.progress) as bar:
        ascent = Ascent(options.max_iter, kernels, team, bar)
        if worth_separating(*shape):
            by_data = DataContrast(white, kernels, team)
            if (near := _separate(by_data.series, start, kernels, team)) is not None:
                return _climb(by_data, near, ascent, options.tol)
            del by_data

        route = choose_route(*shape)
        if route != "jacobi":
            large = LargeDays.of(white)
            route = route if large.kurtosis > _SPIKY else choose_route(*shape, "flat")
            start = momentum_start(large, kernels, team) if start is None else start
            if route == "gram":
                return _climb(GramContrast(white, large, kernels, team), start, ascent, options.tol)
            if route == "data":
                return _climb(DataContrast(white, kernels, team), start, ascent, options.tol)

        # Along the start's axes, float32's rounding of a huge component stays out of faint ones.
        if start is not None:
            white = kernels.combine_series(start, white, team)
        if route == "jacobi":
            found = _sweep(_matrices(white, options.matrices, kernels, team), options, kernels, bar)
        elif options.matrices == "all":
            found = _climb(TensorContrast(white, kernels, team), np.eye(n), ascent, options.tol)
        else:
            diagonality = Diagonality(_matrices(white, "eigen", kernels, team), n, kernels, team)
            found = _climb(diagonality, np.eye(n), ascent, options.tol)
    if options.matrices == "eigen":
        found = found._replace(contrast=None)
    return found if start is None else found._replace(rotation=found.rotation @ start)


def contrast_of(sources: np.ndarray, options: Options) -> float:
    """The contrast of white ``sources`` (n x T) as they stand."""
    kernels = choose_backend(options.backend).ica
    with serial_blas, Team(options.workers) as team:
        return float(exact_moments(sources, np.eye(len(sources)), kernels, team).trace())


def _sweep(
    matrices: np.ndarray, options: JadeOptions, kernels: IcaKernels, bar: Progress
) -> Solution:
    # A pair's stationarity is at most twice its angle.
    swept = kernels.diagonalize(matrices, options.tol / 2, options.max_iter, bar)
    contrast = float(np.vdot(swept.diagonals, swept.diagonals))
    return Solution(swept.rotation, contrast, swept.converged, swept.n_iter, "jacobi")


def _climb(objective: Objective, start: np.ndarray, ascent: Ascent, tol: float) -> Solution:
    top = ascent.climb(objective, start, tol)
    while ascent.steps < ascent.max_iter and (higher := _off_saddle(objective, top)) is not None:
        ascent.steps += 1
        top = ascent.climb(objective, higher, tol)
    contrast = float(top.moments.trace())
    return Solution(top.rotation, contrast, top.stationarity <= tol, ascent.steps, "lbfgs")


def _matrices(white: np.ndarray, which: Matrices, kernels: IcaKernels, team: Team) -> np.ndarray:
    """The matrices to diagonalise, as lower triangles down the columns."""
    weights = np.sqrt(pairs(len(white)).counts)  # C_kl stands for C_lk too
    tensor = kernels.cumulant_tensor(white, np.float64, team)
    tensor *= weights
    if which == "all":
        return tensor
    # In these coordinates the tensor is a symmetric operator on the symmetric matrices.
    tensor *= weights[:, None]
    values, vectors = largest_eigenpairs(tensor, len(tensor))
    kept = np.argsort(-np.abs(values), kind="stable")[: len(white)]
    return vectors[:, kept] / weights[:, None] * values[kept]


def _separate(
    series: np.ndarray, rotation: np.ndarray | None, kernels: IcaKernels, team: Team
) -> np.ndarray | None:
    """A rotation near JADE's optimum, if the series are separable.

    They are if Newton's steps on the summed squared kurtoses, taken as if the sources were
    independent, converge at once. Then so will steps on the contrast.
    """
    n, days = series.shape
    if rotation is None:
        rotation = fixed_point_start(series, _FIXED_POINT_STEPS, kernels, team)
    score, step = cube(n, 1 / days, -3 / days), np.zeros((n, n), np.float32)
    for _ in range(_KURTOSIS_STEPS):
        (moments,) = kernels.score_moments(series, rotation.astype(np.float32), score, None, team)
        moments *= moments.diagonal().copy()[:, None]
        kernels.push_velocity(step, moments, 0)
        rotation = kernels.retract(rotation, step, team)
        if step.max() < _SEPARABLE:
            return rotation
    return None


def _off_saddle(objective: Objective, point: Point) -> np.ndarray | None:
    """A higher rotation, if a pair that barely curves downwards gains by turning 45 degrees.

    The contrast is a sinusoid in one pair's angle, so at a stationary point that turn leads from
    a minimum to the maximum. Disjoint pairs are independent, and share an evaluation.
    """
    assert point.curvature is not None
    diagonal, sizes = point.curvature.diagonal, point.curvature.sizes
    size = sizes[:, None] + sizes
    bend = size - diagonal - diagonal.T
    np.fill_diagonal(bend, np.inf)
    p, q = np.nonzero(bend <= (0 if point.curvature.exact else 0.1) * np.abs(size))
    if not len(p):
        return None
    suspects = []
    taken: set[int] = set()
    for at in np.argsort(bend[p, q], kind="stable")[: 8 * len(bend)]:
        if taken.isdisjoint(pair := (p[at], q[at])):
            taken.update(pair)
            suspects.append(pair)
    p, q = np.transpose(suspects)
    before = point.moments.diagonal()
    trial = mix_pairs(point.rotation, p, q).astype(np.float32)
    after = objective.estimate(trial, False)[0].diagonal()
    gains = after[p] + after[q] > (before[p] + before[q]) * (1 + 1e-4) + 1e-5
    return mix_pairs(point.rotation, p[gains], q[gains]) if gains.any() else None
