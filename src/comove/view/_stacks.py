"""Series one above another: Back and Weigend's figures 3 to 5."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from comove.cleaning._result import Returns
from comove.ica._result import Decomposition
from comove.runtime._checks import check_count
from comove.view._roster import Roster, StockLabels
from comove.view._style import INK, Chart, lanes, line, method_colour
from comove.view._text import literal, return_format
from comove.view._time import points, thinning_note

if TYPE_CHECKING:
    import plotly.graph_objects as go

LANES = 8


def prices(
    data: Returns, stocks: Iterable[Hashable] | None = None, *, labels: StockLabels = None
) -> go.Figure:
    """The prices of some stocks, one above another, each on its own scale.

    Parameters
    ----------
    data : Returns
    stocks : list of tickers, optional
        By default, the first eight.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> r = cm.returns(cm.simulate_market(20, 500).prices)
    >>> [trace.name for trace in cm.view.prices(r, ["SIM003", "SIM011"]).data]
    ['SIM003', 'SIM011']
    """
    return prices_chart(data, _chosen(data, stocks), Roster(data.frame.columns, labels)).figure()


def returns(
    data: Returns, stocks: Iterable[Hashable] | None = None, *, labels: StockLabels = None
) -> go.Figure:
    """The returns of some stocks, one above another, each on its own scale.

    Parameters
    ----------
    data : Returns
    stocks : list of tickers, optional
        By default, the first eight.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> r = cm.returns(cm.simulate_market(20, 500).prices)
    >>> [trace.name for trace in cm.view.returns(r, ["SIM003", "SIM011"]).data]
    ['SIM003', 'SIM011']
    """
    return returns_chart(data, _chosen(data, stocks), Roster(data.frame.columns, labels)).figure()


def components(ica: Decomposition[Any, Any], count: int = LANES) -> go.Figure:
    """The first sources of a fit, one above another, each on its own scale.

    Parameters
    ----------
    ica : Decomposition
        Of any method. For the PCA of the same returns, pass ``ica.principal``.
    count : int

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> cm.view.components(ica.principal, 3).layout.title.text
    'Principal components'
    """
    return components_chart(ica, check_count(count, "count")).figure()


def prices_chart(data: Returns, stocks: list[Hashable], roster: Roster) -> Chart:
    return _stack(data, data.prices[stocks], roster, "Prices", ",.5~r")


def returns_chart(data: Returns, stocks: list[Hashable], roster: Roster) -> Chart:
    return _stack(data, data.frame[stocks], roster, "Returns", return_format(data.kind))


def components_chart(ica: Decomposition[Any, Any], count: int = LANES) -> Chart:
    sources, colour = ica._model.sources[:count], method_colour(ica.method)
    dates, rows = ica._labels.dates, sources.shape[1]
    hover = "%{y:+.1f} sigma<extra></extra>"
    traces = [
        line(*points(dates, source, rows), f"Component {k}", colour, 0.8, hovertemplate=hover)
        for k, source in enumerate(sources)
    ]
    title = f"{'Principal' if ica.method == 'pca' else 'Independent'} components"
    subtitle = f"The {len(sources)} of {ica.n_components} that explain most{thinning_note(rows)}"
    return lanes(traces, title, subtitle)


def _chosen(data: Returns, stocks: Iterable[Hashable] | None) -> list[Hashable]:
    if not isinstance(data, Returns):
        raise TypeError(f"pass the result of comove.returns, not a {type(data).__name__}")
    if stocks is None:
        return data.frame.columns[:LANES].tolist()
    chosen: list[Hashable] = [stocks] if isinstance(stocks, str) else list(stocks)
    if not chosen:
        raise ValueError("stocks must name at least one stock")
    return chosen


def _stack(data: Returns, shown: pd.DataFrame, roster: Roster, title: str, number: str) -> Chart:
    (rows, count), hover = data.frame.shape, f"%{{y:{number}}}<extra></extra>"
    traces = [
        line(*points(shown.index, series, rows), literal(roster.full(stock)), INK, 0.8)
        | {"hovertemplate": hover}
        for stock, series in shown.items()
    ]
    subtitle = f"{len(traces)} of {count:,} stocks, each on its own scale{thinning_note(rows)}"
    return lanes(traces, title, subtitle)
