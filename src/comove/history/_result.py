"""The result of ``rolling``."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from comove.cleaning._quotes import Prices
from comove.cleaning._splits import Splits
from comove.history._factors import FactorHistory
from comove.history._members import MemberFlags, joined_members
from comove.history._neutralize import neutralize
from comove.history._plan import Method
from comove.history._problems import announced, problems_of
from comove.history._schedule import row_on
from comove.history._storage import history_content
from comove.history._tables import TableName, ids_of, tables_of
from comove.history._walk import Run, walk
from comove.history._window import Kept
from comove.io._options import Given
from comove.panel import Frame
from comove.runtime._archive import write_archive
from comove.runtime._checks import check_choice
from comove.runtime._frozen import cached, detached
from comove.runtime._html import as_html
from comove.runtime._messages import counted, spell


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Refits through time. Whatever carries a date was computed from prices up to that date.

    :func:`comove.rolling` makes one. A fit is stamped with its as-of date, the last of its window,
    and is applied to the days after it up to and including the next as-of date. Components,
    factors and groups carry lasting ids. A window that failed keeps its row, with missing values.

    Examples
    --------
    >>> import comove as cm
    >>> prices = cm.simulate_market(30, 600).prices
    >>> history = cm.rolling(prices[:550])
    >>> history.groups.shape
    (3, 30)
    >>> history.update(prices[550:]).groups.shape
    (5, 30)
    """

    _run: Run

    @property
    def methods(self) -> tuple[Method, ...]:
        """The methods that ran."""
        return self._run.plan.methods

    @property
    def as_of(self) -> pd.Index:
        """The last date of each window."""
        return self._run.tables.as_of

    @property
    def windows(self) -> pd.DataFrame:
        """By as-of date: start, n_days, n_stocks, n_components, explained, converged, drift,
        n_groups, turnover and n_factors.
        """
        return detached(self._windows)

    @property
    def universe(self) -> pd.DataFrame:
        """As-of dates x tickers: whether a stock's returns were complete in that window."""
        tables = self._run.tables
        return pd.DataFrame(tables.universe(), self.as_of, tables.tickers.view(), copy=False)

    @property
    def matches(self) -> pd.DataFrame:
        """A row for each component, group and factor of each window, but for the market.

        as_of; kind, "component", "group" or "factor"; id; rank, its number in that window's own
        fit; share, of the variance or of the stocks; score, its match to the window before; and
        first_score, a component's or factor's match to its id's first window.
        """
        return self._run.tables.matches()

    @property
    def events(self) -> pd.DataFrame:
        """as_of, kind, event, id, other, score.

        A "birth" or "death" has the closest match as its score. In a "split" the new ``id`` came
        out of ``other``, and in a "merge" the ended ``id`` went into ``other``; the score is the
        share of ``id`` that did.
        """
        return self._run.tables.events()

    @property
    def audit(self) -> pd.DataFrame:
        """as_of, and then each window's audit: ticker, date, finding, action."""
        return detached(self._audit)

    @property
    def failures(self) -> pd.DataFrame:
        """as_of; stage, which is "cleaning", a method or "worker"; and cause."""
        return self._run.tables.failures()

    @property
    def turnover(self) -> pd.Series:
        """By as-of date, the share of stocks in this universe and the last that changed group."""
        return self._windows["turnover"].copy()

    @property
    def drift(self) -> pd.Series:
        """By as-of date, how far the components' subspace moved since the last fit, from 0 to 1.

        It is the sine of the angle between the two windows' loadings on their common stocks, after
        the rotation that brings them closest. JADE and PCA give the same drift.
        """
        return self._windows["drift"].copy()

    @property
    def groups(self) -> pd.DataFrame:
        """As-of dates x tickers: lasting ids, -1 for unassociated, missing outside the universe."""
        return detached(self._groups)

    @property
    def sources(self) -> pd.DataFrame:
        """Dates x component ids: the return of each portfolio of the latest earlier fit."""
        self._require("sources")
        return self._run.tables.by_id("components", "sources")

    @property
    def residuals(self) -> pd.DataFrame:
        """Dates x tickers: each return, hedged by the components of the latest earlier fit.

        No mean is removed. A residual is missing outside that fit's universe, and on a day with
        no price.
        """
        return detached(self._residuals)

    @cached
    def factors(self) -> FactorHistory:
        """The lasting factors, out of sample."""
        self._require("factor_returns")
        return FactorHistory(self._run)

    @property
    def table_names(self) -> tuple[TableName, ...]:
        """The names that :meth:`table` takes, given the methods that ran."""
        return tables_of(self.methods)

    def mixing(self, date: object = None) -> pd.DataFrame:
        """The mixing matrix of the latest fit on or before a date.

        Parameters
        ----------
        date : date or str, optional
            By default, the last.

        Returns
        -------
        DataFrame, stocks x component ids
        """
        kept = self._components_on(date)
        return self._by_stock(kept, kept.fit.exposures)

    def unmixing(self, date: object = None) -> pd.DataFrame:
        """The portfolio that gives each source.

        Parameters
        ----------
        date : date or str, optional
            See :meth:`mixing`.

        Returns
        -------
        DataFrame, component ids x stocks
        """
        kept = self._components_on(date)
        return self._by_stock(kept, kept.fit.structure.portfolios.T).T

    def mean(self, date: object = None) -> pd.Series:
        """Each stock's mean return in a fit's own window.

        Parameters
        ----------
        date : date or str, optional
            See :meth:`mixing`.

        Returns
        -------
        Series, by ticker
        """
        fit = self._components_on(date).fit
        order = fit.columns.argsort()
        return pd.Series(np.asarray(fit.mean)[order], self._run.tables.tickers[fit.columns[order]])

    def table(self, name: TableName) -> pd.DataFrame:
        """An output as a tidy table: one row an observation, and none for what is missing.

        Parameters
        ----------
        name : str
            One of ``table_names``.

        Returns
        -------
        DataFrame
            The first column is ``as_of``.
        """
        self._require(check_choice(name, "name", TableName))
        tables = self._run.tables
        if name in ("universe", "groups"):
            ids, present = tables.groups() if name == "groups" else (None, tables.universe())
            at, column = np.nonzero(present)
            table = pd.DataFrame({"as_of": self.as_of[at], "ticker": tables.tickers[column]})
            return table if ids is None else table.assign(group=ids[present])
        makers: dict[str, Callable[[], pd.DataFrame]] = {
            "windows": self._windows.reset_index,
            "sources": lambda: tables.tidy_sources("components", "source"),
            "residuals": lambda: tables.tidy_residuals("components"),
            "mixing": lambda: tables.tidy_exposures("components", "mixing"),
            "factor_returns": lambda: tables.tidy_sources("factors", "return"),
            "factor_residuals": lambda: tables.tidy_residuals("factors"),
            "exposures": lambda: tables.tidy_exposures("factors", "exposure"),
        }
        return makers[name]() if name in makers else getattr(self, name)

    def neutralize(
        self, signal: Frame, by: Literal["factors", "groups"] = "factors"
    ) -> pd.DataFrame:
        """Take the factor or group exposure out of a signal, with what was known at each date.

        A row is taken to be known at its date's close, and uses the latest fit as of then. So it
        can be held over the next row: ``(result.shift() * returns).sum(axis=1)``.

        Parameters
        ----------
        signal : DataFrame, dates x tickers
            NaN marks a stock with no signal.
        by : {"factors", "groups"}
            Make each row orthogonal to every factor's exposures, the market's included, or give
            it a mean of 0 in every group. The unassociated stocks count as one group.

        Returns
        -------
        DataFrame, dates x tickers
            NaN before the first fit, after one that failed, and for a stock that it did not cover.
        """
        groups = check_choice(by, "by", ("factors", "groups")) == "groups"
        self._require("groups" if groups else "exposures")
        return neutralize(self._run.tables, signal, by)

    def update(
        self,
        prices: Prices,
        *,
        given: Given | None = None,
        members: MemberFlags | None = None,
        splits: Splits = None,
        workers: int | None = None,
        progress: bool | None = None,
    ) -> History:
        """Take in later rows, and refit when a window is due. Every id is kept.

        The result is that of :func:`comove.rolling` on all the rows, however they are batched.

        Parameters
        ----------
        prices : DataFrame, days x stocks, or a Series by ticker that is named by its date
            It may repeat days that the history has seen, if they agree. A new ticker may bring
            its own past, which only later windows use.
        given : {"prices", "simple", "log", "percent", "log_percent"}, optional
            What ``prices`` holds; by default, what the history was made from. One that was made
            from prices takes returns too.
        members : DataFrame of bool or file, dates x tickers, optional
            Further rows of membership, for a history that has any.
        splits : {"adjust", "keep"} or dict, optional
            Further choices, as for :func:`comove.returns`. They are remembered.
        workers, progress
            See :func:`comove.rolling`.

        Returns
        -------
        History
            A new history. This one is unchanged.

        Raises
        ------
        SplitError
            On the day after a jump like a split that ``splits`` does not settle.
        """
        plan, source, flags, tables, _ = self._run
        if splits is not None:
            old, new = (
                dict(each) if isinstance(each, Mapping) else {"*": each}
                for each in (plan.rules.splits or {}, splits)
            )
            plan = replace(plan, rules=replace(plan.rules, splits=old | new))
        source = source.extended(prices, given or plan.given, plan.given)
        flags = (
            flags if members is None else joined_members(flags, members, tables.as_of, source.clock)
        )
        run, of_members = walk(plan, source, flags, self._run, workers, progress)
        return announced(History(run), of_members, self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the history as one .npz file, whole or not at all, for :func:`comove.load`.

        The file holds the prices too, since later windows need them.

        Parameters
        ----------
        path : str or path
        """
        write_archive(path, "history", history_content(self._run))

    def problems(self) -> list[str]:
        """Say which windows failed, and which did not converge.

        Returns
        -------
        list of str
            A sentence on each, if there are any.
        """
        return problems_of(self)

    def __repr__(self) -> str:
        windows, events = self._windows, self.events
        born = events["kind"][events["event"] == "birth"]
        low, high = windows["n_stocks"].min(), windows["n_stocks"].max()
        lines = [
            f"History of {counted(len(windows), 'window')} ({', '.join(self.methods)}), as of "
            f"{spell(self.as_of[0])} to {spell(self.as_of[-1])}, with "
            + (f"{low:,} stocks" if low == high else f"{low:,} to {high:,} stocks")
        ]
        for kind, change in ("factor", ""), ("group", "turnover"), ("component", "drift"):
            if len(counts := windows[f"n_{kind}s"].dropna()):
                changes = windows[change].dropna() if change else counts[:0]
                lines.append(
                    f"{kind.capitalize()}s: {counts.median():.0f} a window, under "
                    + counted((born == kind).sum() + (kind == "factor"), "id")
                    + (f"; median {change} {changes.median():.2f}" if len(changes) else "")
                )
        return "\n".join([*lines, *self.problems()])

    def _repr_html_(self) -> str:
        latest_first = self._windows[::-1].dropna(axis=1, how="all").reset_index()
        return as_html(repr(self), latest_first)

    def __getstate__(self) -> dict[str, Run]:
        return {"_run": self._run}

    @cached
    def _windows(self) -> pd.DataFrame:
        return self._run.tables.summary()

    @cached
    def _audit(self) -> pd.DataFrame:
        return self._run.tables.audit()

    @cached
    def _groups(self) -> pd.DataFrame:
        self._require("groups")
        ids, known = self._run.tables.groups()
        columns = map(pd.arrays.IntegerArray, ids.T.copy(), ~known.T)
        frame = pd.DataFrame(dict(enumerate(columns)), self.as_of, copy=False)
        return frame.set_axis(self._run.tables.tickers, axis=1)

    @cached
    def _residuals(self) -> pd.DataFrame:
        self._require("residuals")
        return self._run.tables.residuals("components")

    def _require(self, name: str) -> None:
        if name not in self.table_names:
            raise ValueError(f"a run with {self._run.plan.only} gives no {name}")

    def _components_on(self, date: object) -> Kept:
        self._require("mixing")
        at = row_on(self.as_of, date)
        if (kept := self._run.tables.windows[at].components) is None:
            raise KeyError(f"the window as of {spell(self.as_of[at])} failed; failures says why")
        return kept

    def _by_stock(self, kept: Kept, values: np.ndarray) -> pd.DataFrame:
        """A matrix of stocks x components, in the caller's order and in order of id."""
        rows, columns = kept.fit.columns.argsort(), ids_of(kept).argsort()
        tickers, ids = self._run.tables.tickers[kept.fit.columns[rows]], ids_of(kept)[columns]
        return pd.DataFrame(values[np.ix_(rows, columns)], tickers, pd.Index(ids, name="component"))
