"""``comove download``: daily prices from Yahoo Finance, as a wide CSV file."""

import argparse
from pathlib import Path

from comove.cli import _options as options
from comove.cli._output import write_csv
from comove.runtime._files import written_whole

HELP = "download daily closing prices from Yahoo Finance"

_DEFAULT_FILE = "prices.csv"
_OPTIONS: options.Options = {
    **options.WINDOW,
    "adjusted": {
        "flag": "--no-adjusted",
        "action": "store_false",
        "help": "do not adjust for dividends",
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tickers", nargs="+", metavar="TICKER", help="Yahoo's symbols")
    parser.add_argument("--out", metavar="FILE", help=f"the CSV file to write ({_DEFAULT_FILE})")
    options.add(parser, "prices", _OPTIONS)


def run(args: argparse.Namespace) -> None:
    from comove.io._download import download

    out = Path(getattr(args, "out", _DEFAULT_FILE))
    if "out" not in args and out.exists():
        raise ValueError(f"{out} exists; replace it with --out {out}, or name another file")
    with written_whole(out) as temporary:
        prices = download(args.tickers, **options.chosen(args, _OPTIONS))
        write_csv(prices, temporary)
    print(f"Wrote {prices.shape[1]:,} stocks x {len(prices):,} days to {out}")
