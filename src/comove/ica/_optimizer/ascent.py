"""One optimiser over rotations, for any contraction.

It takes preconditioned L-BFGS steps, or Newton steps where the contraction's Hessian comes free.
It works in float32 for as long as that makes progress, and float64 always has the last word.
"""

from functools import partial
from types import ModuleType
from typing import NamedTuple

import numpy as np

from comove.ica._jade.contractions import Contraction, Evaluation
from comove.ica._optimizer.lbfgs import StepMemory
from comove.ica._optimizer.rotations import half_turned, polished
from comove.runtime._products import multiply
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

_RADIUS = 0.3  # the largest angle of a step
_REFRESH = 6  # L-BFGS steps between estimates of the curvature
_FLOOR = 0.15  # a pair counts as at least this stiff, relative to a well separated one
_SETTLED = 1e-4  # the stationarity below which the curvature stays put, and rounding may matter
_PATIENCE = 10  # steps without halving the stationarity, before rounding is suspected
_COASTING_STEPS = 12
_MOMENTUM = 0.8
_AT_REST = 3e-3


class Point(NamedTuple):
    """A float64 rotation, and the contrast there in the working precision."""

    rotation: np.ndarray
    contrast: float
    slopes: np.ndarray
    stationarity: float
    evaluation: Evaluation


