"""CSV and its kin. The first rows say how to read the rest, which is one call to pandas."""

import codecs
import csv
import io
import warnings
from collections import Counter
from pathlib import Path
from typing import IO

import pandas as pd

from comove.io import _limits as limits
from comove.io import _names as names
from comove.io._headers import FIRST_ROWS, Header, Rows, Table, edges, find_header, padded
from comove.io._hints import Hints
from comove.io._numerals import MISSING, decimal_mark, looks_like_number

# In order of preference: where semicolons or tabs separate the cells, commas may lie within them.
_SEPARATORS = "\t;|, "
_ENCODINGS = ("utf_8", "utf_16", "cp1252")
_LONGEST_ROW = 40 * limits.MAX_STOCKS


def read_text(content: bytes, hints: Hints, path: Path | None = None) -> Table:
    """The table in some text. Given the ``path`` that holds it, pandas can use several threads."""
    # pandas skips decoding only if the name is spelled "utf-8".
    encoding = codecs.lookup(hints.encoding or _encoding(content)).name
    try:
        lines = _first_lines(io.TextIOWrapper(io.BytesIO(content), encoding))
        separator = _separator(lines)
        records = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        rows = padded([list(map(str.strip, record)) for record in records])
        header = find_header(rows, hints)
        width = len(header.names)
        # Short rows are padded, so only a count of the lines bounds a wide table's size.
        if len(content) * width > limits.MAX_CELLS:
            limits.check_shape(content.count(b"\n") or content.count(b"\r"), width - 1)
        _refuse_cut_short(content, separator, records[header.start : -1])
        words = _columns_of_words(header, rows[header.start :], hints)
        decimal = hints.decimal or _decimal(rows[header.start :], {*words, header.date}, separator)
        # Words stay as they are written: NA and 0050 are tickers.
        marks = {at: [""] if at in words else MISSING for at in range(width)} if words else MISSING
        # A wide or small table is quickest in one piece. In pieces, a large one takes less memory.
        in_pieces = len(content) > (2**20 if width < 100 else 2**25)
        plain = header.start == 1 and len(records[0]) == width
        with warnings.catch_warnings():
            # A column that is part text is converted, or refused, cell by cell later.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            cells = pd.read_csv(
                path if path and in_pieces else io.BytesIO(content),
                compression=None,
                encoding=encoding,
                sep=separator,
                # Either kind of skipping slows pandas by a third, so is asked for only if needed.
                skipinitialspace=separator == " " or f"{separator} " in "".join(lines),
                skiprows=None if plain else header.start,
                header=0 if plain else None,
                names=range(width),
                dtype=dict.fromkeys(words, str) or None,
                keep_default_na=False,
                na_values=marks,
                # While the mark is unknown, a number with either one stays text.
                decimal=decimal or "\x01",
                low_memory=in_pieces,
            )
    except UnicodeError:
        raise ValueError(f"it is not {encoding} text; name its encoding with encoding=") from None
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(
            f"it is malformed: {str(error).rpartition('error: ')[2].strip()}"
        ) from None
    return Table(header, cells, decimal)


def _encoding(content: bytes) -> str:
    import charset_normalizer

    matches = charset_normalizer.from_bytes(content, cp_isolation=list(_ENCODINGS), threshold=1.0)
    # Its ranking judges prose, and among numbers it can put "Ã‰" before "É".
    possible = {name for match in matches for name in match.could_be_from_charset}
    for encoding in _ENCODINGS:
        if encoding in possible:
            return encoding
    raise ValueError("it is not UTF-8, UTF-16 or Windows text; name its encoding with encoding=")


def _first_lines(stream: IO[str]) -> list[str]:
    """Enough lines to get past any titles. Titles are short, so a few long lines will do."""
    lines: list[str] = []
    long = 0
    while len(lines) < FIRST_ROWS and long < 10 and (line := stream.readline(_LONGEST_ROW)):
        if len(line) == _LONGEST_ROW:
            raise ValueError(f"a row is longer than the limit of {_LONGEST_ROW:,} characters")
        if "\0" in line:
            raise ValueError("it is not text, or is in an encoding that encoding= must name")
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


def _refuse_cut_short(content: bytes, separator: str, records: Rows) -> None:
    """A download that stopped within a row may have stopped within a price."""
    last = content[content.rfind(b"\n") + 1 :].rpartition(b"\r")[2]
    widths = Counter(map(len, filter(None, records)))
    if len(widths) == 1 and last[:1].isdigit() and last.count(separator.encode()) + 1 < min(widths):
        raise ValueError("it ends in the middle of a row, as if cut short; remove its last line")


def _columns_of_words(header: Header, rows: Rows, hints: Hints) -> set[int]:
    """The columns that pandas must not take for numbers."""
    words = {header.date} if header.date is not None and hints.date_format else set()
    asked = hints.ticker_column and names.key(hints.ticker_column)
    for at in edges(len(header.names)):
        name = header.names[at]
        known = [row[at] for row in rows[:4] if row[at] not in MISSING]
        wordy = 2 * sum(map(looks_like_number, known)) < len(known)
        named = (asked and names.key(name) == asked) or names.ticker_rank(name) is not None
        if at != header.date and (named or wordy):
            words.add(at)
    return words


def _decimal(rows: Rows, skipped: set[int | None], separator: str) -> str | None:
    """The decimal mark, if the first rows show it."""
    sample = rows[: 1 + 2000 // len(rows[0])]
    columns = (cells for at, cells in enumerate(zip(*sample, strict=True)) if at not in skipped)
    numbers = [cell for cells in columns for cell in cells]
    if mark := decimal_mark(numbers):
        return mark
    # 1.234 is a fraction, unless semicolons or a 987 beside it suggest that it may be thousands.
    doubt = separator == ";" or (separator != "," and any(map(str.isdigit, numbers)))
    return "." if "." in "".join(numbers) and not doubt else None
