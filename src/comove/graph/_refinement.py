"""Splitting and merging Louvain's groups where the correlations contradict its one scale.

At resolution 2, on a graph where each stock keeps a tenth of the others, Louvain makes about a
dozen groups whether the market has 2 sectors or 50.

The *factor correlation* of two sets of stocks is the mean correlation between them, over the
geometric mean of those within each. It estimates the correlation of the sets' common factors, free
of each stock's own noise: 1 for two halves of one sector and, once the market is regressed out,
about 0 for unrelated sectors.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from comove.graph._correlation import Correlation
from comove.graph._settings import Settings

# Sets are related above this factor correlation with the market removed.
_RELATED = 0.3
# Two groups are one sector if, with the market left in, their factor correlation is short of 1 by
# less than this share of what it is with the market removed. Neither tells alone: in a crash every
# sector looks like the market, and a sector that holds most of the stocks is removed with it.
_SHORTFALL = 0.1


def refine(
    labels: np.ndarray, graph: sparse.csr_array, correlation: Correlation, settings: Settings
) -> np.ndarray:
    """Split a group whose parts are unrelated, and merge groups that share one factor.

    Labels run from 0. Parts stay or come together only along edges, so every group is connected.
    """
    parts = settings.kernels.louvain_within(graph, labels, settings.seed)
    members, betas = _membership(parts), correlation.with_market()
    group_of = np.empty(members.shape[0], int)
    group_of[parts] = labels
    sizes, exposures = np.bincount(parts), np.bincount(parts, betas)
    sums = correlation.summed(members)
    residual_sums = sums - np.outer(exposures, exposures)
    residual_variances = sizes - np.bincount(parts, betas**2)

    pool = (np.arange(labels.max() + 1)[:, None] == group_of).astype(float)
    plain, residual = (
        _factor_correlation(pool @ between @ pool.T, pool @ variances, pool @ sizes)
        for between, variances in [(sums, sizes), (residual_sums, residual_variances)]
    )
    merged = ((1 - plain < _SHORTFALL * residual) & (residual > 0))[np.ix_(group_of, group_of)]
    unrelated = _factor_correlation(residual_sums, residual_variances, sizes) < _RELATED
    together = group_of[:, None] == group_of
    linked = np.where(together, ~unrelated, merged)
    if (linked == together).all():
        return labels
    reach, adjacent = members @ graph, np.zeros_like(linked)
    adjacent[np.arange(len(sizes)).repeat(np.diff(reach.indptr)), parts[reach.indices]] = True
    linked &= linked.T & adjacent
    starts = np.concatenate([[0], linked.sum(axis=1).cumsum()])
    links = sparse.csr_array(
        (np.ones(starts[-1]), np.flatnonzero(linked) % len(linked), starts), linked.shape
    )
    # On symmetric links the strong components are the components, and need no transpose.
    return connected_components(links, connection="strong")[1][parts]


def _factor_correlation(sums: np.ndarray, variances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From covariances summed over each pair of sets. A set of one stock gets NaN."""
    pairs = np.where(sizes > 1, sizes * (sizes - 1), np.nan)
    # A set with nothing in common can have a mean covariance below 0.
    scale = sizes * np.sqrt(np.maximum((sums.diagonal() - variances) / pairs, 1e-3))
    return sums / np.outer(scale, scale)


def _membership(labels: np.ndarray) -> sparse.csr_array:
    """Sets x members, with a 1 for each member."""
    starts = np.concatenate([[0], np.bincount(labels).cumsum()])
    return sparse.csr_array((np.ones(len(labels)), labels.argsort(kind="stable"), starts))
