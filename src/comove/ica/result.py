"""The result of ``jade`` and ``pca``."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from comove.ica import story as stories
from comove.ica.components import find_components
from comove.ica.labels import Labels
from comove.ica.model import Model, assemble
from comove.ica.options import Options
from comove.ica.reliability import RELIABLE, split_half
from comove.ica.shocks import largest_shocks
from comove.ica.solving import Solution, contrast_of
from comove.ica.story import Story
from comove.runtime.blas import serial_blas
from comove.runtime.checks import check_count
from comove.runtime.products import gram
from comove.runtime.threads import Team

_LEAST_OWN_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Returns as a mixture of uncorrelated sources of unit variance.

    ``sources = (returns - mean) @ unmixing.T``, and ``returns = mean + sources @ mixing.T`` plus
    a residual if components were left out. Each source has positive skew. Components are numbered
    from 0 by the variance that they explain. A fit of an array gives arrays in place of frames
    and series, and then a stock or a date is a position.
    """

    model: Model
    labels: Labels
    options: Options
    _solution: Solution | None
    _reliability: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)

    @property
    def method(self) -> str:
        """Either "jade" or "pca"."""
        return self.options.method

    @property
    def n_components(self) -> int:
        """The number of components, k."""
        return len(self.model.sources)

    @property
    def sources(self) -> Any:
        """The components' values, days x k."""
        return self.labels.table(self.model.sources.T, rows=self.labels.dates)

    @property
    def mixing(self) -> Any:
        """Each stock's move for one standard deviation of each source, stocks x k."""
        return self.labels.table(self.model.mixing, rows=self.labels.tickers)

    @property
    def unmixing(self) -> Any:
        """The portfolio that gives each source, k x stocks."""
        return self.labels.table(self.model.unmixing, columns=self.labels.tickers)

    @property
    def mean(self) -> Any:
        """Each stock's mean return."""
        return self.labels.table(self.model.data.mean, self.labels.tickers)

    @property
    def explained(self) -> Any:
        """Each component's share of the variance of the standardised returns."""
        return self.labels.table((self.model.loadings**2).mean(axis=0))

    @cached_property
    def contrast(self) -> float:
        """JADE's contrast: the sum of ``cum(y_i, y_i, y_k, y_l)^2`` over the sources."""
        if self._solution is not None and self.options.matrices == "all":
            return self._solution.contrast
        return contrast_of(self.model.sources, self.options)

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

    def transform(self, returns: Any) -> Any:
        """The sources of other days (days x k), with the fitted means and unmixing.

        Stocks are matched by ticker. Extra ones are ignored; a missing one is an error.
        """
        panel = self.labels.align(returns)
        sources = (panel.values - self.model.data.mean) @ self.model.unmixing.T
        return Labels.of(panel).table(sources, rows=panel.dates)

    def residuals(self, returns: Any = None) -> Any:
        """What the mean and the components leave of the fitted returns, or of other days'."""
        model, data = self.model, self.model.data
        if returns is None:
            labels, centred = self.labels, data.series[data.order.argsort()].T * data.deviation
        else:
            panel = self.labels.align(returns)
            labels, centred = Labels.of(panel), panel.values - data.mean
        left = centred - centred @ model.unmixing.T @ model.mixing.T
        return labels.table(left, labels.dates, labels.tickers)

    def weighted(self, stock: Any) -> Any:
        """A stock's weighted components ``mixing[stock, k] * source_k``, days x k.

        They are in the returns' units, most dominant first: by largest absolute value.
        """
        components, values = stories.dominant(self.model, self.labels.column(stock))
        return self.labels.table(values.T, self.labels.dates, components)

    def reconstruct(
        self,
        stock: Any,
        n_dominant: int | None = 4,
        n_shocks: int | None = None,
        threshold: float | None = None,
    ) -> Story:
        """Rebuild a stock's returns and price from its dominant, thresholded components.

        Parameters
        ----------
        n_dominant : int or None
            The most components to use. None takes them all, and with ``threshold=0`` the residual
            too, so that the price comes back exactly.
        n_shocks : int, optional
            Keep this many (day, component) entries: 25, unless a threshold is given.
        threshold : float, optional
            Keep the entries at least this large, in the returns' units. 0 keeps them all.
        """
        return stories.tell(self.model, self.labels, stock, n_dominant, n_shocks, threshold)

    @cached_property
    def principal(self) -> Decomposition:
        """The PCA of the same returns, with the same scaling and number of components."""
        if self.method == "pca":
            return self
        data = self.model.data
        options = replace(self.options, method="pca", n_components=self.n_components)
        found = find_components(data.series, options)
        return Decomposition(assemble(data, *found[:3]), self.labels, options, None)

    def compare(
        self,
        stock: Any,
        n_dominant: int | None = 4,
        n_shocks: int | None = None,
        threshold: float | None = None,
    ) -> dict[str, float]:
        """How closely four paths follow a stock's price, as correlations.

        The keys are "jade" and "pca" (see :meth:`reconstruct`), "line" (a straight one) and
        "own moves" (as many of the stock's largest returns, and its mean on other days). Prices
        trend, so a reconstruction means something only where it beats the last two.
        """
        story = self.reconstruct(stock, n_dominant, n_shocks, threshold)
        rival = self.principal.reconstruct(stock, n_dominant, n_shocks, threshold)
        return {self.method: story.correlation, "pca": rival.correlation, **story.benchmarks}

    def attribute(self, holding: Any, date: Any) -> Any:
        """Split a stock's or a portfolio's return on a date into parts that add up to it.

        ``holding`` is a ticker, or weights by ticker. The parts are each component's, in order,
        then "mean" and "residual". A portfolio's return is the weighted sum of its stocks'.
        """
        model, weights = self.model, self.labels.weights(holding)
        day = self.labels.row(date, model.sources.shape[1])
        parts = np.append(weights @ model.mixing * model.sources[:, day], weights @ model.data.mean)
        names = np.array([*range(self.n_components), "mean", "residual"], dtype=object)
        return self.labels.table(np.append(parts, model.returns(weights)[day] - parts.sum()), names)

    def largest_shocks(self, n: int = 25, groups: Any = None) -> Any:
        """The ``n`` (date, component) entries that moved the stocks most, largest first.

        Parameters
        ----------
        groups : Network, or group or sector labels by ticker, optional
            Lets a shock be traced to one group.

        Returns
        -------
        DataFrame
            ``date``, ``component``; ``sigmas``, the source's value; ``impact``, the root mean
            square move over all stocks, each in its own standard deviations; ``move``, the median
            among the hit stocks that moved the prevailing way, in the returns' units; ``scope``,
            one of "market", "group", "stock" and "several"; ``group``; ``n_stocks``, how many
            moved at least half as far as the hardest hit; and ``stocks``, the first eight of those.
        """
        return largest_shocks(self.model, self.labels, check_count(n, "n"), groups)

    def reliability(self, n_splits: int = 4, seed: int = 0) -> Any:
        """How well each component is found again in halves of the sample, from 0 to 1.

        Above 0.7 a component is a lasting pattern; below, it is mostly a few days' events or
        noise. This costs two fits a split. Once it is known, the summary shows it.
        """
        key = check_count(n_splits, "n_splits"), check_count(seed, "seed", 0)
        if key not in self._reliability:
            options = replace(self.options, n_components=self.n_components)
            self._reliability[key] = split_half(self.model, options, *key)
        return self.labels.table(self._reliability[key].copy())

    def covariance(self, n_factors: int | None = None) -> Any:
        """A positive-definite covariance: the first components' plus a diagonal, stocks x stocks.

        The diagonal restores each stock's sample variance, and is at least a millionth of it.
        With every component, JADE and PCA give the same matrix.
        """
        count = None if n_factors is None else check_count(n_factors, "n_factors")
        loadings, days = self.model.loadings[:, :count], self.model.sources.shape[1]
        own = np.maximum(1 - np.square(loadings).sum(axis=1), _LEAST_OWN_VARIANCE)
        deviation = self.model.data.deviation * np.sqrt(days / (days - 1))
        with serial_blas, Team(self.options.workers) as team:
            matrix = gram(loadings * deviation[:, None], team)
        matrix[np.diag_indices_from(matrix)] += own * deviation**2
        return self.labels.table(matrix, self.labels.tickers, self.labels.tickers)

    def summary(self) -> str:
        """The printed summary, with each leading component's reliability measured."""
        self.reliability()
        return repr(self)

    def __repr__(self) -> str:
        model, labels = self.model, self.labels
        shares = np.asarray(self.explained)
        lines = [
            f"{self.method.upper()} of {labels.stocks} stocks x {model.sources.shape[1]} days: "
            f"{self.n_components} components explain {shares.sum():.0%} of the variance"
        ]
        if self._solution is not None:
            state = "converged" if self.converged else "NOT converged"
            lines += [
                f"{self.solver}, {state} in {self.n_iter} steps; contrast {self.contrast:.6g}"
            ]
        scores = next(reversed(self._reliability.values()), None)
        if scores is not None:
            lines += [f"{(scores > RELIABLE).sum()} found again in both halves of the days"]
        for k, source in enumerate(model.sources[:5]):
            day = int(np.abs(source).argmax())
            when = f"row {day}" if labels.dates is None else str(labels.dates[day])
            lines += [
                f"  {k}: {shares[k]:5.1%}, largest {source[day]:+.1f} sigma at "
                + when.removesuffix(" 00:00:00")
                + ("" if scores is None else f", reliability {scores[k]:.2f}")
            ]
        return "\n".join(lines)
