"""Choosing and taking steps over the rotations.

A step is a float32 skew matrix of angles: entry (p, q) turns axis p towards axis q.
"""

import numpy as np

from comove._contracts.ica import SECANTS_KEPT, Curvature
from comove._contracts.pairs import pairs
from comove.reference._ica.evaluation import score_and_slope
from comove.runtime._threads import Team


def skew_gradient(moments: np.ndarray, relative: bool) -> tuple[np.ndarray, float]:
    """``H - H'`` in float32, and its largest entry, each over ``H_pp + H_qq`` if ``relative``."""
    h = moments.astype(np.float64)
    sizes = np.maximum(h.diagonal()[:, None] + h.diagonal(), 1e-8) if relative else 1
    return (h - h.T).astype(np.float32), float((np.abs(h - h.T) / sizes).max())


def push_velocity(velocity: np.ndarray, moments: np.ndarray, momentum: float) -> None:
    """Update a heavy ball's step in place, by each pair's gradient relative to its size."""
    sizes = np.abs(moments.diagonal())
    velocity *= momentum
    velocity += ((moments - moments.T) / (sizes[:, None] + sizes + 1e-8)).clip(-0.4, 0.4)


def retract(rotation: np.ndarray, step: np.ndarray, team: Team) -> np.ndarray:
    """The float64 rotation after a step. The kernel agrees to second order in the step."""
    from scipy.linalg import expm

    return expm(step.astype(np.float64)) @ rotation


class _Hessian:
    """Minus the Hessian takes a step S to ``half - half'``, where ``half_p = S_p (L - B_p)``.

    L is the symmetric part of the moments. ``B_p`` is what :class:`Curvature` gives, with only its
    16 weightiest days, and with corrections from the last few steps. Each axis has its own, so one
    step teaches n times as much as it would teach L-BFGS (Griewank and Toint, 1982).
    """

    def __init__(self, curvature: Curvature, team: Team) -> None:
        self._secants: list[tuple[np.ndarray, np.ndarray]] = []
        self.reset(curvature)

    def reset(self, curvature: Curvature) -> None:
        """Renew all but the corrections."""
        diagonal, sizes, days, score, _, _, exact = self._curvature = curvature
        least = 0.15 * (abs(sizes)[:, None] + abs(sizes)) + 1e-12
        self._metric = np.maximum(abs(sizes[:, None] + sizes - diagonal - diagonal.T), least)
        self._diagonal = np.zeros(diagonal.shape) if exact else diagonal
        if days is not None and score is not None:
            self._weights = score_and_slope(score, days.T)[1]
            ranks = np.argsort(-abs(self._weights) * (days * days).sum(axis=1), kind="stable")
            np.put_along_axis(self._weights, ranks[:, 16:], 0, axis=1)
            self._diagonal = diagonal - self._weights @ (days * days)

    def learn(self, moments: np.ndarray, change: np.ndarray | None, noise: float) -> None:
        """Take the moments at the next step's start, and any change that the last step caused.

        The correction is Powell's symmetric one. It fades as its axis moves, and a step whose
        angles are no larger than ``noise`` teaches little.
        """
        self._multipliers = (moments + moments.T) / 2
        if change is None:
            return
        step = self._step
        fading = np.exp(-3 * _lengths(step))[:, None]
        self._secants = [(fading * a, b) for a, b in self._secants[1 - SECANTS_KEPT :]]
        missing = change + self._multipliers @ step - self._times_own(step)
        np.fill_diagonal(missing, 0)
        probe = step * self._metric
        probe /= _dots(probe, step) + noise**2 * self._metric.sum(axis=1, keepdims=True) + 1e-30
        self._secants.append((fading * (missing - _dots(missing, step) / 2 * probe), probe))

    def solve(
        self, gradient: np.ndarray, radius: float, accuracy: float
    ) -> tuple[np.ndarray, float]:
        """A step that moves no axis further than ``radius``, and the furthest that it moves one.

        Conjugate gradients shrink the residual by ``accuracy``. If they reach the radius first,
        projected heavy-ball moves take over, so that one axis does not hold back the rest.
        """
        preconditioner = np.hypot(self._metric, 2 * gradient.astype(np.float64))
        step, residual = np.zeros(gradient.shape), gradient
        direction = residual / preconditioner
        size = np.vdot(residual, direction)
        enough = accuracy**2 * size
        for _ in range(30 if size else 0):
            image = self._times(direction)
            bend = np.vdot(direction, image)
            if bend <= 0 or _lengths(step + size / bend * direction).max() > radius:
                step = self._project(step, gradient, preconditioner, radius)
                break
            step, residual = step + size / bend * direction, residual - size / bend * image
            before, size = size, np.vdot(residual, residual / preconditioner)
            if size <= enough:
                break
            direction = residual / preconditioner + size / before * direction
        self._step = step
        return step.astype(np.float32), float(_lengths(step).max())

    def _project(
        self, step: np.ndarray, gradient: np.ndarray, preconditioner: np.ndarray, radius: float
    ) -> np.ndarray:
        last = step
        for _ in range(9):
            moved = step + 0.6 * (step - last) + (gradient - self._times(step)) / preconditioner
            shares = radius / np.maximum(_lengths(moved), radius)
            last, step = step, moved * np.minimum(shares[:, None], shares)
        return step

    def _times(self, step: np.ndarray) -> np.ndarray:
        half = step @ self._multipliers - self._times_own(step)
        return half - half.T

    def _times_own(self, step: np.ndarray) -> np.ndarray:
        """Each row of the step times its ``B_p``."""
        _, _, days, _, triangles, axes, _ = self._curvature
        result = self._diagonal * step
        if days is not None:
            result += (self._weights * (step @ days.T)) @ days
        if triangles is not None and axes is not None:
            _, _, counts, position = pairs(len(step))
            result += (
                np.einsum("pij,pj->pi", (triangles.T / counts)[:, position], step @ axes) @ axes.T
            )
        for a, b in self._secants:
            result += a * _dots(b, step) + b * _dots(a, step)
        return result


hessian = _Hessian


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b).sum(axis=1, keepdims=True)


def _lengths(step: np.ndarray) -> np.ndarray:
    return np.linalg.norm(step, axis=1)
