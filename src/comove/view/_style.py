"""The colours, type and axes that every figure shares."""

import colorsys
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

INK, MUTED, GREY, RULE = "#1c2430", "#5f6b7a", "#a9b0ba", "#e8ebef"
BLUE, ORANGE, GREEN, RED = "#2563c9", "#dd7716", "#1d9a6c", "#d23c4b"
METHOD_NAMES = {"jade": "ICA", "pca": "PCA"}
METHOD_COLOURS = {"jade": BLUE, "pca": ORANGE}
SCOPE_COLOURS = {"market": RED, "group": BLUE, "stock": GREEN, "several": MUTED}
_GROUP_COLOURS = [
    *(BLUE, ORANGE, GREEN, RED, "#8250c8", "#17a9c9", "#e062ad", "#c9a400"),
    *("#8a5632", "#78b32b", "#1b3a78", "#f4917a", "#8e1f5c", "#0f625c", "#9d9cf0", "#666f14"),
]

_NAME_HEIGHT = 14  # pixels above a lane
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
        "plot_bgcolor": "white",
        "margin": {"l": 52, "r": 16, "t": 64, "b": 36},
        "xaxis": {**_AXIS, "showgrid": False, "ticks": "outside", "tickcolor": RULE},
        "yaxis": _AXIS,
        "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}},
        "annotationdefaults": {"showarrow": False},
    }
}


def group_colour(group: int) -> str:
    """A group's colour, which no other group shares. The unassociated are grey."""
    if group < len(_GROUP_COLOURS):
        return GREY if group < 0 else _GROUP_COLOURS[group]
    # Steps of the golden ratio keep successive hues far apart.
    channels = colorsys.hls_to_rgb(group * 0.618034 % 1, 0.38 + 0.11 * (group % 3), 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def figure(
    traces: Sequence[dict], title: str, subtitle: str, *, height: int, **layout: Any
) -> go.Figure:
    """A figure in the house style."""
    heading = {"text": title, "subtitle": {"text": subtitle}, "y": 1 - 26 / height}
    layout |= {"template": _TEMPLATE, "title": heading, "height": height}
    return go.Figure(list(traces), layout)


def line(x: Any, y: Any, name: str, colour: str, width: float = 1, **more: Any) -> dict:
    """A line trace."""
    look = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": look, **more}


def lanes(
    traces: Sequence[dict],
    title: str,
    subtitle: str,
    axis: dict | None = None,
    lane_height: int = 54,
    **layout: Any,
) -> go.Figure:
    """Traces one above another over one time axis, each named in its lane.

    ``axis`` sets up each lane's scale, which is otherwise hidden.
    """
    count, labels = len(traces), []
    for lane, trace in enumerate(traces):
        bottom, suffix = (count - lane - 1) / count, str(lane + 1) if lane else ""
        top = bottom + (1 - _NAME_HEIGHT / lane_height) / count
        trace["yaxis"] = f"y{suffix}"
        layout[f"yaxis{suffix}"] = {
            "domain": [bottom, top],
            **(axis or {"visible": False}),
        }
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
    return figure(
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


def rule(axis: str, at: Any, text: str, colour: str = RED) -> dict:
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


def is_relative(kind: str | None) -> bool:
    """Whether returns of this kind read as percentages."""
    return kind in ("log", "simple")


def return_format(kind: str | None) -> str:
    """How Plotly writes a return of this kind."""
    return "+.1%" if is_relative(kind) else "+,.3r"


def as_move(value: float, kind: str | None, digits: int = 1) -> str:
    """A return as text: a percentage, or three figures in the price's units."""
    return f"{value:+.{digits}%}" if is_relative(kind) else f"{float(f'{value:.3g}'):+,g}"
