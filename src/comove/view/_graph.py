"""Lewis's picture: the network in three or two dimensions, with a slider over the quantile."""

from __future__ import annotations

import textwrap
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from comove.graph._result import Network
from comove.runtime._blas import serial_blas
from comove.runtime._checks import check_count
from comove.runtime._messages import counted
from comove.view._layout import arrange, sides, with_room
from comove.view._roster import Roster, StockLabels
from comove.view._steps import QUANTILES, Step, Steps, take_steps
from comove.view._style import (
    GREY,
    HALO,
    INK,
    MUTED,
    RULE,
    Chart,
    Segments,
    Spec,
    chart,
    group_colour,
)
from comove.view._text import literal, literal_in_webgl, shortened

if TYPE_CHECKING:
    import plotly.graph_objects as go

MAX_EDGES = 8000
DIMMED = 0.25  # of their opacity, what the others keep while some stocks are lit
_ALL_WRITTEN, _ALL_NAMED = 120, 40  # stocks, with tickers and with the longer names
_COHESIVE = 0.25  # A group with less of its weight inside is too scattered for a name to mark.
_LETTER = 6.4  # pixels
_PHONE = (0.31, 0.62)  # of a desktop's width and height
_BOX = np.array([2.3, 1.3, 0.9])  # the 3D scene's width, height and depth
_ASPECT = 2.2  # how much wider than high a desktop shows that scene
_TINTED_GROUPS = 24


def network(
    net: Network[Any, Any],
    dim: Literal[2, 3] = 3,
    *,
    quantiles: Sequence[float] = QUANTILES,
    max_edges: int = MAX_EDGES,
    labels: StockLabels | bool = None,
    highlight: Iterable[Hashable] = (),
) -> go.Figure:
    """The force-directed network, with a colour and a name for each group.

    Parameters
    ----------
    net : Network
    dim : {3, 2}
    quantiles : sequence of float
        The slider's stops, besides the network's own quantile, where it starts. Positions and
        colours carry over from stop to stop. With ``()`` there is no slider.
    max_edges : int
        If the densest stop has more, every stop draws the same share of its edges, each stock's
        strongest first, and says so.
    labels : file, DataFrame, Series or dict by ticker, or bool, optional
        Names and sectors, as :func:`comove.read_labels` takes them. True writes every ticker, and
        False writes none. Otherwise a large network writes those that have room.
    highlight : list of tickers
        Stocks to light up, such as those that lead a factor.

    Returns
    -------
    plotly.graph_objects.Figure

    References
    ----------
    Fruchterman and Reingold (1991), Graph drawing by force-directed placement, *Software: Practice
    and Experience* 21.

    Examples
    --------
    >>> import comove as cm
    >>> net = cm.network(cm.returns(cm.simulate_market(40, 500).prices))
    >>> cm.view.network(net, 2, highlight=["SIM007"]).layout.title.text
    '40 stocks in 5 groups'
    """
    if dim not in (2, 3):
        raise ValueError(f"dim must be 2 or 3, not {dim!r}")
    max_edges = check_count(max_edges, "max_edges")
    lit = [highlight] if isinstance(highlight, str) else list(highlight)
    net._labels.columns(lit)
    roster = Roster.of(net._labels, None if isinstance(labels, bool) else labels)
    drawing = Drawing(take_steps(net, quantiles), roster, max_edges)
    with serial_blas:
        return drawing.chart(dim, labels if isinstance(labels, bool) else None, lit).figure()


