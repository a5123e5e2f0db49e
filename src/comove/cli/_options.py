"""Options that commands share, each named after the library's argument.

An option that is not given is not passed on, so every default stands once, in the library.
"""

from __future__ import annotations

import argparse
import ast
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from comove.io._sessions import Clock

Options = dict[str, dict[str, Any]]

# An argument as the library's messages name it, or else quoted text, which is the user's own.
_ARGUMENT = re.compile(
    r"""(?<![\w'"/\\.-])(?:'[^'\n]*'|(?P<name>[a-z_]+)"""
    r"""(?:=(?P<value>"[^"]*"|'[^' ]+'|\{[^}]*\}|True|False|None|\d+(?:\.\d+)?)?|(?= must be )))"""
)


def _count_or(word: str, meaning: str | None) -> Callable[[str], int | str | None]:
    def parse(text: str) -> int | str | None:
        if text.lower() == word:
            return meaning
        if not text.isdecimal():
            raise argparse.ArgumentTypeError(f"expected a whole number or {word}, not {text!r}")
        return int(text)

    return parse


class _Splits(argparse.Action):
    """Gathers ``adjust``, ``AAPL=keep`` and ``MYL@2003-01-28=3:2`` into the library's dict."""

    def __call__(self, parser: Any, args: Any, text: Any, flag: Any = None) -> None:
        which, _, choice = text.rpartition("=")
        if choice not in ("adjust", "keep") and not (which and choice[:1].isdigit()):
            expected = "adjust or keep, or for one stock a ratio such as 3:2"
            raise argparse.ArgumentError(self, f"expected {expected}, not {choice!r}")
        ticker, _, date = which.rpartition("@")
        name = (ticker, date) if ticker else which or "*"
        args.splits = {**(getattr(args, "splits", None) or {}), name: choice}


