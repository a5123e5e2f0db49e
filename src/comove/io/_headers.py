"""Finding a table among a grid's first rows: where it starts, its names and its dates."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from comove._dates import counts_dates, looks_like_date
from comove.io._grids import Grid, Rows
from comove.io._numerals import is_missing, looks_like_number
from comove.io._options import Hints, Unsettled
from comove.io._vendors import FIELDS, IDENTIFIERS, is_sure, key, meanings, role_of
from comove.runtime._messages import listed

# In a very wide table, only the columns near the edges are searched for dates and words.
_EDGE = 16
# The last rows with numbers in them say which columns hold dates.
_SAMPLE = 12
_PLAIN_PRICES = re.compile(r"(?:(?:\d*\.\d+|\d{0,4})\n)*")
_PRICES = ("adjusted", "close")


class NoTable(Unsettled):
    """These rows hold no table of dated values."""


@dataclass(frozen=True)
class Header:
    """What stands above a table, whose data begins at row ``start`` and column ``offset``.

    Where a header has two levels, ``names`` holds the fields and ``tickers`` the other level.
    A ``part`` of a table has dates of its own, and may be one ``stock``'s. ``titles`` are the rows
    above that are not used.
    """

    start: int
    names: list[str]
    tickers: list[str] | None
    date: int | None
    offset: int = 0
    stock: str = ""
    titles: Sequence[list[str]] = ()
    part: bool = False


def edges(width: int) -> list[int]:
    """The columns in which to look for anything but prices."""
    return [*range(min(width, _EDGE)), *range(max(width - _EDGE, _EDGE), width)]


def find_headers(grid: Grid, hints: Hints) -> list[Header]:
    """A grid's header, or one for each part of it where stocks have dates of their own."""
    rows, start = grid.head, grid.start
    if not any(map(any, rows)):
        raise NoTable("it is empty")
    numeric = [*islice(filter(_has_a_number, rows[start:][::-1]), _SAMPLE)][::-1]
    columns = edges(len(rows[0]))
    dated = _date_columns(numeric, columns) or _date_columns(rows[start or 1 :][-_SAMPLE:], columns)
    if start is None:
        start = _below_titles(rows, dated) if dated else _below_fullest_row(rows)
        start = max(start, -grid.first)
    if not any(map(any, rows[start:])):
        raise NoTable("it has no rows of prices")
    above, data = [_unescaped(row) for row in rows[:start] if any(row)], rows[start:]
    if above and _decimals(above[-1]):
        start = max(at for at in range(start) if any(rows[at]))
        above = []
    if hints.names is not None:
        return [_named(hints, start, above, rows[start:], dated)]
    if not above:
        example = ["date"][: len(dated)] + [f"stock{at + 1}" for at in range(len(rows[0]))]
        raise NoTable(
            "it has no header; name its columns with names=, as in "
            'names="date,open,high,low,close,volume"',
            names=tuple(example[: len(rows[0])]),
            wide=True,
        )
    grid.require_legible(above[-1])
    above = [_over_row_names(row, dated, data) for row in above]
    _refuse_dates_across(above[-1], dated, hints)
    if hints.dates and (parts := _own_dates(start, above, data, dated, hints)):
        return parts
    # Commas cut a sentence into cells, which can reach beyond the table.
    empty = [at for at, name in enumerate(above[-1]) if not (name or any(row[at] for row in data))]
    beyond = [row for row in above if any(row[at] for at in empty)]
    prose = [row for row in beyond if re.search(r"\b[a-z]+ [a-z]+\b", " ".join(row[:_EDGE]))]
    above = [row for row in above if row not in prose]
    date = _choose_date_column(above, data, dated, hints) if hints.dates else None
    header = _header(start, above, date, hints)
    return [replace(header, titles=[*prose, *header.titles])]


def column_called(name: str, header: Rows, option: str) -> int:
    """The position of the column that an option names, in any letter case."""
    name = str(name)
    for row in reversed(header):
        if name in row:
            return row.index(name)
        if (wanted := key(name).lower()) in (
            keys := [key(cell).lower() for cell in row]
        ) and wanted:
            return keys.index(wanted)
    raise ValueError(
        f"{option}= names no column: {name!r} is not among {listed(filter(None, header[-1]))}"
    )


