"""Covariance estimators for skfolio's optimisers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from skfolio.moments import BaseCovariance
from sklearn.utils.validation import validate_data

from comove.graph._settings import ShrinkageMethod
from comove.graph.shrinkage import shrunk_covariance
from comove.ica._methods import pca
from comove.ica._options import Count
from comove.risk._estimation import FactorOptions
from comove.risk._fit import fit_factors
from comove.risk._model import FactorModel
from comove.runtime._checks import check_count

_STILL_ACTIVE = 5  # rows


class FactorCovariance(BaseCovariance):
    """The covariance forecast of :func:`comove.factors`.

    It takes NaN, and has ``partial_fit``, so it runs in skfolio's ``online_predict``. As in
    skfolio's own estimators, an asset that is inactive or has too few returns gets a row and a
    column of NaN, which the optimisers read as not investable.

    Parameters
    ----------
    n_components : int or "auto", optional
        Give :meth:`comove.Decomposition.covariance` with this many components, in place of the
        forecast. That needs complete returns.
    n_factors : int, optional
        The number of factors, the market included. By default, those that stand out from noise.
    workers : int, optional
    horizon : int
        The forecast is of one period's returns, averaged over this many.
    window : int
        Exposures and correlations come from this many of the latest rows.
    refit : int
        ``partial_fit`` finds the factors again once this many rows have come. Until then it
        updates the volatilities.

    Attributes
    ----------
    covariance_ : array, assets x assets
    location_ : array, assets
        Zero for the forecast, which removes no mean.
    model_ : FactorModel
        With the assets' names as tickers, and the rows' numbers as dates.

    Examples
    --------
    >>> import comove as cm
    >>> from comove.skfolio import FactorCovariance
    >>> returns = cm.simulate_market(30, 521).prices.pct_change().iloc[1:]
    >>> estimator = FactorCovariance().fit(returns[:500]).partial_fit(returns[500:])
    >>> estimator.covariance_.shape
    (30, 30)
    """

    model_: FactorModel
    _recent: pd.DataFrame
    _fitted_on: int

    def __init__(
        self,
        n_components: Count | None = None,
        n_factors: int | None = None,
        workers: int | None = None,
        *,
        horizon: int = 21,
        window: int = 1260,
        refit: int = 21,
    ) -> None:
        super().__init__(nearest=False)
        self.n_components = n_components
        self.n_factors = n_factors
        self.workers = workers
        self.horizon = horizon
        self.window = window
        self.refit = refit

    def fit(self, X: ArrayLike, y: None = None, *, active_mask: ArrayLike | None = None) -> Self:
        """Estimate the covariance afresh.

        Parameters
        ----------
        X : array or DataFrame, days x assets
            Simple returns, oldest first, with NaN where there is none.
        y : None
        active_mask : array of bool, days x assets, optional
            Which assets are in the universe. By default, those with a return in the last five rows.

        Returns
        -------
        self
        """
        return self._take_in(X, active_mask, first=True)

    def partial_fit(
        self, X: ArrayLike, y: None = None, *, active_mask: ArrayLike | None = None
    ) -> Self:
        """Take in the next rows.

        Parameters
        ----------
        X, y, active_mask
            See :meth:`fit`.

        Returns
        -------
        self
        """
        return self._take_in(X, active_mask, first=not hasattr(self, "covariance_"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.n_components is None
        return tags

    def _take_in(self, X: ArrayLike, active_mask: ArrayLike | None, first: bool) -> Self:
        values = validate_data(self, X, reset=first, dtype=float, ensure_all_finite="allow-nan")
        mask = None if active_mask is None else np.asarray(active_mask, bool)
        if mask is not None and mask.shape != values.shape:
            raise ValueError(f"active_mask has the shape {mask.shape}, and X has {values.shape}")
        new = _named(self, values if mask is None else np.where(mask, values, np.nan))
        new.index += 0 if first else self._recent.index[-1] + 1
        rows = new if first else pd.concat([self._recent, new])
        if self.n_components is not None:
            result = pca(rows, self.n_components, workers=self.workers)
            self._recent, self.location_ = rows.copy(), np.array(result.mean)
            self._set_covariance(np.array(result.covariance(self.n_factors)))
            return self

        options = FactorOptions(self.n_factors or "auto", self.window, workers=self.workers)
        rows = rows.iloc[-options.window :].copy()
        if first or rows.index[-1] - self._fitted_on >= check_count(self.refit, "refit"):
            self.model_ = fit_factors(rows, options)
            self._fitted_on = rows.index[-1]
        elif new.notna().to_numpy().any():
            self.model_ = self.model_.update(new, given="simple")
        known = self.model_.covariance(self.horizon)
        covariance = np.array(known.reindex(index=rows.columns, columns=rows.columns))
        inactive = rows.iloc[-_STILL_ACTIVE:].isna().all().to_numpy() if mask is None else ~mask[-1]
        covariance[inactive] = covariance[:, inactive] = np.nan
        self._recent, self.location_ = rows, np.zeros(len(covariance))
        self._set_covariance(covariance)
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

    Examples
    --------
    >>> import comove as cm
    >>> from comove.skfolio import ShrinkageCovariance
    >>> returns = cm.simulate_market(30, 500).prices.pct_change().iloc[1:]
    >>> ShrinkageCovariance().fit(returns).covariance_.shape
    (30, 30)
    """

    def __init__(self, method: ShrinkageMethod = "ledoit_wolf", workers: int | None = None) -> None:
        super().__init__(nearest=False)
        self.method = method
        self.workers = workers

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Estimate the covariance.

        Parameters
        ----------
        X : array or DataFrame, days x assets
            Complete returns.
        y : None

        Returns
        -------
        self
        """
        values = validate_data(self, X, ensure_min_samples=3)
        covariance = shrunk_covariance(_named(self, values), self.method, workers=self.workers)
        self.location_ = values.mean(axis=0)
        self._set_covariance(np.array(covariance))
        return self


def _named(estimator: Any, values: np.ndarray) -> pd.DataFrame:
    """The returns under their assets' names, so that an error can name one."""
    return pd.DataFrame(values, columns=getattr(estimator, "feature_names_in_", None), copy=False)