class Ascent:
    """Climbs the contrast for at most ``max_iter`` steps."""

    def __init__(
        self,
        contraction: Contraction,
        max_iter: int,
        backend: ModuleType,
        team: Team,
        bar: Progress,
    ) -> None:
        self._contraction, self._max_iter, self._backend = contraction, max_iter, backend
        self._turned = partial(backend.stepping.turned, multiply=partial(multiply, team=team))
        self._team, self._bar = team, bar
        self._memory = StepMemory(contraction.n)
        self._dtype: type = np.float32
        self._stiffness: np.ndarray | None = None
        self.steps = 0

    def run(self, tol: float) -> Point:
        """The point where the climb from the identity ends, evaluated in float64."""
        point = self._coast(self._at(np.eye(self._contraction.n)))
        # The margin lets the float64 check pass at once, whichever way float32 has rounded.
        point = self._summit(point, 0.7 * tol)
        self._dtype = np.float64
        checked = self._at(polished(polished(point.rotation, self._team), self._team))
        if checked.stationarity <= tol and point.stationarity <= tol:
            return checked
        self._forget()
        return self._summit(checked, tol)

    def _summit(self, point: Point, goal: float) -> Point:
        point = self._climb(point, goal)
        while point.stationarity <= goal and (higher := self._off_saddle(point)) is not None:
            point = self._climb(higher, goal)
        return point

    def _forget(self) -> None:
        self._memory.forget()
        self._stiffness = None

    def _at(self, rotation: np.ndarray) -> Point:
        evaluation = self._contraction(rotation.astype(self._dtype, copy=False))
        slopes, stationarity = self._backend.contrast.pair_slopes(evaluation.overlaps)
        contrast = float(evaluation.overlaps.trace(dtype=np.float64))
        return Point(rotation, contrast, slopes, stationarity, evaluation)

    def _count(self, point: Point) -> None:
        self.steps += 1
        self._bar.advance(1, "stationarity {:.0e}", point.stationarity)

    def _coast(self, point: Point) -> Point:
        """Heavy-ball steps on a cheap local model, renewed by one exact evaluation in every few.

        With few days a component, the climb is mostly components trading one large day for
        another. Momentum carries many such trades at once, where L-BFGS takes them in turn.
        """
        best, misses = point, 0
        rotation = point.rotation.astype(np.float32)
        velocity = np.zeros_like(rotation)
        while misses < 2 and best.stationarity > _SETTLED and self.steps < self._max_iter:
            if (model := point.evaluation.local_model()) is None:
                break
            for step in range(_COASTING_STEPS):
                overlaps = model(rotation) if step else point.evaluation.overlaps
                self._backend.stepping.push_velocity(velocity, overlaps, _MOMENTUM)
                rotation = self._turned(rotation, velocity)
            rotation = polished(rotation, self._team)
            point = self._at(rotation.astype(np.float64))
            self._count(point)
            if point.contrast <= best.contrast:
                misses, velocity = misses + 1, np.zeros_like(velocity)
                continue
            best, misses = point, 0
            if velocity.max() < _AT_REST:
                break
        return best

    def _climb(self, point: Point, goal: float) -> Point:
        """Step until the stationarity meets the goal, or the working precision can do no more."""
        radius, drifted = _RADIUS, self._dtype is np.float32
        best, idle, patience = np.inf, 0, _PATIENCE
        while point.stationarity > goal and self.steps < self._max_iter:
            best, idle = (
                (point.stationarity, 0) if point.stationarity < best / 2 else (best, idle + 1)
            )
            if radius < 1e-15 or (idle == patience and self._is_rounding(point)):
                break
            if idle == patience:
                best, patience = np.inf, 2 * patience
            step = self._propose(point, radius, goal)
            largest = float(step.max())
            rotation = self._turned(point.rotation, step.astype(self._dtype, copy=False))
            if self._dtype is np.float32 and largest > 0.05:
                drifted = True
            elif drifted and point.stationarity < _SETTLED:
                # Long float32 steps leave U slightly off orthogonal, which biases the slopes.
                rotation, drifted = polished(rotation, self._team), False
            trial = self._at(rotation)
            gain, expected = trial.contrast - point.contrast, float(np.vdot(step, point.slopes)) / 2
            if abs(gain) < 30 * np.finfo(self._dtype).eps * (point.contrast + step.size):
                # Slopes still tell a gain that the contrast's own rounding hides.
                gain = (expected + float(np.vdot(step, trial.slopes)) / 2) / 2
            if gain > 0:
                if not self._contraction.has_hessian:
                    self._memory.remember(step, point.slopes - trial.slopes)
                point, radius = trial, min(_RADIUS, 2 * max(radius, largest))
                if self._contraction.has_hessian and gain < 0.15 * expected:
                    radius = largest / 2
            else:
                radius = 0.4 * largest
                if radius < 1e-3 * point.stationarity:
                    self._memory.forget()
            self._count(point)
        return point

    def _is_rounding(self, point: Point) -> bool:
        """Whether a stalled climb is led by rounding, rather than by a flat stretch of contrast."""
        if self._dtype is np.float64:
            return point.stationarity < 1e-12
        exact = self._contraction(polished(point.rotation, self._team)).overlaps
        errors = point.slopes - self._backend.contrast.pair_slopes(exact)[0]
        sizes = np.abs(exact.diagonal()) + 1e-8
        sizes = sizes[:, None] + sizes
        return bool(
            np.vdot(errors, errors / sizes) > 0.03 * np.vdot(point.slopes, point.slopes / sizes)
        )

    def _propose(self, point: Point, radius: float, goal: float) -> np.ndarray:
        exact = self._contraction.has_hessian
        due = point.stationarity > _SETTLED and (exact or self.steps % _REFRESH == 0)
        if self._stiffness is None or due:
            bend, size = point.evaluation.curvature()
            floored = np.maximum(np.abs(bend), _FLOOR * size + 1e-12).astype(np.float32, copy=False)
            self._stiffness = np.square(2 * (floored + floored.T))
        # Where a slope is steep for its curvature, this bounds the angle as Jacobi's formula does.
        stiffness = np.sqrt(self._stiffness + np.square(8 * point.slopes))
        if not exact:
            return self._memory.step(point.slopes, stiffness, radius)
        accuracy = max(min(0.1, point.stationarity**0.5), 0.3 * goal / point.stationarity)
        hessian = point.evaluation.hessian()
        return self._backend.stepping.newton_step(
            *hessian, point.slopes, stiffness, radius, accuracy
        )

    def _off_saddle(self, point: Point) -> Point | None:
        """A higher point, if a pair that barely curves downwards gains by turning 45 degrees.

        The contrast is a sinusoid in one pair's angle, so at a stationary point that turn leads
        from a minimum to the maximum. Disjoint pairs are independent, and share an evaluation.
        """
        bend, size = point.evaluation.curvature()
        margin = 0 if self._contraction.has_hessian else 0.1
        p, q = np.nonzero(np.tril(bend <= margin * np.abs(size), -1))
        if not len(p) or self.steps >= self._max_iter:
            return None
        suspects = []
        taken: set[int] = set()
        for at in np.argsort(bend[p, q], kind="stable")[: 4 * len(bend)]:
            if taken.isdisjoint(pair := (p[at], q[at])):
                taken.update(pair)
                suspects.append(pair)
        p, q = np.transpose(suspects)
        before = point.evaluation.overlaps.diagonal()
        after = self._at(half_turned(point.rotation, p, q)).evaluation.overlaps.diagonal()
        gains = after[p] + after[q] > (before[p] + before[q]) * (1 + 1e-4) + 1e-5
        if not gains.any():
            return None
        self._forget()
        higher = self._at(half_turned(point.rotation, p[gains], q[gains]))
        self._count(higher)
        return higher
