"""The time and the peak memory of a whole process that fits 10,000 stocks x 1,250 days."""

import tempfile
import time
from pathlib import Path

import numpy as np

from bench.graph_panels import simulated
from bench.harness import duration, peak_megabytes, table
from comove.graph._settings import METHODS


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "returns.npy")
        np.save(path, simulated(10_000)[0])
        columns = ["Method", "Time, start to exit", "Peak memory"]
        table("Networks of 10,000 stocks x 1,250 days", columns, (_row(path, m) for m in METHODS))


def _row(path, method):
    start = time.perf_counter()
    peak = peak_megabytes(
        f"import numpy, comove; comove.network(numpy.load({str(path)!r}), {method!r})"
    )
    return method, duration(time.perf_counter() - start), f"{peak:,.0f} MB"
