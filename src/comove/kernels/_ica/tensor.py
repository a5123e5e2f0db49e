"""The fourth-order cumulant tensor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from comove.kernels._ica import native
from comove.reference._ica.tensor import checked_cumulants
from comove.runtime._threads import Team, spans

_SHARED_FROM = 1e7  # multiply-adds: below this, starting a thread costs more than it saves
_TASKS = 24
_VALUES_PER_TASK = 2**18


def cumulants(x: Any, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.cumulants`, in memory that does not grow with T."""
    with Team(workers) as team:
        return checked_cumulants(partial(centred_cumulants, team=team), x, copies=1)


def centred_cumulants(x: np.ndarray, mean: np.ndarray, team: Team) -> np.ndarray:
    """The cumulants of ``x - mean``, unchecked."""
    days, n = x.shape
    m = n * (n + 1) // 2
    panels = -(-m // native.MOMENT_PANEL)
    work = days * m * m / 6
    # A few panels are too few to share, so the days are dealt into lanes with sums of their own.
    lanes = int(max(1, min(_TASKS // panels, work / _SHARED_FROM / panels, days / 1024)))
    sums = np.zeros((lanes, m + 1, m))
    blocks = spans(days, min(-(-days // lanes), max(256, _VALUES_PER_TASK // n)))

    def add(task: tuple[int, int, slice]) -> None:
        panel, lane, block = task
        native.add_moments(np.require(x[block], np.float64, "A"), mean, panel, sums[lane])

    for first in range(0, len(blocks), lanes):
        dealt = list(enumerate(blocks[first : first + lanes]))
        tasks = [(panel, lane, block) for panel in range(panels) for lane, block in dealt]
        team.map(add, tasks, share=work > _SHARED_FROM)
    total = sums[0] if lanes == 1 else sums.sum(axis=0)
    total[m] /= days
    _complete(total, n, partial(native.finish_cumulants, total, n, days), team)
    return total[:m]


def symmetrize_tensor(tensor: np.ndarray, n: int, team: Team) -> None:
    """Compiled twin of :func:`comove.reference._ica.tensor.symmetrize_tensor`."""
    _complete(tensor, n, partial(native.symmetrize_tensor, tensor, n), team)


def _complete(tensor: np.ndarray, n: int, fill: Callable[[int, int], None], team: Team) -> None:
    """Fill the lower triangle a slab at a time, and mirror it. Slab i is the rows (i, j)."""

    def complete(slabs: slice) -> None:
        first, last = slabs.start, slabs.stop
        fill(first, last)
        native.mirror_rows(tensor, first * (first + 1) // 2, last * (last + 1) // 2)

    team.map(complete, spans(n, n if n < 32 else 2)[::-1])
