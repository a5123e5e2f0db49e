"""``factors``: from returns to a factor model."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from comove._backend import BackendName, choose_backend
from comove.ica._options import Count
from comove.panel import Bare, Data, Labelled, Labels, Panel, as_panel, is_cleaned, refuse_matrix
from comove.risk._estimation import LEAST_DAYS, FactorOptions, estimate, reasons_to_leave_out
from comove.risk._model import FactorModel
from comove.risk._record import Record, Rows, Series
from comove.risk._state import Feed, Position
from comove.risk._structure import Structure
from comove.risk._variance import filtered, starting_averages
from comove.runtime._blas import serial_blas
from comove.runtime._memory import require_memory
from comove.runtime._messages import counted, listed, spell
from comove.runtime._threads import Team, spans
from comove.runtime._warnings import DataWarning

_DAYS_AFTER_FIT = 756
_CACHED = 2**15  # values


class _Keywords(TypedDict, total=False):
    window: int
    backend: BackendName
    workers: int | None


@overload
def factors(
    returns: Bare, n_factors: Count = ..., **options: Unpack[_Keywords]
) -> FactorModel[np.ndarray, np.ndarray]: ...
@overload
def factors(
    returns: Labelled, n_factors: Count = ..., **options: Unpack[_Keywords]
) -> FactorModel: ...
def factors(
    returns: Data,
    n_factors: Count = "auto",
    *,
    window: int = 1260,
    backend: BackendName = "native",
    workers: int | None = None,
) -> FactorModel[Any, Any]:
    """Find the factors that last, by JADE across stocks, and build a risk model on them.

    Parameters
    ----------
    returns : Returns, or a DataFrame or array of simple returns, days x stocks
        Oldest first. NaN marks a day with no return. A stock with 60 returns or more gets
        exposures, even if it listed late or was delisted; the others are named in a
        ``DataWarning`` and in the model's ``left_out``. A ``Returns`` may be of any kind. An
        array gives arrays, so all of its columns must be usable.
    n_factors : int or "auto"
        The number of factors, the market included. "auto" takes those that stand out from noise,
        up to 60 and a quarter of the stocks.
    window : int
        Exposures and correlations come from this many of the latest rows.
    backend : {"native", "reference"}
    workers : int, optional
        Threads. The result is the same for any number, and for any order of the columns.

    Returns
    -------
    FactorModel

    Raises
    ------
    ValueError
        For fewer than 2 stocks or 10 days, infinities, or prices in place of returns.

    References
    ----------
    Cardoso and Souloumiac (1993), Blind beamforming for non-Gaussian signals, *IEE Proceedings F*
    140.

    Ledoit and Wolf (2022), Quadratic shrinkage for large covariance matrices, *Bernoulli* 28.

    Examples
    --------
    >>> import comove as cm
    >>> market = cm.simulate_market(n_stocks=100, n_days=1250)
    >>> model = cm.factors(cm.returns(market.prices))
    >>> table = model.table("sector " + market.sectors.astype(str))
    >>> table["name"].iloc[0], table["name"].iloc[1][:6], bool(table["reliable"].all())
    ('Market', 'sector', True)
    >>> model.covariance(horizon=21).shape
    (100, 100)
    """
    model = fit_factors(returns, FactorOptions(n_factors, window, backend, workers))
    if model._left_out:
        warnings.warn(
            f"The factor model leaves out {counted(len(model._left_out), 'stock')} "
            f"({listed(model._left_out, 5)}). Its left_out says why.",
            DataWarning,
            stacklevel=2,
        )
    return model


def fit_factors(
    data: Data, options: FactorOptions, *, any_signal: bool = False
) -> FactorModel[Any, Any]:
    """:func:`factors`, without its warning."""
    cleaned: Any = data if is_cleaned(data) else None
    panel = _checked(as_panel(data if cleaned is None else cleaned._ragged_as("simple")))
    values, labels = panel.values, panel.labels
    if cleaned is None and not any_signal:
        refuse_matrix(values)
    reasons = reasons_to_leave_out(values, options.window)
    if reasons and labels.tickers is None:
        column = min(reasons)
        raise ValueError(f"column {column} can have no exposures, since {reasons[column]}; drop it")
    left_out = {labels.stocks(np.array([at]))[0]: why for at, why in sorted(reasons.items())}
    if reasons and labels.tickers is not None:
        kept = np.delete(np.arange(labels.n_stocks), list(reasons))
        values, labels = values[:, kept], Labels(len(kept), labels.dates, labels.tickers[kept])
    if labels.n_stocks < 2:
        why = "".join(
            f"; {name!r} is left out, since {why}" for name, why in [*left_out.items()][:1]
        )
        raise ValueError(f"factors need 2 stocks or more, and there are {labels.n_stocks}{why}")

    with serial_blas, Team(options.workers) as team:
        structure, columns, _ = estimate(
            values, options, team, any_signal=any_signal or cleaned is not None
        )
        ids = ("market", *(f"f{number}" for number in range(1, len(structure.portfolios))))
        return assemble(values, labels, columns, ids, structure, left_out, options, team, cleaned)


def assemble(
    returns: np.ndarray,
    labels: Labels[Any, Any],
    columns: np.ndarray,
    ids: tuple[str, ...],
    structure: Structure,
    left_out: Mapping[Hashable, str],
    options: FactorOptions,
    team: Team,
    cleaned: Any = None,
) -> FactorModel[Any, Any]:
    """The model that a structure makes of the ``returns`` that it was fitted to."""
    days, stocks = returns.shape
    require_memory(40 * returns.size, f"A model of {stocks:,} stocks x {days:,} days")
    values = np.empty((days, len(ids) + 2 * stocks))
    series = Series.of(values, stocks)

    def explain(rows: slice) -> None:
        series.returns[rows] = ordered = returns[rows].take(columns, axis=1)
        series.factors[rows] = found = structure.factor_returns(ordered)
        np.subtract(ordered, found @ structure.exposures.T, out=series.residuals[rows])

    team.map(explain, spans(days, max(32, _CACHED // stocks)))
    kernels = choose_backend(options.backend).risk
    first = starting_averages(values, kernels, team)
    averages = Series.of(first, stocks)
    # A stock that repeats another has a factor to itself, and nothing left over.
    np.maximum(averages.residuals, 1e-6 * averages.returns, out=averages.residuals)
    last = filtered(values, first, kernels, team=team)
    rows = Rows(values, np.ones((days, stocks), np.int16))
    record = Record((rows,), days, days + _DAYS_AFTER_FIT, first, last)

    missed = np.zeros(stocks, int)
    absent = np.flatnonzero(np.isnan(series.returns[-1]))
    missed[absent] = np.isnan(series.returns[::-1, absent]).argmin(axis=0)
    position = Position.after(np.full(stocks, np.nan), missed, series.factors, structure)
    feed = Feed(position, np.zeros(stocks, bool), np.empty((0, stocks)))
    if cleaned is not None:
        tickers, audit = labels.stocks(columns), cleaned.audit
        mended = set(audit["ticker"][audit["action"].isin(["filled", "adjusted"])])
        prices = cleaned._last_prices.reindex(tickers).to_numpy()
        feed = feed._replace(
            position=position._replace(prices=prices),
            mended=np.array([ticker in mended for ticker in tickers]),
            quoted=True,
            frequency=cleaned.frequency,
            clock=cleaned._clock,
        )
    return FactorModel(labels, columns, ids, structure, record, feed, left_out, options)


def _checked(panel: Panel) -> Panel:
    """The panel, with its dates as dates, if it is long enough and runs forward in time."""
    dates = panel.labels.dates
    if len(panel.values) < LEAST_DAYS:
        raise ValueError(
            f"factors need {LEAST_DAYS} days or more, and there are {len(panel.values)}"
        )
    if np.isinf(panel.values).any():
        Panel(
            np.nan_to_num(panel.values, posinf=np.inf, neginf=-np.inf), panel.labels
        ).require_finite()
    if dates is None:
        return panel
    from comove._frames import as_dates, holds_dates

    if dates.dtype.kind == "O" and holds_dates(dates) and not hasattr(dates, "start_time"):
        dates = as_dates(dates)
    if holds_dates(dates) and not (dates.is_monotonic_increasing and dates.is_unique):
        wrong = dates[1:][~(dates[1:] > dates[:-1])][0]
        raise ValueError(
            f"the rows must run from oldest to newest, with each date once, and {spell(wrong)} is "
            "out of place; sort them, or let comove.returns do it"
        )
    return Panel.of(panel.values, dates, panel.labels.tickers)
