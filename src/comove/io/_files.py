"""From what the user names to the files in it: folders are listed, and archives unpacked."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, TypeAlias

import pandas as pd
import puremagic

from comove.io import _limits as limits
from comove.io._audit import Note
from comove.panel import Frame

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "FilePath | Iterable[FilePath] | IO[str] | IO[bytes] | Frame | pd.Series"

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_SYNONYMS = {".pq": ".parquet", ".arrow": ".feather", ".ipc": ".feather", ".ftr": ".feather"}
# What puremagic calls the formats that it knows. A workbook is a zip archive to it.
_BY_CONTENT = {".gz": ".gz", ".bz2": ".bz2", ".xz": ".xz", ".xlsx": ".zip", ".zip": ".zip"}
_BY_CONTENT |= {".xls": ".xls", ".doc": ".xls"}
_BY_NAME = (".parquet", ".feather", ".dta", ".sas7bdat", ".tar")
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".zip", ".tgz"),
    *(*_DECOMPRESSORS, *_BY_NAME, *_SYNONYMS),
)
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, OSError)
_DEEPEST = 4
# A stream that holds more than this is measured before the rest of it is kept.
_HELD_ON_TRUST = 2**27


class File(NamedTuple):
    """A file's bytes, or its text if it was opened as text.

    ``path`` is where those very bytes lie on disk, if they do. A ``member`` of an archive of
    several files need not be a table.
    """

    name: str
    content: bytes | str
    format: str = ""
    path: Path | None = None
    member: bool = False

    @property
    def stock(self) -> str:
        """The file's name without its folders and endings."""
        return _stem(PurePath(self.name)) or "price"


def is_frame(source: object) -> bool:
    """Whether this is a pandas or polars frame, or a series of numbers and not of paths."""
    numbers = isinstance(source, pd.Series) and source.dtype.kind in "fiu"
    return numbers or hasattr(source, "collect") or hasattr(source, "columns")


def list_files(source: Any) -> tuple[list[Path | File], list[Note]]:
    """The files that ``source`` names, and a note of any that a folder holds in vain.

    A stream can be read but once, so it is read now.
    """
    if hasattr(source, "read"):
        name = getattr(source, "name", "")
        return [File(name if isinstance(name, str) and name[:1] != "<" else "", _all(source))], []
    files: list[Path | File] = []
    others: list[str] = []
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    for name in source if several else [source]:
        if not isinstance(name, str | os.PathLike):
            raise ValueError(
                "expected a path, a list of paths, an open file or one frame, not "
                + type(source).__name__
                + (f" of {type(name).__name__}" if several else "")
            )
        path = Path(name).expanduser()
        if path.is_dir():
            inside = sorted((file for file in path.iterdir() if _visible(file)), key=_stem)
            tables = [file for file in inside if file.suffix.lower() in SUFFIXES and file.is_file()]
            if not tables:
                raise ValueError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}")
            files += tables
            others += sorted(file.name for file in set(inside).difference(tables))
        elif path.is_file():
            files.append(path)
        else:
            with path.open("rb") as pipe:
                files.append(File(str(path), _all(pipe)))
    limits.check_files(len(files))
    text = f"files left out, whose names do not end as a table's: {', '.join(others)}"
    return files, [Note("ignored", text)] if others else []


def unpack(file: Path | File, depth: int = 0) -> Iterator[File]:
    """The file with its format, or what it holds if it is compressed or an archive."""
    if isinstance(file, Path):
        limits.check_bytes(file.stat().st_size)
        file = File(str(file), file.read_bytes(), path=file.absolute())
    if isinstance(file.content, str):
        yield file
        return
    if depth > _DEEPEST:
        raise ValueError("it holds archives within archives; unpack it first")
    try:
        for inner in _contents(
            file._replace(format=_format(file.name, file.content)), file.content
        ):
            yield from [inner] if inner.format else unpack(inner, depth + 1)
    except DAMAGE as error:
        raise ValueError(f"it is damaged or cut short ({error})") from None


def _format(name: str, content: bytes) -> str:
    suffix = PurePath(name).suffix.lower()
    found = set()
    with suppress(puremagic.PureError):
        # Plain text is spared the search, which takes longer than reading a small file.
        if re.search(rb"[^\t\r\n -~]", content[:512]):
            found = {match.extension for match in puremagic.magic_string(content[:4096])}
    known = [_BY_CONTENT[each] for each in _BY_CONTENT if each in found]
    named = _SYNONYMS.get(suffix, suffix)
    return known[0] if known else named if named in _BY_NAME else ".csv"


def _contents(file: File, content: bytes) -> Iterator[File]:
    if file.format in _DECOMPRESSORS:
        if file.format == ".gz":
            # The last four bytes say how much it holds, unless it was cut short.
            limits.check_bytes(min(int.from_bytes(content[-4:], "little"), 1032 * len(content)))
        name = file.name.removesuffix(file.format)
        name = name.removesuffix(".tgz") + ".tar" * name.endswith(".tgz")
        stream = _DECOMPRESSORS[file.format](io.BytesIO(content))
        yield File(name, _decompressed(stream), member=file.member)
    elif file.format == ".zip":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            names = archive.namelist()
            if "[Content_Types].xml" in names:
                yield file._replace(format=".xlsx")
            elif any(member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError("it needs a password; unpack it first")
            else:
                yield from _members(
                    file, [name for name in names if name[-1:] != "/"], archive.open
                )
    elif file.format == ".tar":
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
            limits.check_bytes(sum(member.size for member in tar))
            yield from _members(file, [each.name for each in tar if each.isfile()], tar.extractfile)
    else:
        yield file


def _members(archive: File, names: list[str], opened: Callable[[str], Any]) -> Iterator[File]:
    names = sorted(
        filter(lambda name: _visible(PurePath(name)), names), key=lambda n: _stem(PurePath(n))
    )
    limits.check_files(len(names))
    for name in names:
        yield File(
            f"{archive.name or 'archive'}/{name}", opened(name).read(), member=len(names) > 1
        )


def _decompressed(stream: IO[bytes]) -> bytes:
    content = stream.read(_HELD_ON_TRUST)
    limits.check_bytes(len(content))
    if len(content) < _HELD_ON_TRUST:
        return content
    limits.check_bytes(stream.seek(limits.MAX_FILE_BYTES + 1))
    stream.seek(0)
    return stream.read()


def _all(stream: Any) -> Any:
    """All of a stream, which may not know its own size."""
    pieces, size = [stream.read(0)], 0
    while piece := stream.read(2**22):
        pieces.append(piece)
        limits.check_bytes(size := size + len(piece))
    return pieces[0].join(pieces)


def _visible(path: PurePath) -> bool:
    """Excel and macOS leave files of their own beside the ones they open."""
    return not path.name.startswith((".", "~$"))


def _stem(path: PurePath) -> str:
    while path.suffix.lower() in SUFFIXES:
        path = path.with_suffix("")
    return path.name
