"""Text, sheets and frames as one thing: a grid of cells that have no meaning yet."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np
import pandas as pd

from comove._dates import looks_like_date
from comove.io import _limits as limits
from comove.io._files import DAMAGE, File
from comove.io._numerals import MISSING, decimal_mark
from comove.io._options import Hints, Unsettled
from comove.io._vendors import role_of
from comove.runtime._messages import listed

Rows = list[list[str]]

# The header must lie within these.
FIRST_ROWS = 64
# In order of preference: where semicolons or tabs separate the cells, commas may lie within them.
_SEPARATORS = "\t;|, "
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LEGACY_ENCODINGS = ("gbk", "cp932", "cp949", "cp1251", "big5", "cp1250", "cp1254")
# No Western word has three accented letters in a row, and almost any other, misread, does.
_GARBLED = re.compile(r"[^\x00-\x7f]{3}")
_USUAL_MARKS = ("", "NA", "NaN", "null", "#N/A")
_LONGEST_ROW = 40 * limits.MAX_STOCKS


class Grid(Protocol):
    """``head`` is the first rows as text, all of one width.

    In messages, the row at position 0 is ``unit`` number ``first``. A frame knows that its data
    begins at ``start``.
    """

    title: str
    head: Rows
    unit: str
    first: int
    start: int | None

    def cells(self, start: int, words: set[int], decimal: str | None) -> pd.DataFrame:
        """The rows from ``start`` on, labelled by position. ``words`` are not to be numbers."""

    def decimal(self, rows: Rows, skipped: set[int]) -> str | None:
        """The decimal mark, if these rows show it."""

    def require_legible(self, texts: Iterable[str]) -> None:
        """Refuse names that were decoded by a guess, and came out garbled."""


def grids_of(file: File, hints: Hints) -> Sequence[Grid]:
    """A file's one grid, or a workbook's sheets: the one that was asked for, or all."""
    if isinstance(file.content, str) or file.format not in (".xlsx", ".xls"):
        return [_only_grid(file, hints)]
    try:
        sheets = _sheets(file.content, file.format)
    except (*DAMAGE, KeyError, SyntaxError) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None
    if hints.sheet is not None and hints.sheet not in sheets:
        raise ValueError(f"sheet= names no sheet: {hints.sheet!r} is not among {listed(sheets)}")
    return [SheetGrid(title, sheets[title]) for title in sheets if hints.sheet in (None, title)]


def as_text(cell: object) -> str:
    """A cell as it was typed, without spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None or cell is pd.NA or cell != cell else str(cell).removesuffix(".0")


class _TypedGrid:
    """A grid whose numbers are numbers already, and whose text needed no decoding."""

    title, unit, first = "", "row", 1
    start: int | None = None

    def decimal(self, rows: Rows, skipped: set[int]) -> str | None:
        return None

    def require_legible(self, texts: Iterable[str]) -> None:
        pass


