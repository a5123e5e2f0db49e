"""Reading the stocks' names and sectors."""

import numpy as np
import pandas as pd

from comove.io._by_ticker import ByTicker, StockRows, read_by_ticker
from comove.io._numerals import is_missing
from comove.io._options import Hints
from comove.io._vendors import meanings
from comove.runtime._messages import listed


def read_labels(
    source: ByTicker,
    *,
    ticker_column: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read the stocks' names, sectors and any other labels.

    Parameters
    ----------
    source : path, open file, pandas or polars DataFrame, Series or mapping
        A table with a column of tickers, in any format that :func:`read_prices` takes. A mapping
        gives each ticker its name, or a mapping of its labels.
    ticker_column : str, optional
        The column of tickers, if it has no usual name and is not the first.
    encoding, sheet : str, optional
        See :func:`read_prices`.

    Returns
    -------
    DataFrame, by ticker
        Text, with NaN where a label is missing. A column of names comes first, and is called
        ``name``. The others keep their own names.

    Raises
    ------
    ValueError
        If a ticker has two different labels in one column.

    Examples
    --------
    >>> import io
    >>> import comove as cm
    >>> text = "Symbol;Sector;Company\\n7203;Cars;Toyota\\n0050;;Taiwan Top 50\\n"
    >>> cm.read_labels(io.StringIO(text))
                     name Sector
    ticker
    7203           Toyota   Cars
    0050    Taiwan Top 50    NaN
    """
    hints = Hints(ticker_column=ticker_column, encoding=encoding, sheet=sheet)
    return read_by_ticker(source, hints, "name", _labels)


def _labels(sheet: StockRows, hints: Hints) -> pd.DataFrame:
    columns = [at for at, name in enumerate(sheet.names) if name and at != sheet.ticker]
    if not columns:
        raise ValueError("it has tickers, but no column of labels")
    names = [sheet.names[at] for at in columns]
    if len(set(names)) < len(names):
        raise ValueError(f"a column appears twice among {listed(names)}")
    rows = [
        at
        for at, row in enumerate(sheet.text)
        if row[sheet.ticker] and any(row[at] for at in columns)
    ]
    # NA is a region, too.
    cells = [
        [
            None if is_missing(cell := sheet.text[row][at]) and cell != "NA" else cell
            for at in columns
        ]
        for row in rows
    ]
    table = pd.DataFrame(
        cells, pd.Index([sheet.ticker_of(row) for row in rows], name="ticker"), names
    )
    if table.index.has_duplicates:
        groups = table.groupby(level=0, sort=False)
        for ticker, name in (groups.nunique() > 1).stack().loc[lambda twice: twice].index[:1]:
            places = [sheet.place(row) for row in rows if sheet.ticker_of(row) == ticker]
            raise ValueError(f"{ticker} has more than one {name} ({listed(places)}); keep one")
        table = groups.first()
    known = meanings(tuple(names))
    if titles := [name for name in names if name in known and known[name].role == "name"]:
        title = min(titles, key=lambda name: known[name].rank)
        table.insert(0, "name", table.pop(title))
    return table.where(table.notna(), np.nan)
