"""The colours, type and kinds of chart that the figures share."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from comove.view._text import literal, shortened

if TYPE_CHECKING:
    import plotly.graph_objects as go

# A trace, a layout or a part of one, as Plotly's schema spells it.
Spec: TypeAlias = dict[str, Any]

INK, MUTED, GREY, RULE = "#1c2430", "#5f6b7a", "#a9b0ba", "#e8ebef"
BLUE, ORANGE, GREEN, RED = "#2563c9", "#dd7716", "#1d9a6c", "#d23c4b"
SCOPE_COLOURS = {"market": RED, "group": BLUE, "stock": GREEN, "several": MUTED}
_GROUP_COLOURS = [
    *(BLUE, ORANGE, GREEN, RED, "#8250c8", "#17a9c9", "#e062ad", "#c9a400"),
    *("#8a5632", "#78b32b", "#1b3a78", "#f4917a", "#8e1f5c", "#0f625c", "#9d9cf0", "#666f14"),
]

HALO = ", ".join(["0 0 2px white"] * 3)
_NAME_HEIGHT = 14  # pixels above a lane
_BAR_HEIGHT = 38  # pixels, with its name
_BAR_NAME = 56  # characters, which a phone has room for
_FONT = '-apple-system, "Segoe UI", Helvetica, Arial, sans-serif'
_AXIS = {
    "gridcolor": RULE,
    "zeroline": False,
    "automargin": True,
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 8},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": _FONT, "size": 12, "color": INK},
        "title": {
            "font": {"size": 15, "weight": 600},
            "subtitle": {"font": {"size": 12, "color": MUTED}},
            "x": 0,
            "yanchor": "bottom",
            "pad": {"l": 12},
        },
        "paper_bgcolor": "white",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 52, "r": 16, "t": 64, "b": 36},
        "xaxis": {**_AXIS, "showgrid": False, "ticks": "outside", "tickcolor": RULE},
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}},
        "annotationdefaults": {"showarrow": False},
    }
}


@dataclass(frozen=True, eq=False)
class Segments:
    """One coordinate of many line segments, as ``values`` at the two ``ends`` of each.

    A page holds it in this form, which is several times smaller than the points.
    """

    values: np.ndarray
    ends: np.ndarray

    def points(self) -> np.ndarray:
        return np.c_[self.values[self.ends], np.full(len(self.ends), np.nan)].ravel()


class Chart(NamedTuple):
    """A figure as plain data. A page needs no more, and saves Plotly's imports and its checks."""

    data: list[Spec]
    layout: Spec

    def figure(self) -> go.Figure:
        import plotly.graph_objects as go

        data = [
            {
                key: each.points() if isinstance(each, Segments) else each
                for key, each in trace.items()
            }
            for trace in self.data
        ]
        return go.Figure(data, self.layout)


def method_name(method: str) -> str:
    return "PCA" if method == "pca" else "ICA"


def method_colour(method: str) -> str:
    return ORANGE if method == "pca" else BLUE


