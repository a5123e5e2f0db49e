"""One trust-region optimiser over the rotations, for any objective.

Each step is Newton's on a model of the Hessian, which is exact or learns as it goes. The work is
in float32 for as long as that makes progress, and float64 always has the last word.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from comove._contracts.ica import Curvature, IcaKernels
from comove.ica._optimizer.rotations import reorthogonalize
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

_STALE = 0.1  # how far an axis may move before the curvature is measured again
_SETTLED = 1e-3  # the stationarity below which a slightly skewed rotation would mislead
_NOISE = 3e-7  # an angle whose effect float32's rounding would hide


def optimizer_memory(n: int, days: int) -> float:
    """The bytes that a climb takes, with its start and its threads' sums."""
    return 4 * n * (60 * n + 6 * min(days, 10 * n) + 10_000) + 8 * days


class Objective(Protocol):
    """A sum of one function of each row of a rotation. ``_contracts.ica`` defines its moments."""

    relative: bool
    """Whether a pair's gradient is judged relative to ``H_pp + H_qq``."""
    radius: float
    """The furthest that a step may move an axis, in radians."""
    accuracy: float
    """The relative error left in a step: the smaller, the more that an evaluation costs."""

    def estimate(
        self, rotation: np.ndarray, curvature: bool
    ) -> tuple[np.ndarray, Curvature | None]:
        """The moments in float32 and, if it is asked for or comes free, the curvature."""

    def evaluate(self, rotation: np.ndarray) -> np.ndarray:
        """The moments in float64."""


class Point(NamedTuple):
    """A float64 rotation, and what was measured there in either precision."""

    rotation: np.ndarray
    moments: np.ndarray
    gradient: np.ndarray
    stationarity: float
    curvature: Curvature | None

    @property
    def precise(self) -> bool:
        return self.moments.dtype == np.float64


class Ascent:
    """Climbs one objective or several in turn, for at most ``max_iter`` steps in all."""

    def __init__(self, max_iter: int, kernels: IcaKernels, team: Team, bar: Progress) -> None:
        self.max_iter, self.kernels, self.team, self._bar = max_iter, kernels, team, bar
        self.steps = 0

    def approach(self, objective: Objective, rotation: np.ndarray, goal: float) -> np.ndarray:
        """The rotation one step past the first whose stationarity meets a loose goal."""
        climb = _Climb(objective, rotation, goal, self)
        while climb.point.stationarity > goal and self._may_go_on(climb) and not climb.stalled:
            climb.step(precise=False)
        return climb.propose(0)[0] if self.steps < self.max_iter else climb.point.rotation

    def climb(self, objective: Objective, rotation: np.ndarray, tol: float) -> Point:
        """Where the stationarity meets ``tol``, or the steps or the precision run out.

        The point is orthogonal to rounding, evaluated in float64, and has the last curvature
        that was measured.
        """
        goal = 0.7 * tol  # The margin lets float64 agree at once.
        climb = _Climb(objective, rotation, goal, self)
        floor = max(goal, _NOISE)  # float32 serves down to here.
        while True:
            if not climb.point.precise and (climb.point.stationarity <= floor or climb.stalled):
                floor = max(floor, 2 * climb.confirm())
            point = climb.point
            done = point.stationarity <= tol or (climb.stalled and point.stationarity < 1e-12)
            if (point.precise and done) or not self._may_go_on(climb):
                break
            # Where this step should be the last, float32 would only repeat float64's work.
            climb.step(precise=point.stationarity * climb.rate <= floor)
        if not point.precise:
            climb.confirm()
        return climb.point._replace(curvature=climb.curvature)

    def _may_go_on(self, climb: "_Climb") -> bool:
        """Count one more step, if any is left."""
        if self.steps >= self.max_iter or climb.radius < 1e-15:
            return False
        self.steps += 1
        self._bar.advance(1, "stationarity {:.0e}", climb.point.stationarity)
        return True


