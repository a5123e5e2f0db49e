"""Finding a table among a file's first rows: where it starts, its names and its dates."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import pandas as pd

from comove._dates import looks_like_date
from comove.io import _limits as limits
from comove.io import _names as names
from comove.io._hints import Hints
from comove.io._numerals import MISSING, looks_like_number
from comove.runtime._messages import listed

Rows = list[list[str]]

# The header must lie within these.
FIRST_ROWS = 64
# In a very wide table, only the columns near the edges are searched for dates and words.
_EDGE = 16
# The last rows with numbers in them say which columns hold dates.
_SAMPLE = 12
_PLAIN_PRICES = re.compile(r"(?:\d{0,5}(?:\.\d+)?\n)*")


class NoTable(ValueError):
    """These rows hold no table of dated values."""


@dataclass(frozen=True)
class Header:
    """What stands above a table's first row of data, which is row ``start``.

    Where a header has two levels, ``names`` holds the fields and ``tickers`` the other level.
    """

    start: int
    names: list[str]
    tickers: list[str] | None
    date: int | None


class Table(NamedTuple):
    """``cells`` has a column for each of the header's, labelled by position."""

    header: Header
    cells: pd.DataFrame
    decimal: str | None


def padded(rows: Rows) -> Rows:
    """Rows of one width."""
    width = max(map(len, rows), default=0)
    limits.check_shape(0, width - 1)
    return [row + [""] * (width - len(row)) for row in rows]


def edges(width: int) -> list[int]:
    """The columns in which to look for anything but prices."""
    return [*range(min(width, _EDGE)), *range(max(width - _EDGE, _EDGE), width)]


def find_header(rows: Rows, hints: Hints, start: int | None = None) -> Header:
    """The header among a file's first rows, all of one width. A frame knows its ``start``."""
    if not any(map(any, rows)):
        raise NoTable("it is empty")
    columns = edges(len(rows[0]))
    numeric = [*islice(filter(_has_a_number, rows[start:][::-1]), _SAMPLE)][::-1]
    dated = _date_columns(numeric, columns) or _date_columns(rows[start or 1 :][-_SAMPLE:], columns)
    if start is None:
        start = _below_titles(rows, dated[0]) if dated else _below_fullest_row(rows)
    if not any(map(any, rows[start:])):
        raise NoTable("it has no rows of prices")
    above = [_unescaped(row) for row in rows[:start] if any(row)]
    if not above or _decimals(above[-1]):
        raise NoTable("it has no header; add a first row that names the columns")

    above = [_over_row_names(row, dated, rows[start:]) for row in above]
    date = _choose_date_column(above, rows[start:], dated, hints) if hints.dates else None
    levels = [row for row in above if any(cell for at, cell in enumerate(row) if at != date)]
    if not levels:
        raise NoTable("no column besides the dates has a name")
    return Header(start, *_levels(levels[-3:], date, hints), date)


def _has_a_number(row: list[str]) -> bool:
    return any(looks_like_number(row[at]) for at in reversed(edges(len(row))))


def _date_columns(rows: Rows, columns: list[int]) -> list[int]:
    """The columns that look like dates. Bare digits may be prices or codes, so they come last."""
    written, digits = [], []
    for column in columns:
        cells = [row[column] for row in rows]
        if _PLAIN_PRICES.fullmatch("\n".join([*cells, ""])):
            continue
        found = [cell for cell in cells if len(cell) > 5 and looks_like_date(cell)]
        if found and not found[0].isdigit() and 3 * len(found) >= len(cells):
            written.append(column)
        elif found and len(found) >= max(0.8 * len(cells) - 1, 0.5 * len(cells)):
            digits.append(column)
    return written + digits


def _below_titles(rows: Rows, date: int) -> int:
    dated = (at for at, row in enumerate(rows) if looks_like_date(row[date]))
    first = next(dated)
    start = next((at for at in chain([first], dated) if _has_a_number(rows[at])), first)
    named = [at for at in range(start) if names.key(rows[at][date]) in names.DATES]
    while start:
        row = rows[start - 1]
        has_date = looks_like_date(row[date])
        priceless = all(cell in MISSING for at, cell in enumerate(row) if at != date)
        # Below the row that names the dates, a date with no price is data, and so is the reverse.
        stray = (has_date or _has_a_number(row)) and named and named[-1] < start - 1
        if not (stray or (priceless and (not row[date] or has_date))):
            break
        start -= 1
    return start


def _below_fullest_row(rows: Rows) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    return 1 + next(at for at, count in enumerate(filled) if 2 * count > max(filled) - (at == 0))


