"""Writing a graph as GraphML that strict readers accept."""

from __future__ import annotations

import os
import re
from itertools import count
from typing import TYPE_CHECKING

from comove.runtime._files import written_whole

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# A node's id is an NMTOKEN. Every edition of XML allows it these letters: Latin, Cyrillic, kana,
# Chinese and Hangul.
_NOT_IN_ID = (
    r"[^-.:\w\xc0-\xd6\xd8-\xf6\xf8-\xff\u0410-\u044f\u3041-\u3094\u30a1-\u30fa\u30fc"
    r"\u4e00-\u9fa5\uac00-\ud7a3]"
)


def write_graphml(graph: nx.Graph, path: str | os.PathLike[str]) -> None:
    """Write a graph whose nodes are tickers. Each keeps its ticker as ``ticker`` and ``label``."""
    import networkx as nx

    tickers = [str(node) for node in graph]
    for node, ticker in zip(graph, tickers, strict=True):
        if re.search(_NOT_IN_XML, ticker):
            raise ValueError(f"GraphML cannot hold the control character in ticker {ticker!r}")
        graph.nodes[node].update(ticker=ticker, label=ticker)  # Gephi shows the label.
    renamed = nx.relabel_nodes(graph, dict(zip(graph, _node_ids(tickers), strict=True)))
    with written_whole(path) as temporary:
        nx.write_graphml(renamed, temporary)


def _node_ids(tickers: list[str]) -> list[str]:
    """A ticker that is a valid id is its own. Others get underscores, and a number if needed."""
    ids = [re.sub(_NOT_IN_ID, "_", ticker, flags=re.ASCII) or "_" for ticker in tickers]
    taken: set[str] = set()
    for i in sorted(range(len(ids)), key=lambda i: (ids[i] != tickers[i], tickers[i])):
        if ids[i] in taken:
            ids[i] = next(name for k in count(2) if (name := f"{ids[i]}.{k}") not in taken)
        taken.add(ids[i])
    return ids
