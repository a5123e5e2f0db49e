"""Writing a command's results: all of them or none, and safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from comove.runtime._files import written_together

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow

# Commands share the names of some tables, whose headers tell whose they are.
_HEADERS = {
    "analyze": {"audit.csv": b"ticker,date,finding,", "groups.csv": b"ticker,group"},
    "rolling": {"audit.csv": b"as_of,", "groups.csv": b"as_of,", "sources.csv": b"as_of,"},
}
# What only some runs write, with how each begins. An earlier run's would pass for this one's.
_OCCASIONAL = {
    "analyze": {
        "risk.csv": b"kind,id,name,",
        "exposures.csv": b"ticker,market",
        "factor_returns.csv": b"date,market",
    },
    "rolling": {"history.labels": b"PAR1"},
}


@contextmanager
def output_folder(out: str, inputs: Iterable[str], command: str) -> Iterator[Path]:
    """Yield a folder whose files all move to ``out`` at the end, as ``command``'s results.

    It refuses to replace an input, or the results of another command. It removes an earlier run's
    files that this one does not replace.
    """
    target = Path(out).expanduser()
    read = {Path(name).expanduser().resolve() for name in inputs}
    if target.resolve() in read:
        raise ValueError(f"{target} is being read from; choose another folder with --out")
    for other in _HEADERS.keys() - {command}:
        if any(begins_with(target / name, header) for name, header in _HEADERS[other].items()):
            raise ValueError(
                f"{target} holds the results of comove {other}, some of which this would replace; "
                "choose another folder with --out"
            )
    with written_together(target) as folder:
        yield folder
        written = sorted(file.name for file in folder.iterdir())
        stale = [
            name
            for name, header in _OCCASIONAL[command].items()
            if name not in written and begins_with(target / name, header)
        ]
        for name in stale:
            (folder / name).touch()  # It is emptied with the other changes, or not at all.
        for name in written + stale:
            if target.resolve() / name in read:
                raise ValueError(f"{target / name} is an input; choose another folder with --out")
    for name in stale:
        (target / name).unlink()
    removed = f", and removed an earlier run's {', '.join(stale)}" if stale else ""
    print(f"Wrote {', '.join(written)} to {target}{removed}")


def begins_with(path: Path, header: bytes) -> bool:
    """Whether there is such a file, and it begins so."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(header)) == header


def write_csv(table: pd.DataFrame | pd.Series, path: Path, *, index: bool = True) -> None:
    """Write a frame or series as UTF-8 CSV, in which no text can be taken for a formula."""
    import pandas as pd
    import pyarrow
    from pyarrow import csv as arrow_csv

    frame = pd.DataFrame(table)
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    columns, special = zip(*(_as_arrow(column) for _, column in frame.items()), strict=True)
    # Arrow writes floats ten times as fast as pandas, but quotes all text or none.
    header = io.StringIO()
    csv.writer(header).writerow(map(_as_text, frame.columns))
    options = arrow_csv.WriteOptions(
        include_header=False, quoting_style="needed" if any(special) else "none"
    )
    with path.open("wb") as file:
        file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
        arrow_csv.write_csv(
            pyarrow.table(list(columns), list(map(str, range(len(columns))))), file, options
        )


def _as_arrow(column: pd.Series) -> tuple[pyarrow.Array, bool]:
    """A column as numbers or as text, and whether any of its text needs quotes."""
    import pyarrow

    if column.dtype.kind in "fiu":
        return pyarrow.array(column), False
    codes, cells = column.factorize()
    texts = list(map(_as_text, cells)) if cells.dtype.kind == "O" else cells.astype(str).tolist()
    special = re.search(r'[",\r\n]', "".join(texts)) is not None
    return pyarrow.array(texts, pyarrow.large_string()).take(
        pyarrow.array(codes, mask=codes < 0)
    ), special


def _as_text(cell: object) -> str:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else str(cell)
