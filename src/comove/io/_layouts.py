"""From a table in any layout to one column of prices a stock."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from comove._dates import looks_like_date, parse_dates
from comove._frames import holds_dates
from comove.io import _names as names
from comove.io._headers import Table, column_called, edges
from comove.io._hints import Hints
from comove.io._lookalikes import refuse_bars
from comove.io._numerals import holds_numbers, looks_like_number, to_numbers
from comove.io._pivoting import pivot
from comove.io._sessions import local_dates
from comove.io._timeline import Arrival, RepeatedDate, merge_rows
from comove.runtime._messages import listed

_NO_STOCK = re.compile(r"volume|^(?:year|quarter|month|weekday)$")


@dataclass(frozen=True, eq=False)
class Block:
    """One file's values, days x stocks, oldest first, and the field that each stock's came from."""

    values: np.ndarray
    dates: pd.Index
    tickers: list[str]
    fields: list[str]
    arrival: Arrival | None = None


def arrange(table: Table, hints: Hints, stock: str) -> Block:
    """The prices in a table. If it holds one stock and does not say which, that is ``stock``."""
    layout = _Layout(table, hints)
    try:
        return layout.block(stock)
    except RepeatedDate as error:
        if layout.ticker_column is not None or not layout.dates_repeat():
            raise
        raise ValueError(f"{error}, or name the column of tickers with ticker_column=") from None


class _Layout:
    """A table's rows of data, and what each of its columns is for."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.hints, self.decimal, self.header = hints, table.decimal, table.header
        self.names = table.header.names
        self.keys = [names.key(name) for name in self.names]
        self.cells = _rows_of_data(table)
        self.numeric = [dtype.kind in "fiu" for dtype in self.cells.dtypes.tolist()]
        self.columns = [at for at in range(len(self.names)) if at != self.header.date]
        self.labels = self._labels()
        self._drop_nameless_columns()
        self.ticker_column = self._find_tickers()

    def block(self, stock: str) -> Block:
        if self.ticker_column is not None:
            return self._long(self.ticker_column)
        if self.header.tickers is not None:
            return self._by_field(
                {at: (self.header.tickers[at], self.names[at]) for at in self.columns}
            )
        if not self.hints.wide:
            if self._one_stock():
                return self._by_field({at: (stock, self.names[at]) for at in self.columns})
            if joined := self._joined_names():
                return self._by_field(joined)
            if self.hints.field is not None:
                column_called(self.hints.field, [self.names], "field")
        return self._wide()

    def dates_repeat(self) -> bool:
        return len(self.labels.unique()) <= 0.75 * len(self.labels)

    def _labels(self) -> pd.Series:
        if self.header.date is None:
            return pd.Series(np.arange(len(self.cells)))
        labels = self.cells[self.header.date]
        time = names.first_of(("time",), self.keys)
        if time is None or time == self.header.date:
            return labels
        times = self.cells[time].astype(str).str.strip()
        if (
            self.cells[time].dtype.kind in "iu"
            and len(self.cells.columns) < 20
            and self._one_stock()
        ):
            if self.cells[time].max() <= 2400:
                times += "00"  # 930 is half past nine.
            times = times.str.zfill(6).str.replace(r"^(\d\d)(\d\d)", r"\1:\2:", regex=True)
        if not re.match(r"\d\d?:\d\d", str(times.iloc[0])):
            return labels
        self.columns.remove(time)
        return labels.astype(str) + " " + times

    def _drop_nameless_columns(self) -> None:
        """Row numbers and blank columns go. Other numbers with no name mean that cells slipped."""
        unnamed = ("", *names.ROW_NUMBERS)
        for at in [at for at in self.columns if at == 0 or self.names[at] in unnamed]:
            column = self.cells[at]
            if self.names[at] in names.ROW_NUMBERS and _only_counts(column):
                self.columns.remove(at)
                continue
            whole = at == 0 and self.numeric[at] and not (column % 1 > 0).any()
            counts = whole and len(column) >= 10 and set(np.diff(column)) == {1}
            counts = counts or (whole and self.header.tickers is not None and column.iloc[0] == 0)
            if counts or (not self.names[at] and (whole or column.isna().all())):
                self.columns.remove(at)
            elif not self.names[at] and holds_numbers(column):
                raise ValueError(
                    f"column {at + 1} has values but no name. If the numbers have decimal commas, "
                    "they need quotes or another separator"
                )

    def _find_tickers(self) -> int | None:
        """The column that says which stock each row is of, if the layout is long."""
        if self.hints.ticker_column is not None:
            return column_called(self.hints.ticker_column, [self.names], "ticker_column")
        if self.hints.wide or self.header.tickers is not None or self.header.date is None:
            return None
        near = set(edges(len(self.names))).intersection(self.columns)
        named = [
            (rank, at) for at in near if (rank := names.ticker_rank(self.names[at])) is not None
        ]
        for _, at in sorted(named):
            column = self.cells[at]
            if not holds_numbers(column.iloc[:1000]):
                return at
            # Numbers are codes, not prices, if they repeat as the dates do.
            count = column.nunique()
            if count == 1 or (0 < 2 * count <= len(column) and self.dates_repeat()):
                return at
        if not self.dates_repeat():
            return None
        words = [at for at in sorted(near) if not holds_numbers(self.cells[at])]
        words = [at for at in words if self.cells[at].nunique() > 1]
        if len(words) > 1:
            raise ValueError(
                f"the dates repeat, and any of {listed(self.names[at] for at in words)} may "
                "say which stock a row is of; name it with ticker_column="
            )
        return words[0] if words else None

    def _one_stock(self) -> bool:
        keys = [self.keys[at] for at in self.columns]
        if self.hints.field is not None:
            return self.hints.fields[0] in keys
        known = sum(key in names.FIELDS for key in keys)
        surely = not names.SURELY_FIELDS.isdisjoint(keys)
        return surely or (known >= 3 and 2 * known > len(keys)) or keys in (["last"], ["prc"])

    def _joined_names(self) -> dict[int, tuple[str, str]]:
        """Tickers and fields, if most names join the two, as AAPL.Close and Close_AAPL do."""
        text = " ".join(self.keys)
        if not any(field in text for field in (*self.hints.fields, "volume")):
            return {}
        wanted = names.FIELDS.union(self.hints.fields)
        split = {}
        for at in self.columns:
            if not self.names[at].isalnum() and (parts := _split(self.names[at], wanted)):
                split[at] = parts
        fields = {names.key(field) for _, field in split.values()}
        surely = fields & {*names.SURELY_FIELDS, *self.hints.fields[:1]}
        return split if surely and 2 * len(split) >= len(self.columns) else {}

    def _by_field(self, columns: dict[int, tuple[str, str]]) -> Block:
        """Each stock's best field that has any values."""
        ranks = {key: rank for rank, key in enumerate(self.hints.fields)}
        found = [
            (ranks[key], at, ticker, field)
            for at, (ticker, field) in columns.items()
            if ticker and (key := names.key(field)) in ranks
        ]
        if not found:
            raise self._no_field(dict.fromkeys(field for _, field in columns.values()))
        _refuse_repeats([f"{ticker} {field}" for _, _, ticker, field in found])
        values = self._numbers([at for _, at, _, _ in found])
        empty = np.isnan(values).all(axis=0)
        best: dict[str, int] = {}
        for at in sorted(range(len(found)), key=lambda at: (empty[at], found[at][0])):
            best.setdefault(found[at][2], at)
        tickers = list(dict.fromkeys(ticker for ticker, _ in columns.values() if ticker in best))
        chosen = [best[ticker] for ticker in tickers]
        fields = ["" if empty[at] else found[at][3] for at in chosen]
        return self._in_order(values[:, chosen], self.labels, tickers, fields)

    def _wide(self) -> Block:
        columns = [at for at in self.columns if self.numeric[at] or self._of_prices(at)]
        columns = [at for at in columns if not _NO_STOCK.search(self.keys[at])]
        if "month" in self.keys:  # Otherwise DAY is a ticker.
            columns = [at for at in columns if self.keys[at] != "day"]
        if not columns:
            raise ValueError("no column holds numbers")
        tickers = [self.names[at] for at in columns]
        _refuse_repeats(tickers)
        block = self._in_order(self._numbers(columns), self.labels, tickers, [""] * len(columns))
        if not self.hints.wide and self.hints.given == "prices":
            refuse_bars(block.values, tickers)
        return block

    def _of_prices(self, at: int) -> bool:
        """Whether a column of text is one of prices, however spoilt, rather than of remarks."""
        known = self.cells[at].dropna()
        if known.empty:
            return True
        if holds_dates(known) and not str(known.iloc[0]).isdigit():
            if self.header.date is None or known.astype(str).equals(self.labels.astype(str)):
                return False
            raise ValueError(
                f"column {at + 1} holds dates of its own; give the stocks one column of dates, or "
                "a file each"
            )
        text = "".join(str(cell).strip() for cell in known.unique()[:50])
        return holds_numbers(known) or 2 * sum(map(str.isdigit, text)) > len(text)

    def _long(self, ticker_column: int) -> Block:
        others = [at for at in self.columns if at != ticker_column]
        columns = [at for key in self.hints.fields for at in others if self.keys[at] == key]
        if not columns:
            columns = [at for at in others if holds_numbers(self.cells[at])]
            if self.hints.field or len(columns) != 1 or self.keys[columns[0]] in names.FIELDS:
                raise self._no_field(self.names[at] for at in others)
        stocks = self.cells[ticker_column]
        numbers = self._numbers(columns)
        # CRSP puts a minus sign on a price that is the midpoint of the bid and the ask.
        np.abs(numbers, out=numbers, where=[self.keys[at] == "prc" for at in columns])
        values, labels, tickers, best, cells = pivot(self.labels, stocks, numbers)
        fields = [self.names[columns[at]] for at in best]
        return self._in_order(values, labels, tickers, fields, cells)

    def _numbers(self, columns: list[int]) -> np.ndarray:
        percent = self.hints.given.endswith("percent")
        return to_numbers(self.cells, columns, self.names, self.decimal, percent)

    def _no_field(self, fields: Iterable[str]) -> ValueError:
        among = listed(fields, 12)
        if self.hints.field is not None:
            return ValueError(f"field= names no column: {self.hints.field!r} is not among {among}")
        what = "closing prices" if self.hints.given == "prices" else "returns"
        keys = {*self.keys}
        if self.hints.given == "prices" and keys.intersection(names.RETURNS):
            return ValueError('it holds returns; say which with given="simple", "log" or "percent"')
        return ValueError(
            f"none of {among} is known to hold {what}; name the one that does with field=, or pass "
            "wide=True if each is a stock"
        )

    def _in_order(
        self,
        values: np.ndarray,
        labels: pd.Series | pd.Index,
        tickers: list[str],
        fields: list[str],
        cells: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Block:
        if self.header.date is None:
            return Block(values, pd.RangeIndex(len(values)), tickers, fields)
        dates = pd.Index(labels)
        if isinstance(dates, pd.CategoricalIndex):
            dates = dates.astype(dates.categories.dtype)
        dated = dates.notna()
        if not dated.all():
            undated = np.argwhere(~np.isnan(values[~dated]))
            if undated.size:
                raise ValueError(f"a row has a price for {tickers[undated[0, 1]]} but no date")
            values, dates = values[dated], dates[dated]
        if dates.empty:
            raise ValueError("it has no rows of prices")
        stamps = parse_dates(dates, self.hints.dayfirst, self.hints.date_format)
        days = local_dates(stamps, values)
        dates = (stamps.instants if days is None else days).as_unit("us")
        arrival = Arrival(stamps.instants, dates)
        if cells is not None:
            rows = (dated.cumsum() - 1)[cells[0]]
            arrival = Arrival(stamps.instants[rows], dates[rows], cells[1])
        return Block(*merge_rows(values, dates, pd.Index(tickers)), tickers, fields, arrival)


def _rows_of_data(table: Table) -> pd.DataFrame:
    """The cells without blank rows, or the notes that may follow the last row of numbers."""
    cells, date = table.cells, table.header.date
    anchor = cells[date or 0]
    if anchor.hasnans:
        cells = cells.dropna(how="all").copy()
    end = len(cells)
    while end and not looks_like_date(label := str(cells[date or 0].iloc[end - 1]).strip()):
        prose = re.search(r"[a-z]:|[a-z]+ [a-z]+ [a-z]|©", label)
        if not prose and any(looks_like_number(str(cell).strip()) for cell in cells.iloc[end - 1]):
            break
        end -= 1
    if not end:
        raise ValueError("it has no rows of prices")
    return cells if end == len(cells) else cells.iloc[:end].copy()


def _only_counts(column: pd.Series) -> bool:
    steady = column.is_monotonic_increasing or column.is_monotonic_decreasing
    return column.dtype.kind in "iu" and (steady or column.min() == 0)


def _split(name: str, fields: frozenset[str]) -> tuple[str, str] | None:
    """A name as a ticker and a field, taking the longest field at either end."""
    name = name.strip("()'\" ")
    cuts = list(re.finditer(r"['\"]?, ?['\"]?|[ ._:|-]+", name))
    halves = [(name[: cut.start()], name[cut.end() :]) for cut in cuts]
    pairs = [pair for left, right in halves for pair in ((left, right), (right, left))]
    known = [(ticker, field) for ticker, field in pairs if ticker and names.key(field) in fields]
    return max(known, key=lambda pair: len(pair[1]), default=None)


def _refuse_repeats(labels: list[str]) -> None:
    if len(set(labels)) < len(labels):
        raise ValueError(
            f"column {Counter(labels).most_common(1)[0][0]!r} appears twice; remove one, or, if "
            "the header has a row of fields, name the price with field="
        )
