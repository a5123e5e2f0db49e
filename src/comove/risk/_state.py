"""Where each stock stands after a model's last day."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from comove.risk._structure import Structure

if TYPE_CHECKING:
    import pandas as pd

    from comove.io._sessions import Clock
    from comove.io._timeline import Frequency


class Position(NamedTuple):
    """Each stock's last price, the rows that it has ``missed`` since, and its move over those rows
    as the factors lead one to expect it.
    """

    prices: np.ndarray
    missed: np.ndarray
    expected: np.ndarray

    @classmethod
    def after(
        cls, prices: np.ndarray, missed: np.ndarray, factors: np.ndarray, structure: Structure
    ) -> Self:
        """At the end of the days that ``factors`` covers."""
        since = np.cumsum(np.vstack([0 * factors[:1], factors[::-1][: missed.max()]]), axis=0)
        return cls(
            prices, missed, np.vecdot(structure.exposures, since[missed.clip(0, len(factors))])
        )


class Feed(NamedTuple):
    """What a model needs to join the next prices to its last.

    The position's prices are real only if ``quoted``, and otherwise compounded from returns.
    Cleaning has changed some returns of the ``mended`` stocks. The rows of a week or month that is
    not over are ``held`` back.
    """

    position: Position
    mended: np.ndarray
    held: np.ndarray
    held_dates: pd.Index | None = None
    quoted: bool = False
    frequency: Frequency | None = None
    clock: Clock | None = None
    forgotten: int = 0
