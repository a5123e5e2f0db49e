"""Reading and cleaning, beside the bare pandas calls that check nothing."""

import gzip
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import comove as cm
from bench.harness import DATA, duration, prices, seconds, table

COLUMNS = ["Case", "pandas", "comove", "comove / pandas"]


def run():
    with tempfile.TemporaryDirectory() as folder:
        table("Reading", COLUMNS, reading(Path(folder)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        table("Cleaning", COLUMNS, cleaning())


def compare(case, theirs, ours):
    # Taking turns keeps a passing slowness of the machine from falling on one side.
    turns = [(seconds(theirs, 0.15), seconds(ours, 0.15)) for _ in range(2)]
    theirs, ours = np.min(turns, axis=0)
    return [case, duration(theirs), duration(ours), f"{ours / theirs:.2f}x"]


def read_wide(path):
    return pd.read_csv(path, index_col=0, parse_dates=True)


def read_long(path):
    return pd.read_csv(path, parse_dates=["date"]).pivot(
        index="date", columns="ticker", values="close"
    )


def read_folder(path):
    return pd.concat({file.stem: read_wide(file)["close"] for file in path.iterdir()}, axis=1)


def reading(folder):
    def case(name, path, peer):
        return compare(name, partial(peer, path), partial(cm.read_prices, path))

    for name in ("tokyo28_1986_1989", "tokyo_wide_1986_1989", "sp500_wide", "us_large_2013_2017"):
        days, stocks = prices(name).shape
        path = folder / f"{name}.csv"
        path.write_bytes(gzip.decompress((DATA / f"{name}.csv.gz").read_bytes()))
        yield case(f"Wide, {stocks:,} stocks x {days:,} days", path, read_wide)
    yield case("Wide and gzipped, 457 x 2,012", DATA / "sp500_wide.csv.gz", read_wide)

    wide = prices("sp500_wide").rename_axis(columns="ticker")
    wide.stack().rename("close").to_csv(folder / "long.csv")
    yield case("Long, 457 x 2,012, against read_csv and pivot", folder / "long.csv", read_long)
    (folder / "bars").mkdir()
    for ticker in wide.columns[:100]:
        bars = pd.DataFrame(dict.fromkeys(["open", "high", "low", "close"], wide[ticker]))
        bars.to_csv(folder / "bars" / f"{ticker}.csv")
    yield case("100 files of bars, against read_csv and concat", folder / "bars", read_folder)


def cleaning():
    clean = cm.simulate_market(500, 5000).prices
    panels = {
        "500 stocks x 5,000 days, clean": clean,
        "The same, with 5,000 gaps": clean.mask(
            np.random.default_rng(0).random(clean.shape) < 0.002
        ),
        # A copy is one block in memory, which is pandas' best case.
        "S&P 500 of 1999-2021, 504 x 5,402": prices("sp500_ragged_1999_2021").copy(),
    }
    for case, panel in panels.items():
        yield compare(
            case,
            lambda panel=panel: np.log(panel.ffill()).diff(),
            partial(cm.returns, panel, splits="adjust"),
        )
