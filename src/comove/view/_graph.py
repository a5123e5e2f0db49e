"""Lewis's picture: the network in three or two dimensions, with a slider over the quantile."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from comove.graph._result import Network
from comove.runtime._checks import check_count
from comove.view import _lettering as lettering
from comove.view._layout import arrange
from comove.view._steps import QUANTILES, Step, Steps, take_steps
from comove.view._style import GREY, INK, MUTED, RULE, figure, group_colour
from comove.view._text import literal, literal_in_webgl

MAX_EDGES = 8000
_BOX = np.array([2.3, 1.3, 0.9])  # the 3D scene's width, height and depth
_ASPECT = 2.2  # how much wider than high a desktop shows that scene
_TINTED_GROUPS = 24
_HALO = ", ".join(["0 0 2px white"] * 3)
# How the report marks the chosen stock.
POINTER = {
    "showarrow": True,
    "arrowcolor": INK,
    "arrowwidth": 1.2,
    "arrowhead": 0,
    "ax": 14,
    "ay": -36,
    "bgcolor": INK,
    "font": {"color": "white", "weight": 600},
    "borderpad": 3,
}


def network(
    net: Network,
    dim: int = 3,
    *,
    quantiles: Sequence[float] = QUANTILES,
    max_edges: int = MAX_EDGES,
    labels: bool | None = None,
) -> go.Figure:
    """The force-directed network, with a colour for each group and grey for the unassociated.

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
    labels : bool, optional
        Whether to write every ticker. By default all of up to 120 are written, and otherwise as
        many as have room. Hovering names any stock.
    """
    if dim not in (2, 3):
        raise ValueError(f"dim must be 2 or 3, not {dim!r}")
    max_edges = check_count(max_edges, "max_edges")
    return draw(take_steps(net, quantiles), dim, max_edges, labels)


def draw(walk: Steps, dim: int, max_edges: int, labels: bool | None) -> go.Figure:
    """See :func:`network`."""
    positions = arrange(walk, dim)
    share = max_edges / max(1, *(step.n_edges for step in walk.steps))
    # In three dimensions those in front come first, since the stocks would hide a label behind.
    home = positions[walk.home]
    merit = home[:, 2] if dim == 3 else walk.steps[walk.home].weights.sum(axis=1)
    written = lettering.choose(_pixels(home), merit, labels)
    traces, owners, headings = [], [], []
    for number, (step, places) in enumerate(zip(walk.steps, positions, strict=True)):
        ends = step.strongest(share)
        drawn = [*_edges(step, places, *ends), _stocks(step, places, walk.tickers, written)]
        traces += [{**trace, "visible": number == walk.home} for trace in drawn]
        owners += [number] * len(drawn)
        headings.append(_heading(step, len(ends[0])))
    stops = [
        {
            "label": f"{step.quantile:.2f}" if step.quantile in QUANTILES else f"{step.quantile:g}",
            "method": "update",
            "args": [
                {"visible": [owner == number for owner in owners]},
                {"title.text": title, "title.subtitle.text": subtitle},
            ],
        }
        for number, (step, (title, subtitle)) in enumerate(zip(walk.steps, headings, strict=True))
    ]
    slider = {
        "steps": stops,
        "active": walk.home,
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
    return figure(
        traces,
        *headings[walk.home],
        sliders=[slider] if len(stops) > 1 else [],
        height=720,
        margin={"l": 8 if dim == 3 else 28, "r": 8 if dim == 3 else 28, "t": 56, "b": 8},
        showlegend=False,
        **_space(positions),
    )


def _heading(step: Step, drawn: int) -> tuple[str, str]:
    if not step.n_edges:
        return "No edges", f"No affinity exceeds the {step.quantile:g} quantile"
    groups, alone = len(set(step.groups) - {-1}), int(np.sum(step.groups < 0))
    title = f"{len(step.groups):,} stocks in {groups} group{'s' * (groups != 1)}"
    title += f", {alone:,} unassociated" if alone else ""
    if drawn < step.n_edges:
        return title, f"Only each stock's strongest: {drawn:,} of {step.n_edges:,} edges"
    return title, f"{drawn:,} edge{'s' * (drawn != 1)}"


def _space(positions: np.ndarray) -> dict:
    """Hidden axes that stay put while the slider moves, and a camera that sees every stop."""
    dim = positions.shape[-1]
    axes = {f"{name}axis": {"visible": False, "range": [-1.08, 1.08]} for name in "xyz"[:dim]}
    if dim == 2:
        return {**axes, "dragmode": "pan"}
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
            "aspectratio": dict(zip("xyz", _BOX, strict=True)),
        }
    }


def _edges(step: Step, places: np.ndarray, source: np.ndarray, target: np.ndarray) -> list[dict]:
    """A trace for each colour: edges within a large group take its tint, and the rest are grey."""
    group = step.groups[source]
    numbers, sizes = np.unique(step.groups, return_counts=True)
    large = numbers[np.argsort(-sizes, kind="stable")[:_TINTED_GROUPS]]
    tint = np.where((group == step.groups[target]) & np.isin(group, large), group, -1)
    gap = np.full((len(source), places.shape[1]), np.nan)
    segments = np.stack([places[source], places[target], gap], axis=1).astype(np.float32)
    strength = float(np.interp(len(source), [50, 600, 4000], [0.8, 0.45, 0.26]))
    traces = []
    for colour in np.unique(tint):
        look = {"color": group_colour(colour), "width": (0.5 + strength) * (places.shape[1] - 1)}
        points = segments[tint == colour].reshape(-1, places.shape[1])
        traces.append(
            {
                "type": "scatter3d" if places.shape[1] == 3 else "scatter",
                **dict(zip("xyz", points.T, strict=False)),
                "mode": "lines",
                "line": look,
                "opacity": strength,
                "hoverinfo": "skip",
            }
        )
    return traces


def _stocks(step: Step, places: np.ndarray, tickers: list[str], written: np.ndarray) -> dict:
    solid = places.shape[1] == 3
    size = float(np.clip(42 * len(tickers) ** -0.28, 4, 14))
    escape = literal_in_webgl if solid else literal
    numbers, shade = np.unique(step.groups, return_inverse=True)
    top = max(len(numbers) - 1, 1)
    scale = [[i / top, group_colour(numbers[min(i, len(numbers) - 1)])] for i in range(top + 1)]
    return {
        "type": "scatter3d" if solid else "scatter",
        # Plain lists, which the report's script reads to point at the chosen stock.
        **dict(zip("xyz", places.T.round(4).tolist(), strict=False)),
        **({} if solid else {"cliponaxis": False}),
        "name": "stocks",
        "mode": "markers+text",
        "marker": {
            "color": shade,
            "colorscale": scale,
            "cmin": 0,
            "cmax": top,
            "opacity": 1,
            "size": size * 0.6 if solid else size,
            "line": {"color": "white", "width": 0 if solid else size / 12},
        },
        "text": np.where(written, [escape(ticker) for ticker in tickers], ""),
        "textposition": lettering.sides(
            _pixels(places), written * np.strings.str_len(tickers), size
        ),
        "textfont": {"size": 11} if solid else {"size": 10, "shadow": _HALO},
        "hovertext": np.array(
            [
                f"<b>{literal(ticker)}</b><br>{'unassociated' if group < 0 else f'group {group}'}"
                for ticker, group in zip(tickers, step.groups, strict=True)
            ]
        ),
        "hoverinfo": "text",
    }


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