class Drawing:
    """What the two views of a network share: the edges to draw, and what everything is called."""

    def __init__(self, walk: Steps, roster: Roster, max_edges: int = MAX_EDGES) -> None:
        self.walk = walk
        share = max_edges / max(1, *(step.n_edges for step in walk.steps))
        self._ends = [np.column_stack(step.strongest(share)) for step in walk.steps]
        self.group_names = [
            roster.group_names(walk.stocks, step.groups, step.weights) for step in walk.steps
        ]
        self._names = [shortened(roster.name(stock), 20) for stock in walk.stocks]
        self._headers = [
            "<br>".join(
                [f"<b>{literal(roster.full(stock))}</b>", *map(literal, roster.kinds(stock))]
            )
            for stock in walk.stocks
        ]

    def chart(self, dim: int, write: bool | None = None, lit: Sequence[Hashable] = ()) -> Chart:
        """``write`` forces all the stocks' names on or off."""
        walk, positions = self.walk, arrange(self.walk, dim).astype(np.float32)
        escape = literal_in_webgl if dim == 3 else literal
        texts = np.array([escape(name) for name in self._names])
        widths = np.array([_LETTER * len(name) for name in self._names])
        chosen = np.array([stock in lit for stock in walk.stocks])
        if write is None:
            write = (
                len(texts) <= (_ALL_WRITTEN if widths.mean() < 8 * _LETTER else _ALL_NAMED) or None
            )
        traces, owners, headings = [], [], []
        for number, (step, places) in enumerate(zip(walk.steps, positions, strict=True)):
            pixels, names = _pixels(places), self.group_names[number]
            signs, boxes = _signs(
                step, places, {} if write is False else names, len(texts) <= _ALL_WRITTEN
            )
            written = _written(step, places, widths, boxes) if write is None else write
            stocks = _stocks(step, places) | {
                "text": np.where(written, texts, ""),
                "textposition": sides(pixels, written * widths, _size(len(texts))),
                "hovertext": self._hover(step.groups, names),
            }
            drawn = [*_edges(step, places, self._ends[number]), stocks]
            if chosen.any():
                drawn = [trace | {"opacity": DIMMED * trace["opacity"]} for trace in drawn]
                drawn.append(
                    lit_trace(dim, len(texts)) | _at(places[chosen]) | {"text": texts[chosen]}
                )
            traces += [{**trace, "visible": number == walk.home} for trace in drawn]
            owners += [number] * len(drawn)
            headings.append((*_heading(step, len(self._ends[number])), signs))
        key = "scene.annotations" if dim == 3 else "annotations"
        stops = [
            {
                "label": f"{step.quantile:{'.2f' if step.quantile in QUANTILES else 'g'}}",
                "method": "update",
                "args": [
                    {"visible": [owner == number for owner in owners]},
                    dict(zip(["title.text", "title.subtitle.text", key], heading, strict=True)),
                ],
            }
            for number, (step, heading) in enumerate(zip(walk.steps, headings, strict=True))
        ]
        title, subtitle, signs = headings[walk.home]
        return chart(
            traces,
            title,
            subtitle,
            sliders=[_SLIDER | {"steps": stops, "active": walk.home}] if len(stops) > 1 else [],
            height=720,
            margin={"l": 8 if dim == 3 else 28, "r": 8 if dim == 3 else 28, "t": 56, "b": 8},
            showlegend=False,
            **_space(positions, signs),
        )

    def _hover(self, groups: np.ndarray, names: dict[int, str]) -> np.ndarray:
        lines = {number: f"<br>Group: {literal(name)}" for number, name in names.items()}
        pairs = zip(self._headers, groups.tolist(), strict=True)
        return np.array([header + lines.get(group, "<br>In no group") for header, group in pairs])


_SLIDER = {
    "x": 0.5,
    "xanchor": "center",
    "len": 0.7,
    "bgcolor": RULE,
    "bordercolor": GREY,
    "tickcolor": GREY,
    "font": {"color": MUTED},
    "currentvalue": {"prefix": "Quantile ", "xanchor": "center", "font": {"color": INK}},
    "pad": {"t": 0, "b": 8},
}


