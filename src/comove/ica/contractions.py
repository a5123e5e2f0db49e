"""Three ways to compute the same exact contrast and gradient.

With ``y = U x`` white, and ``C_pq`` the n x n matrix ``cum(y_p, y_q, y_k, y_l)``, each gives the
overlaps ``H_pq = <C_pp, C_pq>``. The contrast is the trace of H, and its slope as p turns towards
q is ``4 (H_pq - H_qp)``. The precision of the work follows the dtype of U.
"""

from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import NamedTuple

import numpy as np

from comove.ica.products import add_up, gram, multiply, pieces
from comove.reference.ica.pairs import pairs
from comove.runtime.threads import Team, spans

Curvature = Callable[[], tuple[np.ndarray, np.ndarray]]


class Evaluation(NamedTuple):
    """H, and a function that gives a quarter of minus the second derivative in each angle.

    That function also gives the size that the derivative has where the pair is well separated.
    """

    overlaps: np.ndarray
    curvature: Curvature


class TensorContraction:
    """From the cumulant matrices: about n^5 operations a step, whatever the number of days.

    ``matrices`` holds their lower triangles down its columns. With M that array, ``|C_pp|^2`` is
    the quartic form of ``u_p`` whose coefficients are ``M M'``.
    """

    def __init__(self, matrices: np.ndarray, n: int, passes: ModuleType, team: Team) -> None:
        self._matrices, self._n, self._passes, self._team = matrices, n, passes, team
        self._counts = pairs(n).counts

    @cached_property
    def _quartic(self) -> np.ndarray:
        # Made fully symmetric, the same form also gives every pair's exact curvature.
        quartic = gram(self._matrices.astype(np.float32), self._team)
        self._passes.symmetrize_tensor(quartic, self._n)
        counts = self._counts.astype(np.float32)
        quartic *= counts
        quartic *= counts[:, None]
        return quartic

    def __call__(self, rotation: np.ndarray) -> Evaluation:
        squares = self._passes.pair_products(rotation)
        if rotation.dtype == np.float32:
            images = multiply(squares, self._quartic, self._team)
        else:
            diagonals = multiply(squares * self._counts, self._matrices, self._team)
            images = multiply(diagonals, self._matrices.T, self._team) * self._counts
        overlaps = self._passes.apply_triangles(images, rotation) @ rotation.T

        def curvature() -> tuple[np.ndarray, np.ndarray]:
            if rotation.dtype != np.float32:
                return self(rotation.astype(np.float32)).curvature()
            size = overlaps.diagonal()[:, None] + overlaps.diagonal()
            return size - 6 * (images @ squares.T), size

        return Evaluation(overlaps, curvature)


class _DayContraction:
    """From the days themselves: ``H = (Y * K W)' Y``, with ``W = Y^2`` and K a fixed T x T matrix.

    See ``reference.ica.contrast.day_overlaps`` for K. Subclasses differ in how they apply it.
    """

    def __init__(self, white: np.ndarray, passes: ModuleType, team: Team) -> None:
        self._passes, self._team = passes, team
        self._n, self._length = white.shape
        days = np.ascontiguousarray(white.T)
        norms = np.einsum("ti,ti->t", days, days)
        self._days = {array.dtype: array for array in (days, days.astype(np.float32))}
        self._norms = {array.dtype: array for array in (norms, norms.astype(np.float32))}

    def _applier(self, squares: np.ndarray) -> tuple[Callable[[slice], np.ndarray], list[slice]]:
        """A function that gives some rows of ``K @ squares``, and the rows to ask it for."""
        raise NotImplementedError

    def __call__(self, rotation: np.ndarray) -> Evaluation:
        team, days = self._team, self._length
        sources = multiply(self._days[rotation.dtype], rotation.T, team)
        squares = np.square(sources)
        apply, blocks = self._applier(squares)
        images = np.empty_like(squares)

        def overlap(block: slice) -> np.ndarray:
            images[block] = part = apply(block)
            part *= sources[block]
            return part.T @ sources[block]

        def curvature() -> tuple[np.ndarray, np.ndarray]:
            # |C_pp - C_qq|^2 is exact. |C_pq|^2 would cost n times a step, so the stand-in keeps
            # its two largest parts: each day's overlap with itself, and cum(p, p, q, q).
            shares = self._norms[rotation.dtype][:, None] / days

            def sums(block: slice) -> np.ndarray:
                plain, weighted = squares[block], squares[block] * shares[block]
                return np.stack([plain.T @ images[block], plain.T @ plain, weighted.T @ weighted])

            between, moments, own = add_up(team, sums, pieces(days, 2 * squares.size * self._n))
            size = between.diagonal()[:, None] + between.diagonal() - 2 * between + 8
            return size - 4 * own - 8 * (moments / days - 1) ** 2, size

        return Evaluation(add_up(team, overlap, blocks), curvature)


class GramContraction(_DayContraction):
    """K itself, stored in float32: 2 T^2 n operations a step, and nothing of size n^4."""

    def _rows(self, block: slice, dtype: np.dtype, out: np.ndarray | None = None) -> np.ndarray:
        days = self._days[dtype]
        rows = np.matmul(days[block], days.T, out=out)
        self._passes.day_overlaps(rows, block.start, self._norms[dtype], self._n)
        return rows

    @cached_property
    def _stored(self) -> np.ndarray:
        stored = np.empty((self._length, self._length), np.float32)
        self._team.map(lambda block: self._rows(block, stored.dtype, stored[block]), self._blocks)
        return stored

    @cached_property
    def _blocks(self) -> list[slice]:
        return pieces(self._length, self._length**2 * self._n)

    def _applier(self, squares: np.ndarray) -> tuple[Callable[[slice], np.ndarray], list[slice]]:
        if squares.dtype == np.float32:
            stored = self._stored
            return lambda block: stored[block] @ squares, self._blocks
        # float64 serves the last step or two, so its rows are made as they are needed.
        blocks = spans(self._length, min(192, -(-self._length // 2)))
        return lambda block: self._rows(block, squares.dtype) @ squares, blocks


class DataContraction(_DayContraction):
    """K in factors, through each day's pair products: 2 T n^3 operations and the least memory."""

    def _applier(self, squares: np.ndarray) -> tuple[Callable[[slice], np.ndarray], list[slice]]:
        days, length = self._days[squares.dtype], self._length
        _, _, counts, index = pairs(self._n)
        blocks = spans(length, max(256, 2**19 // len(counts)))
        products = self._passes.pair_products
        moments = add_up(self._team, lambda block: products(days[block]).T @ squares[block], blocks)
        moments /= length
        moments[index.diagonal()] -= 1
        offset = 8 - moments[index.diagonal()].sum(axis=0)
        moments *= counts[:, None]

        def apply(block: slice) -> np.ndarray:
            return (products(days[block]) @ moments + offset - 4 * squares[block]) / length

        return apply, blocks
