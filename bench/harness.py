"""Timing, tables and data for the suites."""

import os
import platform
import re
import subprocess
import sys
import time
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from comove import kernels
from comove.runtime._threads import count_workers

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PACKAGES = "numpy scipy pandas scikit-learn scikit-network igraph pyriemann python-picard"


def describe_machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in PACKAGES.split())
    return (
        f"{model[1] if model else platform.machine()}, {count_workers(None)} cores, "
        f"{kernels.instruction_set()}, {platform.system()}\n"
        f"Python {platform.python_version()}, {versions}"
    )


def seconds(call, budget=0.5):
    """The best time of as many calls as fit in ``budget`` seconds, and two unless one is long."""
    times = []
    while sum(times) < budget or (len(times) < 2 and sum(times) < 10 * budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_seconds(call, budget=0.5):
    """A peer's time at its better setting: one thread, or every core."""
    times = []
    for threads in sorted({1, count_workers(None)}, reverse=True):
        with threadpool_limits(threads):
            times.append(seconds(call, budget))
    time.sleep(0.15)  # BLAS threads spin for a while, and would slow whatever is timed next.
    return min(times)


def side_by_side(ours, peers, budget=0.1, rounds=2):
    """The best times of our calls and of the best peer call, taken in turns.

    A shared machine's speed drifts by more than a few percent within a minute.
    """
    best = np.full(len(ours) + 1, np.inf)
    for _ in range(rounds):
        theirs = min(peer_seconds(call, budget) for call in peers)
        best = np.minimum(best, [*(seconds(call, budget) for call in ours), theirs])
        if best.max() > 20 * budget:
            break
    return best


def peak_megabytes(code):
    """The peak resident memory of a fresh interpreter that runs ``code``. Linux only."""
    report = "\nprint(open('/proc/self/status').read())"
    output = subprocess.check_output([sys.executable, "-c", code + report], text=True)
    return int(re.search(r"VmHWM:\s*(\d+)", output)[1]) * 1024 / 1e6


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms"


def table(title, columns, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def ratio_table(title, rows):
    """Rows of (case, peer, the peer's seconds, comove's seconds, the target ratio or None)."""
    table(
        title,
        ["Case", "Peer", "Peer's time", "comove", "Ratio", "Target"],
        (
            [case, peer, duration(theirs), duration(ours), f"{theirs / ours:.2f}x", _goal(target)]
            for case, peer, theirs, ours, target in rows
        ),
    )


def _goal(target):
    return "" if target is None else f"{target}x"


@cache
def prices(name):
    path = DATA / f"{name}.csv.gz"
    if not path.exists():
        sys.exit(f"this suite needs the real panel {os.path.relpath(path)}")
    return pd.read_csv(path, index_col=0, parse_dates=True)


def log_returns(name):
    """Log returns of a real panel's complete columns, with no cleaning."""
    return np.log(prices(name).dropna(axis=1)).diff().iloc[1:]
