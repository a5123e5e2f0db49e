"""One stock in the factor model: its exposures, and its return in three parts.

The report turns these charts to any stock, so the numbers are found for many stocks at once.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.risk._model import FactorModel
from comove.risk._variance import forecast
from comove.runtime._checks import check_count
from comove.runtime._messages import spell
from comove.view._roster import Roster, StockLabels
from comove.view._style import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    Bars,
    Chart,
    bars,
    by_sign,
    chart,
    line,
    title_name,
)
from comove.view._text import literal
from comove.view._time import MAX_ROWS, Calendar, times

if TYPE_CHECKING:
    import plotly.graph_objects as go

EXPOSURES = 8
_PARTS = {"Market": BLUE, "Other factors": ORANGE, "Its own": GREEN}


def exposures(
    model: FactorModel[Any, Any],
    stock: Hashable,
    count: int = EXPOSURES,
    *,
    labels: StockLabels = None,
) -> go.Figure:
    """A stock's market beta, and its exposures to the factors that move it most.

    Parameters
    ----------
    model : FactorModel
    stock : ticker
    count : int
        The most bars, the market's included.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> beta = cm.view.exposures(model, "SIM007").data[0].x[0]
    >>> bool(beta == model.exposures.loc["SIM007", "market"])
    True
    """
    row = model._rows[model._labels.column(stock)]
    roster = Roster.of(model._labels, labels)
    shown = main_factors(model, check_count(count, "count"))[row]
    names, values = roster.factor_names(model), model._structure.exposures[row, shown]
    return exposures_chart([names[at] for at in shown], values, roster.name(stock)).figure()


def return_split(
    model: FactorModel[Any, Any],
    stock: Hashable,
    start: object = None,
    end: object = None,
    *,
    labels: StockLabels = None,
) -> go.Figure:
    """A stock's return, split into the market's part, the other factors' and its own.

    Each day's parts are weighted by what the holding had grown to, so they add up to the return
    of buying the stock and keeping it.

    Parameters
    ----------
    model : FactorModel
    stock : ticker
    start, end : date or str, optional
        The first and last days. With neither, the last year.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> model = cm.factors(cm.returns(cm.simulate_market(60, 750).prices))
    >>> [trace.name for trace in cm.view.return_split(model, "SIM007").data]
    ['Market', 'Other factors', 'Its own', 'Total']
    """
    from comove.risk._update import rows_between

    row, year = model._rows[model._labels.column(stock)], Calendar.of(model._dates).year.rows
    rows = year if start is None and end is None else rows_between(model, start, end)
    days, parts = split_returns(model, rows, MAX_ROWS, slice(row, row + 1))
    return split_chart(model, days, parts[0], Roster.of(model._labels, labels).name(stock)).figure()


def main_factors(model: FactorModel[Any, Any], count: int) -> np.ndarray:
    """Stocks x ``count``: the market, and then the factors by how far they move each stock now."""
    moves = np.abs(model._structure.exposures) * np.sqrt(forecast(model._averages.factors))
    moves[:, 0] = np.inf
    return np.argsort(-moves, axis=1, kind="stable")[:, :count]


def split_returns(
    model: FactorModel[Any, Any], rows: slice, most: int, stocks: slice = slice(None)
) -> tuple[np.ndarray, np.ndarray]:
    """Up to ``most`` evenly spaced days of ``rows``, and stocks x parts x those days: the running
    totals of the market's part, the other factors' and the stock's own.
    """
    factors, residuals, returns = (series[rows] for series in model._series)
    known = ~np.isnan(returns[:, stocks])
    returns, own = np.nan_to_num(returns[:, stocks]), np.nan_to_num(residuals[:, stocks])
    market = factors[:, :1] * model._structure.exposures[stocks, 0] * known
    held = np.vstack([np.ones_like(returns[:1]), np.cumprod(1 + returns[:-1], axis=0)])
    days = np.unique(np.linspace(len(returns) - 1, 0, min(most, len(returns))).round().astype(int))
    parts = [(held * part).cumsum(axis=0)[days].T for part in (market, returns - market - own, own)]
    return np.arange(len(model._dates))[rows][days], np.stack(parts, axis=1)


def exposures_chart(names: list[str], values: np.ndarray, stock: str) -> Chart:
    column = Bars(values, [f"{value:z.2f}" for value in values], by_sign(values, BLUE, ORANGE))
    found = bars(
        names, [column], "%{meta.stock}: exposures", "Its return, in %, when a factor gains 1%"
    )
    return found._replace(layout=found.layout | {"meta": {"stock": title_name(stock)}})


def split_chart(
    model: FactorModel[Any, Any], days: np.ndarray, parts: np.ndarray, stock: str
) -> Chart:
    x = times(model._dates, days)
    traces = [
        line(x, part, name, colour, 1.4)
        for part, (name, colour) in zip(parts, _PARTS.items(), strict=True)
    ]
    first, last = (literal(spell(day)) for day in model._dates[days[[0, -1]]])
    return chart(
        [*traces, line(x, parts.sum(axis=0), "Total", INK, 2.2)],
        "%{meta.stock}: its return in three parts",
        f"Bought and held, {first} to {last}",
        height=374,
        meta={"stock": title_name(stock)},
        yaxis={"tickformat": ",.1~%", "hoverformat": "+,.1%"},
        margin={"b": 64},
        hovermode="x unified",
    )
