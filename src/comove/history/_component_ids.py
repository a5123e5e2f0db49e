"""Following components from window to window."""

from typing import NamedTuple

import numpy as np

from comove.history._lineage import NOBODY, Lineage, Succession, pair_off
from comove.history._window import Factors

_SAME = 0.8
# Two sources that mix evenly share half of their variance with each of the two that come out.
_KINSHIP = 1 / 3
_LEAST_SHARED_DAYS = 20


class Followed(NamedTuple):
    """Each component's id, the sign that aligns it, and its match to the id's first window."""

    succession: Succession
    signs: np.ndarray
    first_scores: np.ndarray
    drift: float


class ComponentIds:
    """Gives each window's components their ids, in order of time.

    A chain of good matches can end far from where it began, so a source must also agree with the
    portfolio that defined its id. That portfolio can be valued long after the two windows have
    stopped sharing days.
    """

    def __init__(self, stocks: int) -> None:
        self._lineage = Lineage(_KINSHIP)
        self._last: Factors | None = None
        self._signs = np.empty(0)
        self._first_weights = np.empty((0, stocks))

    def follow(self, now: Factors) -> Followed:
        """Match the next window's components to those of the last that had any."""
        weights = self._weights(now)
        correlation = self._with_last(now)
        similarity = np.abs(correlation)
        parents = pair_off(similarity, _SAME)
        matched = np.flatnonzero(parents != NOBODY)
        signs, first_scores = np.ones(len(parents)), np.full(len(parents), np.nan)
        aligning = np.sign(correlation[parents[matched], matched])
        first = _portfolios(self._first_weights[parents[matched]], now)
        agreement = aligning * np.einsum("kt,kt->k", _unit(first), _unit(now.sources[matched]))
        same = agreement >= _SAME
        parents[matched[~same]], kept = NOBODY, matched[same]
        signs[kept], first_scores[kept] = aligning[same], agreement[same]
        weights[kept] = self._first_weights[parents[kept]]

        shares = similarity**2
        succession = self._lineage.succeed(parents, similarity, shares, shares)
        drift = np.nan if self._last is None else _drift(self._last, now)
        self._last, self._signs, self._first_weights = now, signs, weights
        return Followed(succession, signs, first_scores, drift)

    def _with_last(self, now: Factors) -> np.ndarray:
        """The correlations of the last window's aligned sources with the new ones."""
        last = self._last
        if last is None:
            return np.empty((0, len(now.sources)))
        then = last.dates.get_indexer(now.dates)
        shared = then >= 0
        if shared.sum() >= _LEAST_SHARED_DAYS:
            old, new = last.sources[:, then[shared]], now.sources[:, shared]
        else:
            old, new = _portfolios(self._weights(last), now), now.sources
        return self._signs[:, None] * (_unit(old) @ _unit(new).T)

    def _weights(self, factors: Factors) -> np.ndarray:
        """The unmixing matrix over every stock of the panel, in the returns' own units."""
        weights = np.zeros((len(factors.sources), self._first_weights.shape[1]))
        weights[:, factors.columns] = factors.fit.unmixing / factors.fit.deviation
        return weights


def _portfolios(weights: np.ndarray, now: Factors) -> np.ndarray:
    """The returns of portfolios over this window, without the stocks that have left."""
    exposures = weights.take(now.columns, axis=1) * now.fit.deviation
    return (exposures.astype(np.float32) @ now.series).astype(np.float64)


def _unit(series: np.ndarray) -> np.ndarray:
    """Rows of mean 0 and length 1, whose products are correlations. A flat row becomes 0."""
    centred = series - series.mean(axis=1, keepdims=True)
    length = np.sqrt(np.einsum("kt,kt->k", centred, centred))
    return centred / np.where(length > 0, length, np.inf)[:, None]


def _drift(last: Factors, now: Factors) -> float:
    """The sine of the angle between two windows' loadings, after the rotation that suits best.

    Unlike plain principal angles, it weighs each direction by its variance, so the noise among the
    weakest components does not swamp it, and it still speaks when every component is kept.
    """
    _, old, new = np.intersect1d(last.columns, now.columns, True, return_indices=True)
    if not len(new):
        return np.nan
    order = new.argsort()
    before, after = last.fit.loadings[old[order]], now.fit.loadings[new[order]]
    overlap = np.linalg.svd(before.T @ after, compute_uv=False).sum()
    return float(
        np.sqrt(max(0, 1 - overlap**2 / (np.vdot(before, before) * np.vdot(after, after))))
    )
