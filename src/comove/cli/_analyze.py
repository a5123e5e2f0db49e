"""``comove analyze``: from files to a report and tables."""

from __future__ import annotations

import argparse
import textwrap
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from comove.cli import _by_ticker as by_ticker
from comove.cli import _options as options
from comove.cli._output import output_folder, write_csv
from comove.runtime._progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from comove.cleaning._result import Returns
    from comove.ica._result import Decomposition
    from comove.risk._model import FactorModel
    from comove.view._page.analysis import Analysis

HELP = "find the factors, groups and shocks in files of prices, and a book's risk"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input(parser)
    options.add(parser, "universe", options.WHOLE_SAMPLE)
    by_ticker.add(parser, "labels")
    by_ticker.add(parser, "portfolio")
    options.add_methods(parser)
    parser.add_argument(
        "--ica", choices=("jade", "infomax"), help="the method of the shocks (default: jade)"
    )
    parser.add_argument("--title", help="the report's heading")


def run(args: argparse.Namespace) -> None:
    with output_folder(args.out, options.input_files(args), "analyze") as folder:
        labels, portfolio = by_ticker.labels(args), by_ticker.portfolio(args)
        prices = options.read_input(args)
        analyse(prices, labels, portfolio, args, folder, getattr(args, "title", None))


def analyse(
    prices: pd.DataFrame,
    labels: pd.DataFrame | None,
    portfolio: pd.Series | None,
    args: argparse.Namespace,
    folder: Path,
    title: str | None,
) -> Analysis:
    """Run the methods, write their files into ``folder``, and print what the page leads with."""
    from comove.cleaning import _returns as cleaning
    from comove.graph._fit import network
    from comove.runtime._warnings import DataWarning
    from comove.view._page.analysis import Analysis
    from comove.view._page.assembly import write_report

    computing, ica = options.chosen(args, options.COMPUTING), _ica(args)
    with Progress("Analysing", total=3, delay=0) as progress:
        progress.advance(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # The summary below says the same.
            returns = cleaning.returns(
                prices, **options.chosen(args, options.CLEANING | options.WHOLE_SAMPLE)
            )
        progress.advance()
        analysis = Analysis.of(
            returns,
            labels,
            portfolio,
            lambda: _factors(returns, args),
            lambda: network(returns, **options.chosen(args, options.NETWORK), **computing),
            lambda: ica(returns, **computing),
        )
        progress.advance()
        page = folder / "report.html"
        findings = write_report(analysis, page, title, computing.get("workers"), None)
        for name, table in analysis.tables().items():
            write_csv(table, folder / f"{name}.csv", index=False)
    for headline, text, _ in findings:
        print(
            f"\n{headline}\n{textwrap.fill(text, 96, initial_indent='  ', subsequent_indent='  ')}"
        )
    results = options.in_flags(str(returns), args), analysis.network, analysis.ica
    print("", *(f"{result}\n" for result in results), sep="\n")
    return analysis


def _ica(args: argparse.Namespace) -> Callable[..., Decomposition]:
    from comove.ica._methods import infomax, jade

    chosen = options.chosen(args, options.JADE)
    if getattr(args, "ica", "jade") == "jade":
        return partial(jade, **chosen)
    if unused := sorted(chosen.keys() & {"solver", "matrices"}):
        raise ValueError(f"--{unused[0]} is an option of JADE, and not of --ica infomax")
    return partial(infomax, **chosen)


def _factors(returns: Returns, args: argparse.Namespace) -> FactorModel | ValueError:
    """The model or, if the data allows none and none was asked for, the reason."""
    from comove.risk._estimation import FactorOptions
    from comove.risk._fit import fit_factors
    from comove.view._page.analysis import attempt

    chosen = FactorOptions(**options.chosen(args, options.FACTORS | options.COMPUTING))
    model = attempt(lambda: fit_factors(returns, chosen))
    if isinstance(model, ValueError) and "n_factors" in args:
        raise model
    return model
