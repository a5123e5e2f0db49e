"""Reading prices from the files that people have."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comove._frames import as_pandas
from comove.io import _limits as limits
from comove.io._compounding import as_prices
from comove.io._hints import Hints
from comove.io._layouts import Block, arrange
from comove.io._tables import SUFFIXES, read_table, table_of
from comove.io._timeline import clash, disagree
from comove.runtime._messages import listed
from comove.runtime._progress import Progress

_UNNAMED_STOCK = "price"


def read_prices(
    source: Any,
    *,
    field: str | None = None,
    ticker_column: str | None = None,
    date_column: str | None = None,
    dates: bool = True,
    wide: bool = False,
    dayfirst: bool | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    given: str = "prices",
) -> pd.DataFrame:
    """Read prices from CSV, TSV, gzip, xlsx or Parquet, in any usual layout.

    The layout may be wide, long (date, ticker, price), yfinance's, or one file of bars a stock,
    which is named after its file. Adjusted closes are preferred to closes, stock by stock. No
    option is needed unless an error asks for it. Gaps and faults are left for ``returns``.

    Parameters
    ----------
    source : path, folder, list of them, open file, or pandas or polars DataFrame
    field, ticker_column, date_column : str, optional
        The names of the columns that hold the prices, the tickers and the dates.
    dates : bool
        False if there are no dates. The rows are then numbered, and taken to be oldest first.
    wide : bool
        True if every column of numbers is a stock, whatever it looks like.
    dayfirst : bool, optional
        Whether 03/04/2020 is in April, where the other dates do not settle it.
    date_format : str, optional
        The dates' spelling, in ``strptime``'s codes.
    decimal : {".", ","}, optional
        The decimal mark, where no number settles it.
    encoding : str, optional
        For text that is not UTF-8, UTF-16 or Windows-1252.
    sheet : str, optional
        The sheet to read, where a workbook has several tables.
    given : {"prices", "simple", "log", "percent", "log_percent"}
        What the files hold. Returns are compounded into prices that start at 100, a period before.

    Returns
    -------
    DataFrame, days x stocks
        Float64, oldest first, with tickers as text and NaN where there is no price.
        ``attrs["field"]`` says which field was read, if the layout had fields.

    Raises
    ------
    ValueError
        If a file is malformed, ambiguous or past the limits. The message names the file, the cause
        and the option that settles it.
    """
    hints = Hints(
        field=field,
        ticker_column=ticker_column,
        date_column=date_column,
        dates=dates,
        wide=wide,
        dayfirst=dayfirst,
        date_format=date_format,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        given=given,
    )
    if hasattr(source, "read") and not hasattr(source, "columns"):
        block = arrange(read_table(source, hints), hints, _UNNAMED_STOCK)
    elif isinstance(source, str | os.PathLike) or not _is_frame(source):
        block = _read_files(_files(source), hints)
    else:
        block = read_frame(as_pandas(source), hints)
    values, index = as_prices(block.values, block.dates, given)
    if np.isnan(values[-1]).all() and np.isnan(values).all():
        raise ValueError("there are no prices: every cell is empty or marked as missing")
    index = pd.DatetimeIndex(index, freq=None, name="date") if dates else pd.RangeIndex(len(index))
    prices = pd.DataFrame(values, index, pd.Index(block.tickers), copy=not values.flags.writeable)
    if record := _fields_used(block):
        prices.attrs["field"] = record
    return prices


def read_frame(frame: pd.DataFrame, hints: Hints) -> Block:
    """The values in a frame of any layout."""
    return arrange(table_of(frame, hints), hints, _UNNAMED_STOCK)


def _is_frame(source: Any) -> bool:
    numbers = isinstance(source, pd.Series) and source.dtype.kind in "fiu"  # Not one of paths.
    return numbers or hasattr(source, "collect") or hasattr(source, "columns")


def _files(source: Any) -> list[Path]:
    files: list[Path] = []
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    for name in source if several else [source]:
        if not isinstance(name, str | os.PathLike):
            raise ValueError(
                "expected a path, a list of paths, an open file or one frame, not "
                + type(source).__name__
                + (f" of {type(name).__name__}" if several else "")
            )
        path = Path(name).expanduser()
        if not path.is_dir():
            files.append(path)
            continue
        # Excel and macOS leave files of their own beside the ones they open.
        inside = [file for file in path.iterdir() if not file.name.startswith((".", "~$"))]
        inside = [file for file in inside if file.suffix.lower() in SUFFIXES and file.is_file()]
        if not inside:
            raise ValueError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}")
        files += sorted(inside, key=_stock_name)
    if not 0 < len(files) <= limits.MAX_FILES:
        raise ValueError(f"from 1 to {limits.MAX_FILES:,} files can be read, not {len(files):,}")
    return files


def _stock_name(path: Path) -> str:
    while path.suffix.lower() in SUFFIXES:
        path = path.with_suffix("")
    return path.name


def _read_files(files: list[Path], hints: Hints) -> Block:
    blocks = []
    with Progress("Reading", len(files)) as progress:
        for file in files:
            try:
                blocks.append(arrange(read_table(file, hints), hints, _stock_name(file)))
            except ValueError as error:
                raise ValueError(f"{file}: {error}") from None
            progress.advance()
    return blocks[0] if len(blocks) == 1 else _join(blocks, files)


def _join(blocks: list[Block], files: list[Path]) -> Block:
    """Several files as one. They may divide the stocks, the dates or both, and may overlap."""
    zones = {str(getattr(block.dates, "tz", None)) for block in blocks}
    if len(zones) > 1 and "None" in zones:
        raise ValueError(
            "some files' times have a time zone and some have none, so cannot be joined"
        )
    if (
        isinstance(blocks[0].dates, pd.RangeIndex)
        and len({len(block.dates) for block in blocks}) > 1
    ):
        raise ValueError("files without dates must have the same number of rows to be joined")
    dates = reduce(pd.Index.union, (block.dates for block in blocks))
    fields: dict[str, str] = {}
    for block in blocks:
        fields.update(zip(block.tickers, block.fields, strict=True))
    limits.check_shape(len(dates), len(fields))
    tickers = pd.Index(list(fields))
    values = np.full((len(dates), len(tickers)), np.nan, order="F")
    for block, file in zip(blocks, files, strict=True):
        cells = np.ix_(dates.get_indexer(block.dates), tickers.get_indexer(block.tickers))
        earlier = values[cells]
        for row, column in np.argwhere(disagree(earlier, block.values))[:1]:
            both = earlier[row, column], block.values[row, column]
            error = clash(block.tickers[column], block.dates[row], *both)
            raise ValueError(f"{file} disagrees with an earlier file: {error}")
        values[cells] = np.fmax(earlier, block.values)
    return Block(values, dates, list(fields), list(fields.values()))


def _fields_used(block: Block) -> str:
    """Such as "Adj Close; Close for IBM". One string, since pandas copies attrs at every step."""
    fields = [field for field, _ in Counter(filter(None, block.fields)).most_common()]
    pairs = list(zip(block.tickers, block.fields, strict=True))
    exceptions = [
        f"{field} for {listed((name for name, used in pairs if used == field), 50)}"
        for field in fields[1:]
    ]
    return "; ".join(fields[:1] + exceptions)
