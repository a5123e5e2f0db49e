"""From a file of prices to the report, by the command line, and the page's own share of that."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd

import comove as cm
from bench.harness import DATA, duration, prices, seconds, table

PANELS = {
    "tokyo28_1986_1989": None,
    "lewis": None,
    "sp500_wide": None,
    "us_large_2013_2017": "adjust",
}


def measure(name, splits, folder):
    with warnings.catch_warnings(action="ignore"):
        clean = cm.returns(prices(name), splits=splits)
        fits = {"factors": cm.factors(clean), "ica": cm.jade(clean), "network": cm.network(clean)}
    held = clean.frame.columns[::10]
    pd.Series(1 / len(held), held, name="weight").rename_axis("ticker").to_csv(folder / "book.csv")
    files = {"labels": DATA / f"{name}.sectors.csv", "portfolio": folder / "book.csv"}
    page = seconds(lambda: cm.report(clean, folder / "page.html", **files, **fits), 0.3)

    def analyze(*options):
        command = [sys.executable, "-m", "comove", "analyze", DATA / f"{name}.csv.gz", *options]
        command += ["--out", folder, *(["--splits", splits] if splits else [])]
        return duration(
            seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)
        )

    plain, whole = analyze(), analyze(*(f"--{option}={file}" for option, file in files.items()))
    days, stocks = clean.frame.shape
    size = f"{(folder / 'report.html').stat().st_size / 1e6:.1f} MB"
    return name, f"{stocks:,} x {days:,}", plain, whole, duration(page), size


def run():
    times = ["comove analyze", "With labels and a book", "The page, given the fits"]
    with tempfile.TemporaryDirectory() as folder:
        table(
            "The report",
            ["Panel", "Stocks x days", *times, "Size"],
            (measure(name, splits, Path(folder)) for name, splits in PANELS.items()),
        )
