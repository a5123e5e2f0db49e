"""Independent component analysis as transformers."""

import warnings
from abc import ABC, abstractmethod
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import exceptions
from sklearn.utils.validation import check_array, check_is_fitted

from comove._backend import BackendName
from comove.ica._decompose import decompose
from comove.ica._infomax.likelihood import InfomaxOptions
from comove.ica._jade.options import JadeOptions, Matrices, Solver
from comove.ica._options import Count, Options, Scale
from comove.ica._result import Decomposition
from comove.panel import as_panel
from comove.runtime import _warnings
from comove.runtime._checks import check_choice
from comove.sklearn._base import FLOATS, Transformer, varying_columns

Whiten = Literal["unit-variance", "arbitrary-variance", False]


class ConvergenceWarning(_warnings.ConvergenceWarning, exceptions.ConvergenceWarning):
    """A filter on either library's warning catches this one."""


class _Ica(Transformer, ABC):
    """``FastICA``'s interface to any of comove's methods."""

    n_components: Count | None
    whiten: Whiten

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : array or DataFrame, samples x features
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: None = None) -> np.ndarray:
        """Find the components, and give the sources.

        Parameters
        ----------
        X : array or DataFrame, samples x features
        y : ignored

        Returns
        -------
        array, samples x components
        """
        return self._fit(X)._model.sources.T.astype(self.components_.dtype, copy=False)

    def transform(self, X: ArrayLike, copy: bool = True) -> np.ndarray:
        """The sources of some samples.

        Parameters
        ----------
        X : array or DataFrame, samples x features
        copy : ignored
            ``X`` is never changed.

        Returns
        -------
        array, samples x components
        """
        return (self._later_input(X) - self.mean_) @ self.components_.T

    def inverse_transform(self, X: ArrayLike, copy: bool = True) -> np.ndarray:
        """The features that some sources give.

        Parameters
        ----------
        X : array, samples x components
        copy : ignored
            ``X`` is never changed.

        Returns
        -------
        array, samples x features
        """
        check_is_fitted(self)
        return check_array(X, dtype=FLOATS) @ self.mixing_.T + self.mean_

    @property
    def whitening_(self) -> np.ndarray:
        """Array, components x features: the principal axes that ``components_`` rotates.

        As in ``FastICA``, each gives a series whose squares add up to 1.
        """
        axes, _, rotation = np.linalg.svd(self.mixing_, full_matrices=False)
        signs = np.copysign(1 / self._n_samples**0.5, axes[0])
        return signs[:, None] * rotation @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @abstractmethod
    def _options(self, n_components: Count) -> Options: ...

    def _fit(self, X: ArrayLike) -> Decomposition[np.ndarray, np.ndarray]:
        if self.whiten is not False:
            check_choice(self.whiten, "whiten", ("unit-variance", "arbitrary-variance"))
        values = self._fit_input(X)
        options = self._options(values.shape[1] if self.n_components is None else self.n_components)
        varying, signals = varying_columns(values)
        fit = decompose(as_panel(signals), options, any_signal=True, warning=ConvergenceWarning)
        model, count = fit._model, fit.n_components
        if self.n_components not in (None, "auto", count):
            warnings.warn(
                f"n_components={self.n_components} is more than the data's rank; {count} were kept",
                stacklevel=3,
            )
        self.mixing_, transposed = np.zeros((2, values.shape[1], count), values.dtype)
        self.mean_, self.scale_ = values[0].copy(), np.zeros_like(values[0])
        self.mixing_[varying], transposed[varying] = model.mixing, model.unmixing.T
        self.mean_[varying], self.scale_[varying] = fit._data.mean, fit._data.deviation
        self.components_, self._n_samples = transposed.T, len(values)
        self.n_iter_, self.converged_ = fit.n_iter, fit.converged
        return fit


class JADE(_Ica):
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
        The regression of the features on the sources. It is the pseudo-inverse of ``components_``
        if every component is kept, or if the features have equal variances.
    mean_, scale_ : array, features
        The means and standard deviations.
    n_iter_ : int
    converged_ : bool
    contrast_ : float

    References
    ----------
    Cardoso and Souloumiac (1993), Blind beamforming for non-Gaussian signals, *IEE Proceedings F*
    140.

    Examples
    --------
    >>> import numpy as np
    >>> from comove.sklearn import JADE
    >>> X = np.random.default_rng(0).laplace(size=(1000, 3)) @ np.tri(3)
    >>> JADE(2).fit_transform(X).shape
    (1000, 2)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        whiten: Whiten = "unit-variance",
        solver: Solver = "auto",
        scale: Scale = "std",
        matrices: Matrices = "all",
        tol: float = 1e-6,
        max_iter: int = 5000,
        backend: BackendName = "native",
        workers: int | None = None,
        random_state: object = None,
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

    def _options(self, n_components: Count) -> Options:
        common = self.scale, self.backend, self.workers, None, self.tol, self.max_iter
        return JadeOptions(n_components, *common, self.solver, self.matrices)

    def _fit(self, X: ArrayLike) -> Decomposition[np.ndarray, np.ndarray]:
        fit = super()._fit(X)
        self.contrast_ = fit.contrast
        return fit


class Infomax(_Ica):
    """Maximum-likelihood ICA, in place of ``sklearn.decomposition.FastICA``.

    The fit is :func:`comove.infomax`'s: each source chooses its own score function. It has no
    random start, each source has positive skew, and components come in order of the variance that
    they explain.

    Parameters
    ----------
    n_components : int, "auto" or None
        None keeps as many as the data's rank. Fewer are taken from the leading principal
        components of the standardised features.
    whiten, random_state
        Accepted so that calls written for FastICA run. Neither changes the fit: the data is always
        whitened, and the sources always have unit variance.
    scale, tol, max_iter, backend, workers
        See :func:`comove.infomax`.

    Attributes
    ----------
    components_ : array, components x features
        The sources are ``(X - mean_) @ components_.T``. A constant feature has no weight.
    mixing_ : array, features x components
        The regression of the features on the sources. It is the pseudo-inverse of ``components_``
        if every component is kept, or if the features have equal variances.
    mean_, scale_ : array, features
        The means and standard deviations.
    n_iter_ : int
    converged_ : bool

    References
    ----------
    Pham and Garat (1997), Blind separation of mixture of independent sources through a
    quasi-maximum likelihood approach, *IEEE Transactions on Signal Processing* 45.

    Examples
    --------
    >>> import numpy as np
    >>> from comove.sklearn import Infomax
    >>> X = np.random.default_rng(0).laplace(size=(1000, 3)) @ np.tri(3)
    >>> ica = Infomax().fit(X)
    >>> ica.converged_, np.allclose(ica.inverse_transform(ica.transform(X)), X)
    (True, True)
    """

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        whiten: Whiten = "unit-variance",
        scale: Scale = "std",
        tol: float = 1e-6,
        max_iter: int = 5000,
        backend: BackendName = "native",
        workers: int | None = None,
        random_state: object = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.scale = scale
        self.tol = tol
        self.max_iter = max_iter
        self.backend = backend
        self.workers = workers
        self.random_state = random_state

    def _options(self, n_components: Count) -> Options:
        common = self.scale, self.backend, self.workers, None, self.tol, self.max_iter
        return InfomaxOptions(n_components, *common)
