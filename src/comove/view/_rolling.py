"""A history: its factors and its groups through time, and how much each refit changed."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd

from comove.history._result import History
from comove.runtime._checks import check_count
from comove.runtime._messages import counted, listed, spell
from comove.view._factors import return_and_volatility
from comove.view._roster import Roster, StockLabels
from comove.view._style import (
    BLUE,
    GREEN,
    INK,
    MUTED,
    Chart,
    Spec,
    bar_name,
    chart,
    group_colour,
    lanes,
    line,
    rule,
    words,
)
from comove.view._text import literal
from comove.view._time import Calendar, time_axis, times

if TYPE_CHECKING:
    import plotly.graph_objects as go

BANDS = 24
_BAND_HEIGHT = 34  # pixels, with its name
_CELLS = 400  # across a band


def history(past: History) -> go.Figure:
    """Group turnover and subspace drift by as-of date.

    A method that was not run is left out. A window that failed is marked, and leaves a gap.

    Parameters
    ----------
    past : History

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> past = cm.rolling(cm.simulate_market(40, 400).prices, window=250, step=50)
    >>> len(cm.view.history(past).data)
    2
    """
    return change_chart(past).figure()


def lasting_factors(past: History, count: int = BANDS, *, labels: StockLabels = None) -> go.Figure:
    """A band for each factor while it lasted, coloured by its volatility against its own median.

    Parameters
    ----------
    past : History
    count : int
        The most factors to show, longest-lived first.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> past = cm.rolling(cm.simulate_market(40, 400).prices, window=250, step=50)
    >>> cm.view.lasting_factors(past).data[-1].text[0]
    'Market'
    """
    factors = LastingFactors.of(past, Roster(past.universe.columns, labels))
    return lifetimes_chart(factors, check_count(count, "count")).figure()


def lasting_factor(past: History, factor: str, *, labels: StockLabels = None) -> go.Figure:
    """One factor's compounded return, out of sample, above its forecast volatility.

    Parameters
    ----------
    past : History
    factor : str
        A lasting id, such as "market" or "f3".
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> past = cm.rolling(cm.simulate_market(40, 400).prices, window=250, step=50)
    >>> [trace.name for trace in cm.view.lasting_factor(past, "market").data]
    ['Compounded return', 'Volatility, a year']
    """
    factors = LastingFactors.of(past, Roster(past.universe.columns, labels))
    if factor not in factors.table.index:
        raise KeyError(f"{factor!r} is not among the ids, which are {listed(factors.table.index)}")
    return lasting_factor_chart(factors, factor).figure()


def lineage(past: History, count: int = BANDS, *, labels: StockLabels = None) -> go.Figure:
    """The groups as they form, split and merge: a band for each, as thick as it is large.

    Parameters
    ----------
    past : History
    count : int
        The most groups to show: those with most stocks over all the windows. Groups that shared
        stocks are drawn near each other.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> past = cm.rolling(cm.simulate_market(40, 400).prices, window=250, step=50)
    >>> cm.view.lineage(past).layout.title.text
    'Groups as they form, split and merge'
    """
    groups = LastingGroups.of(past, Roster(past.universe.columns, labels))
    return lineage_chart(groups, check_count(count, "count")).figure()


class LastingFactors(NamedTuple):
    """A history's factors: their ``table``, longest-lived first, and dates x ids."""

    table: pd.DataFrame
    returns: pd.DataFrame
    volatility: pd.DataFrame
    calendar: Calendar

    @classmethod
    def of(cls, past: History, roster: Roster) -> Self:
        table = past.factors.table(roster.table)
        table = table.sort_values("n_windows", ascending=False, kind="stable")
        returns, volatility = (
            frame.reindex(columns=table.index)
            for frame in (past.factors.returns, past.factors.volatility)
        )
        return cls(table, returns, volatility, Calendar.of(past._run.tables.dates))