def _named(hints: Hints, start: int, above: Rows, data: Rows, dated: list[int]) -> Header:
    names, width = list(hints.names or ()), len(data[0])
    if len(names) > width:
        raise ValueError(f"names= gives {len(names)} names, and there are {width} columns")
    names += [f"column {at + 1}" for at in range(len(names), width)]
    date = _choose_date_column([names], data, dated, hints) if hints.dates else None
    return Header(start, names, None, date, titles=above)


def _has_a_number(row: list[str]) -> bool:
    return any(looks_like_number(row[at]) for at in reversed(edges(len(row))))


def _date_columns(rows: Rows, columns: Sequence[int]) -> list[int]:
    """The columns that look like dates. Bare digits may be prices or codes, so they come last."""
    written, digits = [], []
    for column in columns:
        cells = [row[column] for row in rows]
        if _PLAIN_PRICES.fullmatch("\n".join([*cells, ""])):
            continue
        found = [cell for cell in cells if len(cell) > 5 and looks_like_date(cell)]
        if found and not found[0].isdigit() and 3 * len(found) >= len(cells):
            written.append(column)
        elif (found and len(found) >= max(0.8 * len(cells) - 1, 0.5 * len(cells))) or counts_dates(
            cells
        ):
            digits.append(column)
    return written + digits


def _below_titles(rows: Rows, dated: list[int]) -> int:
    date = dated[0]
    sample = next(row[date] for row in reversed(rows) if _has_a_digit(row[date]))

    def has_date(row: list[str]) -> bool:
        like_sample = row[date].isdigit() and len(row[date]) >= 5 and not looks_like_date(sample)
        return like_sample or looks_like_date(row[date])

    dates = (at for at, row in enumerate(rows) if has_date(row))
    first = next(dates, len(rows) - 1)
    start = next((at for at in chain([first], dates) if _has_a_number(rows[at])), first)
    named = [at for at in range(start) if role_of(rows[at][date]) == "date"]
    while start:
        row = rows[start - 1]
        priceless = all(is_missing(cell) for at, cell in enumerate(row) if at != date)
        # Below the row that names the dates, a date with no price is data, and so is the reverse.
        stray = (has_date(row) or _has_a_number(row)) and named and named[-1] < start - 1
        undated = is_missing(row[date])
        if not (
            stray or (priceless and (undated or has_date(row))) or (undated and _decimals(row))
        ):
            break
        start -= 1
    return start


def _has_a_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _below_fullest_row(rows: Rows) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    return 1 + next(at for at, count in enumerate(filled) if 2 * count > max(filled) - (at == 0))


def _decimals(row: list[str]) -> bool:
    cells = [cell for cell in row[:_EDGE] if not is_missing(cell) and not looks_like_date(cell)]
    return 2 * sum(bool(re.fullmatch(r"-?\d+[.,]\d+", cell)) for cell in cells) > len(cells)


def _unescaped(row: list[str]) -> list[str]:
    """Names without the apostrophe that keeps them from being formulas, or pandas' additions."""

    def plain(cell: str) -> str:
        stem, _, count = cell.rpartition(".")
        repeated = count.isdecimal() and role_of(stem) and stem in row
        return stem if repeated else re.sub(r"^'(?=[-=+@])|^Unnamed: \d+.*", "", cell)

    return [plain(cell) if cell[:1] in "'U" or "." in cell else cell for cell in row]


def _over_row_names(row: list[str], dated: list[int], data: Rows) -> list[str]:
    """R gives its column of row names no cell in the header, which leaves the header one short."""
    if row[-1] or not all(row[:-1]) or 2 * sum(bool(cells[-1]) for cells in data) < len(data):
        return row
    at = next((at for at, cell in enumerate(row[:_EDGE]) if role_of(cell) == "date"), None)
    fits = dated[:1] in ([], [0]) if at is None else at + 1 in dated
    return ["", *row[:-1]] if fits else row


def _refuse_dates_across(names: list[str], dated: list[int], hints: Hints) -> None:
    cells = [cell for cell in names[: 2 * _EDGE] if cell]
    written = sum(looks_like_date(cell) and not cell.isdigit() for cell in cells)
    # 2008 and 200012 are tickers too, so digits count only where no dates run down.
    years = (re.match(r"(?:[A-Z]{1,2} ?)?(?:19|20)\d\d(?:$|\D)", cell) for cell in cells)
    digits = sum(map(bool, years)) + sum(map(looks_like_date, cells)) + 2 * counts_dates(cells)
    sought = hints.dates and not (dated or hints.date_column or hints.date_format)
    named = any(role_of(cell) == "date" for cell in cells)
    if written > max(1, len(cells) / 2) or (sought and not named and digits > 1):
        raise ValueError("its dates run across; transpose it, so that they run down")


