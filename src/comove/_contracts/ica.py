"""What the kernels for ICA and their twins share.

Series are rows, n x T, and a rotation U gives the sources ``y = U x``. Each objective is a sum of
one function of each row of U, and is known to the optimiser by its *moments* H: ``H_pq`` is the
derivative of term p as axis p turns towards axis q. The gradient in that angle is ``H_pq - H_qp``.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from comove._contracts.diagonalization import JointDiagonalization
from comove.runtime._checks import as_reals, check_finite
from comove.runtime._memory import require_memory
from comove.runtime._progress import Progress
from comove.runtime._threads import Team

Slopes = Literal["pairwise", "alone"] | None

SCORE_DEGREE = 7
SECANTS_KEPT = 4


class Score(NamedTuple):
    """A rational function for each of n sources, as float64 coefficients in rising order.

    Column p of ``numerators`` (8 x n) is a polynomial in ``y_p``. All are divided by
    ``denominator``, a positive cubic in ``y_p^2``.
    """

    numerators: np.ndarray
    denominator: np.ndarray


class Curvature(NamedTuple):
    """What is known of ``B_p``, the second derivatives of term p along the axes. All is float32.

    Attributes
    ----------
    diagonal : array, n x n
        ``B_p[q, q]``, at row p and column q.
    sizes : array, n
        The diagonal of the moments. A pair's curvature is ``sizes_p + sizes_q`` less its two
        entries of ``diagonal``.
    days, score : array, L x n, and Score
        The largest days' sources. Each adds ``score_p'(y_p) y y'`` to ``B_p``.
    triangles, axes : arrays, m x n and n x n
        Adds ``axes @ A_p @ axes.T`` to ``B_p``, where column p of ``triangles`` is the lower
        triangle of ``A_p``, with the entries off the diagonal doubled.
    exact : bool
        The triangles are the whole of ``B_p``. Otherwise they must add nothing to its diagonal.
    """

    diagonal: np.ndarray
    sizes: np.ndarray
    days: np.ndarray | None = None
    score: Score | None = None
    triangles: np.ndarray | None = None
    axes: np.ndarray | None = None
    exact: bool = False


class Hessian(Protocol):
    """A model of the Hessian, which learns from the steps that it proposes."""

    def reset(self, curvature: Curvature) -> None: ...
    def learn(self, moments: np.ndarray, change: np.ndarray | None, noise: float) -> None: ...
    def solve(
        self, gradient: np.ndarray, radius: float, accuracy: float
    ) -> tuple[np.ndarray, float]: ...


class DayGram(Protocol):
    """JADE's moments through the T x T matrix that no rotation changes."""

    def moments(
        self, rotation: np.ndarray, curvature: bool, renewed: np.ndarray | None = None
    ) -> np.ndarray: ...


class Quartic(Protocol):
    """The moments of the summed squares of some matrices' diagonals, with the exact Hessian."""

    def moments(self, rotation: np.ndarray) -> tuple[np.ndarray, Curvature]: ...


class IcaKernels(Protocol):
    """What either back end offers the solvers. These trust their arguments; the twins say more."""

    def cumulant_tensor(self, series: np.ndarray, dtype: type, team: Team) -> np.ndarray: ...
    def diagonalize(
        self, triangles: np.ndarray, tol: float, max_sweeps: int, progress: Progress
    ) -> JointDiagonalization: ...
    def quartic(self, triangles: np.ndarray, team: Team) -> Quartic: ...
    def day_gram(self, series: np.ndarray, keep: bool, team: Team) -> DayGram: ...
    def cumulant_slices(
        self, series: np.ndarray, rotation: np.ndarray, team: Team
    ) -> np.ndarray: ...
    def slice_moments(
        self, series: np.ndarray, rotation: np.ndarray, slices: np.ndarray, team: Team
    ) -> np.ndarray: ...
    def score_moments(
        self, series: np.ndarray, rotation: np.ndarray, score: Score, slopes: Slopes, team: Team
    ) -> np.ndarray: ...
    def histograms(
        self, series: np.ndarray, rotation: np.ndarray, knee: float, bins: int, team: Team
    ) -> np.ndarray: ...
    def skew_gradient(self, moments: np.ndarray, relative: bool) -> tuple[np.ndarray, float]: ...
    def push_velocity(self, velocity: np.ndarray, moments: np.ndarray, momentum: float) -> None: ...
    def retract(self, rotation: np.ndarray, step: np.ndarray, team: Team) -> np.ndarray: ...
    def hessian(self, curvature: Curvature, team: Team) -> Hessian: ...
    def series_gram(self, series: np.ndarray, team: Team) -> np.ndarray: ...
    def combine_series(
        self, matrix: np.ndarray, series: np.ndarray, team: Team, out: np.ndarray | None = None
    ) -> np.ndarray: ...
    def orient(self, sources: np.ndarray, team: Team) -> np.ndarray: ...


def checked_moments(
    compute: Callable[[np.ndarray, np.ndarray], np.ndarray],
    x: ArrayLike,
    name: str,
    entries: Callable[[int], float],
) -> np.ndarray:
    """``compute(x, mean)``, which holds ``entries(n)`` numbers at most, if the input is sound."""
    x = as_reals(x, "x", ("days", "series"))
    days, n = x.shape
    require_memory(8 * entries(n), f"The {name} of {n:,} series")
    with np.errstate(all="ignore"):
        mean = np.einsum("ti->i", x, dtype=np.float64, casting="same_kind") / days
        if not np.isfinite(mean).all():
            check_finite(x, "x")
        result = compute(x, mean)
    # No sum is larger than some series' own. Those lie on the diagonal, or among n x n^2 entries.
    if not np.isfinite(result.diagonal() if len(result) == result.shape[1] else result).all():
        raise ValueError("the powers of x overflow float64; scale it down first")
    return result
