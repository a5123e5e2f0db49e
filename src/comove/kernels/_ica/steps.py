"""Choosing and taking steps over the rotations."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from comove._contracts.ica import SECANTS_KEPT, Curvature
from comove.kernels._ica import native
from comove.runtime._products import multiply
from comove.runtime._threads import Team, spans

_LARGEST_SERIAL = 160  # components

push_velocity = native.push_velocity


def skew_gradient(moments: np.ndarray, relative: bool) -> tuple[np.ndarray, float]:
    gradient = np.empty(moments.shape, np.float32)
    return gradient, native.skew_gradient(moments, relative, gradient)


def retract(rotation: np.ndarray, step: np.ndarray, team: Team) -> np.ndarray:
    if len(step) <= _LARGEST_SERIAL:
        native.retract(rotation, step, result := np.empty_like(rotation))
        return result
    # The kernel's series, with its products shared among the threads.
    square = multiply(step, step, team)
    length = (float(np.vdot(square, square)) / 2) ** 0.25
    halvings = math.ceil(math.log2(length / 0.12)) if length > 0.12 else 0
    scale = 0.5**halvings
    change = step * scale + square * (scale**2 / 2)
    if length > 0.004:
        change += multiply(square, step, team) * (scale**3 / 8)
    for _ in range(halvings):
        change = 2 * change + multiply(change, change, team)
    return rotation + multiply(change, rotation.astype(np.float32), team)


class _Hessian:
    def __init__(self, curvature: Curvature, team: Team) -> None:
        self._n = n = len(curvature.sizes)
        days = 0 if curvature.days is None else len(curvature.days)
        secants = 0 if curvature.exact else SECANTS_KEPT
        self._model = native.Hessian(n, days, secants)
        if curvature.triangles is not None:
            shape = len(curvature.triangles), native.padded(n)
            self._triangles = native.aligned(*shape, np.float32, np.zeros)
            self._model.set_triangles(self._triangles)
        self._team, self._rows = team, spans(n, n if n <= _LARGEST_SERIAL else min(256, -(-n // 2)))
        self.reset(curvature)

    def reset(self, curvature: Curvature) -> None:
        diagonal, sizes, days, score, triangles, axes, _ = curvature
        if triangles is not None:
            self._triangles[:, : self._n] = triangles
        self._model.reset(diagonal, sizes, axes, days, *score or ())

    def learn(self, moments: np.ndarray, change: np.ndarray | None, noise: float) -> None:
        self._model.set_moments(moments, change is not None)
        if change is not None:
            self._by_rows(partial(self._model.add_secant, change, noise))

    def solve(
        self, gradient: np.ndarray, radius: float, accuracy: float
    ) -> tuple[np.ndarray, float]:
        model = self._model
        unfinished = model.begin(gradient, radius, accuracy)
        while unfinished:
            self._by_rows(model.multiply)
            unfinished = model.advance()
        step = np.empty_like(gradient)
        return step, model.copy_step(step)

    def _by_rows(self, task: Callable[[int, int], None]) -> None:
        if len(self._rows) == 1:
            task(0, self._n)
        else:
            self._team.map(lambda rows: task(rows.start, rows.stop), self._rows)


hessian = _Hessian
