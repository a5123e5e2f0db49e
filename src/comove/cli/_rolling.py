"""``comove rolling``: walk-forward refits, from files to tidy tables and a page."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comove.cli import _by_ticker as by_ticker
from comove.cli import _options as options
from comove.cli._output import begins_with, output_folder, write_csv

if TYPE_CHECKING:
    import pandas as pd

    from comove.history._result import History

HELP = "refit window after window without looking ahead, and write tidy tables and a page"
STORED = "history.npz"
LABELS = "history.labels"  # in Parquet, so that an update names things as the last run did
_LOCK = "history.lock"


def _step(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


WINDOWS: options.Options = {
    "window": {"type": int, "metavar": "N", "help": "the returns in each window (default: 504)"},
    "step": {
        "type": _step,
        "metavar": "N",
        "help": "the returns between refits, or weekly or monthly (default: 21)",
    },
    "expanding": {"action": "store_true", "help": "start every window at the first row"},
    "only": {
        "type": lambda text: text.split(","),
        "metavar": "A,B",
        "help": "of factors, network, and jade, infomax or pca (default: the first three)",
    },
    "members": {"metavar": "FILE", "help": "dates x tickers: 1 for a member from that date on"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input(parser)
    options.add(parser, "windows", WINDOWS)
    by_ticker.add(parser, "labels")
    options.add_methods(parser)
    parser.add_argument(
        "--mixing", action="store_true", help="also write every window's mixing matrix (large)"
    )


def run(args: argparse.Namespace) -> None:
    from comove.history._plan import methods_of
    from comove.history._rolling import rolling
    from comove.history._tables import tables_of
    from comove.io._tickers import match_tickers

    out, jade = Path(args.out).expanduser(), options.chosen(args, options.JADE)
    written = set(tables_of(methods_of(getattr(args, "only", None))))
    written -= set() if "mixing" in args else {"mixing"}
    _refuse_leftovers(out, set(tables_of(methods_of(None))) - written)
    with sole_writer(out), output_folder(args.out, options.input_files(args), "rolling") as folder:
        labels = by_ticker.labels(args)
        prices, windows = options.read_input(args), options.chosen(args, WINDOWS)
        if labels is not None:
            match_tickers(labels, prices.columns)  # Labels of other stocks should cost no fit.
        if "n_components" in jade:
            windows["n_components"] = jade.pop("n_components")
        history = rolling(
            prices,
            jade=jade,
            network=options.chosen(args, options.NETWORK),
            factors=options.chosen(args, options.FACTORS),
            **windows | members_of(args),
            **options.chosen(args, options.CLEANING | options.COMPUTING),
        )
        write_history(history, labels, folder, "mixing" in args, args)
        if not (out / _LOCK).exists():
            (folder / _LOCK).touch()


def sole_writer(out: Path) -> AbstractContextManager[object]:
    """Wait until no other command writes this history. The lock ends with its process."""
    from filelock import FileLock

    return FileLock(out / _LOCK) if (out / STORED).is_file() else nullcontext()


def members_of(args: argparse.Namespace) -> dict[str, Any]:
    """The members file, whose dates and text are taken to be written as the prices' are."""
    from comove.io._members import read_members

    shared = {name: options.READING[name] for name in ("dates", "dayfirst", "encoding")}
    return (
        {"members": read_members(args.members, **options.chosen(args, shared))}
        if "members" in args
        else {}
    )


def write_history(
    history: History,
    labels: pd.DataFrame | None,
    folder: Path,
    mixing: bool,
    args: argparse.Namespace,
) -> None:
    """Write the tables, the page and the history itself, and print its summary."""
    from comove import view

    for name in history.table_names:
        if mixing or name != "mixing":
            write_csv(history.table(name), folder / f"{name}.csv", index=False)
    view.history_report(history, folder / "history.html", labels=labels)
    if labels is not None:
        labels.to_parquet(folder / LABELS)
    history.save(folder / STORED)
    print(options.in_flags(str(history), args), end="\n\n")


def _refuse_leftovers(out: Path, unwritten: Iterable[str]) -> None:
    """An earlier run's table, left among this run's, would pass for one of them."""
    for path in sorted(out / f"{name}.csv" for name in unwritten):
        if begins_with(path, b"as_of,"):
            raise ValueError(
                f"{path} is an earlier run's, and this run would not replace it; remove it, or "
                "choose another folder with --out"
            )
