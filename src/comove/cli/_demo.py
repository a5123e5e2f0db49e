"""``comove demo``: the whole analysis, on a simulated market."""

import argparse

from comove.cli._analyze import analyse
from comove.cli._output import output_folder

HELP = "analyse a simulated market with planted sectors and shocks"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", default="comove-demo", metavar="DIR", help="the folder to write to (%(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from comove.io._simulation import simulate_market

    with output_folder(args.out, [], "analyze") as folder:
        market = simulate_market()
        print(market)
        groups = analyse(market.prices, args, folder, "A simulated market").groups
        found = {frozenset(stocks.index) for group, stocks in groups.groupby(groups) if group >= 0}
        planted = [frozenset(stocks.index) for _, stocks in market.sectors.groupby(market.sectors)]
        print(f"{len(found.intersection(planted))} of {len(planted)} planted sectors found exactly")
