"""A long table, with a row for each stock and date: whose each row is, and where it goes."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from comove.io import _limits as limits
from comove.io._audit import Note
from comove.io._grids import as_text
from comove.io._headers import column_called, edges
from comove.io._numerals import Reading, holds_numbers
from comove.io._options import Hints, Unsettled
from comove.io._ordering import RepeatedDate, disagree
from comove.io._table import Table
from comove.io._vendors import FIELDS, IDENTIFIERS, every, is_sure, key, meanings, role_of
from comove.runtime._messages import listed

_OR_TICKER = {key(name) for name in every("or ticker")}


def find_ticker_column(
    table: Table, columns: list[int], labels: pd.Series, hints: Hints
) -> int | None:
    """The column that says which stock each row is of, if the layout is long."""
    names = table.header.names
    if hints.ticker_column is not None:
        return column_called(hints.ticker_column, [names], "ticker_column")
    if hints.wide or table.header.tickers is not None or table.header.date is None:
        return None
    known = meanings(tuple(names))
    near = sorted(
        {*edges(len(names)), *(at for at in columns if not table.numeric[at])}.intersection(columns)
    )
    roles = {at: known[names[at]].role for at in near if names[at] in known}
    priced = any(role in FIELDS and is_sure(names[at]) for at, role in roles.items())
    named = [at for at in roles if roles[at] in IDENTIFIERS]
    for at in sorted(named, key=lambda at: (IDENTIFIERS.index(roles[at]), known[names[at]].rank)):
        column = table.column(at)
        if not holds_numbers(column.iloc[:1000]):
            return at
        # Digits are codes, and not a stock's prices, if the dates repeat or they never change.
        codes = column.iloc[:1000].dropna().map(as_text)
        if len(codes) and not codes.str.fullmatch(r"\d*[.,]\d*[1-9]\d*").any():
            one = column.nunique() == 1 and (len(column) > 1 or len(near) <= 2 or priced)
            if one or dates_repeat(labels):
                return at
    words = [at for at in near if not table.numeric[at] and not holds_numbers(table.column(at))]
    if not words or not dates_repeat(labels):
        return None
    words = [at for at in words if at not in roles] or [
        at
        for at in words
        if roles[at] != "line"
        or (key(names[at]) in _OR_TICKER and not table.column(at).isin(every("main")).any())
    ]
    varied = [at for at in words if table.column(at).nunique() > 1]
    if varied and len(words) > 1:
        raise Unsettled(
            f"the dates repeat, and any of {listed(names[at] for at in words)} may say which "
            "stock a row is of; name it with ticker_column=",
            ticker_column=names[varied[0]],
        )
    return varied[0] if varied else None


def dates_repeat(labels: pd.Series) -> bool:
    """Whether dates come again too often for that to be a slip."""
    return len(labels.unique()) <= 0.75 * len(labels)


class Pivot:
    """The ``Spread`` of a long table. One with no column of tickers holds just ``stock``."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        ticker_column: int | None,
        labels: pd.Series,
        hints: Hints,
        stock: str,
    ) -> None:
        self._table, self._hints, names = table, hints, table.header.names
        self.notes: list[Note] = []
        self._rows, self.labels = pd.factorize(labels, use_na_sentinel=False)
        self._stocks, self.tickers = np.zeros(len(labels), int), [stock]
        if ticker_column is not None:
            self._find_stocks(table.column(ticker_column))
        self._columns = [at for at in columns if at != ticker_column]
        self.lines: list[str] | None = None
        if (line_column := find_line_column(table, self._columns, hints)) is not None:
            self._columns.remove(line_column)
            self._split_lines(table.column(line_column))
        limits.check_shape(len(self.labels), len(self.tickers))

        self._melted = self._melted_fields()
        self.fields = list(self._melted or dict.fromkeys(names[at] for at in self._columns))
        self.cells: tuple[np.ndarray, np.ndarray] | None = None

    def holds_numbers(self, field: str) -> bool:
        return holds_numbers(self._table.column(self._positions(field)[0]))

    def matrix(self, field: str, reading: Reading, exact: bool) -> np.ndarray:
        columns = self._table.numbers(self._positions(field), reading)
        numbers = columns[:, 0]
        if exact and columns.shape[1] > 1 and disagree(columns, columns[:, :1]).any():
            raise ValueError(f"column {field!r} appears twice; remove one")
        used = (
            ~np.isnan(numbers) if self._melted is None else ~np.isnan(numbers) & self._melted[field]
        )
        if exact and (nameless := used & (self._stocks < 0)).any():
            raise ValueError(
                f"{self._table.place(int(nameless.argmax()))} has a price but no ticker"
            )
        rows, stocks = self._rows, self._stocks
        if not (used := used & (stocks >= 0)).all():
            rows, stocks, numbers = rows[used], stocks[used], numbers[used]
        values = np.full((len(self.labels), len(self.tickers)), np.nan, order="F")
        values[rows, stocks] = numbers
        if exact and np.count_nonzero(~np.isnan(values)) < len(numbers):
            for at in np.flatnonzero(disagree(values[rows, stocks], numbers))[:1]:
                same = np.flatnonzero((rows == rows[at]) & (stocks == stocks[at]))[-1]
                raise self._clash(np.flatnonzero(used)[[at, same]], numbers[[at, same]])
        if exact and (self.cells is None or len(rows) > len(self.cells[0])):
            self.cells = rows, stocks
        return values

    def place(self, label: int) -> str:
        return self._table.place(int((self._rows == label).argmax()))

    def _positions(self, field: str) -> list[int]:
        names = self._table.header.names
        return self._columns if self._melted else [at for at in self._columns if names[at] == field]

    def _find_stocks(self, column: pd.Series) -> None:
        """Each row's stock, or -1 if it has none, and the tickers in sorted order."""
        codes, cells = pd.factorize(column)
        written = [unicodedata.normalize("NFC", as_text(cell)) for cell in cells.tolist()]
        # pandas writes whole numbers beside a blank with a point, and comove guards formulas.
        written = [re.sub(r"^'(?=[-=+@])|^(\d+)\.0+$", r"\1", name) for name in written]
        self._table.grid.require_legible(written)
        # One stock typed in two ways is one stock, unless both are quoted on one date.
        folded = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in written]
        merged = written
        if len(set(folded)) < len(set(written)):
            usual: dict[str, str] = {}
            for at in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
                usual.setdefault(folded[at], written[at])
            merged = [usual[name] for name in folded]
        for spellings in (merged, written):
            self.tickers = sorted(set(spellings) - {""})
            self._stocks = np.append(pd.Index(self.tickers).get_indexer(spellings), -1)[codes]
            if (
                spellings is written
                or not pd.Index(self._stocks * len(codes) + self._rows).has_duplicates
            ):
                break
        for own, name in zip(written, spellings, strict=True):
            if own != name:
                self.notes.append(Note("chosen", f"{own!r} is taken for the same stock", name))
        if not self.tickers:
            raise ValueError(f"{self._table.place(0)} has no ticker, and nor has any other")
        if len(fields := [name for name in self.tickers if _is_field(name)]) > 1:
            raise ValueError(f"{fields[0]!r} stands among the tickers; keep only rows of prices")

    def _split_lines(self, column: pd.Series) -> None:
        codes, cells = pd.factorize(column, use_na_sentinel=False)
        named = self._stocks >= 0
        self._stocks[named], pairs = pd.factorize(
            (self._stocks * len(cells) + codes)[named], sort=True
        )
        self.tickers = [self.tickers[at] for at in pairs // len(cells)]
        self.lines = [as_text(cells[at]) for at in pairs % len(cells)]

    def _melted_fields(self) -> dict[str, np.ndarray] | None:
        """The rows of each field, where one column names the field and another has its value."""
        table = self._table
        if len(self._columns) != 2 or all(table.numeric[at] for at in self._columns):
            return None
        for which, values in self._columns, self._columns[::-1]:
            codes, cells = pd.factorize(table.column(which))
            fields = list(map(as_text, cells[:200]))
            if len(cells) < 200 and any(map(_is_field, fields)):
                self._columns = [values]
                return {field: codes == at for at, field in enumerate(fields)}
        return None

    def _clash(self, rows: np.ndarray, values: np.ndarray) -> ValueError:
        """The error for two rows of one stock and date, which may be of two of its lines."""
        table, stock, label = self._table, self._stocks[rows[0]], self._rows[rows[0]]
        if pd.isna(self.labels[label]):
            return ValueError(f"{table.place(rows[0])} has a price but no date")
        where = f" ({table.place(rows[0])} and {table.place(rows[1])})"
        error = RepeatedDate(self.tickers[stock], self.labels[label], values.tolist(), where)
        for at in sorted(self._columns, key=table.numeric.__getitem__):
            column, name = table.column(at), table.header.names[at]
            few = role_of(name) in IDENTIFIERS or 2 * column.nunique() <= len(column)
            if few and role_of(name) not in FIELDS and column.iloc[rows].nunique() == 2:
                return Unsettled(
                    f"{error}. Or, if {name!r} says which board or issue a row is of, pass "
                    f'line_column="{name}"',
                    line_column=name,
                )
        return error


def find_line_column(table: Table, columns: Sequence[int], hints: Hints) -> int | None:
    """The column that says which board, series or issue of its stock each row is of."""
    names = table.header.names
    if hints.line_column is not None:
        return column_called(hints.line_column, [names], "line_column")
    known = meanings(tuple(names))
    lines = [at for at in columns if names[at] in known and known[names[at]].role == "line"]
    # A column called "Market" may hold an index's prices.
    lines = [
        at
        for at in lines
        if not any(re.search(r"\d[.,]\d", as_text(cell)) for cell in table.column(at)[:20])
    ]
    lines.sort(key=lambda at: known[names[at]].rank)
    return next((at for at in lines if table.column(at).nunique() > 1), lines[0] if lines else None)


def _is_field(name: str) -> bool:
    return role_of(name) in ("adjusted", "close", "volume") and is_sure(name)
