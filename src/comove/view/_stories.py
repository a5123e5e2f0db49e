"""One stock told by its dominant components: Back and Weigend's figures 6 to 13.

The report turns these figures to any stock without drawing them again. So whatever depends on the
stock is either a trace's ``y``, which the trace's ``meta`` names, or a field of ``layout.meta``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from comove.ica._result import Decomposition
from comove.ica._story import Story
from comove.view._style import (
    GREY,
    INK,
    METHOD_COLOURS,
    METHOD_NAMES,
    MUTED,
    figure,
    is_relative,
    lanes,
    line,
    return_format,
)
from comove.view._text import literal
from comove.view._thinning import note, points

N_DOMINANT = 4
_MONEY = {"yhoverformat": ",.5~r"}
_RIVALS = {**METHOD_NAMES, "line": "straight line", "own": "own moves"}
# The series by their names in ``meta``: those of a story with no threshold, and of one with.
WHOLE: dict[str, Callable[[Story], Any]] = {
    "remainder": lambda story: story.remainder,
    "dominant": lambda story: story.prices,
    "residual": lambda story: story.remainder_prices,
}
SPARSE: dict[str, Callable[[Story], Any]] = {
    "rebuilt": lambda story: story.prices,
    "thresholded": lambda story: story.returns,
    "shocks": lambda story: np.where(
        (np.abs(np.asarray(story.weighted).T) >= story.threshold).any(axis=0), story.returns, np.nan
    ),
}


def weighted(
    ica: Decomposition, stock: Any, n_dominant: int = N_DOMINANT, *, pca: bool = False
) -> go.Figure:
    """A stock's dominant weighted components above the rest of its returns, on one scale.

    With ``pca=True`` this and the next two figures draw the PCA of the same returns.
    """
    fit = ica.principal if pca else ica
    story = fit.reconstruct(stock, n_dominant, threshold=0)
    colour, number = METHOD_COLOURS[fit.method], return_format(fit._origin.kind)
    traces = [
        _series(fit, f"weighted{i}", values, f"Component %{{meta.components[{i}]}}", colour, 0.8)
        for i, values in enumerate(np.asarray(story.weighted).T)
    ]
    traces.append(_named(fit, story, "remainder", "Everything else", MUTED, 0.8))
    return lanes(
        [{**trace, "hovertemplate": f"%{{y:{number}}}<extra></extra>"} for trace in traces],
        f"%{{meta.stock}}: dominant {METHOD_NAMES[fit.method]} components",
        f"With the mean, these add up to its returns{note(_rows(fit))}",
        {"matches": "y", "nticks": 4, "tickformat": _ticks(fit)},
        lane_height=80,
        meta=captions(story, {}),
    )


def reconstruction(
    ica: Decomposition, stock: Any, n_dominant: int = N_DOMINANT, *, pca: bool = False
) -> go.Figure:
    """A stock's price, the price that its dominant components build, and the residual's.

    Above it stand the correlations with the price of ICA's path, PCA's and a straight line.
    """
    fit = ica.principal if pca else ica
    stories = tell(ica, stock, n_dominant, threshold=0)
    story = stories[fit.method]
    traces = [
        _named(fit, story, "residual", "Residual", GREY, 1.2) | _MONEY,
        *_price_and_rebuilt(fit, story, "dominant"),
    ]
    title = f"%{{meta.stock}} from {len(story.components)} {METHOD_NAMES[fit.method]} components"
    scores = score(stories, {"line": story.benchmarks["line"]})
    return _scored(traces, title, fit, captions(story, scores), 420)


def thresholded(
    ica: Decomposition,
    stock: Any,
    n_dominant: int = N_DOMINANT,
    n_shocks: int | None = None,
    threshold: float | None = None,
    *,
    pca: bool = False,
) -> go.Figure:
    """A stock's thresholded shocks, under its price and the price rebuilt from them.

    The parameters are :meth:`Decomposition.reconstruct`'s. Above it stand the four correlations
    of :meth:`Decomposition.compare`.
    """
    fit = ica.principal if pca else ica
    stories = tell(ica, stock, n_dominant, n_shocks=n_shocks, threshold=threshold)
    story, colour = stories[fit.method], METHOD_COLOURS[fit.method]
    below = {"yaxis": "y2", "showlegend": False}
    traces = [
        *_price_and_rebuilt(fit, story, "rebuilt"),
        _named(fit, story, "thresholded", "", colour) | below | {"hoverinfo": "skip"},
        _named(fit, story, "shocks", "Shock", colour)
        | {**below, "mode": "markers", "marker": {"size": 5, "color": colour}}
        | {"yhoverformat": return_format(fit._origin.kind)},
    ]
    return _scored(
        traces,
        f"%{{meta.stock}} from {len(story.shocks):,} {METHOD_NAMES[fit.method]} shocks",
        fit,
        captions(story, score(stories, stories[ica.method].benchmarks)),
        520,
        xaxis={"anchor": "y2", "range": traces[0]["x"][[0, -1]].tolist()},
        yaxis={"domain": [0.32, 1]},
        yaxis2={"domain": [0, 0.26], "nticks": 4, "tickformat": _ticks(fit)},
    )


def tell(ica: Decomposition, stock: Any, n_dominant: int, **limit: Any) -> dict[str, Story]:
    """A stock's story by the fit's own method and by PCA."""
    return {fit.method: fit.reconstruct(stock, n_dominant, **limit) for fit in (ica, ica.principal)}


def score(stories: dict[str, Story], benchmarks: dict[str, float]) -> dict[str, float]:
    """Each path's correlation with the price, under names that Plotly's templates can use."""
    scores = {method: story.correlation for method, story in stories.items()}
    return scores | {name.split()[0]: value for name, value in benchmarks.items()}


def captions(story: Story, scores: dict[str, float]) -> dict[str, Any]:
    """A figure's ``layout.meta``: the words and numbers in it that depend on the stock."""
    return {
        "stock": literal(story.stock),
        "components": [str(component) for component in story.components],
        **{name: "flat" if np.isnan(value) else f"{value:.2f}" for name, value in scores.items()},
    }


