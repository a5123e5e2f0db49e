"""What a page needs in order to work offline, and one figure as such a page."""

import base64
import os
import zlib
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from comove.runtime._files import written_whole

# Plotly's toolbar would otherwise offer to upload the figure, and the user's data with it.
CONFIG = {"responsive": True, "displaylogo": False, "showSendToCloud": False}


def save(figure: go.Figure, path: str | os.PathLike[str], title: str = "comove") -> Path:
    """Write a figure as an HTML page that works offline, and return its path."""
    plot = figure.to_html(CONFIG, include_plotlyjs=False, full_html=False, div_id="figure")
    with written_whole(path) as temporary:
        temporary.write_text(fill("figure.html", title=title, plot=plot), "utf-8")
    return Path(path).expanduser()


def fill(template: str, **values: Any) -> str:
    """One of the templates in ``assets``, with every value escaped unless it says otherwise."""
    assets = resources.files("comove.view") / "assets"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (assets / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(plotly=get_plotlyjs(), **values)


def as_text(raw: bytes) -> str:
    """Bytes in base64, in which nothing can be taken for markup."""
    return base64.b64encode(raw).decode()


def deflated(value: Any) -> str:
    """Figures and other values as compressed JSON, in base64."""
    return as_text(zlib.compress(to_json_plotly(value).encode(), 1))
