"""The matrices behind a network: the correlation's eigenvalues, and the affinity."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from comove.graph._result import Network
from comove.view._roster import Roster, StockLabels
from comove.view._style import BLUE, GREY, INK, RED, Chart, Spec, chart, group_colour, rule
from comove.view._text import literal, shortened

if TYPE_CHECKING:
    import plotly.graph_objects as go

_MAX_CELLS = 500
_NAMED_STOCKS = 32


def eigenvalues(net: Network[Any, Any]) -> go.Figure:
    """The correlation's eigenvalues, with the noise edge and the rank that was kept.

    Only ``method="truncated"`` chooses a rank. For the others the mark follows the last eigenvalue
    above the noise edge.

    Parameters
    ----------
    net : Network

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> net = cm.network(cm.returns(cm.simulate_market(40, 500).prices))
    >>> len(cm.view.eigenvalues(net).data[0].y)
    40
    """
    return eigenvalues_chart(net).figure()


def affinity(net: Network[Any, Any], *, labels: StockLabels = None) -> go.Figure:
    """The affinity as a heat map ordered by group. Past 500 stocks, a cell averages a block.

    Parameters
    ----------
    net : Network
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> net = cm.network(cm.returns(cm.simulate_market(40, 500).prices))
    >>> cm.view.affinity(net).data[0].z.shape
    (40, 40)
    """
    return affinity_chart(net, Roster.of(net._labels, labels)).figure()


def eigenvalues_chart(net: Network[Any, Any]) -> Chart:
    values, edge = net.eigenvalues, net.noise_edge
    values = values[values > 1e-9 * values[0]]
    above = 0 if edge is None else int(np.count_nonzero(values > edge))
    rules = [] if edge is None else [rule("y", edge, f"noise edge {edge:.2f}")]
    if net.rank or above:
        text = f"rank {net.rank} kept" if net.rank else f"{above} above the noise"
        rules.append(rule("x", (net.rank or above) + 0.5, text, INK))
    number = np.arange(1, len(values) + 1)
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": number,
        "y": values,
        "marker": {"color": np.where(number <= above, BLUE, GREY), "size": 6},
        "hovertemplate": "eigenvalue %{x}: %{y:.3g}<extra></extra>",
    }
    scale = {"type": "log", "dtick": "D2", "tickformat": "~g"}
    return chart(
        [points],
        f"Eigenvalues of the {'rank ' * (net.method == 'partial')}correlation",
        f"The largest holds {values[0] / net.n_stocks:.0%} of the variance",
        xaxis={**scale, "title": {"text": "largest first"}},
        yaxis=scale,
        shapes=rules,
        height=520,
    )


def affinity_chart(net: Network[Any, Any], roster: Roster) -> Chart:
    stocks = net._labels.stocks(np.arange(net.n_stocks)).tolist()
    groups, tickers, edges = (
        np.asarray(net.groups),
        np.array(list(map(str, stocks))),
        net.to_scipy(),
    )
    group_names, weights = roster.group_names(stocks, groups, edges), edges.sum(axis=1).round(9)
    order = np.lexsort((tickers, -weights, np.where(groups < 0, len(groups), groups)))
    groups, matrix = groups[order], np.asarray(net.affinity, np.float32)[np.ix_(order, order)]
    np.fill_diagonal(matrix, 0)

    block = -(-len(order) // _MAX_CELLS)
    starts = np.arange(0, len(order), block)
    sizes = np.diff(starts, append=len(order))
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    sums = np.add.reduceat(np.add.reduceat(matrix, starts), starts, axis=1)
    cells = (sums / np.where(pairs, pairs, np.nan)).astype(np.float32)
    labels = [
        literal(", ".join(roster.full(stocks[at]) for at in order[i : i + block])) for i in starts
    ]
    limit = float(np.nanquantile(np.abs(cells), 0.99)) or 1.0

    firsts = np.searchsorted(groups[groups >= 0], np.arange(net.n_groups + 1)) / block - 0.5
    boxes = [
        {"type": "rect", "x0": a, "y0": a, "x1": b, "y1": b}
        | {"line": {"color": group_colour(group), "width": 1.5}}
        for group, (a, b) in enumerate(pairwise(firsts))
    ]
    axis: Spec = {"type": "category", "ticks": "", "showgrid": False, "constrain": "domain"}
    if len(order) <= _NAMED_STOCKS:
        ticks = {at: roster.name(stocks[order[start]]) for at, start in enumerate(starts)}
    else:
        wide = np.flatnonzero(np.diff(firsts) >= len(starts) / 30)
        middles = ((firsts[wide] + firsts[wide + 1]) / 2).round().astype(int)
        ticks = {at: group_names[group] for at, group in zip(middles, wide.tolist(), strict=True)}
    names = {
        "tickvals": [labels[at] for at in ticks],
        "ticktext": [literal(shortened(name, 20)) for name in ticks.values()],
        "tickfont": {"size": 10},
    }
    heat = {
        "type": "heatmap",
        "z": cells,
        "x": labels,
        "y": labels,
        "zmin": -limit,
        "zmax": limit,
        "colorscale": [[0, RED], [0.5, "white"], [0.75, "#7fa6e3"], [1, "#123a80"]],
        "colorbar": {"thickness": 8, "len": 0.6, "outlinewidth": 0, "tickfont": {"size": 10}},
        "hovertemplate": "%{y}<br>%{x}<br>affinity %{z:.3f}<extra></extra>",
        "hoverongaps": False,
    }
    return chart(
        [heat],
        "Affinity, ordered by group",
        f"Each cell averages {block} x {block} stocks" if block > 1 else "Blue pairs move alike",
        xaxis={**axis, "showticklabels": False},
        yaxis={**axis, **names, "autorange": "reversed", "scaleanchor": "x"},
        shapes=boxes,
        height=520,
        margin={"l": 32},
    )
