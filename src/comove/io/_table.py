"""A grid's rows of data, apart from the titles, notes and other tables around them."""

import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from comove._dates import looks_like_date
from comove.io._audit import Note
from comove.io._grids import Grid, Rows, as_text
from comove.io._headers import Header, NoTable, edges, find_headers
from comove.io._numerals import Reading, is_missing, looks_like_number, to_numbers
from comove.io._options import Hints, Unsettled
from comove.io._vendors import IDENTIFIERS, key, meanings
from comove.runtime._messages import listed

_PROSE = re.compile(r"[^\W\d]:|[^\W\d]{2} [^\W\d]+ [^\W\d]|©|^\D*$")
# More rows than this with values and no date are not strays: the dates ran out.
_MOST_STRAYS = 10
Found = TypeVar("Found")


class Table:
    """The cells below one header. Rows are labelled by their position below it, and columns from 0.

    ``notes`` says what was left out around them.
    """

    def __init__(
        self, grid: Grid, header: Header, cells: pd.DataFrame, decimal: str | None
    ) -> None:
        self.grid, self.header, self._decimal = grid, header, decimal
        self.notes: list[Note] = []
        if header.titles:
            first = listed(filter(None, header.titles[0]), 2)
            more = f", and {len(header.titles) - 1} more" if len(header.titles) > 1 else ""
            self.notes.append(Note("read", f"left out above the table: the row {first!r}{more}"))
        self.cells = cells
        dtypes = cells.dtypes.tolist()
        self.numeric = [dtype.kind in "fiu" for dtype in dtypes]
        nullable = any(hasattr(dtype, "na_value") and dtype.kind in "fiu" for dtype in set(dtypes))
        self._missing = {"na_value": np.nan} if nullable else {}
        self._keep_rows_of_data()
        self._floats: np.ndarray | None = None
        self._others = {
            at: self.cells[at] for at, is_number in enumerate(self.numeric) if not is_number
        }

    def place(self, row: int) -> str:
        """Where a row of ``cells`` stands in the file, such as "line 12"."""
        return f"{self.grid.unit} {self.cells.index[row] + self.header.start + self.grid.first}"

    def column(self, at: int) -> pd.Series:
        """One column's cells."""
        return self.cells[at] if self.numeric[at] else self._others[at]

    def numbers(self, columns: Sequence[int], reading: Reading) -> np.ndarray:
        """Some columns as float64, or a ValueError that names a cell that is no number."""
        if self._floats is None:
            # pandas keeps each column of a file apart, and takes far longer to select or drop one
            # than to convert them all, so the others are overwritten instead.
            for at in self._others:
                self.cells[at] = np.nan
            self._floats = self.cells.to_numpy(np.float64, **self._missing)
        run = list(columns) == list(range(columns[0], columns[-1] + 1))
        values = self._floats[:, columns[0] : columns[-1] + 1] if run else self._floats[:, columns]
        if written := [position for position, at in enumerate(columns) if at in self._others]:
            text = np.concatenate([self._others[columns[at]].to_numpy(object) for at in written])

            def where(cell: int) -> str:
                column, row = divmod(cell, len(values))
                return f"column {self.header.names[columns[written[column]]]!r}, {self.place(row)}"

            values = values if values.flags.owndata else values.copy("K")
            numbers = to_numbers(text, self._decimal, reading, where)
            values[:, written] = numbers.reshape((len(values), -1), order="F")
        return values

    def _keep_rows_of_data(self) -> None:
        labels = self.cells[self.header.date or 0]
        if labels.hasnans:
            # Blank lines after a plain table cost no search.
            tail = int(labels.iloc[-64:].notna()[::-1].argmax())
            if tail and self.cells.iloc[-tail:].isna().all(axis=None):
                self.cells, labels = self.cells.iloc[:-tail].copy(), labels.iloc[:-tail]
        if len(labels) and (
            labels.hasnans or not any(self.numeric) or is_odd(as_text(labels.array[-1]))
        ):
            self._leave_out_odd_rows(labels)
        if self.cells.empty:
            raise NoTable("it has no rows of prices")

    def _leave_out_odd_rows(self, labels: pd.Series) -> None:
        if self.header.date is None and any(self.numeric):
            odd = self.cells.loc[:, self.numeric].isna().all(axis=1).to_numpy()
        else:
            codes, texts = labels.factorize()
            odd = np.array([*(is_odd(as_text(text)) for text in texts.tolist()), True])[codes]
        keep = ~odd
        positions = np.flatnonzero(odd)
        positions = positions[self.cells.iloc[positions].notna().any(axis=1)]
        rows = [list(map(as_text, row)) for row in self.cells.iloc[positions].to_numpy(object)]
        kinds = dict(zip(positions.tolist(), map(self._kind, rows), strict=True))
        keep[[at for at, kind in kinds.items() if kind == "data"]] = True

        # A header within the table begins another, unless it is this table's own, merely repeated.
        headers = [at for at, kind in kinds.items() if kind in ("header", "repeat")]
        for at in (at for at in headers if keep[:at].any() and keep[at:].any()):
            begin = int(np.flatnonzero(keep[:at])[-1]) + 1
            if kinds[at] == "header" or "text" in (kinds.get(row) for row in range(begin, at)):
                text = f"the first of several tables; all from {self.place(begin)} on is left out"
                self.notes.append(Note("chosen", text))
                keep[begin:], kinds = False, {row: kinds[row] for row in kinds if row < begin}
                break
        # A stray row of values among the data is refused later. Around the data, it is left out.
        inside = np.maximum.accumulate(keep) & np.maximum.accumulate(keep[::-1])[::-1]
        strays = [at for at, kind in kinds.items() if kind == "values" and not inside[at]]
        for at, kind in kinds.items():
            keep[at] |= kind == "values" and (inside[at] or len(strays) > _MOST_STRAYS)
        for action, which, why in (
            ("ignored", [at for at in strays if not keep[at]], "with values but no date"),
            ("read", [at for at in kinds if kinds[at] not in ("data", "values")], "with no prices"),
        ):
            if which:
                self.notes.append(
                    Note(action, f"{listed(map(self.place, which), 20)} left out, {why}")
                )
        self.cells = self.cells[keep].copy()

    def _kind(self, row: list[str]) -> str:
        """What a row is whose label is not plainly a date."""
        date = self.header.date
        label = "" if date is None else row[date]
        others = [cell for at, cell in enumerate(row) if at != date and not is_missing(cell)]
        names = [name for at, name in enumerate(self.header.names) if at != date and name]
        if others and others == names and not looks_like_number(label):
            return "repeat"
        valued = any(looks_like_number(cell) or cell in ("TRUE", "FALSE") for cell in others)
        if valued and not re.search(r"[^\W\d]:|©", row[date or 0]):
            undated = date is not None and (is_missing(label) or _PROSE.search(label))
            return "values" if undated else "data"
        return "header" if len(others) > 1 and all(cell.count(" ") < 2 for cell in row) else "text"


