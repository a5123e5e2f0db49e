"""Writing a command's results: all of them or none, and safe to open in a spreadsheet."""

import argparse
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from comove.runtime._files import written_together

_CELLS_AT_ONCE = 100_000


@contextmanager
def output_folder(args: argparse.Namespace) -> Iterator[Path]:
    """Yield a folder whose files all move to ``args.out`` at the end, unless one is an input."""
    out = Path(args.out).expanduser()
    inputs = {Path(name).expanduser().resolve() for name in getattr(args, "files", ())}
    if out.resolve() in inputs:
        raise ValueError(f"{out} is being read from; choose another folder with --out")
    with written_together(out) as folder:
        yield folder
        written = sorted(file.name for file in folder.iterdir())
        for name in written:
            if out.resolve() / name in inputs:
                raise ValueError(f"{out / name} is an input; choose another folder with --out")
    print(f"Wrote {', '.join(written)} to {out}")


def write_csv(table: Any, path: Path, *, index: bool = True) -> None:
    """Write a frame or series as UTF-8 CSV, in which no text can be taken for a formula."""
    import pandas as pd

    frame = pd.DataFrame(table)
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    columns = [_floats_or_text(column) for _, column in frame.items()]
    step = 1 + _CELLS_AT_ONCE // len(columns)
    # to_csv writes the same text, but takes twice as long over each float.
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_as_text, frame.columns)) + os.linesep)
        for start in range(0, len(frame), step):
            cells = [_spelled(column[start : start + step]) for column in columns]
            file.write(os.linesep.join(map(",".join, zip(*cells, strict=True))) + os.linesep)


def _floats_or_text(column: Any) -> Any:
    """A series as an array: of float64 if it is that, and otherwise of the text of its cells."""
    import numpy as np

    if column.dtype == np.float64:
        return column.to_numpy()
    codes, cells = column.factorize()
    if cells.dtype.kind == "f":
        cells = cells.to_numpy()  # An Index would spell a float32 with a float64's digits.
    texts = map(_as_text, cells) if cells.dtype.kind == "O" else cells.astype(str).tolist()
    return np.array([*texts, ""], object)[codes]


def _spelled(values: Any) -> Any:
    if values.dtype.kind == "O":
        return values
    return [repr(number) if number == number else "" for number in values.tolist()]


def _as_text(cell: Any) -> str:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    text = f"'{cell}" if formula else str(cell)
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",\r\n]', text) else text
