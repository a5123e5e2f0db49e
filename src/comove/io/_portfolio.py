"""Reading a book's weights or values."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from comove.io._by_ticker import ByTicker, StockRows, read_by_ticker
from comove.io._headers import column_called
from comove.io._numerals import is_missing, looks_like_number, to_numbers
from comove.io._options import Decimal, Hints, Unsettled
from comove.io._vendors import key, role_of
from comove.runtime._messages import listed

# What a book's columns are called, as ``key`` spells them. The first that is there is read.
_WEIGHT = re.compile(
    r"weight|wgt|allocation|gewicht|anteil|poids|peso|权重|比率|ウ[エェ]イト|^wt?$"
)
_SHARE = re.compile(
    r"^(?:pct|percent(?:age)?)?(?:of)?(?:portfolio|nav|netassets|assets|fund|total|account)?$"
)
_VALUE = re.compile(
    r"^(?:net|market|mkt|current|position|total|markt|kurs)?(?:value|val|wert|valeur|valor|exposure|notional|amount|mv|市值|評価額)(?:[a-z]{3})?$"
)
_QUANTITY = re.compile(r"^(?:quantity|qty|shares|units|position|sharesheld|stucke?|anzahl|数量)$")
_SIDE = re.compile(r"^(?:side|direction|longshort|ls|position|positiontype|type)$")
_TOTAL = re.compile(
    r"(?i)^(?:(?:grand|sub|net|gross)\W*)?(?:tota(?:l|ux|le)|sum|gesamt|合[计計]|总计|итого)|total\W*$"
)
# Weights whose sizes add up to more than the first are in percent, and to the second, money.
_PERCENT, _MONEY = 5, 1000


def read_portfolio(
    source: ByTicker,
    *,
    field: str | None = None,
    ticker_column: str | None = None,
    decimal: Decimal | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.Series:
    """Read a book's weights or values.

    Weights are preferred to values, and values to quantities times prices. ``12.5%`` is 0.125, and
    so is 12.5 in a file's column of weights that add up to about 100. ``(3.0)`` is short, and so is
    a row whose side says so. Lots of one ticker are added up, and totals are left out.

    Parameters
    ----------
    source : path, open file, pandas or polars DataFrame, Series or mapping
        A table with a column of tickers, in any format that :func:`read_prices` takes. The numbers
        in a Series or a mapping are taken as they are.
    field : str, optional
        The column of weights or values, if it has no usual name and is not the only one.
    ticker_column : str, optional
        The column of tickers, if it has no usual name and is not the first.
    decimal, encoding, sheet : str, optional
        See :func:`read_prices`.

    Returns
    -------
    Series of float, by ticker
        Named "weight" if it holds fractions of the book, and "value" if it holds money.

    Raises
    ------
    ValueError
        If a holding has no ticker or no number, or if the column to read is in doubt.

    Examples
    --------
    >>> import io
    >>> import comove as cm
    >>> text = "My book\\n\\nTicker;Weight\\nAAPL;60%\\nIBM;(2,5%)\\nAAPL;15%\\nTotal;72,5%\\n"
    >>> cm.read_portfolio(io.StringIO(text)).to_dict()
    {'AAPL': 0.75, 'IBM': -0.025}
    """
    hints = Hints(
        field=field, ticker_column=ticker_column, decimal=decimal, encoding=encoding, sheet=sheet
    )
    return read_by_ticker(source, hints, "", _portfolio)


def _portfolio(sheet: StockRows, hints: Hints) -> pd.Series:
    columns, kind = _amount_columns(sheet, hints)
    held_rows = [
        looks_like_number(row[columns[0]]) or bool(row[sheet.ticker]) for row in sheet.text
    ]
    rows = np.flatnonzero(held_rows).tolist()
    while rows and _is_note(sheet.text[rows[-1]], sheet.ticker):
        rows.pop()
    if not rows:
        raise ValueError("it has no holdings")
    amounts, in_percent = np.ones(len(rows)), np.zeros(len(rows), bool)
    for at in columns:

        def where(row: int, at: int = at) -> str:
            return f"column {sheet.names[at] or at + 1!r}, {sheet.place(rows[row])}"

        amounts *= to_numbers(sheet.cells[rows, at], sheet.decimal, "percent", where)
        in_percent |= ["%" in sheet.text[row][at] for row in rows]
    amounts[in_percent] /= 100
    for at, name in enumerate(sheet.names):
        if _SIDE.match(key(name).lower()):
            short = [sheet.text[row][at].lower() in ("short", "s", "sell") for row in rows]
            amounts[short] = -np.abs(amounts[short])

    tickers = [sheet.ticker_of(row) for row in rows]
    held = _without_totals(tickers, amounts, [sheet.text[row] for row in rows])
    for at in np.flatnonzero(held).tolist():
        if not tickers[at] or not np.isfinite(amounts[at]):
            fault = (
                f"no {kind or 'number'} for {tickers[at]}"
                if tickers[at]
                else "a number but no ticker"
            )
            raise ValueError(f"{sheet.place(rows[at])} has {fault}")
    if 0 < (in_percent & held).sum() < (held & (amounts != 0)).sum():
        place = sheet.place(rows[int((held & ~in_percent & (amounts != 0)).argmax())])
        raise ValueError(f"{place} has no % sign, and other holdings have; give all or none one")
    size = np.abs(amounts[held]).sum()
    if kind == "weight" and not in_percent.any() and _PERCENT < size < _MONEY:
        amounts, size = amounts / 100, size / 100
    fractions = in_percent.any() or (kind != "value" and size <= _PERCENT)
    book = pd.Series(
        amounts, pd.Index(tickers, name="ticker"), name="weight" if fractions else "value"
    )
    return book[held].groupby(level=0, sort=False).sum()


def _amount_columns(sheet: StockRows, hints: Hints) -> tuple[list[int], str]:
    """The columns whose product is each holding, and "weight" or "value" if their names say."""
    names = sheet.names

    def numeric(at: int) -> bool:
        cells = [row[at] for row in sheet.text if not is_missing(row[at])]
        return 2 * sum(map(looks_like_number, cells)) >= len(cells) > 0

    def kind(name: str) -> str:
        spelled = key(name).lower()
        share = _SHARE.match(spelled) and ("%" in name or spelled.startswith(("pct", "percent")))
        return (
            "weight"
            if _WEIGHT.search(spelled) or share
            else "value"
            if _VALUE.match(spelled)
            else ""
        )

    if hints.field is not None:
        return [at := column_called(hints.field, [names], "field")], kind(names[at])
    numbers = [at for at in range(len(names)) if at != sheet.ticker and numeric(at)]
    if len(names) == 2 and not numbers:
        numbers = [1 - sheet.ticker]
    for wanted in "weight", "value":
        found = [at for at in numbers if kind(names[at]) == wanted]
        # Beside "Weight" there may be the benchmark's weight, or the target.
        plain = [
            at
            for at in found
            if key(names[at]) in (wanted, f"market{wanted}", f"portfolio{wanted}")
        ]
        if len(plain or found) == 1:
            return plain or found, wanted
        if found:
            raise _which(names, found)
    quantities = [at for at in numbers if _QUANTITY.match(key(names[at]))]
    prices = [at for at in numbers if role_of(names[at]) == "close"]
    if quantities and prices:
        return [quantities[0], prices[0]], "value"
    if quantities:
        name = names[quantities[0]]
        raise ValueError(
            f"{name!r} seems to count shares, and no column gives their prices; add weights or "
            f'values, or pass field="{name}" if that is what it holds'
        )
    numbers = [at for at in numbers if names[at]] or numbers
    if len(numbers) != 1:
        raise _which(names, numbers)
    return numbers, ""


def _which(names: list[str], columns: list[int]) -> ValueError:
    if not columns:
        return ValueError(f"none of {listed(filter(None, names))} holds weights or values")
    return Unsettled(
        f"any of {listed(names[at] for at in columns)} may be the holdings; name one with field=",
        field=names[columns[0]],
    )


def _is_note(row: list[str], ticker: int) -> bool:
    return sum(map(bool, row)) == 1 and bool(re.search(r"[a-z]\W? |:", row[ticker]))


def _without_totals(
    tickers: list[str], amounts: np.ndarray, rows: Sequence[list[str]]
) -> np.ndarray:
    """Which rows are holdings. TOTAL is a company too, so a total must also add up."""
    held, section = np.ones(len(tickers), bool), 0
    for at, ticker in enumerate(tickers):
        if ticker and not _TOTAL.search(ticker):
            continue
        above = np.where(held[:at] & np.isfinite(amounts[:at]), amounts[:at], 0)
        sums = [part.sum() for each in (above, above[section:]) for part in (each, np.abs(each))]
        adds_up = above.any() and np.isclose(sums, amounts[at], 0.005, 0.001 * sums[1]).any()
        # With no ticker or no number, a row that says "Total" is one whatever it adds up to.
        labelled = any(map(_TOTAL.search, rows[at])) and (not ticker or np.isnan(amounts[at]))
        if adds_up or labelled:
            held[at], section = False, at + 1
    return held
