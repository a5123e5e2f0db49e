"""The risk of one book."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

import numpy as np

from comove.panel import Column, Table
from comove.risk._hedging import best_trades
from comove.risk._variance import forecast
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count, check_number
from comove.runtime._frozen import cached
from comove.runtime._html import as_html
from comove.runtime._messages import counted, listed

if TYPE_CHECKING:
    from comove.risk._model import FactorModel

_STILL_TRADING = 5  # rows


@dataclass(frozen=True, eq=False, repr=False)
class Risk(Generic[Table, Column]):
    """A book's risk over the next row, such as the next day.

    :meth:`comove.FactorModel.risk` makes one. Every figure is in the units of the weights:
    fractions give fractions, and money gives money.

    References
    ----------
    Barone-Adesi, Giannopoulos and Vosper (1999), VaR without correlations for portfolios of
    derivative securities, *Journal of Futures Markets* 19.

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> risk = model.risk({"SIM001": 0.5, "SIM002": 0.5, "SIM031": -0.3})
    >>> bool(abs(risk.by_factor.sum() - risk.volatility) < 1e-12)
    True
    >>> risk.volatility < risk.value_at_risk(0.99) < risk.expected_shortfall(0.99)
    True
    >>> list(risk.hedge(2).columns)
    ['ticker', 'trade', 'volatility']
    """

    _model: FactorModel[Table, Column]
    _weights: np.ndarray  # in the model's own order

    @cached
    def volatility(self) -> float:
        """The standard deviation of the book's next return, from ``covariance(horizon=1)``."""
        return float(np.sqrt(np.sum(self._weights * self._pull)))

    @property
    def exposures(self) -> Column:
        """By factor, what the book gains when the factor returns 1."""
        return self._model._labels.series(self._exposures, self._model._axis(), "exposure")

    @property
    def by_factor(self) -> Column:
        """Each factor's part of the volatility, and then the "specific" rest. They add up to it.

        A part is negative where that bet offsets the others.
        """
        return self._model._labels.series(
            self._by_factor, self._model._axis("specific"), "volatility"
        )

    @property
    def by_stock(self) -> Column:
        """Each holding's part of the volatility. They add up to it. An array has every stock's."""
        labels, rows = self._model._labels, self._model._rows
        parts = (self._weights * self._pull)[rows] / (self.volatility or 1)
        if labels.tickers is None:
            return labels.series(parts, None)
        held = self._weights[rows] != 0
        return labels.series(parts[held], labels.tickers[held], "volatility")

    def value_at_risk(self, level: float = 0.99) -> float:
        """The loss that is exceeded on a share ``1 - level`` of days.

        It comes from replaying the model's days, each whole, at today's volatilities.

        Parameters
        ----------
        level : float
            From 0.5 to 1. The model must have at least ``1 / (1 - level)`` days.

        Returns
        -------
        float
            Positive for a loss.
        """
        days = len(self._losses)
        if (1 - check_number(level, "level", 0.5, 1)) * (days + 1) < 1 - 1e-9:
            raise ValueError(
                f"the model's {days:,} days cannot show a loss as rare as level={level:g}; use a "
                f"level of at most {np.floor(1e4 * days / (days + 1)) / 1e4:g}, or more days"
            )
        # The k-th largest of T losses is exceeded on k / (T + 1) of later days.
        return float(np.quantile(self._losses, level, method="weibull"))

    def expected_shortfall(self, level: float = 0.99) -> float:
        """The mean loss on the replayed days that reach the value at risk.

        Parameters
        ----------
        level : float
            See :meth:`value_at_risk`.

        Returns
        -------
        float
            Positive for a loss.
        """
        return float(self._losses[self._losses >= self.value_at_risk(level)].mean())

    def worst_days(self, n: int = 5) -> Table:
        """The past days that would hurt the book most if they came again tomorrow.

        Parameters
        ----------
        n : int

        Returns
        -------
        DataFrame
            ``date``; ``loss``, at today's volatilities; ``loss_then``, at that day's own prices;
            and ``driver``, the factor that accounts for most of ``loss``, or "specific".
        """
        model = self._model
        days = np.argsort(-self._losses, kind="stable")[: check_count(n, "n")]
        returns = np.nan_to_num(model._series.returns[days])
        return model._labels.table(
            date=model._days(days),
            loss=self._losses[days],
            loss_then=-(returns * self._weights).sum(axis=1),
            driver=np.array([*model._ids, "specific"])[self._replayed[days].argmin(axis=1)],
        )

    def hedge(self, n: int = 3, candidates: Iterable[Hashable] | None = None) -> Table:
        """The ``n`` trades that together cut the volatility most.

        Selling a holding is a trade like any other. Costs and limits are not known to it.

        Parameters
        ----------
        n : int
            There are fewer if they leave nothing to hedge.
        candidates : list of tickers, optional
            The stocks that may be traded. By default, all that had a price in the last five rows.

        Returns
        -------
        DataFrame
            ``ticker``; ``trade``, the weight to add to the book; and ``volatility``, what remains
            after the best use of this stock and those above it. The last is that of the book
            with all the trades made.
        """
        model, labels = self._model, self._model._labels
        if candidates is None:
            allowed = np.flatnonzero(model._feed.position.missed < _STILL_TRADING)
        else:
            names = [candidates] if isinstance(candidates, str) else list(candidates)
            allowed = np.unique(model._rows[labels.columns(names).astype(int)])
        if not len(allowed):
            raise ValueError("there is no stock to hedge with; name some with candidates=")
        with serial_blas:
            covariance = model._next_covariance
            stocks, trades, left = best_trades(
                covariance, self._weights, allowed, check_count(n, "n")
            )
        tickers = labels.stocks(model._columns[stocks])
        return labels.table(ticker=tickers, trade=trades, volatility=np.sqrt(left))

    def __repr__(self) -> str:
        model, volatility = self._model, self.volatility
        gross = np.abs(self._weights).sum()
        amount = (
            "{:,.0f}".format if gross > 1000 else "{:.2%}".format if gross < 10 else "{:.3g}".format
        )
        shares, names = self._by_factor / (volatility or 1), [*model._names(), "stock-specific"]
        bets = [
            names[at]
            + (
                f" ({'long' if self._exposures[at] > 0 else 'short'})"
                if at < len(names) - 1
                else ""
            )
            + f" {shares[at]:.0%}"
            for at in np.argsort(-shares, kind="stable")[:4]
            if shares[at] >= 0.005
        ]
        parts = self._weights * self._pull / (volatility**2 or 1)
        held = np.flatnonzero(self._weights)
        largest = held[np.argsort(-parts[held], kind="stable")[:4]]
        stocks = zip(model._labels.stocks(model._columns[largest]), parts[largest], strict=True)
        lines = [
            f"Largest bets, as shares of the risk: {'; '.join(bets) or 'none'}",
            f"Largest holdings by risk: {listed(f'{name} {part:.0%}' for name, part in stocks)}",
            f"{counted(len(held), 'holding')}, net "
            f"{amount(self._weights.sum())}, gross {amount(gross)}. "
            f"Volatility over the next period {amount(volatility)}",
        ]
        if len(self._losses) >= 99:
            lines[-1] += (
                f"; 99% value at risk {amount(self.value_at_risk())}, expected shortfall "
                f"{amount(self.expected_shortfall())}"
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        order = np.argsort(-np.abs(self._by_factor), kind="stable")
        table = {
            "factor": np.array([*self._model._names(), "Stock-specific"])[order],
            "exposure": np.append(self._exposures, np.nan)[order],
            "share of the risk": self._by_factor[order] / (self.volatility or 1),
        }
        return as_html(repr(self), table, {"exposure": ",.2f", "share of the risk": ".1%"})

    @cached
    def _pull(self) -> np.ndarray:
        """Each stock's covariance with the book."""
        with serial_blas:
            return self._model._next_covariance.times(self._weights)

    @cached
    def _exposures(self) -> np.ndarray:
        return np.einsum("i,ik->k", self._weights, self._model._structure.exposures)

    @cached
    def _by_factor(self) -> np.ndarray:
        with_book = np.einsum("ki,i->k", self._model._structure.portfolios, self._pull)
        parts = self._exposures * with_book / (self.volatility or 1)
        return np.append(parts, self.volatility - parts.sum())

    @cached
    def _replayed(self) -> np.ndarray:
        """Days x (factors + 1): what each factor, and then the residuals, would earn tomorrow."""
        sigmas, averages, held = self._model._sigmas, self._model._averages, self._weights != 0
        common = sigmas.factors * (self._exposures * np.sqrt(forecast(averages.factors)))
        own = (self._weights * np.sqrt(forecast(averages.residuals)))[held]
        return np.column_stack([common, (np.nan_to_num(sigmas.residuals[:, held]) * own).sum(1)])

    @cached
    def _losses(self) -> np.ndarray:
        """The replayed days give the tail its shape, and the covariance gives it its scale."""
        losses = -self._replayed.sum(axis=1)
        return losses * (self.volatility / (np.sqrt(np.mean(losses**2)) or 1))
