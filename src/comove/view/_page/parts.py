"""What each part of a page hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from comove.view._offline import packed, plotly_js, write_page
from comove.view._style import Chart

_SPARK = 60  # points


class Finding(NamedTuple):
    """A paragraph under its headline. A warning stands out on the page."""

    headline: str
    text: str
    warning: bool = False


@dataclass
class Part:
    """One part of the page: its findings by name, ``values`` for its template, its ``charts`` by
    the ids of their places, and the ``content`` and packed ``blocks`` that the page's script reads.
    """

    findings: dict[str, Finding] = field(default_factory=dict)
    values: dict[str, object] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    content: dict[str, object] = field(default_factory=dict)
    blocks: dict[str, bytes] = field(default_factory=dict)

    def add(self, other: "Part") -> None:
        for name, held in vars(self).items():
            held.update(getattr(other, name))

    def write(self, path: Path, html: str) -> None:
        """Write a whole page, to which :func:`plotly_part` has been added."""
        content = {"charts": {name: each._asdict() for name, each in self.charts.items()}}
        write_page(path, html, content | self.content, self.blocks)


def plotly_part() -> Part:
    return Part(blocks={"plotly": packed(plotly_js())})


def sparkline(values: np.ndarray) -> str:
    """The points of an SVG line in a box of 60 x 20."""
    if not len(values := values[np.isfinite(values)]):
        return ""
    shown = values[np.linspace(0, len(values) - 1, _SPARK + 1).round().astype(int)]
    heights = 19 - 18 * (shown - shown.min()) / (np.ptp(shown) or 1)
    return " ".join(f"{x},{y:.1f}" for x, y in enumerate(heights.tolist()))
