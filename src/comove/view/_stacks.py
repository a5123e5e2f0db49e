"""Series one above another: Back and Weigend's figures 3 to 5."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from comove.cleaning._result import Returns
from comove.ica._result import Decomposition
from comove.runtime._checks import check_count
from comove.view._style import INK, METHOD_COLOURS, lanes, line, return_format
from comove.view._text import literal
from comove.view._thinning import note, points

LANES = 8


def prices(data: Returns, stocks: Sequence[Any] | None = None) -> go.Figure:
    """The prices of some stocks, by default the first eight, each on its own scale."""
    return _stack(_checked(data).prices, len(data.frame), stocks, "Prices", ",.5~r")


def returns(data: Returns, stocks: Sequence[Any] | None = None) -> go.Figure:
    """The returns of some stocks, by default the first eight, each on its own scale."""
    frame = _checked(data).frame
    return _stack(frame, len(frame), stocks, "Returns", return_format(data.kind))


def components(ica: Decomposition, count: int = LANES) -> go.Figure:
    """The first ``count`` sources of a JADE or PCA fit, each on its own scale."""
    sources = ica._model.sources[: check_count(count, "count")].astype(np.float32)
    dates, rows, colour = ica._labels.dates, sources.shape[1], METHOD_COLOURS[ica.method]
    hover = "%{y:+.1f} sigma<extra></extra>"
    traces = [
        line(*points(dates, source, rows), f"Component {k}", colour, 0.8, hovertemplate=hover)
        for k, source in enumerate(sources)
    ]
    title = f"{'Independent' if ica.method == 'jade' else 'Principal'} components"
    subtitle = f"The {len(sources)} of {ica.n_components} that explain most{note(rows)}"
    return lanes(traces, title, subtitle)


def _checked(data: Returns) -> Returns:
    if not isinstance(data, Returns):
        raise TypeError(f"pass the result of comove.returns, not a {type(data).__name__}")
    return data


def _stack(frame: pd.DataFrame, rows: int, stocks: Any, title: str, number: str) -> go.Figure:
    if stocks is None:
        stocks = frame.columns[:LANES]
    shown = frame[[stocks] if isinstance(stocks, str) else list(stocks)]
    if shown.empty:
        raise ValueError("stocks must name at least one stock")
    hover = f"%{{y:{number}}}<extra></extra>"
    traces = [
        line(*points(frame.index, series, rows), literal(ticker), INK, 0.8, hovertemplate=hover)
        for ticker, series in shown.items()
    ]
    subtitle = f"{len(traces)} of {frame.shape[1]:,} stocks, each on its own scale{note(rows)}"
    return lanes(traces, title, subtitle)
