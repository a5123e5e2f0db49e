"""``comove analyze``: both methods, from files to a report and tables."""

from __future__ import annotations

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from comove.cli import _options as options
from comove.cli._output import output_folder, write_csv
from comove.runtime._progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from comove.graph._result import Network

HELP = "find the groups and shocks in files of prices, and write a report and tables"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_input(parser)
    options.add(parser, "universe", options.WHOLE_SAMPLE)
    options.add_methods(parser)
    parser.add_argument("--title", help="the report's heading")


def run(args: argparse.Namespace) -> None:
    with output_folder(args.out, args.files, "analyze") as folder:
        analyse(options.read_input(args), args, folder, getattr(args, "title", None))


def analyse(
    prices: pd.DataFrame, args: argparse.Namespace, folder: Path, title: str | None
) -> Network:
    """Run both methods, write their files into ``folder``, print summaries, return the network."""
    from comove.cleaning import _returns as cleaning
    from comove.graph import _fit as graph
    from comove.ica._methods import jade
    from comove.runtime._warnings import DataWarning
    from comove.view._report import report

    computing = options.chosen(args, options.COMPUTING)
    with Progress("Analysing", total=4, delay=0) as progress:
        progress.advance(0)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # The summary below says the same.
            returns = cleaning.returns(
                prices, **options.chosen(args, options.CLEANING | options.WHOLE_SAMPLE)
            )
        progress.advance()
        network = graph.network(returns, **options.chosen(args, options.NETWORK), **computing)
        progress.advance()
        ica = jade(returns, **options.chosen(args, options.JADE), **computing)
        progress.advance()
        page, workers = folder / "report.html", computing.get("workers")
        report(returns, page, ica=ica, network=network, title=title, workers=workers)

        write_csv(network.groups.rename("group").rename_axis("ticker"), folder / "groups.csv")
        write_csv(network.edges, folder / "edges.csv", index=False)
        write_csv(ica.sources.rename_axis("date"), folder / "sources.csv")
        write_csv(ica.mixing.rename_axis("ticker"), folder / "mixing.csv")
        write_csv(ica.largest_shocks(groups=network.groups), folder / "shocks.csv", index=False)
        write_csv(returns.audit, folder / "audit.csv", index=False)
    print(options.in_flags(str(returns), args), network, ica, sep="\n\n", end="\n\n")
    return network
