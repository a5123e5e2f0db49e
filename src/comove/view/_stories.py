"""One stock told by its dominant components: Back and Weigend's figures 6 to 13.

The report turns these charts to any stock without drawing them again. So whatever depends on the
stock is either a trace's ``y``, which the trace's ``meta`` names, or a field of ``layout.meta``.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from comove.ica._result import Decomposition
from comove.ica._story import Story
from comove.view._roster import Roster, StockLabels
from comove.view._style import (
    GREY,
    INK,
    MUTED,
    Chart,
    Spec,
    chart,
    lanes,
    line,
    method_colour,
    method_name,
    title_name,
)
from comove.view._text import is_relative, return_format
from comove.view._time import points, thinning_note

if TYPE_CHECKING:
    import plotly.graph_objects as go

Fit: TypeAlias = "Decomposition[Any, Any]"

N_DOMINANT = 4
_MONEY = {"yhoverformat": ",.5~r"}
_BENCHMARKS = {"line": "straight line", "own": "own moves"}
# The series by their names in ``meta``: those of a story with no threshold, and of one with.
WHOLE: dict[str, Callable[[Story], ArrayLike]] = {
    "remainder": lambda story: story.remainder,
    "dominant": lambda story: story.prices,
    "residual": lambda story: story.remainder_prices,
}
SPARSE: dict[str, Callable[[Story], ArrayLike]] = {
    "rebuilt": lambda story: story.prices,
    "thresholded": lambda story: story.returns,
    "shocks": lambda story: np.where(story._kept.any(axis=0), story.returns, np.nan),
}


def weighted(
    ica: Fit,
    stock: Hashable,
    n_dominant: int = N_DOMINANT,
    *,
    pca: bool = False,
    labels: StockLabels = None,
) -> go.Figure:
    """A stock's dominant weighted components above the rest of its returns, on one scale.

    Parameters
    ----------
    ica : Decomposition
    stock : ticker
    n_dominant : int
        The most components to use.
    pca : bool
        Draw the PCA of the same returns instead.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    References
    ----------
    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> len(cm.view.weighted(ica, "SIM007", 3).data)
    4
    """
    return weighted_chart(ica, stock, _name(ica, stock, labels), pca, n_dominant).figure()


def reconstruction(
    ica: Fit,
    stock: Hashable,
    n_dominant: int = N_DOMINANT,
    *,
    pca: bool = False,
    labels: StockLabels = None,
) -> go.Figure:
    """A stock's price, the price that its dominant components build, and the residual's.

    Above it stand the correlations with the price of ICA's path, PCA's and a straight line.

    Parameters
    ----------
    ica : Decomposition
    stock : ticker
    n_dominant : int
        The most components to use.
    pca : bool
        Draw the PCA of the same returns instead.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    References
    ----------
    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> [trace.name for trace in cm.view.reconstruction(ica, "SIM007").data]
    ['Residual', 'Price', 'Rebuilt']
    """
    return reconstruction_chart(ica, stock, _name(ica, stock, labels), pca, n_dominant).figure()


def thresholded(
    ica: Fit,
    stock: Hashable,
    n_dominant: int = N_DOMINANT,
    n_shocks: int | None = None,
    threshold: float | None = None,
    *,
    pca: bool = False,
    labels: StockLabels = None,
) -> go.Figure:
    """A stock's thresholded shocks, under its price and the price rebuilt from them.

    Above it stand the four correlations of :meth:`comove.Decomposition.compare`.

    Parameters
    ----------
    ica : Decomposition
    stock : ticker
    n_dominant : int
        The most components to use.
    n_shocks : int, optional
        Keep this many (day, component) entries: 25, unless a threshold is given.
    threshold : float, optional
        Keep the entries at least this large, in the returns' units.
    pca : bool
        Draw the PCA of the same returns instead.
    labels : file, DataFrame, Series or dict by ticker, optional
        Names and sectors, as :func:`comove.read_labels` takes them.

    Returns
    -------
    plotly.graph_objects.Figure

    References
    ----------
    Back and Weigend (1997), A first application of independent component analysis to extracting
    structure from stock returns, *International Journal of Neural Systems* 8.

    Examples
    --------
    >>> import comove as cm
    >>> ica = cm.jade(cm.returns(cm.simulate_market(20, 500).prices))
    >>> cm.view.thresholded(ica, "SIM007", n_shocks=10).layout.title.text
    '%{meta.stock} from 10 ICA shocks'
    """
    name = _name(ica, stock, labels)
    return thresholded_chart(ica, stock, name, pca, n_dominant, n_shocks, threshold).figure()


def weighted_chart(
    ica: Fit, stock: Hashable, name: str, pca: bool, n_dominant: int = N_DOMINANT
) -> Chart:
    fit = ica.principal if pca else ica
    story = fit.reconstruct(stock, n_dominant, threshold=0)
    colour, number = method_colour(fit.method), return_format(fit._origin.kind)
    traces = [
        _series(fit, f"weighted{i}", values, f"Component %{{meta.components[{i}]}}", colour, 0.8)
        for i, values in enumerate(story._weighted)
    ]
    traces.append(_named(fit, story, "remainder", "Everything else", MUTED, 0.8))
    return lanes(
        [{**trace, "hovertemplate": f"%{{y:{number}}}<extra></extra>"} for trace in traces],
        f"%{{meta.stock}}: dominant {method_name(fit.method)} components",
        f"With the mean, these add up to its returns{thinning_note(_rows(fit))}",
        {"matches": "y", "nticks": 4, "tickformat": _ticks(fit)},
        lane_height=80,
        meta=_captions(name, story, {}),
    )


def reconstruction_chart(
    ica: Fit, stock: Hashable, name: str, pca: bool, n_dominant: int = N_DOMINANT
) -> Chart:
    fit = ica.principal if pca else ica
    stories = _tell(ica, stock, n_dominant, None, 0)
    story = stories[fit.method]
    traces = [
        _named(fit, story, "residual", "Residual", GREY, 1.2) | _MONEY,
        *_price_and_rebuilt(fit, story, "dominant"),
    ]
    title = f"%{{meta.stock}} from {len(story.components)} {method_name(fit.method)} components"
    scores = _scores(stories, {"line": story.benchmarks["line"]})
    return _scored(traces, title, fit, _captions(name, story, scores), 420)


def thresholded_chart(
    ica: Fit,
    stock: Hashable,
    name: str,
    pca: bool,
    n_dominant: int = N_DOMINANT,
    n_shocks: int | None = None,
    threshold: float | None = None,
) -> Chart:
    fit = ica.principal if pca else ica
    stories = _tell(ica, stock, n_dominant, n_shocks, threshold)
    story, colour = stories[fit.method], method_colour(fit.method)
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
        f"%{{meta.stock}} from {np.count_nonzero(story._kept):,} {method_name(fit.method)} shocks",
        fit,
        _captions(name, story, _scores(stories, stories[ica.method].benchmarks)),
        520,
        xaxis={"anchor": "y2", "range": list(traces[0]["x"][[0, -1]])},
        yaxis={"domain": [0.32, 1]},
        yaxis2={"domain": [0, 0.26], "nticks": 4, "tickformat": _ticks(fit)},
    )


def as_caption(correlation: float) -> str:
    return "flat" if np.isnan(correlation) else f"{correlation:.2f}"


def _name(ica: Fit, stock: Hashable, labels: StockLabels) -> str:
    ica._labels.column(stock)
    return Roster.of(ica._labels, labels).name(stock)


def _tell(
    ica: Fit, stock: Hashable, n_dominant: int, n_shocks: int | None, threshold: float | None
) -> dict[str, Story]:
    """A stock's story by the fit's own method and by PCA."""
    fits = ica, ica.principal
    return {fit.method: fit.reconstruct(stock, n_dominant, n_shocks, threshold) for fit in fits}


def _scores(stories: dict[str, Story], benchmarks: dict[str, float]) -> dict[str, float]:
    """Each path's correlation with the price, under names that Plotly's templates can use."""
    scores = {method: story.correlation for method, story in stories.items()}
    return scores | {name.split()[0]: value for name, value in benchmarks.items()}


def _captions(name: str, story: Story, scores: dict[str, float]) -> Spec:
    """A chart's ``layout.meta``: the words and numbers in it that depend on the stock."""
    return {
        "stock": title_name(name),
        "components": [str(component) for component in story.components],
        **{path: as_caption(value) for path, value in scores.items()},
    }


