"""One window's work, which depends on no other window and may run on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.cleaning._gaps import unusable
from comove.cleaning._quotes import Quotes
from comove.cleaning._returns import Rules, clean
from comove.graph._fit import fit_network
from comove.graph._settings import Settings
from comove.history._out_of_sample import Frozen, apply_ahead
from comove.ica._fit import find_components, require_feasible
from comove.ica._options import Options
from comove.io._audit import audit_table
from comove.panel import Panel, as_panel, standardized
from comove.runtime._blas import serial_blas


class Task(NamedTuple):
    """A window's quotes and those after it. ``ends[fitted]`` is its as-of row among them.

    It must stay a tuple. joblib's Dask backend scatters most other large arguments to one worker,
    and could not send them again if that worker were lost.
    """

    quotes: Quotes
    members: np.ndarray
    ends: np.ndarray
    fitted: int
    rules: Rules
    options: Options | None
    settings: Settings | None


class Factors(NamedTuple):
    """A window's decomposition. Its stocks are the panel's ``columns``, in that order.

    ``series`` (n x T, standardised) and ``sources`` (k x T) serve only to match the components.
    ``scale`` is what each stock was divided by before the subspace was chosen.
    """

    columns: np.ndarray
    fit: Frozen
    scale: np.ndarray
    converged: bool
    dates: pd.Index
    series: np.ndarray
    sources: np.ndarray
    later_sources: np.ndarray
    later_residuals: np.ndarray


@dataclass
class Outcome:
    """What a window found, as far as it got. ``groups`` is in the order of ``columns``."""

    columns: np.ndarray | None = None
    days: int = 0
    audits: list[pd.DataFrame] = field(default_factory=list)
    factors: Factors | None = None
    groups: np.ndarray | None = None
    failures: list[tuple[str, str]] = field(default_factory=list)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Record an error in the block as this stage's failure, and go on."""
        try:
            yield
        except Exception as error:
            self.fail(name, error)

    def fail(self, stage: str, error: Exception) -> None:
        """Record a failure. comove's own refusals are ValueErrors, and speak for themselves."""
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        self.failures.append((stage, f"{kind}{error}"))


def run_window(task: Task) -> Outcome:
    """Clean the window, and run each method on it, all on one thread."""
    outcome = Outcome()
    with outcome.stage("cleaning"):
        returns = clean(_candidates(task), task.rules)
        panel = as_panel(returns)
        outcome.columns = task.quotes.tickers.get_indexer(panel.labels.tickers)
        outcome.days = len(panel.values)
        outcome.audits += [returns.audit] if len(returns.audit) else []
    if outcome.failures:
        return outcome
    with serial_blas:
        if task.options is not None:
            with outcome.stage(task.options.method):
                _decompose(panel, task, task.options, outcome)
        if task.settings is not None:
            with outcome.stage("network"):
                outcome.groups = np.asarray(fit_network(panel, task.settings).groups)
    return outcome


def _candidates(task: Task) -> Quotes:
    """The window's rows of the members that had a price before its last row.

    Even the audit must not name a stock that has yet to list.
    """
    as_of, values = task.ends[task.fitted], task.quotes.values
    chosen = task.members.copy()
    unsure = np.flatnonzero(chosen & unusable(values[0]))
    chosen[unsure] = ~unusable(values[:as_of, unsure]).all(axis=0)
    if not chosen.any():
        raise ValueError("no member has a price" if task.members.any() else "no stock is a member")
    return task.quotes.take(slice(as_of + 1), slice(None) if chosen.all() else chosen)


def _decompose(panel: Panel, task: Task, options: Options, outcome: Outcome) -> None:
    """The fit of ``jade`` or ``pca``, without their warning: rolling gives one for all windows."""
    assert outcome.columns is not None
    require_feasible(len(outcome.columns), outcome.days, options)
    data = standardized(panel, options.backend, options.workers)
    found, solution = find_components(data.series, options)
    # In the fit's own order of stocks, sums round alike however the caller ordered the columns.
    order = data.order
    columns, deviation = outcome.columns[order], data.deviation[order]
    fit = Frozen(data.mean[order], deviation, found.mixing, found.unmixing)
    ahead = apply_ahead(fit, task.quotes, columns, task.ends, task.fitted, task.rules)
    if ahead.findings:
        outcome.audits.append(audit_table(ahead.findings, task.quotes.dates, task.quotes.tickers))
    outcome.factors = Factors(
        columns,
        fit,
        deviation * np.abs(data.series).max(axis=1) if options.scale == "maxabs" else deviation,
        solution is None or solution.converged,
        panel.labels.dates,
        data.series.astype(np.float32),
        found.sources,
        ahead.sources,
        ahead.residuals,
    )
