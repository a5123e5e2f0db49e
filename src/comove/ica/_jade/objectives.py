"""Three ways to compute JADE's exact moments, ``H_pq = <C_pp, C_pq>``.

``C_pq`` is the n x n matrix ``cum(y_p, y_q, y_k, y_l)`` of the white sources. The contrast is the
trace of H, and its derivative as p turns towards q is ``4 (H_pq - H_qp)``. A quarter of the second
derivative of ``|C_pp|^2`` along axis q is ``B_p[q, q] = <C_pp, C_qq> + 2 |C_pq|^2``.
"""

import numpy as np

from comove._contracts.ica import Curvature, IcaKernels
from comove._contracts.pairs import pairs
from comove.ica._optimizer.start import LargeDays, cube
from comove.runtime._memory import fits
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team


def exact_moments(
    white: np.ndarray, rotation: np.ndarray, kernels: IcaKernels, team: Team
) -> np.ndarray:
    """The moments in float64, from the days: 4 T^2 n operations through K, or 2 T n^3 without."""
    n, days = white.shape
    if 2 * days < n * n:
        return kernels.day_gram(white, False, team).moments(rotation, False)[0]
    slices = kernels.cumulant_slices(white, rotation, team)
    return kernels.slice_moments(white, rotation, slices, team)


class _Contrast:
    relative, radius, accuracy = True, 0.3, 0.15

    def __init__(self, white: np.ndarray, kernels: IcaKernels, team: Team) -> None:
        self._white, self._kernels, self._team = white, kernels, team

    def evaluate(self, rotation: np.ndarray) -> np.ndarray:
        return exact_moments(self._white, rotation, self._kernels, self._team)


class TensorContrast(_Contrast):
    """From the square of the cumulant tensor: n^5 / 2 operations a step, with the exact Hessian."""

    def __init__(self, white: np.ndarray, kernels: IcaKernels, team: Team) -> None:
        super().__init__(white, kernels, team)
        tensor = kernels.cumulant_tensor(white, np.float32, team)
        tensor *= np.sqrt(pairs(len(white)).counts, dtype=np.float32)  # C_kl stands for C_lk too
        self._quartic = kernels.quartic(tensor, team)

    def estimate(self, rotation: np.ndarray, curvature: bool) -> tuple[np.ndarray, Curvature]:
        return self._quartic.moments(rotation)


class GramContrast(_Contrast):
    """From K, the Gram matrix of the days' outer products: 2 T^2 n operations a step."""

    def __init__(
        self, white: np.ndarray, large: LargeDays, kernels: IcaKernels, team: Team
    ) -> None:
        super().__init__(white, kernels, team)
        self._large = large.weighted()
        # Without ample room for K, each step computes it again, to the same bits.
        keep = fits(8 * white.shape[1] ** 2)
        self._series = white.astype(np.float32)
        self._gram = kernels.day_gram(self._series, keep, team)
        n, days = white.shape
        # With few days a component, K's diagonal is nearly all of it.
        self._lazy = n * n >= 16 * days
        self._last, self._renewed_at = np.zeros((2, n, n), np.float32)

    def estimate(
        self, rotation: np.ndarray, curvature: bool
    ) -> tuple[np.ndarray, Curvature | None]:
        renewed = self._moved(rotation) if self._lazy else None
        sums = self._gram.moments(rotation, curvature, renewed)
        if not curvature:
            return sums[0], None
        # |C_pq|^2 would cost n steps. Each day's overlap with itself, less 2, stands in for it,
        # with the entries cum(p, p, q, q) where both are weak enough for those to matter.
        diagonal, sizes = sums[1] - 4, sums[0].diagonal().copy()
        if len(weak := np.flatnonzero(sizes < 40)) > 1:
            squares = np.square(multiply(rotation[weak], self._series, self._team))
            shared = gram(squares, self._team) / squares.shape[1] - 1
            diagonal[weak[:, None], weak] += 4 * shared**2
        days = multiply(self._large, rotation.T, self._team)
        return sums[0], Curvature(diagonal, sizes, days, cube(len(sizes)))

    def _moved(self, rotation: np.ndarray) -> np.ndarray:
        """The axes whose product with the rest of K is due again.

        In a long step, a few weak components trade days and the others barely move. Short steps,
        and so all the last ones, are exact.
        """
        step = np.linalg.norm(rotation - self._last, axis=1).max()
        least = 0.07 * step if step > 0.05 else 0
        moved = np.linalg.norm(rotation - self._renewed_at, axis=1) >= least
        self._last, self._renewed_at[moved] = rotation, rotation[moved]
        return moved


class DataContrast(_Contrast):
    """Each ``C_pp`` from the days, and then applied to them: 2 T n^3 operations a step."""

    accuracy = 0.005

    def __init__(self, white: np.ndarray, kernels: IcaKernels, team: Team) -> None:
        super().__init__(white, kernels, team)
        self.series = white.astype(np.float32)
        self._large = LargeDays.of(self.series).weighted()

    def estimate(
        self, rotation: np.ndarray, curvature: bool
    ) -> tuple[np.ndarray, Curvature | None]:
        n, length = self.series.shape
        slices = self._kernels.cumulant_slices(self.series, rotation, self._team)
        moments = self._kernels.slice_moments(self.series, rotation, slices, self._team)
        if not curvature:
            return moments, None
        rows, columns, counts, position = pairs(n)
        weights, axis = counts[:, None].astype(np.float32), np.arange(n)
        matrices = slices.T[:, position]  # C_pp
        shared, own = matrices[:, axis, axis], matrices[axis, axis]  # cum(p, p, q, q), (p, p, p, q)
        kurtoses = shared.diagonal()
        # The entries of <C_pq, C_pr> with an index p are known. The others are sampling noise.
        known = 2 * matrices @ matrices - own[:, :, None] * own[:, None]
        noise = (n - 2) * (n - 1 + np.median(kurtoses)) / length * (1 + shared)
        norms = known[:, axis, axis] + known[:, axis, axis].T - 2 * shared**2 + noise
        diagonal = (weights * slices).T @ slices + 2 * norms
        # <C_pp, C_qr> is mostly C_pp times its own kurtosis. The large days stand for the rest.
        doubled = weights * (kurtoses * slices + 2 * known[:, rows, columns].T)
        doubled[position.diagonal()] = 0
        days = multiply(self._large, rotation.T, self._team)
        sizes, axes = moments.diagonal().copy(), np.eye(n, dtype=np.float32)
        return moments, Curvature(diagonal, sizes, days, cube(n, 1 / 3), doubled, axes)


class Diagonality:
    """The summed squares of any matrices' diagonals, given as float64 columns of triangles."""

    relative, radius, accuracy = True, 0.3, 0.15

    def __init__(self, triangles: np.ndarray, n: int, kernels: IcaKernels, team: Team) -> None:
        self._matrices = triangles.T[:, pairs(n).position]
        self._quartic = kernels.quartic(triangles.astype(np.float32, order="C"), team)

    def estimate(self, rotation: np.ndarray, curvature: bool) -> tuple[np.ndarray, Curvature]:
        return self._quartic.moments(rotation)

    def evaluate(self, rotation: np.ndarray) -> np.ndarray:
        rotated = rotation @ self._matrices @ rotation.T
        return np.einsum("kpp,kpq->pq", rotated, rotated, order="C")
