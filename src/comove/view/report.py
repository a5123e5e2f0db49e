"""One self-contained HTML page about a panel of stocks."""

import html
import os
from pathlib import Path
from typing import Any

from comove.data.cleaning import returns
from comove.data.result import Returns
from comove.graph import fit as graph_fit
from comove.graph.result import Network
from comove.ica.fit import jade
from comove.ica.result import Decomposition
from comove.runtime.files import written_whole


def report(
    data: Any,
    path: str | os.PathLike[str],
    *,
    ica: Decomposition | None = None,
    network: Network | None = None,
    title: str | None = None,
    progress: bool | None = None,
    **cleaning: Any,
) -> Path:
    """Write the summaries of both methods as a page, and return its path."""
    clean = data if isinstance(data, Returns) else returns(data, **cleaning)
    results = [ica or jade(clean, progress=progress), network or graph_fit.network(clean)]
    text = html.escape("\n\n".join([title or "comove", *map(repr, results)]))
    with written_whole(path) as temporary:
        temporary.write_text(f'<!doctype html><meta charset="utf-8"><pre>{text}</pre>', "utf-8")
    return Path(path).expanduser()
