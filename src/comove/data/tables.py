"""Files and frames as tables: a header, and cells that have no meaning yet."""

import csv
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pandas as pd

from comove.data import limits, names
from comove.data.dates import looks_like_date
from comove.data.headers import Header, NoTable, Rows, edges, find_header
from comove.data.hints import Hints
from comove.data.numerals import MISSING, decimal_mark, looks_like_number

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".parquet", ".pq")
_FIRST_ROWS = 64
# In order of preference: where semicolons or tabs separate the cells, commas may lie within them.
_SEPARATORS = "\t;|, "
_LONGEST_ROW = 40 * limits.MAX_STOCKS


class Table(NamedTuple):
    """``cells`` has a column for each of the header's, labelled by position."""

    header: Header
    cells: pd.DataFrame
    decimal: str | None


def read_table(source: Path | IO[Any], hints: Hints) -> Table:
    """The table in a file, whose format is known from its first bytes."""
    if isinstance(source, Path):
        limits.check_bytes(source.stat().st_size)
        with source.open("rb") as stream:
            content = _bounded(stream)
    elif isinstance(source, io.TextIOBase):
        return _from_text(_bounded(source).encode(), replace(hints, encoding="utf-8"))
    else:
        content = _bounded(source)
    try:
        if content.startswith(b"\x1f\x8b"):
            # The last four bytes of a gzip file say how much it holds.
            limits.check_bytes(int.from_bytes(content[-4:], "little"))
            content = _bounded(gzip.GzipFile(fileobj=io.BytesIO(content)))
        if content.startswith(b"PK\x03\x04"):
            return _from_workbook(content, hints)
    except (EOFError, SyntaxError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or a locked Excel file; save it as .xlsx or .csv")
    if content.startswith(b"PAR1"):
        return table_of(_from_parquet(content), hints)
    return _from_text(content, hints)


def table_of(frame: pd.DataFrame, hints: Hints) -> Table:
    """A frame as a table, with its index among the columns."""
    levels = [frame.columns.get_level_values(at) for at in range(frame.columns.nlevels)]
    index = frame.index.to_frame(index=False, allow_duplicates=True)
    if isinstance(frame.index, pd.RangeIndex):
        index = index.iloc[:, :0]
    front = [name or "" for name in frame.index.names[: index.shape[1]]]
    above = [[*(front if level is levels[0] else [""] * len(front)), *level] for level in levels]
    cells = pd.concat([index, frame.reset_index(drop=True)], axis=1, ignore_index=True)
    rows = _rows_of_text([*above, *cells.head(_FIRST_ROWS // 4).to_numpy(object).tolist()])
    return Table(find_header(rows, hints, start=len(above)), cells, hints.decimal)


def _bounded(stream: IO[Any] | io.IOBase) -> Any:
    """All of a stream, which may not know its own size."""
    pieces, size = [stream.read(0)], 0
    while piece := stream.read(2**26):
        pieces.append(piece)
        limits.check_bytes(size := size + len(piece))
    return pieces[1] if len(pieces) == 2 else pieces[0].join(pieces)


def _rows_of_text(rows: Iterable[Iterable[Any]]) -> Rows:
    """Cells as stripped text, in rows of one width."""
    text = [[as_text(cell) for cell in row] for row in rows]
    width = max(map(len, text), default=0)
    limits.check_shape(0, width - 1)
    return [row + [""] * (width - len(row)) for row in text]


def as_text(cell: Any) -> str:
    """A cell as it was typed, without spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None or cell is pd.NA or cell != cell else str(cell).removesuffix(".0")


def _from_text(content: bytes, hints: Hints) -> Table:
    encoding = hints.encoding or _encoding(content)
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    try:
        lines = list(islice(iter(lambda: stream.readline(_LONGEST_ROW), ""), _FIRST_ROWS))
        if any(len(line) == _LONGEST_ROW for line in lines):
            raise ValueError(f"a row is longer than the limit of {_LONGEST_ROW:,} characters")
        if any("\0" in line for line in lines):
            raise ValueError("it is not text, or is in an encoding that encoding= must name")
        lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
        separator = _separator(lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        parsed = [(row, reader.line_num) for row in reader]
        rows = _rows_of_text(row for row, _ in parsed)
        header = find_header(rows, hints)
        limits.check_shape(max(content.count(b"\n"), 1), len(header.names) - 1)
        _refuse_cut_short(content[-_LONGEST_ROW:], separator, parsed)
        stream.seek(0)
        for _ in range(parsed[header.start - 1][1]):
            stream.readline()
        return _parse(stream, separator, header, rows[header.start :], hints)
    except UnicodeError:
        raise ValueError(f"it is not {encoding} text; name its encoding with encoding=") from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"its rows, counted from below the header, are uneven: {cause}") from None


def _encoding(content: bytes) -> str:
    import charset_normalizer

    guess = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if guess is None:
        raise ValueError(
            "it is not UTF-8, UTF-16 or Windows text; name its encoding with encoding="
        )
    return guess.encoding


def _separator(lines: list[str]) -> str:
    """The first separator that most of the rows share."""
    last = [line.strip("\n ") for line in lines if line.strip()][-9:]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in last) > len(last):
            return separator
    return ","


def _refuse_cut_short(tail: bytes, separator: str, parsed: list[tuple[list[str], int]]) -> None:
    """A download that stopped within a row may have stopped within a price."""
    last = tail[max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1 :]
    widths = Counter(len(row) for row, _ in parsed[len(parsed) // 2 : -1] if row)
    if len(widths) == 1 and last[:1].isdigit() and last.count(separator.encode()) + 1 < min(widths):
        raise ValueError("it ends in the middle of a row, as if cut short; remove its last line")


def _parse(stream: IO[str], separator: str, header: Header, rows: Rows, hints: Hints) -> Table:
    width = len(header.names)
    # Words stay as they are written: NA and 0050 are tickers.
    words = {
        at
        for at in edges(width)
        if at != header.date
        and (_may_hold_tickers(header.names[at], hints) or _words([row[at] for row in rows[:8]]))
    }
    unread = {*words, header.date}
    numbers = [
        cell for row in rows[: 1 + 2000 // width] for at, cell in enumerate(row) if at not in unread
    ]
    decimal = hints.decimal or decimal_mark(numbers)
    if decimal is None and separator != ";" and any("." in cell for cell in numbers):
        decimal = "."
    text = {at: object for at in unread if at is not None}
    cells = pd.read_csv(
        stream,
        sep=separator,
        header=None,
        names=range(width),
        dtype=text,
        # While the mark is unknown, a number with either one stays text, to be judged later.
        decimal=decimal or "\x01",
        keep_default_na=False,
        na_values={at: [""] if at in words else MISSING for at in range(width)}
        if words
        else MISSING,
        skipinitialspace=True,
        low_memory=False,
    )
    return Table(header, cells, decimal)


def _may_hold_tickers(name: str, hints: Hints) -> bool:
    asked = hints.ticker_column is not None and names.key(hints.ticker_column) == names.key(name)
    return asked or names.ticker_rank(name) is not None


def _words(cells: list[str]) -> bool:
    known = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(not looks_like_number(cell) or looks_like_date(cell) for cell in known) > len(
        known
    )


def _from_workbook(content: bytes, hints: Hints) -> Table:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" not in archive.namelist():
            raise ValueError("it is a zip archive, not an .xlsx workbook; unpack it first")
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if hints.sheet is not None and hints.sheet not in sheets:
        raise ValueError(
            f"sheet= names no sheet: {hints.sheet!r} is not among {names.listed(sheets)}"
        )
    headers, faults = {}, []
    for title in sheets if hints.sheet is None else [hints.sheet]:
        sheets[title].reset_dimensions()  # Some programs record a size that is too small.
        try:
            headers[title] = find_header(
                _rows_of_text(islice(sheets[title].values, _FIRST_ROWS)), hints
            )
        except NoTable as fault:
            faults.append(fault)
    if not headers:
        raise faults[0]
    if len(headers) > 1:
        raise ValueError(
            f"several sheets hold tables ({names.listed(headers)}); choose with sheet="
        )
    [(title, header)] = headers.items()
    width, rows = len(header.names), []
    for count, row in enumerate(islice(sheets[title].values, header.start, None)):
        if count % 1000 == 0:
            limits.check_shape(count, width - 1, copies=8)
        rows.append(row[:width])
    cells = pd.DataFrame(rows, dtype=object).reindex(columns=range(width)).infer_objects()
    return Table(header, cells, hints.decimal)


def _from_parquet(content: bytes) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError:
        raise ImportError('reading Parquet needs pyarrow: pip install ".[parquet]"') from None
    file = parquet.ParquetFile(io.BytesIO(content))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns - 1)
    return file.read().to_pandas()
