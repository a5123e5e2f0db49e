"""Matrix products, cut into fixed pieces for a team's threads."""

from collections.abc import Callable
from functools import reduce
from itertools import chain
from operator import iadd

import numpy as np

from comove.runtime.threads import Team, spans

TERMS_HELD = 8
_SHARED_FROM = 8e6  # multiply-adds, about a third of a millisecond
_LONGEST_PIECE = 2e9


def pieces(length: int, work: float, shortest: int = 128) -> list[slice]:
    """Cut ``range(length)`` for a job of ``work`` multiply-adds, into a power of two of slices.

    Pieces are short enough for Ctrl-C, and otherwise long enough for BLAS to run at full speed.
    """
    count = 1
    while work / count > _LONGEST_PIECE or (
        count < 16 and work > _SHARED_FROM * count**3 and length >= 2 * count * shortest
    ):
        count *= 2
    return spans(length, -(-length // count))


def add_up(team: Team, term: Callable[[slice], np.ndarray], parts: list[slice]) -> np.ndarray:
    """The sum of ``term(part)``, in a fixed order and with only a few terms held at once."""
    waves = (team.map(term, parts[at : at + TERMS_HELD]) for at in range(0, len(parts), TERMS_HELD))
    return reduce(iadd, chain.from_iterable(waves))


def multiply(a: np.ndarray, b: np.ndarray, team: Team) -> np.ndarray:
    """``a @ b``."""
    work = a.size * b.shape[1]
    if work <= _SHARED_FROM:
        return a @ b
    out = np.empty((len(a), b.shape[1]), a.dtype)
    if len(a) > b.shape[1]:
        team.map(lambda part: np.matmul(a[part], b, out=out[part]), pieces(len(a), work))
    else:
        team.map(lambda part: np.matmul(a, b[:, part], out=out[:, part]), pieces(b.shape[1], work))
    return out


def gram(a: np.ndarray, team: Team) -> np.ndarray:
    """``a @ a.T``, at half the cost of a general product."""
    n, length = a.shape
    work = a.size * n / 2
    if work <= _SHARED_FROM:
        return a @ a.T
    if length > 4 * n and n <= 512:
        return add_up(team, lambda part: a[:, part] @ a[:, part].T, pieces(length, work))
    out = np.empty((n, n), a.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        np.matmul(a[rows], a[columns].T, out=out[rows, columns])
        if rows != columns:
            out[columns, rows] = out[rows, columns].T

    bands = spans(n, min(512, -(-n // 2)))
    tiles = [(rows, columns) for i, rows in enumerate(bands) for columns in bands[:i]]
    team.map(fill, tiles + [(band, band) for band in bands])
    return out