def _decimals(row: list[str]) -> bool:
    cells = [cell for cell in row[:_EDGE] if cell]
    return 2 * sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell)) for cell in cells) > len(cells)


def _unescaped(row: list[str]) -> list[str]:
    """Names without the apostrophe that keeps them from being formulas, or pandas' stand-ins."""
    return [
        re.sub(r"^'(?=[-=+@])|^Unnamed: \d+.*", "", cell) if cell[:1] in "'U" else cell
        for cell in row
    ]


def _over_row_names(row: list[str], dated: list[int], data: Rows) -> list[str]:
    """R gives its column of row names no cell in the header, which leaves the header one short."""
    if row[-1] or not all(row[:-1]) or not any(cells[-1] for cells in data):
        return row
    at = names.first_of(names.DATES, [names.key(cell) for cell in row[:_EDGE]])
    fits = dated[:1] in ([], [0]) if at is None else at + 1 in dated
    return ["", *row[:-1]] if fits else row


def _choose_date_column(above: Rows, data: Rows, dated: list[int], hints: Hints) -> int:
    if hints.date_column is not None:
        return column_called(hints.date_column, above, "date_column")
    columns = dated or edges(len(above[0]))
    for row in reversed(above):
        at = names.first_of(names.DATES, [names.key(row[column]) for column in columns])
        if at is not None and (dated or not _small_numbers(data, columns[at])):
            return columns[at]
    written = [at for at in dated if not data[-1][at].isdigit() and not data[0][at].isdigit()]
    if len(written) > 1:
        raise ValueError("more than one column holds dates; name the right one with date_column=")
    if dated or hints.date_format is not None:
        return dated[0] if dated else 0
    if sum(map(looks_like_date, above[-1][:_EDGE])) > 1:
        raise ValueError("its dates run across; transpose it, so that they run down")
    raise NoTable(
        "no column holds dates. Name it with date_column=, or pass dates=False if there is none "
        "and the rows run from oldest to newest"
    )


def _small_numbers(data: Rows, column: int) -> bool:
    """Whether a column called "Index" or "DAY" holds row numbers or prices, rather than dates."""
    return bool(re.fullmatch(r"\d{1,3}|-?\d{0,4}[.,]\d+", data[0][column]))


def column_called(name: str, header: Rows, option: str) -> int:
    """The position of the column that an option names, in any letter case."""
    for row in reversed(header):
        if name in row:
            return row.index(name)
        if (
            at := names.first_of((names.key(name),), [names.key(cell) for cell in row])
        ) is not None:
            return at
    raise ValueError(
        f"{option}= names no column: {name!r} is not among {listed(filter(None, header[-1]))}"
    )


def _levels(rows: Rows, date: int | None, hints: Hints) -> tuple[list[str], list[str] | None]:
    """The row of names, and the row of tickers if the names are fields of several stocks."""

    def cells(row: list[str]) -> list[str]:
        return [cell for at, cell in enumerate(row) if cell and at != date]

    width = max(len(cells(row)) for row in rows)
    fields = (
        None if len(rows) == 1 else next((r for r in rows[::-1] if _fields(cells(r), hints)), None)
    )
    if fields is None:
        # Below the tickers there may be a row of units or sectors.
        distinct = [row for row in rows if len(set(cells(row))) == width]
        return (distinct or rows)[-1], None
    if any(names.key(cell) in names.TICKERS for cell in cells(fields)[1:]):
        return fields, None
    # Bloomberg gives each field twice, in words and in code.
    rows = [row for row in rows if row is fields or not _fields(cells(row), hints)]
    if len(rows) == 1:
        return fields, None
    at = rows.index(fields)
    other = rows[at + 1] if at + 1 < len(rows) else rows[at - 1]
    repeats = max(Counter(cells(fields)).values()) > 1 or len(cells(fields)) < width
    corner = "" if date is None else names.key(other[date])
    full = len(cells(other)) == width and corner in ("", *names.DATES)
    if not (repeats or full or corner in names.TICKERS):
        return fields, None
    if not any(re.search(r"\w", cell) for cell in cells(other)):
        return fields, None
    return (_unmerged(fields), other) if at + 1 < len(rows) else (fields, _unmerged(other))


def _unmerged(row: list[str]) -> list[str]:
    """A merged cell holds its text in its first column only."""
    last = ""
    return [last := cell or last for cell in row]


def _fields(cells: list[str], hints: Hints) -> bool:
    keys = [names.key(cell) for cell in cells]
    if hints.field is not None and hints.fields[0] in keys:
        return True
    return not names.SURELY_FIELDS.isdisjoint(keys)
