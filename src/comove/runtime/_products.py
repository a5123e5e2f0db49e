"""Matrix products, cut into fixed pieces for a team's threads."""

from collections.abc import Callable
from functools import reduce
from itertools import chain
from operator import iadd

import numpy as np

from comove.runtime._lapack import lower_gram
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans

TERMS_HELD = 8
_SHARED_FROM = 8e6  # multiply-adds, about a third of a millisecond
_LONGEST_PIECE = 2e9
_LONGEST_SUM = 8192
_SHORTEST = 400
_TILE = 700
_CACHED = 2**16  # values


def pieces(length: int, work: float, longest: int = 2**62) -> list[slice]:
    """Cut ``range(length)`` for a job of ``work`` multiply-adds, into a power of two of slices.

    Pieces are short enough for Ctrl-C, and otherwise long enough for BLAS to run at full speed.
    """
    count = 2 if work > _SHARED_FROM / 2 and length >= _SHORTEST / 2 else 1
    while work / count > _LONGEST_PIECE or (
        count < 16 and work > _SHARED_FROM * count**3 and length >= 2 * count * _SHORTEST
    ):
        count *= 2
    return spans(length, min(-(-length // count), max(longest, _SHORTEST)))


def add_up(team: Team, term: Callable[[slice], np.ndarray], parts: list[slice]) -> np.ndarray:
    """The sum of ``term(part)``, in a fixed order and with only a few terms held at once."""
    if len(parts) == 1:
        return term(parts[0])
    waves = (team.map(term, parts[at : at + TERMS_HELD]) for at in range(0, len(parts), TERMS_HELD))
    return reduce(iadd, chain.from_iterable(waves))


def multiply(a: np.ndarray, b: np.ndarray, team: Team, out: np.ndarray | None = None) -> np.ndarray:
    """``a @ b``. ``out`` may be ``b`` itself, if that is wider than it is tall."""
    work = a.size * b.shape[1]
    if work <= _SHARED_FROM * 4 / a.itemsize:
        return np.matmul(a, b, out=out)
    result = np.empty((len(a), b.shape[1]), a.dtype) if out is None else out
    if len(a) > b.shape[1]:
        team.map(lambda rows: np.matmul(a[rows], b, out=result[rows]), pieces(len(a), work))
    else:
        parts = pieces(b.shape[1], work, longest=_CACHED // len(a))
        team.map(lambda part: np.matmul(a, b[:, part], out=result[:, part]), parts)
    return result


def gram(a: np.ndarray, team: Team, *, lower: bool = False) -> np.ndarray:
    """``a @ a.T``, at half the cost of a general product. ``lower`` may leave the upper unset."""
    n, length = a.shape
    work = a.size * n / 2
    require_memory(a.itemsize * n * n, f"A matrix of {n:,} x {n:,}")
    if work <= _SHARED_FROM:
        return a @ a.T
    if lower and length >= n and n <= _TILE and a.dtype == np.float64 and a.flags.forc:
        return add_up(team, lambda part: lower_gram(a[:, part]), pieces(length, work))
    if length > 4 * n and n <= 256:
        return add_up(team, lambda part: a[:, part] @ a[:, part].T, pieces(length, work))
    out = np.empty((n, n), a.dtype)

    def fill(task: tuple[slice, slice, slice]) -> None:
        rows, columns, terms = task
        if terms.start:
            out[rows, columns] += a[rows, terms] @ a[columns, terms].T
        else:
            np.matmul(a[rows, terms], a[columns, terms].T, out=out[rows, columns])
        if rows != columns and not lower:
            out[columns, rows] = out[rows, columns].T

    # A tile on the diagonal is half the work, so those come last and even out the threads.
    bands = even_spans(n, _TILE)
    tiles = [(rows, columns) for i, rows in enumerate(bands) for columns in bands[:i]]
    for terms in spans(length, _LONGEST_SUM):
        team.map(fill, [(*tile, terms) for tile in [*tiles, *zip(bands, bands, strict=True)]])
    return out


def even_spans(length: int, most: int) -> list[slice]:
    """An even number of near-equal slices of at most ``most`` items."""
    return spans(length, -(-length // (2 * -(-length // (2 * most)))))