def _series(
    fit: Fit, key: str, values: ArrayLike, name: str, colour: str, width: float = 1
) -> Spec:
    x, y = points(getattr(values, "index", fit._labels.dates), values, _rows(fit))
    return line(x, y, name, colour, width, meta=key)


def _named(fit: Fit, story: Story, key: str, name: str, colour: str, width: float = 1) -> Spec:
    return _series(fit, key, (WHOLE | SPARSE)[key](story), name, colour, width)


def _rows(fit: Fit) -> int:
    return fit._model.sources.shape[1]


def _price_and_rebuilt(fit: Fit, story: Story, key: str) -> list[Spec]:
    price = "Running total of returns" if fit._origin.kind is None else "Price"
    return [
        _series(fit, "price", story.actual_prices, price, INK, 1.1) | _MONEY,
        _named(fit, story, key, "Rebuilt", method_colour(fit.method), 1.9) | _MONEY,
    ]


def _ticks(fit: Fit) -> str:
    return "~%" if is_relative(fit._origin.kind) else ""


def _scored(
    traces: list[Spec], title: str, fit: Fit, meta: Spec, height: int, **axes: Spec
) -> Chart:
    """A chart of prices under a row of correlations."""
    paths = [key for key in meta if key not in ("stock", "components")]
    tiles = [
        {
            "text": f'<span style="font-size:19px"><b>%{{meta.{key}}}</b></span><br>'
            + _BENCHMARKS.get(key, method_name(key)),
            "font": {"size": 11, "color": method_colour(key) if key == fit.method else MUTED},
            "x": place / 4,
            "xref": "paper",
            "xanchor": "left",
            "align": "left",
            "y": 1,
            "yref": "paper",
            "yanchor": "bottom",
            "yshift": 6,
        }
        for place, key in enumerate(paths)
    ]
    return chart(
        traces,
        title,
        f"Correlation of each path with the price{thinning_note(_rows(fit))}",
        annotations=tiles,
        meta=meta,
        height=height,
        margin={"t": 106, "b": 64},
        hovermode="x unified",
        **axes,
    )
