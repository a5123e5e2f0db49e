"""Ranks, for Spearman's correlation."""

from typing import Any

import numpy as np

from comove.kernels._graph import native
from comove.runtime._checks import as_floats, check_finite
from comove.runtime._memory import require_memory
from comove.runtime._threads import Team, spans

_VALUES_PER_TASK = 70_000
_MOST_DAYS = 2**31 - 64


def average_ranks(x: Any, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.average_ranks`."""
    x = as_floats(x, "x", ("days", "stocks"))
    return _rank(x, np.arange(x.shape[1]), False, workers).T


def rank_scores(x: np.ndarray, order: np.ndarray, *, workers: int | None = None) -> np.ndarray:
    """Compiled twin of :func:`comove.reference.rank_scores`."""
    x = as_floats(x, "x", ("days", "stocks"))
    if np.shape(order) != x.shape[1:]:
        raise ValueError(f"order must list each of the {x.shape[1]} columns once")
    return _rank(x, np.argsort(order), True, workers)


def _rank(x: np.ndarray, rows: np.ndarray, standardize: bool, workers: int | None) -> np.ndarray:
    days, stocks = x.shape
    if days > _MOST_DAYS:
        raise ValueError(f"a column may have {_MOST_DAYS:,} values at most, and has {days:,}")
    require_memory(8 * days * (stocks + 12), f"Ranking {stocks:,} stocks x {days:,} days")
    out, rows = np.empty((stocks, days)), rows.astype(np.int64, copy=False)
    parts = spans(stocks, max(1, _VALUES_PER_TASK // days))
    with Team(workers) as team:
        finite = team.map(lambda part: native.rank(x[:, part], rows[part], standardize, out), parts)
    if not all(finite):
        check_finite(x, "x")
    return out
