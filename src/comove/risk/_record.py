"""The days that a model remembers, and its volatilities before and after them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from comove._contracts.risk import RiskKernels
from comove.risk._variance import filtered
from comove.runtime._frozen import cached

# ``spans`` counts the rows that each return spans, and holds this for a split-like jump.
JUMP = 0


class Series(NamedTuple):
    """The three kinds of series that have a volatility, as views of one array's columns."""

    factors: np.ndarray
    residuals: np.ndarray
    returns: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, stocks: int) -> "Series":
        return cls(
            values[..., : -2 * stocks], values[..., -2 * stocks : -stocks], values[..., -stocks:]
        )


class Rows(NamedTuple):
    """``values`` holds a :class:`Series` side by side, and ``spans`` is days x stocks."""

    values: np.ndarray
    spans: np.ndarray

    def take(self, days: slice) -> "Rows":
        return Rows(self.values[days], self.spans[days])

    def ordinary(self) -> np.ndarray:
        """The values, with NaN for the jumps and for the returns that span a halt."""
        if (self.spans == 1).all():
            return self.values
        values = self.values.copy()
        _, residuals, returns = Series.of(values, self.spans.shape[1])
        residuals[self.spans != 1] = returns[self.spans != 1] = np.nan
        return values


@dataclass(frozen=True, eq=False)
class Record:
    """At most ``capacity`` days, in the blocks in which they came, so that a new day copies none.

    ``first`` and ``last`` are the exponential averages before and after them.
    """

    blocks: tuple[Rows, ...]
    n_days: int
    capacity: int
    first: np.ndarray
    last: np.ndarray

    @cached
    def rows(self) -> Rows:
        """All the days as one block."""
        if len(self.blocks) == 1:
            return self.blocks[0]
        return Rows(*map(np.concatenate, zip(*self.blocks, strict=True)))

    def extended(self, rows: Rows, kernels: RiskKernels) -> "Record":
        """The record with these days added, and as many of the oldest forgotten as need be."""
        blocks, first = [*self.blocks, rows], self.first
        last = filtered(rows.ordinary(), self.last, kernels)
        n_days = self.n_days + len(rows.values)
        while (excess := n_days - self.capacity) > 0:
            gone, left = blocks[0].take(slice(excess)), blocks[0].take(slice(excess, None))
            first = filtered(gone.ordinary(), first, kernels)
            blocks[:1] = [left] if len(left.values) else []
            n_days -= len(gone.values)
        return Record(tuple(blocks), n_days, self.capacity, first, last)

    def latest(self, count: int) -> Rows:
        """The last ``count`` days, at a cost that does not depend on how many there are."""
        parts = []
        for block in reversed(self.blocks):
            parts.append(block.take(slice(-count, None)))
            if (count := count - len(block.values)) <= 0:
                break
        return Rows(*map(np.concatenate, zip(*parts[::-1], strict=True)))

    def sigmas(self, kernels: RiskKernels) -> np.ndarray:
        """Each value over the volatility that was forecast for it the day before."""
        variances = np.empty_like(self.rows.values)
        filtered(self.rows.ordinary(), self.first, kernels, variances)
        return np.divide(self.rows.values, np.sqrt(variances, out=variances), out=variances)
