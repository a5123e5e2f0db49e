"""How a result shows in a notebook: its printed summary above one short table."""

from collections.abc import Iterable, Mapping
from html import escape
from itertools import islice
from numbers import Real
from typing import Any

from comove.runtime._messages import listed, spell

_ROWS = 10


def as_html(summary: str, table: Any, formats: Mapping[str, str] = {}) -> str:
    """The ``summary``, without the indented lines that the ``table`` replaces, and its first rows.

    The table is a DataFrame, a structured array or a dict of columns. ``formats`` has a format
    spec for any of its columns of numbers. The notebook's own theme styles the result.
    """
    heading, *lines = (escape(line) for line in summary.splitlines() if not line.startswith("  "))
    titles = list(getattr(getattr(table, "dtype", None), "names", None) or table)
    count = len(table[titles[0]])
    columns = [
        [_cell(value, formats.get(title, "")) for value in islice(table[title], _ROWS)]
        for title in titles
    ]
    parts = ["<p>" + "<br>".join([f"<b>{heading}</b>", *lines]) + "</p>"]
    if count:
        head, body = _row("th", titles), [_row("td", row) for row in zip(*columns, strict=True)]
        parts += ['<table class="dataframe"><thead>', head, "</thead>", *body, "</table>"]
    if count > _ROWS:
        parts += [f"<p>The first {_ROWS} of {count:,} rows.</p>"]
    # Without these classes, a notebook would typeset the text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(value: object, spec: str) -> str:
    if str(value) in ("None", "nan", "NaT", "<NA>") and not isinstance(value, str):
        return ""
    if isinstance(value, Real):
        return format(value, spec or (".3g" if isinstance(value, float) else ""))
    return listed(value, 5) if isinstance(value, tuple) else spell(value)


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