def _choose_date_column(above: Rows, data: Rows, dated: list[int], hints: Hints) -> int:
    if hints.date_column is not None:
        return column_called(hints.date_column, above, "date_column")
    near = edges(len(above[0]))
    for row in reversed(above):
        known = meanings(tuple(row[at] for at in near))
        named = [(known[row[at]], at) for at in near if row[at] in known]
        fitting = [
            (at not in dated, meaning.rank, at)
            for meaning, at in named
            if meaning.role == "date" and (at in dated or _may_be_date(row[at], data[0][at]))
        ]
        unnamed = [at for at in dated if row[at] not in known and not data[0][at].isdigit()]
        if fitting and not (min(fitting)[0] and unnamed):
            return min(fitting)[-1]
    dated = [at for at in dated if role_of(above[-1][at]) not in (*IDENTIFIERS, *FIELDS)] or [
        at for at in dated if not data[0][at].isdigit() or role_of(above[-1][at]) == "other"
    ]
    written = [at for at in dated if not data[-1][at].isdigit() and not data[0][at].isdigit()]
    if len(written) > 1:
        raise Unsettled(
            f"more than one column holds dates ({listed(above[-1][at] for at in written)}); name "
            "the right one with date_column=",
            date_column=above[-1][written[0]],
        )
    if dated or hints.date_format is not None:
        return dated[0] if dated else 0
    raise NoTable(
        "no column holds dates. Name it with date_column=, or pass dates=False if there is none "
        "and the rows run from oldest to newest",
        dates=False,
    )


def _may_be_date(name: str, cell: str) -> bool:
    """A column called "Index" or "DAY" may hold row numbers or prices."""
    digits = "{0,4}" if re.search(r"(?i)date|datum|stamp", name) else "*"
    return not re.fullmatch(rf"\d{{1,3}}|-?\d{digits}[.,]\d+", cell)


def _own_dates(start: int, above: Rows, data: Rows, dated: list[int], hints: Hints) -> list[Header]:
    """A header for each column of dates and the columns after it, if each has its own stocks."""
    names, counts = above[-1], Counter(above[-1])
    if hints.ticker_column or (hints.date_column and counts[hints.date_column] == 1):
        return []
    # A stock's dates may end early, so it is the first rows that show them.
    first_rows = [*islice(filter(any, data), _SAMPLE)]
    shared = {name for name, count in counts.items() if count > 1}
    named = {at for at, name in enumerate(names) if name in shared and role_of(name) == "date"}
    if len({*named, *dated, *_date_columns(first_rows, edges(len(names)))}) < 2:
        return []
    found = {*named, *dated, *_date_columns(first_rows, range(len(names)))}
    # Prices such as 200101 are shaped like dates, so digits count only if all the dates are digits.
    written = {at for at in found if looks_like_date(data[0][at]) and not data[0][at].isdigit()}
    dates = [
        at
        for at in sorted(found)
        if role_of(names[at]) == "date"
        or (role_of(names[at]) is None and (at in written if written else _in_steps(data, at)))
    ]
    spans = list(pairwise([0, *dates[1:], len(names)]))
    priced = [any(role_of(name) in _PRICES for name in names[left:right]) for left, right in spans]
    if (
        len(dates) < 2
        or any(right - date < 2 for date, (_, right) in zip(dates, spans, strict=True))
        or any(role_of(name) in IDENTIFIERS and is_sure(name) for name in names)
        or (priced[0] and not any(priced[1:]))
    ):
        return []
    titles = _titles_of_parts(above, dates, spans)
    headers = []
    for date, (left, right), title in zip(dates, spans, titles, strict=True):
        rows = [row[left:right] for row in above]
        fields = [name for at, name in enumerate(rows[-1]) if name and at != date - left]
        # A name that the parts share is a field's, whatever its language.
        priced_part = any(role_of(name) in _PRICES and is_sure(name) for name in fields)
        if fields and not priced_part and not shared.issuperset(fields):
            headers.append(
                replace(_header(start, rows, date - left, hints), offset=left, part=True)
            )
        elif title:
            rows[-1][date - left + 1] = rows[-1][date - left + 1] or "price"
            headers.append(Header(start, rows[-1], None, date - left, left, title, part=True))
        else:
            raise ValueError(
                f"column {left + 1} begins a stock with dates of its own, but nothing above it "
                "names the stock; add a row of tickers"
            )
    return headers


