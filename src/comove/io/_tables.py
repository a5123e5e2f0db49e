"""Files and frames as tables: a header, and cells that have no meaning yet."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from comove.io import _limits as limits
from comove.io._delimited import read_text
from comove.io._headers import FIRST_ROWS, NoTable, Rows, Table, find_header, padded
from comove.io._hints import Hints
from comove.runtime._messages import listed

SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm", ".parquet", ".pq")


def read_table(source: Path | IO[Any], hints: Hints) -> Table:
    """The table in a file, whose format is known from its first bytes."""
    path = None
    if isinstance(source, Path) and source.is_file():
        limits.check_bytes(source.stat().st_size)
        content, path = source.read_bytes(), source.absolute()
    elif isinstance(source, Path):
        with source.open("rb") as pipe:
            content = _bounded(pipe)
    elif isinstance(content := _bounded(source), str):
        return read_text(content.encode(), replace(hints, encoding="utf-8"))
    try:
        if content.startswith(b"\x1f\x8b"):
            # The last four bytes of a gzip file say how much it holds.
            # Those of a file that was cut short mean nothing, hence the highest ratio there is.
            limits.check_bytes(min(int.from_bytes(content[-4:], "little"), 1032 * len(content)))
            content, path = _bounded(gzip.GzipFile(fileobj=io.BytesIO(content))), None
        if content.startswith(b"PK\x03\x04"):
            return _from_workbook(content, hints)
    except (
        EOFError,
        KeyError,
        SyntaxError,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
    ) as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or a locked Excel file; save it as .xlsx or .csv")
    if content.startswith(b"PAR1"):
        return table_of(_from_parquet(content), hints)
    return read_text(content, hints, path)


def table_of(frame: pd.DataFrame, hints: Hints) -> Table:
    """A frame as a table, with its index among the columns."""
    levels = [frame.columns.get_level_values(at) for at in range(frame.columns.nlevels)]
    index = frame.index.set_names([None] * frame.index.nlevels).to_frame(index=False)
    if isinstance(frame.index, pd.RangeIndex):
        index = index.iloc[:, :0]
    front = [name or "" for name in frame.index.names[: index.shape[1]]]
    above = [[*(front if level is levels[0] else [""] * len(front)), *level] for level in levels]
    cells = pd.concat([index, frame.reset_index(drop=True)], axis=1, ignore_index=True)
    rows = _rows_of_text([*above, *cells.head(FIRST_ROWS // 4).to_numpy(object).tolist()])
    return Table(find_header(rows, hints, start=len(above)), cells, hints.decimal)


def _bounded(stream: Any) -> Any:
    """All of a stream, which may not know its own size."""
    pieces, size = [stream.read(0)], 0
    while piece := stream.read(2**22):
        pieces.append(piece)
        limits.check_bytes(size := size + len(piece))
    return pieces[0].join(pieces)


def _rows_of_text(rows: Iterable[Iterable[Any]]) -> Rows:
    return padded([list(map(as_text, row)) for row in rows])


def as_text(cell: Any) -> str:
    """A cell as it was typed, without spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool):
        return str(cell).upper()
    return "" if cell is None or cell is pd.NA or cell != cell else str(cell).removesuffix(".0")


def _from_workbook(content: bytes, hints: Hints) -> Table:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" not in archive.namelist():
            raise ValueError("it is a zip archive, not an .xlsx workbook; unpack it first")
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if hints.sheet is not None and hints.sheet not in sheets:
        raise ValueError(f"sheet= names no sheet: {hints.sheet!r} is not among {listed(sheets)}")
    headers, faults = {}, []
    for title in sheets if hints.sheet is None else [hints.sheet]:
        sheets[title].reset_dimensions()  # Some programs record a size that is too small.
        try:
            headers[title] = find_header(
                _rows_of_text(islice(sheets[title].values, FIRST_ROWS)), hints
            )
        except NoTable as fault:
            faults.append(fault)
    if not headers:
        raise faults[0]
    if len(headers) > 1:
        raise ValueError(f"several sheets hold tables ({listed(headers)}); choose with sheet=")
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
