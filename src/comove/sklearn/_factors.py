"""The lasting factors as a transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from comove._backend import BackendName
from comove.ica._options import Count
from comove.risk._estimation import LEAST_DAYS, FactorOptions
from comove.risk._fit import fit_factors
from comove.runtime._blas import serial_blas


class Factors(TransformerMixin, BaseEstimator):
    """Turn stocks' simple returns into those of the market and the lasting factors.

    The fit is :func:`comove.factors`'s. No mean is removed, and NaN marks a missing return.

    Parameters
    ----------
    n_factors, window, backend, workers
        See :func:`comove.factors`.

    Attributes
    ----------
    components_ : array, factors x features
        The portfolios. Without NaN, the factors are ``X @ components_.T``.
    exposures_ : array, features x factors
        A feature that is constant, or has too few returns, has exposures of NaN and no weight.
    model_ : FactorModel
        With the features' names or numbers as tickers.

    Examples
    --------
    >>> import comove as cm
    >>> from comove.sklearn import Factors
    >>> returns = cm.simulate_market(60, 750).prices.pct_change().iloc[1:]
    >>> Factors(3).set_output(transform="pandas").fit_transform(returns).columns.tolist()
    ['market', 'f1', 'f2']
    """

    def __init__(
        self,
        n_factors: Count = "auto",
        *,
        window: int = 1260,
        backend: BackendName = "native",
        workers: int | None = None,
    ) -> None:
        self.n_factors = n_factors
        self.window = window
        self.backend = backend
        self.workers = workers

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Find the factors.

        Parameters
        ----------
        X : array or DataFrame, days x stocks
            Oldest first.
        y : None

        Returns
        -------
        self
        """
        limits = {"ensure_min_samples": LEAST_DAYS, "ensure_min_features": 2}
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **limits)
        frame = pd.DataFrame(values, columns=getattr(X, "columns", None), copy=False)
        options = FactorOptions(self.n_factors, self.window, self.backend, self.workers)
        self.model_ = model = fit_factors(frame, options, any_signal=True)
        self._stocks = frame.columns if hasattr(X, "columns") else None
        self._used = frame.columns.get_indexer(model.exposures.index)[model._columns]
        self.exposures_ = np.array(model.exposures.reindex(frame.columns))
        self.components_ = np.array(model.portfolios.reindex(columns=frame.columns, fill_value=0))
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The factors' returns.

        Parameters
        ----------
        X : array or DataFrame, days x stocks

        Returns
        -------
        array, days x factors
        """
        check_is_fitted(self)
        values = validate_data(
            self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        # scikit-learn compares only names that are text, and tickers such as 7203 are numbers.
        if self._stocks is not None and list(getattr(X, "columns", self._stocks)) != [
            *self._stocks
        ]:
            raise ValueError("X must have the columns that were passed to fit, in the same order")
        with serial_blas:
            return self.model_._structure.factor_returns(values.take(self._used, axis=1))

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The part of each stock's return that the factors explain.

        Parameters
        ----------
        X : array, days x factors

        Returns
        -------
        array, days x stocks
        """
        check_is_fitted(self)
        return check_array(X) @ self.exposures_.T

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The factors' names.

        Parameters
        ----------
        input_features : array of str, optional
            Not used.

        Returns
        -------
        array of str
        """
        check_is_fitted(self)
        return np.array(self.model_._ids, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
