"""The ``comove`` command.

A command is a module with ``HELP``, ``add_arguments(parser)`` and ``run(args)``. Each imports
NumPy and pandas only inside ``run``, so that ``--help`` answers at once.
"""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import comove
from comove.cli import _analyze as analyze
from comove.cli import _demo as demo
from comove.cli import _download as download
from comove.cli import _info as info
from comove.cli import _rolling as rolling
from comove.cli import _update as update
from comove.cli._options import in_flags

__all__ = ["main"]

_COMMANDS = {
    "demo": demo,
    "analyze": analyze,
    "rolling": rolling,
    "update": update,
    "download": download,
    "info": info,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


class _Terminated(KeyboardInterrupt):
    """A signal asked the process to end. Whatever cleans up after Ctrl-C does so after this."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    _prepare_streams()
    if argv is None:
        _collect_seldom()
    args = _build_parser().parse_args(argv)

    def tell(level: str, text: str) -> None:
        print(f"comove: {level}: {in_flags(text, args)}", file=sys.stderr)

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        tell("warning", str(message))

    try:
        with warnings.catch_warnings(), _ending_cleanly():
            warnings.showwarning = show_warning
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, ImportError) as error:
        tell("error", _describe(error))
        return 1
    except _Terminated as stop:
        tell("error", "terminated")
        return 128 + stop.args[0]
    except KeyboardInterrupt:
        tell("error", "interrupted")
        return 130
    return 0


def _build_parser() -> argparse.ArgumentParser:
    """The parser of every command. An option that is not given is absent from its result."""
    parser = _Parser(prog="comove", description=comove.__doc__)
    parser.add_argument("--version", action="version", version=f"comove {comove.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.HELP, description=module.HELP, argument_default=argparse.SUPPRESS
        )
        command.set_defaults(run=module.run, flags={})
        module.add_arguments(command)
    return parser


def _prepare_streams() -> None:
    """A pipe or a file gets UTF-8, as the tables do, and not a code page that lacks a ticker."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            fixed = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if fixed else "utf-8", errors="backslashreplace")


def _collect_seldom() -> None:
    """For a process that is the command's own. Importing pandas and SciPy makes many objects that
    last, and searching them for garbage, on the way and at exit, takes a tenth of a short run.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Turn the signals that would end the process at once into an exception."""

    received = []

    def stop(number: int, _: object) -> NoReturn:
        received.append(number)
        raise _Terminated(number)

    names = ("SIGTERM", "SIGHUP", "SIGBREAK") * (
        threading.current_thread() is threading.main_thread()
    )
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    except Exception as error:
        if received:  # An extension that was being imported has turned it into its own error.
            raise _Terminated(received[0]) from error
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _describe(error: Exception) -> str:
    """An error without Python's codes."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
