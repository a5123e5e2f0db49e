"""Freeing Louvain's groups from the one scale that a resolution sets.

At resolution 2, on a graph where each stock keeps a tenth of the others, Louvain makes about a
dozen groups whether the market has 2 or 40. The correlations show when that is wrong. Each rule
below acts only on plain evidence, so most real panels pass through almost untouched.

The rules compare *kinship*: the mean correlation between two sets of stocks, over the geometric
mean of those within each. It estimates the correlation of the sets' common factors, free of each
stock's own noise: 1 for two halves of one sector and, once the market is regressed out, about 0
for unrelated sectors.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from comove.graph._correlation import Correlation
from comove.graph._settings import Settings

# Parts of a group are strangers if their kinship is this many standard errors below this level.
_STRANGERS, _STANDARD_ERRORS = 0.3, 2
# Groups are one if, market included, they are this near, and far nearer than the furthest pair.
_SAME_DISTANCE, _SAME_SHARE, _SAME_SIZE = 0.05, 0.1, 5
# Groups form families if every pair's kinship lies to one side or the other of a gap this wide.
_FAMILY_GAP, _FAMILY_KINSHIP, _FAMILY_SIZE = 0.4, 0.25, 5
# In a small panel, a stock whose sector is absent still has to keep some links.
_SMALL_PANEL, _STRAY_CORRELATION = 100, 0.03


class _Sums(NamedTuple):
    """Covariances summed over each pair of sets, with each set's size and summed variance."""

    between: np.ndarray
    variances: np.ndarray
    sizes: np.ndarray

    def joined(self, labels: np.ndarray) -> "_Sums":
        members = (np.arange(labels.max() + 1)[:, None] == labels).astype(float)
        between = members @ self.between @ members.T
        return _Sums(between, members @ self.variances, members @ self.sizes)

    def cohesion(self) -> np.ndarray:
        """The root of the mean covariance within each set, times its size. NaN for one stock."""
        pairs = np.where(self.sizes > 1, self.sizes * (self.sizes - 1), np.nan)
        within = (self.between.diagonal() - self.variances) / pairs
        return self.sizes * np.sqrt(np.maximum(within, 1e-3))

    def kinship(self) -> np.ndarray:
        cohesion = self.cohesion()
        return self.between / np.outer(cohesion, cohesion)


def refine(
    labels: np.ndarray, graph: sparse.csr_array, correlation: Correlation, settings: Settings
) -> np.ndarray:
    """Part strangers, join duplicates and families, and let strays go. Labels run from 0."""
    parts = settings.kernels.louvain_within(graph, labels, settings.seed)
    between, with_market = correlation.summed(_membership(parts)), correlation.with_market()
    sizes = np.bincount(parts).astype(float)
    exposure = np.bincount(parts, with_market)
    plain = _Sums(between, sizes, sizes)
    residual = _Sums(
        between - np.outer(exposure, exposure), sizes - np.bincount(parts, with_market**2), sizes
    )
    groups = np.empty(len(sizes), int)
    groups[parts] = labels
    groups = _part_strangers(groups, residual, correlation.days)
    groups = _join_duplicates(plain.joined(groups))[groups]
    groups = _join_families(residual.joined(groups))[groups]
    labels = groups[parts]
    if len(labels) <= _SMALL_PANEL:
        labels = _release_strays(
            labels, correlation.unscaled(settings) / correlation.unit, with_market
        )
    return labels


def _part_strangers(groups: np.ndarray, parts: _Sums, days: int | None) -> np.ndarray:
    """Each part's group, after those that only shared a group for want of room have left it."""
    noise = np.sqrt(np.maximum(parts.between.diagonal(), 0)) / parts.cohesion()
    error = np.outer(noise, noise) / np.sqrt(days or np.inf)
    together = groups[:, None] == groups
    strangers = together & (parts.kinship() + _STANDARD_ERRORS * error < _STRANGERS)
    return _components(together & ~strangers) if strangers.any() else groups


def _join_duplicates(groups: _Sums) -> np.ndarray:
    """Join the pieces of a group so large that it passes for the market."""
    distance = 1 - groups.kinship()
    np.fill_diagonal(distance, np.nan)
    near = min(_SAME_DISTANCE, _SAME_SHARE * np.fmax.reduce(distance, axis=None, initial=0))
    large = groups.sizes >= _SAME_SIZE
    return _components((distance < near) & np.outer(large, large))


def _join_families(groups: _Sums) -> np.ndarray:
    """Join the industries of each sector, where the sectors stand clearly apart."""
    kinship, apart = groups.kinship(), np.arange(len(groups.sizes))
    np.fill_diagonal(kinship, np.nan)
    levels = np.sort(kinship[np.isfinite(kinship)])
    gaps = np.diff(levels) * (levels[1:] > _FAMILY_KINSHIP)
    if gaps.max(initial=0) <= _FAMILY_GAP:
        return apart
    families = _components(kinship > levels[gaps.argmax()])
    # A family of many groups is a market of its own, such as a country, and keeps its sectors.
    return families if np.bincount(families).max() <= _FAMILY_SIZE else apart


def _release_strays(labels: np.ndarray, matrix: np.ndarray, with_market: np.ndarray) -> np.ndarray:
    """Leave alone each stock that, market aside, has next to nothing in common with its group."""
    stocks, sizes = len(labels), np.bincount(labels)[labels]
    residual = matrix - np.outer(with_market, with_market)
    deviation = np.sqrt(np.maximum(residual.diagonal(), 1e-12))
    others = (labels[:, None] == labels) & ~np.eye(stocks, dtype=bool)
    total = (residual / np.outer(deviation, deviation)).sum(axis=1, where=others)
    # Regressing out the mean of n stocks lowers every correlation by about 1 / (n - 1).
    bond = total / np.maximum(sizes - 1, 1) + 1 / (stocks - 1)
    typical = np.bincount(labels, bond)[labels] / sizes
    # A group of over a third of the stocks leaves with the market, so its residuals say little.
    strays = (bond < np.minimum(_STRAY_CORRELATION, typical / 2)) & (3 * sizes <= stocks)
    return np.where(strays, labels.max() + strays.cumsum(), labels)


def _membership(labels: np.ndarray) -> sparse.csr_array:
    """Sets x members, with a 1 for each member."""
    starts = np.concatenate([[0], np.bincount(labels).cumsum()])
    return sparse.csr_array((np.ones(len(labels)), labels.argsort(kind="stable"), starts))


def _components(linked: np.ndarray) -> np.ndarray:
    """Connected components, of a graph so small that SciPy's checks would take longer."""
    leaders = np.arange(len(linked))
    while True:
        lowest = np.where(linked | linked.T, leaders, leaders[:, None]).min(axis=1)
        lowest = np.minimum(lowest, leaders)
        if (lowest == leaders).all():
            return np.unique(leaders, return_inverse=True)[1]
        leaders = lowest[lowest]
