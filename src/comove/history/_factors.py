"""The lasting factors of a history."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from comove.cleaning._returns import clean
from comove.history._schedule import row_on
from comove.history._tables import factor_name, ids_of
from comove.history._task import candidates
from comove.history._walk import Run, stretch_of
from comove.panel import Labels
from comove.risk._estimation import FactorOptions, reasons_to_leave_out
from comove.risk._fit import assemble
from comove.risk._model import FactorModel
from comove.risk._names import Names, StockLabels, leading
from comove.risk._update import advanced
from comove.runtime._blas import serial_blas
from comove.runtime._frozen import cached, detached
from comove.runtime._messages import counted, spell
from comove.runtime._threads import Team


@dataclass(frozen=True, eq=False, repr=False)
class FactorHistory:
    """The factors of each window, with lasting ids, applied to the days after it.

    It is the ``factors`` of a :class:`comove.History`. Every value is the simple return of a
    portfolio that was known the day before. The ids are "market", "f1", "f2" and so on, and one
    that has ended is never used again.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(60, 700).prices
    >>> factors = cm.rolling(prices, only="factors").factors
    >>> factors.residuals.shape
    (195, 60)
    >>> factors.at("2017-06-30").as_of
    Timestamp('2017-06-30 00:00:00')
    """

    _run: Run

    @property
    def returns(self) -> pd.DataFrame:
        """Dates x ids, out of sample, and NaN while an id is not in use."""
        return self._run.tables.by_id("factors", "sources")

    @property
    def volatility(self) -> pd.DataFrame:
        """Dates x ids: the forecast for the next row, as it stood at that date's close."""
        return self._run.tables.by_id("factors", "volatility")

    @property
    def residuals(self) -> pd.DataFrame:
        """Dates x tickers, out of sample. NaN where a stock has no exposures, or no price."""
        return detached(self._residuals)

    def table(self, labels: StockLabels | None = None) -> pd.DataFrame:
        """Say what each factor is, and how long it lasted.

        Parameters
        ----------
        labels : Series, dict or DataFrame by ticker, optional
            See :meth:`comove.FactorModel.table`.

        Returns
        -------
        DataFrame, by id
            ``name``, from the latest window that had it; ``first`` and ``last``, as-of dates;
            and ``n_windows``.
        """
        tables = self._run.tables
        weights: dict[int, np.ndarray] = {}
        windows: dict[int, list[int]] = {}
        for at, _, kept in tables.fits("factors"):
            fit = kept.fit
            columns = np.zeros((len(tables.tickers), len(fit.variances)))
            columns[fit.columns] = leading(fit.exposures * np.sqrt(fit.precisions)[:, None])
            for number, column in zip(ids_of(kept).tolist(), columns.T, strict=True):
                weights[number] = column
                windows.setdefault(number, []).append(at)
        ids = sorted(windows)
        others = np.reshape([weights[number] for number in ids[1:]], (-1, len(tables.tickers))).T
        names = ["Market", *Names(tables.tickers.tolist(), labels).of_sets(others)]
        table = {
            "name": names[: len(ids)],
            "first": tables.as_of[[windows[number][0] for number in ids]],
            "last": tables.as_of[[windows[number][-1] for number in ids]],
            "n_windows": [len(windows[number]) for number in ids],
        }
        return pd.DataFrame(table, pd.Index(map(factor_name, ids), name="factor"))

    def at(self, date: object = None) -> FactorModel:
        """The model as it stood at a day's close: the latest fit, updated to that day.

        Parameters
        ----------
        date : date or str, optional
            By default, the last.

        Returns
        -------
        FactorModel
            With the lasting ids as its factors' names.

        Raises
        ------
        KeyError
            If there was no fit by then, or the latest failed.
        """
        plan, source, _, tables, _ = self._run
        at, until = row_on(tables.as_of, date), row_on(tables.dates, date)
        if (kept := tables.windows[at].factors) is None:
            raise KeyError(f"the window as of {spell(tables.as_of[at])} failed; failures says why")
        fit, options = kept.fit, plan.factors or FactorOptions()
        stretch = stretch_of(source.trading_days(plan.given)[0], tables.schedule, at, until)
        members = np.zeros(len(tables.tickers), bool)
        members[fit.cleaned] = True
        returns = clean(candidates(stretch, members), plan.rules)
        ragged, tickers = returns._ragged_as("simple"), tables.tickers[np.sort(fit.columns)]
        reasons = reasons_to_leave_out(ragged.to_numpy(), options.window)
        left_out = {ragged.columns[column]: why for column, why in sorted(reasons.items())}
        labels: Labels = Labels(len(tickers), ragged.index, tickers)
        values, order = ragged.reindex(columns=tickers).to_numpy(), fit.columns.argsort().argsort()
        ids, options = tuple(map(factor_name, ids_of(kept))), replace(options, workers=None)
        with serial_blas, Team() as team:
            model = assemble(
                values, labels, order, ids, fit.structure, left_out, options, team, returns
            )
        feed = model._feed._replace(position=fit.position, quoted=plan.given == "prices")
        model = replace(model, _feed=feed._replace(clock=source.clock))

        prices, ends, _, choices = stretch.later(fit.columns, plan.rules)
        if not len(ends):
            return model
        dates = stretch.quotes.dates[stretch.ends[stretch.fitted] + ends]
        return advanced(model, prices, ends, dates, choices)[0]

    def __repr__(self) -> str:
        table = self.table()
        lasting = table[1:].nlargest(5, "n_windows")
        lines = [f"{counted(len(table) - 1, 'factor')} besides the market. The longest-lived:"]
        for factor, name, first, last, _ in lasting.itertuples():
            lines.append(f"  {factor}: {name}, {spell(first)} to {spell(last)}")
        return "\n".join(lines)

    @cached
    def _residuals(self) -> pd.DataFrame:
        return self._run.tables.residuals("factors")
