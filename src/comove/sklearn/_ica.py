"""Independent component analysis as transformers."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted

from comove._backend import BackendName
from comove.ica._jade.options import JadeOptions, Matrices, Solver
from comove.ica._model import LinearModel
from comove.ica._options import Count, Scale
from comove.ica._result import decompose
from comove.panel import as_panel
from comove.runtime._checks import check_choice
from comove.sklearn._base import FLOATS, Transformer, varying_columns


class JADE(Transformer):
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
        n_components: Count | None = None,
        *,
        whiten: str | bool = "unit-variance",
        solver: Solver = "auto",
        scale: Scale = "std",
        matrices: Matrices = "all",
        tol: float = 1e-6,
        max_iter: int = 5000,
        backend: BackendName = "native",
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
        return check_array(X, dtype=FLOATS) @ self.mixing_.T + self.mean_

    @property
    def whitening_(self) -> np.ndarray:
        """Array, components x features: the whitening matrix that ``components_`` rotates."""
        varying = self.scale_ > 0
        loadings = self.mixing_[varying] / self.scale_[varying, None]
        return np.linalg.svd(loadings, full_matrices=False).Vh @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _fit(self, X: Any) -> LinearModel:
        if self.whiten is not False:
            check_choice(self.whiten, "whiten", ("unit-variance", "arbitrary-variance"))
        values = self._fit_input(X)
        options = JadeOptions(
            values.shape[1] if self.n_components is None else self.n_components,
            scale=self.scale,
            backend=self.backend,
            workers=self.workers,
            solver=self.solver,
            matrices=self.matrices,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        varying, signals = varying_columns(values)
        result = decompose(as_panel(signals), options, any_signal=True)
        model, count = result._model, result.n_components
        if self.n_components not in (None, "auto", count):
            warnings.warn(
                f"n_components={self.n_components} is more than the data's rank; {count} were kept",
                stacklevel=3,
            )
        self.mixing_, transposed = np.zeros((2, values.shape[1], count), values.dtype)
        self.mean_, self.scale_ = values[0].copy(), np.zeros_like(values[0])
        self.mixing_[varying], transposed[varying] = model.mixing, model.unmixing.T
        self.mean_[varying], self.scale_[varying] = result._data.mean, result._data.deviation
        self.components_ = transposed.T
        self.n_iter_, self.converged_ = result.n_iter, result.converged
        self.contrast_ = result.contrast
        return model