def lit_trace(dim: int, count: int) -> Spec:
    """How stocks are lit among so many, without their places and names."""
    size = (_size(count) + 4) * (0.6 if dim == 3 else 1)
    return {
        "type": "scatter3d" if dim == 3 else "scatter",
        "name": "lit",
        "mode": "markers+text",
        "marker": {"color": "#ffc933", "size": size, "line": {"color": INK, "width": 1.5}},
        "textposition": "top center",
        "textfont": {"size": 11} if dim == 3 else {"size": 11, "weight": 600, "shadow": HALO},
        "hoverinfo": "skip",
    }


def _heading(step: Step, drawn: int) -> tuple[str, str]:
    if not step.n_edges:
        return "No edges", f"No affinity exceeds the {step.quantile:g} quantile"
    groups, alone = len(set(step.groups.tolist()) - {-1}), int(np.sum(step.groups < 0))
    title = f"{len(step.groups):,} stocks in {counted(groups, 'group')}"
    title += f", {alone:,} unassociated" if alone else ""
    if drawn < step.n_edges:
        return title, f"Only each stock's strongest: {drawn:,} of {step.n_edges:,} edges"
    return title, counted(drawn, "edge")


def _signs(
    step: Step, places: np.ndarray, names: dict[int, str], above: bool
) -> tuple[list[Spec], np.ndarray]:
    """The names of the groups that have room, largest first, and their boxes in pixels.

    They stand in the middle of their groups, or ``above`` them. Those that a phone has no room
    for are marked "wide".
    """
    rows = np.arange(len(places)).repeat(np.diff(step.weights.indptr))
    ours, weights = step.groups[rows] + 1, step.weights.data
    inside = np.bincount(ours, weights * (ours == step.groups[step.weights.indices] + 1))
    total = np.bincount(ours, weights)
    names = {at: name for at, name in names.items() if inside[at + 1] >= _COHESIVE * total[at + 1]}
    texts = [
        textwrap.wrap(name, 28, max_lines=2, placeholder="\N{HORIZONTAL ELLIPSIS}") or [""]
        for name in names.values()
    ]
    members = [places[step.groups == number] for number in names]
    centres = np.reshape([np.median(each, axis=0) for each in members], (-1, places.shape[1]))
    if above:
        centres[:, 1] = [each[:, 1].max() for each in members]
    sizes = np.array([len(each) for each in members])
    halves = np.reshape(
        [(_LETTER * max(map(len, text)) / 2 + 6, 3 + 7 * len(text)) for text in texts], (-1, 2)
    )
    pixels = _pixels(np.vstack([places, centres]))[len(places) :]
    drawn, narrow = (with_room(pixels * scale, halves, sizes) for scale in (1, _PHONE))
    signs = [
        {
            **dict(zip("xyz", centres[at].round(4).tolist(), strict=False)),
            "text": "<br>".join(map(literal, texts[at])),
            "name": "group" if narrow[at] else "wide",
            "showarrow": False,
            "yshift": 30 * above,
            "xanchor": "center"
            if abs(centres[at, 0]) < 0.8
            else ("left", "right")[int(centres[at, 0] > 0)],
            "font": {"size": 11, "weight": 600},
            "bgcolor": "rgba(255,255,255,0.88)",
            "bordercolor": group_colour(number),
            "borderpad": 2,
        }
        for at, number in enumerate(names)
        if drawn[at]
    ]
    return signs, np.c_[pixels, halves][drawn]


