"""What the report's script needs to turn the figures of one stock to any other.

A figure for every stock would take hundreds of megabytes. The page gets each stock's returns, the
sources that all stocks share, and a few numbers a stock, and adds them up as the reader chooses.
A long panel's series would be too large even so. They are added up here, and the page gets only the
points to draw.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from comove.ica._result import Decomposition
from comove.runtime._blas import serial_blas
from comove.runtime._progress import Progress
from comove.runtime._threads import Team, spans
from comove.view import _stories as stories
from comove.view import _thinning as thinning
from comove.view._offline import as_text
from comove.view._text import time_axis

MAX_RETURNS = 4_000_000  # 21 MB of the page
MAX_THINNED = 100  # stocks of a long panel: 13 MB
Line = tuple[np.ndarray, np.ndarray]  # rows, counted from the end, and their values
_FIGURES = {
    "thresholded": stories.thresholded,
    "reconstruction": stories.reconstruction,
    "weighted": stories.weighted,
}


@dataclass(frozen=True, eq=False)
class Picker:
    """The stocks that the reader can choose from.

    Attributes
    ----------
    templates : figures by name, without their data
    facts : the small things, for JSON
    arrays : the large things by name, as little-endian float32 (or int32, for "times") in base64
    scores : for each stock, the correlations of its thresholded stories and their benchmarks
    """

    templates: dict[str, go.Figure]
    facts: dict[str, Any]
    arrays: dict[str, str]
    scores: list[dict[str, float]]


def pack(ica: Decomposition, first: Any, workers: int | None, progress: Progress) -> Picker:
    """Pack every stock or, if they are too many, ``first`` and those that components hit most."""
    labels, model = ica._labels, ica._model
    assert labels.tickers is not None
    reach = (np.abs(ica._loadings) * ica._peaks).max(axis=1)
    reach[labels.column(first)] = np.inf
    long = thinning.is_long(model.sources.shape[1])
    room = MAX_THINNED if long else MAX_RETURNS // model.sources.shape[1]
    tickers = sorted(labels.tickers[np.argsort(-reach, kind="stable")[:room]], key=str)
    fits = {fit.method: fit for fit in (ica, ica.principal)}

    def template(key: str) -> go.Figure:
        name, method = key.split("-")
        return _FIGURES[name](ica, first, pca=method == "pca").update_traces(x=None, y=None)

    keys = [f"{name}-{method}" for name in _FIGURES for method in fits]
    # Short series spend their time in Python, where threads would only hinder each other.
    with serial_blas, Team(workers) as team:
        told = []
        for batch in spans(len(tickers), 10):
            told += team.map(lambda ticker: _stock(fits, ticker, long), tickers[batch], long)
            progress.advance(0, "stocks")
        templates = dict(zip(keys, team.map(template, keys, long), strict=True))
    stocks, scores, lines = zip(*told, strict=True)
    if long:
        facts, arrays = _thinned(fits, stocks, lines)
    else:
        facts = {"dates": time_axis(ica._origin.path_dates)}
        arrays = {method: _packed(fit._model.sources) for method, fit in fits.items()}
        arrays["returns"] = _packed([ica._observed(labels.weights(ticker)) for ticker in tickers])
    return Picker(
        templates, {"kind": ica._origin.kind, "stocks": stocks, **facts}, arrays, [*scores]
    )


def _stock(
    fits: dict[str, Decomposition], ticker: Any, long: bool
) -> tuple[dict[str, Any], dict[str, float], dict[str, Line]]:
    ica = fits["jade"]
    column, first_prices = ica._labels.column(ticker), ica._origin.first_prices
    sparse = stories.tell(ica, ticker, stories.N_DOMINANT)
    whole = {method: replace(story, threshold=0) for method, story in sparse.items()}
    scores = stories.score(sparse, sparse["jade"].benchmarks)
    whole_scores = stories.score(whole, {"line": scores["line"]})
    lines = {"price": _line(sparse["jade"].actual_prices)} if long else {}
    stock = {
        "ticker": str(ticker),
        "mean": ica._data.mean[column],
        "start": 0 if first_prices is None else first_prices[column],
    }
    for method, fit in fits.items():
        story = sparse[method]
        stock[method] = {
            "weights": fit._model.mixing[column, story.components].tolist(),
            # The smallest shock equals the threshold, and must still reach it in single precision.
            "threshold": story.threshold * (1 - 2e-7),
            "thresholded": stories.captions(story, scores),
            "reconstruction": stories.captions(whole[method], whole_scores),
        }
        if long:
            for told, series in (whole[method], stories.WHOLE), (story, stories.SPARSE):
                lines |= {f"{method} {name}": _line(read(told)) for name, read in series.items()}
    return stock, scores, lines


def _line(series: Any) -> Line:
    """Rows count from the end, where prices and returns agree: prices begin a row earlier."""
    values = np.asarray(series)
    rows = thinning.extremes(values)
    return rows - len(values), values[rows]


def _thinned(
    fits: dict[str, Decomposition], stocks: Sequence[dict], own: Sequence[dict[str, Line]]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Every line end to end, with each one's span by name, and the dates that any of them needs."""
    lines = {f"{i} {name}": line for i, named in enumerate(own) for name, line in named.items()}
    # A weight moves no high or low in time, so the stocks share the sources' points.
    for method, fit in fits.items():
        used = {k for stock in stocks for k in stock[method]["thresholded"]["components"]}
        lines |= {f"{method} {k}": _line(fit._model.sources[int(k)]) for k in sorted(used)}
    rows, values = zip(*lines.values(), strict=True)
    needed, times = np.unique(np.concatenate(rows), return_inverse=True)
    bounds = pairwise(accumulate(map(len, rows), initial=0))
    dates = fits["jade"]._origin.path_dates
    assert dates is not None
    facts = {
        "dates": thinning.times(dates, needed + len(dates)),
        "spans": dict(zip(lines, bounds, strict=True)),
    }
    return facts, {"times": _packed(times, "<i4"), "values": _packed(np.concatenate(values))}


def _packed(values: Any, dtype: str = "<f4") -> str:
    return as_text(np.asarray(values, dtype).tobytes())
