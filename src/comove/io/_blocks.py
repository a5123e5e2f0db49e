"""Prices by date and stock, with what stood beside them, before the best evidence is chosen.

Files are joined at this stage, because a factor or a return must be applied across their seams.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove.io import _limits as limits
from comove.io._audit import Note
from comove.io._ordering import RepeatedDate, disagree
from comove.io._sessions import Clock
from comove.io._vendors import Role, every

# The layers in which two values for one stock and date must be the same.
EXACT: tuple[Role, ...] = ("adjusted", "close", "returns")
_MAIN_LINES = every("main")


class Layer(NamedTuple):
    """One kind of value, days x stocks, and the column that each stock's came from, or ""."""

    values: np.ndarray
    fields: list[str]


@dataclass(frozen=True, eq=False)
class Block:
    """Layers by role, oldest first. A stock is a ticker and, if it has several, a line.

    ``columns`` names all that could have given a layer.
    """

    dates: pd.Index
    tickers: list[str]
    layers: dict[Role, Layer]
    lines: list[str] | None = None
    columns: Sequence[str] = ()
    notes: list[Note] = field(default_factory=list)
    clock: Clock | None = None

    def quotes(self) -> np.ndarray:
        """A price wherever there is one, adjusted or not."""
        return reduce(np.fmax, (self.layers[role].values for role in EXACT if role in self.layers))


def join(blocks: Sequence[Block], names: Sequence[str]) -> Block:
    """Several blocks as one. They may divide the stocks, the dates or both, and may overlap."""
    if len(blocks) == 1:
        return blocks[0]
    zones = {str(getattr(block.dates, "tz", None)) for block in blocks}
    if len(zones) > 1 and "None" in zones:
        raise ValueError("some times have a time zone and some have none, so cannot be joined")
    numbered = isinstance(blocks[0].dates, pd.RangeIndex)
    if numbered and len({len(block.dates) for block in blocks}) > 1:
        raise ValueError("files without dates must have the same number of rows to be joined")
    dates = reduce(lambda a, b: a if a.equals(b) else a.union(b), (block.dates for block in blocks))
    dates = dates if numbered else pd.DatetimeIndex(dates, freq=None)
    stocks: dict[tuple[str, str], int] = {}
    places = [[stocks.setdefault(stock, len(stocks)) for stock in _stocks(each)] for each in blocks]
    roles = dict.fromkeys(role for block in blocks for role in block.layers)
    limits.check_shape(len(dates), len(stocks), copies=2 + len(roles))
    shape = len(dates), len(stocks)
    layers = {role: Layer(np.full(shape, np.nan, order="F"), [""] * shape[1]) for role in roles}
    for block, columns, name in zip(blocks, places, names, strict=True):
        cells = np.ix_(dates.get_indexer(block.dates), columns)
        for role, (values, fields) in block.layers.items():
            earlier = layers[role].values[cells]
            for row, column in np.argwhere(disagree(earlier, values))[:1] if role in EXACT else ():
                both = earlier[row, column], values[row, column]
                error = RepeatedDate(block.tickers[column], block.dates[row], both)
                raise ValueError(f"{name} disagrees with what came before it: {error}")
            layers[role].values[cells] = np.fmax(earlier, values)
            for column, used in zip(columns, fields, strict=True):
                layers[role].fields[column] = used or layers[role].fields[column]
    return Block(
        dates,
        [ticker for ticker, _ in stocks],
        layers,
        [line for _, line in stocks] if any(block.lines for block in blocks) else None,
        list(dict.fromkeys(name for block in blocks for name in block.columns)),
        list(dict.fromkeys(note for block in blocks for note in block.notes)),
        blocks[0].clock,
    )


def main_lines(block: Block) -> Block:
    """One column a ticker: its main line, with any other that continues it and never differs."""
    if block.lines is None:
        return block
    lines, by_ticker = block.lines, defaultdict(list)
    for at, ticker in enumerate(block.tickers):
        by_ticker[ticker].append(at)
    quotes, volume = block.quotes(), block.layers.get("volume")
    # A day of trading counts for more the more is traded, but a few large blocks do not outweigh
    # a line that trades every day.
    traded = 0 if volume is None else np.log1p(np.fmax(volume.values, 0))
    activity = np.where(np.isnan(quotes), 0, 1 + traded).sum(axis=0)

    def rank(at: int) -> tuple[bool, bool, float, str]:
        return not activity[at], lines[at] not in _MAIN_LINES, -activity[at], lines[at]

    mains = [min(columns, key=rank) for columns in by_ticker.values()]
    layers = {
        role: Layer(values[:, mains], [fields[at] for at in mains])
        for role, (values, fields) in block.layers.items()
    }
    notes = list(block.notes)
    for position, (ticker, columns) in enumerate(by_ticker.items()):
        if len(columns) == 1:
            continue
        main, *others = sorted(columns, key=rank)
        known, used, left = quotes[:, main], [lines[main]], []
        for at in others:
            if disagree(known, quotes[:, at]).any():
                left.append(lines[at])
                continue
            used.append(lines[at])
            rows, known = np.isnan(known), np.fmax(known, quotes[:, at])
            for role, layer in layers.items():
                layer.values[rows, position] = block.layers[role].values[rows, at]
        rest = f"; left out: {', '.join(map(repr, left))}" * bool(left)
        notes.append(
            Note("chosen", f"the main line, {' with '.join(map(repr, used))}{rest}", ticker)
        )
    return replace(block, tickers=list(by_ticker), layers=layers, lines=None, notes=notes)


def _stocks(block: Block) -> list[tuple[str, str]]:
    return list(zip(block.tickers, block.lines or [""] * len(block.tickers), strict=True))
