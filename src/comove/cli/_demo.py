"""``comove demo``: the whole analysis, on a simulated market."""

import argparse

from comove.cli._analyze import analyse
from comove.cli._output import output_folder

HELP = "analyse a simulated market with planted sectors and shocks, and a book of its stocks"

# Each sector's weight in the book, which its first few stocks share.
_BOOK = {"Airlines": 0.30, "Banks": 0.25, "Semiconductors": 0.20, "Homebuilding": 0.10}
_BOOK |= {"Oil & Gas": -0.20, "Utilities": -0.25}
_HOLDINGS_A_SECTOR = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", default="comove-demo", metavar="DIR", help="the folder to write to (%(default)s)"
    )


def run(args: argparse.Namespace) -> None:
    from comove.io._simulation import simulate_market

    with output_folder(args.out, [], "analyze") as folder:
        market = simulate_market()
        print(market)
        labels = market.labels
        held = labels["sector"].groupby(labels["sector"]).head(_HOLDINGS_A_SECTOR)
        book = held.map(_BOOK).dropna() / _HOLDINGS_A_SECTOR
        analysis = analyse(market.prices, labels, book, args, folder, "A simulated market")
        assert not isinstance(analysis.network, ValueError)
        groups = analysis.network.groups
        found = {frozenset(stocks.index) for group, stocks in groups.groupby(groups) if group >= 0}
        planted = [frozenset(stocks.index) for _, stocks in market.sectors.groupby(market.sectors)]
        print(f"{len(found.intersection(planted))} of {len(planted)} planted sectors found exactly")
