"""Covariance matrices shrunk as Ledoit and Wolf, or Schaefer and Strimmer, prescribe.

Both turn the correlation matrix R into (1 - intensity) R + intensity target, where the target has
one common correlation off its diagonal. Their sums over pairs of stocks are rearranged into sums
over days, so that choosing the intensity needs no n x n matrix.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np

from comove._backend import BackendName
from comove.graph._correlation import Correlation, correlate
from comove.graph._settings import Settings, ShrinkageMethod
from comove.panel import Bare, Data, Labelled, as_panel
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_choice
from comove.runtime._memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["shrunk_covariance"]


class Shrinkage(NamedTuple):
    """How far to shrink, and the correlation to shrink towards."""

    intensity: float
    target: float

    def apply(self, products: np.ndarray, days: int) -> np.ndarray:
        """Turn the products of standardised series into the shrunk correlations, in place."""
        products *= (1 - self.intensity) / days
        products += self.intensity * self.target
        np.fill_diagonal(products, 1)
        return products


@overload
def shrunk_covariance(
    returns: Bare,
    method: ShrinkageMethod = ...,
    *,
    backend: BackendName = ...,
    workers: int | None = ...,
) -> np.ndarray: ...
@overload
def shrunk_covariance(
    returns: Labelled,
    method: ShrinkageMethod = ...,
    *,
    backend: BackendName = ...,
    workers: int | None = ...,
) -> pd.DataFrame: ...
def shrunk_covariance(
    returns: Data,
    method: ShrinkageMethod = "ledoit_wolf",
    *,
    backend: BackendName = "native",
    workers: int | None = None,
) -> np.ndarray | pd.DataFrame:
    """The covariance of one period's returns, shrunk so that it can be inverted.

    Parameters
    ----------
    returns : Returns, DataFrame or array, days x stocks
    method : {"ledoit_wolf", "schaefer_strimmer"}
        Ledoit and Wolf (2004) shrink towards a constant correlation and keep the variances.
        Schaefer and Strimmer (2005) shrink the correlations towards 0 and, as R's
        ``corpcor::cov.shrink`` does, the variances towards their median.
    backend : {"native", "reference"}
    workers : int, optional
        Threads. The result does not depend on their number.

    Returns
    -------
    DataFrame or array, stocks x stocks
        In the caller's column order, labelled if ``returns`` is. Not annualised.

    References
    ----------
    Ledoit and Wolf (2004), Honey, I shrunk the sample covariance matrix, *Journal of Portfolio
    Management* 30.

    Schaefer and Strimmer (2005), A shrinkage approach to large-scale covariance matrix estimation
    and implications for functional genomics, *Statistical Applications in Genetics and Molecular
    Biology* 4.

    Examples
    --------
    With fewer days than stocks, the sample covariance is singular and the shrunk one is not.

    >>> import numpy as np
    >>> import comove as cm
    >>> r = cm.returns(cm.simulate_market(100, 61).prices)
    >>> [int(np.linalg.matrix_rank(each)) for each in (r.frame.cov(), cm.shrunk_covariance(r))]
    [59, 100]
    """
    check_choice(method, "method", ShrinkageMethod)
    settings = Settings(method, backend=backend, workers=workers)
    panel = as_panel(returns)
    days, stocks = panel.values.shape
    require_memory(16 * stocks**2, f"The covariance of {stocks:,} stocks")
    with serial_blas:
        correlation = correlate(panel, settings)
        products = correlation.unscaled(settings)
        shrunk = choose_shrinkage(correlation, settings, products).apply(products, days)
    deviation = correlation.deviation
    assert deviation is not None
    if method == "schaefer_strimmer":
        deviation = _shrunk_deviation(correlation.values, deviation)
    deviation = deviation * np.sqrt(days / (days - 1))
    shrunk *= np.outer(deviation, deviation)
    back = correlation.order.argsort()
    labels = panel.labels
    return labels.frame(shrunk[np.ix_(back, back)], labels.tickers, labels.tickers)


def choose_shrinkage(
    correlation: Correlation, settings: Settings, products: np.ndarray | None
) -> Shrinkage:
    """The method's own estimate. ``products`` are those of the series, if they are at hand."""
    z, deviation = correlation.values, correlation.deviation
    assert deviation is not None
    stocks, days = z.shape
    if stocks == 1:
        return Shrinkage(0.0, 0.0)
    require_memory(2 * z.nbytes, f"Shrinking {stocks:,} stocks x {days:,} days")
    ledoit_wolf = settings.method == "ledoit_wolf"
    variance = (deviation / deviation.max()) ** 2 if ledoit_wolf else np.ones(stocks)
    # The sum of the squared covariances is the same across days as across stocks.
    if products is None:
        across_days = (z * np.sqrt(variance)[:, None]).T
        products = settings.kernels.row_products(across_days, workers=settings.workers)
        squares = np.vdot(products, products) / days**2
    else:
        squares = np.einsum("ij,ij,j->i", products, products, variance) @ variance / days**2
    estimate = _ledoit_wolf if ledoit_wolf else _schaefer_strimmer
    return estimate(z, variance, float(squares))


def _schaefer_strimmer(z: np.ndarray, variance: np.ndarray, squares: float) -> Shrinkage:
    """The sum of Var(r_ij) over the sum of r_ij^2, for i != j."""
    stocks, days = z.shape
    z2 = z * z
    fourth = ((z2.sum(axis=0) ** 2).sum() - np.vdot(z2, z2)) / days
    signal = squares - stocks
    return Shrinkage(_share((fourth - signal) / (days - 1), signal), 0.0)


def _ledoit_wolf(z: np.ndarray, variance: np.ndarray, squares: float) -> Shrinkage:
    """(pi - rho) / (gamma T), with the sample covariance divided by T - 1 as in PyPortfolioOpt."""
    stocks, days = z.shape
    mean_correlation = ((z.sum(axis=0) ** 2).mean() - stocks) / (stocks * (stocks - 1))
    unbias = days / (days - 1)
    centring = unbias * unbias - 2 * unbias
    z2 = z * z
    market = variance @ z
    market_variance, own_squares = (market**2).mean(), variance @ variance

    pi = ((variance @ z2) ** 2).mean() + centring * squares
    pi_diagonal = variance**2 @ np.einsum("it,it->i", z2, z2) / days + centring * own_squares
    z2 *= z
    theta = ((variance @ z2) * market).mean() + centring * market_variance - pi_diagonal
    rho = pi_diagonal + mean_correlation * theta
    gamma = unbias**2 * (
        (squares - own_squares)
        - 2 * mean_correlation * (market_variance - own_squares)
        + mean_correlation**2 * (variance.sum() ** 2 - own_squares)
    )
    return Shrinkage(_share((pi - rho) / days, gamma), float(mean_correlation))


def _shrunk_deviation(z: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """Opgen-Rhein and Strimmer (2007): the variances move towards their median."""
    variance = (deviation / deviation.max()) ** 2
    median = np.median(variance)
    error = (variance**2 * (z * z).var(axis=1)).sum() / (z.shape[1] - 1)
    intensity = _share(error, ((variance - median) ** 2).sum())
    return deviation.max() * np.sqrt(intensity * median + (1 - intensity) * variance)


def _share(error: float, distance: float) -> float:
    """The estimate's error over its distance from the target, held between 0 and 1."""
    return float(max(error, 0) / distance) if distance > max(error, 0) else 1.0