def group_colour(group: int) -> str:
    """A group's colour, which no other group shares. The unassociated are grey."""
    if group < len(_GROUP_COLOURS):
        return GREY if group < 0 else _GROUP_COLOURS[group]
    # Steps of the golden ratio keep successive hues far apart.
    channels = colorsys.hls_to_rgb(group * 0.618034 % 1, 0.38 + 0.11 * (group % 3), 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def chart(
    traces: Sequence[Spec], title: str, subtitle: str, *, height: int, **layout: object
) -> Chart:
    """A chart in the house style."""
    heading = {"text": title, "subtitle": {"text": subtitle}, "y": 1 - 26 / height}
    layout |= {"template": _TEMPLATE, "title": heading, "height": height}
    return Chart(list(traces), layout)


def line(
    x: ArrayLike, y: ArrayLike, name: str, colour: str, width: float = 1, **more: object
) -> Spec:
    """A line trace."""
    look = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": look, **more}


def lanes(
    traces: Sequence[Spec],
    title: str,
    subtitle: str,
    axis: Spec | list[Spec] | None = None,
    lane_height: int = 54,
    **layout: Any,
) -> Chart:
    """Traces one above another over one time axis, each named in its lane.

    ``axis`` sets up the lanes' scales, alike or one by one. They are otherwise hidden.
    """
    count, labels = len(traces), []
    axes = axis if isinstance(axis, list) else [axis or {"visible": False}] * count
    for lane, trace in enumerate(traces):
        bottom, suffix = (count - lane - 1) / count, str(lane + 1) if lane else ""
        top = bottom + (1 - _NAME_HEIGHT / lane_height) / count
        trace["yaxis"] = f"y{suffix}"
        layout[f"yaxis{suffix}"] = {"domain": [bottom, top], **axes[lane]}
        if not lane:
            layout["yaxis"].pop("matches", None)  # The others may match this one.
        labels.append(
            {
                "text": trace["name"],
                "font": {"size": 11},
                "x": 0,
                "xref": "paper",
                "xanchor": "left",
                "borderpad": 0,
                "y": top,
                "yref": "paper",
                "yanchor": "bottom",
            }
        )
    return chart(
        traces,
        title,
        subtitle,
        xaxis={"anchor": traces[-1]["yaxis"]},
        annotations=labels,
        height=104 + lane_height * max(count, 2),
        margin={"l": 52 if axis else 14, "t": 64},
        hovermode="x",
        showlegend=False,
        **layout,
    )


class Bars(NamedTuple):
    """One column of a bar chart, with each value's text and colour."""

    values: np.ndarray
    texts: Sequence[str]
    colours: str | Sequence[str]
    heading: str = ""


def bars(names: Sequence[str], columns: Sequence[Bars], title: str, subtitle: str) -> Chart:
    """Horizontal bars, each under its name, so that long names take no room from them."""
    rows, traces, layout = np.arange(len(names)), [], {}
    headings = []
    for at, (values, texts, colours, heading) in enumerate(columns):
        suffix, start = at + 2, at / len(columns)
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "xaxis": f"x{suffix}",
                "x": values,
                "y": rows + 0.2,
                "width": 0.3,
                "marker": {"color": colours, "cornerradius": 2},
                "hoverinfo": "skip",
            }
        )
        # Each value stands to the right of its bar, or of zero, where there is always room.
        figures = words(np.maximum(values, 0), rows + 0.2, [f" {text}" for text in texts], MUTED)
        traces.append({**figures, "xaxis": f"x{suffix}"})
        layout[f"xaxis{suffix}"] = {
            "visible": False,
            "fixedrange": True,
            "domain": [start, start + (1 - 0.16 * len(columns)) / len(columns)],
            "range": bar_range(values),
        }
        place = {"x": start, "xref": "paper", "xanchor": "left", "y": 1, "yref": "paper"}
        look = {"yanchor": "bottom", "borderpad": 0, "font": {"size": 11, "color": MUTED}}
        headings += [{"text": heading, **place, **look}] if heading else []
    top = 78 if headings else 58
    return chart(
        [*traces, words(0 * rows, rows - 0.22, [bar_name(name) for name in names], INK)],
        title,
        subtitle,
        height=top + 12 + _BAR_HEIGHT * len(names),
        margin={"l": 12, "r": 12, "t": top, "b": 12},
        xaxis={"visible": False, "fixedrange": True, "range": [0, 1]},
        yaxis={"visible": False, "fixedrange": True, "range": [len(names) - 0.5, -0.5]},
        annotations=headings,
        showlegend=False,
        **layout,
    )


def title_name(name: str) -> str:
    """A stock's name as a chart's title has room for it."""
    return literal(shortened(name, 24))


def bar_name(name: str) -> str:
    return literal(shortened(name, _BAR_NAME))


def bar_range(values: np.ndarray) -> list[float]:
    low, high = float(values.min(initial=0)), float(values.max(initial=0))
    # Plotly hides a text whose point is out of range, even by a rounding error.
    return [low, high + 0.01 * (high - low or 1)]


def by_sign(values: np.ndarray, up: str = GREEN, down: str = RED) -> list[str]:
    return [down if value < 0 else up for value in values]


def words(x: np.ndarray, y: np.ndarray, texts: list[str], colour: str) -> Spec:
    """A trace of texts, each to the right of its point."""
    look = {"textposition": "middle right", "textfont": {"color": colour}, "cliponaxis": False}
    return {"type": "scatter", "mode": "text", "x": x, "y": y, "text": texts, **look} | {
        "hoverinfo": "skip"
    }


def rule(axis: str, at: object, text: str, colour: str = RED) -> Spec:
    """A dashed, labelled line across a figure, where ``axis`` has the value ``at``."""
    across = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}0": at,
        f"{axis}1": at,
        f"{across}0": 0,
        f"{across}1": 1,
        f"{across}ref": "paper",
        "line": {"color": colour, "width": 1, "dash": "dash"},
        "label": {
            "text": text,
            "font": {"color": colour, "size": 11},
            "textposition": "end",
            "textangle": 0,
            **(
                {"xanchor": "left", "yanchor": "top", "padding": 6}
                if axis == "x"
                else {"xanchor": "right", "yanchor": "bottom"}
            ),
        },
    }
