"""Writing a command's results: all of them or none, and safe to open in a spreadsheet."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from comove.runtime.files import written_together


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
    frame = frame.reset_index(allow_duplicates=True) if index else frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            codes, cells = frame.iloc[:, position].factorize(use_na_sentinel=False)
            texts = pd.Index(list(map(_as_text, cells)), dtype=object)
            frame.isetitem(position, texts.take(codes))
    frame.rename(columns=_as_text).to_csv(path, index=False, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
