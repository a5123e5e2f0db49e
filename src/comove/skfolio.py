"""Covariance estimators and a clusterer for skfolio's optimisers."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from comove.graph._fit import network
from comove.graph._grouping import UNASSOCIATED, as_partition
from comove.graph._settings import NoEdgeError, ShrinkageMethod
from comove.graph.shrinkage import shrunk_covariance
from comove.ica._methods import jade, pca
from comove.ica._options import Count

try:
    from skfolio.cluster import HierarchicalClustering
    from skfolio.moments import BaseCovariance
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError(
        'comove.skfolio needs skfolio: pip install ".[skfolio]" in the clone'
    ) from error

__all__ = ["FactorCovariance", "NetworkClustering", "ShrinkageCovariance"]


class FactorCovariance(BaseCovariance):
    """The covariance of a decomposition's components, plus a diagonal.

    See :meth:`comove.Decomposition.covariance`. It is positive definite even with more assets
    than days.

    Parameters
    ----------
    n_components : int or "auto"
        See :func:`comove.jade`. With as many as there are assets, this is the sample covariance.
    n_factors : int, optional
        Use only the first of JADE's components. By default all are used.
    workers : int, optional

    Attributes
    ----------
    covariance_ : array, assets x assets
    location_ : array, assets
    """

    def __init__(
        self,
        n_components: Count = "auto",
        n_factors: int | None = None,
        workers: int | None = None,
    ) -> None:
        super().__init__(nearest=False)
        self.n_components = n_components
        self.n_factors = n_factors
        self.workers = workers

    def fit(self, X: Any, y: None = None) -> Self:
        """Estimate the covariance of the returns ``X``, days x assets."""
        values = validate_data(self, X, ensure_min_samples=3)
        # Rotating all the components leaves their covariance as it is, so PCA serves.
        method = pca if self.n_factors is None else jade
        result = method(_named(self, values), self.n_components, workers=self.workers)
        self.location_ = np.array(result.mean)
        self._set_covariance(np.array(result.covariance(self.n_factors)))
        return self


class ShrinkageCovariance(BaseCovariance):
    """A shrunk covariance, whose intensity is estimated from the returns.

    Parameters
    ----------
    method : {"ledoit_wolf", "schaefer_strimmer"}
        Shrink towards a constant correlation, or towards none. skfolio's own ``LedoitWolf``
        shrinks towards a multiple of the identity.
    workers : int, optional

    Attributes
    ----------
    covariance_ : array, assets x assets
    location_ : array, assets
    """

    def __init__(self, method: ShrinkageMethod = "ledoit_wolf", workers: int | None = None) -> None:
        super().__init__(nearest=False)
        self.method = method
        self.workers = workers

    def fit(self, X: Any, y: None = None) -> Self:
        """Estimate the covariance of the returns ``X``, days x assets."""
        values = validate_data(self, X, ensure_min_samples=3)
        covariance = shrunk_covariance(_named(self, values), self.method, workers=self.workers)
        self.location_ = values.mean(axis=0)
        self._set_covariance(np.array(covariance))
        return self


class NetworkClustering(HierarchicalClustering):
    """The groups of :func:`comove.network`, for skfolio's nested and hierarchical optimisers.

    skfolio hands a clusterer the distances ``d = sqrt((1 - correlation) / 2)``, from which the
    correlations are recovered. With ``distance_estimator=SpearmanDistance()`` they are those that
    the default method itself would take.

    Parameters
    ----------
    method, quantile, resolution, rank, ridge, seed, workers
        See :func:`comove.network`.

    Attributes
    ----------
    labels_ : array of int, assets
        0 is the largest group. Each unassociated asset is a cluster of its own, because skfolio
        would give the label -1 no weight.
    n_clusters_ : int
    linkage_matrix_ : array, (assets - 1) x 4
        Average linkage that completes every group before it joins two.
    condensed_distance_ : array
    """

    def __init__(
        self,
        method: str = "partial",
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

    def fit(self, X: Any, y: None = None) -> Self:
        """Group the assets, given their distances ``X``, assets x assets."""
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
                groups = network(matrix=1 - 2 * distance**2, **self.get_params()).groups
        self.labels_ = as_partition(groups)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self.condensed_distance_ = squareform(distance, checks=False)
        # No distance exceeds 1, so adding 1 between groups puts every such join last.
        apart = squareform(self.labels_[:, None] != self.labels_, checks=False)
        self.linkage_matrix_ = linkage(self.condensed_distance_ + apart, "average")
        return self


def _named(estimator: Any, values: np.ndarray) -> Any:
    """The returns under their assets' names, so that an error can name one."""
    return pd.DataFrame(values, columns=getattr(estimator, "feature_names_in_", None), copy=False)