READING: Options = {
    "field": {"metavar": "NAME", "help": "the column of prices, in a long table or in bars"},
    "adjust_by": {"metavar": "NAME", "help": "a column of adjustment factors or of returns"},
    "ticker_column": {"metavar": "NAME", "help": "the column of tickers, in a long table"},
    "line_column": {"metavar": "NAME", "help": "the column of boards, series or issues"},
    "names": {"metavar": "A,B,...", "help": "the columns' names, where there is no header"},
    "date_column": {"metavar": "NAME", "help": "the column of dates"},
    "dates": {"flag": "--no-dates", "action": "store_false", "help": "the rows have no dates"},
    "wide": {"action": "store_true", "help": "every column of numbers is a stock"},
    "dayfirst": {
        "action": argparse.BooleanOptionalAction,
        "help": "whether 03/04/2020 is in April",
    },
    "date_format": {"metavar": "CODES", "help": "the dates' spelling, such as %%y/%%m/%%d"},
    "decimal": {"choices": (".", ","), "metavar": "MARK", "help": "a point or a comma"},
    "encoding": {"metavar": "NAME", "help": "for text not in UTF-8, UTF-16 or Windows-1252"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "given": {
        "choices": ("prices", "simple", "log", "percent", "log_percent"),
        "help": "what the files hold: prices (the default), or returns of some kind",
    },
}
WINDOW: Options = {
    "start": {"metavar": "DATE", "help": "the first date"},
    "end": {"metavar": "DATE", "help": "the last date"},
}
CLEANING: Options = {
    "kind": {
        "flag": "--returns",
        "choices": ("log", "simple", "diff"),
        "help": "the returns to analyse (default: log)",
    },
    **WINDOW,
    "frequency": {"choices": ("daily", "weekly", "monthly"), "help": "default: every row"},
    "max_gap": {
        "type": _count_or("none", None),
        "metavar": "ROWS",
        "help": "the longest gap to fill, or none for no limit (default: 5)",
    },
    "splits": {
        "action": _Splits,
        "metavar": "[TICKER[@DATE]=]CHOICE",
        "help": "adjust or keep jumps that look like splits; repeat it for single stocks, "
        "whose choice may be a ratio such as 3:2",
    },
}
WHOLE_SAMPLE: Options = {
    "max_left_out": {
        "type": float,
        "metavar": "SHARE",
        "help": "the share of the stocks that may be left out (default: 0.5)",
    },
}
JADE: Options = {
    "n_components": {"type": _count_or("auto", "auto"), "metavar": "N", "help": "default: auto"},
    "solver": {"choices": ("auto", "jacobi", "lbfgs"), "help": "default: auto"},
    "scale": {"choices": ("std", "maxabs"), "help": "each stock's unit (default: std)"},
    "matrices": {"choices": ("all", "eigen"), "help": "which to diagonalise (default: all)"},
    "tol": {"type": float, "help": "the tolerance at which to stop"},
    "max_iter": {"type": int, "metavar": "N", "help": "the most sweeps or steps"},
}
FACTORS: Options = {"n_factors": JADE["n_components"]}
NETWORK: Options = {
    "method": {
        "choices": ("partial", "truncated", "ledoit_wolf", "schaefer_strimmer"),
        "help": "truncated is Lewis's (default: partial)",
    },
    "quantile": {"type": float, "metavar": "Q", "help": "affinities above it become edges"},
    "resolution": {"type": float, "metavar": "R", "help": "higher gives smaller groups"},
    "rank": {"type": _count_or("auto", "auto"), "metavar": "N", "help": "for truncated"},
    "ridge": {"type": float, "metavar": "R", "help": "for partial"},
    "seed": {"type": int, "metavar": "N", "help": "fixes Louvain's order"},
}
COMPUTING: Options = {
    "backend": {"choices": ("native", "reference"), "help": "default: native"},
    "workers": {"type": int, "metavar": "N", "help": "default: every core allowed"},
}


def add(parser: argparse.ArgumentParser, title: str, options: Options) -> None:
    """Add a group of options, spelled with hyphens unless they have a ``flag`` of their own."""
    group = parser.add_argument_group(title)
    for name, settings in options.items():
        settings = dict(settings)
        flag = settings.pop("flag", "--" + name.replace("_", "-"))
        action = group.add_argument(flag, dest=name, **settings)
        parser.get_default("flags")[name] = action.option_strings


def in_flags(text: str, args: argparse.Namespace) -> str:
    """A message of the library's, with ``--max-gap 9`` for ``max_gap=9`` and so on."""

    def spelled(match: re.Match[str]) -> str:
        if not (flags := args.flags.get(match["name"])):
            return match[0]
        if match["value"] in (None, "True", "False"):
            return flags[-1 if match["value"] == "False" else 0]
        try:
            value = ast.literal_eval(match["value"])
        except (ValueError, SyntaxError):
            return match[0]
        words = ["none" if value is None else str(value)]
        if isinstance(value, dict):
            keys = ("@".join(key) if isinstance(key, tuple) else key for key in value)
            pairs = zip(keys, value.values(), strict=True)
            words = [f"{key}={choice}".removeprefix("*=") for key, choice in pairs]
        return " ".join(f"{flags[0]} {shlex.quote(word)}" for word in words)

    return _ARGUMENT.sub(spelled, text)


def chosen(args: argparse.Namespace, options: Options) -> dict[str, Any]:
    """Those of ``options`` that were given, as keyword arguments."""
    return {name: value for name, value in vars(args).items() if name in options}


def add_input(parser: argparse.ArgumentParser) -> None:
    """Add the files, the output folder, and the options for reading and cleaning."""
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="text, Excel, Parquet or the like, or a folder"
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder to write to")
    add(parser, "reading (needed only where an error asks)", READING)
    add(parser, "cleaning", CLEANING)


def add_methods(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``factors``, ``jade`` and ``network``."""
    add(parser, "factors", FACTORS)
    add(parser, "shocks", JADE)
    add(parser, "network", NETWORK)
    add(parser, "computing", COMPUTING)


def input_files(args: argparse.Namespace) -> list[str]:
    """The files that are read, and so must not be written over."""
    others = "members", "labels", "portfolio"
    return [*args.files, *(getattr(args, name) for name in others if name in args)]


def read_input(args: argparse.Namespace, clock: Clock | None = None) -> pd.DataFrame:
    """The prices in the files that ``add_input`` took, with a line on what was read."""
    from comove.io._options import Hints, column_names
    from comove.io._reading import read_table
    from comove.runtime._messages import counted

    hints = chosen(args, READING)
    if "names" in hints:
        hints["names"] = column_names(hints["names"])
    prices = read_table(args.files, Hints(**hints, clock=clock))
    field = f", from {prices.attrs['field']}" if "field" in prices.attrs else ""
    print(f"Read {counted(prices.shape[1], 'stock')} x {counted(len(prices), 'row')}{field}")
    for name in WINDOW:
        if not getattr(args, "dates", True) and getattr(args, name, "").isdecimal():
            setattr(args, name, int(getattr(args, name)))
    return prices
