"""From a table in any layout to a block, with a column for each stock."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from comove._dates import DateError, parse_dates
from comove._frames import holds_dates
from comove.io import _columns as stock_columns
from comove.io._audit import Note
from comove.io._blocks import EXACT, Block, Layer
from comove.io._fields import Across, Fields, Spread, refuse_repeats
from comove.io._grids import as_text
from comove.io._headers import column_called
from comove.io._long import Pivot, dates_repeat, find_line_column, find_ticker_column
from comove.io._numerals import Reading, holds_numbers, is_missing
from comove.io._options import Hints, Unsettled
from comove.io._ordering import Order, RepeatedDate
from comove.io._table import Table, is_odd
from comove.io._vendors import Role, key, role_of
from comove.runtime._messages import listed


def arrange(table: Table, hints: Hints, stock: str) -> Block:
    """The values in a table. If it holds one stock and does not say which, that is ``stock``."""
    return _Layout(table, hints).block(table.header.stock or stock)


class _Layout:
    """What each of a table's columns is for."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints, self.header = table, hints, table.header
        self.names, self.notes = table.header.names, list(table.notes)
        self.columns = [at for at in range(len(self.names)) if at != self.header.date]
        self.reading: Reading = "flags" if hints.flags else "prices"
        if hints.given != "prices":
            self.reading = "percent" if hints.given.endswith("percent") else "returns"
        self._drop_nameless_columns()
        self.labels = self._labels()

    def block(self, stock: str) -> Block:
        table, hints, tickers = self.table, self.hints, self.header.tickers
        column = find_ticker_column(table, self.columns, self.labels, hints)
        if column is not None or (self._has_lines() and self._one_stock()):
            pivot = Pivot(table, self.columns, column, self.labels, hints, stock)
            self.notes += pivot.notes
            return self._by_field(pivot)
        try:
            if tickers is not None:
                self._leave_out(
                    [at for at in self.columns if is_missing(tickers[at]) and tickers[at] != "NA"],
                    "with no ticker",
                )
                pairs = [(tickers[at], self.names[at]) for at in self.columns]
            elif hints.wide:
                return self._wide()
            elif self._one_stock():
                pairs = [(stock, self.names[at]) for at in self.columns]
            elif joined := stock_columns.joined_names(
                [self.names[at] for at in self.columns], hints.field, self.header.part
            ):
                pairs = joined
            else:
                return self._wide()
            columns = dict(zip(self.columns, pairs, strict=True))
            return self._by_field(Across(table, self.labels, columns))
        except RepeatedDate as error:
            if hints.wide or not dates_repeat(self.labels):
                raise
            raise ValueError(
                f"{error}, or name the column of tickers with ticker_column="
            ) from None

    def _has_lines(self) -> bool:
        if self.hints.line_column is not None:
            return True
        plain = self.hints.wide or self.header.tickers or len(self.names) > 100
        return not plain and find_line_column(self.table, self.columns, self.hints) is not None

    def _one_stock(self) -> bool:
        if self.header.stock:
            return True
        if self.hints.field is not None:
            return key(self.hints.field).lower() in (
                key(self.names[at]).lower() for at in self.columns
            )
        numeric = [at for at in self.columns if self.table.numeric[at] or self._of_prices(at)]
        names = [self.names[at] for at in numeric]

        def read(name: str) -> np.ndarray:
            return self.table.numbers([numeric[names.index(name)]], "lenient")[:, 0]

        bars = stock_columns.are_bars(names) and not stock_columns.are_namesakes(names, read)
        return bars or self.hints.adjust_by is not None

    def _labels(self) -> pd.Series:
        if self.header.date is None:
            return pd.Series(np.arange(len(self.table.cells)))
        labels = self.table.column(self.header.date)
        time = next((at for at in self.columns[:16] if key(self.names[at]) == "time"), None)
        if time is None:
            return labels
        times = self.table.column(time).map(as_text)
        others = [self.names[at] for at in self.columns if at != time and self.table.numeric[at]]
        if times.str.fullmatch(r"\d{1,6}").all() and stock_columns.are_bars(others):
            times += "00" * bool(times.astype(int).max() <= 2400)  # 930 is half past nine.
            times = times.str.zfill(6).str.replace(r"^(\d\d)(\d\d)", r"\1:\2:", regex=True)
        if not re.match(r"\d\d?:\d\d", str(times.iloc[0])):
            return labels
        self.columns.remove(time)
        days = labels.astype(str).str.replace(r"\.0$| 00:00:00$", "", regex=True)
        return (days + " " + times).where(labels.notna())

    def _drop_nameless_columns(self) -> None:
        """Row numbers and blank columns go. Other numbers with no name mean that cells slipped."""
        table, date = self.table, self.header.date or 0
        for at in range(len(self.names), len(table.numeric)):
            if (filled := table.column(at).notna()).any():
                raise ValueError(
                    f"{table.place(int(filled.argmax()))} has more cells than the header has "
                    "names. If numbers have commas in them, they need quotes or another separator"
                )
        counters, words = [], []
        unnamed = {"", *stock_columns.ROW_NUMBERS}
        for at in [at for at in self.columns if at < max(date, 1) or self.names[at] in unnamed]:
            column, name = table.column(at), self.names[at]
            if not name and column.isna().all():
                self.columns.remove(at)
            elif self._counts_rows(at):
                counters.append(at)
            elif not name and holds_numbers(column):
                raise ValueError(
                    f"column {self.header.offset + at + 1} has a value on "
                    f"{table.place(int(column.notna().argmax()))} but no name. If the numbers "
                    "have decimal commas, they need quotes or another separator"
                )
            elif not name and not dates_repeat(table.column(date)):
                words.append(at)
        self._leave_out(counters, "as row numbers")
        self._leave_out(words, "with no name and no numbers")

    def _counts_rows(self, at: int) -> bool:
        """Whether a column that is nameless or stands first holds row numbers."""
        column, name = self.table.column(at), self.names[at]
        if not self.table.numeric[at] or (column % 1 > 0).any() or role_of(name) == "ticker":
            return False
        in_front = at < max(self.header.date or 0, 1)
        if name in stock_columns.ROW_NUMBERS:
            steady = column.is_monotonic_increasing or column.is_monotonic_decreasing
            return bool(steady or column.min() == 0)
        if in_front and (not name or (self.header.tickers is not None and column.iloc[0] == 0)):
            return True
        return bool((column.diff() == 1).sum() > max(8 if name else 4, 0.7 * len(column)))

    def _leave_out(self, columns: Sequence[int], why: str, action: str = "read") -> None:
        if columns:
            names = (self.names[at] or f"number {self.header.offset + at + 1}" for at in columns)
            self.notes.append(
                Note(action, f"columns left out {why}: {', '.join(dict.fromkeys(names))}")
            )
            gone = set(columns)
            self.columns = [at for at in self.columns if at not in gone]

    def _of_prices(self, at: int) -> bool:
        """Whether a column of text is one of prices, however spoilt, rather than of remarks."""
        known = self.table.column(at).dropna()
        if known.empty or self.hints.flags:
            return True
        if holds_dates(known) and not str(known.iloc[0]).isdigit():
            return False
        text = "".join(str(cell).strip() for cell in known.unique()[:50])
        letters = self.reading in ("returns", "percent") and len(text) <= known.nunique()
        return letters or holds_numbers(known) or 2 * sum(map(str.isdigit, text)) > len(text)

    def _wide(self) -> Block:
        table, hints = self.table, self.hints
        for option, name in ("field", hints.field), ("line_column", hints.line_column):
            if name is not None:
                column_called(name, [self.names], option)
        text = [at for at in self.columns if not table.numeric[at] and not self._of_prices(at)]
        if hints.date_column is None:
            self._refuse_other_dates(text)
        self._leave_out(text, "that hold no numbers", "ignored")
        failed = [at for at in self.columns if self.names[at][:1] in "#$"]
        failed = [at for at in failed if is_missing(self.names[at])]
        self._leave_out(failed, "that are the vendor's errors", "ignored")
        if not self.columns:
            raise ValueError("no column holds numbers")
        tickers = [self.names[at] for at in self.columns]
        refuse_repeats(tickers)
        values = table.numbers(self.columns, self.reading)
        order, ordered = self._order(pd.Index(self.labels), values, tickers, table.place)
        values = ordered(values, True)
        if not hints.wide:
            values, tickers = self._only_stocks(values, tickers, order.dates)
        layers: dict[Role, Layer] = {"close": Layer(values, [""] * len(tickers))}
        return Block(order.dates, tickers, layers, notes=self.notes, clock=order.clock)

    def _refuse_other_dates(self, text: list[int]) -> None:
        """Stop at a second column of dates that is not plainly the first again, or a remark."""
        if (date := self.header.date) is None:
            return
        namesakes = [at for at in self.columns if self.names[at] == self.names[date]]
        for at in text + namesakes:
            own = self.table.column(at).dropna()
            dated = 2 * len(own) > len(self.labels) and (at in namesakes or holds_dates(own))
            if dated and not own.astype(str).equals(self.labels.dropna().astype(str)):
                raise ValueError(
                    f"column {self.header.offset + at + 1} holds dates of its own. Put each column "
                    "of dates before its stocks, or name the one for all of them with date_column="
                )

    def _only_stocks(
        self, values: np.ndarray, tickers: list[str], dates: pd.Index
    ) -> tuple[np.ndarray, list[str]]:
        kinds = {
            at: stock_columns.helps_only(tickers[at], values[:, at], dates)
            for at in stock_columns.may_help(tickers)
        }
        if any(kinds.values()):
            columns, kept = self.columns, [at for at in range(len(tickers)) if not kinds.get(at)]
            for kind in dict.fromkeys(filter(None, kinds.values())):
                self._leave_out([columns[at] for at in kinds if kinds[at] == kind], f"as {kind}")
            values, tickers = values[:, kept], [tickers[at] for at in kept]
        if self.hints.given == "prices":
            stock_columns.refuse_bars(values, tickers)
        self.notes += stock_columns.odd_names(tickers)
        return values, tickers

    def _by_field(self, spread: Spread) -> Block:
        fields = Fields(spread, self.names, self.hints)
        layers = fields.layers(self.reading)
        quotes = Block(spread.labels, spread.tickers, layers).quotes()
        order, ordered = self._order(
            spread.labels, quotes, spread.tickers, spread.place, spread.cells
        )
        for role, layer in layers.items():
            layers[role] = Layer(ordered(layer.values, role in EXACT), layer.fields)
        if order.clock is not None and order.clock.intraday and not spread.lines:
            layers.pop("volume", None)  # A minute with no trade is no halt.
        fields.weigh_others(layers, ordered)
        columns = list(filter(None, spread.fields))
        return Block(
            order.dates, spread.tickers, layers, spread.lines, columns, self.notes, order.clock
        )

    def _order(
        self,
        labels: pd.Index,
        quotes: np.ndarray,
        tickers: list[str],
        place: Callable[[int], str],
        cells: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> tuple[Order, Callable[[np.ndarray, bool], np.ndarray]]:
        """The order of time, and a function that puts values in it, and may check repeats."""
        if self.header.date is None:
            return Order(pd.RangeIndex(len(labels))), lambda values, exact: values
        if isinstance(labels, pd.CategoricalIndex):
            labels = labels.astype(labels.categories.dtype)
        rows: Sequence[int] | np.ndarray = range(len(labels))
        if labels.dtype.kind == "O":
            # A line of spaces, or a heading such as "March", has no price.
            empty = np.flatnonzero(np.isnan(quotes[:, 0]))
            empty = empty[np.isnan(quotes[empty]).all(axis=1)]
            if odd := [at for at in empty if is_odd(as_text(labels[at]))]:
                labels = labels.where(~np.isin(np.arange(len(labels)), odd))
        if labels.hasnans:
            for row, column in np.argwhere(~np.isnan(quotes) & labels.isna()[:, None])[:1]:
                raise ValueError(f"{place(row)} has a price for {tickers[column]} but no date")
            places = listed(map(place, np.flatnonzero(labels.isna())[:20].tolist()), 20)
            self.notes.append(Note("read", f"{places} left out, with no date and no price"))
            rows = dated = np.flatnonzero(labels.notna())
            if not len(dated):
                raise ValueError("it has no rows of prices")
            labels, cells = labels[rows], cells and (dated.searchsorted(cells[0]), cells[1])
        part = rows if len(rows) < len(quotes) else slice(None)
        try:
            stamps = parse_dates(labels, self.hints.dayfirst, self.hints.date_format)
        except DateError as error:
            texts = list(map(as_text, labels))
            fits = [(error.text in text) + 2 * (error.text == text) for text in texts]
            row = rows[fits.index(max(fits))]
            raise Unsettled(f"on {place(row)}, {error}", **error.trial) from None
        order = Order.of(stamps, quotes[part], cells, self.hints.clock)
        self.notes += order.notes

        def ordered(values: np.ndarray, exact: bool) -> np.ndarray:
            return order.apply(values[part], tickers if exact else None, lambda at: place(rows[at]))

        return order._replace(dates=order.dates.as_unit("us")), ordered
