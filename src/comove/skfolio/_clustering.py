"""A network's groups, for skfolio's nested and hierarchical optimisers."""

from contextlib import suppress
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from skfolio.cluster import HierarchicalClustering
from sklearn.utils.validation import validate_data

from comove.graph._fit import network
from comove.graph._grouping import UNASSOCIATED
from comove.graph._settings import Method, NoEdgeError


class NetworkClustering(HierarchicalClustering):
    """The groups of :func:`comove.network`, for skfolio's nested and hierarchical optimisers.

    skfolio hands a clusterer the distances ``d = sqrt((1 - correlation) / 2)``, from which the
    correlations are recovered. With ``distance_estimator=SpearmanDistance()`` they are those that
    the default method itself would take. Any other distance is read as ``sqrt(1 - similarity)``,
    which is what ``absolute=True`` and ``power=2`` give.

    Parameters
    ----------
    method, quantile, resolution, rank, ridge, seed, workers
        See :func:`comove.network`.

    Attributes
    ----------
    labels_ : array of int, assets
        0 is the largest group. An unassociated asset joins the group that is nearest on average:
        skfolio would give the label -1 no weight, and a cluster of one far too much.
    n_clusters_ : int
    linkage_matrix_ : array, (assets - 1) x 4
        Ward's linkage that completes every group before it joins two.
    condensed_distance_ : array

    Examples
    --------
    >>> import numpy as np
    >>> import comove as cm
    >>> from comove.skfolio import NetworkClustering
    >>> returns = cm.simulate_market(30, 500, n_sectors=3).prices.pct_change().iloc[1:]
    >>> NetworkClustering().fit(np.sqrt((1 - returns.corr("spearman")) / 2)).n_clusters_
    3
    """

    def __init__(
        self,
        method: Method = "partial",
        *,
        quantile: float = 0.9,
        resolution: float | None = None,
        rank: int | None = None,
        ridge: float | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> None:
        self.method = method
        self.quantile = quantile
        self.resolution = resolution
        self.rank = rank
        self.ridge = ridge
        self.seed = seed
        self.workers = workers

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Group the assets.

        Parameters
        ----------
        X : array, assets x assets
            Their distances.
        y : None

        Returns
        -------
        self
        """
        distance = validate_data(self, X, dtype=np.float64)
        assets = len(distance)
        square = distance.shape == (assets, assets)
        if not square or distance.min() < 0 or distance.diagonal().max() > 1e-4:
            raise ValueError(
                "X must be a matrix of distances, as skfolio's optimisers pass. To group returns, "
                "use comove.network or comove.sklearn.FeatureGroups"
            )
        groups = np.full(assets, UNASSOCIATED)
        if assets >= 3:
            with suppress(NoEdgeError):
                groups = network(matrix=_correlation(distance), **self.get_params()).groups
        self.labels_ = _all_grouped(groups, distance)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.condensed_distance_ = squareform(distance, checks=False)
        self.linkage_matrix_ = _linkage(distance, self.labels_)
        return self


def _correlation(distance: np.ndarray) -> np.ndarray:
    """The correlation matrix that some distances stand for, or else the nearest to one."""
    squares = distance**2
    np.fill_diagonal(squares, 0)
    if np.linalg.eigvalsh(signed := 1 - 2 * squares)[0] > -1e-8:
        return signed
    values, vectors = np.linalg.eigh(1 - squares / max(squares.max(), 1))
    root = vectors * np.sqrt(values.clip(0))
    return root @ root.T


def _all_grouped(groups: np.ndarray, distance: np.ndarray) -> np.ndarray:
    members = groups == np.arange(max(groups.max() + 1, 0))[:, None]
    if not len(members):
        return np.zeros_like(groups)
    nearest = (members @ distance / members.sum(axis=1, keepdims=True)).argmin(axis=0)
    return np.where(groups == UNASSOCIATED, nearest, groups)


def _linkage(distance: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Ward's linkage, with the groups set so far apart that each is complete before any join.

    Joining by size as well as distance keeps a small group from standing alone at the root, where
    a hierarchical optimiser would give it half of the risk.
    """
    apart = len(labels) * distance.max() ** 2 * (labels[:, None] != labels)
    return linkage(squareform(np.sqrt(distance**2 + apart), checks=False), "ward")
