"""The ``comove`` command.

A command is a module with ``HELP``, ``add_arguments(parser)`` and ``run(args)``. Each imports
NumPy and pandas only inside ``run``, so that ``--help`` answers at once.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import comove
from comove.cli import _analyze as analyze
from comove.cli import _demo as demo
from comove.cli import _download as download
from comove.cli import _info as info
from comove.cli import _rolling as rolling
from comove.cli._messages import describe, respell

COMMANDS = {
    "demo": demo,
    "analyze": analyze,
    "rolling": rolling,
    "download": download,
    "info": info,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command. An option that is not given is absent from its result."""
    parser = _Parser(prog="comove", description=comove.__doc__)
    parser.add_argument("--version", action="version", version=f"comove {comove.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name, help=module.HELP, description=module.HELP, argument_default=argparse.SUPPRESS
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run, parser=command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may lack a ticker's script.

    def tell(level: str, text: str) -> None:
        print(f"comove: {level}: {respell(text, args.parser)}", file=sys.stderr)

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        tell("warning", str(message))

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, ImportError) as error:
        tell("error", describe(error))
        return 1
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return 130
    return 0