class FrameGrid(_TypedGrid):
    """A frame, with its column labels as the first rows and its index among the columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        levels = [frame.columns.get_level_values(at) for at in range(frame.columns.nlevels)]
        index = frame.index.set_names([None] * frame.index.nlevels).to_frame(index=False)
        numbered = frame.index.dtype.kind in "iu" and frame.index.name is None
        if isinstance(frame.index, pd.RangeIndex) or (numbered and frame.index.min() < 1000):
            index = index.iloc[:, :0]
        front = [name or "" for name in frame.index.names[: index.shape[1]]]
        above = [
            [*(front if at == 0 else [""] * len(front)), *each] for at, each in enumerate(levels)
        ]
        self._cells = pd.concat([index, frame.reset_index(drop=True)], axis=1, ignore_index=True)
        self._above = above
        self.first = -len(above)
        # With no number in it, the frame may be a file that was read with part of its header.
        numeric = frame.select_dtypes("number") if frame.shape[1] < 2000 else frame
        self.start = len(above) if numeric.head(FIRST_ROWS).notna().any(axis=None) else None
        shown = FIRST_ROWS if self.start is None else FIRST_ROWS // 4
        self.head = _as_rows([*above, *self._cells.head(shown).to_numpy(object).tolist()])

    def cells(self, start: int, words: set[int], decimal: str | None) -> pd.DataFrame:
        if start < len(self._above):
            rows = [*self._above[start:], *self._cells.to_numpy(object).tolist()]
            return pd.DataFrame(rows, dtype=object)
        return self._cells.iloc[start - len(self._above) :].reset_index(drop=True)


class SheetGrid(_TypedGrid):
    """A sheet of a workbook."""

    def __init__(self, title: str, sheet: Callable[[], Iterable[Sequence[object]]]) -> None:
        self.title, self._sheet = title, sheet
        self.head = _as_rows(islice(self._rows(), FIRST_ROWS))

    def cells(self, start: int, words: set[int], decimal: str | None) -> pd.DataFrame:
        width, rows = len(self.head[0]), []
        for count, row in enumerate(islice(self._rows(), start, None)):
            if len(row) > width or count % 1000 == 0:
                limits.check_shape(count, (width := max(width, len(row))) - 1, copies=8)
            rows.append(row)
        padded = [(*row, *[None] * (width - len(row))) for row in rows]
        return pd.DataFrame(padded, columns=range(width), dtype=object).infer_objects()

    def _rows(self) -> Iterator[Sequence[object]]:
        try:
            yield from self._sheet()
        except (*DAMAGE, SyntaxError) as error:
            raise ValueError(f"it is damaged or cut short ({error})") from None


class TextGrid:
    """CSV and its kin. The first rows say how to read the rest, which is one call to pandas."""

    title, unit, first = "", "line", 1
    start: int | None = None

    def __init__(self, file: File, encoding: str | None) -> None:
        self._path, self._guessed = file.path, encoding is None
        if isinstance(file.content, str):
            self._content, encoding = file.content.encode(), "utf-8"
        else:
            self._content = file.content
            encoding = encoding or ("utf-8" if file.content.isascii() else None)
        # pandas skips decoding only if the name is spelled "utf-8".
        self._encoding = codecs.lookup(encoding or self._guess_encoding()).name
        try:
            lines = _first_lines(self._text())
            self._separator = _separator(lines)
            self._records = list(self._split(lines))
        except UnicodeError:
            raise self._wrong_encoding(f"it is not {self._encoding} text") from None
        except csv.Error as error:
            raise ValueError(f"it is malformed: {error}") from None
        if any("\0" in line for line in lines):
            raise NotText("it is not text, or is in an encoding that encoding= must name")
        self._spaced = self._separator == " " or f"{self._separator} " in "".join(lines)
        self.head = _padded([list(map(str.strip, record)) for record in self._records])

    def cells(self, start: int, words: set[int], decimal: str | None) -> pd.DataFrame:
        width, content = len(self.head[0]), self._content
        # Short rows are padded, so only a count of the lines bounds a wide table's size.
        if len(content) * width > limits.MAX_CELLS:
            lines = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
            limits.check_shape(lines or content.count(b"\r"), width - 1)
        self._refuse_cut_short(self._records[start:-1])
        try:
            # A large table is quicker in pieces, on several threads. Each column's type is then
            # stated, or pandas would warn of pieces that differ.
            if self._path and len(content) > (2**20 if width < 100 else 2**25):
                with suppress(ValueError):  # There may be text further down.
                    return self._read(
                        start, width, words, decimal, self._types(start, words, decimal)
                    )
            try:
                return self._read(start, width, words, decimal)
            except pd.errors.ParserError:
                # What stands below the table may be wider than it.
                lengths = list(map(len, self._split(self._text())))
                limits.check_shape(len(lengths), max(lengths) - 1)
                return self._read(start, max(lengths), words, decimal)
        except UnicodeError:
            raise self._wrong_encoding(f"it is not {self._encoding} text") from None
        except (csv.Error, pd.errors.ParserError) as error:
            cause = str(error).rpartition("error: ")[2].strip()
            raise ValueError(f"it is malformed: {cause}") from None

    def decimal(self, rows: Rows, skipped: set[int]) -> str | None:
        sample = zip(*rows[: 1 + 2000 // len(self.head[0])], strict=True)
        numbers = [cell for at, cells in enumerate(sample) if at not in skipped for cell in cells]
        if mark := decimal_mark(numbers):
            return mark
        # 1.234 is a fraction, unless semicolons or a 987 beside it suggest thousands.
        separator = self._separator
        doubt = separator == ";" or (separator != "," and any(map(str.isdigit, numbers)))
        return "." if "." in "".join(numbers) and not doubt else None

    def require_legible(self, texts: Iterable[str]) -> None:
        if self._guessed and self._encoding == "cp1252" and _GARBLED.search("\n".join(texts)):
            raise self._wrong_encoding("its names are garbled as Windows-1252 text")

    def _types(self, start: int, words: set[int], decimal: str | None) -> dict[int, type]:
        """Each column's type, as the first rows show it."""
        number = re.compile(rf"-?\d+(?:{re.escape(decimal or '')}\d*)?(?:e-?\d+)?")
        types: dict[int, type] = {}
        for at, cells in enumerate(zip(*self.head[start : start + 8], strict=True)):
            if at not in words and all(cell in MISSING or number.fullmatch(cell) for cell in cells):
                types[at] = float
            elif at or at in words or not looks_like_date(cells[0]):
                types[at] = str  # Left to itself, pandas reads the dates three times as fast.
        return types

    def _read(
        self,
        start: int,
        width: int,
        words: set[int],
        decimal: str | None,
        types: dict[int, type] | None = None,
    ) -> pd.DataFrame:
        # Words stay as they are written: NA and 0050 are tickers.
        # Each mark costs pandas time in every column, and one that it lacks is still found later.
        usual = [*MISSING.intersection(chain(_USUAL_MARKS, *(row[:500] for row in self.head)))]
        marks = {at: [""] if at in words else usual for at in range(width)} if words else usual
        plain = start == 1 and len(self._records[0]) == width
        return pd.read_csv(
            self._path if types else io.BytesIO(self._content),
            compression=None,
            encoding=self._encoding,
            sep=self._separator,
            # Either kind of skipping slows pandas by a third, so is asked for only if needed.
            skipinitialspace=self._spaced,
            skiprows=None if plain else start,
            header=0 if plain else None,
            names=range(width),
            skip_blank_lines=False,
            dtype=types or dict.fromkeys(words, str) or None,
            keep_default_na=False,
            na_values=marks,
            # While the mark is unknown, a number with either one stays text.
            decimal=decimal or "\x01",
            low_memory=bool(types),
        )

    def _text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self._content), self._encoding)

    def _split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True)

    def _guess_encoding(self) -> str:
        import charset_normalizer

        matches = charset_normalizer.from_bytes(self._content, cp_isolation=_ENCODINGS, threshold=1)
        if not matches:
            raise self._wrong_encoding("it is not UTF-8, UTF-16 or Windows-1252 text")
        # Its own ranking judges prose, and among numbers it can put "Ã‰" before "É".
        return min((match.encoding for match in matches), key=_ENCODINGS.index)

    def _wrong_encoding(self, cause: str) -> ValueError:
        """An error that offers the encoding in which the first words are a vendor's, if any is."""

        def known(encoding: str) -> int:
            words = re.split(r"[\t\r\n,;|\"]", self._content[:2000].decode(encoding, "replace"))
            return sum(role_of(word) is not None for word in words if not word.isascii())

        if b"\0" in self._content[:2000]:
            return NotText(f"{cause}; if it is text at all, name its encoding with encoding=")
        best = max(_LEGACY_ENCODINGS, key=known)
        example = f'encoding="{best}"' if known(best) else "encoding=, such as gbk, cp932 or cp1251"
        trial = {"encoding": best} if known(best) else {}
        return Unsettled(f"{cause}; name its encoding with {example}", **trial)

    def _refuse_cut_short(self, records: Rows) -> None:
        """A download that stopped within a row may have stopped within a price."""
        last = self._content[self._content.rfind(b"\n") + 1 :].rpartition(b"\r")[2]
        widths = Counter(map(len, filter(None, records)))
        cells = last.count(self._separator.encode()) + 1
        if len(widths) == 1 and last[:1].isdigit() and cells < min(widths):
            raise ValueError(
                "it ends in the middle of a row, as if cut short; remove its last line"
            )


