"""The contrast from the cumulant tensor: about n^5 operations a step, however many the days."""

from types import ModuleType

import numpy as np

from comove._contracts.pairs import pairs
from comove.ica._jade.contractions.base import Contraction, Evaluation
from comove.runtime._frozen import cached
from comove.runtime._products import gram, multiply
from comove.runtime._threads import Team, spans


class TensorContraction(Contraction):
    """``matrices`` holds lower triangles down its columns, to be multiplied by ``weights``.

    With M that weighted array, ``|C_pp|^2`` is the quartic form in ``u_p`` that ``M M'`` gives.
    """

    has_hessian = True

    def __init__(
        self, matrices: np.ndarray, weights: np.ndarray, n: int, backend: ModuleType, team: Team
    ) -> None:
        super().__init__(n, backend, team)
        self.matrices, self.weights = matrices, weights

    @cached
    def quartic(self) -> np.ndarray:
        """The form in float32, made fully symmetric so that one product gives the Hessian too."""
        weighted, weights = (
            np.empty_like(self.matrices, np.float32),
            self.weights.astype(np.float32),
        )

        def weigh(rows: slice) -> None:
            weighted[rows] = self.matrices[rows]
            weighted[rows] *= weights

        self.team.map(weigh, spans(len(weighted), 1 + 2**18 // len(weights)))
        quartic = gram(weighted, self.team, lower=True)
        self.backend.tensor.symmetrize_tensor(quartic, self.n, self.team)
        return quartic

    def __call__(self, rotation: np.ndarray) -> Evaluation:
        return _TensorEvaluation(self, rotation)


class _TensorEvaluation(Evaluation):
    def __init__(self, tensor: TensorContraction, rotation: np.ndarray) -> None:
        self._tensor, self._rotation, self._axes = tensor, rotation, rotation.T.copy()
        self._squares = tensor.passes.pair_products(self._axes)
        if rotation.dtype == np.float32:
            self._images = multiply(tensor.quartic, self._squares, tensor.team)
        else:
            counts = pairs(tensor.n).counts[:, None]
            diagonals = multiply(tensor.matrices.T, self._squares * counts, tensor.team)
            diagonals *= tensor.weights[:, None] ** 2
            self._images = multiply(tensor.matrices, diagonals, tensor.team) * counts
        self.overlaps = tensor.passes.apply_triangles(self._images, self._axes).T @ self._axes

    def curvature(self) -> tuple[np.ndarray, np.ndarray]:
        if self._rotation.dtype != np.float32:
            return self._rough.curvature()
        strengths = self.overlaps.diagonal()
        size = strengths[:, None] + strengths
        return size - 6 * (self._images.T @ self._squares), size

    def hessian(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self._rotation.dtype != np.float32:
            return self._rough.hessian()
        return self._images, self._axes, self.overlaps

    @cached
    def _rough(self) -> Evaluation:
        return self._tensor(self._rotation.astype(np.float32))
