"""The factor model: what a fit fixed, and the days that it has seen since."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

import numpy as np

from comove._backend import choose_backend
from comove.ica._spectrum import LowRank
from comove.panel import Axis, Column, Labels, Table, Weights
from comove.risk._book import Risk
from comove.risk._covariance import Correlations, correlations, covariance
from comove.risk._estimation import FactorOptions
from comove.risk._names import Names, StockLabels, leading
from comove.risk._record import JUMP, Record, Series
from comove.risk._reliability import RELIABLE, reliability
from comove.risk._state import Feed
from comove.risk._structure import Structure
from comove.risk._variance import forecast, usual
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count
from comove.runtime._frozen import cached
from comove.runtime._html import as_html
from comove.runtime._memory import require_memory
from comove.runtime._messages import counted, listed, spell
from comove.runtime._threads import Team

if TYPE_CHECKING:
    import pandas as pd

    from comove.cleaning._quotes import Prices
    from comove.cleaning._splits import Splits
    from comove.io._options import Given

_FACTOR_ALERT, _STOCK_ALERT = 4, 5  # sigmas
_LISTED = 8


@dataclass(frozen=True, eq=False, repr=False)
class FactorModel(Generic[Table, Column]):
    """The market and the lasting factors, with a forecast of every stock's risk.

    :func:`comove.factors` makes one. On a day when every stock has a return,
    ``model.returns = x @ portfolios.T`` and ``residuals = x - model.returns @ exposures.T``, where
    x holds the stocks' simple returns. No mean is removed, so both are returns of portfolios that
    could be held. The factors are called "market", "f1", "f2" and so on, and :meth:`table` says
    what each is. A fit of an array gives arrays, and then a stock or a date is a position.

    The model remembers as many days as it was fitted to, and 756 more.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(60, 760).prices
    >>> model = cm.factors(cm.returns(prices[:750]))
    >>> model.exposures.shape, model.returns.shape
    ((60, 6), (749, 6))
    >>> model.update(prices[750:]).residuals.shape
    (759, 60)
    """

    _labels: Labels[Table, Column]
    # The structure and the record hold the stocks in this order of the labels' columns.
    _columns: np.ndarray
    _ids: tuple[str, ...]
    _structure: Structure
    _record: Record
    _feed: Feed
    _left_out: Mapping[Hashable, str]
    _options: FactorOptions

    @property
    def n_factors(self) -> int:
        """The number of factors, the market included."""
        return len(self._ids)

    @property
    def as_of(self) -> Hashable:
        """The date of the last row that the model has seen."""
        return self._days(np.array([self._record.n_days - 1]))[0]

    @property
    def exposures(self) -> Table:
        """Stocks x factors. Market betas average about 1, as do a factor's leading stocks."""
        values = self._structure.exposures[self._rows]
        return self._labels.frame(values, self._labels.tickers, self._axis())

    @property
    def portfolios(self) -> Table:
        """Factors x stocks: the weights that have an exposure of 1 to one factor, and no other."""
        values = self._structure.portfolios[:, self._rows]
        return self._labels.frame(values, self._axis(), self._labels.tickers)

    @property
    def returns(self) -> Table:
        """Days x factors. A stock with no return that day counts as moving with its factors."""
        return self._labels.frame(self._series.factors.copy(), self._labels.dates, self._axis())

    @property
    def residuals(self) -> Table:
        """Days x stocks: what the factors leave of each return, and NaN where there is none."""
        values = self._series.residuals.take(self._rows, axis=1)
        return self._labels.frame(values, self._labels.dates, self._labels.tickers)

    @property
    def left_out(self) -> dict[Hashable, str]:
        """The stocks that were given but have no exposures, each with the reason."""
        return dict(self._left_out)

    @property
    def alerts(self) -> Table:
        """The unusual moves of the days that the model remembers, oldest first.

        ``date``; ``name``, a factor or a ticker; ``sigmas``, the move over the volatility that was
        forecast the day before; ``move``, the factor's return or the stock's residual; and
        ``kind``. That is "factor" from 4 sigmas, "stock" from 5, or "jump" for a move like a
        split, which was kept out of the factors and the volatilities.
        """
        rows, count = self._record.rows, self.n_factors
        sigmas = self._record.sigmas(choose_backend(self._options.backend).risk)
        sigmas = sigmas[:, : count + len(self._columns)]
        sigmas[:, count:] /= np.sqrt(rows.spans.clip(1), dtype=np.float64)
        unusual = np.abs(sigmas) >= np.repeat(
            [_FACTOR_ALERT, _STOCK_ALERT], [count, len(self._columns)]
        )
        unusual[:, count:] |= rows.spans == JUMP
        days, which = np.nonzero(unusual)
        order = np.lexsort((-np.abs(sigmas[days, which]), days))
        days, which = days[order], which[order]
        names = np.fromiter([*self._ids, *self._labels.stocks(self._columns).tolist()], object)
        jumped = rows.spans[days, (which - count).clip(0)] == JUMP
        return self._labels.table(
            date=self._days(days),
            name=names[which],
            sigmas=sigmas[days, which],
            move=rows.values[days, which],
            kind=np.where(which < count, "factor", np.where(jumped, "jump", "stock")),
        )

    def table(self, labels: StockLabels | None = None) -> Table:
        """Say what each factor is. The first call costs two more fits, for the reliability.

        Parameters
        ----------
        labels : Series, dict or DataFrame by ticker, optional
            Sectors, industries or company names. A factor is named by the label that its leading
            stocks share, and otherwise by three of them.

        Returns
        -------
        DataFrame, by factor
            ``name``; ``stocks``, up to eight that lead it; ``volatility``, the forecast for the
            next row, and ``usual_volatility``, neither annualised; ``reliability``, from 0 to 1,
            which says how well each half of the days finds the factor by itself; and
            ``reliable``, which is a reliability above 0.7.
        """
        weights, leaders = self._leading, np.empty(self.n_factors, object)
        for at, column in enumerate(weights.T):
            rows = np.argsort(-column, kind="stable")[: min(_LISTED, np.count_nonzero(column > 0))]
            leaders[at] = tuple(self._labels.stocks(self._columns[rows]).tolist())
        table = self._labels.table(
            name=np.array(self._names(labels)),
            stocks=leaders,
            volatility=np.sqrt(forecast(self._averages.factors)),
            usual_volatility=np.sqrt(usual(self._averages.factors)),
            reliability=self._reliability.copy(),
            reliable=self._reliability > RELIABLE,
        )
        return self._labels.indexed(table, self._axis())

    def covariance(self, horizon: int = 21) -> Table:
        """Forecast the covariance of one row's returns, averaged over the next ``horizon`` rows.

        Parameters
        ----------
        horizon : int

        Returns
        -------
        DataFrame, stocks x stocks
            Positive definite, in the caller's order, and not annualised.
        """
        stocks = len(self._columns)
        require_memory(8 * stocks**2, f"The covariance of {stocks:,} stocks")
        forecast = self._covariance(check_count(horizon, "horizon"))
        with self._team() as team:
            matrix = forecast.matrix(self._rows, team)
        return self._labels.frame(matrix, self._labels.tickers, self._labels.tickers)

    def risk(self, weights: Weights) -> Risk[Table, Column]:
        """The risk of a book over the next row. No covariance matrix is formed.

        Parameters
        ----------
        weights : dict or Series by ticker
            Long or short, as fractions or money, for any of the stocks.

        Returns
        -------
        Risk

        Raises
        ------
        KeyError
            If the model lacks a holding.
        """
        return Risk(self, self._weights(weights))

    def attribute(self, weights: Weights, start: object = None, end: object = None) -> Column:
        """Split a book's return over some days among the factors.

        The book is rebalanced to ``weights`` every day, and its daily returns are summed. A stock
        earns nothing on a day when it has no return.

        Parameters
        ----------
        weights : dict or Series by ticker
        start, end : date or str, optional
            The first and last days, both included. By default, all that the model remembers.

        Returns
        -------
        Series
            Each factor's part, and then the "specific" rest. They add up to the return.
        """
        from comove.risk._update import rows_between

        book, days = self._weights(weights), rows_between(self, start, end)
        held = np.flatnonzero(book)
        returns = self._series.returns[days][:, held]
        with serial_blas:
            exposures = (~np.isnan(returns) * book[held]) @ self._structure.exposures[held]
        parts = (exposures * self._series.factors[days]).sum(axis=0)
        parts = np.append(parts, np.nansum(returns * book[held]) - parts.sum())
        return self._labels.series(parts, self._axis("specific"), "return")

    def update(
        self, prices: Prices, *, given: Given = "prices", splits: Splits = None
    ) -> FactorModel[Table, Column]:
        """Take in later days. Exposures stay, and volatilities, residuals and alerts move on.

        A stock with no price is passed over, and a new ticker is named in ``left_out``. A jump
        like a split stops nothing: it becomes that stock's residual and an alert.

        Parameters
        ----------
        prices : DataFrame, days x stocks, or a Series by ticker that is named by its date
            It may repeat days that the model has seen, if they agree. A model that was fitted to
            a frame of returns knows no price, so it needs that of its last day too.
        given : {"prices", "simple", "log", "percent", "log_percent"}
            What ``prices`` holds.
        splits : {"adjust", "keep"} or dict, optional
            Splits to undo, as for :func:`comove.returns`.

        Returns
        -------
        FactorModel
            A new model. This one is unchanged.
        """
        from comove.risk._update import updated

        return updated(self, prices, given, splits)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one .npz file, whole or not at all, for :func:`comove.load`.

        Parameters
        ----------
        path : str or path
        """
        from comove.risk._storage import model_content
        from comove.runtime._archive import write_archive

        write_archive(path, "factor model", model_content(self))

    def __repr__(self) -> str:
        now, level = forecast(self._averages.factors), usual(self._averages.factors)
        lines = [
            f"Factor model of {counted(len(self._columns), 'stock')} as of {spell(self.as_of)}: "
            f"the market and {counted(self.n_factors - 1, 'more factor')}"
        ]
        for at, name in enumerate(self._names()[:6]):
            lines += [
                f"  {self._ids[at]}: {'all stocks' if not at else name}; volatility "
                f"{now[at] ** 0.5:.2%}, {(now[at] / level[at]) ** 0.5:.1f} times usual"
            ]
        if self._left_out:
            lines += [f"Left out: {listed(self._left_out, 5)}. left_out says why."]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        averages = self._averages.factors
        table = {"factor": self._ids, "name": self._names()}
        spreads = {"volatility": forecast(averages) ** 0.5, "usual": usual(averages) ** 0.5}
        return as_html(repr(self), table | spreads, dict.fromkeys(spreads, ".2%"))

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached
    def _rows(self) -> np.ndarray:
        """Where each of the labels' columns stands in the structure."""
        return self._columns.argsort()

    @property
    def _series(self) -> Series:
        return Series.of(self._record.rows.values, len(self._columns))

    @property
    def _averages(self) -> Series:
        return Series.of(self._record.last, len(self._columns))

    @cached
    def _sigmas(self) -> Series:
        """Each ordinary value over its forecast volatility, and NaN for the others."""
        values = self._record.sigmas(choose_backend(self._options.backend).risk)
        return Series.of(self._record.rows._replace(values=values).ordinary(), len(self._columns))

    @cached
    def _correlations(self) -> Correlations:
        recent = Series(*(part[-self._options.window :] for part in self._sigmas))
        with self._team() as team:
            return correlations(recent, self._structure, self._averages, team)

    @cached
    def _next_covariance(self) -> LowRank:
        return self._covariance(1)

    @cached
    def _reliability(self) -> np.ndarray:
        rows = self._record.rows.take(slice(-2 * self._options.window, None))
        factors, _, returns = Series.of(rows.ordinary(), len(self._columns))
        with self._team() as team:
            return reliability(returns, factors, self._options, team)

    @cached
    def _leading(self) -> np.ndarray:
        return leading(self._structure.exposures / np.sqrt(usual(self._averages.returns))[:, None])

    def _names(self, labels: StockLabels | None = None) -> list[str]:
        names = Names(self._labels.stocks(self._columns).tolist(), labels)
        return ["Market", *names.of_sets(self._leading[:, 1:])]

    def _covariance(self, horizon: int) -> LowRank:
        with self._team() as team:
            return covariance(self._correlations, self._structure, self._averages, horizon, team)

    def _weights(self, weights: Weights) -> np.ndarray:
        return self._labels.weights(weights, self._left_out)[self._columns]

    def _axis(self, *more: str) -> Axis:
        return "factor", np.array([*self._ids, *more])

    @property
    def _dates(self) -> pd.Index:
        import pandas as pd

        first, dates = self._feed.forgotten, self._labels.dates
        return pd.RangeIndex(first, first + self._record.n_days) if dates is None else dates

    def _days(self, rows: np.ndarray) -> np.ndarray | pd.Index:
        """Without dates, a day is numbered from the fit's first, even once that is forgotten."""
        return self._labels.days(
            rows if self._labels.dates is not None else rows + self._feed.forgotten
        )

    @contextmanager
    def _team(self) -> Iterator[Team]:
        with serial_blas, Team(self._options.workers) as team:
            yield team
