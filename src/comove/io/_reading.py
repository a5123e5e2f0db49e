"""Reading prices from the files and frames that people have."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from comove._frames import as_pandas
from comove.io._audit import Note, attach_notes, attached_notes
from comove.io._blocks import Block, join, main_lines
from comove.io._compounding import as_prices, checked
from comove.io._evidence import best_prices
from comove.io._files import File, Source, is_frame, list_files, unpack
from comove.io._grids import FrameGrid, Grid, NotText, grids_of
from comove.io._headers import NoTable
from comove.io._layouts import arrange
from comove.io._options import Decimal, Given, Hints, column_names, located, settled
from comove.io._ordering import merge_periods
from comove.io._sessions import DAY_SHIFTS, Clock
from comove.io._table import tables_of
from comove.io._timeline import wall_clock
from comove.runtime._progress import Progress

ALL_STOCKS = Note("read", "every column of numbers is a stock, as was asked")


class Wide(NamedTuple):
    """Values, days x stocks, with one row a date, oldest first, and the record of reading them."""

    values: np.ndarray
    dates: pd.Index
    tickers: pd.Index
    notes: list[Note]
    field: str = ""
    clock: Clock | None = None


def read_prices(
    source: Source,
    *,
    field: str | None = None,
    adjust_by: str | None = None,
    ticker_column: str | None = None,
    line_column: str | None = None,
    date_column: str | None = None,
    names: Sequence[str] | None = None,
    dates: bool = True,
    wide: bool = False,
    dayfirst: bool | None = None,
    date_format: str | None = None,
    decimal: Decimal | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    given: Given = "prices",
) -> pd.DataFrame:
    """Read prices from text, Excel, Parquet, Feather, Stata or SAS files, in any usual layout.

    The layout may be wide, long (date, ticker, price), yfinance's, a column of dates for each
    stock, or one file of bars a stock, which is named after its file. An adjusted close, returns
    or adjustment factors beat a bare close, stock by stock. No option is needed unless an error
    asks for it. Gaps and faults are left for :func:`returns`.

    Parameters
    ----------
    source : path, folder, list of them, open file, or pandas or polars DataFrame
        Files may be compressed with gzip, bzip2 or xz, or lie in a zip or tar archive.
    field : str, optional
        The column of prices, which is then read as it stands.
    adjust_by : str, optional
        A column of adjustment factors or of returns, under a name that comove does not know.
    ticker_column, line_column, date_column : str, optional
        The columns that give each row's stock, its board, series or issue, and its date.
    names : list of str, optional
        The columns' names, where there is no header. One string may have commas between them.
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
        ``attrs["field"]`` says which fields were read, if the layout had fields. ``attrs["audit"]``
        records in JSON what was chosen or left out, and :func:`returns` puts that in its audit.

    Raises
    ------
    ValueError
        If a file is malformed, ambiguous or past the limits. The message names the file, the line,
        the cause and every option that is needed.

    Examples
    --------
    >>> import io
    >>> import comove as cm
    >>> text = '''datadate,tic,prccd,ajexdi
    ... 20240102,ABC,100,2
    ... 20240103,ABC,51,1
    ... '''
    >>> prices = cm.read_prices(io.StringIO(text))
    >>> prices["ABC"].round(6).tolist(), prices.attrs["field"]
    ([50.0, 51.0], 'prccd adjusted by ajexdi')
    """
    hints = Hints(
        field=field,
        adjust_by=adjust_by,
        ticker_column=ticker_column,
        line_column=line_column,
        date_column=date_column,
        names=None if names is None else column_names(names),
        dates=dates,
        wide=wide,
        dayfirst=dayfirst,
        date_format=date_format,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
        given=given,
    )
    return read_table(source, hints)


def read_table(source: Source, hints: Hints) -> pd.DataFrame:
    """What ``read_prices`` gives, for options that are checked already."""
    frame = as_pandas(source) if is_frame(source) else None
    files, notes = list_files(source) if frame is None else ([], attached_notes(frame))

    def parse(hints: Hints) -> Wide:
        return _finish(_read_files(files, hints)) if frame is None else read_frame(frame, hints)

    def read(hints: Hints) -> Wide:
        table = parse(hints)
        if hints.flags:
            return table
        if hints.dates and hints.clock is None and len(table.dates) == 1:
            # One row cannot show what kind of bar it is. An update knows, given the row's time.
            stamped = parse(replace(hints, clock=Clock(intraday=True)))
            if len(stamped.dates) == 1 and not wall_clock(stamped.dates).is_normalized:
                table = stamped
        values, dates = as_prices(checked(table.values, hints.given), table.dates, hints.given)
        return table._replace(values=values, dates=dates)

    values, dates, tickers, own, field, clock = settled(read, hints)
    if not hints.flags and np.isnan(values[-1]).all() and np.isnan(values).all():
        raise ValueError("there are no prices: every cell is empty or marked as missing")
    dates = (
        pd.DatetimeIndex(dates, freq=None, name="date")
        if hints.dates
        else pd.RangeIndex(len(dates))
    )
    prices = pd.DataFrame(
        values, dates, tickers, copy=frame is not None or not values.flags.writeable
    )
    if field:
        prices.attrs["field"] = field
    if clock is not None and any(days for _, days in clock.shifts):
        prices.attrs[DAY_SHIFTS] = clock.shifts
    attach_notes(prices, [*notes, *own, *[ALL_STOCKS] * hints.wide])
    return prices


def read_frame(frame: pd.DataFrame, hints: Hints) -> Wide:
    """The values in a frame of any layout."""
    return _finish(_read_grids([FrameGrid(frame)], hints, "price"))


def _read_grids(grids: Sequence[Grid], hints: Hints, stock: str) -> Block:
    tables = tables_of(grids, hints)
    blocks = [arrange(table, hints, stock) for table in tables]
    return join(blocks, [f"column {table.header.offset + 1}" for table in tables])


def _read_files(sources: list[Path | File], hints: Hints) -> Block:
    blocks, names, skipped = [], [], []
    with Progress("Reading", len(sources)) as progress:
        for source in sources:
            name = source.name if isinstance(source, File) else str(source)
            try:
                for file in unpack(source):
                    name = file.name if file.member or not name else name
                    try:
                        blocks.append(_read_grids(grids_of(file, hints), hints, file.stock))
                        names.append(name)
                    except (NoTable, NotText) as error:
                        # Vendors put a licence or a list of fields beside the data.
                        if not file.member or "names" in getattr(error, "trial", ()):
                            raise
                        skipped.append((name, error))
            except ValueError as error:
                raise (located(error, name) if name else error) from None
            progress.advance()
    if not blocks:
        raise located(skipped[0][1], skipped[0][0])
    if len(blocks) > 1:
        blocks = [_with_file_named(block, name) for block, name in zip(blocks, names, strict=True)]
    if skipped:
        files = ", ".join(Path(name).name for name, _ in skipped)
        blocks[0].notes.append(Note("ignored", f"files left out, with no dated prices: {files}"))
    return join(blocks, names)


def _with_file_named(block: Block, name: str) -> Block:
    """The block, whose notes on particular lines say which file's those are."""
    notes = [
        note._replace(finding=f"{Path(name).name}: {note.finding}")
        if note.finding.startswith(("line ", "row ", "the first of"))
        else note
        for note in block.notes
    ]
    return replace(block, notes=notes)


def _finish(block: Block) -> Wide:
    block = main_lines(block)
    values, field, notes = best_prices(block)
    values, dates, moved = merge_periods(values, block.dates)
    return Wide(values, dates, pd.Index(block.tickers), notes + moved, field, block.clock)
