"""Following factors from window to window, by the stocks that they touch.

Their returns would not do: a factor's portfolio hedges out the others, and so changes whenever
another factor comes or goes.
"""

from typing import NamedTuple

import numpy as np

from comove.history._lineage import NOBODY, Lineage, Succession, pair_off

_SAME = 0.7
_LEAST_OVERLAP = 1 / 3


class Loadings(NamedTuple):
    """Stocks x factors, without the market, in the volatilities of the panel's ``columns``."""

    columns: np.ndarray
    values: np.ndarray


class FactorIds(NamedTuple):
    """The ids in use, with their loadings in the last window and in each one's first.

    Both are the panel's columns x ids, with NaN for a stock that was not in that window.
    """

    lineage: Lineage
    last: np.ndarray = np.empty((0, 0))
    first: np.ndarray = np.empty((0, 0))


def follow_factors(ids: FactorIds, now: Loadings) -> tuple[FactorIds, Succession, np.ndarray]:
    """Match a window's factors to those of the last, and give their matches to their first."""
    width = max(len(ids.last), now.columns.max() + 1)
    last, first = (
        np.pad(each, [(0, width - len(each)), (0, 0)], constant_values=np.nan) for each in ids[1:]
    )
    similarity = _cosines(last[now.columns], now.values)
    parents = pair_off(similarity, _SAME)
    matched = np.flatnonzero(parents != NOBODY)
    # A chain of good matches can end far from where it began.
    first_scores = np.full(len(parents), np.nan)
    first_scores[matched] = _cosines(first[now.columns], now.values)[parents[matched], matched]
    kept = first_scores >= _SAME
    parents[~kept], first_scores[~kept] = NOBODY, np.nan

    latest = np.full((width, len(parents)), np.nan)
    latest[now.columns] = now.values
    origins = latest.copy()
    origins[:, kept] = first[:, parents[kept]]
    shares = similarity**2
    lineage, succession = ids.lineage.succeeded(parents, similarity, shares, shares, _LEAST_OVERLAP)
    return FactorIds(lineage, latest, origins), succession, first_scores


def _cosines(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Old x new, each over the stocks that both have, and at least 0."""
    known, old = ~np.isnan(old), np.nan_to_num(old)
    lengths = np.sqrt(np.square(old).sum(axis=0)[:, None] * (known.T @ np.square(new)))
    return (old.T @ new / np.where(lengths > 0, lengths, np.inf)).clip(0)