class NotText(ValueError):
    """These bytes are no text in any encoding that was tried."""


def _only_grid(file: File, hints: Hints) -> Grid:
    if isinstance(file.content, bytes) and file.format != ".csv":
        return FrameGrid(_stored_frame(file.content, file.format))
    try:
        return TextGrid(file, hints.encoding)
    except NotText as error:
        if file.name or isinstance(file.content, str):
            raise
        # Parquet is otherwise known by its name, and a stream in memory has none.
        try:
            return FrameGrid(_stored_frame(file.content, ".parquet"))
        except ValueError:
            raise error from None


def _stored_frame(content: bytes, format: str) -> pd.DataFrame:
    import pyarrow
    from pyarrow import dataset

    try:
        if format == ".dta":
            return pd.read_stata(io.BytesIO(content))
        if format == ".sas7bdat":
            return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding="infer")
        kind = dataset.ParquetFileFormat() if format == ".parquet" else dataset.IpcFileFormat()
        stored = kind.make_fragment(pyarrow.py_buffer(content))
        rows, columns = stored.count_rows(), len(stored.physical_schema)
    except Exception as error:  # Each reader has errors of its own for a damaged file.
        raise ValueError(f"it is damaged, or is no {format} file ({error})") from None
    limits.check_shape(rows, columns - 1)
    return stored.to_table().to_pandas()


