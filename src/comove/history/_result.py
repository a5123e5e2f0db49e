"""The result of ``rolling``."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from comove.history._group_ids import OUTSIDE
from comove.io._timeline import window
from comove.runtime._checks import check_choice
from comove.runtime._frozen import cached
from comove.runtime._memory import require_memory
from comove.runtime._messages import spell

_COMMON_TABLES = ("windows", "universe", "matches", "events", "audit", "failures")
_FACTOR_TABLES = ("sources", "residuals", "mixing")


def tables_of(only: str | None) -> tuple[str, ...]:
    """The tables of a run with this choice of ``only``."""
    groups = ("groups",) if only in (None, "network") else ()
    return *_COMMON_TABLES, *groups, *(_FACTOR_TABLES if only != "network" else ())


class KeptFit(NamedTuple):
    """A fit of the panel's ``columns``, and its ``sources`` on the out-of-sample ``days``."""

    columns: np.ndarray
    ids: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    mixing: np.ndarray
    days: slice
    sources: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Refits through time. Whatever carries a date was computed from prices up to that date.

    A fit is stamped with its as-of date, the last of its window, and is applied to the days after
    it up to and including the next as-of date. Components and groups carry lasting ids. A window
    that failed keeps its row, with missing values.

    Attributes
    ----------
    methods : tuple of str
    windows : DataFrame, by as-of date
        start, n_days, n_stocks, n_components, explained, converged, drift, n_groups, turnover.
    universe : DataFrame of bool, as-of dates x tickers
    matches : DataFrame
        A row for each component and group of each window: as_of; kind, "component" or "group"; id;
        rank, its number in that window's own fit; share, of the variance or of the stocks; score,
        its match to the window before; and first_score, a component's match to its id's first.
    events : DataFrame
        as_of, kind, event, id, other, score. A "birth" or "death" has the closest match as its
        score. In a "split" the new ``id`` came out of ``other``, and in a "merge" the ended ``id``
        went into ``other``; the score is the share of ``id`` that did.
    audit : DataFrame
        as_of, and then each window's audit: ticker, date, finding, action.
    failures : DataFrame
        as_of; stage, which is "cleaning", a method or "worker"; and cause.
    """

    methods: tuple[str, ...]
    windows: pd.DataFrame
    universe: pd.DataFrame
    matches: pd.DataFrame
    events: pd.DataFrame
    audit: pd.DataFrame
    failures: pd.DataFrame
    _later: pd.Index
    _groups: np.ndarray
    _residuals: np.ndarray
    _fits: tuple[KeptFit | None, ...]

    @property
    def as_of(self) -> pd.Index:
        """The last date of each window."""
        return self.windows.index

    @property
    def turnover(self) -> pd.Series:
        """By as-of date, the share of stocks in this universe and the last that changed group."""
        return self.windows["turnover"].copy()

    @property
    def drift(self) -> pd.Series:
        """By as-of date, how far the components' subspace moved since the last fit, from 0 to 1.

        It is the sine of the angle between the two windows' loadings on their common stocks, after
        the rotation that brings them closest. JADE and PCA give the same drift.
        """
        return self.windows["drift"].copy()

    @cached
    def groups(self) -> pd.DataFrame:
        """As-of dates x tickers: lasting ids, -1 for unassociated, missing outside the universe."""
        self._require("groups")
        columns = (pd.arrays.IntegerArray(c.astype(np.int64), c == OUTSIDE) for c in self._groups.T)
        frame = pd.DataFrame(dict(enumerate(columns)), self.as_of, copy=False)
        return frame.set_axis(self.universe.columns, axis=1)

    @cached
    def residuals(self) -> pd.DataFrame:
        """Dates x tickers: what the latest earlier fit leaves of each return.

        A residual is missing outside that fit's universe, and on a day with no price.
        """
        self._require("residuals")
        return pd.DataFrame(self._residuals, self._later, self.universe.columns, copy=False)

    @cached
    def sources(self) -> pd.DataFrame:
        """Dates x component ids: the sources under the latest earlier fit, while an id lasts."""
        self._require("sources")
        fits = [fit for fit in self._fits if fit is not None]
        shape = len(self._later), max((fit.ids.max() + 1 for fit in fits), default=0)
        job = f"A frame of {shape[0]:,} days x {shape[1]:,} components"
        require_memory(8 * shape[0] * shape[1], job, 'table("sources") holds them in far less')
        values = np.full(shape, np.nan)
        for fit in fits:
            values[fit.days, fit.ids] = fit.sources
        ids = pd.RangeIndex(shape[1], name="component")
        return pd.DataFrame(values, self._later, ids, copy=False)

    def mixing(self, date: Any = None) -> pd.DataFrame:
        """Stocks x component ids, of the latest fit on or before ``date``, or of the last."""
        fit = self._fit_on(date)
        return self._by_stock(fit, fit.mixing)

    def unmixing(self, date: Any = None) -> pd.DataFrame:
        """Component ids x stocks: the portfolio that gives each source. See :meth:`mixing`."""
        fit = self._fit_on(date)
        # Deriving it halves what a long history holds.
        scale = fit.scale[:, None]
        return self._by_stock(fit, np.linalg.pinv(fit.mixing / scale).T / scale).T

    def mean(self, date: Any = None) -> pd.Series:
        """Each stock's mean return in that fit's window. See :meth:`mixing`."""
        fit = self._fit_on(date)
        order = fit.columns.argsort()
        return pd.Series(fit.mean[order], self.universe.columns[fit.columns[order]])

    @property
    def table_names(self) -> tuple[str, ...]:
        """The names that :meth:`table` takes, given the methods that ran."""
        return tables_of(self.methods[0] if len(self.methods) == 1 else None)

    def table(self, name: str) -> pd.DataFrame:
        """An output as a tidy table: one row an observation, and none for what is missing.

        ``name`` is "groups" (as_of, ticker, group), "universe" (as_of, ticker), "sources" (as_of,
        date, component, source), "residuals" (as_of, date, ticker, residual), "mixing" (as_of,
        ticker, component, mixing), "windows", "matches", "events", "audit" or "failures".
        """
        self._require(check_choice(name, "name", tables_of(None)))
        tickers = self.universe.columns
        if name in ("universe", "groups"):
            present = self._groups != OUTSIDE if name == "groups" else self.universe.to_numpy()
            at, column = np.nonzero(present)
            table = pd.DataFrame({"as_of": self.as_of[at], "ticker": tickers[column]})
            return (
                table
                if name == "universe"
                else table.assign(group=self._groups[present].astype(int))
            )
        if name in _FACTOR_TABLES:
            return self._factor_table(name)
        return self.windows.reset_index() if name == "windows" else getattr(self, name).copy()

    def __repr__(self) -> str:
        windows, born = self.windows, self.events[self.events["event"] == "birth"]
        low, high = windows["n_stocks"].min(), windows["n_stocks"].max()
        lines = [
            f"History of {len(windows):,} windows ({', '.join(self.methods)}), as of "
            f"{spell(self.as_of[0])} to {spell(self.as_of[-1])}, with "
            + (f"{low:,} stocks" if low == high else f"{low:,} to {high:,} stocks")
        ]
        for kind, change in ("component", "drift"), ("group", "turnover"):
            counts, changes = windows[f"n_{kind}s"].dropna(), windows[change].dropna()
            if len(counts):
                lines.append(
                    f"{kind.capitalize()}s: {counts.median():.0f} a window, under "
                    f"{(born['kind'] == kind).sum():,} ids"
                    + (f"; median {change} {changes.median():.2f}" if len(changes) else "")
                )
        return "\n".join([*lines, *self.problems()])

    def problems(self) -> list[str]:
        """A sentence on the windows that failed, and one on those that did not converge, if any."""
        total, sentences = len(self.windows), []
        if len(self.failures):
            date, stage, cause = self.failures.iloc[0]
            sentences.append(
                f"{self.failures['as_of'].nunique():,} of {total:,} windows failed, first as of "
                f"{spell(date)} in {stage}: {cause}"
            )
        if unfinished := (~self.windows["converged"]).sum():
            sentences.append(f"JADE did not converge in {unfinished:,} of {total:,} windows")
        return sentences

    def _require(self, name: str) -> None:
        if name not in self.table_names:
            raise ValueError(f'a run with only="{self.methods[0]}" gives no {name}')

    def _fit_on(self, date: Any) -> KeptFit:
        self._require("mixing")
        if date is not None and self.as_of.dtype.kind in "if":
            date = max(self.as_of[self.as_of <= date], default=date)
        try:
            at = len(self.as_of[window(self.as_of, None, date)]) - 1
        except ValueError:
            raise KeyError(
                f"there is no fit on or before {date!r}; the first is as of {spell(self.as_of[0])}"
            ) from None
        if (fit := self._fits[at]) is None:
            raise KeyError(f"the window as of {spell(self.as_of[at])} failed; failures says why")
        return fit

    def _by_stock(self, fit: KeptFit, values: np.ndarray) -> pd.DataFrame:
        """A matrix of stocks x components, in the caller's order and in order of id."""
        rows, columns = fit.columns.argsort(), fit.ids.argsort()
        tickers, ids = self.universe.columns[fit.columns[rows]], fit.ids[columns]
        return pd.DataFrame(values[np.ix_(rows, columns)], tickers, pd.Index(ids, name="component"))

    def _factor_table(self, name: str) -> pd.DataFrame:
        parts = [(np.empty(0, int),) * 3 + (np.empty(0),)]
        for at, fit in enumerate(self._fits):
            if fit is None:
                continue
            days, ids = np.arange(fit.days.start, fit.days.stop), fit.ids.argsort()
            if name == "sources":
                rows, columns, values = days, fit.ids[ids], fit.sources[:, ids]
            elif name == "residuals":
                rows, columns, values = (
                    days,
                    np.arange(self.universe.shape[1]),
                    self._residuals[days],
                )
            else:
                order = fit.columns.argsort()
                rows, columns, values = fit.columns[order], fit.ids[ids], fit.mixing[order][:, ids]
            i, j = np.nonzero(~np.isnan(values))
            parts.append((np.full(len(i), at), rows[i], columns[j], values[i, j]))
        windows, rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        tickers = self.universe.columns
        if name == "sources":
            table = {"date": self._later[rows], "component": columns, "source": values}
        elif name == "residuals":
            table = {"date": self._later[rows], "ticker": tickers[columns], "residual": values}
        else:
            table = {"ticker": tickers[rows], "component": columns, "mixing": values}
        return pd.DataFrame({"as_of": self.as_of[windows], **table}, copy=False)
