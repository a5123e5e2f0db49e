"""What a page needs in order to work offline, and one figure as such a page."""

from __future__ import annotations

import base64
import json
import os
import re
import zlib
from collections.abc import Mapping
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from markupsafe import Markup, escape

from comove.runtime._files import written_whole
from comove.runtime._messages import counted
from comove.view._style import Segments
from comove.view._text import percent

if TYPE_CHECKING:
    import plotly.graph_objects as go

# Plotly's toolbar would otherwise offer to upload the figure, and the user's data with it.
CONFIG = {"responsive": True, "displaylogo": False, "showSendToCloud": False}


def save(figure: go.Figure, path: str | os.PathLike[str], title: str = "comove") -> Path:
    """Write a figure as an HTML page that works offline.

    Parameters
    ----------
    figure : plotly.graph_objects.Figure
    path : str or path
        It is written whole or not at all.
    title : str
        What a browser's tab calls the page.

    Returns
    -------
    Path

    Examples
    --------
    >>> import comove as cm
    >>> r = cm.returns(cm.simulate_market(10, 200).prices)
    >>> cm.view.save(cm.view.prices(r), "prices.html").name
    'prices.html'
    """
    plot = figure.to_html(CONFIG, include_plotlyjs=False, full_html=False, div_id="figure")
    with written_whole(path) as temporary:
        page = render("figure.html", title=title, plot=plot, plotly=plotly_js().decode())
        temporary.write_text(page, "utf-8")
    return Path(path).expanduser()


def render(template: str, **values: object) -> str:
    """One of the templates in ``assets``, with every value escaped unless it says otherwise."""
    return _TEMPLATES.get_template(template).render(values)


def packed(text: bytes) -> bytes:
    """Text, compressed and in base64, in which nothing can be taken for markup."""
    return base64.b64encode(zlib.compress(text, 1))


def write_page(
    path: Path, html: str, content: Mapping[str, object], blocks: dict[str, bytes]
) -> None:
    """Write ``html``, and after it what ``page.js`` unpacks: ``content`` and the ``blocks``."""
    arrays = _Arrays()
    text = json.dumps({"config": CONFIG, **content}, default=arrays.encode, separators=(",", ":"))
    text = json.dumps([arrays.table, text], separators=(",", ":"))
    numbers = base64.b64encode(b"".join(arrays.buffers))
    blocks = {"content": packed(text.encode()), "arrays": numbers, **blocks}
    with path.open("wb") as file:
        file.write(html.encode(errors="replace"))
        for name, block in blocks.items():
            opening = f'\n<script type="text/plain" id="packed-{name}">'.encode()
            file.writelines([opening, block, b"</script>"])


class _Arrays:
    """A page's arrays, each held once however many traces draw it.

    ``table`` has a list of strings for each array of dates or text. For an array of numbers it has
    the type, the shape and the offset into the joined ``buffers``.
    """

    def __init__(self) -> None:
        self.table: list[object] = []
        self.buffers: list[bytes] = []
        self._numbers: dict[object, int] = {}
        self._size = 0

    def encode(self, value: object) -> object:
        if isinstance(value, Segments):
            return {"$segments": [value.values, value.ends]}
        if isinstance(value, np.generic):
            return str(value) if isinstance(value, np.datetime64) else value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a page cannot hold a {type(value).__name__}")
        if value.dtype.kind in "fiub":
            value = value.astype(_stored_as(value), copy=False)
        raw = value.tobytes()
        number = self._numbers.setdefault((value.dtype, value.shape, raw), len(self.table))
        if number == len(self.table):
            if value.dtype.kind in "fiu":
                self.table.append(
                    {"type": value.dtype.name, "shape": value.shape, "at": self._size}
                )
                self.buffers += [raw, padding := bytes(-len(raw) % 8)]
                self._size += len(raw) + len(padding)
            else:
                self.table.append(value.astype(str).tolist())
        return {"$array": number}


def _stored_as(values: np.ndarray) -> str:
    """The smallest type that is exact for whole numbers, and good to seven digits for others."""
    if values.dtype.kind == "f":
        return "<f4"
    largest = np.abs(values.astype(np.int64)).max(initial=0)
    return "<i2" if largest < 2**15 else "<i4" if largest < 2**31 else "<f8"


def plotly_js() -> bytes:
    # plotly.offline.get_plotlyjs reads the same file, after a tenth of a second of imports.
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ImportError("a page needs plotly: pip install plotly")
    return Path(package.origin).with_name("package_data").joinpath("plotly.min.js").read_bytes()


def _prose(text: str) -> Markup:
    """Escaped text in which no line breaks within a date."""
    return Markup(re.sub(r"\d{4}-\d\d-\d\d", r"<time>\g<0></time>", str(escape(text))))


def _asset(name: str) -> str:
    return (resources.files("comove.view") / "assets" / name).read_text("utf-8")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FunctionLoader(_asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals["asset"] = lambda name: Markup(_asset(name))
_TEMPLATES.filters |= {"percent": percent, "counted": counted, "prose": _prose}
