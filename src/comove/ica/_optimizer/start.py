"""Where the optimiser starts: cheap climbs on objectives that resemble the real one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from comove._contracts.ica import SCORE_DEGREE, IcaKernels, Score
from comove.ica._optimizer.rotations import nearest_rotation, reorthogonalize, unstructured
from comove.runtime._products import multiply
from comove.runtime._threads import Team

_LARGE_DAYS_PER_COMPONENT = 10
_MOMENTUM = 0.8

# y^3 / (1 + 0.15 y^2) is near enough to a cube to find nearly Gaussian sources, and robust enough
# not to settle on single days.
_ROBUST = np.array([1, 0.15, 0, 0])
_FIXED_POINT_TOL = 0.03
_SAMPLE_STEPS = 30


class LargeDays(NamedTuple):
    """The longest of the white days, longest first, as L x n float32, and their leverages.

    On returns, most components end near one of them, and they decide most of the curvature.
    """

    days: np.ndarray
    leverages: np.ndarray
    kurtosis: float
    """The mean excess kurtosis of the sources, were they independent: Mardia's, over all days."""

    @classmethod
    def of(cls, white: np.ndarray) -> LargeDays:
        n, length = white.shape
        norms = np.einsum("it,it->t", white, white)
        count = min(length, _LARGE_DAYS_PER_COMPONENT * n)
        largest = np.argpartition(norms, -count)[-count:]
        largest = largest[np.argsort(-norms[largest], kind="stable")]
        days, leverages = (
            white.T[largest].astype(np.float32),
            (norms[largest] / length).astype(np.float32),
        )
        return cls(days, leverages, float(norms @ norms) / white.size - n - 2)

    def weighted(self) -> np.ndarray:
        """The days, scaled so that their fourth powers are their own parts in JADE's contrast."""
        return self.days * np.sqrt(self.leverages)[:, None]


def cube(n: int, weight: float = 1, linear: float = 0) -> Score:
    """The score ``weight * y^3 + linear * y`` for each of n sources."""
    numerators = np.zeros((SCORE_DEGREE + 1, n))
    numerators[1], numerators[3] = linear, weight
    return Score(numerators, np.array([1.0, 0, 0, 0]))


def momentum_start(large: LargeDays, kernels: IcaKernels, team: Team) -> np.ndarray:
    """Heavy-ball steps on the large days' fourth powers, from the axes nearest to the n largest.

    With few days a component, the climb is mostly components trading one large day for another.
    Momentum carries many such trades at once.
    """
    n = large.days.shape[1]
    rotation = nearest_rotation(large.days[:n] * large.leverages[:n, None], team).astype(np.float64)
    series, score, velocity = large.weighted().T.copy(), cube(n), np.zeros((n, n), np.float32)
    for _ in range(min(32, 12 + n // 12)):
        (moments,) = kernels.score_moments(series, rotation.astype(np.float32), score, None, team)
        kernels.push_velocity(velocity, moments, _MOMENTUM)
        rotation = kernels.retract(rotation, velocity, team)
    return reorthogonalize(rotation, team)


def fixed_point_start(
    series: np.ndarray,
    steps: int,
    kernels: IcaKernels,
    team: Team,
    rotation: np.ndarray | None = None,
) -> np.ndarray:
    """Hyvärinen's (1999) symmetric fixed-point steps, which suit sources of either kurtosis.

    By default they start from one fixed rotation with no structure, since the principal axes can
    be a saddle. A long record then starts on some of its days, and takes more until they suffice.
    """
    n, days = series.shape
    counts, if_heavy = ((max(4096, 80 * n), 400 * n), 15) if rotation is None else ((), 8)
    identity = np.eye(n, dtype=np.float32)
    rotation = nearest_rotation(unstructured(n), team) if rotation is None else rotation
    rotation = rotation.astype(np.float32)
    for count in counts:
        if 2 * count > days:
            break
        # A sample's error of whiteness would drown the little that is not linear in the score.
        sample = some_days(series, count)
        covariance = kernels.score_moments(sample, rotation, cube(n, 0, 1 / count), None, team)[0]
        axes = np.linalg.inv(np.linalg.cholesky(covariance + 1e-4 * identity)) @ rotation
        sample, most = multiply(axes, sample, team), min(steps, _SAMPLE_STEPS)
        turn, found = _fixed_point(sample, identity, most, most, kernels, team)
        rotation = nearest_rotation(turn @ axes, team)
        if found:
            return reorthogonalize(rotation, team)
    return reorthogonalize(_fixed_point(series, rotation, steps, if_heavy, kernels, team)[0], team)


def some_days(series: np.ndarray, count: int) -> np.ndarray:
    """``count`` days, a multiple of 16. Single ones could fall in step with a periodic source."""
    days = series.shape[1]
    if count >= days:
        return series
    firsts = np.linspace(0, days - 16, count // 16).astype(int)
    return series.take((firsts[:, None] + np.arange(16)).ravel(), axis=1, mode="clip")


def _fixed_point(
    series: np.ndarray,
    rotation: np.ndarray,
    steps: int,
    if_heavy: int,
    kernels: IcaKernels,
    team: Team,
) -> tuple[np.ndarray, bool]:
    """The rotation after some steps, and whether it is at rest on clearly non-Gaussian sources.

    It takes ``steps`` at most, and only ``if_heavy`` where the tails are plainly heavy.
    """
    n, days = series.shape
    score = cube(n)._replace(denominator=_ROBUST)
    for step in range(steps):
        moments, slopes = kernels.score_moments(series, rotation, score, "alone", team)
        moments.flat[:: n + 1] -= slopes[:, 0]
        excess = moments.diagonal() / days  # like a kurtosis
        moments *= np.copysign(1, excess)[:, None]
        rotation = nearest_rotation(multiply(moments, rotation, team), team)
        if kernels.skew_gradient(moments, True)[1] < _FIXED_POINT_TOL:
            return rotation, int((abs(excess) < 1.5 * (n / days) ** 0.5).sum()) <= 1
        # Light tails can take long to emerge. Clearly heavy ones are left to the optimiser.
        if step + 1 >= if_heavy and (excess > 0).mean() >= 0.9 and abs(excess).mean() > 0.25:
            break
    return rotation, False
