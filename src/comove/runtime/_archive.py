"""Storing a tree of arrays, labels and plain values as one .npz file, with no pickle.

The member ``header`` is JSON: the format's name and version, what kind of thing is stored, and the
tree. In the tree, ``{"array": name}`` stands for another member. docs/storage.md has the details.
"""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from comove.runtime._files import written_whole
from comove.runtime._memory import require_memory

VERSION = 1


def write_archive(path: str | os.PathLike[str], kind: str, content: dict[str, Any]) -> None:
    """Write ``content`` whole or not at all."""
    arrays: dict[str, Any] = {}
    header = {"format": "comove", "version": VERSION, "kind": kind}
    header["content"] = _encoded(content, arrays, "")
    with written_whole(path) as temporary, temporary.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
        file.flush()
        if temporary.is_file():
            os.fsync(file.fileno())


@contextmanager
def read_archive(path: str | os.PathLike[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield what kind of thing is stored, and its content.

    If the block finds that the content is not what that kind needs, the file is called damaged.
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            archive: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
            require_memory(
                sum(part.file_size for part in archive.zip.infolist()), f"Loading {path}"
            )
            header = json.loads(archive["header"].tobytes())
            version, known = header["version"], header["format"] == "comove"
        except _FAULTS:
            known = False
        if not known:
            raise ValueError(f"{path} is not a file that comove saved, or it has been cut short")
        if version != VERSION:
            raise ValueError(
                f"{path} has format version {version}, and this comove reads up to version "
                f"{VERSION}; upgrade comove"
            )
        try:
            yield header["kind"], _decoded(header["content"], archive)
        except _FAULTS as error:
            raise ValueError(f"{path} is damaged: {error}") from None


_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError),
)


def _encoded(value: Any, arrays: dict[str, Any], name: str) -> Any:
    def part(inner: Any, key: object) -> Any:
        return _encoded(inner, arrays, f"{name}/{key}".lstrip("/"))

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [part(item, at) for at, item in enumerate(value)]
    if isinstance(value, tuple):
        return {"tuple": part(list(value), "")}
    if isinstance(value, dict):
        return {"dict": {key: part(item, key) for key, item in value.items()}}
    if isinstance(value, pd.DataFrame):
        return {"table": part({key: pd.Index(column) for key, column in value.items()}, "")}
    if isinstance(value, pd.Index):
        return {"index": part(_index_parts(value), "")}
    raise ValueError(
        f"{value!r} cannot be saved: a label must be text, a number, a tuple or a pandas date"
    )


def _index_parts(index: pd.Index) -> dict[str, Any]:
    parts = {"names": list(index.names), "dtype": str(index.dtype)}
    if isinstance(index, pd.DatetimeIndex):
        zone = None if index.tz is None else str(index.tz)
        instants = (index if zone is None else index.tz_convert(None)).to_numpy()
        return parts | {"dtype": "datetime", "zone": zone, "values": instants}
    if isinstance(index, pd.PeriodIndex):
        return parts | {"values": index.asi8}
    plain = isinstance(index.dtype, np.dtype) and index.dtype.kind != "O"
    return parts | {"values": index.to_numpy() if plain else index.tolist()}


def _decoded(value: Any, archive: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    [(tag, inner)] = value.items()
    if tag == "array":
        return archive[inner]
    if tag == "dict":
        return {key: _decoded(item, archive) for key, item in inner.items()}
    builders: dict[str, Any] = {"tuple": tuple, "table": _table, "index": _index}
    return builders[tag](_decoded(inner, archive))


def _table(columns: dict[str, pd.Index]) -> pd.DataFrame:
    return pd.DataFrame(
        {key: pd.Series(column, dtype=column.dtype) for key, column in columns.items()}
    )


def _index(parts: dict[str, Any]) -> pd.Index:
    names, dtype, values = parts["names"], parts["dtype"], parts["values"]
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(values, names=names)
    if dtype == "datetime":
        dates = pd.DatetimeIndex(values, name=names[0])
        return dates.tz_localize("UTC").tz_convert(parts["zone"]) if parts["zone"] else dates
    if dtype.startswith("period"):
        return pd.Index(
            pd.arrays.PeriodArray(values, dtype=pd.api.types.pandas_dtype(dtype)), name=names[0]
        )
    return pd.Index(
        values, dtype=None if dtype == "str" else dtype, name=names[0], tupleize_cols=False
    )
