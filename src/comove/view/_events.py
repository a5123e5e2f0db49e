"""The components as a whole: their largest shocks, their reliability, and a day's attribution."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from comove.ica._reliability import RELIABLE
from comove.ica._result import Decomposition
from comove.runtime._checks import check_count
from comove.runtime._messages import spell
from comove.view._style import (
    GREEN,
    GREY,
    INK,
    METHOD_COLOURS,
    RED,
    SCOPE_COLOURS,
    as_move,
    figure,
    line,
    rule,
)
from comove.view._text import literal, time_axis
from comove.view._thinning import is_long

SCOPE_NAMES = {
    "market": "the market",
    "group": "one group",
    "stock": "one stock",
    "several": "several stocks",
}


def shocks(ica: Decomposition, n: int = 25, groups: Any = None) -> go.Figure:
    """The rows of :meth:`Decomposition.largest_shocks` along time, coloured by what they struck."""
    table = pd.DataFrame(ica.largest_shocks(n, groups))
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
                    f"{literal(row.stocks)}{', ...' if row.n_stocks > 8 else ''}"
                    for row in rows.itertuples()
                ],
                "hoverinfo": "text",
            }
        )
    return figure(
        traces,
        f"The {len(table)} largest shocks, and what they struck",
        "Root mean square move of all stocks, in sigmas",
        yaxis={"rangemode": "tozero"},
        height=340,
        margin={"b": 64, "l": 36},
        showlegend=True,
    )


def reliability(ica: Decomposition, n_splits: int = 4, seed: int = 0) -> go.Figure:
    """Each component's :meth:`Decomposition.reliability`, against the mark of a lasting pattern."""
    scores = np.asarray(ica.reliability(n_splits, seed))
    bars = {
        "type": "bar",
        "y": scores,
        "customdata": np.asarray(ica.explained),
        "marker": {"color": np.where(scores > RELIABLE, METHOD_COLOURS[ica.method], GREY)},
        "hovertemplate": "<b>Component %{x}</b><br>reliability %{y:.2f}<br>"
        "%{customdata:.1%} of the variance<extra></extra>",
    }
    return figure(
        [bars],
        "Split-half reliability",
        f"{np.count_nonzero(scores > RELIABLE)} of {len(scores)} components are found again",
        xaxis={"title": {"text": "component"}, "dtick": 1 if len(scores) <= 12 else None},
        yaxis={"range": [0, 1]},
        shapes=[rule("y", RELIABLE, "lasting", INK)],
        height=340,
        margin={"l": 36},
    )


def attribution(ica: Decomposition, holding: Any, date: Any, count: int = 6) -> go.Figure:
    """:meth:`Decomposition.attribute` as a waterfall, with the ``count`` largest parts named."""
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
        **{
            "text": [as_move(value, ica._origin.kind, 2) for value in steps.values()],
            "cliponaxis": False,
        },
        "textposition": "outside",
        "increasing": {"marker": {"color": GREEN}},
        "decreasing": {"marker": {"color": RED}},
        "totals": {"marker": {"color": INK}},
        "connector": {"line": {"color": GREY, "width": 1}},
    }
    name = literal(holding) if np.isscalar(holding) else "The portfolio"
    return figure(
        [falls],
        f"{name} on {literal(spell(date))}",
        "The parts add up to the day's return",
        yaxis={"visible": False},
        height=380,
    )
