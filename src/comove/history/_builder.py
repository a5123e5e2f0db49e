"""Taking in the windows' outcomes in order of time, and keeping only what is output."""

from typing import Any

import numpy as np
import pandas as pd

from comove.cleaning._quotes import Quotes
from comove.graph._grouping import UNASSOCIATED
from comove.history._component_ids import ComponentIds
from comove.history._group_ids import OUTSIDE, GroupIds
from comove.history._lineage import NOBODY, Succession
from comove.history._result import History, KeptFit
from comove.history._schedule import Schedule
from comove.history._window import Factors, Outcome

_WINDOW_COLUMNS = {
    "n_days": "int64",
    "n_stocks": "int64",
    "n_components": "Int64",
    "explained": "float64",
    "converged": "boolean",
    "drift": "float64",
    "n_groups": "Int64",
    "turnover": "float64",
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


class HistoryBuilder:
    """A history in the making."""

    def __init__(self, quotes: Quotes, schedule: Schedule, methods: tuple[str, ...]) -> None:
        self._tickers, self._schedule, self._methods = quotes.tickers, schedule, methods
        self._dates = quotes.dates[schedule.rows]
        self._as_of = self._dates[schedule.last].rename("as_of")
        shape = len(self._as_of), len(self._tickers)
        self._component_ids, self._group_ids = ComponentIds(shape[1]), GroupIds(shape[1])
        self._universe = np.zeros(shape, bool)
        self._groups = np.full(shape, OUTSIDE, np.int32)
        self._later = self._dates[schedule.last[0] + 1 :].rename("date")
        days = 0 if methods == ("network",) else len(self._later)
        self._residuals = np.full((days, shape[1]), np.nan)
        self._fits: list[KeptFit | None] = []
        self._windows: list[dict[str, Any]] = []
        self._matches: list[tuple[Any, ...]] = []
        self._events: list[tuple[Any, ...]] = []
        self._failures: list[tuple[int, str, str]] = []
        self._audits: list[tuple[int, pd.DataFrame]] = []

    def add(self, outcome: Outcome) -> None:
        """Take in the next window."""
        at, columns = len(self._windows), outcome.columns
        row = {"n_days": outcome.days, "n_stocks": 0 if columns is None else len(columns)}
        self._fits.append(None)
        self._failures += [(at, *failure) for failure in outcome.failures]
        self._audits += [(at, audit) for audit in outcome.audits]
        if columns is not None:
            self._universe[at, columns] = True
            if outcome.factors is not None:
                row |= self._add_factors(at, outcome.factors)
            if outcome.groups is not None:
                row |= self._add_groups(at, columns, outcome.groups)
        self._windows.append(row)

    def _add_factors(self, at: int, factors: Factors) -> dict[str, Any]:
        succession, signs, first_scores, drift = self._component_ids.follow(factors)
        fit, last = factors.fit, self._schedule.last
        explained = np.einsum("ik,ik->k", fit.loadings, fit.loadings) / len(fit.loadings)
        self._add_succession(at, "component", succession, explained, first_scores)
        days = slice(last[at] - last[0], self._schedule.until[at] - last[0])
        self._residuals[days, factors.columns] = factors.later_residuals
        mixing, sources = (
            fit.loadings * signs * fit.deviation[:, None],
            factors.later_sources * signs,
        )
        self._fits[at] = KeptFit(
            factors.columns, succession.ids, fit.mean, factors.scale, mixing, days, sources
        )
        return {
            "n_components": len(signs),
            "explained": explained.sum(),
            "converged": factors.converged,
            "drift": drift,
        }

    def _add_groups(self, at: int, columns: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        succession, self._groups[at], turnover = self._group_ids.follow(columns, groups)
        sizes = np.bincount(groups[groups != UNASSOCIATED])
        self._add_succession(at, "group", succession, sizes / len(groups), np.nan)
        return {"n_groups": len(sizes), "turnover": turnover}

    def _add_succession(
        self, at: int, kind: str, succession: Succession, shares: np.ndarray, first_scores: Any
    ) -> None:
        ids, scores, events = succession
        columns = np.broadcast_arrays(ids, np.arange(len(ids)), shares, scores, first_scores)
        self._matches += [(at, kind, *row) for row in np.transpose(columns).tolist()]
        self._events += [(at, kind, *event) for event in events]

    def close(self, panel_audit: pd.DataFrame) -> History:
        """The finished history. ``panel_audit`` holds the findings that concern no one window."""
        windows = pd.DataFrame(self._windows, self._as_of, list(_WINDOW_COLUMNS))
        windows = windows.astype(_WINDOW_COLUMNS)
        windows.insert(0, "start", self._dates[self._schedule.first])
        events = self._dated(self._events, _EVENT_COLUMNS)
        events["other"] = events["other"].mask(events["other"] == NOBODY)
        parts = [(-1, panel_audit), *self._audits]
        audit = pd.concat(
            [part for _, part in parts if len(part)] or [panel_audit], ignore_index=True
        )
        stamps = np.repeat([at for at, _ in parts], [len(part) for _, part in parts])
        audit.insert(0, "as_of", pd.array(self._as_of).take(stamps, allow_fill=True))
        return History(
            self._methods,
            windows,
            pd.DataFrame(self._universe, self._as_of, self._tickers, copy=False),
            self._dated(self._matches, _MATCH_COLUMNS),
            events,
            audit,
            self._dated(self._failures, {"stage": str, "cause": str}),
            self._later,
            self._groups,
            self._residuals,
            tuple(self._fits),
        )

    def _dated(self, rows: Any, columns: dict[str, Any]) -> pd.DataFrame:
        """Rows that begin with a window's number, as a table that begins with its as-of date."""
        table = pd.DataFrame(rows, columns=["as_of", *columns]).astype(columns)
        return table.assign(as_of=self._as_of[table["as_of"].to_numpy(int)])