def _titles_of_parts(above: Rows, dates: list[int], spans: list[tuple[int, int]]) -> list[str]:
    """Each part's stock, from the row labelled as tickers, or the last with a name for each."""
    labelled = [row for row in above if role_of(row[dates[0]]) in IDENTIFIERS and row[dates[0] + 1]]
    for row in [*labelled, *above[-2::-1], above[-1]]:
        counts = Counter(row)
        titles = [
            next((cell for cell in row[left:right] if cell and counts[cell] == 1), "")
            for left, right in spans
        ]
        if all(titles) and not any(role_of(title) and is_sure(title) for title in titles):
            return titles
    return [""] * len(spans)


def _in_steps(data: Rows, column: int) -> bool:
    """Whether a column's digits only rise, or only fall."""
    numbers = [float(row[column]) for row in data if row[column].isdecimal()]
    return len({after > before for before, after in pairwise(numbers)}) == 1


def _header(start: int, above: Rows, date: int | None, hints: Hints) -> Header:
    levels = [row for row in above if any(cell for at, cell in enumerate(row) if at != date)]
    if not levels:
        raise NoTable("no column besides the dates has a name")
    names, tickers = _levels(levels[-3:], date, hints)
    # A row with only the name of the dates in it is part of the header.
    titles = [
        row
        for row in above
        if row is not names and row is not tickers
        if row in levels or date is None or role_of(row[date]) != "date"
    ]
    if tickers is not None:
        upper = next(row for row in levels if row is names or row is tickers)
        names, tickers = (_unmerged(row) if row is upper else row for row in (names, tickers))
    return Header(start, names, tickers, date, titles=titles)


def _levels(rows: Rows, date: int | None, hints: Hints) -> tuple[list[str], list[str] | None]:
    """The row of names, and the row of tickers if the names are fields of several stocks."""
    if len(rows) == 1:
        return rows[0], None

    def cells(row: list[str]) -> list[str]:
        return [cell for at, cell in enumerate(row) if cell and at != date]

    width = max(len(cells(row)) for row in rows)
    known = [_known_share(cells(row), hints) for row in rows]
    if not any(known):
        # Below the tickers there may be a row of units or sectors.
        named = [[cell for cell in cells(row) if not is_missing(cell)] for row in rows]
        distinct = [
            row
            for row, names in zip(rows, named, strict=True)
            if len(set(names)) == max(map(len, named))
        ]
        return (distinct or rows)[-1], None
    fields = rows[max(range(len(rows)), key=lambda at: (known[at], at))]
    if any(
        role_of(cell) in IDENTIFIERS for cell in cells(fields)[len(set(cells(fields))) < width :]
    ):
        return fields, None
    # Bloomberg gives each field twice, in words and in code.
    rows = [row for row, share in zip(rows, known, strict=True) if row is fields or not share]
    if len(rows) == 1:
        return fields, None
    at = rows.index(fields)
    other = rows[at + 1] if at + 1 < len(rows) else rows[at - 1]
    repeats = len(set(cells(fields))) < width
    corner = "" if date is None else other[date]
    full = len(cells(other)) == width and (not corner or role_of(corner) == "date")
    if not (repeats or full or role_of(corner) in IDENTIFIERS):
        return fields, None
    return fields, other if any(re.search(r"\w", cell) for cell in cells(other)) else None


def _unmerged(row: list[str]) -> list[str]:
    """A merged cell holds its text in its first column only."""
    last = ""
    return [last := cell or last for cell in row]


def _known_share(cells: list[str], hints: Hints) -> float:
    """The share of a row's names that are known, or 0 unless it is plainly a row of fields."""
    if hints.field is not None and key(hints.field) in map(key, set(cells)):
        return 2
    counts, known = Counter(cells), meanings(tuple(cells))
    sure = [name for name in known if known[name].role in FIELDS and is_sure(name)]
    share = sum(counts[name] for name in known) / len(cells)
    return share if sure and (share > 0.5 or len(sure) > 2 or counts[sure[0]] > 1) else 0
