"""A network's groups as a transformer."""

from contextlib import suppress
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from comove._backend import BackendName
from comove.graph._fit import fit_network
from comove.graph._grouping import UNASSOCIATED, as_partition
from comove.graph._settings import Method, NoEdgeError, Rank, Settings
from comove.panel import Panel
from comove.sklearn._base import FLOATS, Transformer, varying_columns


class FeatureGroups(Transformer):
    """Group the columns with :func:`comove.network`, and pool each group into its mean.

    It stands where ``sklearn.cluster.FeatureAgglomeration`` would, and finds the number of groups
    itself.

    Parameters
    ----------
    method, quantile, resolution, rank, ridge, seed, backend, workers
        See :func:`comove.network`.

    Attributes
    ----------
    labels_ : array of int, features
        0 is the largest group. -1 is unassociated, as is a constant feature, and every feature
        if fewer than three vary.
    n_groups_ : int

    Examples
    --------
    >>> import comove as cm
    >>> from comove.sklearn import FeatureGroups
    >>> X = cm.returns(cm.simulate_market(40, 500).prices).frame
    >>> FeatureGroups().fit_transform(X).shape
    (499, 5)
    """

    def __init__(
        self,
        method: Method = "partial",
        *,
        quantile: float = 0.9,
        resolution: float | None = None,
        rank: Rank | None = None,
        ridge: float | None = None,
        seed: int = 0,
        backend: BackendName = "native",
        workers: int | None = None,
    ) -> None:
        self.method = method
        self.quantile = quantile
        self.resolution = resolution
        self.rank = rank
        self.ridge = ridge
        self.seed = seed
        self.backend = backend
        self.workers = workers

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Group the columns.

        Parameters
        ----------
        X : array or DataFrame, samples x features
        y : ignored

        Returns
        -------
        self
        """
        settings = Settings(**{name: getattr(self, name) for name in Settings.__match_args__})
        values = self._fit_input(X)
        varying, signals = varying_columns(values)
        panel = Panel.of(signals.astype(np.float64, copy=False))
        labels = np.full(values.shape[1], UNASSOCIATED)
        if signals.shape[1] < 3:
            panel.require_finite()
        else:
            with suppress(NoEdgeError):
                labels[varying] = fit_network(panel, settings, any_signal=True).groups
        self.labels_, self.n_groups_ = labels, int(labels.max()) + 1
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Each group's mean, and then each unassociated feature as it is.

        Parameters
        ----------
        X : array or DataFrame, samples x features

        Returns
        -------
        array, samples x (groups + unassociated features)
        """
        values, pools = self._later_input(X), as_partition(self.labels_)
        return np.stack([values[:, pools == p].mean(axis=1) for p in range(pools.max() + 1)], 1)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Give each feature its group's value.

        Parameters
        ----------
        X : array, samples x (groups + unassociated features)

        Returns
        -------
        array, samples x features
        """
        check_is_fitted(self)
        return check_array(X, dtype=FLOATS)[:, as_partition(self.labels_)]

    @property
    def _n_features_out(self) -> int:
        return int(as_partition(self.labels_).max()) + 1
