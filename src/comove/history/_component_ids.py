"""Following components from window to window."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.history._lineage import NOBODY, Lineage, Succession, pair_off

_SAME = 0.8
# Two sources that mix evenly share half of their variance with each of the two that come out.
_LEAST_OVERLAP = 1 / 3
_LEAST_SHARED_DAYS = 20


class Sample(NamedTuple):
    """A window's k sources, k x T, and the n x T ``series`` of the panel's ``columns``.

    The series are returns over ``deviation``, and ``loadings`` (n x k) are in those units too.
    ``portfolios`` (k x n) apply to the returns themselves.
    """

    columns: np.ndarray
    portfolios: np.ndarray
    loadings: np.ndarray
    deviation: np.ndarray
    series: np.ndarray
    sources: np.ndarray
    dates: pd.Index


class ComponentIds(NamedTuple):
    """The ids in use, with the last window's sources and their ``signs``.

    A chain of good matches can end far from where it began, so a source must also agree with the
    portfolio that defined its id. ``first_portfolios`` holds those, over the panel's columns. They
    can be valued long after the two windows have stopped sharing days.
    """

    lineage: Lineage
    last: Sample | None = None
    signs: np.ndarray = np.empty(0)
    first_portfolios: np.ndarray = np.empty((0, 0))


class Followed(NamedTuple):
    """Each source's id, the sign that aligns it, and its match to the id's first window."""

    succession: Succession
    signs: np.ndarray
    first_scores: np.ndarray
    drift: float


def follow_components(ids: ComponentIds, now: Sample) -> tuple[ComponentIds, Followed]:
    """Match a window's sources to those of the last that had any."""
    width = max(ids.first_portfolios.shape[1], now.columns.max() + 1)
    earlier = np.pad(ids.first_portfolios, [(0, 0), (0, width - ids.first_portfolios.shape[1])])
    portfolios, correlation = _over_panel(now, width), _with_last(ids, now, width)
    similarity = np.abs(correlation)
    parents = pair_off(similarity, _SAME)
    matched = np.flatnonzero(parents != NOBODY)
    signs, first_scores = np.ones(len(parents)), np.full(len(parents), np.nan)

    aligning = np.sign(correlation[parents[matched], matched])
    first = _valued(earlier[parents[matched]], now)
    agreement = aligning * np.einsum("kt,kt->k", _unit(first), _unit(now.sources[matched]))
    same = agreement >= _SAME
    parents[matched[~same]], kept = NOBODY, matched[same]
    signs[kept], first_scores[kept] = aligning[same], agreement[same]
    portfolios[kept] = earlier[parents[kept]]

    shares = similarity**2
    lineage, succession = ids.lineage.succeeded(parents, similarity, shares, shares, _LEAST_OVERLAP)
    drift = np.nan if ids.last is None else _drift(ids.last, now)
    state = ComponentIds(lineage, now._replace(series=now.series[:, :0].copy()), signs, portfolios)
    return state, Followed(succession, signs, first_scores, drift)


def _with_last(ids: ComponentIds, now: Sample, width: int) -> np.ndarray:
    """The correlations of the last window's aligned sources with the new ones."""
    if (last := ids.last) is None:
        return np.empty((0, len(now.sources)))
    then = last.dates.get_indexer(now.dates)
    shared = then >= 0
    if shared.sum() >= _LEAST_SHARED_DAYS:
        old, new = last.sources.take(then[shared], axis=1), now.sources.compress(shared, axis=1)
    else:
        old, new = _valued(_over_panel(last, width), now), now.sources
    return ids.signs[:, None] * (_unit(old) @ _unit(new).T)


def _over_panel(sample: Sample, width: int) -> np.ndarray:
    portfolios = np.zeros((len(sample.sources), width))
    portfolios[:, sample.columns] = sample.portfolios
    return portfolios


def _valued(portfolios: np.ndarray, now: Sample) -> np.ndarray:
    """The returns of portfolios over this window, without the stocks that have left."""
    weights = portfolios.take(now.columns, axis=1) * now.deviation
    return (weights.astype(np.float32) @ now.series).astype(np.float64)


def _unit(series: np.ndarray) -> np.ndarray:
    """Rows of mean 0 and length 1, whose products are correlations. A flat row becomes 0."""
    centred = series - series.mean(axis=1, keepdims=True)
    length = np.sqrt(np.einsum("kt,kt->k", centred, centred))
    return centred / np.where(length > 0, length, np.inf)[:, None]


def _drift(last: Sample, now: Sample) -> float:
    """The sine of the angle between two windows' loadings, after the rotation that suits best.

    Unlike plain principal angles, it weighs each direction by its variance, so the noise among the
    weakest components does not swamp it, and it still speaks when every component is kept.
    """
    _, old, new = np.intersect1d(last.columns, now.columns, True, return_indices=True)
    order = new.argsort()
    before, after = last.loadings[old[order]], now.loadings[new[order]]
    if not before.size or not after.size:
        return np.nan
    overlap = np.linalg.svd(before.T @ after, compute_uv=False).sum()
    lengths = np.vdot(before, before) * np.vdot(after, after)
    return float(np.sqrt(max(0, 1 - overlap**2 / lengths)))
