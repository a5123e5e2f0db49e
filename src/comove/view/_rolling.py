"""How much the structure changed from each refit to the next."""

import plotly.graph_objects as go

from comove.history._result import History
from comove.view._style import BLUE, GREEN, lanes, line, rule
from comove.view._text import time_axis


def history(past: History) -> go.Figure:
    """Group turnover and subspace drift by as-of date, from :func:`comove.rolling`.

    A method that was not run is left out. A window that failed is marked, and leaves a gap.
    """
    measures = [
        (past.turnover, "Group turnover: the share of stocks that changed group", GREEN),
        (past.drift, "Subspace drift: how far the components moved", BLUE),
    ]
    look = {"mode": "lines+markers", "marker": {"size": 4}}
    look |= {"hovertemplate": "%{y:.1%}<extra></extra>"}
    traces = [
        line(time_axis(series.index), series.to_numpy(float), name, colour, 1.6) | look
        for series, name, colour in [row for row in measures if row[0].notna().any()] or measures
    ]
    failed = time_axis(past.failures["as_of"].drop_duplicates())
    subtitle = f"Windows: {len(past.turnover):,}."
    subtitle += f" Failed, and marked in red: {len(failed):,}." if len(failed) else ""
    subtitle += " A change takes two." if len(past.turnover) < 2 else ""
    return lanes(
        traces,
        "Change from one refit to the next",
        subtitle,
        {"tickformat": "~%", "rangemode": "tozero"},
        lane_height=170,
        shapes=[rule("x", date, "") for date in failed.tolist()],
    )
