"""``--labels`` and ``--portfolio``: files by ticker, each with reading options of its own."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from comove.cli import _options as options

if TYPE_CHECKING:
    import pandas as pd

Table = TypeVar("Table")

_READING = {
    "labels": ("ticker_column", "encoding", "sheet"),
    "portfolio": ("field", "ticker_column", "decimal", "encoding", "sheet"),
}
_HELP = {
    "labels": "tickers with names, sectors or any other labels",
    "portfolio": "tickers with weights or values",
    "field": "the column of weights or values",
    "ticker_column": "the column of tickers",
}


def add(parser: argparse.ArgumentParser, file: str) -> None:
    """Add ``--labels`` or ``--portfolio``, and such options as ``--labels-sheet``."""
    group: options.Options = {file: {"metavar": "FILE", "help": _HELP[file]}}
    for name in _READING[file]:
        settings = options.READING[name]
        group[f"{file}_{name}"] = settings | {"help": _HELP.get(name, settings["help"])}
    options.add(parser, file, group)


def labels(args: argparse.Namespace) -> pd.DataFrame | None:
    from comove.io._labels import read_labels

    return _read(read_labels, "labels", args)


def portfolio(args: argparse.Namespace) -> pd.Series | None:
    from comove.io._portfolio import read_portfolio

    return _read(read_portfolio, "portfolio", args)


def _read(reader: Callable[..., Table], file: str, args: argparse.Namespace) -> Table | None:
    if file not in args:
        return None
    names = {name: f"{file}_{name}" for name in _READING[file]}
    given = {name: getattr(args, own) for name, own in names.items() if own in args}
    try:
        return reader(getattr(args, file), **given)
    except ValueError as error:
        # The option that settles it is this file's, and not the one for the prices.
        flags = argparse.Namespace(flags={name: args.flags[own] for name, own in names.items()})
        raise ValueError(options.in_flags(str(error), flags)) from None