class LastingGroups(NamedTuple):
    """A history's groups by id: ``sizes``, as-of dates x ids; ``tenure``, ids x stocks, the windows
    that each stock spent in each; the ``members`` that spent most; and the splits and merges.
    """

    names: dict[int, str]
    members: dict[int, list[Hashable]]
    sizes: pd.DataFrame
    tenure: np.ndarray
    events: pd.DataFrame

    @classmethod
    def of(cls, past: History, roster: Roster) -> Self:
        ids = past.groups.to_numpy(int, na_value=-1)
        (window, stock), count = np.nonzero(ids >= 0), ids.max(initial=-1) + 1
        sizes, tenure = np.zeros((len(ids), count), int), np.zeros((count, ids.shape[1]), int)
        np.add.at(sizes, (window, ids[window, stock]), 1)
        np.add.at(tenure, (ids[window, stock], stock), 1)
        members = {
            number: [
                roster.stocks[at]
                for at in np.argsort(-row, kind="stable")[: np.count_nonzero(2 * row >= row.max())]
            ]
            for number, row in enumerate(tenure)
        }
        names = dict(enumerate(roster.names_of(list(members.values()))))
        events = past.events
        events = events[(events["kind"] == "group") & events["event"].isin(["split", "merge"])]
        return cls(names, members, pd.DataFrame(sizes, past.as_of), tenure, events)


def change_chart(past: History) -> Chart:
    measures = [
        (past.turnover, "Group turnover: the share of stocks that changed group", GREEN),
        (past.drift, "Subspace drift: how far the components moved", BLUE),
    ]
    look = {"mode": "lines+markers", "marker": {"size": 4}}
    look |= {"hovertemplate": "%{y:.1%}<extra></extra>"}
    traces = [
        line(time_axis(series.index), series.to_numpy(float), name, colour, 1.6) | look
        for series, name, colour in [row for row in measures if row[0].notna().any()] or measures
    ]
    failed = time_axis(past.failures["as_of"].drop_duplicates())
    subtitle = f"Windows: {len(past.turnover):,}."
    subtitle += f" Failed, and marked in red: {len(failed):,}." if len(failed) else ""
    subtitle += " A change takes two." if len(past.turnover) < 2 else ""
    return lanes(
        traces,
        "Change from one refit to the next",
        subtitle,
        {"tickformat": "~%", "rangemode": "tozero"},
        lane_height=170,
        shapes=[rule("x", date, "") for date in failed],
    )


def lasting_factor_chart(factors: LastingFactors, factor: str) -> Chart:
    name, first, last, n_windows = factors.table.loc[factor]
    returns, volatility = factors.returns[factor], factors.volatility[factor]
    life = slice(returns.first_valid_index(), returns.last_valid_index())
    returns, volatility = returns.loc[life], volatility.loc[life]
    subtitle = f"{counted(n_windows, 'window')}, {literal(spell(first))} to {literal(spell(last))}"
    return return_and_volatility(
        returns.index, returns.to_numpy(), volatility.to_numpy(), factors.calendar, name, subtitle
    )


def lifetimes_chart(factors: LastingFactors, count: int = BANDS) -> Chart:
    table = factors.table[:count]
    volatility = factors.volatility[table.index]
    days = np.unique(np.linspace(0, len(volatility) - 1, min(_CELLS, len(volatility))).astype(int))
    # Every other row of cells is empty, and leaves room for a name.
    cells = np.full((2 * len(table), len(days)), np.nan)
    cells[1::2] = np.log2(volatility.iloc[days] / volatility.median()).T
    heat = {
        "type": "heatmap",
        "x": times(volatility.index, days),
        "y": np.arange(len(cells)) / 2 - 0.25,
        "z": cells,
        "zmin": -1,
        "zmax": 1.5,
        "colorscale": [[0, "#7fa6e3"], [0.4, "#e3e6eb"], [0.7, "#eda254"], [1, "#b3202f"]],
        "colorbar": {
            **{"orientation": "h", "thickness": 8, "len": 220, "lenmode": "pixels"},
            **{"x": 0, "xanchor": "left", "y": 0, "yref": "container", "yanchor": "bottom"},
            **{"tickvals": [-1, 0, 1], "ticktext": ["half", "median", "twice"], "outlinewidth": 0},
        },
        "hoverinfo": "skip",
    }
    return _bands(
        [heat],
        table["name"].tolist(),
        "Each factor's life, and its volatility",
        f"The {len(table)} longest-lived of {len(factors.table):,}"
        if len(table) < len(factors.table)
        else "Against its own median",
    )


