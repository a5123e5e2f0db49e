"""``comove rolling``: walk-forward refits, from files to tidy tables and a plot."""

import argparse
from pathlib import Path

from comove.cli import _options as options
from comove.cli._output import begins_with, output_folder, write_csv

HELP = "refit window after window without looking ahead, and write tidy tables and a plot"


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
    "only": {"choices": ("jade", "pca", "network"), "help": "default: JADE and the network"},
    "members": {"metavar": "FILE", "help": "dates x tickers: 1 for a member from that date on"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input(parser)
    options.add(parser, "windows", WINDOWS)
    options.add_methods(parser)
    parser.add_argument(
        "--mixing", action="store_true", help="also write every window's mixing matrix (large)"
    )


def run(args: argparse.Namespace) -> None:
    from comove import view
    from comove.history._result import tables_of
    from comove.history._rolling import rolling
    from comove.io._members import read_members

    only = getattr(args, "only", None)
    tables = [name for name in tables_of(only) if name != "mixing" or "mixing" in args]
    _refuse_leftovers(Path(args.out).expanduser(), set(tables_of(None)).difference(tables))
    jade = options.chosen(args, options.JADE)
    inputs = [*args.files, *([args.members] if "members" in args else [])]
    with output_folder(args.out, inputs, "rolling") as folder:
        prices, windows = options.read_input(args), options.chosen(args, WINDOWS)
        if "members" in windows:
            # Its dates and its text are taken to be written as the prices' are.
            shared = {name: options.READING[name] for name in ("dates", "dayfirst", "encoding")}
            windows["members"] = read_members(args.members, **options.chosen(args, shared))
        if "n_components" in jade:
            windows["n_components"] = jade.pop("n_components")
        history = rolling(
            prices,
            jade=jade,
            network=options.chosen(args, options.NETWORK),
            **windows,
            **options.chosen(args, options.CLEANING | options.COMPUTING),
        )
        for name in tables:
            write_csv(history.table(name), folder / f"{name}.csv", index=False)
        view.save(view.history(history), folder / "history.html", "comove rolling")
        print(options.in_flags(str(history), args), end="\n\n")


def _refuse_leftovers(out: Path, unwritten: set[str]) -> None:
    """An earlier run's table, left among this run's, would pass for one of them."""
    for path in sorted(out / f"{name}.csv" for name in unwritten):
        if begins_with(path, b"as_of,"):
            raise ValueError(
                f"{path} is an earlier run's, and this run would not replace it; remove it, or "
                "choose another folder with --out"
            )