def tables_of(grids: Sequence[Grid], hints: Hints) -> list[Table]:
    """The table in the one grid that has one, or a table for each stock that has its own dates."""
    found, faults = [], []
    for grid in grids:
        try:
            found.append((grid, find_headers(grid, hints)))
        except NoTable as fault:
            faults.append(fault)
    if not found:
        raise next((fault for fault in faults if fault.trial), faults[0])
    grid, headers = one_sheet(found, [grid.title for grid, _ in found])
    start = headers[0].start
    words = {at + each.offset for each in headers for at in _words(each, grid.head[start:], hints)}
    dates = {each.date + each.offset for each in headers if each.date is not None}
    decimal = hints.decimal or grid.decimal(grid.head[start:], words | dates)
    cells = grid.cells(start, words, decimal)
    if len(headers) == 1:
        tables = [Table(grid, headers[0], cells, decimal)]
    else:
        tables = list(filter(None, (_part(grid, each, cells, decimal) for each in headers)))
        if not tables:
            raise NoTable("it has no rows of prices")
        for each in headers:
            if not any(table.header is each for table in tables):
                name = each.stock or listed(filter(None, each.names))
                tables[0].notes.append(Note("ignored", f"{name} left out, with no dated row"))
    if others := [each.title for each in grids if each is not grid and any(map(any, each.head))]:
        tables[0].notes.append(Note("read", f"sheets left out, with no table: {', '.join(others)}"))
    return tables


def one_sheet(found: Sequence[Found], titles: list[str]) -> Found:
    """What was found in a workbook, if that was in just one of its sheets."""
    if len(found) > 1:
        raise Unsettled(
            f"several sheets hold tables ({listed(titles)}); choose with sheet=", sheet=titles[0]
        )
    return found[0]


def _part(grid: Grid, header: Header, cells: pd.DataFrame, decimal: str | None) -> Table | None:
    part = cells.iloc[:, header.offset : header.offset + len(header.names)]
    try:
        return Table(grid, header, part.set_axis(range(part.shape[1]), axis=1).copy(), decimal)
    except NoTable:
        return None


def is_odd(label: str) -> bool:
    """Whether a row's label may be something other than a date or a number."""
    plain = label.lstrip("-")[:1].isdigit() and not re.search(r"[^\W\d]{4}", label)
    return not (plain or looks_like_date(label))


def _words(header: Header, rows: Rows, hints: Hints) -> set[int]:
    """The columns that pandas must not take for numbers."""
    words = {header.date} if header.date is not None and hints.date_format else set()
    asked = {key(str(name)).lower() for name in (hints.ticker_column, hints.line_column) if name}
    near = [at for at in edges(len(header.names)) if at != header.date]
    known = meanings(tuple(header.names))
    for at in near:
        name = header.names[at]
        cells = [row[at + header.offset] for row in rows[:4]]
        cells = [cell for cell in cells if not is_missing(cell)]
        cells = [] if cells and looks_like_number(cells[0]) else cells
        named = name in known and known[name].role in (*IDENTIFIERS, "line")
        wordy = 2 * sum(map(looks_like_number, cells)) < len(cells)
        if named or wordy or (asked and key(name).lower() in asked):
            words.add(at)
    return words
