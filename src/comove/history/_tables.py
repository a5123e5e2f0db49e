"""A history's windows as tidy tables and as frames of dates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from comove.history._lineage import NOBODY
from comove.history._plan import DECOMPOSITIONS, Method
from comove.history._schedule import Schedule
from comove.history._window import Kept, Matched, Window
from comove.runtime._memory import require_memory

Linear = Literal["components", "factors"]
TableName = Literal[
    "windows",
    "universe",
    "matches",
    "events",
    "audit",
    "failures",
    "groups",
    "sources",
    "residuals",
    "mixing",
    "factor_returns",
    "factor_residuals",
    "exposures",
]

_WINDOW_COLUMNS = {
    "n_days": "int64",
    "n_stocks": "int64",
    "n_components": "Int64",
    "explained": "float64",
    "converged": "boolean",
    "drift": "float64",
    "n_groups": "Int64",
    "turnover": "float64",
    "n_factors": "Int64",
}
_MATCH_COLUMNS = {
    "kind": str,
    "id": "int64",
    "rank": "int64",
    "share": "float64",
    "score": "float64",
    "first_score": "float64",
}
_EVENT_COLUMNS = {"kind": str, "event": str, "id": "int64", "other": "Int64", "score": "float64"}


def factor_name(number: int) -> str:
    """What a factor's lasting id is called."""
    return f"f{number}" if number else "market"


def ids_of(kept: Kept) -> np.ndarray:
    """The id of each of a fit's sources. The market is not matched, and is 0."""
    ids = kept.matched.succession.ids
    return ids if kept.fit.averages is None else np.r_[0, ids]


