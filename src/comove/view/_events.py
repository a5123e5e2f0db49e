"""The components as a whole: their largest shocks, their reliability, and a day's attribution."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comove.ica._reliability import RELIABLE
from comove.ica._result import Decomposition
from comove.ica._shocks import Groups
from comove.panel import Weights
from comove.runtime._checks import check_count
from comove.runtime._messages import spell
from comove.view._roster import Roster, StockLabels
from comove.view._style import (
    GREEN,
    GREY,
    INK,
    RED,
    SCOPE_COLOURS,
    Chart,
    chart,
    line,
    method_colour,
    rule,
)
from comove.view._text import as_move, literal
from comove.view._time import is_long, time_axis

if TYPE_CHECKING:
    import plotly.graph_objects as go

SCOPE_NAMES = {
    "market": "the market",
    "group": "one group",
    "stock": "one stock",
    "several": "several stocks",
}


def shocks(
    ica: Decomposition[Any, Any],
    n: int = 25,
    groups: Groups | None = None,
    *,
    labels: StockLabels = None,
) -> go.Figure:
    """The days of :meth:`comove.Decomposition.largest_shocks`, coloured by what they struck.

    Parameters
    ----------
    ica : Decomposition
    n : int
    groups : Network, or group or sector labels by ticker, optional
        Lets a shock be traced to one group.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> cm.view.shocks(ica, 10).layout.title.text
    'The 10 largest shocks, and what they struck'
    """
    table = pd.DataFrame(ica.largest_shocks(n, groups))
    return shocks_chart(ica, table, Roster.of(ica._labels, labels)).figure()


def reliability(ica: Decomposition[Any, Any], n_splits: int = 4, seed: int = 0) -> go.Figure:
    """Each component's :meth:`comove.Decomposition.reliability`, against the mark of 0.7.

    Parameters
    ----------
    ica : Decomposition
    n_splits : int
        Random splits to average. Each costs two fits.
    seed : int

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> len(cm.view.reliability(ica, 1).data[0].y)
    20
    """
    return reliability_chart(ica, np.asarray(ica.reliability(n_splits, seed))).figure()


def attribution(
    ica: Decomposition[Any, Any],
    holding: Weights | Hashable,
    date: object,
    count: int = 6,
    *,
    labels: StockLabels = None,
) -> go.Figure:
    """:meth:`comove.Decomposition.attribute` as a waterfall: one day's return by component.

    Parameters
    ----------
    ica : Decomposition
    holding : ticker, or weights by ticker
    date : date or str
    count : int
        How many of the largest parts stand by themselves.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> cm.view.attribution(ica, "SIM007", "2016-03-01").layout.title.text
    'SIM007 on 2016-03-01'
    """
    parts = np.asarray(ica.attribute(holding, date))
    own = parts[: ica.n_components]
    largest = np.argsort(-np.abs(own), kind="stable")[: check_count(count, "count")]
    steps = {f"Component {k}": own[k] for k in largest}
    if len(largest) < len(own):
        steps["Other components"] = np.delete(own, largest).sum()
    steps |= {"Mean": parts[-2], "Residual": parts[-1], "Return": parts.sum()}
    falls = {
        "type": "waterfall",
        "x": list(steps),
        "y": list(steps.values()),
        "hoverinfo": "skip",
        "measure": ["relative"] * (len(steps) - 1) + ["total"],
        "text": [as_move(value, ica._origin.kind, 2) for value in steps.values()],
        "cliponaxis": False,
        "textposition": "outside",
        "increasing": {"marker": {"color": GREEN}},
        "decreasing": {"marker": {"color": RED}},
        "totals": {"marker": {"color": INK}},
        "connector": {"line": {"color": GREY, "width": 1}},
    }
    name = "The portfolio"
    if isinstance(holding, Hashable):
        name = literal(Roster.of(ica._labels, labels).name(holding))
    return chart(
        [falls],
        f"{name} on {literal(spell(date))}",
        "The parts add up to the day's return",
        yaxis={"visible": False},
        height=380,
    ).figure()


def stocks_hit(table: pd.DataFrame, roster: Roster) -> list[list[Hashable]]:
    """The stocks that each row of ``largest_shocks`` names in its text."""
    by_text, found = {str(stock): stock for stock in roster.stocks}, []
    for text in table["stocks"]:
        stocks, ticker = [], ""
        for part in text.split(", "):  # A ticker may have a comma of its own.
            ticker = f"{ticker}, {part}" if ticker else part
            if ticker in by_text:
                stocks.append(by_text[ticker])
                ticker = ""
        found.append(stocks)
    return found


def shocks_chart(ica: Decomposition[Any, Any], table: pd.DataFrame, roster: Roster) -> Chart:
    names = [", ".join(map(roster.name, stocks[:4])) for stocks in stocks_hit(table, roster)]
    table = table.assign(stocks=names)
    days = time_axis(ica._labels.dates, ica._model.sources.shape[1])
    if is_long(len(days)):  # The base line need only span the sample, and order any text labels.
        struck = np.flatnonzero(pd.Index(days).isin(time_axis(table["date"])))
        days = days[np.r_[0, struck, -1]]
    traces = [
        line(days, np.zeros(len(days), np.int8), "", GREY, showlegend=False, hoverinfo="skip")
    ]
    for scope, name in SCOPE_NAMES.items():
        rows = table[table["scope"] == scope]
        if rows.empty:
            continue
        colour = SCOPE_COLOURS[scope]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": time_axis(rows["date"]),
                "y": rows["impact"].to_numpy(),
                "marker": {"color": colour, "size": 10, "line": {"color": "white", "width": 1}},
                # An error bar down to zero is the stem.
                "error_y": {"type": "percent", "value": 0, "valueminus": 100, "symmetric": False}
                | {"color": colour, "width": 0, "thickness": 1},
                "hovertext": [
                    f"<b>{literal(spell(row.date))}</b>, component {row.component}<br>"
                    f"{literal(row.stocks)}{', ...' if row.n_stocks > 4 else ''}"
                    for row in rows.itertuples()
                ],
                "hoverinfo": "text",
            }
        )
    return chart(
        traces,
        f"The {len(table)} largest shocks, and what they struck",
        "Root mean square move of all stocks, in sigmas",
        yaxis={"rangemode": "tozero"},
        height=340,
        margin={"b": 64, "l": 36},
        showlegend=True,
    )


def reliability_chart(ica: Decomposition[Any, Any], scores: np.ndarray) -> Chart:
    bars = {
        "type": "bar",
        "y": scores,
        "customdata": np.asarray(ica.explained),
        "marker": {"color": np.where(scores > RELIABLE, method_colour(ica.method), GREY)},
        "hovertemplate": "<b>Component %{x}</b><br>reliability %{y:.2f}<br>"
        "%{customdata:.1%} of the variance<extra></extra>",
    }
    return chart(
        [bars],
        "Split-half reliability",
        f"{np.count_nonzero(scores > RELIABLE)} of {len(scores)} components are found again",
        xaxis={"title": {"text": "component"}, "dtick": 1 if len(scores) <= 12 else None},
        yaxis={"range": [0, 1]},
        shapes=[rule("y", RELIABLE, "lasting", INK)],
        height=340,
        margin={"l": 36},
    )