def lineage_chart(groups: LastingGroups, count: int = BANDS) -> Chart:
    shown = _by_kinship(groups.tenure, count)
    sizes, x = groups.sizes.to_numpy(), times(groups.sizes.index, np.arange(len(groups.sizes)))
    traces, centre = [], {number: band + 0.2 for band, number in enumerate(shown)}
    for number in shown:
        alive = np.flatnonzero(sizes[:, number])
        half = 0.04 + 0.2 * sizes[alive, number] / sizes.max()
        colour, outline = group_colour(number), centre[number] + np.r_[half, -half[::-1]]
        name = literal(groups.names[number])
        traces += [
            line(x[np.r_[alive, alive[::-1]]], outline, name, colour, 2, hoverinfo="skip")
            | {"fill": "toself", "fillcolor": colour, "opacity": 0.75},
            line(x[alive], np.full(len(alive), centre[number]), name, colour, 0)
            | {"customdata": sizes[alive, number], "meta": name}
            | {"hovertemplate": "%{meta}<br>%{x}: %{customdata} stocks<extra></extra>"},
        ]
    for event, look in ("split", {"color": INK}), ("merge", {"color": MUTED, "dash": "dot"}):
        arrows = []
        rows = groups.events.loc[groups.events["event"] == event, ["as_of", "id", "other"]]
        for as_of, number, other in rows.itertuples(index=False):
            if number in centre and other in centre:
                at = groups.sizes.index.get_loc(as_of)
                source, target = (other, number) if event == "split" else (number, other)
                arrows += [(at - 1, centre[source], 0), (at, centre[target], 8), (at, np.nan, 0)]
        when, y, heads = np.reshape(arrows, (-1, 3)).T
        head = {"symbol": "arrow", "angleref": "previous", "size": heads, "line": {"width": 0}}
        name = "Split off" if event == "split" else "Merged into"
        traces.append(
            line(x[when.astype(int)], y, name, INK, hoverinfo="skip", showlegend=True)
            | {
                "mode": "lines+markers",
                "marker": head | {"color": INK, "opacity": 1},
                "line": {"width": 1, **look},
            }
        )
    total = len(groups.names)
    return _bands(
        [{"showlegend": False} | trace for trace in traces],
        [groups.names[number] for number in shown],
        "Groups as they form, split and merge",
        "A band is as thick as its group is large"
        + (f". {len(shown)} of {total:,} shown" if len(shown) < total else ""),
    )


def _by_kinship(tenure: np.ndarray, count: int) -> list[int]:
    """The ``count`` groups that held most, with those that shared stocks side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    largest = np.argsort(-tenure.sum(axis=1), kind="stable")[:count]
    if len(largest) > 2:
        tree = linkage(np.sqrt(tenure[largest]), "average", "cosine", optimal_ordering=True)
        largest = largest[leaves_list(tree)]
    return largest.tolist()


def _bands(traces: list[Spec], names: list[str], title: str, subtitle: str) -> Chart:
    """Traces over time, in which band ``i`` lies at y = i + 0.2, under its name."""
    rows = np.arange(len(names))
    labels = words(0 * rows, rows - 0.24, [bar_name(name) for name in names], INK)
    return chart(
        [*traces, labels | {"xaxis": "x2", "showlegend": False}],
        title,
        subtitle,
        height=140 + _BAND_HEIGHT * max(len(names), 2),
        margin={"l": 12, "r": 16, "t": 60, "b": 80},
        xaxis={"showgrid": True},
        xaxis2={"visible": False, "fixedrange": True, "range": [0, 1], "overlaying": "x"},
        yaxis={"visible": False, "fixedrange": True, "range": [max(len(names), 2) - 0.4, -0.5]},
    )