@dataclass(frozen=True, eq=False)
class Tables:
    """``dates`` are those of the schedule's rows. ``panel_audit`` concerns no one window."""

    windows: tuple[Window, ...]
    schedule: Schedule
    dates: pd.Index
    tickers: pd.Index
    panel_audit: pd.DataFrame

    @property
    def as_of(self) -> pd.Index:
        return self.dates[self.schedule.last].rename("as_of")

    @property
    def later(self) -> pd.Index:
        """The out-of-sample dates."""
        return self.dates[self.schedule.last[0] + 1 :].rename("date")

    def fits(self, which: Linear) -> Iterator[tuple[int, slice, Kept]]:
        """Each window that has such a fit, its rows among the later dates, and the fit."""
        _, _, last, until = self.schedule
        for at, window in enumerate(self.windows):
            if (kept := getattr(window, which)) is not None:
                yield at, slice(last[at] - last[0], until[at] - last[0]), kept

    def summary(self) -> pd.DataFrame:
        rows = []
        for window in self.windows:
            row: dict[str, Any] = {"n_days": window.n_days, "n_stocks": len(window.columns)}
            if window.components is not None:
                _, shares, _, drift = window.components.matched
                row |= {"n_components": len(shares), "explained": shares.sum(), "drift": drift}
                row |= {"converged": window.converged}
            if window.grouping is not None:
                row |= {"n_groups": len(window.grouping.shares), "turnover": window.grouping.change}
            if window.factors is not None:
                row |= {"n_factors": len(window.factors.fit.variances)}
            rows.append(row)
        table = pd.DataFrame(rows, self.as_of, list(_WINDOW_COLUMNS)).astype(_WINDOW_COLUMNS)
        table.insert(0, "start", self.dates[self.schedule.first])
        return table

    def universe(self) -> np.ndarray:
        inside = np.zeros((len(self.windows), len(self.tickers)), bool)
        for row, window in zip(inside, self.windows, strict=True):
            row[window.columns] = True
        return inside

    def groups(self) -> tuple[np.ndarray, np.ndarray]:
        """As-of dates x tickers: the ids, and where there is one."""
        ids = np.zeros((len(self.windows), len(self.tickers)), np.int64)
        known = np.zeros(ids.shape, bool)
        for at, window in enumerate(self.windows):
            if window.groups is not None:
                ids[at, window.columns], known[at, window.columns] = window.groups, True
        return ids, known

    def matches(self) -> pd.DataFrame:
        rows = []
        for at, kind, ((ids, scores, _), shares, first_scores, _) in self._matched():
            ranks = np.arange(len(ids)) + (kind == "factor")
            rows += [
                (at, kind, *row)
                for row in np.transpose([ids, ranks, shares, scores, first_scores]).tolist()
            ]
        return self._dated(rows, _MATCH_COLUMNS)

    def events(self) -> pd.DataFrame:
        rows = [
            (at, kind, *event)
            for at, kind, each in self._matched()
            for event in each.succession.events
        ]
        events = self._dated(rows, _EVENT_COLUMNS)
        return events.assign(other=events["other"].mask(events["other"] == NOBODY))

    def failures(self) -> pd.DataFrame:
        rows = [
            (at, *failure) for at, window in enumerate(self.windows) for failure in window.failures
        ]
        return self._dated(rows, {"stage": str, "cause": str})

    def audit(self) -> pd.DataFrame:
        parts = [(-1, self.panel_audit)]
        for at, window in enumerate(self.windows):
            parts += [(at, part) for part in (window.audit, window.jumps) if part is not None]
        tables = [part for _, part in parts if len(part)] or [self.panel_audit]
        audit = pd.concat(tables, ignore_index=True)
        stamps = np.repeat([at for at, _ in parts], [len(part) for _, part in parts])
        audit.insert(0, "as_of", pd.array(self.as_of).take(stamps, allow_fill=True))
        return audit

    def residuals(self, which: Linear) -> pd.DataFrame:
        values = np.full((len(self.later), len(self.tickers)), np.nan)
        for _, days, kept in self.fits(which):
            values[days, kept.fit.columns] = kept.applied.residuals
        return pd.DataFrame(values, self.later, self.tickers, copy=False)

    def by_id(self, which: Linear, field: Literal["sources", "volatility"]) -> pd.DataFrame:
        """Later dates x ids, with NaN while an id is not in use."""
        count = max((ids_of(kept).max() + 1 for *_, kept in self.fits(which)), default=0)
        job = f"A frame of {len(self.later):,} days x {count:,} {which}"
        require_memory(8 * len(self.later) * count, job, "table() holds them in far less")
        values = np.full((len(self.later), count), np.nan)
        for _, days, kept in self.fits(which):
            values[days, ids_of(kept)] = getattr(kept.applied, field)
        return pd.DataFrame(values, self.later, self._named(which, np.arange(count)), copy=False)

    def tidy_sources(self, which: Linear, name: str) -> pd.DataFrame:
        def part(days: slice, kept: Kept) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            return np.arange(days.start, days.stop), ids_of(kept), kept.applied.sources

        at, rows, columns, values = self._stacked(which, part)
        ids = self._named(which, columns)
        return pd.DataFrame({"as_of": at, "date": self.later[rows], ids.name: ids, name: values})

    def tidy_residuals(self, which: Linear) -> pd.DataFrame:
        def part(days: slice, kept: Kept) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            return np.arange(days.start, days.stop), kept.fit.columns, kept.applied.residuals

        at, rows, columns, values = self._stacked(which, part)
        table = {"date": self.later[rows], "ticker": self.tickers[columns], "residual": values}
        return pd.DataFrame({"as_of": at, **table}, copy=False)

    def tidy_exposures(self, which: Linear, name: str) -> pd.DataFrame:
        at, rows, columns, values = self._stacked(
            which, lambda _, kept: (kept.fit.columns, ids_of(kept), kept.fit.exposures)
        )
        ids = self._named(which, columns)
        return pd.DataFrame(
            {"as_of": at, "ticker": self.tickers[rows], ids.name: ids, name: values}
        )

    def _stacked(
        self,
        which: Linear,
        part: Callable[[slice, Kept], tuple[np.ndarray, np.ndarray, np.ndarray]],
    ) -> tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]:
        """The as-of date, row, column and value of each entry that is not NaN, in order."""
        parts = [(np.empty(0, int),) * 3 + (np.empty(0),)]
        for at, days, kept in self.fits(which):
            rows, columns, values = part(days, kept)
            values = values[np.ix_(rows.argsort(), columns.argsort())]
            i, j = np.nonzero(~np.isnan(values))
            parts.append((np.full(len(i), at), np.sort(rows)[i], np.sort(columns)[j], values[i, j]))
        windows, rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        return self.as_of[windows], rows, columns, values

    def _named(self, which: Linear, ids: np.ndarray) -> pd.Index:
        if which == "components":
            return pd.Index(ids, name="component")
        return pd.Index(map(factor_name, range(ids.max(initial=0) + 1)), name="factor")[ids]

    def _matched(self) -> Iterator[tuple[int, str, Matched]]:
        for at, window in enumerate(self.windows):
            if window.components is not None:
                yield at, "component", window.components.matched
            if window.grouping is not None:
                yield at, "group", window.grouping
            if window.factors is not None:
                yield at, "factor", window.factors.matched

    def _dated(self, rows: list[Any], columns: dict[str, Any]) -> pd.DataFrame:
        """Rows that begin with a window's number, as a table that begins with its as-of date."""
        table = pd.DataFrame(rows, columns=["as_of", *columns]).astype(columns)
        return table.assign(as_of=self.as_of[table["as_of"].to_numpy(int)])


def tables_of(methods: tuple[Method, ...]) -> tuple[TableName, ...]:
    """The tables of a run with these methods."""
    names: list[TableName] = ["windows", "universe", "matches", "events", "audit", "failures"]
    if "network" in methods:
        names += ["groups"]
    if methods[0] in DECOMPOSITIONS:
        names += ["sources", "residuals", "mixing"]
    if "factors" in methods:
        names += ["factor_returns", "factor_residuals", "exposures"]
    return tuple(names)
