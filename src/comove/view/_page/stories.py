"""What the page's script needs to turn Back and Weigend's charts of one stock to any other.

A chart for every stock would take hundreds of megabytes. The page gets each stock's returns, the
sources that all stocks share, and a few numbers a stock, and adds them up as the reader chooses.
A long panel's series would be too large even so. They are added up here, and the page gets only the
points to draw.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from comove.ica._result import Decomposition
from comove.runtime._threads import Team
from comove.view import _stories as stories
from comove.view._roster import Roster
from comove.view._style import Spec
from comove.view._time import extremes, is_long, time_axis, times

MAX_RETURNS = 4_000_000  # 21 MB of the page
MAX_THINNED = 100  # stocks of a long panel: 13 MB
_CHARTS = {
    "thresholded": stories.thresholded_chart,
    "reconstruction": stories.reconstruction_chart,
    "weighted": stories.weighted_chart,
}

Line = tuple[np.ndarray, np.ndarray]  # rows, counted from the end, and their values


class _Told(NamedTuple):
    """One stock's ``facts`` for the script, its paths' correlations, and a long panel's lines."""

    facts: Spec
    scores: dict[str, float]
    returns: np.ndarray
    lines: dict[str, Line]


def pack_stories(
    ica: Decomposition, featured: list[Hashable], roster: Roster, team: Team
) -> tuple[Spec, dict[str, np.ndarray]]:
    """The content for every stock or, if they are too many, for the ``featured`` and those that
    components hit most; and the correlations that :meth:`Decomposition.compare` gives those stocks.
    """
    labels, days = ica._labels, ica._model.sources.shape[1]
    reach = (np.abs(ica._loadings) * ica._peaks).max(axis=1)
    reach[labels.columns(featured)] = np.inf
    long = is_long(days)
    columns = np.argsort(-reach, kind="stable")[: MAX_THINNED if long else MAX_RETURNS // days]
    stocks = sorted(labels.stocks(columns).tolist(), key=str)
    fits = {"ica": ica, "pca": ica.principal}

    def template(key: str) -> Spec:
        name, role = key.split("-")
        data, layout = _CHARTS[name](ica, featured[0], "", role == "pca")
        return {"data": [trace | {"x": None, "y": None} for trace in data], "layout": layout}

    keys = [f"{name}-{role}" for name in _CHARTS for role in fits]
    # Short series spend their time in Python, where threads would only hinder each other.
    told = team.map(lambda stock: _tell(fits, stock, long), stocks, long)
    content: Spec = {
        "templates": dict(zip(keys, team.map(template, keys, long), strict=True)),
        "kind": ica._origin.kind,
        "positions": np.array([roster.position(stock) for stock in stocks]),
        "stocks": [each.facts for each in told],
    }
    if long:
        content |= _thinned(fits, told)
    else:
        content |= {role: fit._model.sources for role, fit in fits.items()}
        content["returns"] = np.array([each.returns for each in told], np.float32)
        content["dates"] = time_axis(ica._origin.path_dates)
    return content, {
        path: np.array([each.scores[path] for each in told]) for path in told[0].scores
    }


def _tell(fits: dict[str, Decomposition], stock: Hashable, long: bool) -> _Told:
    ica = fits["ica"]
    column, first_prices = ica._labels.column(stock), ica._origin.first_prices
    sparse = {role: fit.reconstruct(stock, stories.N_DOMINANT) for role, fit in fits.items()}
    whole = {role: replace(story, threshold=0) for role, story in sparse.items()}
    line, own = sparse["ica"].benchmarks.values()
    scores = {fits[role].method: story.correlation for role, story in sparse.items()}
    whole_scores = {fits[role].method: story.correlation for role, story in whole.items()}
    scores, whole_scores = scores | {"line": line, "own": own}, whole_scores | {"line": line}
    facts = {
        "mean": ica._data.mean[column],
        "start": 0 if first_prices is None else first_prices[column],
        "thresholded": {path: stories.as_caption(value) for path, value in scores.items()},
        "reconstruction": {path: stories.as_caption(value) for path, value in whole_scores.items()},
    }
    lines = {"price": _line(sparse["ica"].actual_prices)} if long else {}
    for role, story in sparse.items():
        facts[role] = {
            "components": story.components.tolist(),
            "weights": fits[role]._model.mixing[column, story.components].tolist(),
            # The smallest shock equals the threshold, and must still reach it in single precision.
            "threshold": story.threshold * (1 - 2e-7),
        }
        for each, series in [(whole[role], stories.WHOLE), (story, stories.SPARSE)] * long:
            lines |= {f"{role} {name}": _line(read(each)) for name, read in series.items()}
    return _Told(facts, scores, np.empty(0) if long else sparse["ica"]._actual, lines)


def _line(series: ArrayLike) -> Line:
    """Rows count from the end, where prices and returns agree: prices begin a row earlier."""
    values = np.asarray(series)
    rows = extremes(values)
    return rows - len(values), values[rows]


def _thinned(fits: dict[str, Decomposition], told: list[_Told]) -> Spec:
    """Every line end to end, with each one's span by name, and the dates that any of them needs."""
    lines = {
        f"{i} {name}": line for i, each in enumerate(told) for name, line in each.lines.items()
    }
    # A weight moves no high or low in time, so the stocks share the sources' points.
    for role, fit in fits.items():
        used = {k for each in told for k in each.facts[role]["components"]}
        lines |= {f"{role} {k}": _line(fit._model.sources[k]) for k in sorted(used)}
    rows, values = zip(*lines.values(), strict=True)
    needed, which = np.unique(np.concatenate(rows), return_inverse=True)
    bounds = pairwise(accumulate(map(len, rows), initial=0))
    dates = fits["ica"]._origin.path_dates
    assert dates is not None
    return {
        "dates": times(dates, needed + len(dates)),
        "spans": dict(zip(lines, bounds, strict=True)),
        "times": which,
        "values": np.concatenate(values),
    }
