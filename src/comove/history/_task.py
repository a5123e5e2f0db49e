"""One window's work, which depends on no other window and may run on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.cleaning._gaps import unusable
from comove.cleaning._quotes import Quotes
from comove.cleaning._result import Returns
from comove.cleaning._returns import clean
from comove.graph._fit import fit_network
from comove.history._component_ids import Sample
from comove.history._factor_ids import Loadings
from comove.history._fits import Applied, Fit, Stretch, apply_fit
from comove.history._plan import Plan
from comove.ica._decompose import decompose
from comove.ica._options import Options
from comove.io._audit import Findings, audit_table
from comove.panel import as_panel
from comove.risk._estimation import FactorOptions
from comove.risk._fit import fit_factors
from comove.risk._structure import Structure
from comove.risk._variance import usual
from comove.runtime._blas import serial_blas

_LEAST_NOISE = 1e-6


class Task(NamedTuple):
    """A window to fit.

    It must stay a tuple. joblib's Dask backend scatters most other large arguments to one worker,
    and could not send them again if that worker were lost.
    """

    stretch: Stretch
    members: np.ndarray
    plan: Plan


@dataclass
class Outcome:
    """What a window found, as far as it got. ``groups`` is in the order of ``columns``.

    A fit comes with its days out of sample, and with what its ids are matched by.
    """

    columns: np.ndarray | None = None
    days: int = 0
    audit: pd.DataFrame | None = None
    jumps: pd.DataFrame | None = None
    components: tuple[Fit, Applied, Sample] | None = None
    converged: bool | None = None
    factors: tuple[Fit, Applied, Loadings] | None = None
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
    outcome, (stretch, members, plan) = Outcome(), task
    with outcome.stage("cleaning"):
        returns = clean(candidates(stretch, members), plan.rules)
        panel = as_panel(returns)
        outcome.columns = columns = stretch.quotes.tickers.get_indexer(panel.labels.tickers)
        outcome.days = len(panel.values)
        outcome.audit = returns._audit if len(returns._audit) else None
    if outcome.failures:
        return outcome
    jumps: list[list[Findings]] = []

    def applied(fit: Fit) -> Applied:
        later, found = apply_fit(fit, stretch, plan)
        jumps.append(found)
        return later

    with serial_blas:
        if (options := plan.components) is not None:
            with outcome.stage(options.method):
                fit, sample, outcome.converged = _components(returns, columns, stretch, options)
                outcome.components = fit, applied(fit), sample
        if (settings := plan.network) is not None:
            with outcome.stage("network"):
                outcome.groups = np.asarray(fit_network(panel, settings).groups)
        if (factor_options := plan.factors) is not None:
            with outcome.stage("factors"):
                fit, loadings = _factors(returns, stretch, factor_options)
                outcome.factors = fit, applied(fit), loadings
    outcome.jumps = jump_table(jumps, stretch)
    return outcome


def jump_table(jumps: list[list[Findings]], stretch: Stretch) -> pd.DataFrame | None:
    """The out-of-sample jumps that each fit met, as the last fit saw them: it has most stocks."""
    if not jumps or not jumps[-1]:
        return None
    return audit_table(jumps[-1], stretch.quotes.dates, stretch.quotes.tickers)


def candidates(stretch: Stretch, members: np.ndarray) -> Quotes:
    """The window's rows of the members that had a price before its last row.

    Even the audit must not name a stock that has yet to list.
    """
    as_of, values = stretch.ends[stretch.fitted], stretch.quotes.values
    chosen = members.copy()
    unsure = np.flatnonzero(chosen & unusable(values[0]))
    chosen[unsure] = ~unusable(values[:as_of, unsure]).all(axis=0)
    if not chosen.any():
        raise ValueError("no member has a price" if members.any() else "no stock is a member")
    return stretch.quotes.take(slice(as_of + 1), slice(None) if chosen.all() else chosen)


def _components(
    returns: Returns, columns: np.ndarray, stretch: Stretch, options: Options
) -> tuple[Fit, Sample, bool]:
    panel = as_panel(returns)
    found = decompose(panel, options, warning=None)
    # In the fit's own order of stocks, sums round alike however the caller ordered the columns.
    data, order = found._data, found._data.order
    columns, deviation, mixing = columns[order], data.deviation[order], found._model.mixing[order]
    scale = deviation * np.abs(data.series).max(axis=1) if options.scale == "maxabs" else deviation
    noise = np.mean((deviation**2 - np.vecdot(mixing, mixing)) / scale**2)
    precisions = 1 / (scale**2 * max(noise, _LEAST_NOISE * np.mean((deviation / scale) ** 2)))
    structure = Structure.of(mixing, precisions, np.ones(mixing.shape[1]))
    position = stretch.position(columns, panel.values.take(order, axis=1), structure)
    fit = Fit(columns, mixing, precisions, structure.variances, position, data.mean[order])
    sample = Sample(
        columns,
        structure.portfolios,
        mixing / deviation[:, None],
        deviation,
        data.series.astype(np.float32),
        found._model.sources,
        panel.labels.dates,
    )
    return fit, sample, found.converged


def _factors(returns: Returns, stretch: Stretch, options: FactorOptions) -> tuple[Fit, Loadings]:
    model = fit_factors(returns, options)
    structure, series = model._structure, model._series
    columns = stretch.quotes.tickers.get_indexer(model._labels.stocks(model._columns))
    position = stretch.position(columns, series.returns, structure)
    averages = model._averages.factors.copy()
    exposures, _, precisions, variances, _ = structure
    deviation = np.sqrt(usual(model._averages.returns))
    loadings = exposures[:, 1:] * np.sqrt(variances[1:]) / deviation[:, None]
    cleaned = np.sort(stretch.quotes.tickers.get_indexer(returns._left_out.tickers))
    return Fit(
        columns, exposures, precisions, variances, position, None, averages, cleaned
    ), Loadings(columns, loadings)