class _Climb:
    """The state of one climb: its point, its trust region and its model of the Hessian."""

    def __init__(
        self, objective: Objective, rotation: np.ndarray, goal: float, ascent: Ascent
    ) -> None:
        self._objective, self._goal = objective, goal
        self._kernels, self._team = ascent.kernels, ascent.team
        self.point = self._at(rotation, precise=False, curvature=True)
        assert self.point.curvature is not None
        self.curvature = self.point.curvature
        self._hessian = self._kernels.hessian(self.curvature, self._team)
        self.radius, self._moved, self._skewed = objective.radius, 0.0, True
        self._change: np.ndarray | None = None  # in the moments, over the last step
        self._noise = _NOISE
        self._rates: list[float] = []
        self._best, self._idle, self._patience = math.inf, 0, 40

    @property
    def rate(self) -> float:
        """The factor by which the next step may be expected to cut the stationarity."""
        return max(self._rates, default=1)

    @property
    def stalled(self) -> bool:
        """Whether the stationarity has stopped halving for so long that rounding is suspected."""
        return self._idle >= self._patience or (self.radius < 1e-9 and not self.point.precise)

    def propose(self, goal: float) -> tuple[np.ndarray, np.ndarray, float]:
        """The next rotation, the step to it, and the furthest that it moves an axis."""
        point, exact = self.point, self.curvature.exact
        self._hessian.learn(point.moments.astype(np.float32, copy=False), self._change, self._noise)
        accuracy = min(0.1, point.stationarity**0.5) if exact else self._objective.accuracy
        accuracy = max(accuracy, min(0.5, 0.2 * goal / (point.stationarity or 1)))
        step, length = self._hessian.solve(point.gradient, self.radius, accuracy)
        return self._kernels.retract(point.rotation, step, self._team), step, length

    def step(self, precise: bool) -> None:
        """Try one step, and keep it unless it loses much."""
        point = self.point
        rotation, step, length = self.propose(self._goal)
        # Long float32 steps leave the rotation slightly off orthogonal, which biases the gradient.
        self._skewed |= length > 0.05
        if self._skewed and point.stationarity < _SETTLED:
            rotation, self._skewed = reorthogonalize(rotation, self._team), False
        trial = self._at(rotation, precise, curvature=self._moved + length > _STALE)
        if not self.curvature.exact:
            self._change = (trial.moments - point.moments).astype(np.float32, copy=False)
            self._noise = 0 if point.precise and precise else _NOISE

        # By the trapezium rule the gain is the mean of these two, and no large sum's rounding hides
        # it. A small loss is kept, since most axes have still gained.
        before, after = (float(np.vdot(step, at.gradient)) for at in (point, trial))
        if after > -3 * before:
            self.point, self._moved = trial, self._moved + length
            wider = min(self._objective.radius, 2 * self.radius)
            self.radius = wider if after > -0.7 * before else length / 2
            self._rates = [*self._rates[-1:], min(1, trial.stationarity / point.stationarity)]
            if trial.curvature is not None:
                self.curvature, self._moved = trial.curvature, 0
                self._hessian.reset(self.curvature)
        else:
            self.radius = 0.4 * length
        if self.point.stationarity < self._best / 2:
            self._best, self._idle = self.point.stationarity, 0
        else:
            self._idle += 10 if length < 1e-3 else 1  # Steps that rounding leads are short.

    def confirm(self) -> float:
        """Evaluate the point in float64. Returns float32's error, as a stationarity."""
        estimate, self.point = self.point, self._at(self.point.rotation, precise=True)
        self._change, self._skewed, self.radius = None, False, max(self.radius, 1e-3)
        self._idle, self._patience = 0, 2 * self._patience
        error = estimate.moments - self.point.moments
        np.fill_diagonal(error, self.point.moments.diagonal())
        return self._kernels.skew_gradient(error, self._objective.relative)[1]

    def _at(self, rotation: np.ndarray, precise: bool, curvature: bool = False) -> Point:
        objective, measured = self._objective, None
        if curvature or not precise:
            moments, measured = objective.estimate(rotation.astype(np.float32), curvature)
        if precise:
            rotation = reorthogonalize(rotation, self._team)
            moments = objective.evaluate(rotation)
        gradient, stationarity = self._kernels.skew_gradient(moments, objective.relative)
        return Point(rotation, moments, gradient, stationarity, measured)