def _series(
    fit: Decomposition, key: str, values: Any, name: str, colour: str, width: float = 1
) -> dict:
    x, y = points(getattr(values, "index", fit._labels.dates), values, _rows(fit))
    return line(x, y, name, colour, width, meta=key)


def _named(fit: Decomposition, story: Story, key: str, *look: Any) -> dict:
    return _series(fit, key, (WHOLE | SPARSE)[key](story), *look)


def _rows(fit: Decomposition) -> int:
    return fit._model.sources.shape[1]


def _price_and_rebuilt(fit: Decomposition, story: Story, key: str) -> list[dict]:
    price = "Running total of returns" if fit._origin.kind is None else "Price"
    return [
        _series(fit, "price", story.actual_prices, price, INK, 1.1) | _MONEY,
        _named(fit, story, key, "Rebuilt", METHOD_COLOURS[fit.method], 1.9) | _MONEY,
    ]


def _ticks(fit: Decomposition) -> str:
    return "~%" if is_relative(fit._origin.kind) else ""


def _scored(
    traces: list[dict], title: str, fit: Decomposition, meta: dict, height: int, **axes: dict
) -> go.Figure:
    """A figure of prices under a row of correlations."""
    tiles = [
        {
            "text": f'<span style="font-size:19px"><b>%{{meta.{key}}}</b></span><br>{name}',
            "font": {"size": 11, "color": METHOD_COLOURS[key] if key == fit.method else MUTED},
            "x": place / 4,
            "xref": "paper",
            "xanchor": "left",
            "align": "left",
            "y": 1,
            "yref": "paper",
            "yanchor": "bottom",
            "yshift": 6,
        }
        for place, (key, name) in enumerate(item for item in _RIVALS.items() if item[0] in meta)
    ]
    return figure(
        traces,
        title,
        f"Correlation of each path with the price{note(_rows(fit))}",
        annotations=tiles,
        meta=meta,
        height=height,
        margin={"t": 106, "b": 64},
        hovermode="x unified",
        **axes,
    )
