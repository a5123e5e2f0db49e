"""The result of a decomposition."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Generic

import numpy as np

from comove._contracts.panel import Standardized
from comove.ica._fit import find_components
from comove.ica._jade.solving import contrast_of
from comove.ica._model import LinearModel
from comove.ica._options import Options, Solution
from comove.ica._reliability import RELIABLE, split_half
from comove.ica._shocks import largest_shocks
from comove.ica._story import PriceOrigin, Story, rebuild
from comove.panel import (
    Column,
    Data,
    Labels,
    Table,
    Weights,
    as_panel,
    refuse_other_scale,
)
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count
from comove.runtime._frozen import cached
from comove.runtime._html import as_html
from comove.runtime._messages import spell
from comove.runtime._threads import Team

if TYPE_CHECKING:
    from comove.ica._shocks import Groups


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Generic[Table, Column]):
    """Returns as a mixture of uncorrelated sources of unit variance.

    ``sources = (returns - mean) @ unmixing.T``, and ``returns = mean + sources @ mixing.T`` plus
    a residual if components were left out. Each source has positive skew. Components are numbered
    from 0 by the variance that they explain. A fit of an array gives arrays in place of frames
    and series, and then a stock or a date is a position.

    References
    ----------
    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 501).prices), 6)
    >>> ica.sources.shape, ica.mixing.shape, ica.converged
    ((500, 6), (20, 6), True)
    >>> len(ica.reconstruct("SIM007", n_shocks=10).shocks)
    10
    """

    _model: LinearModel
    _data: Standardized
    _labels: Labels[Table, Column]
    _origin: PriceOrigin
    _options: Options
    _solution: Solution | None
    _reliability: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)

    @property
    def method(self) -> str:
        """The function that made the fit, such as "jade"."""
        return self._options.method

    @property
    def n_components(self) -> int:
        """The number of components, k."""
        return len(self._model.sources)

    @property
    def sources(self) -> Table:
        """The components' values, days x k."""
        return self._labels.frame(self._model.sources.T, self._labels.dates, "component", kept=True)

    @property
    def mixing(self) -> Table:
        """Each stock's move for one standard deviation of each source, stocks x k."""
        return self._labels.frame(self._model.mixing, self._labels.tickers, "component", kept=True)

    @property
    def unmixing(self) -> Table:
        """The portfolio that gives each source, k x stocks."""
        labels = self._labels
        return labels.frame(self._model.unmixing, "component", labels.tickers, kept=True)

    @property
    def mean(self) -> Column:
        """Each stock's mean return."""
        return self._labels.series(self._data.mean, self._labels.tickers)

    @property
    def explained(self) -> Column:
        """Each component's share of the variance of the standardised returns."""
        return self._labels.series((self._loadings**2).mean(axis=0), "component")

    @cached
    def contrast(self) -> float:
        """JADE's contrast, whatever the method: the sum of ``cum(y_i, y_i, y_k, y_l)^2``."""
        if self._solution is not None and self._solution.contrast is not None:
            return self._solution.contrast
        return contrast_of(self._model.sources, self._options)

    @property
    def converged(self) -> bool:
        """Whether the solver reached its tolerance. PCA always does."""
        return self._solution is None or self._solution.converged

    @property
    def n_iter(self) -> int:
        """The solver's sweeps or steps; 0 for PCA."""
        return 0 if self._solution is None else self._solution.n_iter

    @property
    def solver(self) -> str | None:
        """The solver that ran, "jacobi" or "lbfgs"; None for PCA."""
        return None if self._solution is None else self._solution.solver

    @cached
    def principal(self) -> Decomposition[Table, Column]:
        """The PCA of the same returns, with the same scaling and number of components."""
        if self.method == "pca":
            return self
        own = self._options
        options = Options(self.n_components, own.scale, own.backend, own.workers)
        model = find_components(self._data.series, options)[0].unstandardized(self._data)
        return Decomposition(model, self._data, self._labels, self._origin, options, None)

    def transform(self, returns: Data) -> Table:
        """The sources of other days, with the fitted means and unmixing.

        Parameters
        ----------
        returns : Returns, DataFrame or array, days x stocks
            Stocks are matched by ticker. Extra ones are ignored; a missing one is an error.

        Returns
        -------
        DataFrame, days x k
        """
        labels, centred = self._centred(returns)
        return labels.frame(centred @ self._model.unmixing.T, labels.dates, "component")

    def residuals(self, returns: Data | None = None) -> Table:
        """What the mean and the components leave of the returns.

        Parameters
        ----------
        returns : Returns, DataFrame or array, days x stocks, optional
            Other days, as for :meth:`transform`. By default, the fitted ones.

        Returns
        -------
        DataFrame, days x stocks
        """
        model, data = self._model, self._data
        if returns is None:
            labels, centred = self._labels, data.series[data.order.argsort()].T * data.deviation
        else:
            labels, centred = self._centred(returns)
        left = centred - centred @ model.unmixing.T @ model.mixing.T
        return labels.frame(left, labels.dates, labels.tickers)

    def weighted(self, stock: Hashable) -> Table:
        """A stock's weighted components, ``mixing[stock, k] * source_k``, in the returns' units.

        Parameters
        ----------
        stock : ticker

        Returns
        -------
        DataFrame, days x k
            The most dominant first: by largest absolute value.
        """
        components, values = self._dominant(self._labels.column(stock), None)
        return self._labels.frame(values.T, self._labels.dates, ("component", components))

    def reconstruct(
        self,
        stock: Hashable,
        n_dominant: int | None = 4,
        n_shocks: int | None = None,
        threshold: float | None = None,
    ) -> Story[Table, Column]:
        """Rebuild a stock's returns and price from its dominant, thresholded components.

        Parameters
        ----------
        stock : ticker
        n_dominant : int or None
            The most components to use. None takes them all, and with ``threshold=0`` the residual
            too, so that the price comes back exactly.
        n_shocks : int, optional
            Keep this many (day, component) entries: 25, unless a threshold is given.
        threshold : float, optional
            Keep the entries at least this large, in the returns' units. 0 keeps them all.

        Returns
        -------
        Story
        """
        return rebuild(self, stock, n_dominant, n_shocks, threshold)

    def compare(
        self,
        stock: Hashable,
        n_dominant: int | None = 4,
        n_shocks: int | None = None,
        threshold: float | None = None,
    ) -> dict[str, float]:
        """How closely four paths follow a stock's price.

        Prices trend, so a reconstruction means something only where it beats the last two.

        Parameters
        ----------
        stock, n_dominant, n_shocks, threshold
            See :meth:`reconstruct`.

        Returns
        -------
        dict
            Correlations with the price, for this method, "pca", "line" (a straight one) and
            "own moves" (as many of the stock's largest returns, and its mean on other days).
        """
        story = self.reconstruct(stock, n_dominant, n_shocks, threshold)
        rival = self.principal.reconstruct(stock, n_dominant, n_shocks, threshold)
        return {self.method: story.correlation, "pca": rival.correlation, **story.benchmarks}

    def attribute(self, holding: Weights | Hashable, date: object) -> Column:
        """Split a stock's or a portfolio's return on a date into parts that add up to it.

        Parameters
        ----------
        holding : ticker, or weights by ticker
            A portfolio's return is the weighted sum of its stocks'.
        date : date or str

        Returns
        -------
        Series
            Each component's part, in order, then "mean" and "residual".
        """
        model, weights = self._model, self._labels.weights(holding)
        day = self._labels.row(date, model.sources.shape[1])
        parts = np.append(weights @ model.mixing * model.sources[:, day], weights @ self._data.mean)
        parts = np.append(parts, self._observed(weights)[day] - parts.sum())
        names = np.array([*range(self.n_components), "mean", "residual"], dtype=object)
        return self._labels.series(parts, ("component", names))

    def largest_shocks(self, n: int = 25, groups: Groups | None = None) -> Table:
        """The ``n`` days that moved the stocks most, largest first.

        Parameters
        ----------
        n : int
        groups : Network, or group or sector labels by ticker, optional
            Lets a shock be traced to one group.

        Returns
        -------
        DataFrame
            ``date``; ``component``, the one that carries most of the day, and ``sigmas``, its
            value; ``impact``, the root mean square move over all stocks, each in its own standard
            deviations and up to 15; ``move``, the median return of the stocks that were struck;
            ``scope``, one of "market", "group", "stock" and "several"; ``group``; ``n_stocks``,
            how many were hit; and ``stocks``, the eight that were hit hardest.
        """
        return largest_shocks(self, check_count(n, "n"), groups)

    def reliability(self, n_splits: int = 4, seed: int = 0) -> Column:
        """How well each component is found again in halves of the sample.

        Above 0.7 a component is a lasting pattern; below, it is mostly a few days' events or
        noise. Once it is known, the summary shows it.

        Parameters
        ----------
        n_splits : int
            Random splits to average. Each costs two fits.
        seed : int

        Returns
        -------
        Series, by component
            From 0 to 1.
        """
        key = check_count(n_splits, "n_splits"), check_count(seed, "seed", 0)
        if key not in self._reliability:
            options = replace(self._options, n_components=self.n_components)
            found = split_half(self._data.series, self._model.sources, options, *key)
            self._reliability[key] = found
        return self._labels.series(self._reliability[key], "component")

    def covariance(self, n_factors: int | None = None) -> Table:
        """A positive-definite covariance: the components' as measured, and the rest shrunk.

        What the components leave out is kept, with its eigenvalues freed of sampling error, so a
        smaller count drops no risk. It describes the fitted days: :func:`comove.factors` gives a
        forecast.

        Parameters
        ----------
        n_factors : int, optional
            Take only this many directions as measured: those of most variance. A rotation changes
            no covariance, so every method gives the same matrix.

        Returns
        -------
        DataFrame, stocks x stocks
            With the sample variances on its diagonal. With as many components as stocks, it is
            the sample covariance.

        References
        ----------
        Ledoit and Wolf (2022), Quadratic shrinkage for large covariance matrices, *Bernoulli* 28.
        """
        from comove.ica._spectrum import shrunk_correlation

        data, count = self._data, self.n_components
        count = count if n_factors is None else min(count, check_count(n_factors, "n_factors"))
        days = data.series.shape[1]
        with serial_blas, Team(self._options.workers) as team:
            shrunk = shrunk_correlation(data.series / np.sqrt(days), team, count)
            shrunk = shrunk.with_variances(data.deviation[data.order] ** 2 * days / (days - 1))
            matrix = shrunk.matrix(data.order.argsort(), team)
        return self._labels.frame(matrix, self._labels.tickers, self._labels.tickers)

    def summary(self) -> str:
        """The printed summary, with each leading component's reliability measured.

        Returns
        -------
        str
        """
        self.reliability()
        return repr(self)

    def __repr__(self) -> str:
        sources, shares = self._model.sources, np.asarray(self.explained)
        lines = [
            f"{self._options.title} of {self._labels.n_stocks} stocks x {sources.shape[1]} days: "
            f"{self.n_components} components explain {shares.sum():.0%} of the variance"
        ]
        if (solution := self._solution) is not None:
            state = "converged" if self.converged else "NOT converged"
            contrast = "" if solution.contrast is None else f"; contrast {solution.contrast:.6g}"
            lines += [f"{self.solver}, {state} in {self.n_iter} steps{contrast}"]
        scores = next(reversed(self._reliability.values()), None)
        if scores is not None:
            lines += [f"{(scores > RELIABLE).sum()} found again in both halves of the days"]
        days = np.abs(sources[:5]).argmax(axis=1)
        for k, (day, date) in enumerate(zip(days, self._labels.days(days), strict=True)):
            lines += [
                f"  {k}: {shares[k]:5.1%}, largest {sources[k, day]:+.1f} sigma at {spell(date)}"
                + ("" if scores is None else f", reliability {scores[k]:.2f}")
            ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        sources = self._model.sources
        days = np.abs(sources).argmax(axis=1)
        table = {
            "component": range(len(sources)),
            "explained": self.explained,
            "largest move": self._labels.days(days),
            "sigmas": sources[range(len(sources)), days],
        }
        if self._reliability:
            table["reliability"] = next(reversed(self._reliability.values()))
        return as_html(repr(self), table, {"explained": ".1%", "sigmas": "+.1f"})

    @property
    def _loadings(self) -> np.ndarray:
        """``mixing`` in each stock's own standard deviations: its correlations with the sources."""
        return self._model.mixing / self._data.deviation[:, None]

    @cached
    def _peaks(self) -> np.ndarray:
        """Each source's largest absolute value."""
        return np.maximum(self._model.sources.max(axis=1), -self._model.sources.min(axis=1))

    def _dominant(self, column: int, count: int | None) -> tuple[np.ndarray, np.ndarray]:
        """A stock's components by largest absolute weighted value, and those values."""
        row = self._model.mixing[column]
        components = np.argsort(-np.abs(row) * self._peaks, kind="stable")[:count]
        return components, row[components, None] * self._model.sources[components]

    def _observed(self, weights: np.ndarray) -> np.ndarray:
        """The fitted returns of a portfolio."""
        data = self._data
        exposure = (weights * data.deviation)[data.order]
        held = np.flatnonzero(exposure)
        return weights @ data.mean + exposure[held] @ data.series[held]

    def _centred(self, returns: Data) -> tuple[Labels[Table, Column], np.ndarray]:
        """Other days' labels, and their returns less the fitted means."""
        panel, kind = as_panel(returns), self._origin.kind
        if panel.returns is not None and kind not in (None, panel.returns.kind):
            raise ValueError(
                f"these are {panel.returns.kind} returns, and the fit was of {kind} returns"
            )
        panel = self._labels.align(panel)
        panel.require_finite()
        centred = panel.values - self._data.mean
        refuse_other_scale(centred, self._data.deviation)
        return panel.labels, centred
