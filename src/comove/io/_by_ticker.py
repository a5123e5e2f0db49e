"""Tables with a row for each stock, from files, frames and mappings."""

import os
import re
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from comove._frames import as_pandas
from comove.io._files import FilePath, is_frame, list_files, unpack
from comove.io._grids import Grid, Rows, as_text, grids_of
from comove.io._headers import NoTable, column_called
from comove.io._numerals import looks_like_number
from comove.io._options import Hints, located, settled
from comove.io._table import one_sheet
from comove.io._vendors import IDENTIFIERS, key, meanings, role_of
from comove.panel import Frame

ByTicker: TypeAlias = "FilePath | IO[str] | IO[bytes] | Frame | pd.Series | Mapping[Any, Any]"


class StockRows(NamedTuple):
    """The rows below a header, as typed and as text, and where each stands in the file."""

    names: list[str]
    ticker: int
    cells: np.ndarray
    text: Rows
    place: Callable[[int], str]
    decimal: str | None = None

    def ticker_of(self, row: int) -> str:
        """A row's ticker, without the apostrophe that keeps it from being a formula."""
        return re.sub(r"^'(?=[-=+@])", "", self.text[row][self.ticker])


def read_by_ticker(
    source: Any, hints: Hints, unnamed: str, interpret: Callable[[StockRows, Hints], Any]
) -> Any:
    if isinstance(source, Mapping | pd.Series) or is_frame(source):
        frame = _as_frame(source, unnamed)
        return settled(lambda hints: interpret(_of_frame(frame, hints), hints), hints)
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        raise ValueError(
            f"expected a file, a frame or a mapping by ticker, not {type(source).__name__}"
        )
    files = [file for each in list_files(source)[0] for file in unpack(each)]
    if len(files) > 1:
        raise ValueError(f"{source} holds {len(files)} files; name the one to read")

    def read(hints: Hints) -> Any:
        try:
            grids = [grid for grid in grids_of(files[0], hints) if _has_table(grid.head)]
            if not grids:
                raise NoTable("it needs a column of tickers, and another beside it")
            return interpret(
                _of_grid(one_sheet(grids, [each.title for each in grids]), hints, unnamed), hints
            )
        except ValueError as error:
            raise (located(error, files[0].name) if files[0].name else error) from None

    return settled(read, hints)


def _as_frame(source: Any, unnamed: str) -> pd.DataFrame:
    """A frame with the tickers in a column."""
    if isinstance(source, Mapping):
        nested = all(isinstance(each, Mapping) for each in source.values())
        index = pd.Index(list(source), dtype=object, tupleize_cols=False)
        rows = list(source.values())
        source = pd.DataFrame(rows, index) if nested else pd.Series(rows, index, dtype=object)
    if isinstance(source, pd.Series):
        name = source.name if unnamed and source.name is not None else unnamed
        return pd.DataFrame({"ticker": source.index.to_flat_index(), name: source.to_numpy()})
    frame = as_pandas(source)
    named = any(role_of(as_text(name)) == "ticker" for name in frame.columns)
    across = len(frame) == 1 and not (unnamed or named) and frame.index.dtype.kind != "O"
    if across and frame.select_dtypes("number").shape == frame.shape:
        return _as_frame(frame.iloc[0], unnamed)
    counts = frame.index.dtype.kind in "iu" and frame.index.name is None and frame.shape[1] > 1
    if named or (counts and frame.index.min() < 1000):
        return frame
    return frame.rename_axis("ticker").reset_index(allow_duplicates=True)


def _of_frame(frame: pd.DataFrame, hints: Hints) -> StockRows:
    names, cells = list(map(as_text, frame.columns)), frame.to_numpy(object)
    text = [list(map(as_text, row)) for row in cells]
    return StockRows(
        names, _ticker_column(names, hints), cells, text, "row {}".format, hints.decimal
    )


def _has_table(head: Rows) -> bool:
    return any(sum(map(bool, row)) > 1 for row in head)


def _find_header(head: Rows, hints: Hints) -> tuple[int, bool]:
    """The table's first row, and whether that names a column of stocks, as only a header does."""
    filled = [sum(map(bool, row)) for row in head]
    asked = hints.ticker_column and key(hints.ticker_column)
    worded = [
        at for at, row in enumerate(head) if filled[at] > 1 and not any(map(looks_like_number, row))
    ]
    for roles in ("ticker",), IDENTIFIERS:
        for at in worded:
            if any(role_of(cell) in roles or key(cell) == asked for cell in head[at]):
                return at, True
    # Titles are narrower than the table. A header may have an empty corner.
    usual = max({count for count in filled if count > 1}, key=lambda n: (filled.count(n), n))
    for at, row in enumerate(head):
        if filled[at] >= usual - 1 and (filled[at] > 1 or (row[1] and not row[0])):
            break
    return at, False


def _of_grid(grid: Grid, hints: Hints, unnamed: str) -> StockRows:
    top, named = _find_header(grid.head, hints)
    names = grid.head[top]
    first, *others = filter(None, names)
    # With no header, the first row is a stock's: a ticker beside a number, or one in capitals.
    capitals = first == first.upper() and first.isascii() and not any(map(role_of, names))
    stock = capitals if unnamed else any(map(looks_like_number, others))
    if headless := stock and not named and bool(names[0]):
        rest = [f"column {at + 1}" for at in range(1, len(names))]
        names = ["ticker", unnamed or rest[0], *rest[1:]]
    start = top + (not headless)
    cells = grid.cells(start, set(range(len(names))), None).to_numpy(object)
    text = [list(map(as_text, row)) for row in cells]
    width = max(at for at, name in enumerate(names) if name) + 1
    for at in (at for at, row in enumerate(text) if any(map(looks_like_number, row[width:]))):
        raise ValueError(
            f"{grid.unit} {at + start + grid.first} has a number with no name above it. If numbers "
            "have commas in them, they need quotes or another separator"
        )
    grid.require_legible(cell for row in [names, *text] for cell in row)
    ticker = _ticker_column(names, hints)
    decimal = hints.decimal or (grid.decimal(grid.head[start:], {ticker}) if text else None)
    return StockRows(
        names, ticker, cells, text, lambda row: f"{grid.unit} {row + start + grid.first}", decimal
    )


def _ticker_column(names: list[str], hints: Hints) -> int:
    if hints.ticker_column is not None:
        return column_called(hints.ticker_column, [names], "ticker_column")
    known = meanings(tuple(names))
    ranked = [
        (IDENTIFIERS.index(known[name].role), known[name].rank, at)
        for at, name in enumerate(names)
        if name in known and known[name].role in IDENTIFIERS
    ]
    if ranked and (min(ranked)[0] < 2 or min(ranked)[2] == 0):
        return min(ranked)[2]
    first = next(at for at, name in enumerate(names) if name)
    return max(first - 1, 0)  # The tickers may stand under an empty corner.
