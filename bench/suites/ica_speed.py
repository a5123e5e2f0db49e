"""Whole calls of ``cm.jade`` and ``cm.infomax``, against FastICA, Picard and R's JADE."""

from functools import partial

import numpy as np

import comove as cm
from bench.harness import duration, peak_megabytes, ratio_table, seconds, side_by_side, table
from bench.ica_peers import (
    fastica,
    has_r_jade,
    mixture,
    picard_unmixing,
    r_jade_seconds,
    selections,
)

# Stocks, days and how many inputs. The long ones are simulated.
SHAPES = [(28, 750, 24), (50, 1250, 24), (100, 1250, 8), (200, 2000, 6), (457, 2000, 3)]
SHAPES += [(20, 100_000, 4), (64, 50_000, 4), (100, 20_000, 4)]


def run():
    columns = ["Case", "FastICA", "JADE", "Ratio", "Infomax", "Ratio"]
    table("Against FastICA in float32", columns, (against_fastica(*shape) for shape in SHAPES))
    ratio_table("Infomax against Picard", (against_picard(*shape) for shape in SHAPES))
    if has_r_jade():
        shapes = (11, 900, 12, 25), (28, 750, 6, 100), (20, 100_000, 1, 150)
        ratio_table("JADE against R", (against_r(*shape) for shape in shapes))
    else:
        print("\nRscript with the JADE package was not found, so R is left out.")
    code = (
        "import comove; from bench.harness import log_returns;"
        "comove.jade(log_returns('sp500_wide').to_numpy()[-2000:], 457)"
    )
    print(f"\nJADE's process peaks at {peak_megabytes(code):.0f} MB for 457 x 2,000.")


def inputs(n, days, count):
    if days > 5000:
        return [mixture(n, days, 2027 + seed)[0] for seed in range(count)]
    return list(selections(n, days, count))


def case(n, days, count):
    return f"{n} x {days:,}, mean of {count}"


def against_fastica(n, days, count):
    times = [
        side_by_side(
            [partial(cm.jade, x, n), partial(cm.infomax, x, n)],
            [partial(fastica, x.astype(np.float32))],
        )
        for x in inputs(n, days, count)
    ]
    *ours, theirs = np.mean(times, axis=0)
    cells = (cell for time in ours for cell in (duration(time), f"{theirs / time:.2f}x"))
    return case(n, days, count), duration(theirs), *cells


def against_picard(n, days, count):
    count, times = max(1, count // 4), []
    for x in inputs(n, days, count):
        starts = (partial(picard_unmixing, x, orthogonal=True, fastica_it=it) for it in (None, 20))
        times.append(side_by_side([partial(cm.infomax, x, n)], list(starts), rounds=1))
    ours, theirs = np.mean(times, axis=0)
    return case(n, days, count), "Picard-O", theirs, ours, 5


def against_r(n, days, count, target):
    times = [(r_jade_seconds(x), seconds(partial(cm.jade, x, n))) for x in inputs(n, days, count)]
    return case(n, days, count), "R JADE", *np.mean(times, axis=0), target