def _written(step: Step, places: np.ndarray, widths: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The stocks whose names have room, once the groups' names have their ``boxes``."""
    # In three dimensions those in front come first, since the stocks would hide a label behind.
    merit = places[:, 2] if places.shape[1] == 3 else step.weights.sum(axis=1)
    halves = np.c_[widths / 2 + 28, np.full(len(widths), 22)]
    drawn = with_room(
        np.vstack([_pixels(places), boxes[:, :2]]),
        np.vstack([halves, boxes[:, 2:] - (8, 4)]),
        np.append(merit, np.full(len(boxes), np.inf)),
    )
    return drawn[: len(places)]


def _space(positions: np.ndarray, signs: list[Spec]) -> Spec:
    """Hidden axes that stay put while the slider moves, and a camera that sees every stop."""
    dim = positions.shape[-1]
    axes = {f"{name}axis": {"visible": False, "range": [-1.08, 1.08]} for name in "xyz"[:dim]}
    if dim == 2:
        return {**axes, "yaxis": {"visible": False, "range": [-1.08, 1.18]}, "annotations": signs}
    camera = {
        "eye": {"x": 0, "y": 0, "z": _distance(positions, _ASPECT)},
        "up": {"x": 0, "y": 1, "z": 0},
    }
    return {
        "scene": {
            **{name: {**axis, "showspikes": False} for name, axis in axes.items()},
            "camera": camera,
            "dragmode": "orbit",
            "aspectmode": "manual",
            "aspectratio": dict(zip("xyz", _BOX.tolist(), strict=True)),
            "annotations": signs,
        }
    }


def _edges(step: Step, places: np.ndarray, ends: np.ndarray) -> list[Spec]:
    """A trace for each colour: edges within a large group take its tint, and the rest are grey."""
    (group, other), dim = step.groups[ends.T], places.shape[1]
    numbers, sizes = np.unique(step.groups, return_counts=True)
    large = numbers[np.argsort(-sizes, kind="stable")[:_TINTED_GROUPS]]
    tint = np.where((group == other) & np.isin(group, large), group, -1)
    strength = float(np.interp(len(ends), [50, 600, 4000], [0.8, 0.45, 0.26]))
    return [
        {
            "type": "scatter3d" if dim == 3 else "scatter",
            **{axis: Segments(each, ends[tint == colour]) for axis, each in _at(places).items()},
            "mode": "lines",
            "line": {"color": group_colour(colour), "width": (0.5 + strength) * (dim - 1)},
            "opacity": strength * (0.6 if colour < 0 else 1),
            "hoverinfo": "skip",
        }
        for colour in np.unique(tint).tolist()
    ]


def _stocks(step: Step, places: np.ndarray) -> Spec:
    solid, size = places.shape[1] == 3, _size(len(places))
    numbers, shade = np.unique(step.groups, return_inverse=True)
    top = max(len(numbers) - 1, 1)
    scale = [[i / top, group_colour(numbers[min(i, len(numbers) - 1)])] for i in range(top + 1)]
    return {
        "type": "scatter3d" if solid else "scatter",
        **_at(places),
        **({} if solid else {"cliponaxis": False}),
        "name": "stocks",
        "mode": "markers+text",
        "opacity": 1,
        "marker": {
            "color": shade,
            "colorscale": scale,
            "cmin": 0,
            "cmax": top,
            "opacity": 1,
            "size": size * 0.6 if solid else size,
            "line": {"color": "white", "width": 0 if solid else size / 12},
        },
        "textfont": {"size": 11} if solid else {"size": 10, "shadow": HALO},
        "hoverinfo": "text",
    }


def _at(places: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", places.T, strict=False))


def _size(count: int) -> float:
    """A stock's marker among so many, in pixels."""
    return float(np.clip(42 * count**-0.28, 4, 14))


def _distance(places: np.ndarray, aspect: float = np.inf) -> float:
    """How far off a camera must stand to take in these places, with its view of 45 degrees."""
    x, y, z = (places * _BOX / 2).T
    return float(np.max(z + np.maximum(np.abs(x) / aspect, np.abs(y)) / np.tan(np.pi / 8)))


def _pixels(places: np.ndarray) -> np.ndarray:
    """Roughly where the stocks first appear on a desktop screen."""
    if places.shape[1] == 2:
        return places * (520, 270)
    x, y, z = (places * _BOX / 2).T
    return 700 * np.c_[x, y] / (_distance(places) - z[:, None])
