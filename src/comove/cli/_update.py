"""``comove update``: bring a folder of ``comove rolling`` up to date, as a nightly job does."""

import argparse
from pathlib import Path

from comove.cli import _by_ticker as by_ticker
from comove.cli import _options as options
from comove.cli._output import output_folder
from comove.cli._rolling import LABELS, STORED, WINDOWS, members_of, sole_writer, write_history

HELP = "add later prices to a folder that comove rolling wrote, and refit if that is due"

_CHANGES = {"members": WINDOWS["members"], "splits": options.CLEANING["splits"]}
_COMPUTING = {"workers": options.COMPUTING["workers"]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder that comove rolling wrote")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="later prices, which may repeat earlier days"
    )
    options.add(parser, "reading (needed only where an error asks)", options.READING)
    options.add(parser, "changes", _CHANGES)
    by_ticker.add(parser, "labels")
    options.add(parser, "computing", _COMPUTING)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from comove._load import load
    from comove.history._result import History

    out = Path(args.folder).expanduser()
    if not (out / STORED).is_file():
        raise ValueError(f"{out} holds no {STORED}; make it with comove rolling --out {out}")
    with (
        sole_writer(out),
        output_folder(args.folder, options.input_files(args), "rolling") as folder,
    ):
        if not isinstance(before := load(out / STORED), History):
            raise ValueError(f"{out / STORED} holds a factor model, not a history")
        if (labels := by_ticker.labels(args)) is None and (out / LABELS).is_file():
            labels = pd.read_parquet(out / LABELS)
        # A few rows cannot show how their source stamps its bars, and the history can.
        rows = options.read_input(args, before._run.source.clock)
        changes = options.chosen(args, _CHANGES | _COMPUTING)
        if getattr(args, "given", "prices") != "prices":
            # Each file is compounded from a level of its own, so only its returns can be joined.
            rows, changes["given"] = rows / rows.ffill().shift() - 1, "simple"
        history = before.update(rows, **changes | members_of(args))
        write_history(history, labels, folder, (out / "mixing.csv").is_file(), args)
