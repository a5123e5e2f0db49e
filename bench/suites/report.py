"""From a file of prices to the report, by the command line, and the page's own share of that."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import comove as cm
from bench.harness import DATA, duration, prices, seconds, table

PANELS = {
    "tokyo28_1986_1989": None,
    "lewis": None,
    "sp500_wide": None,
    "us_large_2013_2017": "adjust",
}
TARGETS = {"sp500_wide": "10 s, 25 MB"}


def measure(name, splits, folder):
    with warnings.catch_warnings(action="ignore"):
        clean = cm.returns(prices(name), splits=splits)
    fits = {"ica": cm.jade(clean, progress=False), "network": cm.network(clean)}
    fits["ica"].reliability()
    page = seconds(lambda: cm.report(clean, folder / "page.html", progress=False, **fits), 0.3)

    command = [sys.executable, "-m", "comove", "analyze", DATA / f"{name}.csv.gz", "--out", folder]
    command += ["--splits", splits] if splits else []
    whole = seconds(lambda: subprocess.run(command, check=True, capture_output=True), 0.3)
    days, stocks = clean.frame.shape
    size = f"{(folder / 'report.html').stat().st_size / 1e6:.1f} MB"
    shape = f"{stocks:,} x {days:,}"
    return name, shape, duration(whole), duration(page), size, TARGETS.get(name, "")


def run():
    with tempfile.TemporaryDirectory() as folder:
        table(
            "The report",
            [
                "Panel",
                "Stocks x days",
                "comove analyze",
                "The page, given the fits",
                "Size",
                "Target",
            ],
            (measure(name, splits, Path(folder)) for name, splits in PANELS.items()),
        )
