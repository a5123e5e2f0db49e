"""One optimiser over rotations, for any contraction.

A few fixed-point steps find the large components. Preconditioned L-BFGS does the rest in float32
for as long as that makes progress, and float64 always has the last word.
"""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np

from comove.ica.contractions import Curvature, Evaluation
from comove.ica.rotations import nearest_rotation, polished, turned
from comove.ica.steps import StepMemory
from comove.runtime.progress import Progress
from comove.runtime.threads import Team

_FIXED_POINT_STEPS = 15
_FIXED_POINT_GAIN = 3e-3
_LARGEST_ANGLE = 0.5
_REFRESH = 3
_FLOOR = 0.15
_HYP = 1.5
_SETTLED = 1e-4  # the stationarity below which float32's rounding may begin to matter
_PATIENCE = 6


class Point(NamedTuple):
    """A float64 rotation, and the contrast there in the working precision."""

    rotation: np.ndarray
    strengths: np.ndarray
    contrast: float
    slopes: np.ndarray
    stationarity: float
    curvature: Curvature


class Ascent:
    """Climbs the contrast from the identity until its stationarity is at most ``tol``."""

    def __init__(
        self,
        contraction: Callable[[np.ndarray], Evaluation],
        n: int,
        passes: ModuleType,
        team: Team,
        progress: Progress,
    ) -> None:
        self._contraction, self._passes = contraction, passes
        self._team, self._progress = team, progress
        self._n, self._pairs = n, np.tri(n, k=-1, dtype=bool)
        self._memory = StepMemory(n * (n - 1) // 2)
        self._dtype: type = np.float32
        self._stiffness = np.empty(0)
        self.steps = 0

    def run(self, tol: float, max_iter: int, warm: bool) -> Point:
        """The point where the climb ends, evaluated in float64."""
        point = self._start(0 if warm else min(_FIXED_POINT_STEPS, max_iter))
        for self._dtype, goal in (np.float32, 0.7 * tol), (np.float64, tol):
            if self._dtype is np.float64:
                point = self._at(polished(polished(point.rotation, self._team), self._team))
            point = self._climb(point, goal, max_iter)
            while self.steps < max_iter and self._dtype is np.float32:
                if (higher := self._off_saddle(point)) is None:
                    break
                point = self._climb(higher, goal, max_iter)
        return point

    def _at(self, rotation: np.ndarray) -> Point:
        return self._point(rotation, self._contraction(rotation.astype(self._dtype, copy=False)))

    def _point(self, rotation: np.ndarray, evaluation: Evaluation) -> Point:
        strengths = evaluation.overlaps.diagonal().astype(np.float64)
        slopes, stationarity = self._passes.pair_slopes(evaluation.overlaps)
        return Point(
            rotation, strengths, float(strengths.sum()), slopes, stationarity, evaluation.curvature
        )

    def _count(self, point: Point) -> None:
        self.steps += 1
        self._progress.advance(note=f"stationarity {point.stationarity:.0e}")

    def _start(self, most: int) -> Point:
        """Fixed-point steps ``U <- polar(H) U``, while they gain much."""
        rotation = np.eye(self._n, dtype=np.float32)
        evaluation = self._contraction(rotation)
        for _ in range(most):
            trial = nearest_rotation(evaluation.overlaps) @ rotation
            outcome = self._contraction(trial)
            before, after = evaluation.overlaps.trace(), outcome.overlaps.trace()
            self.steps += 1
            self._progress.advance()
            if after > before:
                rotation, evaluation = trial, outcome
            if after <= before * (1 + _FIXED_POINT_GAIN):
                break
        return self._point(rotation.astype(np.float64), evaluation)

    def _climb(self, point: Point, goal: float, max_iter: int) -> Point:
        """L-BFGS, until the goal is met or the working precision can do no better."""
        best, idle, age, drifted = np.inf, 0, 0, self._dtype is np.float32
        while self.steps < max_iter:
            if drifted and point.stationarity < _SETTLED:
                # Long float32 steps leave U slightly off orthogonal, which biases the slopes.
                point, drifted = (
                    point._replace(rotation=polished(point.rotation, self._team)),
                    False,
                )
            if point.stationarity <= goal or idle >= _PATIENCE:
                break
            if age % _REFRESH == 0 and not (len(self._stiffness) and point.stationarity < _SETTLED):
                bend, size = (part[self._pairs] for part in point.curvature())
                self._stiffness = np.maximum(np.maximum(np.abs(bend), _FLOOR * size), 1e-12)
            # Where a slope is steep for its curvature, this bounds the angle as Jacobi's does.
            stiffness = 4 * np.sqrt(self._stiffness**2 + (_HYP * point.slopes) ** 2)
            step = self._memory.direction(point.slopes, stiffness)
            largest = float(np.abs(step).max())
            if largest > _LARGEST_ANGLE:
                step *= _LARGEST_ANGLE / largest
            higher = self._search(point, step)
            if higher is None:
                if not self._memory:
                    break
                self._memory.forget()
                continue
            point, age, drifted = higher, age + 1, drifted or largest > 0.05
            self._count(point)
            rounding = point.stationarity < (1e-5 if self._dtype is np.float32 else 1e-13)
            idle = idle + 1 if rounding and point.stationarity > best else 0
            best = min(best, point.stationarity) if rounding else np.inf
        return point

    def _search(self, point: Point, step: np.ndarray) -> Point | None:
        """The first of ever shorter steps that gains, which is then remembered."""
        noise = 30 * float(np.finfo(self._dtype).eps) * (point.contrast + self._n**2)
        for _ in range(6):
            lower: np.ndarray = np.zeros((self._n, self._n), self._dtype)
            lower[self._pairs] = step
            trial = self._at(turned(point.rotation, lower - lower.T, self._team))
            gain = trial.contrast - point.contrast
            if abs(gain) < noise:
                # Slopes still tell a gain that the contrast's own rounding hides.
                gain = step @ (point.slopes + trial.slopes)
            if gain > 0:
                self._memory.remember(step, point.slopes - trial.slopes)
                return trial
            step = step * 0.4
        return None

    def _off_saddle(self, point: Point) -> Point | None:
        """A higher point, if a pair that barely curves downwards gains by turning 45 degrees.

        The contrast is a sinusoid in one pair's angle, so at a stationary point that turn leads
        from a minimum to the maximum. Disjoint pairs are independent, and share an evaluation.
        """
        bend, size = point.curvature()
        p, q = np.nonzero(self._pairs & (bend < 0.1 * np.abs(size)))
        suspects = []
        taken: set[int] = set()
        for at in np.argsort(bend[p, q], kind="stable")[: 4 * self._n]:
            if taken.isdisjoint(pair := (p[at], q[at])):
                taken.update(pair)
                suspects.append(pair)
        if not suspects:
            return None
        p, q = np.transpose(suspects)
        before = point.strengths[p] + point.strengths[q]
        after = self._at(_half_turned(point.rotation, p, q)).strengths
        gains = after[p] + after[q] > before * (1 + 1e-4) + 1e-5
        if not gains.any():
            return None
        self._memory.forget()
        self._stiffness = np.empty(0)
        higher = self._at(_half_turned(point.rotation, p[gains], q[gains]))
        self._count(higher)
        return higher


def _half_turned(rotation: np.ndarray, p: np.ndarray, q: np.ndarray) -> np.ndarray:
    result = rotation.copy()
    result[p], result[q] = (
        (rotation[p] + rotation[q]) / 2**0.5,
        (rotation[q] - rotation[p]) / 2**0.5,
    )
    return result
