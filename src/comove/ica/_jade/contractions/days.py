"""The contrast from the days themselves, with nothing of size n^4.

``H = (Y * K W)' Y``, where Y holds the rotated days, ``W = Y^2``, and K is a T x T matrix that no
rotation changes (see ``reference.ica.contrast.day_overlaps``).
"""

from abc import abstractmethod
from collections.abc import Callable
from types import ModuleType

import numpy as np

from comove._contracts.pairs import pairs
from comove.ica._jade.contractions.base import Contraction, Evaluation, Operator
from comove.runtime._frozen import cached
from comove.runtime._products import add_up, multiply, pieces
from comove.runtime._threads import Team, spans

Rows = Callable[[slice], np.ndarray]


class _DayContraction(Contraction):
    def __init__(self, white: np.ndarray, backend: ModuleType, team: Team) -> None:
        super().__init__(len(white), backend, team)
        self.length = white.shape[1]
        days = np.ascontiguousarray(white.T)
        norms = np.einsum("ti,ti->t", days, days)
        self.days = {array.dtype: array for array in (days, days.astype(np.float32))}
        self.norms = {array.dtype: array for array in (norms, norms.astype(np.float32))}
        self.short_blocks = pieces(self.length, 2 * white.size * self.n)

    @abstractmethod
    def product(self, squares: np.ndarray) -> tuple[Rows, list[slice]]:
        """A function that gives some rows of ``K @ squares``, and the rows to ask it for."""

    def __call__(self, rotation: np.ndarray) -> Evaluation:
        return _DayEvaluation(self, rotation)


class _DayEvaluation(Evaluation):
    def __init__(self, contraction: _DayContraction, rotation: np.ndarray) -> None:
        self._of = contraction
        self._shares = contraction.norms[rotation.dtype] / contraction.length
        sources = multiply(contraction.days[rotation.dtype], rotation.T, contraction.team)
        self._squares, self._images = np.square(sources), np.empty_like(sources)
        rows, blocks = contraction.product(self._squares)

        def overlap(block: slice) -> np.ndarray:
            self._images[block] = part = rows(block)
            part *= sources[block]
            return part.T @ sources[block]

        self.overlaps = add_up(contraction.team, overlap, blocks)

    def curvature(self) -> tuple[np.ndarray, np.ndarray]:
        # |C_pp - C_qq|^2 is exact. |C_pq|^2 would cost n steps, so a stand-in keeps its two
        # largest parts: each day's overlap with itself, and cum(p, p, q, q).
        def sums(block: slice) -> np.ndarray:
            plain = self._squares[block]
            weighted = plain * self._shares[block, None]
            return np.stack([plain.T @ self._images[block], plain.T @ plain, weighted.T @ weighted])

        between, moments, own = add_up(self._of.team, sums, self._of.short_blocks)
        size = between.diagonal()[:, None] + between.diagonal() - 2 * between + 8
        return size - 4 * own - 8 * (moments / self._of.length - 1) ** 2, size

    def local_model(self) -> Operator:
        # K's diagonal is applied afresh, and the rest of K W is frozen: 4 T n^2 operations.
        of = self._of
        days, diagonal = of.days[self._squares.dtype], self._shares**2 + 1 / of.length
        frozen = self._images - self._squares * diagonal[:, None]

        def overlaps(rotation: np.ndarray) -> np.ndarray:
            def overlap(block: slice) -> np.ndarray:
                sources = days[block] @ rotation.T
                return of.passes.weigh_cubes(sources, diagonal[block], frozen[block]).T @ sources

            return add_up(of.team, overlap, of.short_blocks)

        return overlaps


class GramContraction(_DayContraction):
    """K itself, stored in float32: 2 T^2 n operations a step."""

    def product(self, squares: np.ndarray) -> tuple[Rows, list[slice]]:
        if squares.dtype == np.float32:
            stored = self._stored
            return lambda block: stored[block] @ squares, self._blocks
        # float64 serves only the last step or two, so its rows are made as they are needed.
        blocks = spans(self.length, min(192, -(-self.length // 2)))
        return lambda block: self._rows(block, squares.dtype) @ squares, blocks

    def _rows(self, block: slice, dtype: np.dtype, out: np.ndarray | None = None) -> np.ndarray:
        days = self.days[dtype]
        rows = np.matmul(days[block], days.T, out=out)
        self.passes.day_overlaps(rows, block.start, self.norms[dtype], self.n)
        return rows

    @cached
    def _stored(self) -> np.ndarray:
        stored = np.empty((self.length, self.length), np.float32)
        self.team.map(lambda block: self._rows(block, stored.dtype, stored[block]), self._blocks)
        return stored

    @cached
    def _blocks(self) -> list[slice]:
        return pieces(self.length, self.length**2 * self.n)


class DataContraction(_DayContraction):
    """K in factors, through each day's pair products: 2 T n^3 operations and the least memory."""

    def product(self, squares: np.ndarray) -> tuple[Rows, list[slice]]:
        _, _, counts, index = pairs(self.n)
        blocks = spans(self.length, max(256, 2**19 // len(counts)))

        def products(block: slice) -> np.ndarray:
            return self.passes.pair_products(self.days[squares.dtype][block].T.copy())

        moments = add_up(self.team, lambda block: products(block) @ squares[block], blocks)
        moments /= self.length
        moments[index.diagonal()] -= 1
        offset = 8 - moments[index.diagonal()].sum(axis=0)
        moments *= counts[:, None]

        def rows(block: slice) -> np.ndarray:
            return (products(block).T @ moments + offset - 4 * squares[block]) / self.length

        return rows, blocks