def _sheets(content: bytes, format: str) -> dict[str, Callable[[], Iterable[Sequence[object]]]]:
    """For each of a workbook's sheets, a function that goes through its rows."""
    if format == ".xls":
        import xlrd

        try:
            old = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
        except Exception as error:
            raise ValueError(f"it is a damaged or a locked Excel file ({error})") from None

        def value(cell: Any) -> object:
            if cell.ctype == xlrd.XL_CELL_DATE:
                return xlrd.xldate_as_datetime(cell.value, old.datemode)
            return None if cell.value == "" or cell.ctype == xlrd.XL_CELL_ERROR else cell.value

        rows = {sheet.name: [list(map(value, row)) for row in sheet] for sheet in old.sheets()}
        return {name: rows[name].__iter__ for name in rows}
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record a size that is too small.
    return {sheet.title: partial(sheet.iter_rows, values_only=True) for sheet in book.worksheets}


def _as_rows(rows: Iterable[Iterable[object]]) -> Rows:
    return _padded([list(map(as_text, row)) for row in rows])


def _padded(rows: Rows) -> Rows:
    width = max(map(len, rows), default=0)
    limits.check_shape(0, width - 1)
    return [row + [""] * (width - len(row)) for row in rows]


def _first_lines(stream: io.TextIOWrapper) -> list[str]:
    """Enough lines to get past any titles. Titles are short, so a few long lines will do."""
    lines: list[str] = []
    long = 0
    while len(lines) < FIRST_ROWS and long < 10 and (line := stream.readline(_LONGEST_ROW)):
        if len(line) == _LONGEST_ROW:
            raise ValueError(f"a row is longer than the limit of {_LONGEST_ROW:,} characters")
        lines.append(line.removeprefix("\ufeff"))
        long += len(line) > 400
    return lines


def _separator(lines: list[str]) -> str:
    """The first separator that most of the rows share."""
    last = [line.strip("\n ") for line in lines if line.strip()][-9:]
    for separator in _SEPARATORS:
        if 2 * sum(separator in line for line in last) > len(last):
            return separator
    return ","
