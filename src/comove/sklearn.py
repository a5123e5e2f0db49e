"""scikit-learn estimators. They take any signal, samples x features, and clean nothing."""

import warnings
from contextlib import suppress
from typing import Any, Self

import numpy as np

from comove.data.panel import Panel
from comove.graph.fit import fit_network
from comove.graph.grouping import UNASSOCIATED, as_partition
from comove.graph.settings import NoEdgeError, Settings
from comove.ica.fit import decompose
from comove.ica.model import Model
from comove.ica.options import Options
from comove.runtime.checks import check_choice

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'comove.sklearn needs scikit-learn 1.6 or later: pip install ".[sklearn]" in the clone'
    ) from error

__all__ = ["JADE", "FeatureGroups"]

_FLOATS = (np.float64, np.float32)


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The checks on input that both estimators make."""

    def _fit_input(self, X: Any) -> np.ndarray:
        """``X`` as floats. The fit itself finds any NaN, in a pass that it makes anyway."""
        # scikit-learn takes milliseconds over a wide frame's dtypes and names, one by one.
        pandas = hasattr(X, "iloc")
        values = X.to_numpy() if pandas else X
        values = check_array(
            values if getattr(values, "dtype", None) in _FLOATS else X,
            dtype=_FLOATS,
            ensure_all_finite=False,
            ensure_min_samples=3,
            estimator=self,
        )
        if pandas and X.columns.inferred_type == "string" and X.columns.is_unique:
            self.n_features_in_, self.feature_names_in_ = X.shape[1], np.array(X.columns, object)
        else:
            validate_data(self, X, skip_check_array=True)
        named = hasattr(self, "feature_names_in_")
        self._unchecked_columns = None if named else getattr(X, "columns", None)
        return values

    def _later_input(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=_FLOATS, reset=False)
        # scikit-learn compares only names that are text, and tickers such as 7203 are numbers.
        fitted = self._unchecked_columns
        if fitted is not None and hasattr(X, "columns") and list(X.columns) != list(fitted):
            raise ValueError("X must have the columns that were passed to fit, in the same order")
        return values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class JADE(_Transformer):
    """Independent component analysis by JADE, in place of ``sklearn.decomposition.FastICA``.

    The fit is :func:`comove.jade`'s. It has no random start, each source has positive skew, and
    components come in order of the variance that they explain.

    Parameters
    ----------
    n_components : int, "auto" or None
        None keeps as many as the data's rank. Fewer are taken from the leading principal
        components of the standardised features.
    whiten, random_state
        Accepted so that calls written for FastICA run. Neither changes the fit: the data is always
        whitened, and the sources always have unit variance.
    solver, scale, matrices, tol, max_iter, backend, workers
        See :func:`comove.jade`.

    Attributes
    ----------
    components_ : array, components x features
        The sources are ``(X - mean_) @ components_.T``. A constant feature has no weight.
    mixing_ : array, features x components
    mean_, scale_ : array, features
        The means and standard deviations.
    n_iter_ : int
    contrast_ : float
    converged_ : bool
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        whiten: str | bool = "unit-variance",
        solver: str = "auto",
        scale: str = "std",
        matrices: str = "all",
        tol: float = 1e-6,
        max_iter: int = 5000,
        backend: str = "native",
        workers: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.solver = solver
        self.scale = scale
        self.matrices = matrices
        self.tol = tol
        self.max_iter = max_iter
        self.backend = backend
        self.workers = workers
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        """Find the components of ``X``, samples x features."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: None = None) -> np.ndarray:
        """Fit, and give the sources, samples x components."""
        return self._fit(X).sources.T.astype(self.components_.dtype)

    def transform(self, X: Any, copy: bool = True) -> np.ndarray:
        """The sources of ``X``, samples x components. ``X`` is unchanged whatever ``copy`` is."""
        return (self._later_input(X) - self.mean_) @ self.components_.T

    def inverse_transform(self, X: Any, copy: bool = True) -> np.ndarray:
        """The features that the sources ``X`` give, samples x features."""
        check_is_fitted(self)
        return check_array(X, dtype=_FLOATS) @ self.mixing_.T + self.mean_

    @property
    def whitening_(self) -> np.ndarray:
        """Array, components x features: the whitening matrix that ``components_`` rotates."""
        varying = self.scale_ > 0
        loadings = self.mixing_[varying] / self.scale_[varying, None]
        return np.linalg.svd(loadings, full_matrices=False).Vh @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _fit(self, X: Any) -> Model:
        if self.whiten is not False:
            check_choice(self.whiten, "whiten", ("unit-variance", "arbitrary-variance"))
        values = self._fit_input(X)
        options = Options(
            "jade",
            values.shape[1] if self.n_components is None else self.n_components,
            scale=self.scale,
            backend=self.backend,
            workers=self.workers,
            solver=self.solver,
            matrices=self.matrices,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        varying, signals = _varying(values)
        result = decompose(signals, options, refuse_prices=False)
        model, count = result.model, result.n_components
        if self.n_components not in (None, "auto", count):
            warnings.warn(
                f"n_components={self.n_components} is more than the data's rank; {count} were kept",
                stacklevel=3,
            )
        self.mixing_, transposed = np.zeros((2, values.shape[1], count), values.dtype)
        self.mean_, self.scale_ = values[0].copy(), np.zeros_like(values[0])
        self.mixing_[varying], transposed[varying] = model.mixing, model.unmixing.T
        self.mean_[varying], self.scale_[varying] = model.data.mean, model.data.deviation
        self.components_ = transposed.T
        self.n_iter_, self.converged_ = result.n_iter, result.converged
        self.contrast_ = result.contrast
        return model


class FeatureGroups(_Transformer):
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
    """

    def __init__(
        self,
        method: str = "partial",
        *,
        quantile: float = 0.9,
        resolution: float | None = None,
        rank: int | str | None = None,
        ridge: float | None = None,
        seed: int = 0,
        backend: str = "native",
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

    def fit(self, X: Any, y: None = None) -> Self:
        """Group the columns of ``X``, samples x features."""
        settings = Settings(**{name: getattr(self, name) for name in Settings.__match_args__})
        values = self._fit_input(X)
        varying, signals = _varying(values)
        panel = Panel(signals.astype(np.float64, copy=False))
        labels = np.full(values.shape[1], UNASSOCIATED)
        if signals.shape[1] < 3:
            panel.require_finite()
        else:
            with suppress(NoEdgeError):
                labels[varying] = fit_network(panel, settings, refuse_prices=False).groups
        self.labels_, self.n_groups_ = labels, int(labels.max()) + 1
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Each group's mean, and then each unassociated feature as it is."""
        values, pools = self._later_input(X), as_partition(self.labels_)
        return np.stack([values[:, pools == p].mean(axis=1) for p in range(pools.max() + 1)], 1)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Give each feature its group's value, samples x features."""
        check_is_fitted(self)
        return check_array(X, dtype=_FLOATS)[:, as_partition(self.labels_)]

    @property
    def _n_features_out(self) -> int:
        return int(as_partition(self.labels_).max()) + 1


def _varying(values: np.ndarray) -> tuple[np.ndarray | slice, np.ndarray]:
    """Which columns are not constant, and those columns. Constants are common among features."""
    first = values[0]
    constant = (first == values[1]) & (first == values[-1]) & np.isfinite(first)
    constant[constant] = (values[:, constant] == first[constant]).all(axis=0)
    if not constant.any():
        return slice(None), values
    if constant.all():
        raise ValueError("every column of X is constant")
    Panel(values).require_finite()  # Later, a column would be named by the wrong position.
    return ~constant, values[:, ~constant]
